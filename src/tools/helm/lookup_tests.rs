//! Lookups in small charts, from their files to the findings.

use crate::input::Install;
use crate::report::Report;
use crate::settings::Settings;
use crate::tools::Installer;

const SERVICE: &str =
    "apiVersion: v1\nkind: Service\nmetadata: {name: db}\nspec: {ports: [{port: 5432}]}\n";
const FIND_SERVICE: &str = r#"{{ $found := lookup "v1" "Service" .Release.Namespace "db" }}"#;
const FIND_SECRET: &str = r#"{{ $found := lookup "v1" "Secret" .Release.Namespace "login" }}"#;
const ADDRESS: &str = r#"{{ dig "spec" "clusterIP" "10.0.0.1" $found }}"#;

fn object(kind: &str, name: &str, start: &str, value: &str) -> String {
    format!(
        "{start}\napiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\ndata:\n  key: {value}\n"
    )
}

fn settings_map(start: &str, value: &str) -> String {
    object("ConfigMap", "settings", start, value)
}

fn report(installer: Option<Installer>, files: &[(&str, &str)]) -> Report {
    let basics =
        [("Chart.yaml", "name: shop"), ("values.yaml", "{password: hunter2, address: 10.9.9.9}")];
    let files = basics
        .iter()
        .chain(files)
        .map(|(path, text)| (format!("shop/{path}"), text.to_string()))
        .collect();
    let mut install = Install::default();
    if let Some(installer) = installer {
        install.set_installer(installer);
    }
    super::unrendered::add_unrendered(&files, &mut install);
    crate::analysis::analyse(&install, &Settings::default())
}

fn lines(report: &Report) -> Vec<String> {
    report
        .findings
        .iter()
        .map(|finding| format!("{}: {}", finding.severity, finding.message))
        .collect()
}

fn under(installer: Option<Installer>, templates: &[&str]) -> Vec<String> {
    let paths: Vec<String> =
        (0..templates.len()).map(|number| format!("templates/{number}.yaml")).collect();
    lines(&report(
        installer,
        &paths.iter().map(String::as_str).zip(templates.iter().copied()).collect::<Vec<_>>(),
    ))
}

#[track_caller]
fn assert_one(found: &[String], severity: &str, end: &str) {
    assert!(
        matches!(found, [only] if only.starts_with(severity) && only.ends_with(end)),
        "{found:#?}"
    );
}

#[track_caller]
fn finds(templates: &[&str], severity: &str, end: &str) {
    assert_one(&under(None, templates), severity, end);
}

#[track_caller]
fn is_quiet(templates: &[&str]) {
    assert_eq!(under(None, templates), [""; 0]);
}

