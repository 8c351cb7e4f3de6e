//! Policy settings and `waitknot.yaml`, which share one schema.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use waitknot_object::{Error, read_values};

use crate::catalog::{self, Catalog, Entry, Need};
use crate::diagnostic::{Rule, Severity};

const KEYS: &str = "clusterDomain, provided, rules, catalog, exclude, ignore, sources, plugins, context, serviceAccount, auditLevel and redactOtherNamespaces";

/// What the user knows and wants. The default assumes nothing.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) cluster_domains: Vec<String>,
    pub(crate) provided: Vec<Need>,
    /// `None` switches a rule off.
    pub(crate) rules: BTreeMap<Rule, Option<Severity>>,
    catalog: Vec<Entry>,
    exclude: Vec<String>,
    ignore: Vec<Ignore>,
    sources: BTreeMap<String, String>,
    plugins: BTreeMap<String, Plugin>,
    /// The kinds that the policy may read. `None` is all that it knows.
    pub(crate) context: Option<Vec<ContextKind>>,
    /// The namespace and name of the account that the policy's host reads as.
    pub(crate) service_account: Option<(String, String)>,
    /// The least severity that fails an audit.
    pub(crate) audit_level: Option<Severity>,
    pub(crate) redact_other_namespaces: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ContextKind {
    pub api_version: String,
    pub kind: String,
    /// The plural name that RBAC uses. Without it, the usual plural of the kind.
    pub resource: Option<String>,
}

/// A finding that the user has accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ignore {
    /// Its rule.
    pub rule: Rule,
    /// One of its objects, as `Kind/name` or `Kind/namespace/name`.
    pub object: String,
    /// The end of its cluster's name. `None` is every cluster.
    pub cluster: Option<String>,
    /// Why it is accepted.
    pub reason: String,
}

/// What a plugin comes down to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Plugin {
    /// It builds an overlay.
    Kustomize,
    /// It renders a chart.
    Helm,
    /// It reads plain manifests.
    Directory,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cluster_domains: Vec::new(),
            provided: Vec::new(),
            rules: BTreeMap::new(),
            catalog: Vec::new(),
            exclude: Vec::new(),
            ignore: Vec::new(),
            sources: BTreeMap::new(),
            plugins: BTreeMap::new(),
            context: None,
            service_account: None,
            audit_level: Some(Severity::Warning),
            redact_other_namespaces: false,
        }
    }
}

impl Settings {
    /// Reads a policy's settings.
    pub fn from_json(json: &[u8]) -> Result<Self, Error> {
        let value =
            serde_json::from_slice(json).map_err(|error| Error::new("settings", None, error))?;
        Self::from_value(&value)
            .map_err(|(key, cause)| Error::new("settings", None, format!("{key}: {cause}")))
    }

    /// Reads a `waitknot.yaml`. `file` is for errors.
    pub fn from_yaml(text: &str, file: &str) -> Result<Self, Error> {
        let documents = read_values(text, file)?;
        if documents.len() > 1 {
            return Err(Error::new(file, None, "settings must be one YAML document"));
        }
        Self::from_value(documents.first().unwrap_or(&Value::Null)).map_err(|(key, cause)| {
            let line = (1..)
                .zip(text.lines())
                .find(|(_, line)| line.trim_start_matches([' ', '"']).starts_with(&key));
            Error::new(file, line.map(|(number, _)| number), format!("{key}: {cause}"))
        })
    }

    /// The groups and kinds of the custom resources that the catalog knows, which are worth reading from a cluster.
    pub fn custom_kinds(&self) -> Vec<(String, String)> {
        self.catalog()
            .entries()
            .flat_map(|entry| &entry.kinds)
            .map(|known| (known.group.clone(), known.kind.clone()))
            .collect()
    }

    /// Patterns, as in `.gitignore`, of the files that the command line leaves out. The policies ignore them.
    pub fn exclude(&self) -> &[String] {
        &self.exclude
    }

    /// The findings that the command line counts and does not report. The policies do not heed them.
    pub fn ignore(&self) -> &[Ignore] {
        &self.ignore
    }

    /// For each URL, the folder that holds a checkout of it. The policies ignore them.
    pub fn sources(&self) -> &BTreeMap<String, String> {
        &self.sources
    }

    /// What each config management plugin builds, by its name. `*` stands for any other.
    pub fn plugins(&self) -> &BTreeMap<String, Plugin> {
        &self.plugins
    }

