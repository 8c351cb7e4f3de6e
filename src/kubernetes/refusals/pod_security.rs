//! The Pod Security Standards, as the admission controller of Kubernetes 1.34 enforces them.

use serde_json::{Value, json};
use waitknot_object::json::is_unresolved;
use waitknot_object::pod::Pod;
use waitknot_object::{FieldPath, Json, Object};

use crate::model::{Refusal, Violation};

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
const BASELINE_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUMES: &str = "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
/// Each with the minor version from which it is allowed.
const SELINUX_TYPES: [(&str, u32); 4] = [
    ("container_t", 0),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_engine_t", 31),
];
const SYSCTLS: [(&str, u32); 12] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
];
const HANDLERS: [&str; 5] =
    ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];

/// Why the namespace refuses the pod, and the first field at fault.
pub(super) fn refusal(namespace: &Object, pod: Pod<'_>) -> Option<(Refusal, FieldPath)> {
    let level = ["baseline", "restricted"]
        .into_iter()
        .find(|&level| namespace.label(ENFORCE) == Some(level))?;
    let version = namespace
        .label(&format!("{ENFORCE}-version"))
        .and_then(|version| version.strip_prefix("v1.")?.parse().ok());
    let mut check = Check { pod, minor: version.unwrap_or(u32::MAX), violations: Vec::new() };
    check.baseline();
    if level == "restricted" {
        check.restricted();
    }
    let field = check.violations.first()?.field.clone();
    Some((Refusal::PodSecurity { level, violations: check.violations }, field))
}

struct Check<'p> {
    pod: Pod<'p>,
    /// Of the version that the namespace pins.
    minor: u32,
    violations: Vec<Violation>,
}

impl<'p> Check<'p> {
    /// For something that the pod must not have.
    fn forbid(&mut self, is_there: bool, control: &'static str, field: FieldPath) {
        self.violations.extend(is_there.then_some(Violation { control, field, wanted: None }));
    }

    /// For a setting that it must have. A variable may turn out to be the right one.
    fn demand(
        &mut self,
        is_met: bool,
        control: &'static str,
        (field, actual): (FieldPath, &Value),
        wanted: Value,
    ) {
        if !is_met && !actual.as_str().is_some_and(is_unresolved) {
            self.violations.push(Violation { control, field, wanted: Some(wanted) });
        }
    }

    /// The pod's own, then each container's.
    fn contexts(&self) -> Vec<(FieldPath, &'p Value)> {
        let of_containers = self
            .pod
            .containers()
            .map(|one| (one.field.join("securityContext"), &one.json["securityContext"]));
        [(self.pod.field("securityContext"), &self.pod.spec["securityContext"])]
            .into_iter()
            .chain(of_containers)
            .collect()
    }

    /// With a user namespace of its own, a pod is let off some controls, depending on the version.
    fn has_own_users(&self) -> bool {
        self.pod.spec["hostUsers"] == false
    }

