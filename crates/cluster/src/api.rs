//! Discovery, lists and gets. Every request here is a GET.

use std::fmt;
use std::time::Duration;

use hyper::http;
use kube::Client;
use kube::api::{GetParams, ListParams};
use kube::core::{ApiResource, Request};
use serde_json::Value;
pub use waitknot_object::kinds::Detail;

/// An API server gives up on a request after a minute. A list that needs a dead conversion webhook takes that long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// Annotations that repeat a whole object, a Secret's data included.
const COPIES: [&str; 2] =
    ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"];

/// Why a request brought nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// RBAC does not allow it.
    Forbidden,
    /// There is no such object, kind or group.
    NotFound,
    /// The server did not answer in time.
    TimedOut,
    /// The server would not give this one thing.
    Refused(String),
    /// The server cannot be reached, or does not know the user.
    Disconnected(String),
}

/// A kind, as the cluster serves it.
#[derive(Clone)]
pub struct Resource {
    /// Its group, version, kind and plural.
    pub names: ApiResource,
    /// Whether its objects are in namespaces.
    pub is_namespaced: bool,
    /// As kubectl takes them.
    pub short_names: Vec<String>,
}

/// Each API group's versions, as `apiVersion`s with the preferred one first.
pub async fn api_versions(client: &Client) -> Result<Vec<String>, Failure> {
    let groups = send(client, http::Request::get("/apis").body(Vec::new())).await?;
    let versions = items(&groups["groups"]).iter().flat_map(|group| items(&group["versions"]));
    Ok(["v1"]
        .into_iter()
        .chain(versions.filter_map(|found| found["groupVersion"].as_str()))
        .map(Into::into)
        .collect())
}

/// The kinds of one `apiVersion`.
pub async fn resources(client: &Client, api_version: &str) -> Result<Vec<Resource>, Failure> {
    let (group, version) = split(api_version);
    let path = format!("/{}/{api_version}", if group.is_empty() { "api" } else { "apis" });
    let list = send(client, http::Request::get(path).body(Vec::new())).await?;
    let resource = |found: &Value| {
        let names = ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: found["kind"].as_str()?.into(),
            plural: found["name"].as_str().filter(|name| !name.contains('/'))?.into(),
        };
        let short_names =
            items(&found["shortNames"]).iter().filter_map(Value::as_str).map(Into::into).collect();
        Some(Resource { names, is_namespaced: found["namespaced"] == true, short_names })
    };
    Ok(items(&list["resources"]).iter().filter_map(resource).collect())
}

