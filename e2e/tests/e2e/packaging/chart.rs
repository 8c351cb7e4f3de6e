//! What the chart renders, held to what the module asks for and to what each engine does with it.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot::Settings;
use waitknot::admission::queries;
use waitknot_e2e::chart::{self, ENGINES, of_kind, render, template};
use waitknot_e2e::{built, has_programs, modules, program, run};

use super::{VERSION, group_of, items, parse, read, strings};

const POLICY: &str = "ClusterAdmissionPolicy";

/// The settings that the module gets under this engine.
pub fn settings(objects: &[Value]) -> Result<Value> {
    match of_kind(objects, "ConfigMap").first() {
        Some(map) => {
            Ok(serde_saphyr::from_str(map["data"]["waitknot.yaml"].as_str().unwrap_or_default())?)
        }
        None => Ok(of_kind(objects, POLICY)[0]["spec"]["settings"].clone()),
    }
}

/// Each `group resource verb` of RBAC rules, or each `group resource operation` of admission rules.
fn expand<'a>(rules: impl IntoIterator<Item = &'a Value>, actions: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    for rule in rules {
        for group in strings(&rule["apiGroups"]) {
            for resource in strings(&rule["resources"]) {
                all.extend(
                    strings(&rule[actions]).map(|action| format!("{group} {resource} {action}")),
                );
            }
        }
    }
    all
}

fn granted(objects: &[Value], role: &str) -> BTreeSet<String> {
    let roles = of_kind(objects, "ClusterRole")
        .into_iter()
        .filter(|object| object["metadata"]["name"] == role);
    expand(roles.flat_map(|role| items(&role["rules"])), "verbs")
}

fn judged<'a>(policies: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    expand(policies.into_iter().flat_map(|policy| items(&policy["spec"]["rules"])), "operations")
}

#[test]
fn the_context_and_rbac_are_exactly_what_the_module_asks_for() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for (engine, read_secrets) in
        ENGINES.into_iter().flat_map(|engine| [(engine, false), (engine, true)])
    {
        let objects = render(engine, &[&format!("readSecrets={read_secrets}")])?;
        let settings = settings(&objects)?;
        let mut wanted = queries(&Settings::default());
        wanted.retain(|query| read_secrets || query.kind != "Secret");
        assert_eq!(queries(&Settings::from_json(settings.to_string().as_bytes())?), wanted);
        assert_eq!(
            items(&settings["context"]).count(),
            wanted.len(),
            "kinds.yaml reads a kind that is never asked for"
        );

        let mut needed = BTreeSet::new();
        for query in &wanted {
            let verbs = if query.verb == "list" { &["list", "watch"][..] } else { &["get"] };
            needed.extend(
                verbs.iter().map(|verb| {
                    format!("{} {} {verb}", group_of(&query.api_version), query.resource)
                }),
            );
        }
        needed.extend(
            (engine == "kubewarden")
                .then(|| "authorization.k8s.io subjectaccessreviews create".into()),
        );
        assert_eq!(granted(&objects, "waitknot"), needed, "{engine}");

        for policy in of_kind(&objects, POLICY) {
            assert_eq!(policy["spec"]["settings"], settings);
            assert_eq!(policy["spec"]["contextAwareResources"], settings["context"]);
        }
    }
    Ok(())
}

#[test]
fn the_metadata_matches_what_the_policies_without_a_selector_match() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects = render(
        "kubewarden",
        &["policies.resourcesets=true,policies.helm=false,policies.webhooks=false"],
    )?;
    let metadata = parse("policies/admission/metadata.yml")?;
    assert_eq!(expand(items(&metadata["rules"]), "operations"), judged(of_kind(&objects, POLICY)));
    Ok(())
}

#[test]
fn no_policy_can_wedge_a_cluster() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects = render("kubewarden", &["excludedNamespaces={kube-system}"])?;
    let policies = of_kind(&objects, POLICY);
    assert_eq!(policies.len(), 4);
    for spec in policies.iter().map(|policy| &policy["spec"]) {
        assert_eq!([&spec["mode"], &spec["failurePolicy"]], ["monitor", "Ignore"]);
        assert_eq!(spec["timeoutSeconds"], 10);
        assert_eq!(spec["settings"]["serviceAccount"], "kubewarden/waitknot");
        // The controller drops matchLabels.
        let excluded = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system"]});
        assert_eq!(spec["namespaceSelector"], json!({"matchExpressions": [excluded]}));
        if spec["rules"][0]["resources"] == json!(["secrets"]) {
            assert_eq!(spec["objectSelector"], json!({"matchLabels": {"owner": "helm"}}));
        }
    }
    let requests = judged(policies);
    assert!(
        !requests
            .iter()
            .any(|request| [" pods", " leases", "*"].iter().any(|word| request.contains(word)))
    );
    assert!(requests.iter().filter(|request| request.contains("secrets")).eq([" secrets CREATE"]));
    Ok(())
}

