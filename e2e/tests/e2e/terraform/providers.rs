//! What the helm, kubernetes and cloud providers wait for.

use super::{CLAIM, CLAIM_NAME, check, check_in, folder};

const LOOP: &[&str] = &["error[wait-cycle]"];

fn release(name: &str, more: &str) -> String {
    format!(
        "resource \"helm_release\" \"{name}\" {{\n name = \"{name}\"\n chart = \"{name}\"\n {more}\n}}\n"
    )
}

fn relay(more: &str) -> String {
    release("cilium", more) + &release("coredns", "depends_on = [helm_release.cilium]")
}

const RELAY_ON: &str = "set = [{ name = \"hubble.relay.enabled\", value = \"true\" }]\n";

#[test]
fn a_release_has_its_values_from_set_yaml_files_and_templates() {
    // Helm's legacy wait may let the relay pass.
    const MAY_STICK: &[&str] = &["warning[wait-cycle]"];
    let with = |more: &str| {
        let files = [
            ("main.tf", &*relay(more)),
            ("on.yaml", "hubble: {relay: {enabled: true}}"),
            (
                "values.tftpl",
                "hubble:\n%{ if on ~}\n  relay:\n    enabled: ${on}\n%{ endif ~}\n  enabled: true\n",
            ),
        ];
        check_in(folder(&files), &["."])
    };
    with("").finds(&[]);
    with(RELAY_ON).finds(MAY_STICK);
    with("set {\n name = \"hubble.relay.enabled\"\n value = true\n}").finds(MAY_STICK);
    with("values = [yamlencode({ hubble = { relay = { enabled = true } } })]").finds(MAY_STICK);
    with("values = [file(\"${path.module}/on.yaml\")]").finds(MAY_STICK);
    with("values = [templatefile(\"values.tftpl\", { on = true })]").finds(MAY_STICK);
    with("values = [templatefile(\"values.tftpl\", { on = false })]").finds(&[]);
    with("values = [file(\"on.yaml\"), data.http.more.body]").finds(&[]);
    with("values = [yamlencode({ hubble = { relay = { enabled = var.unknown } } })]").finds(&[]);
    with(&format!("{RELAY_ON} wait = false")).finds(&[]);
    with(&format!("{RELAY_ON} wait = false\n atomic = true")).finds(MAY_STICK);
}

#[test]
fn provider_aliases_are_separate_clusters_and_an_unknown_cluster_may_have_a_network() {
    let both = |more| {
        release("cert-manager", more)
            + &release("cilium", "depends_on = [helm_release.cert-manager]")
    };
    check(&both("")).finds(LOOP);
    check(&both("provider = helm.other")).finds(&[]);
    let managed = "resource \"acme_cluster\" \"c\" {}\nprovider \"helm\" {\n kubernetes { host = acme_cluster.c.endpoint }\n}\n";
    check(&(both("") + managed)).finds(&[]);
}

#[test]
fn a_node_group_waits_for_a_network_that_depends_on_it() {
    let cluster = |more: &str| {
        format!(
            "resource \"aws_eks_cluster\" \"c\" {{ {more} }}\n\
             resource \"aws_eks_node_group\" \"pool\" {{ cluster_name = aws_eks_cluster.c.name }}\n"
        )
    };
    let bare = cluster("bootstrap_self_managed_addons = false");
    let after = "depends_on = [aws_eks_node_group.pool]";
    let addon = |more| {
        format!("resource \"aws_eks_addon\" \"cni\" {{\n addon_name = \"vpc-cni\"\n {more}\n}}\n")
    };
    check(&(bare.clone() + &release("cilium", after)))
        .finds(LOOP)
        .says("remove aws_eks_node_group.pool from the depends_on");
    check(&(bare.clone() + &addon(after))).finds(LOOP);
    check(&(bare.clone() + &release("cilium", ""))).finds(&[]);
    check(&(bare + &addon("") + &release("cilium", after))).finds(&[]);
    check(&(cluster("") + &release("cilium", after))).finds(&[]);
    check(&(cluster("bootstrap_self_managed_addons = var.unknown") + &addon(after))).finds(&[]);
}

