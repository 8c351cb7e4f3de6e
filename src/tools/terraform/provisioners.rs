//! Provisioners that wait: for a Juju application to be active, or with kubectl for a workload or the nodes.

use std::collections::BTreeSet;

use serde_json::json;
use waitknot_object::pod::Container;
use waitknot_object::{FieldPath, Json};

use super::juju::Application;
use super::{Reason, comes_after, is_certain};
use crate::catalog::Need;
use crate::diagnostic::{Doubt, DoubtKind};
use crate::formats::shell::{self, Target};
use crate::graph::MilestoneIndex;
use crate::model::{Cause, Model, ObjectIndex, Purpose, Step, Wait};

const MAY_GO_ON: &Doubt = &Doubt::new(
    DoubtKind::Unevaluated,
    "the script may skip its wait, or go on once that has timed out",
);
const MAY_NOT_RUN: &Doubt = &Doubt::new(
    DoubtKind::Setting,
    "a plan does not say whether a provisioner runs on creation, nor whether it may fail",
);
const MAY_BE_ANOTHER_MODEL: &Doubt =
    &Doubt::new(DoubtKind::Setting, "the wait may be for another model");
const MAY_BE_ANOTHER_CLUSTER: &Doubt =
    &Doubt::new(DoubtKind::Setting, "kubectl may be pointed at another cluster");

/// One command of a provisioner's script.
struct Command<'s> {
    block: ObjectIndex,
    field: FieldPath,
    text: &'s str,
    words: Vec<&'s str>,
    doubt: Option<&'static Doubt>,
}

impl Command<'_> {
    fn wait(&self, cause: Cause) -> Wait {
        Wait::declared(cause)
            .at(self.block, &self.field)
            .doubted(self.doubt)
            .cut_by(super::cuts::move_provisioner)
    }

    /// The words after a program's name.
    fn arguments_of(&self, program: &str) -> Option<&[&str]> {
        let at = self.words.iter().position(|word| word.rsplit('/').next() == Some(program))?;
        let is_run = !self.words[..at].iter().any(|word| ["echo", "printf"].contains(word));
        is_run.then(|| &self.words[at + 1..])
    }
}

pub(super) fn add(model: &mut Model<'_>, blocks: &[ObjectIndex], applications: &[Application<'_>]) {
    let view = model.view;
    for &block in blocks.iter().filter(|&&block| is_certain(&view[block])) {
        for (index, script) in view[block].items("spec.commands").iter().enumerate() {
            let Some(script) = script.as_str().map(|script| script.replace("\\\n", " ")) else {
                continue;
            };
            let (done, field) =
                (model.node(block, Step::Ready), FieldPath::item("provisioner", index));
            let mut has_acted = false;
            for mut command in commands(&script, block, &field) {
                command.doubt =
                    command.doubt.or(view[block].flag("spec.fromPlan").then_some(MAY_NOT_RUN));
                // What a script has changed by itself is not in the graph.
                has_acted |= command.words.iter().any(|word| {
                    ["integrate", "relate", "add-relation", "apply", "install", "upgrade"]
                        .contains(word)
                });
                if !has_acted {
                    add_juju(model, done, &command, applications);
                    add_kubectl(model, done, &command);
                }
            }
        }
    }
}

fn commands<'s>(script: &'s str, block: ObjectIndex, field: &FieldPath) -> Vec<Command<'s>> {
    let split = |text: &'s str| {
        text.split(|c: char| c.is_whitespace() || "\"'=".contains(c))
            .filter(|word| !word.is_empty())
    };
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let statements: Vec<&str> =
        lines.flat_map(|line| line.split(';')).filter(|text| !text.trim().is_empty()).collect();
    let branches = statements
        .iter()
        .flat_map(|text| split(text))
        .any(|word| ["if", "case", "while"].contains(&word));
    let stops_on_failure = script.contains("set -e");

    let mut found = Vec::new();
    for (position, statement) in
        statements.iter().enumerate().filter(|(_, text)| !text.contains("||"))
    {
        let must_pass = stops_on_failure || position + 1 == statements.len();
        let doubt = (branches
            || !must_pass
            || statement.contains('|')
            || statement.trim_end().ends_with('&'))
        .then_some(MAY_GO_ON);
        // A query may hold `&&` of its own.
        let parts = if statement.contains("--query") {
            vec![*statement]
        } else {
            statement.split("&&").collect()
        };
        found.extend(parts.into_iter().map(|text| Command {
            block,
            field: field.clone(),
            text,
            words: split(text).collect(),
            doubt,
        }));
    }
    found
}

