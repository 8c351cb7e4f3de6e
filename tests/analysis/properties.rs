use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use waitknot::{Install, Object, Settings, analyse, read_objects};

use crate::support::*;

fn report(objects: &[Value]) -> Value {
    serde_json::to_value(analyse(&install(objects), &Settings::default())).unwrap()
}

/// Objects of every tool, over so few names that they often wait for each other.
fn any_object() -> impl Strategy<Value = Value> {
    let name = || select(vec!["cilium", "coredns", "login", "guard"]);
    (0..9, name(), name(), name(), 0..4).prop_map(|(kind, name, other, owner, placement)| {
        let depends = format!("dependsOn: [{{name: {other}}}]");
        let object = match kind {
            0 => remote(name, &format!("{depends}, {RELAY}")),
            1 => release(name, &depends),
            2 => layer(name, &format!("{depends}, wait: true")),
            3 => layer(name, "wait: true"),
            4 => workload("Deployment", name, NEEDS_LOGIN),
            5 => workload("Job", name, NEEDS_LOGIN).annotated("helm.sh/hook: pre-install"),
            6 => object("Secret", name, ""),
            7 => service(name),
            _ => webhook("apps", "'*'", "")[0].clone(),
        };
        match placement {
            0 => object.in_layer(owner),
            1 => object.in_release(owner),
            2 => object.and(READY),
            _ => object,
        }
    })
}

/// The objects of each acceptance case that is plain manifests.
fn case_inputs() -> Vec<Vec<Value>> {
    let entries = |folder: &Path| {
        let mut paths: Vec<_> =
            folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let read = |file: &Path| read_objects(&std::fs::read_to_string(file).ok()?, "").ok();
    let variants = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("e2e/cases"))
        .into_iter()
        .flat_map(|case| entries(&case));
    let objects = |variant: &Path| {
        entries(variant)
            .iter()
            .filter_map(|file| read(file))
            .flatten()
            .map(|object| object.json().clone())
            .collect()
    };
    variants
        .map(|variant| objects(&variant))
        .filter(|objects: &Vec<Value>| !objects.is_empty())
        .collect()
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, inner)| (key.replace('/', "~1"), inner));
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, inner)| (index.to_string(), inner));
    for (key, inner) in fields.chain(items) {
        pointers(inner, format!("{at}/{key}"), found);
    }
    found.push(at);
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn the_order_of_the_input_never_changes_the_report(
        (objects, shuffled) in vec(any_object(), 2..14).prop_flat_map(|objects| (Just(objects.clone()), Just(objects).prop_shuffle())),
    ) {
        prop_assert_eq!(report(&objects), report(&shuffled));
    }

    #[test]
    fn fields_of_the_wrong_type_still_give_well_formed_findings(
        mut objects in select(case_inputs()),
        damage in vec((any::<Index>(), any::<Index>(), select(vec![
            json!(null), json!(i64::MAX), json!(i64::MIN), json!("é$("), json!("99999999999999999%"), json!([[]]), json!({}), json!(true),
        ])), 1..12),
    ) {
        for (object, field, junk) in damage {
            let (object, mut found) = (object.get_mut(&mut objects), Vec::new());
            pointers(object, String::new(), &mut found);
            *object.pointer_mut(field.get::<String>(&found)).unwrap() = junk;
        }
        let mut install = Install::default();
        install.extend(objects.into_iter().filter_map(Object::new));
        for finding in analyse(&install, &settings("clusterDomain: cozy.local")).findings {
            prop_assert!(!finding.chain.is_empty() && finding.members.contains(&finding.subject));
        }
    }
}

#[test]
fn a_loop_of_100_000_releases_does_not_overflow_the_stack() {
    const RELEASES: usize = 100_000;
    let link = |n: usize| {
        json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": format!("r{n}")},
            "spec": {"dependsOn": [{"name": format!("r{}", (n + 1) % RELEASES)}]},
        })
    };
    let ring = install(&(0..RELEASES).map(link).collect::<Vec<_>>());
    // Half of what a wasm module has.
    let small_stack = std::thread::Builder::new().stack_size(512 * 1024);
    let findings = small_stack
        .spawn(move || analyse(&ring, &Settings::default()).findings)
        .unwrap()
        .join()
        .unwrap();
    assert_eq!(findings.iter().map(|finding| finding.chain.len()).collect::<Vec<_>>(), [RELEASES]);
}
