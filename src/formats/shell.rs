//! What a container's command line and environment say that it waits for, and makes.
//!
//! This is no shell parser. It recognises the few shapes that people write in order to wait, and calls a wait
//! blocking only when nothing near it offers a way out.

use serde_json::Value;
use waitknot_object::pod::Container;
use waitknot_object::{FieldPath, Json};

const API_HOST: &str = "KUBERNETES_SERVICE_HOST";
/// Programs whose whole job is to block until an address answers.
const WAIT_PROGRAMS: [&str; 5] = ["wait-for-it", "wait-for", "wait4x", "dockerize", "wait-for-port"];
/// Words after which a bare name is a host.
const BEFORE_A_HOST: [&str; 8] = ["-h", "--host", "nslookup", "dig", "host", "hosts", "curl", "wget"];
const FILE_ENDINGS: [&str; 12] =
    ["cfg", "conf", "crt", "html", "json", "key", "log", "out", "pem", "sh", "txt", "yaml"];
const LOOKUP_PROGRAMS: [&str; 3] = ["nslookup ", "dig ", "getent "];
/// Signs that a loop counts its tries.
const COUNTING: [&str; 7] = ["((", " -ge ", " -gt ", " -le ", " -lt ", "expr ", "SECONDS"];
/// Reading costs more than linear time, and a policy has a deadline. Nobody writes a wait past these sizes.
const LONGEST_SCRIPT: usize = 32 * 1024;
const LONGEST_VALUE: usize = 1024;
const MOST_VARIABLES: usize = 256;
const MOST_TARGETS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    /// Something must answer at this name.
    Host(String),
    /// This name must resolve.
    Name(String),
    /// A Job must complete, or another workload become ready.
    Workload { kind: &'static str, namespace: Option<String>, name: String },
}

#[derive(Debug, PartialEq)]
pub(crate) struct Mention {
    pub target: Target,
    /// The container goes no further until the target is there.
    pub blocking: bool,
    pub in_environment: bool,
    pub field: FieldPath,
}

/// Each target once, blocking if any mention of it is.
pub(crate) fn mentions(container: &Container<'_>, namespace: &str) -> Vec<Mention> {
    let script = expand(&container.command_line(), container, namespace);
    let program = image_name(container.image());
    let field = container.command_field();
    let mut found: Vec<Mention> = Vec::new();
    let mut note = |target, blocking, in_environment, field: &FieldPath| {
        if found.len() < MOST_TARGETS && !found.iter().any(|earlier| earlier.target == target) {
            found.push(Mention { target, blocking, in_environment, field: field.clone() });
        }
    };

    for condition in endless_conditions(&script) {
        let only_resolves = LOOKUP_PROGRAMS.iter().any(|program| condition.contains(program));
        for host in hosts(condition, true) {
            note(if only_resolves { Target::Name(host) } else { Target::Host(host) }, true, false, &field);
        }
        if condition.contains("kubectl") {
            workloads(condition).into_iter().for_each(|target| note(target, true, false, &field));
        }
    }
    let is_conditional = words(&script).any(|word| word == "if" || word == "case");
    let commands: Vec<&str> = script.split(['\n', ';']).flat_map(|line| line.split("&&")).collect();
    // Without `set -e`, the failure of a command that is not the last is ignored.
    let failure_ends_it =
        script.contains("set -e") || script.contains(" -ec ") || !script.trim_end().contains(['\n', ';']);
    let last = commands.iter().rposition(|command| !command.trim().is_empty());
    for (position, command) in commands.iter().enumerate() {
        let blocking = !is_conditional && !command.contains("||") && (failure_ends_it || Some(position) == last);
        let has = |wanted: &str| words(command).any(|word| word.rsplit('/').next() == Some(wanted));
        let runs = |wanted: &str| has(wanted) || program == wanted;
        let kubectl_waits = runs("kubectl") && (has("wait") || has("status")) && !command.contains("=delete");
        if kubectl_waits || runs("k8s-wait-for") || has("wait_for.sh") {
            workloads(command).into_iter().for_each(|target| note(target, blocking, false, &field));
        }
        if WAIT_PROGRAMS.iter().any(|name| runs(name) || has(&format!("{name}.sh"))) {
            let own_part = command.split(" -- ").next().unwrap_or_default();
            hosts(own_part, false).into_iter().for_each(|host| note(Target::Host(host), blocking, false, &field));
        }
    }
    hosts(&script, false).into_iter().for_each(|host| note(Target::Host(host), false, false, &field));

    for (index, variable) in variables(container).enumerate() {
        let (Some(name), Some(value)) = (variable.text("name"), short_value(variable)) else { continue };
        let value = expand(value, container, namespace);
        if name == API_HOST {
            continue;
        }
        let is_host = name.ends_with("HOST") || name.ends_with("HOSTNAME");
        for host in if is_host { hosts(&format!("-h {value}"), true) } else { hosts(&value, false) } {
            note(Target::Host(host), false, true, &container.field.join("env").index(index));
        }
    }
    found
}

