//! The health checks that Argo CD's own settings put in the place of its built-in ones.

use serde_json::Value;
use waitknot_object::kinds::{self, Kind};
use waitknot_object::{Json, read_values};

use super::charts;
use crate::model::View;

const ONE_KEY: &str = "resource.customizations";
const SPLIT_KEY: &str = "resource.customizations.health.";

/// Each pattern over `group/Kind`, with its Lua script.
pub(super) struct Overrides(Vec<(String, String)>);

impl Overrides {
    /// From `argocd-cm`, and from the values of the chart that makes it.
    pub fn of(view: &View) -> Self {
        let mut overrides = Self(Vec::new());
        view.namesakes(kinds::CONFIG_MAP, "argocd-cm")
            .for_each(|config| overrides.add(view[config].at("data")));
        for installer in view.all().filter(|&object| view.profile(object).is_some()) {
            let is_its_chart = |name: &str| name.contains("argo");
            let chart =
                view.installer_kind(installer).and_then(|kind| kind.chart(&view[installer]));
            let may_be_its = is_its_chart(view[installer].name())
                || chart.is_some_and(|chart| is_its_chart(chart.name));
            let field = view.profile(installer).and_then(|profile| profile.values_field);
            let own = if may_be_its {
                field.map(|field| view[installer].at(field).clone())
            } else {
                None
            };
            let sources = charts::sources(&view[installer])
                .filter(|(_, source)| source.text("chart").is_some_and(is_its_chart));
            for values in
                sources.filter_map(|(_, source)| charts::values(&source["helm"])).chain(own)
            {
                [&values, &values["argo-cd"]]
                    .into_iter()
                    .for_each(|values| overrides.add(values.at("configs.cm")));
            }
        }
        overrides
    }

    fn add(&mut self, settings: &Value) {
        for (key, text) in settings.as_object().into_iter().flatten() {
            let Some(text) = text.as_str() else { continue };
            if let Some(kind) = key.strip_prefix(SPLIT_KEY) {
                self.0.push((
                    if kind == "all" { "*/*".to_owned() } else { kind.replacen('_', "/", 1) },
                    text.to_owned(),
                ));
            } else if key == ONE_KEY {
                for entries in read_values(text, "").unwrap_or_default() {
                    let entries = entries.as_object().into_iter().flatten();
                    self.0.extend(entries.filter_map(|(kind, own)| {
                        Some((kind.clone(), own["health.lua"].as_str()?.to_owned()))
                    }));
                }
            }
        }
    }

    /// An exact key wins over a pattern.
    pub fn script_for(&self, (group, kind): Kind<'_>) -> Option<&str> {
        if self.0.is_empty() {
            return None;
        }
        let key = if group.is_empty() { kind.to_owned() } else { format!("{group}/{kind}") };
        let exact = self.0.iter().find(|(pattern, _)| *pattern == key);
        exact
            .or_else(|| self.0.iter().find(|(pattern, _)| matches(pattern, &key)))
            .map(|(_, script)| script.as_str())
    }
}

fn matches(pattern: &str, key: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return false };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = key.strip_prefix(start).and_then(|key| key.strip_suffix(end));
    between
        .and_then(|key| middle.split('*').try_fold(key, |key, part| Some(key.split_once(part)?.1)))
        .is_some()
}
