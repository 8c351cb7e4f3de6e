//! A webhook's `matchConditions`, in CEL. What cannot be evaluated is unknown.

use serde_json::{Value, json};
use waitknot_object::Json;
use waitknot_object::pod::Pod;
use waitknot_object::selector::all;

use super::matching::Attributes;

/// Longer or deeper expressions are left unknown, to keep a decision quick and a module's stack small.
const LONGEST: usize = 2_000;
const DEEPEST: u16 = 32;
/// A chain of operators nests as deeply as it is long. Commas count too, because loops run over lists.
const MOST_OPERATORS: usize = 128;
/// Each loop multiplies the work of those within it.
const MOST_LOOPS: usize = 2;
const LOOPS: [&str; 6] = ["all", "exists", "exists_one", "existsOne", "map", "filter"];
/// Fields that the API server does not default, so that a manifest shows whether a request has them.
const NEVER_DEFAULTED: [&str; 6] = [
    "object.metadata.labels",
    "object.metadata.annotations",
    "object.spec.hostNetwork",
    "object.spec.nodeName",
    "object.spec.priorityClassName",
    "object.spec.runtimeClassName",
];

pub(super) fn hold(webhook: &Value, request: &Attributes) -> Option<bool> {
    let conditions = webhook.items("matchConditions");
    if conditions.is_empty() {
        return Some(true);
    }
    // What is left out here, such as `authorizer` or a person's name, is an error to read, and so unknown.
    let mut context = cel::Context::default();
    context.add_variable("request", review(request)).ok()?;
    context.add_variable("oldObject", Value::Null).ok()?;
    if let Some(object) = object(request) {
        context.add_variable("object", object).ok()?;
    }
    all(conditions.iter().map(|condition| evaluate(condition.text("expression")?, &context)))
}

fn evaluate(expression: &str, context: &cel::Context<'_, '_>) -> Option<bool> {
    let is_decidable = |argument: &str| {
        NEVER_DEFAULTED.iter().any(|field| argument.trim_start().starts_with(field))
    };
    if !is_cheap(expression) || !expression.split("has(").skip(1).all(is_decidable) {
        return None;
    }
    let parsed =
        cel::parser::PrattParser::new().max_recursion_depth(DEEPEST).parse(expression).ok()?;
    match context.resolve(&parsed).ok()? {
        cel::Value::Bool(holds) => Some(holds),
        _ => None,
    }
}

fn is_cheap(expression: &str) -> bool {
    let is_loop = |before: &&str| LOOPS.iter().any(|name| before.trim_end().ends_with(name));
    expression.len() <= LONGEST
        && expression.bytes().filter(|byte| b"+-*/%.,[!?<>=".contains(byte)).count()
            <= MOST_OPERATORS
        && expression.split('(').filter(is_loop).count() <= MOST_LOOPS
}

fn review(request: &Attributes) -> Value {
    let resource =
        json!({"group": request.group, "version": request.version, "resource": request.resource});
    let mut review = json!({"operation": request.operation, "resource": resource, "requestResource": resource, "dryRun": false});
    // The API server leaves empty fields out.
    for (key, value) in [("namespace", &*request.namespace), ("subResource", request.subresource)] {
        if !value.is_empty() {
            review[key] = value.into();
        }
    }
    if let Some(object) = &request.object {
        let kind = if request.is_from_template { "Pod" } else { object.kind() };
        review["kind"] = json!({"group": request.group, "version": request.version, "kind": kind});
        if request.is_from_template {
            let controller =
                if object.kind() == "Deployment" { "replicaset" } else { object.kind() };
            let controller = match controller {
                "DaemonSet" => "daemon-set".to_owned(),
                "CronJob" => "job".to_owned(),
                other => other.to_lowercase(),
            };
            review["userInfo"] = json!({
                "username": format!("system:serviceaccount:kube-system:{controller}-controller"),
                "groups": ["system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated"],
            });
        } else {
            review["name"] = object.name().into();
        }
    }
    review
}

fn object(request: &Attributes) -> Option<Value> {
    let source = request.object.as_ref()?;
    let (metadata, mut object) = match Pod::of(source) {
        Some(pod) if request.is_from_template => (
            pod.metadata,
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {}, "spec": pod.spec}),
        ),
        _ => (source.at("metadata"), source.json().clone()),
    };
    let fields = object["metadata"].as_object_mut()?;
    fields.extend(
        metadata
            .get("annotations")
            .map(|annotations| ("annotations".to_owned(), annotations.clone())),
    );
    fields.extend(
        (!request.labels.known.is_empty())
            .then(|| ("labels".to_owned(), json!(request.labels.known))),
    );
    fields.extend(
        (!request.namespace.is_empty())
            .then(|| ("namespace".to_owned(), request.namespace.as_str().into())),
    );
    Some(object)
}
