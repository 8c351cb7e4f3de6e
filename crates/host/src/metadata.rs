//! The metadata that `kwctl annotate` embeds in a module, and without which policy-server refuses it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wasm_encoder::{CustomSection, Module, RawSection};
use wasmparser::{Parser, Payload};

use crate::{Error, Grants, Options, Policy};

const SECTION_NAME: &str = "io.kubewarden.metadata";

/// A policy's `metadata.yml`, with the fields, order and defaults that kwctl gives it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Metadata {
    /// Asked of the module when it is annotated.
    pub protocol_version: Option<String>,
    /// The requests that the policy is meant for.
    pub rules: Vec<Rule>,
    /// Title, description, licence and the like.
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
    /// Whether the policy changes objects.
    pub mutating: bool,
    /// Whether the audit scanner may use it.
    #[serde(default = "audited")]
    pub background_audit: bool,
    /// How the module is called.
    #[serde(default = "wapc_mode")]
    pub execution_mode: String,
    /// `kubernetes` or `raw`.
    #[serde(default = "kubernetes_type")]
    pub policy_type: String,
    /// The kinds that it asks to read.
    #[serde(default)]
    pub context_aware_resources: BTreeSet<ContextResource>,
    /// The host calls that it makes, as `namespace/operation`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_capabilities: Option<BTreeSet<String>>,
    /// The oldest Kubewarden that can run it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum_kubewarden_version: Option<String>,
}

/// Requests to match, as in a webhook configuration.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    /// API groups; `""` is the core group.
    pub api_groups: Vec<String>,
    /// Versions of those groups.
    pub api_versions: Vec<String>,
    /// Plural resource names.
    pub resources: Vec<String>,
    /// `CREATE`, `UPDATE`, `DELETE`, `CONNECT` or `*`.
    pub operations: Vec<String>,
}

/// A kind that a policy reads through host calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ContextResource {
    /// `group/version`, or `v1`.
    pub api_version: String,
    /// The kind.
    pub kind: String,
}

fn audited() -> bool {
    true
}

fn wapc_mode() -> String {
    "kubewarden-wapc".to_owned()
}

fn kubernetes_type() -> String {
    "kubernetes".to_owned()
}

impl Metadata {
    /// Reads the text of a `metadata.yml`.
    pub fn from_yaml(text: &str) -> Result<Self, Error> {
        let metadata: Self =
            serde_saphyr::from_str(text).map_err(|error| Error::Metadata(error.to_string()))?;
        metadata.rules.iter().try_for_each(Rule::check)?;
        Ok(metadata)
    }

    /// Reads what is embedded in a module, if anything is.
    pub fn from_module(wasm: &[u8]) -> Result<Option<Self>, Error> {
        let json = sections(wasm)?.into_iter().find_map(|section| section.metadata);
        json.map(serde_json::from_slice)
            .transpose()
            .map_err(|error| Error::Metadata(error.to_string()))
    }

    /// The grants that the policy asks for.
    pub fn grants(&self) -> Grants {
        Grants::only(
            self.context_aware_resources
                .iter()
                .map(|resource| (&resource.api_version, &resource.kind)),
        )
    }

    /// The annotations that `kwctl push` gives the OCI manifest: those of one line, and the source under OCI's name too.
    pub fn oci_annotations(&self) -> BTreeMap<&str, &str> {
        let single_lines = self.annotations.iter().filter(|(_, text)| text.lines().count() <= 1);
        let mut annotations: BTreeMap<_, _> =
            single_lines.map(|(key, text)| (key.as_str(), text.trim())).collect();
        if let Some(&source) = annotations.get("io.kubewarden.policy.source") {
            annotations.entry("org.opencontainers.image.source").or_insert(source);
        }
        annotations
    }

    /// The module with this metadata in place of any that it had. The module must load and name its protocol.
    pub fn embed(mut self, wasm: &[u8]) -> Result<Vec<u8>, Error> {
        self.protocol_version = Some(Policy::new(wasm, Options::default())?.protocol_version()?);
        let json = serde_json::to_vec(&self).map_err(|error| Error::Metadata(error.to_string()))?;

        let mut annotated = Module::new();
        for section in sections(wasm)?.iter().filter(|section| section.metadata.is_none()) {
            annotated.section(&section.raw);
        }
        annotated.section(&CustomSection { name: SECTION_NAME.into(), data: json.into() });
        Ok(annotated.finish())
    }
}

impl Rule {
    fn check(&self) -> Result<(), Error> {
        let lists = [
            ("apiGroups", &self.api_groups),
            ("apiVersions", &self.api_versions),
            ("resources", &self.resources),
            ("operations", &self.operations),
        ];
        if let Some((name, _)) = lists.iter().find(|(_, list)| list.is_empty()) {
            return Err(Error::Metadata(format!("a rule has no {name}")));
        }
        let known = ["CREATE", "UPDATE", "DELETE", "CONNECT", "*"];
        match self.operations.iter().find(|operation| !known.contains(&operation.as_str())) {
            Some(operation) => Err(Error::Metadata(format!("unknown operation {operation}"))),
            None => Ok(()),
        }
    }
}

pub(crate) struct Section<'a> {
    raw: RawSection<'a>,
    /// Its content, if it is the metadata section.
    metadata: Option<&'a [u8]>,
}

/// Splits a module into its sections.
pub(crate) fn sections(wasm: &[u8]) -> Result<Vec<Section<'_>>, Error> {
    if !Parser::is_core_wasm(wasm) {
        return Err(Error::Module("it is not WebAssembly".to_owned()));
    }
    let mut sections = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload
            .map_err(|error| Error::Module(format!("it is cut short or damaged: {error}")))?;
        let Some((id, range)) = payload.as_section() else { continue };
        // The parser announces the code section before it has seen the end of it.
        let data = wasm.get(range).ok_or_else(|| Error::Module("it is cut short".to_owned()))?;
        let metadata = match payload {
            Payload::CustomSection(section) if section.name() == SECTION_NAME => {
                Some(section.data())
            }
            _ => None,
        };
        sections.push(Section { raw: RawSection { id, data }, metadata });
    }
    Ok(sections)
}