/// Whether a container reaches the API server by a name, where it would otherwise use an address.
pub(crate) fn names_the_api_server(container: &Container<'_>) -> bool {
    container
        .env(API_HOST)
        .is_some_and(|(_, host)| is_name(host) && host.contains(char::is_alphabetic) && host != "localhost")
}

/// The Secrets that the command creates, each with the namespace that it names.
pub(crate) fn created_secrets(container: &Container<'_>, namespace: &str) -> Vec<(Option<String>, String)> {
    let script = expand(&container.command_line(), container, namespace);
    let mut found = Vec::new();
    for command in script.split(['\n', ';', '|']) {
        let words: Vec<&str> = words(command).collect();
        let by_kubectl = words.windows(4).find(|four| four[..2] == ["create", "secret"]).map(|four| four[3]);
        let by_flag = after(&words, &["--secret-name"]).filter(|_| words.contains(&"create"));
        if let Some(name) = by_kubectl.or(by_flag).filter(|name| is_name(name)) {
            found.push((after(&words, &["-n", "--namespace"]).map(str::to_owned), name.to_owned()));
        }
    }
    found
}

/// The last segment of an image's repository.
fn image_name(image: &str) -> &str {
    let last = image.split('@').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    last.split(':').next().unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'=;()`".contains(c)).filter(|word| !word.is_empty())
}

fn after<'a>(words: &[&'a str], flags: &[&str]) -> Option<&'a str> {
    words.windows(2).find(|pair| flags.contains(&pair[0])).map(|pair| pair[1])
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '.')
}

fn variables<'c>(container: &Container<'c>) -> impl DoubleEndedIterator<Item = &'c Value> {
    container.json.items("env").iter().take(MOST_VARIABLES)
}

fn short_value(variable: &Value) -> Option<&str> {
    variable.text("value").filter(|value| value.len() <= LONGEST_VALUE)
}

/// Joins continued lines, drops comments and fills in the variables whose values the manifest gives.
fn expand(text: &str, container: &Container<'_>, namespace: &str) -> String {
    if text.len() > LONGEST_SCRIPT {
        return String::new();
    }
    let joined = text.replace("\\\n", " ");
    let lines = joined.lines().map(|line| if line.trim_start().starts_with('#') { "" } else { line });
    let text = lines.map(|line| line.split(" # ").next().unwrap_or_default()).collect::<Vec<_>>().join("\n");

    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let close = [("(", ")"), ("{", "}")].iter().find(|(open, _)| part.starts_with(open)).map_or("", |pair| pair.1);
        let inner = &part[close.len()..];
        let (name, rest) =
            inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len()));
        let variable = variables(container).rfind(|variable| variable["name"] == name);
        let value = variable.and_then(|variable| match variable.text("valueFrom.fieldRef.fieldPath") {
            Some("metadata.namespace") => Some(namespace),
            _ => short_value(variable),
        });
        match (value, rest.strip_prefix(close)) {
            (Some(value), Some(rest)) if expanded.len() < text.len() + LONGEST_VALUE * 4 => {
                expanded.extend([value, rest])
            }
            _ => expanded.extend(["$", part]),
        }
    }
    expanded
}