fn add_juju(
    model: &mut Model<'_>,
    done: MilestoneIndex,
    command: &Command<'_>,
    applications: &[Application<'_>],
) {
    let Some(["wait-for", subject, rest @ ..]) = command.arguments_of("juju") else { return };
    // Without a query, an application or a unit is awaited until it is active, and a model only until it is there.
    let query = command
        .text
        .split_once("--query")
        .map(|(_, query)| query.replace([' ', '\\', '"', '\''], ""));
    let wants_active = query.map_or(*subject != "model", |query| query.contains("status==active"));
    let wait = command.wait(Cause::own(Reason::Provisioner("is active")));
    match *subject {
        "application" | "unit" if wants_active => {
            let is_flag = |word: &str| word.starts_with('-');
            let mut operands = (0..rest.len())
                .filter(|&at| !is_flag(rest[at]) && (at == 0 || !is_flag(rest[at - 1])));
            let Some(name) = operands.next().map(|at| rest[at]) else { return };
            let name = match name.rsplit_once('/') {
                Some((application, _)) if *subject == "unit" => application,
                _ => name,
            };
            let named: Vec<ObjectIndex> = applications
                .iter()
                .filter(|app| app.is_called(name))
                .map(|app| app.block)
                .collect();
            model.wait_for(done, &named, Step::Running, wait);
        }
        // It sees for certain only the applications that come before it.
        "model" if wants_active && command.text.contains("forEach") => {
            let models: BTreeSet<_> =
                applications.iter().map(|application| application.model).collect();
            let doubt = (models.len() > 1).then_some(MAY_BE_ANOTHER_MODEL);
            let is_earlier = comes_after(model, done);
            let earlier: Vec<ObjectIndex> = applications
                .iter()
                .map(|app| app.block)
                .filter(|&block| is_earlier(block))
                .collect();
            drop(is_earlier);
            for application in earlier {
                model.wait_for(done, &[application], Step::Running, wait.clone().doubted(doubt));
            }
        }
        _ => {}
    }
}

fn add_kubectl(model: &mut Model<'_>, done: MilestoneIndex, command: &Command<'_>) {
    let view = model.view;
    let Some(arguments) = command.arguments_of("kubectl") else { return };
    let cluster = view.target(command.block);
    let doubt =
        view.all().any(|object| view.cluster(object) != cluster).then_some(MAY_BE_ANOTHER_CLUSTER);
    let has = |wanted: &[&str]| {
        arguments.iter().any(|word| wanted.iter().any(|one| word.eq_ignore_ascii_case(one)))
    };
    if has(&["wait"]) && has(&["node", "nodes"]) && has(&["ready"]) && !has(&["false"]) {
        model.need(
            done,
            cluster,
            Need::Cni,
            command.wait(Cause::Needs(Purpose::BeReady)).doubted(doubt),
        );
    }
    let json = json!({"command": ["sh", "-c", command.text]});
    let container =
        Container { json: &json, field: FieldPath::default(), is_init: true, is_main: false };
    for mention in
        shell::mentions(&container, "default").into_iter().filter(|mention| mention.blocking)
    {
        if let Target::Workload { kind, namespace, name } = mention.target {
            let (group, state) =
                if kind == "Job" { ("batch", "has completed") } else { ("apps", "is ready") };
            let found = view.named(
                cluster,
                (group, kind),
                namespace.as_deref().unwrap_or("default"),
                &name,
            );
            let wait = command.wait(Cause::own(Reason::Provisioner(state))).doubted(doubt);
            model.wait_for(
                done,
                &found,
                if mention.needs_only_existence { Step::Exists } else { Step::Ready },
                wait,
            );
        }
    }
}
