//! The things that software can need and provide, and the words for them.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use waitknot_object::{Id, Json, Object, kinds};

const NAMED_BY_OTHERS: [kinds::Kind<'static>; 6] = [
    kinds::CONFIG_MAP,
    kinds::NAMESPACE,
    kinds::PRIORITY_CLASS,
    kinds::RUNTIME_CLASS,
    kinds::SECRET,
    kinds::SERVICE_ACCOUNT,
];

const WORDS: &str = "cni, dns, loadbalancer, nodes, spare-nodes, quorum, crd:<group>, controller:<group>, storage:<provisioner>, \
                     taint:<key>, node-label:<key>, namespace:<name>, secret:<namespace>/<name>, \
                     configmap:<namespace>/<name> or serviceaccount:<namespace>/<name>";

/// Something that a cluster may have, and that any one of several providers can bring.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Need {
    Cni,
    Dns,
    LoadBalancer,
    /// Any node at all.
    Nodes,
    /// More nodes when pods do not fit.
    SpareNodes,
    /// A workload's own peers.
    Quorum,
    /// Without a kind: the whole group.
    Crd {
        group: String,
        kind: Option<String>,
    },
    Controller(String),
    Storage(String),
    /// Nodes are free of this taint.
    Taint(String),
    /// Some node has this label.
    NodeLabel(String),
    Object(Id),
}

impl Need {
    pub fn object(kind: kinds::Kind<'_>, namespace: &str, name: &str) -> Self {
        Self::Object(Id::new(
            kind,
            if kinds::is_cluster_scoped(kind) { "" } else { namespace },
            name,
        ))
    }

    /// What a cluster has by holding this object, if others can need it by name.
    pub fn of(object: &Object) -> Option<Self> {
        match object.id.kind() {
            kinds::CRD => Some(Self::Crd {
                group: object.text("spec.group")?.to_owned(),
                kind: Some(object.text("spec.names.kind")?.to_owned()),
            }),
            kind => NAMED_BY_OTHERS.contains(&kind).then(|| Self::Object((*object.id).clone())),
        }
    }

    /// Whether having `self` meets `wanted`, at least in part.
    pub fn covers(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Crd { group, kind }, Self::Crd { group: wanted_group, kind: wanted_kind }) => {
                group == wanted_group
                    && (kind.is_none() || wanted_kind.is_none() || kind == wanted_kind)
            }
            _ => self == wanted,
        }
    }

    /// Whether it outlasts the pods that brought it.
    pub fn is_stored(&self) -> bool {
        matches!(
            self,
            Self::Crd { .. } | Self::Object(_) | Self::Taint(_) | Self::NodeLabel(_) | Self::Nodes
        )
    }

    /// The word for it in the `provided` setting, if it has one.
    pub fn word(&self) -> Option<String> {
        Some(match self {
            Self::Cni => "cni".into(),
            Self::Dns => "dns".into(),
            Self::LoadBalancer => "loadbalancer".into(),
            Self::Nodes => "nodes".into(),
            Self::SpareNodes => "spare-nodes".into(),
            Self::Quorum => return None,
            Self::Crd { group, .. } => format!("crd:{group}"),
            Self::Controller(group) => format!("controller:{group}"),
            Self::Storage(provisioner) => format!("storage:{provisioner}"),
            Self::Taint(key) => format!("taint:{key}"),
            Self::NodeLabel(key) => format!("node-label:{key}"),
            Self::Object(id) => match id.kind() {
                kinds::NAMESPACE => format!("namespace:{}", id.name),
                kinds::SECRET | kinds::CONFIG_MAP | kinds::SERVICE_ACCOUNT => {
                    format!("{}:{}/{}", id.kind.to_lowercase(), id.namespace, id.name)
                }
                _ => return None,
            },
        })
    }
}

impl FromStr for Need {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let unknown = || format!("`{word}` is not one of {WORDS}");
        let (prefix, argument) = word.split_once(':').unwrap_or((word, ""));
        let namespaced = |kind| match argument.split_once('/') {
            Some((namespace, name)) if !namespace.is_empty() && !name.is_empty() => {
                Ok(Self::object(kind, namespace, name))
            }
            _ => Err(unknown()),
        };
        Ok(match (prefix, argument.to_owned()) {
            _ if word == "cni" => Self::Cni,
            _ if word == "dns" => Self::Dns,
            _ if word == "loadbalancer" => Self::LoadBalancer,
            _ if word == "nodes" => Self::Nodes,
            _ if word == "spare-nodes" => Self::SpareNodes,
            _ if word == "quorum" => Self::Quorum,
            _ if argument.is_empty() => return Err(unknown()),
            ("crd", group) => Self::Crd { group, kind: None },
            ("controller", group) => Self::Controller(group),
            ("storage", provisioner) => Self::Storage(provisioner),
            ("taint", key) => Self::Taint(key),
            ("node-label", key) => Self::NodeLabel(key),
            ("namespace", name) => Self::object(kinds::NAMESPACE, "", &name),
            ("secret", _) => namespaced(kinds::SECRET)?,
            ("configmap", _) => namespaced(kinds::CONFIG_MAP)?,
            ("serviceaccount", _) => namespaced(kinds::SERVICE_ACCOUNT)?,
            _ => return Err(unknown()),
        })
    }
}

impl TryFrom<String> for Need {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cni => f.write_str("the pod network"),
            Self::Dns => f.write_str("cluster DNS"),
            Self::LoadBalancer => f.write_str("a load balancer address"),
            Self::Nodes => f.write_str("a node"),
            Self::SpareNodes => f.write_str("a spare node"),
            Self::Quorum => f.write_str("its peers"),
            Self::Crd { group, kind: Some(kind) } => write!(f, "the CRD of {kind} ({group})"),
            Self::Crd { group, kind: None } => write!(f, "the CRDs of {group}"),
            Self::Controller(group) => write!(f, "the controller of {group}"),
            Self::Storage(provisioner) => write!(f, "volumes from {provisioner}"),
            Self::Taint(key) => write!(f, "a node without the taint {key}"),
            Self::NodeLabel(key) => write!(f, "a node with the label {key}"),
            Self::Object(id) => id.fmt(f),
        }
    }
}
