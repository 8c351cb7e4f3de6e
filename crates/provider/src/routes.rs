//! The provider's routes, and Gatekeeper's external-data protocol.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Judge, Metrics};

/// The API server accepts 3 MiB. A review holds an object twice, and quoting it as a key adds more.
const MOST_BYTES: usize = 12 << 20;
/// The shim sends one.
const MOST_KEYS: usize = 64;

pub type Reply = Response<Full<Bytes>>;

#[derive(Deserialize)]
struct ProviderRequest {
    request: Keys,
}

#[derive(Deserialize)]
struct Keys {
    #[serde(default)]
    keys: Vec<String>,
}

/// A status, its label in the metrics, and fixed words: a parser's own could quote the body.
struct Refusal(StatusCode, &'static str, &'static str);

pub async fn validate(request: Request<Incoming>, judge: &Arc<Judge>, deadline: Duration, metrics: &Metrics) -> Reply {
    let deadline = Instant::now() + deadline;
    match keys(request).await {
        Ok(keys) => {
            let mut items = Vec::new();
            for key in keys {
                // Gatekeeper caches under the key that comes back, so the second constraint costs no second run.
                items.push(json!({"value": judge.judge(&key, deadline).await, "key": key}));
            }
            provider_response(StatusCode::OK, &json!({"idempotent": true, "items": items}))
        }
        Err(Refusal(status, reason, words)) => {
            metrics.count_refusal(reason);
            provider_response(status, &json!({"systemError": words}))
        }
    }
}

async fn keys(request: Request<Incoming>) -> Result<Vec<String>, Refusal> {
    const TOO_LARGE: Refusal = Refusal(StatusCode::PAYLOAD_TOO_LARGE, "size", "the request is too large");
    const MALFORMED: Refusal = Refusal(StatusCode::BAD_REQUEST, "malformed", "the body is not a ProviderRequest");
    if request.uri().path() != "/validate" {
        return Err(Refusal(StatusCode::NOT_FOUND, "route", "the only route is POST /validate"));
    }
    if request.method() != Method::POST {
        return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, "route", "the only route is POST /validate"));
    }
    let body = Limited::new(request.into_body(), MOST_BYTES).collect().await;
    let body = body.map_err(|error| if error.is::<LengthLimitError>() { TOO_LARGE } else { MALFORMED })?;
    let keys = serde_json::from_slice::<ProviderRequest>(&body.to_bytes()).map_err(|_| MALFORMED)?.request.keys;
    if keys.len() > MOST_KEYS { Err(TOO_LARGE) } else { Ok(keys) }
}

fn provider_response(status: StatusCode, response: &Value) -> Reply {
    let body =
        json!({"apiVersion": "externaldata.gatekeeper.sh/v1beta1", "kind": "ProviderResponse", "response": response});
    reply(status, "application/json", body.to_string())
}

pub fn health(request: &Request<Incoming>, is_ready: bool, metrics: &Metrics) -> Reply {
    let text = |status, words: &str| reply(status, "text/plain; charset=utf-8", format!("{words}\n"));
    match request.uri().path() {
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => {
            text(StatusCode::METHOD_NOT_ALLOWED, "use GET")
        }
        "/healthz" => text(StatusCode::OK, "ok"),
        "/readyz" if is_ready => text(StatusCode::OK, "ok"),
        "/readyz" => text(StatusCode::SERVICE_UNAVAILABLE, "starting or stopping"),
        "/metrics" => {
            reply(StatusCode::OK, "application/openmetrics-text; version=1.0.0; charset=utf-8", metrics.text())
        }
        _ => text(StatusCode::NOT_FOUND, "the routes are /healthz, /readyz and /metrics"),
    }
}

fn reply(status: StatusCode, content_type: &'static str, body: String) -> Reply {
    let mut reply = Response::new(Full::from(body));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}
