//! `webhook-race`: an install that a starting fail-closed webhook can refuse.

use std::collections::{BTreeMap, BTreeSet};

use waitknot_object::{Json, Object};

use super::verdict::{Draft, Verdict};
use crate::diagnostic::{Evidence, Rule, Scenario, Severity};
use crate::model::names::label;
use crate::model::{DraftFix, Goal, Model, ObjectIndex, Race, Write};
use crate::report::Step;

/// One finding for each pair of an install and the owner of a webhook.
pub(crate) fn check(model: &Model<'_>) -> Vec<Draft> {
    let view = model.view;
    let mut first_of_pair: BTreeMap<(ObjectIndex, ObjectIndex), &Race> = BTreeMap::new();
    for race in &model.races {
        let hook = &model.webhooks[race.webhook];
        let owner = hook.registrar(view).unwrap_or(hook.object);
        let matters = view.facts.request.is_none()
            || [race.installer, race.subject, owner].iter().any(|&o| view.is_requested(o));
        if matters {
            first_of_pair.entry((race.installer, owner)).or_insert(race);
        }
    }
    first_of_pair.into_iter().map(|((_, owner), race)| explain(model, race, owner)).collect()
}

fn explain(model: &Model<'_>, race: &Race, owner: ObjectIndex) -> Draft {
    let view = model.view;
    let (hook, installer) = (&model.webhooks[race.webhook], &view[race.installer]);
    let is_retried = view.behaviour(race.installer).retries;
    let has_lost = was_refused(installer, hook.name);
    let is_over =
        model.done[race.passed] || hook.backends.iter().any(|&backend| model.done[backend]);
    let whose = if owner == race.installer {
        "its own webhook".to_owned()
    } else {
        format!("the webhook of {}", view[owner].name())
    };
    let (name, outcome) =
        (installer.name(), if is_retried { "is retried" } else { "is not retried" });
    let message = match has_lost {
        true => format!("{name} was refused by {whose} before that was up, and {outcome}"),
        false => format!("{name} can be refused by {whose} before that is up, and {outcome}"),
    };
    let severity =
        if is_retried || (is_over && !has_lost) { Severity::Note } else { Severity::Warning };
    let verdict = Verdict::new(Rule::WebhookRace, message).at_most(severity).about(race.installer);

    let (what, evidence) = match race.write {
        Write::Object => (view[race.subject].to_string(), Evidence::Structural),
        _ => ("a Service".to_owned(), Evidence::Catalog),
    };
    let (webhook, backend) = (
        label(model, hook.answers),
        hook.backends.first().map(|&backend| label(model, backend)).unwrap_or_default(),
    );
    let chain = vec![
        Step {
            waiter: installer.to_string(),
            reason: format!("{installer} creates {what}, which {webhook} must admit"),
            waits_for: webhook.clone(),
            evidence,
            location: view[race.subject].locate(""),
        },
        Step {
            reason: format!("{webhook} fails closed, and is registered before {backend} is ready"),
            waiter: webhook,
            waits_for: backend,
            evidence: if hook.field.is_some() { Evidence::Structural } else { Evidence::Catalog },
            location: view[hook.object].locate(hook.field.as_deref().unwrap_or_default()),
        },
    ];
    let scenario = match (has_lost, is_over) {
        (true, _) => Scenario::Now,
        (false, true) => Scenario::Rebuild,
        (false, false) => Scenario::Install,
    };
    let members = BTreeSet::from([race.installer, race.subject, hook.object, owner]);
    Draft::new(
        model,
        verdict.fixes(fixes(model, race, owner, is_retried)),
        chain,
        members,
        scenario,
    )
}

pub(crate) fn was_refused(installer: &Object, webhook: &str) -> bool {
    let blames =
        |message: &str| message.contains("failed calling webhook") && message.contains(webhook);
    installer.condition("Ready").is_none()
        && installer
            .items("status.conditions")
            .iter()
            .filter_map(|found| found.text("message"))
            .any(blames)
}

fn fixes(model: &Model<'_>, race: &Race, owner: ObjectIndex, is_retried: bool) -> Vec<DraftFix> {
    let (installer, other) = (&model.view[race.installer], &model.view[owner]);
    let mut fixes =
        if is_retried { Vec::new() } else { model.advise(race.installer, Goal::Retry).fixes };
    if owner == race.installer {
        let advice =
            format!("create {} in a release that follows this one", model.view[race.subject]);
        fixes.push(DraftFix::advice(advice));
    } else if let Some(follow) = model.advise(race.installer, Goal::Follow(owner)).fixes.pop() {
        fixes.push(follow);
    } else {
        fixes.push(DraftFix::advice(format!(
            "install {} once {} is ready",
            installer.name(),
            other.name()
        )));
    }
    fixes
}
