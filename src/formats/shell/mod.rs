//! What a container's command line and environment say that it waits for, and makes.
//!
//! A wait blocks only if it is proven to: the script is followed along every path on the assumption that the target
//! never comes, and no path ends in success. Whatever is not understood may succeed.

mod addresses;
mod commands;
mod expansion;
mod kubectl;
mod probes;
mod run;
mod state;
mod syntax;
mod test;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde_json::Value;
use waitknot_object::pod::Container;
use waitknot_object::{FieldPath, Json, json};

use addresses::{after, hosts, is_name, words};
pub(crate) use kubectl::Call;
use probes::{Absence, Probe};
use run::Run;
use state::UNKNOWN;

const API_HOST: &str = "KUBERNETES_SERVICE_HOST";
/// A policy has a deadline. Nobody writes a wait past these sizes.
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
    /// It is enough that the workload exists.
    pub needs_only_existence: bool,
    pub in_environment: bool,
    pub field: FieldPath,
}

/// The text of a file that the container has, by its path.
pub(crate) type Mounted<'m> = &'m dyn Fn(&str) -> Option<String>;

/// Each target once, blocking if the container cannot succeed without it.
pub(crate) fn mentions(container: &Container<'_>, namespace: &str) -> Vec<Mention> {
    mentions_with(container, namespace, &|_| None)
}

/// The same, with the scripts that are mounted into it.
pub(crate) fn mentions_with(
    container: &Container<'_>,
    namespace: &str,
    mounted: Mounted<'_>,
) -> Vec<Mention> {
    let environment = environment(container, namespace);
    let line = command_line(container, &environment);
    let mut run = Run::new(&environment, mounted);
    let can_succeed = run.can_succeed(&line, None);
    let commands = std::mem::take(&mut run.commands);

    let field = container.command_field();
    let mut found: Vec<Mention> = Vec::new();
    let mut note = |target, absence: Option<Absence>, in_environment, field: &FieldPath| {
        let target = match (target, absence) {
            (Target::Host(host), Some(Absence::Missing)) => Target::Name(host),
            (target, _) => target,
        };
        let is_known = |earlier: &Mention| match (&earlier.target, &target) {
            (Target::Name(name), Target::Host(host)) => name == host,
            (earlier, _) => *earlier == target,
        };
        if found.len() < MOST_TARGETS && !found.iter().any(is_known) {
            let (blocking, needs_only_existence) =
                (absence.is_some(), absence == Some(Absence::Missing));
            found.push(Mention {
                target,
                blocking,
                needs_only_existence,
                in_environment,
                field: field.clone(),
            });
        }
    };

    let mut probes: Vec<Probe> =
        commands.iter().flat_map(|command| probes::of(command)).take(MOST_TARGETS).collect();
    probes.dedup_by(|a, b| a.target == b.target);
    let mut unproven = Vec::new();
    for Probe { target, is_patient, .. } in probes {
        let blocks = |&absence: &Absence| can_succeed && run.blocks_on(&line, &target, absence);
        match [Absence::Unready, Absence::Missing].into_iter().find(blocks) {
            None if is_patient => unproven.push(target),
            None => {}
            absence => note(target, absence, false, &field),
        }
    }
    let named =
        commands.iter().flat_map(|command| hosts(&probes::shown(command), false)).map(Target::Host);
    unproven.into_iter().chain(named).for_each(|target| note(target, None, false, &field));

    for (index, variable) in variables(container).enumerate() {
        let Some(name) = variable.text("name").filter(|&name| name != API_HOST) else { continue };
        let Some(value) = variable.text("value").and(environment.get(name)) else { continue };
        let value = value.replace(UNKNOWN, "$");
        let is_host = name.ends_with("HOST") || name.ends_with("HOSTNAME");
        for host in if is_host { hosts(&format!("-h {value}"), true) } else { hosts(&value, false) }
        {
            note(Target::Host(host), None, true, &container.field.join("env").index(index));
        }
    }
    found
}

/// Whether a container reaches the API server by a name, where it would otherwise use an address.
pub(crate) fn names_the_api_server(container: &Container<'_>) -> bool {
    container.env(API_HOST).is_some_and(|(_, host)| {
        is_name(host) && host.contains(char::is_alphabetic) && host != "localhost"
    })
}

