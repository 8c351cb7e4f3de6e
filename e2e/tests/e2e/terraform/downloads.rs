//! Fixes for a knot within a module that Terraform downloads.

use super::*;

const MODULES: &str = r#"{"Modules": [{"Key": "cluster", "Source": "acme/cluster/aws", "Version": "2.1.0",
  "Dir": ".terraform/modules/cluster"}]}"#;

fn check_with(early: &str, late: &str, network: &str) -> Run {
    let module = format!(
        r#"variable "parts" {{}}
resource "aws_eks_cluster" "this" {{ bootstrap_self_managed_addons = false }}
resource "aws_eks_node_group" "this" {{ cluster_name = aws_eks_cluster.this.name }}
resource "aws_eks_addon" "late" {{
  for_each   = {{ for name, part in var.parts : name => part if {late} }}
  addon_name = each.key
  depends_on = [aws_eks_node_group.this]
}}
resource "aws_eks_addon" "early" {{
  for_each   = true ? {{ for name, part in var.parts : name => part if {early} }} : {{}}
  addon_name = each.key
}}
"#
    );
    let main = format!(
        "module \"cluster\" {{\n  source = \"acme/cluster/aws\"\n  parts = {{ vpc-cni = {{ first = {network} }} }}\n}}\n"
    );
    let files = [
        ("main.tf", &*main),
        (".terraform/modules/modules.json", MODULES),
        (".terraform/modules/cluster/main.tf", &module),
    ];
    check_in(folder(&files), &["."])
}

fn fixes(run: &Run) -> Vec<String> {
    let fixes =
        run.finds(&["error[wait-cycle]"]).findings()[0]["fixes"].as_array().unwrap().clone();
    assert!(fixes.iter().all(|fix| fix["edits"].as_array().unwrap().is_empty()), "{fixes:#?}");
    fixes.iter().map(|fix| fix["description"].as_str().unwrap().to_owned()).collect()
}

const UPSTREAM: &str = "ask the maintainers of acme/cluster/aws 2.1.0 to remove aws_eks_node_group.this from the \
    depends_on of module.cluster.aws_eks_addon.late (main.tf:7)";

#[test]
fn the_callers_own_input_comes_first_and_does_what_it_says() {
    let own = r#"set first = true for "vpc-cni" in the parts of module.cluster (main.tf:3)"#;
    for test in ["part.first", "try(part.first, false)", r#"lookup(part, "first", false)"#] {
        let (early, late) = (format!("{test} && true"), format!("!{test} && true"));
        assert_eq!(fixes(&check_with(&early, &late, "false")), [own, UPSTREAM], "{test}");
        check_with(&early, &late, "true").finds(&[]);
    }
}

#[test]
fn without_such_an_input_the_fix_says_what_to_report_and_where() {
    assert_eq!(fixes(&check_with("false", "!part.first", "false")), [UPSTREAM]);
}