#[test]
fn an_audit_can_list_what_it_judges_and_a_missing_ecosystem_spoils_no_other() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects = render("kubewarden", &[])?;
    let mut audited = of_kind(&objects, POLICY);
    audited.retain(|policy| policy["spec"]["backgroundAudit"] == true);
    let lists = judged(audited.clone())
        .into_iter()
        .filter_map(|r| Some(format!("{}list", r.strip_suffix("CREATE")?)));
    assert_eq!(granted(&objects, "waitknot-audit"), lists.collect());
    assert!(granted(&objects, "waitknot-audit").iter().all(|grant| !grant.contains("secrets")));

    for policy in audited {
        let is_built_in = |group: &str| !group.contains('.') || group.ends_with(".k8s.io");
        // The scanner passes over a rule without CREATE.
        let is_audited = |rule: &&Value| strings(&rule["operations"]).any(|one| one == "CREATE");
        let rules = items(&policy["spec"]["rules"]).filter(is_audited);
        let groups = rules.flat_map(|rule| strings(&rule["apiGroups"]));
        assert_eq!(
            groups.map(is_built_in).collect::<BTreeSet<_>>().len(),
            1,
            "{}",
            policy["metadata"]
        );
    }
    Ok(())
}

#[test]
fn one_value_turns_monitoring_into_enforcement() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let (monitor, enforce) = (render("kubewarden", &[])?, render("kubewarden", &["mode=enforce"])?);
    for (before, after) in of_kind(&monitor, POLICY).into_iter().zip(of_kind(&enforce, POLICY)) {
        assert_eq!([&before["spec"]["mode"], &after["spec"]["mode"]], ["monitor", "protect"]);
        // Under one name, Kubewarden would refuse the way back.
        assert_ne!(before["metadata"]["name"], after["metadata"]["name"]);
    }
    for (mode, on_denial) in [("mode=monitor", "warn"), ("mode=enforce", "deny")] {
        let objects = render("gatekeeper", &[mode])?;
        let actions = of_kind(&objects, "Waitknot").into_iter().map(|constraint| {
            let spec = &constraint["spec"];
            let action = spec
                .pointer("/scopedEnforcementActions/0/action")
                .unwrap_or(&spec["enforcementAction"]);
            json!([spec["parameters"]["level"], action])
        });
        let each = [json!(["deny", on_denial]), json!(["warn", "warn"]), json!(["deny", "deny"])];
        assert_eq!(actions.collect::<Vec<_>>(), [each.clone(), each].concat());
    }
    Ok(())
}

#[test]
fn gatekeeper_can_reach_and_trust_the_provider() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects = render("gatekeeper", &[])?;
    let one = |kind| of_kind(&objects, kind)[0];
    let provider = &one("Provider")["spec"];
    assert_eq!(provider["url"], "https://waitknot.gatekeeper-system.svc:8443/validate");
    assert_eq!(provider["caBundle"], one("Secret")["data"]["ca.crt"]);
    // None expires at once, and Gatekeeper's own webhook has three seconds.
    assert_eq!(provider["timeout"], 2);
    let source = &one("ConstraintTemplate")["spec"]["targets"][0]["code"][0]["source"];
    assert_eq!(*source, json!({"version": "v1", "rego": read("policies/gatekeeper/shim.rego")?}));

    let help = run(Command::new(built("waitknot")?).args(["serve", "--help"]))?;
    let arguments = &one("Deployment")["spec"]["template"]["spec"]["containers"][0]["args"];
    for (flag, _) in strings(arguments).filter_map(|argument| argument.split_once('=')) {
        assert!(help.contains(&format!("{flag} ")), "waitknot serve has no {flag}");
    }
    Ok(())
}