/// The Secrets that the command creates, each with the namespace that it names.
pub(crate) fn created_secrets(
    container: &Container<'_>,
    namespace: &str,
    mounted: Mounted<'_>,
) -> Vec<(Option<String>, String)> {
    let environment = environment(container, namespace);
    let mut run = Run::new(&environment, mounted);
    run.can_succeed(&command_line(container, &environment), None);
    let mut found = Vec::new();
    for command in run.commands.iter().map(|command| probes::shown(command)) {
        let words: Vec<&str> = words(&command).collect();
        let by_kubectl =
            words.windows(4).find(|four| four[..2] == ["create", "secret"]).map(|four| four[3]);
        let by_flag = after(&words, &["--secret-name"]).filter(|_| words.contains(&"create"));
        if let Some(name) = by_kubectl.or(by_flag).filter(|name| is_name(name)) {
            found.push((after(&words, &["-n", "--namespace"]).map(str::to_owned), name.to_owned()));
        }
    }
    found
}

/// The calls to the API server that the container cannot succeed without.
pub(crate) fn api_calls(
    container: &Container<'_>,
    namespace: &str,
    mounted: Mounted<'_>,
) -> Vec<Call> {
    let environment = environment(container, namespace);
    let line = command_line(container, &environment);
    let mut run = Run::new(&environment, mounted);
    if !run.can_succeed(&line, None)
        || environment.contains_key("KUBECONFIG")
        || environment.contains_key(API_HOST)
    {
        return Vec::new();
    }
    let commands = std::mem::take(&mut run.commands);
    // A script may give kubectl another cluster or user as it goes.
    if commands
        .iter()
        .flatten()
        .any(|word| word.to_lowercase().contains("kubeconfig") || word == "set-credentials")
    {
        return Vec::new();
    }
    let calls =
        commands.iter().filter_map(|command| Some((command, kubectl::call(command, namespace)?)));
    calls
        .take(MOST_TARGETS)
        .filter(|(command, _)| run.needs(&line, command))
        .map(|(_, call)| call)
        .collect()
}

/// The last segment of an image's repository.
fn image_name(image: &str) -> &str {
    let last = image.split('@').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    last.split(':').next().unwrap_or_default()
}

fn variables<'c>(container: &Container<'c>) -> impl Iterator<Item = &'c Value> {
    container.json.items("env").iter().take(MOST_VARIABLES)
}

/// The variables that the manifest sets, with a mark for each part that it does not show.
fn environment(container: &Container<'_>, namespace: &str) -> BTreeMap<String, String> {
    let mut environment = BTreeMap::new();
    for variable in variables(container) {
        let value =
            match (variable.text("valueFrom.fieldRef.fieldPath"), json::scalar(&variable["value"]))
            {
                (Some("metadata.namespace"), _) => namespace.to_owned(),
                (_, Some(value)) if value.len() <= LONGEST_VALUE => filled_in(&value, &environment),
                _ => UNKNOWN.into(),
            };
        let value = if value.len() > LONGEST_VALUE { UNKNOWN.into() } else { value };
        environment.extend(variable.text("name").map(|name| (name.to_owned(), value)));
    }
    environment
}

/// The kubelet puts in the variables that it knows for `$(NAME)`, and `$` for `$$`.
fn filled_in(text: &str, environment: &BTreeMap<String, String>) -> String {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
        let known =
            reference.and_then(|(name, after)| Some((environment.get(name)?.as_str(), after)));
        let (value, after) = known.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
        filled.extend([before, value]);
        rest = after;
        if filled.len() > LONGEST_SCRIPT {
            return UNKNOWN.into();
        }
    }
    filled + rest
}

/// Without a command, the image's name is the best guess at its entry point.
fn command_line(container: &Container<'_>, environment: &BTreeMap<String, String>) -> Vec<String> {
    let [command, arguments] = ["command", "args"].map(|list| container.json.items(list));
    let written = command.iter().chain(arguments).filter_map(json::scalar);
    let mut line: Vec<String> = written
        .map(|word| {
            if word.len() > LONGEST_SCRIPT { UNKNOWN.into() } else { filled_in(&word, environment) }
        })
        .collect();
    if let (true, Some(first)) = (command.is_empty(), line.first()) {
        let image = image_name(container.image());
        match probes::program(first) {
            program if commands::is_shell(program) || probes::is_known(program) => {}
            _ if probes::is_known(image) => line.insert(0, image.to_owned()),
            "-c" | "-ec" => line.insert(0, "sh".to_owned()),
            // Only an entry point that ends in `sh -c` can make sense of these.
            _ if first.starts_with("until ") || first.starts_with("while ") => {
                line = [vec!["sh".to_owned(), "-c".to_owned()], line].concat();
            }
            _ => {}
        }
    }
    line
}