/// The text that decides when each loop ends, for the loops that have no other way out.
fn endless_conditions(script: &str) -> Vec<&str> {
    let is_edge = |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || ";&|('\"".contains(c));
    let find = |text: &str, word: &str| {
        text.match_indices(word)
            .map(|(at, _)| at)
            .find(|&at| is_edge(text[..at].chars().next_back()) && is_edge(text[at + word.len()..].chars().next()))
    };
    let mut conditions = Vec::new();
    let mut rest = script;
    let mut open_branches = 0isize;
    while let Some(body_start) = find(rest, "do") {
        let Some(length) = find(&rest[body_start..], "done") else { break };
        let (head, body) = (&rest[..body_start], &rest[body_start..body_start + length]);
        rest = &rest[body_start + length + "done".len()..];
        let count = |wanted: [&str; 2]| words(head).filter(|word| wanted.contains(word)).count() as isize;
        open_branches += count(["if", "case"]) - count(["fi", "esac"]);

        let tail = rest.trim_start_matches([' ', '\'', '"']);
        let is_optional = tail.starts_with("||") || (tail.starts_with('&') && !tail.starts_with("&&"));
        let is_counted = COUNTING.iter().any(|sign| body.contains(sign));
        let leaves = find(body, "break").is_some() || body.contains("exit") || find(body, "return").is_some();
        let until = find(head, "until").map(|at| &head[at..]);
        let unless = find(head, "while").map(|at| head[at + "while".len()..].trim_matches([' ', ';', '\n']));
        let condition = match (until, unless) {
            _ if open_branches > 0 || is_optional => None,
            (None, Some("true" | ":")) => (leaves && !is_counted && hosts(body, true).len() < 2).then_some(body),
            _ if leaves => None,
            (Some(test), None) => Some(test).filter(|test| !test.contains("||") && !test.contains(" -o [")),
            (None, Some(test)) if test.starts_with('!') || test.contains("!=") || test.contains(" -ne ") => {
                Some(test).filter(|test| !test.contains("&&"))
            }
            _ => None,
        };
        conditions.extend(condition.filter(|test| !test.starts_with("until !")));
    }
    conditions
}

