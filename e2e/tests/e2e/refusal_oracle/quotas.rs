//! One pod in a namespace with a ResourceQuota, a LimitRange or both.

use super::*;

const NAMESPACES: usize = 60;

/// Of CPU and of memory, in rising order.
const AMOUNTS: [(&str, [&str; 4]); 2] =
    [("cpu", ["100m", "0.5", "1", "2500m"]), ("memory", ["64Mi", "256M", "1Gi", "3e9"])];

/// For each resource, some of `keys` with amounts that rise in that order, as the API server demands.
fn rising(dice: &mut Rng, keys: &[&str], percent: u8) -> Value {
    let mut result = json!({});
    for (resource, amounts) in AMOUNTS {
        let mut steps: Vec<usize> = keys.iter().map(|_| dice.usize(..amounts.len())).collect();
        steps.sort_unstable();
        for (key, step) in keys.iter().zip(steps).filter(|_| dice.u8(..100) < percent) {
            result[key][resource] = amounts[step].into();
        }
    }
    result
}

fn constraints(dice: &mut Rng, namespace: &str) -> Vec<Value> {
    let object = |kind, spec| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "bounds", "namespace": namespace}, "spec": spec});
    let mut hard = json!({"pods": "5"});
    for (resource, amounts) in AMOUNTS {
        for prefix in ["", "requests.", "limits."] {
            if dice.u8(..4) == 0 {
                hard[format!("{prefix}{resource}")] = amounts[dice.usize(2..4)].into();
            }
        }
    }
    let scopes = pick(dice, json!([[], [], [], ["Terminating"], ["NotTerminating"]]));
    let mut range = rising(dice, &["min", "defaultRequest", "default", "max"], 30);
    range["type"] = "Container".into();
    let both = [
        object("ResourceQuota", json!({"hard": hard, "scopes": scopes})),
        object("LimitRange", json!({"limits": [range]})),
    ];
    both[[0..1, 1..2, 0..2][dice.usize(..3)].clone()].to_vec()
}

/// A quota admits nothing until its controller has counted what is used.
fn counted(quota: &Value) -> Value {
    let used: serde_json::Map<String, Value> =
        quota.entries("spec.hard").map(|(key, _)| (key.clone(), "0".into())).collect();
    let mut quota = quota.clone();
    quota["status"] = json!({"hard": quota["spec"]["hard"], "used": used});
    quota
}

#[test]
fn the_same_pods_are_refused() -> Result<()> {
    with_cluster(|cluster, dice| {
        let names: Vec<String> = (0..NAMESPACES).map(|index| format!("n{index}")).collect();
        let bounds: Vec<Vec<Value>> = names.iter().map(|name| constraints(dice, name)).collect();
        cluster.apply(&list(&Vec::from_iter(
            names.iter().map(|name| namespace(name, json!({}))).chain(bounds.concat()),
        )))?;
        let quotas: Vec<Value> = bounds
            .iter()
            .flatten()
            .filter(|object| object["kind"] == "ResourceQuota")
            .map(counted)
            .collect();
        let status = ["apply", "--server-side", "--subresource=status", "--filename=-"];
        waitknot_e2e::run_with_input(cluster.command("kubectl")?.args(status), &list(&quotas))?;

        let mut pods = Vec::new();
        for index in 0..INPUTS + NAMESPACES {
            let (count, percent) = (dice.usize(1..=3), [0, 60, 100][dice.usize(..3)]);
            let mut spec = json!({"containers": [], "initContainers": [], "activeDeadlineSeconds": pick(dice, json!([null, 600]))});
            for number in 0..count {
                let mut container = json!({"name": format!("c{number}"), "image": "shop", "resources": rising(dice, &["requests", "limits"], percent)});
                let list =
                    if number == 0 || dice.u8(..3) == 0 { "containers" } else { "initContainers" };
                if list == "initContainers" && dice.bool() {
                    container["restartPolicy"] = "Always".into();
                }
                spec[list].as_array_mut().into_iter().for_each(|list| list.push(container.clone()));
            }
            pods.push(pod(index, &names[index % NAMESPACES], spec));
        }
        let (admitted, said) = admitted(cluster, &pods)?;
        ensure!(!said.contains("status unknown"), "{said}");
        agree(pods.iter().enumerate().map(|(index, pod)| {
            let bounds = &bounds[index % NAMESPACES];
            let input = format!(
                "{} under {}",
                pod["spec"],
                json!(Vec::from_iter(bounds.iter().map(|object| &object["spec"])))
            );
            (input, !admitted.contains(name_of(pod)), is_reported(Rule::RefusedPod, pod, bounds))
        }))
    })
}
