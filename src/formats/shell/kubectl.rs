//! The request that a kubectl command cannot succeed without.

use std::fmt;

use waitknot_object::kinds;

use super::addresses::after;
use super::probes::{program, shown};

/// Flags whose value is the next word.
const WITH_VALUE: &str = "-n --namespace -o --output -l --selector -p --patch --type --for --timeout --from-literal \
    --from-file --field-selector --cert --key --grace-period --request-timeout --template -c --container --image";
/// With these it acts as someone else, on objects that are in a file, or on nothing.
const UNFOLLOWED: [&str; 13] = [
    "--kubeconfig",
    "--context",
    "--token",
    "--server",
    "-s",
    "--as",
    "--user",
    "-f",
    "--filename",
    "-k",
    "--dry-run",
    "--local",
    "--subresource",
];
/// Kinds that the table of kinds has no row for, or knows by another short name.
const OTHER_KINDS: [(kinds::Kind<'static>, &str); 4] = [
    (kinds::NODE, "no"),
    (kinds::VOLUME, "pv"),
    (kinds::STORAGE_CLASS, "sc"),
    (("", "Endpoints"), "ep"),
];

/// One request to the API server, as RBAC sees it. What is not known of a name is a `${variable}`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Call {
    pub verb: &'static str,
    pub group: String,
    pub resource: String,
    pub name: Option<String>,
    /// `None` is the whole cluster.
    pub namespace: Option<String>,
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)
    }
}

/// `None` for any other command, and for one that is not understood.
pub(super) fn call(command: &[String], own_namespace: &str) -> Option<Call> {
    let words: Vec<String> = command
        .iter()
        .map(|word| shown(std::slice::from_ref(word)).replace('$', "${unknown}"))
        .collect();
    let words: Vec<&str> =
        words.iter().map(String::as_str).take_while(|&word| word != "--").collect();
    let has = |flags: &[&str]| {
        words.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or_default()))
    };
    if program(words.first()?) != "kubectl" || has(&UNFOLLOWED) {
        return None;
    }
    let is_operand = |at: &usize| {
        !words[*at].starts_with('-')
            && !WITH_VALUE.split_whitespace().any(|flag| flag == words[at - 1])
    };
    let operands: Vec<&str> = (1..words.len()).filter(is_operand).map(|at| words[at]).collect();
    let (action, rest) = match operands[..] {
        ["rollout", action, ref rest @ ..] | [action, ref rest @ ..] => (action, rest),
        [] => return None,
    };
    let (kind, name) = match rest.first()?.split_once('/') {
        Some((kind, name)) => (kind, Some(name)),
        None => (rest[0], rest.get(1).copied()),
    };
    // A variable among the operands may hold any flag.
    let has_hidden_flags =
        rest.iter().skip(2).any(|word| word.starts_with('$')) && action != "create";
    let name = name.filter(|_| action != "create" && !has(&["--all", "-l", "--selector"]));
    let verb = match action {
        _ if has_hidden_flags => return None,
        "create" => "create",
        "get" | "wait" | "status" | "describe" if name.is_some() => "get",
        "get" | "wait" | "describe" => "list",
        "delete" if name.is_some() => "delete",
        "patch" | "label" | "annotate" | "restart" | "taint"
            if name.is_some() || has(&["--all"]) =>
        {
            "patch"
        }
        _ => return None,
    };
    let (group, kind) = kind_named(kind)?;
    let named = words
        .iter()
        .find_map(|word| word.strip_prefix("--namespace=").or(word.strip_prefix("-n=")));
    let namespace = named.or(after(&words, &["-n", "--namespace"])).unwrap_or(own_namespace);
    let is_everywhere = kinds::is_cluster_scoped((group, kind)) || has(&["-A", "--all-namespaces"]);
    // The API server authorizes a request for one Namespace within that namespace.
    let namespace = if kind == "Namespace" && name.is_some() {
        name
    } else {
        (!is_everywhere).then_some(namespace)
    };
    // Objects that are all patched are each patched by a name that is not known here.
    let name = name.or((verb == "patch").then_some("${unknown}"));
    Some(Call {
        verb,
        group: group.to_owned(),
        resource: kinds::plural(kind),
        name: name.map(str::to_owned),
        namespace: namespace.map(str::to_owned),
    })
}

/// Only Kubernetes' own kinds: a CRD may give itself any short name.
fn kind_named(word: &str) -> Option<kinds::Kind<'static>> {
    let word = word.to_lowercase();
    let (name, group) = word.split_once('.').unwrap_or((&word, ""));
    let rows = kinds::TABLE.iter().map(|row| (row.kind, row.short_name.unwrap_or_default()));
    let is_it = |&((own_group, kind), short): &(kinds::Kind<'_>, &str)| {
        kinds::is_built_in(own_group)
            && (group.is_empty() || group == own_group)
            && (name == kind.to_lowercase()
                || name == kinds::plural(kind)
                || (name == short && !short.is_empty()))
    };
    rows.chain(OTHER_KINDS).find(is_it).map(|(kind, _)| kind)
}
