//! The cluster's DNS domain, which no standard object holds.

use waitknot_object::{Json, kinds};

use super::{LOCAL, View};
use crate::diagnostic::{Doubt, DoubtKind};
use crate::settings::Settings;

/// Where CoreDNS usually keeps its configuration.
pub(crate) const COREFILE: (&str, &str) = ("kube-system", "coredns");
/// Multi-cluster Services are named under it, in every cluster of the set.
const CLUSTER_SET: &str = "clusterset.local";
const MAY_BE_REWRITTEN: &Doubt = &Doubt::new(
    DoubtKind::Unevaluated,
    "the domain was read from a Corefile whose imports or rewrites may serve others",
);

#[derive(Default)]
pub(crate) struct Domains<'a> {
    /// Empty when unknown.
    pub known: Vec<String>,
    pub doubt: Option<&'static Doubt>,
    corefile: &'a str,
}

impl<'a> Domains<'a> {
    pub fn of(view: &'a View, settings: &Settings) -> Self {
        if !settings.cluster_domains.is_empty() {
            return Self { known: settings.cluster_domains.clone(), ..Self::default() };
        }
        let config = view.named(LOCAL, kinds::CONFIG_MAP, COREFILE.0, COREFILE.1);
        let Some(corefile) = config.first().and_then(|&found| view[found].text("data.Corefile"))
        else {
            return Self::default();
        };
        let lines = || {
            corefile
                .lines()
                .map(|line| line.split(['#', '{']).next().unwrap_or_default().split_whitespace())
        };
        let zones = lines()
            .filter_map(|mut words| (words.next() == Some("kubernetes")).then_some(words))
            .flatten();
        let is_domain = |zone: &&str| {
            !zone.ends_with(".arpa") && !zone.contains(['/', '$']) && !zone.is_empty()
        };
        let known = zones
            .map(|zone| zone.trim_end_matches('.'))
            .filter(is_domain)
            .map(str::to_lowercase)
            .collect();
        let is_open_ended = lines()
            .any(|mut words| matches!(words.next(), Some("import" | "rewrite" | "template")));
        Self { known, doubt: is_open_ended.then_some(MAY_BE_REWRITTEN), corefile }
    }

    /// Whether names under `domain` fail to resolve, if that is known.
    pub fn is_foreign(&self, domain: &str) -> Option<bool> {
        let mut zones = self
            .corefile
            .split(|c: char| c.is_whitespace() || c == ':')
            .map(|word| word.trim_matches('.'));
        // A zone answers for the names below it, label by label.
        let is_within = |name: &str, zone: &str| {
            name.strip_suffix(zone).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let services = format!("svc.{domain}");
        let is_served = domain == CLUSTER_SET
            || self.known.iter().any(|known| known == domain)
            || zones.any(|zone| {
                is_within(zone, &services)
                    || (zone.contains('.')
                        && is_within(domain, zone)
                        && !self.known.iter().any(|known| known == zone))
            });
        (!self.known.is_empty()).then_some(!is_served)
    }
}

/// A host name taken apart: `<service>[.<namespace>[.svc[.<domain>]]]`, perhaps behind a pod's name.
pub(crate) struct ServiceHost<'a> {
    pub service: &'a str,
    pub namespace: &'a str,
    pub domain: Option<&'a str>,
}

impl<'a> ServiceHost<'a> {
    pub fn parse(host: &'a str, own_namespace: &'a str) -> Option<Self> {
        let (name, domain) = match host.split_once(".svc.") {
            Some((name, domain)) => (name, Some(domain)),
            None => (host.strip_suffix(".svc").unwrap_or(host), None),
        };
        match name.split('.').collect::<Vec<_>>()[..] {
            [service] if name == host => Some(Self { service, namespace: own_namespace, domain }),
            [service, namespace] | [_, service, namespace] => {
                Some(Self { service, namespace, domain })
            }
            _ => None,
        }
    }
}