/// The group and the version. The core group is empty.
pub fn split(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl Resource {
    /// How many objects to ask for at a time.
    pub fn page_size(&self, detail: Detail) -> u32 {
        // One CRD's schema can take a megabyte.
        if self.names.group == "apiextensions.k8s.io" && detail == Detail::Full { 20 } else { 500 }
    }

    /// Hands over the objects page by page, so that the caller can trim them before more arrive.
    pub async fn list(
        &self,
        client: &Client,
        namespace: Option<&str>,
        fields: Option<&str>,
        detail: Detail,
        mut receive: impl FnMut(Value),
    ) -> Result<(), Failure> {
        let (collection, mut params) =
            (self.collection(namespace)?, ListParams::default().limit(self.page_size(detail)));
        params.field_selector = fields.map(str::to_owned);
        loop {
            let request = match detail {
                Detail::Full => collection.list(&params),
                Detail::Metadata => collection.list_metadata(&params),
            };
            let mut page = send(client, request).await?;
            if let Some(Value::Array(objects)) = page.get_mut("items").map(Value::take) {
                objects.into_iter().map(|object| self.typed(object)).for_each(&mut receive);
            }
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(token) => params.continue_token = Some(token.to_owned()),
            }
        }
    }

    /// One object, by its name.
    pub async fn get(
        &self,
        client: &Client,
        namespace: Option<&str>,
        name: &str,
        detail: Detail,
    ) -> Result<Value, Failure> {
        let (collection, name, params) =
            (self.collection(namespace)?, path_segment(name)?, GetParams::default());
        let request = match detail {
            Detail::Full => collection.get(name, &params),
            Detail::Metadata => collection.get_metadata(name, &params),
        };
        Ok(self.typed(send(client, request).await?))
    }

    /// Like [`get`](Self::get), for a user who may list and not get.
    pub async fn list_one(
        &self,
        client: &Client,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Value>, Failure> {
        let params =
            ListParams::default().fields(&format!("metadata.name={}", path_segment(name)?));
        let mut list = send(client, self.collection(namespace)?.list(&params)).await?;
        Ok(list.pointer_mut("/items/0").map(|object| self.typed(object.take())))
    }

    fn collection(&self, namespace: Option<&str>) -> Result<Request, Failure> {
        let namespace = namespace.filter(|_| self.is_namespaced).map(path_segment).transpose()?;
        Ok(Request::new(<kube::core::DynamicObject as kube::Resource>::url_path(
            &self.names,
            namespace,
        )))
    }

    /// Items of built-in kinds come without their type, and metadata comes as a type of its own.
    fn typed(&self, mut object: Value) -> Value {
        if let Some(fields) = object.as_object_mut() {
            fields.insert("apiVersion".into(), self.names.api_version.as_str().into());
            fields.insert("kind".into(), self.names.kind.as_str().into());
        }
        drop_bookkeeping(&mut object);
        object
    }
}

/// Removes `managedFields` and the annotations that copy the object.
pub fn drop_bookkeeping(object: &mut Value) {
    remove(object, "/metadata", "managedFields");
    COPIES.iter().for_each(|key| remove(object, "/metadata/annotations", key));
}

/// Removes a key from the map at the JSON pointer `parent`, if it is there.
pub fn remove(object: &mut Value, parent: &str, key: &str) {
    if let Some(Value::Object(fields)) = object.pointer_mut(parent) {
        fields.remove(key);
    }
}

/// Names come from users' manifests, and must not be able to turn a URL into another one.
pub(crate) fn path_segment(name: &str) -> Result<&str, Failure> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
    if is_plain { Ok(name) } else { Err(Failure::Refused("no object can have that name".into())) }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

async fn send(
    client: &Client,
    request: Result<http::Request<Vec<u8>>, impl fmt::Display>,
) -> Result<Value, Failure> {
    let request = request.map_err(|error| Failure::Refused(error.to_string()))?;
    Ok(tokio::time::timeout(REQUEST_TIMEOUT, client.request(request))
        .await
        .map_err(|_| Failure::TimedOut)??)
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                401 => Self::Disconnected("it does not accept the credentials".into()),
                403 => Self::Forbidden,
                404 => Self::NotFound,
                _ => Self::Refused(status.message.lines().next().unwrap_or_default().into()),
            },
            // The parser's text may quote what it read.
            kube::Error::SerdeError(_) => Self::Refused("the answer is malformed".into()),
            other => Self::Disconnected(cause(&other.into())),
        }
    }
}

fn cause(error: &anyhow::Error) -> String {
    match error.chain().find_map(|link| link.downcast_ref()) {
        Some(failed_login) => crate::login::describe(failed_login),
        None => error.root_cause().to_string(),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Forbidden => "forbidden",
            Self::NotFound => "not found",
            Self::TimedOut => "no answer in time",
            Self::Refused(cause) | Self::Disconnected(cause) => cause,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::path_segment;

    #[test]
    fn a_name_stays_one_segment_of_a_path() {
        assert!(path_segment("sh.helm.release.v1.web.v2").is_ok());
        for name in ["", "..", "a/b", "a?watch=1", "a%2Fb", "a#b", "a b", "${NAME}"] {
            assert!(path_segment(name).is_err(), "{name}");
        }
    }
}