    pub(crate) fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.catalog)
    }

    /// An error is the offending key and its cause.
    pub(crate) fn from_value(value: &Value) -> Result<Self, (String, String)> {
        let mut settings = Self::default();
        if !value.is_null() && !value.is_object() {
            return Err(("settings".into(), "must be a map of keys to values".into()));
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            settings.set(key, value).map_err(|cause| (key.clone(), cause))?;
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "clusterDomain" if value == "" => {}
            "clusterDomain" if value.is_string() => {
                self.cluster_domains = normal_domains(&[parse(value)?])?
            }
            "clusterDomain" => {
                self.cluster_domains = normal_domains(&parse::<Vec<String>>(value)?)?
            }
            "provided" => self.provided = parse(value)?,
            "rules" => {
                for (name, value) in parse::<BTreeMap<String, Value>>(value)? {
                    self.rules.insert(
                        name.parse()?,
                        level(&value).map_err(|cause| format!("{name}: {cause}"))?,
                    );
                }
            }
            "catalog" => self.catalog = checked_entries(catalog::entries(value)?)?,
            "context" => self.context = checked_kinds(parse(value)?)?,
            "exclude" => self.exclude = parse(value)?,
            "ignore" => {
                self.ignore =
                    parse::<Vec<_>>(value)?.into_iter().map(ignore).collect::<Result<_, _>>()?
            }
            "sources" => self.sources = parse(value)?,
            "plugins" => self.plugins = parse(value)?,
            "serviceAccount" => self.service_account = service_account(&parse::<String>(value)?)?,
            "auditLevel" if value.is_null() => {}
            "auditLevel" => self.audit_level = level(value)?,
            "redactOtherNamespaces" => self.redact_other_namespaces = parse(value)?,
            _ => return Err(format!("unknown key; the keys are {KEYS}")),
        }
        Ok(())
    }
}

/// A key with no value is the same as no key.
fn parse<T: DeserializeOwned + Default>(value: &Value) -> Result<T, String> {
    if value.is_null() {
        Ok(T::default())
    } else {
        T::deserialize(value).map_err(|error| error.to_string())
    }
}

fn level(value: &Value) -> Result<Option<Severity>, String> {
    // YAML 1.1, which Kubernetes reads, turns a bare `off` into false.
    if value == "off" || value == false {
        return Ok(None);
    }
    Severity::deserialize(value)
        .map(Some)
        .map_err(|_| format!("{value} is not one of error, warning, note or off"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenIgnore {
    rule: String,
    object: String,
    cluster: Option<String>,
    reason: String,
}

fn ignore(
    WrittenIgnore { rule, object, cluster, reason }: WrittenIgnore,
) -> Result<Ignore, String> {
    if reason.trim().is_empty() {
        return Err(format!("the entry for {object} needs a reason"));
    }
    Ok(Ignore { rule: rule.parse()?, object, cluster, reason })
}

fn normal_domains(domains: &[String]) -> Result<Vec<String>, String> {
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    (domains.iter())
        .map(|given| {
            let domain = given.trim().trim_matches('.').to_lowercase();
            if domain.split('.').all(is_label) {
                Ok(domain)
            } else {
                Err(format!("`{given}` is not a DNS domain"))
            }
        })
        .collect()
}

fn service_account(given: &str) -> Result<Option<(String, String)>, String> {
    match given.trim_start_matches("system:serviceaccount:").split_once([':', '/']) {
        Some((namespace, name)) if !namespace.is_empty() && !name.is_empty() => {
            Ok(Some((namespace.into(), name.into())))
        }
        _ if given.is_empty() => Ok(None),
        _ => Err(format!("`{given}` is not <namespace>/<name>")),
    }
}

fn checked_kinds(kinds: Option<Vec<ContextKind>>) -> Result<Option<Vec<ContextKind>>, String> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let mut resources = kinds.iter().flatten().filter_map(|kind| kind.resource.as_ref());
    match resources.find(|resource| resource.is_empty() || !resource.chars().all(is_allowed)) {
        Some(resource) => {
            Err(format!("`{resource}` is not a resource's plural name, such as `widgets`"))
        }
        None => Ok(kinds),
    }
}

fn checked_entries(entries: Vec<Entry>) -> Result<Vec<Entry>, String> {
    for entry in &entries {
        if entry.name.is_empty() {
            return Err("every entry needs a name".into());
        }
        if let Some(webhook) = entry
            .webhooks
            .iter()
            .find(|hook| entry.components.iter().all(|c| c.name != hook.backend))
        {
            return Err(format!(
                "{}: the backend of webhook `{}` is none of its components",
                entry.name, webhook.name
            ));
        }
    }
    Ok(entries)
}
