mod reach;

use std::cell::RefCell;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use waitknot::admission::{Decision, Host, validate};

use crate::support::*;

/// A cluster that holds these objects, and notes the kind that each call asks for.
#[derive(Default)]
struct Cluster {
    objects: Vec<Value>,
    settings: Value,
    /// The resources that RBAC lets the policy list, when it asks.
    listable: Vec<&'static str>,
    asked: RefCell<Vec<String>>,
}

impl Host for Cluster {
    fn call(&self, operation: &str, payload: &[u8]) -> Result<Vec<u8>, String> {
        let query: Value = serde_json::from_slice(payload).unwrap();
        let text = |key: &str| query[key].as_str().unwrap_or_default();
        self.asked.borrow_mut().push(
            format!("{operation} {} {}", text("kind"), text("namespace")).trim_end().to_owned(),
        );
        let mut found = self.objects.iter().filter(|object| object["kind"] == query["kind"]);
        let reply = match operation {
            "list_resources_all" => json!({"items": found.collect::<Vec<_>>()}),
            "list_resources_by_namespace" => {
                let found = found.filter(|one| one["metadata"]["namespace"] == query["namespace"]);
                json!({"items": found.collect::<Vec<_>>()})
            }
            "get_resource" => found
                .find(|object| object["metadata"]["name"] == query["name"])
                .ok_or("Cannot find it named 'so'")?
                .clone(),
            _ => {
                let resource = &query["subject_access_review"]["resource_attributes"]["resource"];
                json!({"allowed": self.listable.iter().any(|listable| resource == listable)})
            }
        };
        Ok(reply.to_string().into_bytes())
    }
}

impl Cluster {
    fn of(objects: &[Value]) -> Self {
        Self { objects: objects.to_vec(), ..Self::default() }
    }

    fn with(self, settings: &str) -> Self {
        Self { settings: yaml(settings), ..self }
    }

    fn send(&self, operation: &str, user: &str, object: &Value) -> Decision {
        let same = |stored: &&Value| {
            stored["kind"] == object["kind"]
                && stored["metadata"]["name"] == object["metadata"]["name"]
        };
        let old = self.objects.iter().find(same).filter(|_| operation != "CREATE");
        let request = json!({"operation": operation, "userInfo": {"username": user}, "object": object, "oldObject": old});
        validate(
            json!({"request": request, "settings": self.settings}).to_string().as_bytes(),
            self,
        )
    }

    fn verdict(&self, operation: &str, object: &Value) -> &'static str {
        match self.send(operation, "someone", object) {
            Decision { allowed: false, .. } => "denied",
            Decision { warnings, .. } if warnings.is_empty() => "clean",
            _ => "warned",
        }
    }
}

fn after(name: &str, others: &[&str]) -> Value {
    release(
        name,
        &format!(
            "dependsOn: {}",
            json!(others.iter().map(|other| json!({"name": other})).collect::<Vec<_>>())
        ),
    )
}

fn record(status: &str, manifest: &[Value], hooks: &[Value]) -> Value {
    record_of(&json!({"metadata": {"name": "app"}}), status, manifest, hooks)
}

fn record_of(chart: &Value, status: &str, manifest: &[Value], hooks: &[Value]) -> Value {
    let manifest: Vec<String> = manifest.iter().map(Value::to_string).collect();
    let hooks: Vec<Value> = hooks
        .iter()
        .map(|hook| json!({"manifest": hook.to_string(), "path": "app/templates/hook.yaml"}))
        .collect();
    let release = json!({
        "name": "app", "namespace": "apps", "info": {"status": status}, "chart": chart,
        "manifest": manifest.join("\n---\n"), "hooks": hooks,
    });
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(release.to_string().as_bytes()).unwrap();
    let data = BASE64_STANDARD.encode(BASE64_STANDARD.encode(zipped.finish().unwrap()));
    object(
        "Secret",
        "sh.helm.release.v1.app.v1",
        &format!("type: helm.sh/release.v1\ndata: {{release: '{data}'}}"),
    )
}

#[test]
fn shrinking_a_knot_is_a_repair_and_growing_it_is_not() {
    let cluster = Cluster::of(&[
        after("a", &["b", "c"]),
        after("b", &["a"]),
        after("c", &["a"]),
        after("d", &["a"]),
    ]);
    assert_eq!(cluster.verdict("UPDATE", &after("a", &["b"])), "warned");
    assert_eq!(cluster.verdict("UPDATE", &after("a", &[])), "clean");
    assert_eq!(cluster.verdict("UPDATE", &after("a", &["b", "c", "d"])), "denied");
}

