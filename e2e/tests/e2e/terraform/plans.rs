//! Plans that the real tofu makes. `terraform_data` needs no provider, and a catalog entry gives it waits.

use std::path::Path;
use std::{env, fs};

use tempfile::TempDir;
use waitknot_e2e::{has_programs, program, repository, run, skip};

use super::{Run, check_in, folder, waitknot};

const LOOP: &[&str] = &["error[wait-cycle]"];
const SETTINGS: &str = "
catalog:
- name: test
  resources:
  - {type: terraform_data, when: {input: pool}, needs: [cni]}
  - {type: terraform_data, when: {input: network}, provides: [cni]}
";
const POOL: &str = "resource \"terraform_data\" \"pool\" { input = \"pool\" }\n";

fn network(more: &str) -> String {
    format!("resource \"terraform_data\" \"network\" {{\n input = \"network\"\n {more}\n}}\n")
}

fn tofu(folder: &Path, args: &[&str]) -> String {
    run(program("tofu").unwrap().current_dir(folder).args(args)).unwrap()
}

fn plan(folder: &Path) {
    tofu(folder, &["plan", "-out=plan.bin"]);
    fs::write(folder.join("plan.json"), tofu(folder, &["show", "-json", "plan.bin"])).unwrap();
}

/// The inner module has a pool, and a network that follows its input.
fn planned(main: &str) -> TempDir {
    let inner = format!(
        "{POOL}output \"id\" {{ value = terraform_data.pool.id }}\noutput \"constant\" {{ value = 1 }}"
    );
    let user = |more| format!("variable \"in\" {{ default = 1 }}\n{}", network(more));
    let folder = folder(&[
        ("main.tf", main),
        ("waitknot.yaml", SETTINGS),
        ("pool/main.tf", &inner),
        ("uses/main.tf", &user("triggers_replace = var.in")),
        ("ignores/main.tf", &user("")),
    ]);
    tofu(folder.path(), &["init"]);
    plan(folder.path());
    folder
}

fn check(folder: &TempDir, path: &str) -> Run {
    check_in(folder, &[path, "--config", "waitknot.yaml"])
}

#[test]
fn a_plan_gives_the_findings_of_its_source() {
    if !has_programs(&["tofu"]) {
        return;
    }
    let pool = |more| format!("module \"p\" {{\n source = \"./pool\"\n {more}\n}}\n");
    let call =
        |source, more| format!("{POOL}module \"n\" {{\n source = \"./{source}\"\n {more}\n}}\n");
    let absent =
        "resource \"terraform_data\" \"none\" {\n count = 0\n input = terraform_data.pool.id\n}\n";
    let cases: [(String, &[&str]); 10] = [
        (POOL.to_owned() + &network(""), &[]),
        (POOL.to_owned() + &network("triggers_replace = true ? 1 : terraform_data.pool.id"), LOOP),
        (POOL.to_owned() + absent + &network("depends_on = [terraform_data.none]"), LOOP),
        (pool("") + &network("triggers_replace = module.p.id"), LOOP),
        (pool("") + &network("triggers_replace = module.p.constant"), &[]),
        (
            pool("for_each = toset([\"a.b\"])")
                + &network("triggers_replace = module.p[\"a.b\"].constant"),
            &[],
        ),
        (
            pool("for_each = toset([\"a.b\"])") + &network("count = 2\n depends_on = [module.p]"),
            LOOP,
        ),
        (call("uses", "in = terraform_data.pool.id"), LOOP),
        (call("ignores", "in = terraform_data.pool.id"), &[]),
        (call("ignores", "depends_on = [terraform_data.pool]"), LOOP),
    ];
    for (main, expected) in cases {
        let folder = planned(&main);
        for path in [".", "plan.json"] {
            let run = check(&folder, path);
            assert_eq!(
                run.findings().iter().map(super::label).collect::<Vec<_>>(),
                expected,
                "{path} of {main}"
            );
        }
    }
}

#[test]
fn order_through_a_local_is_a_gap_in_a_plan() {
    if !has_programs(&["tofu"]) {
        return;
    }
    let folder = planned(&format!(
        "{POOL}locals {{ id = terraform_data.pool.id }}\n{}",
        network("triggers_replace = local.id")
    ));
    assert_eq!(check(&folder, ".").status, 1);
    check(&folder, "plan.json").finds(&[]).says("passes through locals");
}

#[test]
fn a_loop_that_is_applied_already_is_a_warning_about_a_rebuild() {
    if !has_programs(&["tofu"]) {
        return;
    }
    let folder = planned(&(POOL.to_owned() + &network("depends_on = [terraform_data.pool]")));
    check(&folder, "plan.json").finds(LOOP);
    tofu(folder.path(), &["apply", "plan.bin"]);
    plan(folder.path());
    check(&folder, "plan.json").finds(&["warning[wait-cycle]"]).says("on a rebuild");
}

#[test]
fn the_sensitive_values_of_a_plan_reach_neither_findings_nor_the_request() {
    if !has_programs(&["tofu"]) {
        return;
    }
    let variable = "variable \"password\" {\n sensitive = true\n default = \"hunter2\"\n}\n";
    let folder = planned(&format!(
        "{variable}{POOL}{}",
        network("triggers_replace = var.password\n depends_on = [terraform_data.pool]")
    ));
    assert!(fs::read_to_string(folder.path().join("plan.json")).unwrap().contains("hunter2"));
    check(&folder, "plan.json").finds(LOOP).hides("hunter2");

    let request = waitknot(&folder, &["request", "plan.json"]);
    request.hides("hunter2");
    let settings = waitknot::read_values(SETTINGS, "").unwrap().remove(0);
    assert!(!super::preflight::judge(&request.stdout, &settings).accepted);
}

#[test]
fn what_the_kubernetes_provider_computes_counts_as_not_set() {
    let Some(plugins) = env::var_os("WAITKNOT_TERRAFORM_PLUGINS") else {
        return skip(
            "WAITKNOT_TERRAFORM_PLUGINS does not name a plugin folder with hashicorp/kubernetes",
        );
    };
    if !has_programs(&["tofu"]) {
        return;
    }
    let cases: [(_, &[&str]); 2] = [("broken", &["error[unbound-claim]"]), ("fixed", &[])];
    for (case, expected) in cases {
        let main = repository()
            .join("e2e/cases/terraform-claim-before-consumer")
            .join(case)
            .join("main.tf");
        let main = fs::read_to_string(main)
            .unwrap()
            .replace("hashicorp/", "registry.terraform.io/hashicorp/");
        let folder = folder(&[("main.tf", &main.replace("~> 2.37", ">= 2.37"))]);
        tofu(folder.path(), &["init", "-plugin-dir", plugins.to_str().unwrap()]);
        plan(folder.path());
        check_in(&folder, &["plan.json"]).finds(expected);
    }
}

#[test]
fn what_is_not_a_plan_is_refused() {
    let state = r#"{"format_version": "1.0", "terraform_version": "1.11.5", "values": {}}"#;
    check_in(folder(&[("state.json", state)]), &["state.json"])
        .refuses("state.json: this is not a plan");
}