#[test]
fn the_provider_listens_on_both_families_and_answers_before_gatekeeper_gives_up() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for (seconds, deadline) in [(1, "--deadline-ms=800"), (29, "--deadline-ms=28800")] {
        let objects = render("gatekeeper", &[&format!("gatekeeper.timeoutSeconds={seconds}")])?;
        assert_eq!(of_kind(&objects, "Provider")[0]["spec"]["timeout"], seconds);
        let arguments = &of_kind(&objects, "Deployment")[0]["spec"]["template"]["spec"]["containers"]
            [0]["args"];
        for wanted in [deadline, "--listen=[::]:8443", "--health-listen=[::]:8080"] {
            assert!(
                strings(arguments).any(|argument| argument == wanted),
                "{arguments} lacks {wanted}"
            );
        }
    }
    Ok(())
}

#[test]
fn no_constraint_matches_every_kind_or_every_secret() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let nothing = "policies.flux=false,policies.workloads=false,policies.webhooks=false";
    for (values, matches_anything) in
        [(&["enforcedNamespaces={staging}"][..], true), (&[nothing, "policies.helm=false"], false)]
    {
        for matched in
            of_kind(&render("gatekeeper", values)?, "Waitknot").iter().map(|c| &c["spec"]["match"])
        {
            let kinds: Vec<_> =
                items(&matched["kinds"]).flat_map(|group| strings(&group["kinds"])).collect();
            assert!(
                !kinds.is_empty() && !["*", "Pod", "Lease"].iter().any(|kind| kinds.contains(kind))
            );
            assert_eq!(kinds != ["Nothing"], matches_anything);
            assert!(
                !kinds.contains(&"Secret")
                    || matched["labelSelector"]["matchLabels"]["owner"] == "helm"
            );
        }
    }
    Ok(())
}

#[test]
fn another_api_version_is_both_read_and_granted() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let objects =
        render("kubewarden", &["apiVersions.HelmRelease=helm.toolkit.fluxcd.io/v2beta2"])?;
    let flux = of_kind(&objects, POLICY)
        .into_iter()
        .find(|p| p["metadata"]["name"] == "waitknot-flux-monitor")
        .unwrap();
    let kind = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2beta2", "kind": "HelmRelease"});
    assert_eq!(
        [&flux["spec"]["contextAwareResources"][0], &flux["spec"]["settings"]["context"][0]],
        [&kind, &kind]
    );
    assert_eq!(flux["spec"]["rules"][0]["apiVersions"], json!(["v2beta2"]));
    Ok(())
}

#[test]
fn a_custom_resource_is_both_read_and_granted() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    // Neither plural can be guessed, and YAML would read a bare No as false.
    for (engine, kind, resource) in [("gatekeeper", "Redis", "redis"), ("kubewarden", "No", "on")] {
        let fields = [
            "apiVersion=example.org/v1".to_owned(),
            format!("kind={kind}"),
            format!("resource={resource}"),
        ];
        let objects = render(
            engine,
            &[&fields.map(|field| format!("customResources[0].{field}")).join(",")],
        )?;
        let asked = queries(&Settings::from_json(settings(&objects)?.to_string().as_bytes())?);
        assert!(
            asked
                .iter()
                .any(|query| (&*query.kind, &*query.resource, query.verb)
                    == (kind, resource, "list"))
        );
        assert!(granted(&objects, "waitknot").contains(&format!("example.org {resource} watch")));
        for policy in of_kind(&objects, POLICY) {
            let last = items(&policy["spec"]["contextAwareResources"]).last();
            assert_eq!(last, Some(&json!({"apiVersion": "example.org/v1", "kind": kind})));
        }
    }
    Ok(())
}