#[test]
fn the_other_half_of_an_installer_s_change_may_be_about_to_arrive() {
    let with = |layer| {
        Cluster::of(&[after("a", &[]).in_layer("one"), after("b", &["a"]).in_layer(layer)])
            .verdict("UPDATE", &after("a", &["b"]).in_layer("one"))
    };
    assert_eq!(with("one"), "warned");
    assert_eq!(with("two"), "denied");
}

#[test]
fn a_loop_through_an_object_that_is_being_deleted_is_only_warned() {
    let with = |metadata| {
        Cluster::of(&[after("b", &["a"]).and(metadata)]).verdict("CREATE", &after("a", &["b"]))
    };
    assert_eq!(with(""), "denied");
    assert_eq!(with("metadata: {deletionTimestamp: now}"), "warned");
}

#[test]
fn a_race_is_warned_of_on_whichever_comes_second_while_it_can_still_be_lost() {
    let chart = |name: &str| release(name, &format!("chart: {{spec: {{chart: {name}}}}}"));
    let (controller, neighbour) = (chart("aws-load-balancer-controller"), chart("external-dns"));
    for (stored, arriving) in [(&controller, &neighbour), (&neighbour, &controller)] {
        assert_eq!(Cluster::of(std::slice::from_ref(stored)).verdict("CREATE", arriving), "warned");
        assert_eq!(Cluster::of(&[stored.clone().and(READY)]).verdict("CREATE", arriving), "clean");
    }
}

#[test]
fn an_audit_fails_for_what_the_audit_level_says() {
    let objects = [after("a", &["b"]).and(READY), after("b", &["a"]).and(READY)];
    let audit = |settings| Cluster::of(&objects).with(settings).send("CREATE", "", &objects[0]);
    assert!(audit("").message.unwrap().starts_with("warning[wait-cycle]: on a rebuild, a and b"));
    assert!(audit("auditLevel: error").allowed);
}

#[test]
fn other_namespaces_can_be_hidden() {
    let stored = [release("private/hidden", "dependsOn: [{name: a, namespace: apps}]")];
    let request = release("a", "dependsOn: [{name: hidden, namespace: private}]");
    let reply = |settings| {
        format!("{:?}", Cluster::of(&stored).with(settings).send("CREATE", "someone", &request))
    };
    assert!(reply("").contains("private/hidden"));
    let redacted = reply("redactOtherNamespaces: true");
    assert!(
        redacted.contains("error[wait-cycle]")
            && !redacted.contains("hidden")
            && !redacted.contains("private"),
        "{redacted}"
    );
}

/// The reply to `request` with `redactOtherNamespaces`. Without that setting, it must name something `private`.
fn redacted_reply(stored: &[Value], operation: &str, user: &str, request: &Value) -> String {
    let reply = |settings| {
        format!("{:?}", Cluster::of(stored).with(settings).send(operation, user, request))
    };
    let (open, redacted) = (reply(""), reply("redactOtherNamespaces: true"));
    assert!(open.contains("private"), "{open}");
    assert!(!redacted.contains("private"), "{redacted}");
    assert_eq!(open.contains("allowed: true"), redacted.contains("allowed: true"));
    redacted
}

#[test]
fn a_fix_names_nothing_in_another_namespace() {
    let layer = object("Kustomization", "private/db", "");
    let stamp = "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: private-layer, \
                 kustomize.toolkit.fluxcd.io/namespace: private}}";
    for user in ["someone", ""] {
        let reply =
            redacted_reply(&[release("private/db", "")], "CREATE", user, &after("a", &["db"]));
        assert!(
            reply.contains("a depends on HelmRelease apps/db") && reply.contains("Fix: remove db"),
            "{reply}"
        );

        let stored = [
            release("private/db", "").and(stamp),
            layer.clone().and("metadata: {name: private-layer}"),
        ];
        let request = object("Kustomization", "a", "spec: {dependsOn: [{name: db}]}");
        assert!(redacted_reply(&stored, "CREATE", user, &request).contains("[missing-dependency]"));
    }
}

