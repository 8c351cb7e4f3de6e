//! Order and values through Terraform's language, and input that is bad or extreme.

use super::{CLAIM, CLAIM_NAME, check, check_in, consumer, folder};

const STUCK: &[&str] = &["error[unbound-claim]"];

fn stuck_with(declarations: &str, more: &str) -> String {
    format!("{CLAIM}{declarations}\n{}", consumer(CLAIM_NAME, more))
}

#[test]
fn order_passes_through_locals_untaken_branches_and_blocks_without_instances() {
    let through = |declarations: &str, more: &str| {
        check(&format!("{CLAIM}{declarations}\n{}", consumer("\"data\"", more)))
    };
    through("", "").finds(&[]);
    through(
        &format!("locals {{\n a = local.b\n b = false ? {CLAIM_NAME} : \"\"\n}}"),
        "label = local.a",
    )
    .finds(STUCK);
    let absent =
        format!("resource \"terraform_data\" \"none\" {{\n count = 0\n input = {CLAIM_NAME}\n}}");
    through(&absent, "depends_on = [terraform_data.none]").finds(STUCK);
    through(
        "",
        "lifecycle { replace_triggered_by = [kubernetes_persistent_volume_claim_v1.data] }",
    )
    .finds(STUCK);
}

#[test]
fn an_output_waits_for_its_sources_and_depends_on_for_the_whole_module() {
    let storage = format!(
        "{CLAIM}output \"claim\" {{ value = {CLAIM_NAME} }}\noutput \"literal\" {{ value = \"data\" }}"
    );
    let with = |claim, more| {
        let main =
            format!("module \"storage\" {{ source = \"./storage\" }}{}", consumer(claim, more));
        check_in(folder(&[("main.tf", &main), ("storage/main.tf", &storage)]), &["."])
    };
    with("module.storage.claim", "").finds(STUCK);
    with("module.storage.literal", "").finds(&[]);
    with("module.storage.literal", "depends_on = [module.storage]").finds(STUCK);
}

#[test]
fn an_input_delays_only_what_uses_it() {
    let with = |claim| {
        let main =
            format!("{CLAIM}module \"app\" {{\n source = \"./app\"\n claim = {CLAIM_NAME}\n}}");
        let app = format!("variable \"claim\" {{}}{}", consumer(claim, ""));
        check_in(folder(&[("main.tf", &main), ("app/main.tf", &app)]), &["."])
    };
    with("var.claim").finds(STUCK);
    with("\"data\"").finds(&[]);
}

