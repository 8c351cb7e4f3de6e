//! The provider's routes, and Gatekeeper's external-data protocol.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;

use super::body::{BodyError, Budget, Reservation};
use super::connections::Progress;
use super::verdict::Verdict;
use super::{Judge, Metrics};

/// The shim sends one.
const MOST_KEYS: usize = 64;

const TOO_LARGE: Refusal =
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, "size", "the request is too large");
const MALFORMED: Refusal =
    Refusal(StatusCode::BAD_REQUEST, "malformed", "the body is not a ProviderRequest");
const BUSY: Refusal =
    Refusal(StatusCode::SERVICE_UNAVAILABLE, "busy", "there are too many large requests");
const INCOMPLETE: Refusal =
    Refusal(StatusCode::REQUEST_TIMEOUT, "incomplete", "the body did not arrive in time");

pub type Reply = Response<Full<Bytes>>;

/// Answers `POST /validate`.
pub struct Validator {
    pub judge: Arc<Judge>,
    pub budget: Budget,
    pub deadline: Duration,
    pub metrics: Arc<Metrics>,
}

#[derive(Deserialize)]
struct ProviderRequest<K> {
    request: Keys<K>,
}

#[derive(Deserialize)]
struct Keys<K> {
    #[serde(default = "Vec::new")]
    keys: Vec<K>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProviderResponse<R> {
    api_version: &'static str,
    kind: &'static str,
    response: R,
}

#[derive(Serialize)]
struct Items {
    idempotent: bool,
    items: Vec<Item>,
}

/// Gatekeeper caches under the key that comes back, so the second constraint costs no second run.
#[derive(Serialize)]
struct Item {
    key: String,
    value: Verdict,
}

/// A reply is as large as its request, so it keeps the reservation until it has been sent.
struct Reserved {
    bytes: Vec<u8>,
    _reservation: Reservation,
}

/// A status, its label in the metrics, and fixed words: a parser's own could quote the body.
struct Refusal(StatusCode, &'static str, &'static str);

impl Validator {
    pub async fn validate(&self, request: Request<Incoming>, progress: &Progress) -> Reply {
        let deadline = Instant::now() + self.deadline;
        match self.keys(request, deadline).await {
            Ok((keys, reservation)) => {
                progress.set_received();
                let mut items = Vec::new();
                for key in keys {
                    items.push(Item { value: self.judge.judge(&key, deadline).await, key });
                }
                provider_response(StatusCode::OK, Items { idempotent: true, items }, reservation)
            }
            Err(Refusal(status, reason, words)) => {
                self.metrics.count_refusal(reason);
                provider_response(status, json!({"systemError": words}), None)
            }
        }
    }

    async fn keys(
        &self,
        request: Request<Incoming>,
        deadline: Instant,
    ) -> Result<(Vec<String>, Reservation), Refusal> {
        if request.uri().path() != "/validate" {
            return Err(Refusal(
                StatusCode::NOT_FOUND,
                "route",
                "the only route is POST /validate",
            ));
        }
        if request.method() != Method::POST {
            return Err(Refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                "route",
                "the only route is POST /validate",
            ));
        }
        let (body, reservation) =
            self.budget.read(request.into_body(), deadline).await.map_err(|error| match error {
                BodyError::TooLarge => TOO_LARGE,
                BodyError::Busy => BUSY,
                BodyError::Incomplete => INCOMPLETE,
            })?;
        // Counted before they are kept: millions of empty keys would take eight times the body's size.
        if parse::<IgnoredAny>(&body)?.len() > MOST_KEYS {
            return Err(TOO_LARGE);
        }
        Ok((parse(&body)?, reservation))
    }
}

fn parse<K: DeserializeOwned>(body: &[u8]) -> Result<Vec<K>, Refusal> {
    Ok(serde_json::from_slice::<ProviderRequest<K>>(body).map_err(|_| MALFORMED)?.request.keys)
}

fn provider_response(
    status: StatusCode,
    response: impl Serialize,
    reservation: Reservation,
) -> Reply {
    let body = ProviderResponse {
        api_version: "externaldata.gatekeeper.sh/v1beta1",
        kind: "ProviderResponse",
        response,
    };
    // Strings and lists always serialize.
    let bytes = serde_json::to_vec(&body).unwrap_or_default();
    reply(
        status,
        "application/json",
        Bytes::from_owner(Reserved { bytes, _reservation: reservation }),
    )
}

impl AsRef<[u8]> for Reserved {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub fn health(request: &Request<Incoming>, is_ready: bool, metrics: &Metrics) -> Reply {
    let text =
        |status, words: &str| reply(status, "text/plain; charset=utf-8", format!("{words}\n"));
    match request.uri().path() {
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => {
            text(StatusCode::METHOD_NOT_ALLOWED, "use GET")
        }
        "/healthz" => text(StatusCode::OK, "ok"),
        "/readyz" if is_ready => text(StatusCode::OK, "ok"),
        "/readyz" => text(StatusCode::SERVICE_UNAVAILABLE, "starting or stopping"),
        "/metrics" => reply(
            StatusCode::OK,
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            metrics.text(),
        ),
        _ => text(StatusCode::NOT_FOUND, "the routes are /healthz, /readyz and /metrics"),
    }
}

fn reply(status: StatusCode, content_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}
