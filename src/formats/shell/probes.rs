//! The programs that ask whether a host or a workload is there, and what they do when it is not.

use super::Target;
use super::addresses::{after, hosts, is_name, workloads};
use super::state::{FAILED, UNKNOWN, UNREADY, is_known as is_known_text};

/// Clients that fail when the host does not answer.
const CLIENTS: &str = "curl wget nc ncat netcat telnet ping pg_isready psql mysql mysqladmin mariadb mariadb-admin \
    redis-cli valkey-cli mongo mongosh cqlsh etcdctl grpc_health_probe grpc-health-probe";
const LOOKUPS: &str = "nslookup host getent dig";
/// Programs whose whole job is to block until an address answers.
const WAITERS: &str = "wait-for-it wait-for wait4x dockerize wait-for-port";
const WORKLOAD_WAITERS: &str = "k8s-wait-for wait_for";
/// Fields of a status that are left out until a workload is ready.
const UNSET_UNTIL_READY: [&str; 5] =
    [".succeeded", ".completionTime", "\"Complete\"", ".readyReplicas", ".availableReplicas"];
/// What people look for in kubectl's output.
const READY_SIGNS: [&str; 3] = ["complete", "succeeded", "1/1"];
/// A search for one of these may well match an error message.
const TROUBLE_SIGNS: [&str; 9] =
    ["refus", "fail", "error", "not", "can't", "nxdomain", "000", "time", "no "];

/// How a target is not there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Absence {
    /// The name resolves or the workload exists, but it never answers or becomes ready.
    Unready,
    /// Not even that.
    Missing,
}

pub(super) struct Probe {
    /// A host or a workload.
    pub target: Target,
    /// It is a wait by itself, with no loop around it.
    pub is_patient: bool,
    pub when_unready: Answer,
    pub when_missing: Answer,
}

/// What a command does.
#[derive(Clone)]
pub(super) struct Answer {
    /// `None` may succeed or fail.
    pub status: Option<bool>,
    pub output: String,
}

impl Answer {
    pub fn unknown() -> Self {
        Self { status: None, output: UNKNOWN.into() }
    }

    fn fails(output: impl Into<String>) -> Self {
        Self { status: Some(false), output: output.into() }
    }
}

fn is_among(list: &str, program: &str) -> bool {
    list.split_whitespace().any(|known| known == program)
}

/// Without its folder and its `.sh`.
pub(super) fn program(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default().trim_end_matches(".sh")
}

pub(super) fn is_known(program: &str) -> bool {
    [CLIENTS, LOOKUPS, WAITERS, WORKLOAD_WAITERS, "kubectl"]
        .iter()
        .any(|list| is_among(list, program))
}

/// The command on one line, with `$` for what is not known.
pub(super) fn shown(command: &[String]) -> String {
    command.join(" ").replace([UNKNOWN, FAILED, UNREADY], "$")
}

/// What a command cannot succeed without.
pub(super) fn of(command: &[String]) -> Vec<Probe> {
    let Some((first, arguments)) = command.split_first() else { return Vec::new() };
    let (name, arguments) = (program(first), Vec::from_iter(arguments.iter().map(String::as_str)));
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(word));
    let alike = |targets: Vec<Target>, is_patient, answer: Answer| {
        let probe = |target| Probe {
            target,
            is_patient,
            when_unready: answer.clone(),
            when_missing: answer.clone(),
        };
        targets.into_iter().map(probe).collect()
    };
    match name {
        "kubectl" => of_kubectl(&shown(command), &arguments),
        _ if first.starts_with("/dev/tcp/") => {
            alike(only_host(&shown(command)), false, Answer::fails(""))
        }
        _ if is_among(WORKLOAD_WAITERS, name) => {
            alike(workloads(&shown(command)), true, Answer::fails(UNKNOWN))
        }
        _ if is_among(WAITERS, name) => {
            let own =
                &command[..command.iter().position(|word| word == "--").unwrap_or(command.len())];
            let is_reversed = has(&["--invert-check", "free", "--state=free"])
                || (name == "wait4x" && has(&["-v"]));
            let is_endless = has(&["--timeout=0"]) || after(&arguments, &["-t"]) == Some("0");
            // Given a command, wait-for-it runs that after its timeout all the same.
            let goes_on = name == "wait-for-it"
                && own.len() < command.len()
                && !has(&["-s", "--strict"])
                && !is_endless;
            let mut found = hosts(&shown(own), false);
            found.extend(
                after(&arguments, &["-h", "--host"])
                    .filter(|host| is_name(host))
                    .map(str::to_owned),
            );
            let targets = if is_reversed {
                Vec::new()
            } else {
                found.into_iter().map(Target::Host).collect()
            };
            alike(targets, true, if goes_on { Answer::unknown() } else { Answer::fails(UNKNOWN) })
        }
        _ if is_among(LOOKUPS, name) => {
            // dig succeeds whenever a server answers, even that there is no such name.
            let when_missing = match name {
                "dig" if has(&["+short"]) => Answer { status: None, output: String::new() },
                "dig" => Answer::unknown(),
                _ => Answer::fails(if name == "getent" { String::new() } else { UNKNOWN.into() }),
            };
            let plain: Vec<String> =
                command.iter().filter(|word| !word.starts_with(['+', '-'])).cloned().collect();
            let probe = |target| Probe {
                target,
                is_patient: false,
                when_unready: Answer::unknown(),
                when_missing: when_missing.clone(),
            };
            only_host(&shown(&plain).replacen(first, name, 1)).into_iter().map(probe).collect()
        }
        // These listen, or send without an answer.
        "nc" | "ncat" | "netcat"
            if arguments.iter().any(|word| word.starts_with('-') && word.contains(['l', 'u'])) =>
        {
            Vec::new()
        }
        _ if is_among(CLIENTS, name) => {
            let written_out =
                if name == "curl" { after(&arguments, &["-w", "--write-out"]) } else { None };
            let output =
                written_out.unwrap_or_default().replace("%{http_code}", "000").replace("\\n", "");
            let output = if output.contains('%') { UNKNOWN.into() } else { output };
            let name = if matches!(name, "ncat" | "netcat") { "nc" } else { name };
            alike(only_host(&shown(command).replacen(first, name, 1)), false, Answer::fails(output))
        }
        _ => Vec::new(),
    }
}

