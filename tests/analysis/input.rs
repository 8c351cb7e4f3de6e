use serde_json::{Value, json};
use waitknot::{Install, Settings, analyse, read_objects};

use crate::support::*;

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n";

fn names(text: &str) -> Vec<String> {
    read_objects(text, "in.yaml").unwrap().iter().map(|object| object.name().to_owned()).collect()
}

fn error(text: &str) -> String {
    read_objects(text, "in.yaml").unwrap_err().to_string()
}

#[test]
fn lists_streams_and_other_documents() {
    let (a, b) = (release("a", ""), release("b", ""));
    for text in [
        format!("\u{feff}---\r\n{a}\r\n---\r\n# nothing\r\n---\r\nreplicas: 1\r\n---\r\n{b}\r\n...\r\n"),
        format!("{a}\n{b}"),
        format!("[{a}, {b}]"),
        format!("{{apiVersion: v1, kind: List, items: [{a}, {{apiVersion: v1, kind: List, items: [{b}]}}]}}"),
        "{apiVersion: v1, kind: ServiceList, items: [{metadata: {name: a}}, {metadata: {name: b}}]}".to_owned(),
        format!(
            "{RELEASE}metadata: &m {{name: x, name: a}}\n---\n{RELEASE}base: &b {{name: b}}\nmetadata: {{<<: *b}}\n"
        ),
    ] {
        assert_eq!(names(&text), ["a", "b"], "{text}");
    }
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    assert!(error("a: 1\nb: [\n").starts_with("in.yaml:"));
    assert_eq!(
        error(&format!("{RELEASE}metadata: {{}}\n")),
        "in.yaml:3: this HelmRelease has no metadata.name"
    );
    let scalar = error(&format!("{RELEASE}metadata: {{name: a}}\nspec:\n  dependsOn: [b]\n"));
    assert_eq!(scalar, "in.yaml:5: spec.dependsOn must be a list of entries that each have a name");
}

/// Each finding with the line and field that it points at.
fn located(text: &str) -> Vec<(String, Option<u64>)> {
    let mut install = Install::default();
    install.extend(read_objects(text, "in.yaml").unwrap());
    let findings = analyse(&install, &Settings::default()).findings.into_iter();
    findings.map(|finding| (finding.message, finding.location.line)).collect()
}

#[test]
fn every_way_to_write_objects_gives_the_same_finding_at_the_right_line() {
    let cilium = remote("cilium", RELAY);
    let coredns = remote("coredns", "dependsOn: [{name: cilium}]")
        .and("metadata: {annotations: {note: 'é 😀'}}");
    let both = json!([cilium, coredns]);
    let nulls = |object: &Value| {
        let mut object = object.clone();
        for field in ["labels", "ownerReferences", "creationTimestamp", "resourceVersion"] {
            object["metadata"][field] = Value::Null;
        }
        for field in ["valuesFrom", "chartRef", "install", "suspend", "targetNamespace"] {
            object["spec"][field] = Value::Null;
        }
        object["status"] = Value::Null;
        object
    };
    let foreign = "Resources: {a: !Ref b, c: !GetAtt [d, e], f: !Sub {g: h}}\nkey: !vault |\n  secret\n? [a, b]\n: c";
    let clean = format!("{cilium:#}\n---\n{coredns:#}\n");
    let forms = [
        clean.replace('\n', "\r\n"),
        clean.replace("  ", "\t"),
        clean.replace('😀', "\\ud83d\\ude00"),
        format!("\u{feff}{cilium:#}\n\u{feff}---\n\u{feff}{coredns:#}"),
        format!(
            "%YAML 1.1\n---\n# only this\n---\n\n--- # one\n{cilium:#}\n...\n---\n{coredns:#}\n---\nnull\n---"
        ),
        format!(
            "{foreign}\n---\n{clean}---\n- hosts: all\n  tasks: [{{debug: !unsafe '{{{{'}}]\n---\nplain words"
        ),
        format!("{cilium:#}{coredns:#}"),
        format!("{cilium}\r\n\r\n{coredns}\r\n"),
        format!("{both:#}"),
        format!("{:#}", json!({"apiVersion": "v1", "items": both, "kind": "List"})),
        format!("{:#}\n---\n{:#}", nulls(&cilium), nulls(&coredns)),
        format!(
            "- &first {cilium:#}\n- <<: *first\n  metadata: {}\n  spec: {}",
            coredns["metadata"], coredns["spec"]
        )
        .replace("\n}", "\n }"),
    ];
    let message = located(&clean).remove(0).0;
    assert!(message.starts_with("cilium and coredns wait for each other"), "{message}");
    for text in forms.iter().chain([&clean]) {
        let lines: Vec<&str> = text.lines().collect();
        let at = lines.iter().position(|line| line.contains("\"dependsOn\"")).unwrap();
        let entry_line = at as u64 + if lines[at].ends_with(['[']) { 2 } else { 1 };
        assert_eq!(located(text), [(message.clone(), Some(entry_line))], "{text}");
    }
}

