//! The settings' JSON Schema and Rancher's form, held to the code that reads settings. Helm is the validator.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::{Rule, Settings};
use waitknot_e2e::chart::{self, ENGINES};
use waitknot_e2e::{has_programs, program, repository, run_with_input};

use super::{items, parse, read, strings};

const SCHEMA: &str = "policies/admission/settings.schema.json";

fn refusal(settings: &Value) -> Option<String> {
    Settings::from_json(settings.to_string().as_bytes()).err().map(|error| error.to_string())
}

fn schema_refusal(settings: &Value) -> Result<Option<String>> {
    let chart = tempfile::tempdir()?;
    fs::write(chart.path().join("Chart.yaml"), "{apiVersion: v2, name: settings, version: 1.0.0}")?;
    fs::write(chart.path().join("values.schema.json"), read(SCHEMA)?)?;
    let mut helm = program("helm")?;
    helm.args(["template", "--values=-"]).arg(chart.path());
    Ok(run_with_input(&mut helm, &settings.to_string()).err().map(|error| error.to_string()))
}

#[test]
fn the_schema_and_the_code_accept_the_same_settings() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let mut catalog = Vec::new();
    for file in fs::read_dir(repository().join("src/catalog/entries"))? {
        catalog.extend(serde_saphyr::from_str::<Vec<Value>>(&fs::read_to_string(file?.path())?)?);
    }
    assert!(!catalog.is_empty());
    let message = refusal(&json!({"provided": ["?"]})).unwrap_or_default();
    let (_, listed) = message.split_once("is not one of ").expect(&message);
    let words: Vec<_> =
        listed.replace(" or ", ", ").split(", ").map(|word| word.replace(['<', '>'], "")).collect();
    for good in [
        json!({}),
        json!({"catalog": catalog}),
        json!({"provided": words, "clusterDomain": "Cozy.local.", "serviceAccount": ""}),
        json!({"clusterDomain": ["a.b", "c"], "serviceAccount": "system:serviceaccount:a:b", "auditLevel": "off"}),
        json!({"clusterDomain": "", "rules": {"wait-cycle": false, "stale-job": "note"}, "serviceAccount": "a/b"}),
        json!({"context": [{"apiVersion": "v1", "kind": "Service"}], "redactOtherNamespaces": true}),
        json!({"context": [{"apiVersion": "a.b/v1", "kind": "Redis", "resource": "redis"}], "exclude": ["vendor/"]}),
    ] {
        assert_eq!((refusal(&good), schema_refusal(&good)?), (None, None));
    }
    for bad in [
        json!({"clusterDomian": "cluster.local"}),
        json!({"clusterDomain": "a..b"}),
        json!({"clusterDomain": [7]}),
        json!({"provided": "dns"}),
        json!({"provided": ["secret:name"]}),
        json!({"provided": ["crd:"]}),
        json!({"rules": {"wait-circle": "off"}}),
        json!({"rules": {"wait-cycle": true}}),
        json!({"catalog": [{"charts": ["nameless"]}]}),
        json!({"catalog": [{"name": "a", "components": [{"needs": ["luck"]}]}]}),
        json!({"context": [{"kind": "Service"}]}),
        json!({"context": [{"apiVersion": "v1", "kind": "Service", "resource": "Services"}]}),
        json!({"exclude": [7]}),
        json!({"serviceAccount": "policy-server"}),
        json!({"auditLevel": "fatal"}),
        json!({"redactOtherNamespaces": "yes"}),
    ] {
        assert!(refusal(&bad).is_some(), "the code accepts {bad}");
        assert!(
            schema_refusal(&bad)?.is_some_and(|error| error.contains("schema")),
            "the schema accepts {bad}"
        );
    }
    Ok(())
}

/// A policy server exits on settings that its module refuses, so they must not get past Helm.
#[test]
fn the_chart_refuses_what_the_module_refuses_and_no_schema_can_tell() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let entry = |backend: &str, matches: Value| json!({"name": "guard", "components": [{"name": "api"}], "webhooks": [{"backend": backend, "matches": matches}]});
    let nested = |depth| (0..depth).fold(json!(0), |inner, _| json!([inner]));
    let other = json!({"name": "other", "components": [{"name": "web"}]});
    for (catalog, cause) in [
        (json!([entry("api", nested(10))]), None),
        (json!([other, entry("web", json!({}))]), Some("guard: the backend `web`")),
        (json!([{"name": "guard", "webhooks": [{"backend": ""}]}]), Some("guard: the backend ``")),
        (json!([entry("api", nested(130))]), Some("levels deep")),
    ] {
        let settings = json!({"catalog": catalog});
        assert_eq!(refusal(&settings).is_some(), cause.is_some(), "{settings}");
        for engine in ENGINES {
            let mut helm = program("helm")?;
            chart::select(helm.args(["template", "--values=-"]), engine, &[]);
            let error = run_with_input(&mut helm, &json!({"settings": settings}).to_string()).err();
            assert_eq!(error.is_some(), cause.is_some(), "{settings}: {error:?}");
            assert!(
                error.zip(cause).is_none_or(|(error, cause)| error.to_string().contains(cause)),
                "{settings}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_schema_has_every_rule_and_every_key_at_every_depth() -> Result<()> {
    let schema = parse(SCHEMA)?;
    let rules: BTreeSet<_> =
        strings(&schema["properties"]["rules"]["propertyNames"]["enum"]).collect();
    assert_eq!(rules, Rule::ALL.iter().map(|rule| rule.name()).collect());
    assert!(compare_keys(&schema, &schema, &|settings| settings) > 1);
    Ok(())
}

/// An unknown key is refused with a list of the known ones. `place` puts a value where `node` describes one.
fn compare_keys(schema: &Value, node: &Value, place: &dyn Fn(Value) -> Value) -> usize {
    if let Some(reference) = node["$ref"].as_str() {
        return compare_keys(schema, schema.pointer(&reference[1..]).expect(reference), place);
    }
    if node["items"].is_object() {
        return compare_keys(schema, &node["items"], &|item| place(json!([item])));
    }
    let Some(properties) = node["properties"].as_object() else { return 0 };
    let message = refusal(&place(json!({"?": 0}))).expect("an unknown key is refused");
    let (_, listed) =
        message.split_once("expected ").or(message.split_once("the keys are ")).expect(&message);
    let words = listed.split(|c: char| !c.is_alphanumeric());
    let known: BTreeSet<_> =
        words.filter(|word| !["", "one", "of", "or", "and"].contains(word)).collect();
    assert_eq!(properties.keys().map(String::as_str).collect::<BTreeSet<_>>(), known);
    let below = properties
        .iter()
        .map(|(key, child)| compare_keys(schema, child, &|value| place(json!({key: value}))));
    1 + below.sum::<usize>()
}

#[test]
fn every_answer_that_the_form_offers_is_a_valid_setting() -> Result<()> {
    let form = parse("policies/admission/questions-ui.yml")?;
    assert_ne!(items(&form["questions"]).count(), 0);
    for question in items(&form["questions"]) {
        let key = question["variable"].as_str().unwrap_or_default();
        for answer in items(&question["options"]).chain([&question["default"]]) {
            assert_eq!(refusal(&json!({key: answer})), None);
        }
    }
    Ok(())
}
