//! The parts of an admission request that the policy reads.

use serde_json::Value;
use waitknot_object::{Json, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    /// A stored object, sent again by an audit.
    Audit,
}

impl Operation {
    /// `None` for one that is never judged, such as CONNECT, and for what is no request.
    pub fn of(request: &Value) -> Option<Self> {
        match (request.text("operation"), request.text("userInfo.username")) {
            _ if !request.is_object() => None,
            (Some("UPDATE"), _) => Some(Self::Update),
            (Some("DELETE"), _) => Some(Self::Delete),
            (Some("CREATE"), Some(_)) => Some(Self::Create),
            (Some("CREATE") | None, _) => Some(Self::Audit),
            _ => None,
        }
    }
}

pub(super) struct Request {
    pub operation: Operation,
    /// For a delete, the object that goes.
    pub object: Object,
    pub old: Option<Object>,
}

impl Request {
    /// `None` for a request that changes no object's own fields. An error says what is wrong with it.
    pub fn new(mut request: Value) -> Result<Option<Self>, &'static str> {
        const UNREADABLE: &str = "the request holds no object";
        if !request.is_object() {
            return Err(UNREADABLE);
        }
        let Some(operation) = Operation::of(&request) else { return Ok(None) };
        let (mut new, old) = (request["object"].take(), request["oldObject"].take());
        // The API server keeps the stored status through an update, and drops the one sent with a create.
        if let Some(fields) = new.as_object_mut() {
            match operation {
                Operation::Update if !old["status"].is_null() => {
                    drop(fields.insert("status".into(), old["status"].clone()))
                }
                Operation::Create => drop(fields.remove("status")),
                _ => {}
            }
        }
        let old = stored(old, &request);
        let object =
            if operation == Operation::Delete { old.clone() } else { stored(new, &request) };
        Ok(Some(Self { operation, object: object.ok_or(UNREADABLE)?, old }))
    }
}

fn stored(mut json: Value, request: &Value) -> Option<Object> {
    let fields = json.as_object_mut()?;
    if let (Some(version), Some(kind)) = (request.text("kind.version"), request.text("kind.kind")) {
        let api_version = request
            .text("kind.group")
            .map_or_else(|| version.to_owned(), |group| format!("{group}/{version}"));
        fields.entry("apiVersion").or_insert(api_version.into());
        fields.entry("kind").or_insert(kind.into());
    }
    let mut object = Object::new(json)?;
    object.stored = true;
    Some(object.defaulted_to(request.text("namespace").unwrap_or("default")))
}
