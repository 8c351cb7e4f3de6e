//! Host names and workloads in a command's words.

use super::{MOST_TARGETS, Target};

/// Words after which a bare name is a host.
const BEFORE_A_HOST: [&str; 11] =
    ["-h", "-H", "--host", "nslookup", "dig", "host", "hosts", "curl", "wget", "telnet", "ping"];
const FILE_ENDINGS: [&str; 12] =
    ["cfg", "conf", "crt", "html", "json", "key", "log", "out", "pem", "sh", "txt", "yaml"];

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'=;()`".contains(c))
        .filter(|word| !word.is_empty())
}

pub(super) fn after<'a>(words: &[&'a str], flags: &[&str]) -> Option<&'a str> {
    words.windows(2).find(|pair| flags.contains(&pair[0])).map(|pair| pair[1])
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.')
}

/// The host names in `text`: those in a URL or before a port, and with `probing` those that a probe would take.
pub(super) fn hosts(text: &str, probing: bool) -> Vec<String> {
    const NEARBY: usize = 128;
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-._$".contains(c);
    let mut found: Vec<String> = Vec::new();
    let reaches_out =
        probing && words(text).any(|word| BEFORE_A_HOST.contains(&word) || word == "nc");
    let (mut at, has_netcat) = (0, text.contains("nc "));
    while let Some(offset) = text[at..].find(is_part) {
        let start = at + offset;
        at = start + text[start..].find(|c| !is_part(c)).unwrap_or(text.len() - start);
        let (before, behind) = (
            &text[text.ceil_char_boundary(start.saturating_sub(NEARBY))..start],
            &text[at..text.floor_char_boundary(at + NEARBY)],
        );
        let host = text[start..at].trim_end_matches('.');

        // What stands before an `@` in the same authority is a user or a password.
        let authority = behind
            .split(|c: char| c.is_whitespace() || "/,".contains(c))
            .next()
            .unwrap_or_default();
        let is_partial = behind.starts_with("://")
            || behind.starts_with(['(', '{'])
            || before.ends_with([')', '}']);
        if !is_name(host)
            || is_partial
            || authority.contains('@')
            || !host.contains(|c: char| c.is_ascii_lowercase())
        {
            continue;
        }
        let in_url =
            before.ends_with("://") || before.ends_with('@') || before.ends_with("/dev/tcp/");
        let port = behind
            .strip_prefix(':')
            .map(|port| port.trim_start_matches(|c: char| c.is_ascii_digit()));
        let has_port =
            port.is_some_and(|rest| rest.len() + 1 < behind.len() && !rest.starts_with(is_part));
        let probed = probing && {
            let previous = before
                .split([' ', '=', '"', '\''])
                .rfind(|word| !word.is_empty())
                .unwrap_or_default();
            let next = words(behind).next().unwrap_or_default();
            (host.rsplit_once('.').is_some_and(|(_, last)| !FILE_ENDINGS.contains(&last))
                && reaches_out)
                || BEFORE_A_HOST.contains(&previous)
                || (has_netcat && next.parse::<u16>().is_ok())
        };
        let is_host = in_url || (!before.ends_with('/') && (has_port || probed) && host != "nc");
        if is_host && found.len() < MOST_TARGETS && !found.iter().any(|earlier| earlier == host) {
            found.push(host.to_owned());
        }
    }
    found
}

/// The workloads that a command names, as `job/migrate` or as `job migrate`.
pub(super) fn workloads(command: &str) -> Vec<Target> {
    let words: Vec<&str> = words(command).collect();
    let namespace = after(&words, &["-n", "--namespace"]);
    let mut found = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let (kind, name) =
            word.split_once('/').unwrap_or((word, words.get(position + 1).unwrap_or(&"")));
        let kind = match kind.split('.').next().unwrap_or_default() {
            "job" | "jobs" | "job-wr" | "job-we" => "Job",
            "deploy" | "deployment" | "deployments" => "Deployment",
            "sts" | "statefulset" | "statefulsets" => "StatefulSet",
            "ds" | "daemonset" | "daemonsets" => "DaemonSet",
            _ => continue,
        };
        if is_name(name) {
            found.push(Target::Workload {
                kind,
                namespace: namespace.map(str::to_owned),
                name: name.to_owned(),
            });
        }
    }
    found
}
