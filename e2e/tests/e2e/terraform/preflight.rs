//! The annotated preflight module under wasmtime, on requests that `waitknot request` makes.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde_json::{Value, json};
use waitknot_e2e::releases::release;
use waitknot_e2e::{built, cases, repository};
use waitknot_host::{Callbacks, Compilation, Grants, MemoryStore, Options, Policy, Response};

use super::{CLAIM, CLAIM_NAME, check_in, consumer, folder, label, waitknot};
use crate::module::damage::{Dice, deep_templates, seed, templates};

const MODULE: &str = "waitknot-preflight.wasm";

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    // Compiled as Kubewarden does it, since that decides how much stack it takes. No test here is about time.
    let options = Options {
        deadline: Duration::from_secs(600),
        compilation: Compilation::Optimized,
        ..Options::default()
    };
    Policy::new(&fs::read(built(MODULE).unwrap()).unwrap(), options).unwrap()
});

/// Fails on a trap, which Kubewarden would pass off as a denial.
pub(super) fn judge(request: &str, settings: &Value) -> Response {
    let callbacks = Callbacks::new(Arc::new(MemoryStore::new()), Grants::Everything);
    let payload = format!(r#"{{"request": {request}, "settings": {settings}}}"#);
    let response = POLICY.try_validate(payload.as_bytes(), &callbacks).unwrap();
    assert_eq!(callbacks.calls(), 0);
    response
}

fn judge_files(files: &Value) -> Response {
    judge(&json!({"files": files}).to_string(), &json!({}))
}

fn judge_paths(folder: impl AsRef<Path>, paths: &[&str], settings: &Value) -> Response {
    let request = waitknot(folder, &[&["request"], paths].concat());
    assert_eq!(request.status, 0, "{request:?}");
    judge(&request.stdout, settings)
}

fn stuck() -> String {
    format!("{CLAIM}{}", consumer(CLAIM_NAME, ""))
}

#[test]
fn the_terraform_cases_give_the_same_findings_as_check() {
    let cases = cases::load(&repository().join("e2e/cases"), "terraform-").unwrap();
    assert!(cases.len() >= 3);
    for (case, path) in
        cases.iter().flat_map(|case| case.runs.iter().map(move |run| (case, &*run.args[1])))
    {
        let (native, response) =
            (check_in(&case.folder, &[path]), judge_paths(&case.folder, &[path], &json!({})));
        let findings = native.findings();
        assert_eq!(
            (response.accepted, response.warnings.len()),
            (native.status == 0, findings.len()),
            "{response:?}"
        );
        for (finding, line) in findings.iter().zip(&response.warnings) {
            let [message, file, fix] =
                [&finding["message"], &finding["file"], &finding["fixes"][0]["description"]]
                    .map(|text| text.as_str().unwrap());
            let number = finding["line"].as_u64().map(|number| format!(":{number}"));
            let start =
                format!("{}: {message} ({file}{})", label(finding), number.unwrap_or_default());
            assert!(line.starts_with(&start) && line.contains(fix), "{start}\n{line}");
        }
    }
}

#[test]
fn each_of_the_five_reports_is_caught_and_its_fix_is_not() {
    let releases = |more: &str| {
        let release = |name: &str, more: &str| {
            let head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease";
            format!(
                "---\n{head}\nmetadata: {{name: {name}}}\nspec: {{chart: {{spec: {{chart: {name}}}}}{more}}}\n"
            )
        };
        release("aws-load-balancer-controller", "") + &release("external-dns", more)
    };
    let ordered = releases(", dependsOn: [{name: aws-load-balancer-controller}]");
    let race =
        folder(&[("broken/releases.yaml", &releases("")), ("fixed/releases.yaml", &ordered)]);
    let case = |name| repository().join("e2e/cases").join(name);
    let reports: [(_, &[&str], _); 5] = [
        (case("relay-arrival-order"), &["cluster"], "error[wait-cycle]"),
        (case("helm-lookup-of-own-claim"), &[], "[self-lookup]"),
        (race.path().to_owned(), &[], "warning[webhook-race]"),
        (case("job-wrong-cluster-domain"), &["cluster"], "error[foreign-cluster-domain]"),
        (case("terraform-worker-after-coordinator"), &[], "warning[peer-ordering]"),
    ];
    let settings = json!({"clusterDomain": "cozy.local"});
    for (folder, context, expected) in reports {
        let broken = judge_paths(&folder, &[context, &["broken"]].concat(), &settings);
        assert!(
            broken.warnings.iter().any(|line| line.contains(expected)),
            "{expected}: {broken:?}"
        );
        assert_eq!(broken.accepted, !broken.warnings[0].starts_with("error"));
        let fixed = judge_paths(&folder, &[context, &["fixed"]].concat(), &settings);
        assert!(fixed.accepted && fixed.warnings.is_empty(), "{expected}: {fixed:?}");
    }
}

#[test]
fn settings_apply_and_are_checked() {
    let request = json!({"files": {"./.work/infra/main.tf": stuck()}}).to_string();
    assert!(!judge(&request, &json!({})).accepted);
    assert!(judge(&request, &json!({"rules": {"unbound-claim": "warning"}})).accepted);
    assert!(POLICY.validate_settings(b"{}").is_ok());
    assert!(
        POLICY
            .validate_settings(br#"{"provded": []}"#)
            .unwrap_err()
            .to_string()
            .contains("provded")
    );
}

#[test]
fn what_cannot_be_read_is_allowed_with_a_warning_and_hides_nothing_else() {
    let unchecked = |response: Response, why: &str| {
        assert!(
            response.accepted && response.warnings.concat().contains(why),
            "{why}: {response:?}"
        );
    };
    for request in
        ["null", "[]", "7", r#"{"files": []}"#, r#"{"files": {"main.tf": 1}}"#, r#"{"files": {}}"#]
    {
        unchecked(judge(request, &json!({})), "the request is not");
    }
    unchecked(judge_files(&json!({"main.tf": "\nx = = 1"})), "main.tf:2: ");
    unchecked(
        judge_files(&json!({"main.tf": "module \"m\" { source = \"./\" }"})),
        "includes itself",
    );
    unchecked(
        judge_files(&json!({"main.tf": "module \"m\" { source = \"a/b/c\" }"})),
        "terraform init",
    );
    unchecked(
        judge_files(&json!({"main.tf": "module \"m\" { source = \"../m\" }"})),
        "no module at ../m",
    );
    for (open, close) in
        [("[", "]"), ("{ a = ", "}"), ("f(", ")"), ("\"${", "}\""), ("[for a in b : ", "]")]
    {
        let main = format!("locals {{\n a = {}1{}\n}}", open.repeat(5_000), close.repeat(5_000));
        unchecked(judge_files(&json!({"main.tf": main})), "main.tf:2: ");
    }
    assert!(!judge_files(&json!({"a/main.tf": stuck(), "b/bad.yaml": "apiVersion: ["})).accepted);
    assert!(!judge_files(&json!({"a/main.tf": stuck(), "b/main.tf": "x = = 1"})).accepted);
}

#[test]
fn input_past_a_limit_is_allowed_with_a_warning() {
    let chart = |template: &str| json!({"Chart.yaml": "name: shop", "templates/a.yaml": template});
    let module = |count: usize| json!({"main.tf": format!("resource \"terraform_data\" \"a\" {{ count = {count} }}")});
    for files in [chart("{{ range 10 }}{{ end }}"), module(10)] {
        let response = judge_files(&files);
        assert!(response.accepted && response.warnings.is_empty(), "{response:?}");
    }
    let endless = "{{ range 9000 }}{{ range 9000 }}{{ end }}{{ end }}";
    let recursive = r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#;
    for files in [chart(endless), chart(recursive), chart(&" ".repeat(3 << 20)), module(1_000_000)]
    {
        let response = judge_files(&files);
        assert!(
            response.accepted && response.warnings.concat().contains("without a full check"),
            "{response:?}"
        );
    }
}

#[test]
fn extreme_input_fits_the_stack_of_a_module() {
    for main in super::language::extremes() {
        assert!(!judge_files(&json!({"main.tf": main})).accepted);
    }
}

/// Beside a release that waits for itself, which must be found all the same.
fn assert_harmless(files: &[(&str, &str)]) {
    let mut request =
        json!({"knot/a.yaml": release("a", &["a"]).to_string(), "chart/Chart.yaml": "name: shop"});
    files.iter().for_each(|(path, text)| request[path] = json!(text));
    let response = judge_files(&request);
    let is_found =
        response.message.as_ref().is_some_and(|message| message.contains("a waits for itself"));
    assert!(is_found, "{response:?}\n{:.1000}", format!("{files:?}"));
}

#[test]
fn no_template_traps() {
    let ((examples, values), mut dice) = (templates(), Dice::default());
    let damaged: Vec<String> =
        examples.iter().cycle().take(100).map(|example| dice.damage(example)).collect();
    for template in deep_templates().iter().chain(&damaged) {
        assert_harmless(&[("chart/templates/a.yaml", template), ("chart/values.yaml", &values)]);
    }
}

#[test]
fn no_damaged_module_traps() {
    let (seed, mut dice) =
        (format!("m/main.tf\n{}", seed("hcl-language").replace("==> ", "==> m/")), Dice::default());
    for _ in 0..150 {
        let damaged = dice.damage(&seed);
        assert_harmless(
            &damaged.split("==> ").filter_map(|file| file.split_once('\n')).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn parsers_fit_the_stack_where_the_evaluator_is_deepest() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "1" + &close.repeat(depth);
    let below = |depth: usize, expression: &str| {
        let links: String = (0..depth).map(|n| format!("l{n} = local.l{}\n", n + 1)).collect();
        format!(
            "locals {{\n{links}l{depth} = {expression}\n}}\nresource \"helm_release\" \"a\" {{ name = local.l0 }}"
        )
    };
    let yaml = below(145, &format!("yamldecode({:?})", nested("{a: ", "}", 126)));
    assert_harmless(&[("m/main.tf", &yaml)]);
    for (open, close) in [
        ("{ a = ", "}"),
        ("\"${", "}\""),
        ("[for a in b : ", "]"),
        ("f(", ")"),
        ("<<A\n${", "}\nA\n"),
    ] {
        let template = format!("${{{}}}", nested(open, close, 62));
        assert_harmless(&[
            ("m/main.tf", &below(55, r#"templatefile("a.tpl", {})"#)),
            ("m/a.tpl", &template),
        ]);
    }
}

#[test]
fn a_request_holds_no_state_and_no_sensitive_value() {
    let main = r#"
variable "a" {
  sensitive = true
  default   = <<-END
    hunter2
  END
}
variable "b" { sensitive = true }
variable "c" { sensitive = true }
provider "kubernetes" { token = "hunter2" }
resource "kubernetes_secret" "s" {
  metadata { name = "s" }
  data = { key = file("key.json"), password = "hunter2" }
}
"#;
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: t}\nstringData: {password: hunter2}\n";
    let folder = folder(&[
        ("infra/main.tf", &(main.to_owned() + &stuck())),
        ("infra/terraform.tfvars", "b = \"hunter2\"\n"),
        ("infra/x.auto.tfvars.json", r#"{"c": "hunter2"}"#),
        ("infra/unused.tfvars", "d = \"hunter2\"\n"),
        ("infra/key.json", r#"{"key": "hunter2"}"#),
        ("infra/terraform.tfstate", "hunter2"),
        ("infra/.terraform/terraform.tfstate", "hunter2"),
        ("manifests/secret.yaml", secret),
    ]);
    let request = waitknot(&folder, &["request", "-v", "."]);
    request.hides("hunter2").hides("tfstate");
    assert!(request.stderr.contains("included: infra/main.tf"), "{request:?}");

    // Taking values out has moved no line.
    let line = &check_in(&folder, &["infra"]).findings()[0]["line"];
    let message = judge(&request.stdout, &json!({})).message.unwrap();
    assert!(message.contains(&format!("(infra/main.tf:{line})")), "{message}");
}

#[test]
fn a_request_is_not_made_of_what_cannot_be_read() {
    waitknot(folder(&[("main.tf", "password = \"hunter2\" oops")]), &["request", "."])
        .refuses("main.tf:1: ")
        .hides("hunter2");
    waitknot(folder(&[("README.md", "")]), &["request", "."])
        .refuses("there is no Terraform, chart or manifest");
}

#[test]
fn the_admission_module_holds_no_hcl_parser() {
    let holds_parser = |module| {
        let message = b"at most 64 nested levels";
        fs::read(built(module).unwrap())
            .unwrap()
            .windows(message.len())
            .any(|bytes| bytes == message)
    };
    assert!(holds_parser(MODULE) && !holds_parser("waitknot-admission.wasm"));
}