#[test]
fn the_warning_for_a_delete_names_nothing_in_another_namespace() {
    let controller =
        workload("Deployment", "flux/controller", "containers: [{image: fluxcd/helm-controller}]");
    let guarded =
        release("private/private-app", "").and("metadata: {finalizers: [finalizers.fluxcd.io]}");
    let namespace = object("Namespace", "/flux", "");
    let stored = [controller.clone(), guarded, namespace.clone()];
    for going in [controller, namespace] {
        assert!(
            redacted_reply(&stored, "DELETE", "someone", &going).contains("[orphaned-dependent]")
        );
    }
}

#[test]
fn the_gate_does_not_name_an_owner_in_another_namespace() {
    let late = record(
        "pending-install",
        &[workload("Deployment", "web", NEEDS_LOGIN)],
        &[object("Secret", "login", "").annotated("helm.sh/hook: post-install")],
    );
    let owner = release("private/private-owner", "releaseName: app, storageNamespace: apps");
    assert!(redacted_reply(&[owner], "CREATE", "someone", &late).contains("error[hook-order]"));
}

#[test]
fn a_knot_within_the_namespace_is_told_in_full_whatever_is_hidden() {
    let stored = [after("b", &["a"]), release("private/b", "")];
    let reply = |settings| {
        Cluster::of(&stored).with(settings).send("CREATE", "someone", &after("a", &["b"]))
    };
    assert!(!reply("").allowed);
    assert_eq!(reply("redactOtherNamespaces: true"), reply(""));
}

#[test]
fn an_audit_that_could_not_check_is_an_error_and_no_pass() {
    const FORBIDDEN: &str = "serviceAccount: kubewarden/waitknot";
    let stored = [after("a", &["b"]), after("b", &[])];
    let send =
        |settings, user, object| Cluster::of(&stored).with(settings).send("CREATE", user, object);
    for (settings, object, why) in [
        (FORBIDDEN, &stored[0], "helmreleases may not be listed"),
        ("auditLevel: fatal", &stored[0], "the setting auditLevel is not valid"),
        ("", &Value::Null, "the request holds no object"),
    ] {
        let audit = send(settings, "", object);
        assert_eq!((audit.allowed, audit.code()), (true, Some(500)));
        assert!(audit.message.unwrap().contains(why));
        let request = send(settings, "someone", object);
        assert_eq!((request.allowed, request.code(), request.message), (true, None, None));
    }
    assert_eq!(send("", "", &stored[0]).code(), None);
    assert_eq!(
        send("{serviceAccount: kubewarden/waitknot, auditLevel: 'off'}", "", &stored[0]).code(),
        None
    );
}

#[test]
fn an_audit_that_fails_also_says_what_it_could_not_check() {
    let stored = [after("a", &["b"]), after("b", &["a"])];
    let cluster = Cluster {
        listable: vec!["helmreleases"],
        ..Cluster::of(&stored).with("serviceAccount: a/b")
    };
    let audit = cluster.send("CREATE", "", &stored[0]);
    assert_eq!((audit.allowed, audit.code()), (false, None));
    let message = audit.message.unwrap();
    assert!(
        message.contains("[wait-cycle]") && message.contains("kustomizations may not be listed"),
        "{message}"
    );
}

#[test]
fn access_to_a_custom_resource_is_asked_for_under_its_real_plural() {
    let operator = workload("Deployment", "operator", "")
        .annotated("waitknot.dev/provides: 'controller:example.org'");
    let stored = [
        operator.clone(),
        object("Widget", "one", "metadata: {finalizers: [example.org/clean-up]}"),
    ];
    let warnings = |resource: &str| {
        let context = format!(
            "[{{apiVersion: apps/v1, kind: Deployment}}, {{apiVersion: example.org/v1, kind: Widget, {resource}}}]"
        );
        let cluster =
            Cluster::of(&stored).with(&format!("{{serviceAccount: a/b, context: {context}}}"));
        let cluster = Cluster { listable: vec!["deployments", "widgetry"], ..cluster };
        cluster.send("DELETE", "someone", &operator).warnings.join("\n")
    };
    assert!(warnings("resource: widgetry").starts_with("warning[orphaned-dependent]"));
    assert!(warnings("").contains("widgets may not be listed"));
}

#[test]
fn a_forbidden_list_is_never_started() {
    let cluster =
        Cluster::of(&[after("b", &["a"])]).with("serviceAccount: kubewarden/policy-server");
    assert_eq!(cluster.verdict("CREATE", &after("a", &["b"])), "warned");
    assert!(cluster.asked.borrow().iter().all(|call| call.starts_with("can_i")));
}