    fn baseline(&mut self) {
        let (pod, minor) = (self.pod, self.minor);
        let is_among = |list: &[(&str, u32)], name: &str| {
            is_unresolved(name)
                || list.iter().any(|&(known, since)| known == name && minor >= since)
        };
        for key in ["hostNetwork", "hostPID", "hostIPC"] {
            self.forbid(pod.spec[key] == true, "host namespaces", pod.field(key));
        }
        for (index, volume) in pod.spec.items("volumes").iter().enumerate() {
            self.forbid(
                volume["hostPath"].is_object(),
                "hostPath volumes",
                pod.field("volumes").index(index),
            );
        }
        let has_unsafe = pod
            .spec
            .items("securityContext.sysctls")
            .iter()
            .filter_map(|one| one.text("name"))
            .any(|name| !is_among(&SYSCTLS, name));
        self.forbid(has_unsafe, "forbidden sysctls", pod.field("securityContext.sysctls"));
        for (key, profile) in pod.metadata.entries("annotations") {
            let is_unconfined = key.starts_with("container.apparmor.security.beta.kubernetes.io/")
                && profile == "unconfined";
            self.forbid(
                is_unconfined,
                "forbidden AppArmor profile",
                FieldPath::parse(pod.template).join("metadata.annotations").key(key),
            );
        }
        for (field, context) in self.contexts() {
            let options = &context["seLinuxOptions"];
            let is_custom =
                options.text("type").is_some_and(|kind| !is_among(&SELINUX_TYPES, kind))
                    || ["user", "role"].iter().any(|key| options.text(key).is_some());
            let is_extra = |name: &str| {
                !is_unresolved(name) && !BASELINE_CAPABILITIES.split(' ').any(|known| known == name)
            };
            let is_unmasked = context["procMount"] == "Unmasked" && !self.has_own_users();
            for (is_there, control, key) in [
                (context["privileged"] == true, "privileged", "privileged"),
                (
                    context.at("windowsOptions.hostProcess") == true,
                    "hostProcess",
                    "windowsOptions.hostProcess",
                ),
                (
                    context.strings("capabilities.add").any(is_extra),
                    "non-default capabilities",
                    "capabilities.add",
                ),
                (
                    context.at("appArmorProfile.type") == "Unconfined",
                    "forbidden AppArmor profile",
                    "appArmorProfile",
                ),
                (is_custom, "seLinuxOptions", "seLinuxOptions"),
                (is_unmasked, "procMount", "procMount"),
                (
                    context.at("seccompProfile.type") == "Unconfined" && minor >= 19,
                    "seccompProfile",
                    "seccompProfile",
                ),
            ] {
                self.forbid(is_there, control, field.join(key));
            }
        }
        for container in pod.containers() {
            let binds = container
                .json
                .items("ports")
                .iter()
                .any(|port| port.int("hostPort").is_some_and(|number| number != 0));
            self.forbid(binds, "hostPort", container.field.join("ports"));
            for handler in HANDLERS.into_iter().filter(|_| minor >= 34) {
                let names_a_host = ["httpGet.host", "tcpSocket.host"]
                    .iter()
                    .any(|host| container.json.at(handler).text(host).is_some());
                self.forbid(names_a_host, "probe or lifecycle host", container.field.join(handler));
            }
        }
    }

    fn restricted(&mut self) {
        let (pod, minor) = (self.pod, self.minor);
        for (index, volume) in pod.spec.items("volumes").iter().enumerate() {
            let is_other = |(key, source): (&String, &Value)| {
                source.is_object()
                    && key != "hostPath"
                    && !RESTRICTED_VOLUMES.split(' ').any(|known| known == key)
            };
            let has_other = volume.as_object().into_iter().flatten().any(is_other);
            self.forbid(has_other, "restricted volume types", pod.field("volumes").index(index));
        }
        let is_linux = pod.spec.at("os.name") != "windows" || minor < 25;
        let (contexts, shared) = (self.contexts(), &pod.spec["securityContext"]);
        for (position, (field, context)) in contexts.into_iter().enumerate() {
            let is_container = position > 0;
            let own = |key: &str| (field.join(key), context.at(key));
            let effective = |key: &str| {
                Some(context.at(key)).filter(|value| !value.is_null()).unwrap_or(shared.at(key))
            };
            if !self.has_own_users() {
                let value = effective("runAsNonRoot");
                let is_met = value == true || (!is_container && value.is_null());
                self.demand(
                    is_met,
                    "runAsNonRoot != true",
                    (field.join("runAsNonRoot"), value),
                    json!(true),
                );
                self.forbid(
                    context["runAsUser"] == 0 && minor >= 23,
                    "runAsUser=0",
                    field.join("runAsUser"),
                );
            }
            if !is_container || !is_linux {
                continue;
            }
            let escalation = own("allowPrivilegeEscalation");
            self.demand(
                escalation.1 == false || minor < 8,
                "allowPrivilegeEscalation != false",
                escalation,
                json!(false),
            );
            let profile = effective("seccompProfile.type");
            self.demand(
                !profile.is_null() || minor < 19,
                "seccompProfile",
                own("seccompProfile.type"),
                json!("RuntimeDefault"),
            );
            if minor >= 22 {
                let drops_all = context
                    .strings("capabilities.drop")
                    .any(|name| name == "ALL" || is_unresolved(name));
                self.demand(
                    drops_all,
                    "unrestricted capabilities",
                    own("capabilities.drop"),
                    json!(["ALL"]),
                );
                let adds = context
                    .strings("capabilities.add")
                    .any(|name| name != "NET_BIND_SERVICE" && !is_unresolved(name));
                self.forbid(adds, "unrestricted capabilities", field.join("capabilities.add"));
            }
        }
    }
}