#[test]
fn an_object_is_given_back_as_it_was_written() {
    let release = release("a", "values: {list: [1, 2.5, null, {b: 'say \"x\"'}], empty: {}}");
    let with_items = object("Widget", "a", "").and(&format!("items: [1, [2], {release}]"));
    for object in [release, with_items, object("Widget", "a", "items: {items: [3]}")] {
        let read = read_objects(&object.to_string(), "in.yaml").unwrap();
        assert_eq!(read.iter().map(|read| read.json()).collect::<Vec<_>>(), [&object]);
    }
}

#[test]
fn a_broken_value_among_json_lines_is_named_by_its_line() {
    let good = release("a", "");
    assert_eq!(error(&format!("{good}\n{good}\n{{\"kind\" 1}}\n")), "in.yaml:3: expected `:`");
}

#[test]
fn findings_point_at_the_line_of_the_wait() {
    let text = format!(
        "# one\n{RELEASE}metadata: {{name: a}}\nspec:\n  dependsOn:\n    - name: b\n    - name: a\n"
    );
    let mut install = Install::default();
    install.extend(read_objects(&text, "in.yaml").unwrap());
    let location = analyse(&install, &Settings::default()).findings.remove(0).location;
    assert_eq!(
        (location.file.as_deref(), location.line, location.field.as_deref()),
        (Some("in.yaml"), Some(8), Some("spec.dependsOn[1]"))
    );
}

#[test]
fn settings_are_refused_by_key_and_line() {
    for (text, expected) in [
        ("provided: [dns]\nclusterDomian: x", "waitknot.yaml:2: clusterDomian: unknown key"),
        ("provided: [dsn]", "waitknot.yaml:1: provided: `dsn` is not one of cni, dns"),
        ("rules: {wait-loop: off}", "waitknot.yaml:1: rules: `wait-loop` is not a rule"),
        (
            "rules: {wait-cycle: fatal}",
            "waitknot.yaml:1: rules: wait-cycle: \"fatal\" is not one of",
        ),
        ("catalog: [{name: x, chart: y}]", "waitknot.yaml:1: catalog: unknown field `chart`"),
        ("clusterDomain: 'a b'", "waitknot.yaml:1: clusterDomain: `a b` is not a DNS domain"),
    ] {
        let error = Settings::from_yaml(text, "waitknot.yaml").unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_doubled_key_is_remembered_and_an_overridden_merge_is_not() {
    let doubled = |text: &str| {
        let objects = read_objects(text, "in.yaml").unwrap();
        objects[0]
            .doubled_keys()
            .iter()
            .map(|key| (key.path.join("."), key.line))
            .collect::<Vec<_>>()
    };
    let joined = format!("{RELEASE}metadata: {{name: a}}\n{RELEASE}metadata: {{name: b}}\n");
    assert_eq!(
        doubled(&joined),
        [("apiVersion".into(), 4), ("kind".into(), 5), ("metadata".into(), 6)]
    );
    let nested =
        format!("{RELEASE}metadata: {{name: a}}\nspec:\n  dependsOn:\n  - name: b\n    name: c\n");
    assert_eq!(doubled(&nested), [("spec.dependsOn.0.name".into(), 7)]);
    assert_eq!(
        doubled(&format!("{RELEASE}base: &b {{name: x}}\nmetadata: {{<<: *b, name: a}}\n")),
        []
    );
}
