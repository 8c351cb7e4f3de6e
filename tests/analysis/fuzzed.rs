//! Input that once crashed an evaluator or kept it busy without end. Each sits beside a knot that must still be found.

#![cfg(feature = "terraform")]

use serde_json::Value;
use waitknot::tools::terraform;
use waitknot::{Chart, Install, Object, Settings, analyse};

use crate::support::*;

/// What a module has.
const STACK: usize = 1 << 20;

fn on_a_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}

fn knot() -> Value {
    release("a", "dependsOn: [{name: a}]")
}

/// The gaps, once the knot is seen to be found.
fn gaps(mut install: Install) -> String {
    install.extend(Object::new(knot()));
    let report = analyse(&install, &Settings::default());
    assert_eq!(report.findings[0].message, "a waits for itself");
    report.gaps.iter().map(|gap| format!("{}\n", gap.message)).collect()
}

fn gaps_of_chart(template: &str, others: &[(&str, &str)]) -> String {
    let template = format!(r#"{{{{ lookup "v1" "Secret" "a" "b" }}}}{template}"#);
    let files = [("Chart.yaml", "name: shop"), ("templates/a.yaml", &template)];
    let files = files
        .iter()
        .chain(others)
        .map(|(path, text)| (path.to_string(), text.to_string()))
        .collect();
    on_a_small_stack(|| {
        let (mut install, owner) = (Install::default(), Object::new(release("shop", "")).unwrap());
        install.add_chart(&owner, Chart::new("shop", files).unwrap());
        install.extend([owner]);
        gaps(install)
    })
}

struct Main<'a>(&'a str);

impl terraform::Files for Main<'_> {
    fn list(&self, _: &str) -> Vec<String> {
        vec!["main.tf".into()]
    }

    /// The root module, and after a line of dashes the one in `inner`.
    fn read(&self, path: &str) -> Result<String, String> {
        let position = ["main.tf", "inner/main.tf"].iter().position(|known| *known == path);
        Ok(position
            .and_then(|position| self.0.split("\n---\n").nth(position))
            .ok_or("absent")?
            .into())
    }
}

fn gaps_of_module(main: &str) -> String {
    on_a_small_stack(|| {
        let mut install = Install::default();
        assert!(
            terraform::add_roots(&Main(main), &[String::new()], None, &[], &mut install).is_empty()
        );
        gaps(install)
    })
}

fn numbered(count: usize, text: &str) -> String {
    (0..count)
        .map(|n| text.replace('#', &n.to_string()).replace('@', &(n + 1).to_string()))
        .collect()
}

