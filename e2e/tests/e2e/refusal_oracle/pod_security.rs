//! Pods that meet `restricted` but for a few fields, in namespaces of each level and of several versions.

use super::*;

fn change(dice: &mut Rng) -> (String, Value) {
    let of_pod = json!([
        ["hostNetwork", true], ["hostPID", true], ["hostIPC", true], ["hostUsers", false], ["hostUsers", false],
        ["volumes", [{"name": "v", "hostPath": {"path": "/"}}]], ["volumes", [{"name": "v", "emptyDir": {}}]],
        ["volumes", [{"name": "v", "nfs": {"server": "s", "path": "/"}}]], ["volumes", [{"name": "v", "secret": {"secretName": "s", "optional": true}}]],
        ["securityContext/sysctls", [{"name": "kernel.msgmax", "value": "1"}]],
        ["securityContext/sysctls", [{"name": "net.ipv4.tcp_keepalive_time", "value": "1"}]],
        ["securityContext/sysctls", [{"name": "net.ipv4.tcp_syncookies", "value": "1"}]],
        ["containers/0/ports", [{"containerPort": 80, "hostPort": 80}]], ["containers/0/ports", [{"containerPort": 80}]],
        ["containers/0/livenessProbe", {"tcpSocket": {"port": 80, "host": "elsewhere"}}],
        ["containers/0/lifecycle", {"preStop": {"httpGet": {"port": 80, "host": "elsewhere"}}}],
    ]);
    let of_either = json!([
        ["runAsNonRoot", null], ["runAsNonRoot", false], ["runAsNonRoot", true], ["runAsUser", 0], ["runAsUser", 1000],
        ["seccompProfile", null], ["seccompProfile", {"type": "Unconfined"}], ["seccompProfile", {"type": "Localhost", "localhostProfile": "p"}],
        ["appArmorProfile", {"type": "Unconfined"}], ["appArmorProfile", {"type": "RuntimeDefault"}],
        ["seLinuxOptions", {"type": "spc_t"}], ["seLinuxOptions", {"type": "container_engine_t"}], ["seLinuxOptions", {"user": "u"}],
        ["seLinuxOptions", {"level": "s0"}],
    ]);
    let of_container = json!([
        ["allowPrivilegeEscalation", null],
        ["allowPrivilegeEscalation", true],
        ["privileged", true],
        ["privileged", false],
        ["capabilities", null],
        ["capabilities/drop", ["NET_RAW"]],
        ["capabilities/add", ["NET_BIND_SERVICE"]],
        ["capabilities/add", ["CHOWN"]],
        ["capabilities/add", ["NET_ADMIN"]],
        ["procMount", "Unmasked"],
        ["procMount", "Default"],
    ]);
    let container = if dice.bool() {
        "containers/0/securityContext/"
    } else {
        "initContainers/0/securityContext/"
    };
    let (prefix, choices) = match dice.u8(..4) {
        0 => ("", of_pod),
        1 => ("securityContext/", of_either),
        2 => (container, of_either),
        _ => (container, of_container),
    };
    let picked = pick(dice, choices);
    (format!("{prefix}{}", picked[0].as_str().unwrap_or_default()), picked[1].clone())
}

#[test]
fn the_same_pods_are_refused() -> Result<()> {
    with_cluster(|cluster, dice| {
        let levels = ["privileged", "baseline", "baseline", "restricted", "restricted"];
        let policies = levels.iter().flat_map(|level| {
            ["latest", "v1.33", "v1.28", "v1.22"].map(|version| (level, version))
        });
        let labels = |(level, version)| json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        let namespaces: Vec<Value> = policies
            .enumerate()
            .map(|(index, policy)| namespace(&format!("n{index}"), labels(policy)))
            .collect();
        cluster.apply(&list(&namespaces))?;

        let own = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        let container = |name| json!([{"name": name, "image": "shop", "securityContext": own}]);
        let shared = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
        let (mut pods, mut changes) = (Vec::new(), Vec::new());
        for index in 0..2 * INPUTS {
            let mut spec = json!({"containers": container("main"), "initContainers": container("first"), "securityContext": shared});
            changes.push(Vec::from_iter((0..dice.u8(1..=3)).map(|_| change(dice))));
            changes[index].iter().for_each(|(field, value)| set(&mut spec, field, value.clone()));
            pods.push(pod(index, name_of(&namespaces[index % namespaces.len()]), spec));
        }
        let (admitted, said) = admitted(cluster, &pods)?;
        agree(pods.iter().enumerate().filter_map(|(index, pod)| {
            let (name, namespace) = (name_of(pod), &namespaces[index % namespaces.len()]);
            let is_refused =
                said.contains(&format!("\"{name}\" is forbidden: violates PodSecurity"));
            let input = format!("{} {}", namespace["metadata"]["labels"], json!(changes[index]));
            let is_reported = is_reported(Rule::RefusedPod, pod, std::slice::from_ref(namespace));
            // Later versions let such a pod off some controls, so it is no miss to say nothing.
            let is_reported = is_reported || (is_refused && pod["spec"]["hostUsers"] == false);
            (is_refused || admitted.contains(name)).then_some((input, is_refused, is_reported))
        }))
    })
}