#[test]
fn a_fallback_is_an_error_only_if_the_release_creates_the_object() {
    let map = settings_map(FIND_SERVICE, ADDRESS);
    finds(&[SERVICE, &map], "error", r#"puts "10.0.0.1" in data.key of ConfigMap settings"#);
    is_quiet(&[&map]);
    is_quiet(&[&SERVICE.replace("db}", "db, namespace: other}"), &map]);
    is_quiet(&[SERVICE, &format!("{{{{ if .Values.discover }}}}{map}{{{{ end }}}}")]);
    is_quiet(&[SERVICE, &format!("{{{{ if .Release.IsUpgrade }}}}{map}{{{{ end }}}}")]);
}

#[test]
fn a_value_is_never_quoted() {
    let map = settings_map(
        FIND_SERVICE,
        r#"tcp://{{ ($found.spec).clusterIP | default .Values.address }}:1"#,
    );
    finds(&[SERVICE, &map], "error", "puts the fallback in data.key of ConfigMap settings");
    finds(
        &[SERVICE, &object("Secret", "link", FIND_SERVICE, ADDRESS)],
        "error",
        "the fallback in data.key of Secret link",
    );
}

#[test]
fn a_blank_and_an_omission_are_told_apart() {
    finds(
        &[SERVICE, &settings_map(FIND_SERVICE, "{{ ($found.spec).clusterIP }}")],
        "error",
        "a blank in data.key of ConfigMap settings",
    );
    let field =
        settings_map(FIND_SERVICE, "a\n{{ with $found }}\n  more: {{ .spec.clusterIP }}{{ end }}");
    finds(&[SERVICE, &field], "error", "leaves out data.more of ConfigMap settings");
    let whole =
        |value| settings_map(&format!("{FIND_SERVICE}{{{{ if $found }}}}"), value) + "{{ end }}";
    finds(
        &[SERVICE, &whole("{{ $found.spec.clusterIP }}")],
        "error",
        "leaves out ConfigMap settings",
    );
    finds(&[SERVICE, &whole("a")], "warning", "leaves out ConfigMap settings");
}

#[test]
fn a_render_that_stops_is_an_error() {
    for value in [
        "{{ $found.spec.clusterIP }}",
        r#"{{ required "why" $found.spec }}"#,
        r#"{{ if not $found }}{{ fail "why" }}{{ end }}"#,
    ] {
        finds(&[SERVICE, &settings_map(FIND_SERVICE, value)], "error", "a first install fails");
        is_quiet(&[&settings_map(FIND_SERVICE, value)]);
    }
    finds(
        &[&object("Secret", "login", FIND_SECRET, "{{ $found.data.key }}")],
        "error",
        "a first install fails",
    );
    is_quiet(&[SERVICE, &settings_map(FIND_SERVICE, "{{ .Values.no.such }}")]);
}

#[test]
fn keeping_a_value_is_quiet() {
    let kept = |otherwise| {
        format!(
            "{{{{ if $found }}}}{{{{ $found.data.key }}}}{{{{ else }}}}{{{{ {otherwise} }}}}{{{{ end }}}}"
        )
    };
    for first in
        ["randAlphaNum 9 | b64enc", r#"(genCA "ca" 9).Cert | b64enc"#, ".Values.password | b64enc"]
    {
        let (own, copy) = (
            object("Secret", "login", FIND_SECRET, &kept(first)),
            object("Secret", "copy", FIND_SECRET, &kept(first)),
        );
        is_quiet(&[&own, &copy]);
        finds(
            &[&own, &settings_map(FIND_SECRET, &kept(r#""unset""#))],
            "error",
            "of ConfigMap settings",
        );
    }
}

#[test]
fn guards_checksums_and_upgrade_hooks_are_quiet() {
    is_quiet(&[&format!("{FIND_SERVICE}{{{{ if not $found }}}}\n{SERVICE}{{{{ end }}}}")]);
    is_quiet(&[SERVICE, &settings_map(FIND_SERVICE, "{{ $found | toJson | sha256sum }}")]);
    is_quiet(&[
        SERVICE,
        &settings_map(FIND_SERVICE, r#"{{ dig "metadata" "resourceVersion" "0" $found }}"#),
    ]);
    is_quiet(&[
        SERVICE,
        &settings_map(FIND_SERVICE, "{{ if $found }}join{{ else }}bootstrap{{ end }}"),
    ]);
    let hook = "  annotations: {helm.sh/hook: pre-upgrade}\ndata:";
    is_quiet(&[SERVICE, &settings_map(FIND_SERVICE, ADDRESS).replace("data:", hook)]);
}

#[test]
fn a_name_that_is_not_known_makes_a_warning() {
    let find = |name: &str| {
        FIND_SERVICE.replace(r#""db""#, &format!(r#"(print "{name}" (.Files.Get "name"))"#))
    };
    finds(&[SERVICE, &settings_map(&find("d"), ADDRESS)], "warning", "of ConfigMap settings");
    is_quiet(&[SERVICE, &settings_map(&find("x"), ADDRESS)]);
}

#[test]
fn a_kind_that_the_templates_define_is_not_served_yet() {
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: pools.example.org}\n\
                      spec: {group: example.org, names: {kind: Pool}}";
    let map = settings_map(r#"{{ $_ := lookup "example.org/v1" "Pool" "" "" }}"#, "a");
    finds(&[definition, &map], "error", "whose kind it defines itself; a first install fails");
    assert_eq!(
        lines(&report(None, &[("crds/pool.yaml", definition), ("templates/map.yaml", &map)])),
        [""; 0]
    );
}

#[test]
fn a_subchart_looks_up_through_its_parents_helper() {
    let helper = r#"{{ define "address" }}{{ $found := lookup "v1" "Service" .top.Release.Namespace .name }}"#;
    let map = settings_map(
        "",
        r#"{{ include "address" (dict "top" $ "name" .Values.global.database) }}"#,
    );
    let with = |is_on: &str| {
        let files = [
            (
                "Chart.yaml",
                "{name: shop, dependencies: [{name: client, alias: web, condition: web.enabled}]}",
            ),
            ("values.yaml", &format!("{{global: {{database: db}}, web: {{enabled: {is_on}}}}}")),
            ("templates/_address.tpl", &format!("{helper}{ADDRESS}{{{{ end }}}}")),
            ("templates/service.yaml", SERVICE),
            ("charts/client/Chart.yaml", "name: client"),
            ("charts/client/templates/map.yaml", &map),
        ];
        report(None, &files)
    };
    let found = with("true").findings.remove(0);
    let files: Vec<_> =
        found.chain.iter().filter_map(|step| step.location.file.as_deref()).collect();
    assert_eq!(
        files,
        [
            "shop/templates/_address.tpl",
            "shop/templates/service.yaml",
            "shop/charts/client/templates/map.yaml"
        ]
    );
    assert!(found.fixes[0].verified);
    assert_eq!(lines(&with("false")), [""; 0]);
}

#[test]
fn argo_cd_finds_nothing_at_all() {
    let synced = |template: String| under(Some(Installer::ArgoCd), &[&template]);
    assert_one(
        &synced(settings_map(FIND_SERVICE, "{{ $found.spec.clusterIP }}")),
        "error",
        "every sync fails",
    );
    assert_one(
        &synced(settings_map(FIND_SERVICE, "{{ ($found.spec).clusterIP }}")),
        "warning",
        "of ConfigMap settings",
    );
    let password = "{{ ($found.data).key | default (randAlpha 9) }}";
    assert_one(
        &synced(object("Secret", "login", FIND_SECRET, password)),
        "warning",
        "data.key of Secret login anew",
    );
    assert_eq!(synced(settings_map(FIND_SERVICE, ADDRESS)), [""; 0]);
}

#[test]
fn what_cannot_be_rendered_is_a_gap_and_no_finding() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}\n\
               spec: {template: {spec: {serviceAccountName: shop}}}\n";
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: shop\n";
    finds(&[job, account], "error", "");
    for doubtful in
        ["  annotations: {{ .Files.Get `a` }}", "{{ if .Files }}\n  labels: {}{{ end }}", "{{ if"]
    {
        let report = report(
            None,
            &[
                ("templates/job.yaml", job),
                ("templates/account.yaml", &format!("{account}{doubtful}")),
            ],
        );
        assert_eq!(lines(&report), [""; 0]);
        assert!(
            report.gaps.iter().any(|gap| gap.message.contains("shop/templates/account.yaml")),
            "{doubtful}"
        );
    }
}

#[test]
fn a_chart_that_outruns_the_budget_is_a_gap() {
    let with_rounds = |rounds: usize| {
        let start = format!(
            "{FIND_SERVICE}{{{{ range {rounds} }}}}{{{{ range {rounds} }}}}{{{{ end }}}}{{{{ end }}}}"
        );
        report(
            None,
            &[
                ("templates/db.yaml", SERVICE),
                ("templates/map.yaml", &settings_map(&start, ADDRESS)),
            ],
        )
    };
    assert_eq!(lines(&with_rounds(9)).len(), 1);
    // The first fits a single render, but not all of them.
    for report in [with_rounds(600), with_rounds(9_000)] {
        assert_eq!(lines(&report), [""; 0]);
        assert!(report.gaps.iter().any(|gap| gap.message.contains("too many steps")), "{report:?}");
    }
}