#[test]
fn any_one_source_of_nodes_will_do() {
    let late_nodes = r#"
resource "aws_eks_cluster" "c" {}
resource "aws_eks_addon" "dns" { addon_name = "coredns" }
resource "aws_eks_node_group" "late" { depends_on = [aws_eks_addon.dns] }
"#;
    check(late_nodes).finds(LOOP);
    for other in [
        "resource \"aws_eks_node_group\" \"early\" {}",
        "resource \"aws_eks_node_group\" \"maybe\" { count = var.unknown }",
        "resource \"aws_eks_fargate_profile\" \"system\" {}",
        "module \"nodes\" {\n source = \"example/nodes/aws\"\n cluster = aws_eks_cluster.c.name\n}",
    ] {
        check(&format!("{late_nodes}{other}")).finds(&[]);
    }
}

#[test]
fn only_kubernetes_manifest_needs_its_crd_at_plan_time() {
    let manager = release("cert-manager", "set = [{ name = \"crds.enabled\", value = true }]");
    let issuer = |name| {
        format!(
            "{{ apiVersion = \"cert-manager.io/v1\", kind = \"ClusterIssuer\", metadata = {{ name = \"{name}\" }} }}"
        )
    };
    let after = "depends_on = [helm_release.cert-manager]";
    let planned = format!(
        "resource \"kubernetes_manifest\" \"i\" {{\n for_each = toset([\"a\", \"b\"])\n manifest = {}\n {after}\n}}",
        issuer("${each.key}")
    );
    check(&(manager.clone() + &planned))
        .finds(&["error[crd-order]"])
        .says(r#"kubernetes_manifest.i[\"b\"]"#);
    let applied = format!(
        "resource \"kubectl_manifest\" \"i\" {{\n yaml_body = yamlencode({})\n {after}\n}}",
        issuer("a")
    );
    check(&(manager + &applied)).finds(&[]);
}

#[test]
fn a_rollout_is_awaited_before_the_secret_that_it_needs() {
    let with = |more: &str, optional: &str| {
        check(&format!(
            r#"
resource "kubernetes_deployment" "app" {{
  {more}
  metadata {{ name = "app" }}
  spec {{
    template {{
      spec {{
        container {{
          env_from {{
            secret_ref {{
              name     = "login"
              optional = {optional}
            }}
          }}
        }}
      }}
    }}
  }}
}}
resource "terraform_data" "up" {{
  depends_on = [kubernetes_deployment.app]
  provisioner "local-exec" {{ command = local.command }}
}}
resource "kubernetes_secret" "login" {{
  metadata {{ name = "login" }}
  data       = {{ password = "hunter2" }}
  depends_on = [terraform_data.up]
}}
locals {{ command = "{}" }}
"#,
            if more.contains("kubectl") { "kubectl rollout status deployment/app" } else { "true" }
        ))
    };
    with("", "false").finds(LOOP).hides("hunter2");
    with("", "true").finds(&[]);
    with("", "var.unknown").finds(&[]);
    with("wait_for_rollout = false", "false").finds(&[]);
    with("wait_for_rollout = false # kubectl waits instead", "false")
        .finds(LOOP)
        .says("the provisioner of terraform_data.up");
}

#[test]
fn a_claim_is_awaited_before_the_release_that_names_it() {
    let app = |claim| {
        release(
            "wiki",
            &format!("set = [{{ name = \"persistence.existingClaim\", value = {claim} }}]"),
        )
    };
    check(&(CLAIM.to_owned() + &app(CLAIM_NAME)))
        .finds(&["warning[unbound-claim]"])
        .says("wait_until_bound = false");
    check(&(CLAIM.to_owned() + &app("\"data\""))).finds(&[]);
}
