//! A kubectl call by an account with one role and one binding.

use super::*;

const RBAC: &str = "rbac.authorization.k8s.io";

/// Each command, with the request that it makes: verb, group, resource, name and namespace.
const CALLS: [(&str, [&str; 5]); 9] = [
    ("get secret login", ["get", "", "secrets", "login", "shop"]),
    ("get secret/login -n other", ["get", "", "secrets", "login", "other"]),
    ("get secrets", ["list", "", "secrets", "", "shop"]),
    ("get secrets -A", ["list", "", "secrets", "", ""]),
    ("create secret generic login", ["create", "", "secrets", "", "shop"]),
    ("delete deploy web", ["delete", "apps", "deployments", "web", "shop"]),
    ("label deployment.apps/web a=b", ["patch", "apps", "deployments", "web", "shop"]),
    ("get node one", ["get", "", "nodes", "one", ""]),
    ("get namespace shop", ["get", "", "namespaces", "shop", "shop"]),
];

/// All inputs share a cluster, so none binds a group: that would reach the others' accounts.
fn grant(dice: &mut Rng, account: &str, [verb, group, resource, name, _]: [&str; 5]) -> Vec<Value> {
    let mut near = |right: &str, wrong: &str| {
        pick(
            dice,
            json!([[right], [right], [right], [right], [wrong, right], ["*"], ["*"], [wrong]]),
        )
    };
    let mut rule = json!({"verbs": near(verb, "watch"), "apiGroups": near(group, "batch"), "resources": near(resource, "pods")});
    rule["resourceNames"] = pick(
        dice,
        json!([[], [], [], [], [if name.is_empty() { "login" } else { name }], ["another"], ["*"]]),
    );
    let subject = pick(
        dice,
        json!([
            {"kind": "ServiceAccount", "name": account, "namespace": "shop"},
            {"kind": "ServiceAccount", "name": account, "namespace": "shop"},
            {"kind": "ServiceAccount", "name": account, "namespace": "shop"},
            {"kind": "User", "name": format!("system:serviceaccount:shop:{account}")},
            {"kind": "ServiceAccount", "name": account, "namespace": "other"},
        ]),
    );
    let (role, binding) = [
        ("Role", "RoleBinding"),
        ("ClusterRole", "RoleBinding"),
        ("ClusterRole", "ClusterRoleBinding"),
    ][dice.usize(..3)];
    let place = pick(dice, json!(["shop", "shop", "shop", "other"]));
    let metadata = |kind: &str| {
        if kind.starts_with("Cluster") {
            json!({"name": account})
        } else {
            json!({"name": account, "namespace": place})
        }
    };
    vec![
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account, "namespace": "shop"}}),
        json!({"apiVersion": format!("{RBAC}/v1"), "kind": role, "metadata": metadata(role), "rules": [rule]}),
        json!({
            "apiVersion": format!("{RBAC}/v1"), "kind": binding, "metadata": metadata(binding),
            "roleRef": {"apiGroup": RBAC, "kind": role, "name": account}, "subjects": [subject],
        }),
    ]
}

#[test]
fn the_same_calls_are_forbidden() -> Result<()> {
    with_cluster(|cluster, dice| {
        let calls: Vec<_> = (0..INPUTS).map(|_| CALLS[dice.usize(..CALLS.len())]).collect();
        let grants: Vec<Vec<Value>> = calls
            .iter()
            .enumerate()
            .map(|(index, (_, request))| grant(dice, &format!("a{index}"), *request))
            .collect();
        let create = |items: &[Value]| {
            let flags = ["create", "--validate=false", "--output=json", "--filename=-"];
            waitknot_e2e::run_with_input(cluster.command("kubectl")?.args(flags), &list(items))
        };
        create(
            &[vec![namespace("shop", json!({})), namespace("other", json!({}))], grants.concat()]
                .concat(),
        )?;
        let review = |(index, (_, [verb, group, resource, name, namespace])): (
            usize,
            &(&str, [&str; 5]),
        )| {
            let request = json!({"verb": verb, "group": group, "resource": resource, "name": name, "namespace": namespace});
            let spec = json!({"user": format!("system:serviceaccount:shop:a{index}"), "resourceAttributes": request});
            json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec})
        };
        let answers = create(&Vec::from_iter(calls.iter().enumerate().map(review)))?;
        let answers: Vec<Value> =
            serde_json::Deserializer::from_str(&answers).into_iter().collect::<Result<_, _>>()?;
        agree(answers.iter().enumerate().map(|(index, answer)| {
            let command: Vec<&str> = ["kubectl"].into_iter().chain(calls[index].0.split(' ')).collect();
            let spec = json!({"serviceAccountName": format!("a{index}"), "containers": [{"name": "main", "image": "kubectl", "command": command}]});
            let is_reported = is_reported(Rule::MissingPermission, &pod(index, "shop", spec), &grants[index]);
            (format!("{} under {}", calls[index].0, json!(grants[index][1..])), !answer.flag("status.allowed"), is_reported)
        }))
    })
}