#[test]
fn only_the_kinds_in_the_context_setting_are_read() {
    let cluster = Cluster::of(&[after("b", &["a"])])
        .with("context: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}]");
    assert_eq!(cluster.verdict("CREATE", &after("a", &["b"])), "denied");
    assert_eq!(*cluster.asked.borrow(), ["list_resources_all HelmRelease"]);
}

#[test]
fn a_secret_that_the_cluster_has_is_not_waited_for() {
    let maker = after("maker", &["user"]).annotated("waitknot.dev/provides: 'secret:apps/login'");
    let user = release("user", "valuesFrom: [{kind: Secret, name: login}]");
    assert_eq!(Cluster::of(std::slice::from_ref(&maker)).verdict("CREATE", &user), "denied");
    assert_eq!(
        Cluster::of(&[maker, object("Secret", "login", "")]).verdict("CREATE", &user),
        "clean"
    );
}

#[test]
fn the_gate_denies_only_a_first_install_of_what_is_not_there() {
    let hook = [workload("Job", "migrate", NEEDS_LOGIN)
        .annotated("helm.sh/hook: 'pre-install,pre-upgrade'")];
    let login = [object("Secret", "login", "")];
    let empty = Cluster::default();
    assert_eq!(empty.verdict("CREATE", &record("pending-install", &login, &hook)), "denied");
    assert_eq!(empty.verdict("CREATE", &record("pending-upgrade", &login, &hook)), "warned");
    assert_eq!(empty.verdict("CREATE", &record("pending-rollback", &login, &hook)), "clean");
    assert_eq!(
        Cluster::of(&login).verdict("CREATE", &record("pending-install", &login, &hook)),
        "clean"
    );
    assert_eq!(
        Cluster::of(&login).verdict("CREATE", &record("pending-upgrade", &login, &hook)),
        "clean"
    );
    let kept = [login[0].clone().annotated("helm.sh/resource-policy: keep")];
    assert_eq!(empty.verdict("CREATE", &record("pending-install", &kept, &hook)), "clean");
    assert_eq!(
        Cluster::default()
            .with("context: []")
            .verdict("CREATE", &record("pending-install", &login, &hook)),
        "warned"
    );
}

#[test]
fn the_gate_takes_the_wait_from_the_owning_release() {
    let late = record(
        "pending-install",
        &[workload("Deployment", "web", NEEDS_LOGIN)],
        &[object("Secret", "login", "").annotated("helm.sh/hook: post-install")],
    );
    assert_eq!(Cluster::default().verdict("CREATE", &late), "warned");
    assert_eq!(Cluster::of(&[release("other", "")]).verdict("CREATE", &late), "warned");
    assert_eq!(Cluster::of(&[release("app", "")]).verdict("CREATE", &late), "denied");
    assert_eq!(
        Cluster::of(&[release("app", "install: {disableWait: true}")]).verdict("CREATE", &late),
        "clean"
    );
}

#[test]
fn the_backend_that_a_stored_webhook_locks_out_is_not_refused() {
    let [configuration, service, backend] = webhook("guard", "pods", "");
    assert_eq!(Cluster::of(&[configuration, service]).verdict("CREATE", &backend), "warned");
}

#[test]
fn deletes_that_strand_something_are_warned_of() {
    let controller =
        workload("Deployment", "flux/controller", "containers: [{image: fluxcd/helm-controller}]");
    let guarded = release("app", "").and("metadata: {finalizers: [finalizers.fluxcd.io]}");
    assert_eq!(
        Cluster::of(&[controller.clone(), guarded]).verdict("DELETE", &controller),
        "warned"
    );
    assert_eq!(
        Cluster::of(&[controller.clone(), release("app", "")]).verdict("DELETE", &controller),
        "clean"
    );

    let operator = workload("Deployment", "operator", "")
        .annotated("waitknot.dev/provides: 'controller:example.org'");
    let names = "spec: {group: example.org, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}";
    let widget = object("Widget", "one", "metadata: {finalizers: [example.org/clean-up]}");
    let objects = [
        operator.clone(),
        object("CustomResourceDefinition", "/widgets.example.org", names),
        widget,
    ];
    assert_eq!(Cluster::of(&objects).verdict("DELETE", &operator), "warned");
    assert_eq!(Cluster::of(&objects[..2]).verdict("DELETE", &operator), "clean");

    let (namespace, other) = (object("Namespace", "/guard", ""), object("Namespace", "/other", ""));
    let cluster = Cluster::of(
        &[&webhook("guard", "configmaps", "")[..], &[namespace.clone(), other.clone()]].concat(),
    );
    assert_eq!(cluster.verdict("DELETE", &namespace), "warned");
    assert_eq!(cluster.verdict("DELETE", &other), "clean");
}

