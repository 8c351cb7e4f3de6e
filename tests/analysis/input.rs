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
    assert_eq!(error(&format!("{RELEASE}metadata: {{}}\n")), "in.yaml:3: this HelmRelease has no metadata.name");
    let scalar = error(&format!("{RELEASE}metadata: {{name: a}}\nspec:\n  dependsOn: [b]\n"));
    assert_eq!(scalar, "in.yaml:5: spec.dependsOn must be a list of entries that each have a name");
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", ")));
    assert!(error(&format!("a0: &a0 x\n{}", levels.collect::<String>())).starts_with("in.yaml"));
    assert!(error(&"[".repeat(100_000)).starts_with("in.yaml"));
}

#[test]
fn findings_point_at_the_line_of_the_wait() {
    let text = format!("# one\n{RELEASE}metadata: {{name: a}}\nspec:\n  dependsOn:\n    - name: b\n    - name: a\n");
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
        ("rules: {wait-cycle: fatal}", "waitknot.yaml:1: rules: wait-cycle: \"fatal\" is not one of"),
        ("catalog: [{name: x, chart: y}]", "waitknot.yaml:1: catalog: unknown field `chart`"),
        ("clusterDomain: 'a b'", "waitknot.yaml:1: clusterDomain: `a b` is not a DNS domain"),
    ] {
        let error = Settings::from_yaml(text, "waitknot.yaml").unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