/// A client that is given several may need only one of them.
fn only_host(line: &str) -> Vec<Target> {
    let mut found = hosts(line, false);
    if found.is_empty() {
        found = hosts(line, true);
    }
    if found.len() == 1 { found.into_iter().map(Target::Host).collect() } else { Vec::new() }
}

fn of_kubectl(line: &str, arguments: &[&str]) -> Vec<Probe> {
    let has = |word| arguments.contains(&word);
    let condition = after(arguments, &["--for"])
        .or_else(|| arguments.iter().find_map(|word| word.strip_prefix("--for=")));
    let condition = condition.unwrap_or_default().to_lowercase();
    let is_elsewhere = arguments
        .iter()
        .any(|word| word.starts_with("--context") || word.starts_with("--kubeconfig"));
    let means_ready =
        ["condition=complete", "condition=available", "condition=ready"].iter().any(|ready| {
            condition.strip_prefix(ready).is_some_and(|rest| rest.is_empty() || rest == "=true")
        }) || (condition.starts_with("jsonpath=")
            && !condition.ends_with("=0")
            && is_unset_until_ready(line));
    let fails = || Answer::fails(UNKNOWN);
    let (is_patient, when_unready, when_missing) = match () {
        () if is_elsewhere => return Vec::new(),
        () if has("wait") && condition == "delete" => return Vec::new(),
        () if has("wait") => (true, if means_ready { fails() } else { Answer::unknown() }, fails()),
        () if has("rollout") && has("status") => {
            let returns_at_once = has("--watch=false") || has("-w=false");
            (true, if returns_at_once { Answer::unknown() } else { fails() }, fails())
        }
        () if has("get") && !has("--ignore-not-found") => {
            let output = if is_unset_until_ready(line) { String::new() } else { UNREADY.into() };
            (false, Answer { status: None, output }, Answer::fails(""))
        }
        () => return Vec::new(),
    };
    let probe = |target| Probe {
        target,
        is_patient,
        when_unready: when_unready.clone(),
        when_missing: when_missing.clone(),
    };
    workloads(line).into_iter().map(probe).collect()
}

fn is_unset_until_ready(line: &str) -> bool {
    let template = line.split_once("jsonpath").map_or("", |(_, template)| template);
    template.matches('{').count() == 1
        && UNSET_UNTIL_READY.iter().any(|field| template.contains(field))
}

/// What a command in a pipeline does with this input.
pub(super) fn filtered(command: &[String], input: &str) -> Answer {
    let Some((first, arguments)) = command.split_first() else { return Answer::unknown() };
    let (flags, operands): (Vec<&String>, Vec<&String>) =
        arguments.iter().partition(|word| word.starts_with('-'));
    let has_flag =
        |letter| flags.iter().any(|flag| !flag.starts_with("--") && flag.contains(letter));
    match (program(first), &operands[..]) {
        ("grep" | "egrep" | "fgrep", [pattern]) if is_known_text(pattern) && !has_flag('v') => {
            let pattern = pattern.to_lowercase();
            let is_plain =
                !pattern.is_empty() && !TROUBLE_SIGNS.iter().any(|sign| pattern.contains(sign));
            let misses = match input {
                "" => is_plain,
                "000" => {
                    is_plain
                        && pattern.contains(|c: char| ('1'..='9').contains(&c))
                        && !pattern.contains('[')
                }
                _ => {
                    is_plain
                        && input.contains(UNREADY)
                        && READY_SIGNS.iter().any(|sign| pattern.contains(sign))
                }
            };
            // The table's heading is COMPLETIONS.
            let misses = misses && !(has_flag('i') && input.contains(UNREADY));
            if misses {
                Answer::fails(if has_flag('c') { "0" } else { "" })
            } else {
                Answer::unknown()
            }
        }
        ("wc", []) if input.is_empty() && flags.len() == 1 => {
            Answer { status: Some(true), output: "0".into() }
        }
        ("head" | "tail" | "cut" | "tr" | "sed" | "jq" | "cat" | "tee", _)
            if input.is_empty() && !has_flag('n') =>
        {
            Answer { status: None, output: String::new() }
        }
        _ => Answer::unknown(),
    }
}
