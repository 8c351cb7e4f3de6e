//! Learns a chart's catalog entry: renders it once as it is, and once more for each value that may matter.

mod facts;
mod probes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use waitknot_object::Json;
use waitknot_object::json::scalar;

use super::fetch::Remote;
use super::{Options, Rendering, open_completed, render_opened};
use crate::fetch::Fetcher;
use crate::repository::edits::slot;
use facts::{Fact, Facts, NAMESPACE, RELEASE};
use probes::Probe;

/// The values that bring a fact, and those that take it away.
#[derive(Clone, Default)]
struct Conditions {
    when: Map<String, Value>,
    unless: Map<String, Value>,
}

/// The packaged chart of this name in a repository or a registry.
pub fn pull(
    fetcher: &Fetcher,
    repository: &str,
    name: &str,
    version: Option<&str>,
) -> Result<PathBuf> {
    let pulled = fetcher
        .get(&Remote::new(repository, name, version, false))
        .map_err(|gap| anyhow!(gap.message))?;
    pulled.context("it is not in the cache; --fetch pulls it")
}

/// The entry for a chart's folder or archive. `options` hold the values without which it does not render.
pub fn entry(
    path: &Path,
    options: &Options,
    source: Option<&str>,
    fetcher: &Fetcher,
) -> Result<Value> {
    let (package, completed) = open_completed(path, fetcher)?;
    let chart = package.chart()?;
    options.read_values()?;
    let render = |probe: Option<&Probe>| {
        let mut values = options.values.get().cloned().unwrap_or_default();
        probe
            .iter()
            .for_each(|probe| *slot(&mut values, probe.path.split('.')) = probe.value.clone());
        let rendering = Rendering {
            release_name: RELEASE.to_owned(),
            namespace: NAMESPACE.to_owned(),
            values: Some(values),
            set: options.set.clone(),
            ..Rendering::default()
        };
        render_opened(&package, chart.clone(), &rendering)
            .map(|rendered| Facts::of(&rendered.objects, chart.name()))
    };
    let base = render(None)?;
    let probes = probes::of(&package, options.values.get().unwrap_or(&Value::Null));
    // A value that does not render by itself teaches nothing.
    let tried: Vec<(&Probe, Facts)> =
        probes.par_iter().filter_map(|one| Some((one, render(Some(one)).ok()?))).collect();

    let metadata =
        waitknot::read_values(&package.text("Chart.yaml").unwrap_or_default(), "Chart.yaml")?.pop();
    let metadata = metadata.unwrap_or_default();
    let source = source.or(metadata.strings("sources").next()).or(metadata.text("home"));
    let unread: BTreeSet<&str> =
        completed.iter().flat_map(|it| &it.unread).map(|one| one.name()).collect();
    let mut entry = json!({
        "name": chart.name(), "source": source.unwrap_or_default(), "charts": [chart.name()],
        "versions": [scalar(&metadata["version"]).unwrap_or_default()], "unreadDependencies": unread,
    });
    for (section, items) in sections(&base, &tried) {
        entry[section] = items.into();
    }
    entry
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| *value != json!([])));
    Ok(entry)
}

/// Each fact, with the conditions under which it was seen.
fn conditioned(base: &Facts, tried: &[(&Probe, Facts)]) -> Vec<(Fact, Conditions)> {
    let mut all: Vec<(Fact, Conditions)> =
        base.all.iter().map(|fact| (fact.clone(), Conditions::default())).collect();
    for (fact, conditions) in &mut all {
        let without = tried.iter().filter(|(_, facts)| !facts.all.contains(fact));
        conditions.unless.extend(without.map(|(probe, _)| probe.condition()));
    }
    let mut added = Vec::new();
    for (probe, facts) in tried {
        for fact in facts.all.difference(&base.all) {
            // What takes away a workload takes away its variant on the host's network too.
            let usual = all.iter().find(|(usual, _)| usual.is_variant_of(fact));
            let mut unless =
                usual.map(|(_, conditions)| conditions.unless.clone()).unwrap_or_default();
            unless.remove(&probe.path);
            added.push((
                fact.clone(),
                Conditions { when: Map::from_iter([probe.condition()]), unless },
            ));
        }
    }
    all.extend(added);
    all
}

fn sections(base: &Facts, tried: &[(&Probe, Facts)]) -> BTreeMap<&'static str, Vec<Value>> {
    let all = conditioned(base, tried);
    let mut sections: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for (fact, Conditions { when, unless }) in &all {
        let mut item = fact.to_json();
        if let Fact::Component { name, hook, .. } = fact {
            let needs = tried.iter().filter(|(_, facts)| facts.needing_the_probe.contains(name));
            item["secrets"] = needs.map(|(probe, _)| probe.path.clone()).collect();
            let serves = |(other, _): &(Fact, _)| matches!(other, Fact::Webhook { backend, .. } if backend == name);
            if hook.is_empty() && item.items("secrets").is_empty() && !all.iter().any(serves) {
                continue;
            }
        }
        (item["when"], item["unless"]) = (when.clone().into(), unless.clone().into());
        let is_said = |value: &Value| ![json!([]), json!({}), json!(false)].contains(value);
        item.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| is_said(value)));
        let items = sections.entry(fact.section()).or_default();
        let is_alike = |other: &&mut Value| {
            ["group", "skippable", "when", "unless"].iter().all(|key| other[key] == item[key])
        };
        match items
            .iter_mut()
            .find(is_alike)
            .and_then(|other| other.get_mut("kinds")?.as_array_mut())
        {
            Some(kinds) => kinds.extend(item.items("kinds").iter().cloned()),
            None => items.push(item),
        }
    }
    sections
}