#[test]
fn bad_values_are_refused_by_name() {
    if !has_programs(&["helm"]) {
        return;
    }
    for (engine, value, named) in [
        ("kubewarden", "registry=", "kubewarden.module"),
        ("kubewarden", "registry=https://example.org", "registry"),
        ("kubewarden", "mode=protect", "mode"),
        ("kubewarden", "policies.fluxx=true", "fluxx"),
        ("kubewarden", "kubewarden.timeoutSeconds=31", "timeoutSeconds"),
        ("kubewarden", "settings.clusterDomian=cluster.local", "clusterDomian"),
        ("kubewarden", "settings.serviceAccount=a/b", "settings.serviceAccount"),
        ("kubewarden", "apiVersions.Pod=v1", "apiVersions.Pod"),
        ("kubewarden", "apiVersions.HelmRelease=apps/v1", "apiVersions.HelmRelease"),
        ("kubewarden", "kubewarden.server.insecureSources={http://registry}", "insecureSources"),
        (
            "kubewarden",
            "kubewarden.server.sourceAuthorities.registry={ca.pem}",
            "sourceAuthorities",
        ),
        (
            "kubewarden",
            "kubewarden.server.env[0].name=KUBEWARDEN_POLICY_TIMEOUT",
            "kubewarden.timeoutSeconds",
        ),
        (
            "kubewarden",
            "kubewarden.policyServer=default,kubewarden.server.imagePullSecret=a",
            "server.imagePullSecret",
        ),
        (
            "kubewarden",
            "kubewarden.serviceAccount=a,kubewarden.server.accountPullSecrets[0].name=a",
            "PullSecrets",
        ),
        ("gatekeeper", "registry=", "gatekeeper.image"),
        ("gatekeeper", "gatekeeper.timeoutSeconds=0", "timeoutSeconds"),
        ("gatekeeper", "gatekeeper.tls.existingSecret=mine", "gatekeeper.tls.caBundle"),
        ("gatekeeper", "gatekeeper.namespace=elsewhere", "--namespace elsewhere"),
    ] {
        let error = template(engine, &[value]).expect_err(value).to_string();
        assert!(
            error.split_once("Error:").is_some_and(|(_, message)| message.contains(named)),
            "{error}"
        );
    }
}

#[test]
fn the_chart_is_clean_under_helm_lint_and_every_rule() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for engine in ENGINES {
        let (namespace, values) =
            (chart::namespace(engine), format!("engine={engine},registry=localhost:5000"));
        let arguments = ["--namespace", namespace, "--set", &values];
        run(program("helm")?.args(["lint", "--strict"]).arg(chart::folder()).args(arguments))?;

        let mut check = Command::new(built("waitknot")?);
        check
            .args(["check", "--wait", "--verbose", "--format=json"])
            .arg(chart::folder())
            .args(arguments);
        let report: Value = serde_json::from_str(&run(&mut check)?)?;
        assert_eq!(report["findings"], json!([]), "{engine}");
        assert!(!report["gaps"].to_string().contains("render"), "{engine}: {}", report["gaps"]);
    }
    Ok(())
}

#[test]
fn everything_has_one_version() -> Result<()> {
    let chart = parse("policies/chart/Chart.yaml")?;
    assert_eq!([&chart["version"], &chart["appVersion"]], [VERSION, VERSION]);
    for module in modules()? {
        let metadata = parse(&format!("policies/{module}/metadata.yml"))?;
        assert_eq!(metadata["annotations"]["io.kubewarden.policy.version"], VERSION, "{module}");
    }
    Ok(())
}

#[test]
fn chosen_namespaces_are_enforced_while_all_are_monitored() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let chosen = "enforcedNamespaces={staging}";
    let selectors = |values: &[&str], mode: &str| -> Result<Vec<Value>> {
        let objects = render("kubewarden", values)?;
        let policies =
            of_kind(&objects, POLICY).into_iter().filter(|one| one["spec"]["mode"] == mode);
        Ok(policies
            .map(|one| one["spec"]["namespaceSelector"]["matchExpressions"].clone())
            .collect())
    };
    let staging =
        json!([{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["staging"]}]);
    assert_eq!(selectors(&[chosen], "protect")?, vec![staging; 3]);
    assert_eq!(selectors(&[chosen], "monitor")?, vec![Value::Null; 4]);
    assert_eq!(selectors(&[chosen, "mode=enforce"], "protect")?, vec![Value::Null; 4]);
    assert!(selectors(&[], "protect")?.is_empty());

    let denying = |values: &[&str]| -> Result<Vec<Value>> {
        let objects = render("gatekeeper", values)?;
        let specs = of_kind(&objects, "Waitknot").into_iter().map(|one| &one["spec"]);
        let live = specs.filter(|spec| spec["match"]["kinds"][0]["kinds"][0] != "Nothing");
        let denying = live.filter(|spec| {
            spec["enforcementAction"] == "deny"
                || spec["scopedEnforcementActions"][0]["action"] == "deny"
        });
        Ok(denying.map(|spec| spec["match"]["namespaces"].clone()).collect())
    };
    assert_eq!(denying(&[chosen])?, [json!(["staging"]), json!(["staging"])]);
    assert_eq!(denying(&[chosen, "mode=enforce"])?, [Value::Null, Value::Null]);
    assert!(denying(&[])?.is_empty());
    Ok(())
}