/// The host names in `text`: those in a URL or before a port, and with `probing` those that a probe would take.
fn hosts(text: &str, probing: bool) -> Vec<String> {
    const NEARBY: usize = 128;
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-._$".contains(c);
    let mut found: Vec<String> = Vec::new();
    let reaches_out =
        probing && words(text).any(|word| BEFORE_A_HOST.contains(&word) || word == "nc" || word == "ping");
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
        let authority = behind.split(|c: char| c.is_whitespace() || "/,".contains(c)).next().unwrap_or_default();
        let is_partial = behind.starts_with("://") || behind.starts_with(['(', '{']) || before.ends_with([')', '}']);
        if !is_name(host) || is_partial || authority.contains('@') || !host.contains(|c: char| c.is_ascii_lowercase()) {
            continue;
        }
        let in_url = before.ends_with("://") || before.ends_with('@') || before.ends_with("/dev/tcp/");
        let port = behind.strip_prefix(':').map(|port| port.trim_start_matches(|c: char| c.is_ascii_digit()));
        let has_port = port.is_some_and(|rest| rest.len() + 1 < behind.len() && !rest.starts_with(is_part));
        let probed = probing && {
            let previous = before.split([' ', '=', '"', '\'']).rfind(|word| !word.is_empty()).unwrap_or_default();
            let next = words(behind).next().unwrap_or_default();
            (host.rsplit_once('.').is_some_and(|(_, last)| !FILE_ENDINGS.contains(&last)) && reaches_out)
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
fn workloads(command: &str) -> Vec<Target> {
    let words: Vec<&str> = words(command).collect();
    let namespace = after(&words, &["-n", "--namespace"]);
    let mut found = Vec::new();
    for (position, word) in words.iter().enumerate() {
        let (kind, name) = word.split_once('/').unwrap_or((word, words.get(position + 1).unwrap_or(&"")));
        let kind = match kind.split('.').next().unwrap_or_default() {
            "job" | "jobs" | "job-wr" | "job-we" => "Job",
            "deploy" | "deployment" | "deployments" => "Deployment",
            "sts" | "statefulset" | "statefulsets" => "StatefulSet",
            "ds" | "daemonset" | "daemonsets" => "DaemonSet",
            _ => continue,
        };
        if is_name(name) {
            found.push(Target::Workload { kind, namespace: namespace.map(str::to_owned), name: name.to_owned() });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(script: &str) -> Vec<String> {
        let json = json!({"command": ["sh", "-c", script], "env": [{"name": "DB", "value": "orders-db"}]});
        let container = Container { json: &json, field: FieldPath::default(), is_init: true, is_main: false };
        let describe = |mention: Mention| {
            let (Target::Host(name) | Target::Name(name) | Target::Workload { name, .. }) = mention.target;
            format!("{name}{}", if mention.blocking { "!" } else { "?" })
        };
        mentions(&container, "shop").into_iter().map(describe).collect()
    }

    #[test]
    fn loops_without_a_way_out_block() {
        for script in [
            "until nc -z orders-db 5432; do sleep 1; done",
            "until pg_isready -U app -d app -h ${DB}\ndo\n sleep 1\ndone",
            "while ! curl -s http://orders-db:80/app; do sleep 1; done; exec app",
            "while [ \"$(curl -s -w '%{http_code}' http://$(DB)/)\" != 200 ]; do sleep 1; done",
            "while true; do nslookup orders-db && break; sleep 1; done",
            "/wait-for-it.sh orders-db:5432 -t 0",
            "kubectl wait --for=condition=complete job/orders-db",
            "until kubectl get job orders-db -o json | grep Complete; do sleep 1; done",
        ] {
            assert_eq!(read(script), ["orders-db!"], "{script}");
        }
    }

    #[test]
    fn a_way_out_makes_it_a_mere_mention() {
        for script in [
            "until curl http://orders-db || (( n++ > 5 )); do sleep 1; done",
            "until curl http://orders-db; do [ $n = 5 ] && break; done",
            "for i in 1 2 3; do curl http://orders-db; done",
            "while curl http://orders-db; do sleep 1; done",
            "if [ -n \"$WAIT\" ]; then until curl http://orders-db; do sleep 1; done; fi",
            "until curl http://orders-db; do sleep 1; done & exec app",
            "kubectl wait --for=condition=complete job/orders-db || true",
            "kubectl wait --for=condition=complete job/orders-db; echo over",
            "migrate postgres://app:secret@orders-db/app",
        ] {
            assert_eq!(read(script), ["orders-db?"], "{script}");
        }
    }

    #[test]
    fn names_that_are_no_address_are_left_alone() {
        for script in [
            "certgen create --host=orders-db,orders-db.shop.svc",
            "echo\n# until curl http://orders-db; do sleep 1; done",
            "until curl http://orders-db.$(ZONE).svc; do sleep 1; done",
            "kubectl wait --for=delete job/orders-db",
            "until test -f orders.db; do sleep 1; done",
            "until curl -o out.json http://192.0.2.1; do sleep 1; done",
            "pull library/orders-db:5 é€ $",
        ] {
            assert_eq!(read(script), [""; 0], "{script}");
        }
    }
}