#[test]
fn a_job_s_new_template_is_warned_of() {
    let job = |image: &str| workload("Job", "seed", &format!("containers: [{{image: '{image}'}}]"));
    let cluster = Cluster::of(&[job("shop:1").and("status: {succeeded: 1}")]);
    assert_eq!(
        cluster.verdict("CREATE", &record("pending-upgrade", &[job("shop:2")], &[])),
        "warned"
    );
    assert_eq!(
        cluster.verdict("CREATE", &record("pending-upgrade", &[job("shop:1")], &[])),
        "clean"
    );
}

#[test]
fn a_cluster_too_large_to_judge_in_time_is_allowed_with_a_warning() {
    let blocked = |name: &str, host: &str| {
        workload(
            "Deployment",
            name,
            &format!("initContainers: [{{args: ['until curl http://{host}; do :; done']}}]"),
        )
    };
    let with = |bystanders: usize| {
        // Each waits for a Service of its own, and each of those selects a whole crowd.
        let others = (0..bystanders).flat_map(|n| {
            let name = format!("other-{n}");
            let in_the_crowd =
                workload("Deployment", "crowd", "").and(&format!("metadata: {{name: crowd-{n}}}"));
            [
                in_the_crowd,
                blocked(&name, &name),
                service(&name).and("spec: {selector: {app: crowd}}"),
            ]
        });
        let stored: Vec<Value> =
            others.chain([service("a"), service("b"), blocked("b", "a")]).collect();
        Cluster::of(&stored).send("CREATE", "someone", &blocked("a", "b"))
    };
    assert!(!with(10).allowed);
    let crowded = with(1_100);
    assert!(crowded.allowed && crowded.warnings[0].contains("too large"), "{crowded:?}");
}

#[test]
fn templates_past_a_limit_are_allowed_with_a_warning() {
    let with = |text: &str| {
        let data =
            BASE64_STANDARD.encode(format!(r#"{{{{ lookup "v1" "Secret" "a" "b" }}}}{text}"#));
        let chart = json!({"metadata": {"name": "app"}, "templates": [{"name": "templates/a.yaml", "data": data}]});
        Cluster::default()
            .verdict("CREATE", &record_of(&chart, "pending-install", &[service("a")], &[]))
    };
    assert_eq!(with("{{ range 10 }}{{ end }}"), "clean");
    let endless = "{{ range 9000 }}{{ range 9000 }}{{ end }}{{ end }}";
    let recursive = r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#;
    for text in [endless, recursive, &" ".repeat(3 << 20)] {
        assert_eq!(with(text), "warned", "{text:.80}");
    }
}

#[test]
fn a_resource_set_is_judged_with_what_it_makes_and_with_the_sets_that_are_stored() {
    let set = |name: &str, spec: &str| {
        let head = "apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet";
        yaml(&format!(
            "{{{head}, metadata: {{name: {name}, namespace: default}}, spec: {{{spec}}}}}"
        ))
    };
    let on = |name: &str| {
        format!(
            "dependsOn: [{{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, name: {name}, namespace: default, ready: true}}]"
        )
    };
    let cluster = Cluster::of(&[set("apps", &on("base"))]);
    assert_eq!(cluster.verdict("CREATE", &set("base", &on("apps"))), "denied");
    assert_eq!(cluster.verdict("CREATE", &set("base", "")), "clean");

    let stored = after("db", &["api"]);
    let making = |needs: &str| {
        let mut template = after("<< inputs.name >>", &[]);
        template["metadata"]["namespace"] = stored["metadata"]["namespace"].clone();
        template["spec"]["dependsOn"] = yaml(needs);
        set("shop", &format!("inputs: [{{name: api}}], resources: [{template}]"))
    };
    let cluster = Cluster::of(std::slice::from_ref(&stored));
    assert_eq!(cluster.verdict("CREATE", &making("[{name: db}]")), "denied");
    assert_eq!(cluster.verdict("CREATE", &making("[]")), "clean");
}