#[test]
fn a_chain_of_else_if_is_limited_however_it_is_written() {
    let chain = |start, link: &str, length| {
        format!("{start}{{{{ if 0 }}}}{}{{{{ end }}}}", link.repeat(length))
    };
    for (start, link) in
        [(r#"{{ "}}{{/*" }}"#, "{{ else if 0 }}"), (r#"{{ "}}{{/*" }}"#, "{{-\nelse\u{a0}with 0}}")]
    {
        assert!(gaps_of_chart(&chain(start, link, 50_000), &[]).contains("could not be parsed"));
        assert!(!gaps_of_chart(&chain(start, link, 20), &[]).contains("could not be parsed"));
    }
}

#[test]
fn every_kind_of_work_in_a_template_is_paid_for() {
    let (name, forever) = ("a".repeat(500_000), "{{ range 1000 }}{{ range 1000 }}");
    let endless = [
        format!(
            r#"{{{{ $a := repeat 2000000 "é" }}}}{forever}{{{{ if $a }}}}{{{{ end }}}}{{{{ $_ := $a.b }}}}"#
        ),
        format!(
            r#"{{{{ $a := repeat 2000000 "a" }}}}{{{{ $b := print $a }}}}{forever}{{{{ if $.Files }}}}{{{{ $_ := $b }}}}{{{{ end }}}}"#
        ),
        format!(r#"{{{{ $a := dict "{name}" 1 }}}}{forever}{{{{ $_ := $a.{name} }}}}"#),
        format!("{{{{ ${name} := 1 }}}}{forever}{{{{ $_ := ${name} }}}}"),
        format!("{forever}{{{{ $_ := must{name} }}}}"),
        format!(
            r#"{}{forever}{{{{ template "0" }}}}"#,
            numbered(20_000, r##"{{define "#"}}{{end}}"##)
        ),
    ];
    let costly = [
        r#"{{ $a := print (repeat 1000000 "a\n") }}{{ range 45 }}{{ $a = list $a }}{{ end }}{{ toYaml $a }}"#,
        r#"{{ regexReplaceAll (repeat 100 "(a*)") (repeat 25000 "a") "$1" }}"#,
    ];
    for template in
        endless.map(|start| start + "{{ end }}{{ end }}").iter().map(String::as_str).chain(costly)
    {
        assert!(gaps_of_chart(template, &[]).contains("too many steps"), "{template:.200}");
    }
    assert!(
        !gaps_of_chart("{{ range 1000 }}{{ toYaml $.Values }}{{ end }}", &[])
            .contains("too many steps")
    );
}

#[test]
fn aliases_of_a_subchart_cannot_multiply_its_size() {
    let is_too_large = |aliases, path, text: &str| {
        let chart = format!(
            "{{name: shop, dependencies: [{}]}}",
            numbered(aliases, "{name: a, alias: a#},")
        );
        gaps_of_chart(
            "",
            &[("Chart.yaml", &chart), ("charts/a/Chart.yaml", "name: a"), (path, text)],
        )
        .contains("too many steps")
    };
    let large = format!("global: {{a: {}}}", "a".repeat(100_000));
    for path in ["values.yaml", "charts/a/values.yaml", "charts/a/templates/a.yaml"] {
        assert!(is_too_large(250, path, &large) && !is_too_large(2, path, &large), "{path}");
    }
    assert!(is_too_large(300, "values.yaml", ""));
}

#[test]
fn defaults_within_types_cannot_overflow_the_stack() {
    let (open, close) = ("object({ a = optional(".repeat(12), ", {}) })".repeat(12));
    let variable = format!(
        "variable \"v#\" {{\n default = {{}}\n type = {open}object({{ a = optional(any, var.v@) }}){close}\n}}\n"
    );
    gaps_of_module(
        &(numbered(200, &variable) + r#"resource "terraform_data" "z" { input = var.v0 }"#),
    );
}

#[test]
fn every_kind_of_work_in_an_expression_is_paid_for() {
    let repeated = |locals: &str, work: &str| {
        format!(
            "locals {{\n wide = flatten([for a in range(50) : [for b in range(1000) : \"${{a}}-${{b}}\"]])\n {locals}\n}}\n\
             resource \"terraform_data\" \"z\" {{ input = [for a in range(1000) : [for b in range(1000) : try({work}, 0)]] }}"
        )
    };
    let too_deep = format!(
        "a = {}local.wide{}\n b = [local.wide, {0}local.a{1}]",
        "[".repeat(40),
        "]".repeat(40)
    );
    let endless = [
        repeated("map = zipmap(local.wide, local.wide)", "local.map.absent"),
        repeated("", "contains(local.wide, local.wide)"),
        repeated("", "length(distinct(range(1024)))"),
        repeated(&too_deep, "local.b"),
    ];
    for main in endless {
        assert!(gaps_of_module(&main).contains("too large to evaluate in full"), "{main}");
    }
}

#[test]
fn instances_cannot_multiply_the_size_of_a_block_or_a_module() {
    let attributes = numbered(2_000, "a# = local.b#\n");
    let block =
        |count| format!("resource \"kubernetes_job\" \"a\" {{\ncount = {count}\n{attributes}}}");
    let module = |count| {
        format!(
            "module \"a\" {{\nsource = \"./inner\"\ncount = {count}\n}}\n---\nlocals {{\n{attributes}}}"
        )
    };
    for (large, small) in [(block(19_000), block(2)), (module(19_000), module(2))] {
        assert!(gaps_of_module(&large).contains("count or for_each"));
        assert!(!gaps_of_module(&small).contains("count or for_each"));
    }
}

#[test]
fn a_syntax_error_within_chains_of_operators_is_not_retried_without_end() {
    let refusal = |expression: String| {
        let main = format!("# (\"\nlocals {{\n a = {expression}\n}}");
        let errors = terraform::add_roots(
            &Main(&main),
            &[String::new()],
            None,
            &[],
            &mut Install::default(),
        );
        errors.first().map(ToString::to_string).unwrap_or_default()
    };
    let levels = [
        ("0%else%{a=", "}"),
        ("1e5-1e5-(", ")"),
        ("a && b /* ) */ || f(\"\\\")$${\", ", ")"),
        ("1 + 1 + \"${", "}\""),
        ("1 + 1 + <<A\n%{ if a }\nA\n)%{ endif }${", "}\nA\n"),
    ];
    for (open, close) in levels {
        assert!(
            refusal(open.repeat(50) + "1 &")
                .contains("chains of operators are nested more than 8 deep"),
            "{open}"
        );
        assert_eq!(refusal(open.repeat(8) + "1" + &close.repeat(8)), "", "{open}");
    }
    assert!(refusal("1 + 1 + (".repeat(9) + "1").starts_with("main.tf:3: chains"));
    // Neither a single operator, nor chains side by side or in text, count.
    assert_eq!(refusal(format!("{}1{}", "a-b-c == (".repeat(30), ")".repeat(30))), "");
    assert_eq!(
        refusal(format!("[{}]", "1 + 1 + (1), \"1 + 1 + (\", <<A\n1 + 1 + (\nA\n,".repeat(30))),
        ""
    );
}