#[test]
fn variables_come_from_defaults_and_files_and_unknown_ones_cause_nothing() {
    let main = stuck_with("variable \"on\" {}", "count = var.on ? 1 : 0");
    let with = |files: &[(&str, &str)], args: &[&str]| {
        check_in(folder(&[&[("main.tf", &*main)], files].concat()), args)
    };
    with(&[], &["."])
        .finds(&[])
        .says("count or for_each of kubernetes_deployment_v1.app is not known");
    with(&[("terraform.tfvars", "on = true")], &["."]).finds(STUCK);
    with(&[("terraform.tfvars", "on = true"), ("a.auto.tfvars.json", r#"{"on": false}"#)], &["."])
        .finds(&[]);
    with(
        &[("a.auto.tfvars", "on = false"), ("prod.tfvars", "on = true")],
        &[".", "--var-file", "prod.tfvars"],
    )
    .finds(STUCK);
    with(&[], &[".", "--var-file", "absent.tfvars"]).refuses("absent.tfvars");

    let unknown_switch = stuck_with("variable \"wait\" {}", "")
        .replace("  spec { storage", "wait_until_bound = var.wait\n spec { storage");
    check(&unknown_switch).finds(&[]);
}

#[test]
fn for_each_sees_optional_attributes_and_functions() {
    let apps = |default| {
        let variable = format!(
            "variable \"apps\" {{\n type = map(object({{ on = optional(bool, {default}) }}))\n default = {{ web = {{}} }}\n}}"
        );
        check(&stuck_with(
            &variable,
            "for_each = toset([for name, app in merge(var.apps, {}) : upper(name) if try(app.off, app.on)])",
        ))
    };
    apps("true").finds(STUCK).says(r#"kubernetes_deployment_v1.app[\"WEB\"]"#);
    apps("false").finds(&[]);
}

#[test]
fn the_last_of_an_objects_repeated_keys_wins() {
    let with = |last| {
        let sizes = format!(
            "locals {{\n sizes = {{ app = 0, \"x\" = 0, \"x\" = 0,\n app = 0, app = {last} }}\n}}"
        );
        check(&stuck_with(&sizes, "count = local.sizes.app"))
    };
    with(1).finds(STUCK);
    with(0).finds(&[]);
}

#[test]
fn override_files_replace_arguments() {
    let patch =
        "resource \"kubernetes_persistent_volume_claim_v1\" \"data\" { wait_until_bound = false }";
    check_in(folder(&[("main.tf", &stuck_with("", "")), ("a_override.tf", patch)]), &["."])
        .finds(&[]);
    check_in(folder(&[("main.tf", &stuck_with("", "")), ("z.tf", patch)]), &["."])
        .refuses("z.tf:1: kubernetes_persistent");
}

#[test]
fn remote_modules_are_read_once_downloaded() {
    let main = ("main.tf", "module \"app\" { source = \"example/app/kubernetes\" }");
    check_in(folder(&[main]), &["."])
        .finds(&[])
        .says("module.app is not downloaded: run `terraform init`");
    let list = r#"{"Modules": [{"Key": "", "Dir": "."}, {"Key": "app", "Dir": ".terraform/modules/app"}]}"#;
    let files = [
        main,
        (".terraform/modules/modules.json", list),
        (".terraform/modules/app/main.tf", &stuck_with("", "")),
    ];
    check_in(folder(&files), &["."]).finds(STUCK);
}

#[test]
fn root_modules_below_a_folder_are_judged_apart() {
    let call = "module \"app\" { source = \"../../modules/app\" }";
    let files = [
        ("envs/dev/main.tf", call),
        ("envs/prod/main.tf", call),
        ("modules/app/main.tf", &stuck_with("", "")),
    ];
    check_in(folder(&files), &["."])
        .finds(&STUCK.repeat(2))
        .says("envs/dev:module.app")
        .says("envs/prod:module.app");
}

#[test]
fn invalid_hcl_is_refused_with_its_file_and_line_and_without_its_text() {
    check("locals {\n  a = 1\n  password = \"hunter2\" oops\n}\n")
        .refuses("main.tf:3: ")
        .hides("hunter2");
    check("\nresource \"only_a_type\" {}\n")
        .refuses("main.tf:2: a resource block needs a type and a name");
    let files = [("main.tf", "module \"m\" { source = \"./m\" }"), ("m/bad.tf", "\n\nx = = 1")];
    check_in(folder(&files), &["."]).refuses("m/bad.tf:3: ");
}

#[test]
fn a_module_that_includes_itself_is_refused() {
    check("module \"again\" { source = \"./\" }")
        .refuses("main.tf:1: the module in . includes itself");
    let files = [
        ("a/main.tf", "module \"b\" { source = \"../b\" }"),
        ("b/main.tf", "module \"a\" { source = \"../a\" }"),
    ];
    check_in(folder(&files), &["a"])
        .refuses("b/main.tf:1: the module in a includes itself, through module.b.module.a");
    check_in(folder(&files), &["."]).refuses("includes itself");
}

/// Each is valid beside a stuck claim, and would take unbounded stack, memory or time if it were evaluated naively.
pub(super) fn extremes() -> Vec<String> {
    let chain = |count: usize, step: &str| {
        let steps = (1..=count)
            .map(|n| format!("l{n} = {}\n", step.replace('@', &format!("local.l{}", n - 1))));
        format!(
            "locals {{\nl0 = \"x\"\n{}}}\nresource \"terraform_data\" \"z\" {{ input = local.l{count} }}",
            steps.collect::<String>()
        )
    };
    let nested = format!("locals {{ a = {}1{} }}", "{ a = [".repeat(30), "] }".repeat(30));
    let circular = "locals {\n a = local.b\n b = local.a\n}\nresource \"terraform_data\" \"z\" { input = local.a }";
    let loops = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]";
    let all = [
        chain(2000, "[@]"),
        chain(2000, "try({ for k in [1] : k => \"a${@}\" }, 1)"),
        chain(45, "[@, @]"),
        chain(45, "\"${@}${@}\""),
        nested,
        circular.into(),
        format!("resource \"terraform_data\" \"z\" {{ input = {loops} }}"),
        "resource \"terraform_data\" \"z\" { count = 4000000000 }".into(),
    ];
    all.map(|declarations| stuck_with(&declarations, "")).into()
}

#[test]
fn extreme_input_neither_crashes_nor_hides_a_finding() {
    for main in extremes() {
        check(&main).finds(STUCK);
    }
    for (open, close) in
        [("[", "]"), ("(", ")"), ("!", ""), ("1 + ", ""), ("\"${", "}\""), ("true ? 1 : ", "")]
    {
        check(&format!("locals {{\n a = {}1{}\n}}", open.repeat(50_000), close.repeat(50_000)))
            .refuses("main.tf:2: ");
    }
    check(&format!("{}{}", "a {\n".repeat(50_000), "}\n".repeat(50_000))).refuses("main.tf:");
}

#[test]
fn a_sensitive_value_stays_out_of_a_finding_that_it_names() {
    let main = stuck_with("variable \"name\" {\n sensitive = true\n default = \"hunter2\"\n}", "");
    check(&main.replace("name = \"data\"", "name = var.name"))
        .finds(STUCK)
        .says("${var.name}")
        .hides("hunter2");
}

#[test]
fn a_comment_silences_a_rule() {
    let with = |rule| {
        stuck_with("", "").replace(
            "resource \"kubernetes_dep",
            &format!("# waitknot.dev/ignore: {rule}\nresource \"kubernetes_dep"),
        )
    };
    check(&with("unbound-claim")).finds(&[]);
    check(&with("crd-order")).finds(STUCK);
}
