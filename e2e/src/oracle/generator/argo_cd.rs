//! An Application with phases and waves.

use fastrand::Rng;
use serde_json::{Value, json};

use super::objects::NAMESPACE;
use super::{Files, annotate, chance, pick, stream};

pub(super) fn repository(random: &mut Rng, mut objects: Vec<Value>) -> Files {
    for object in &mut objects {
        if object["kind"] == "Job" && chance(random, 70) {
            annotate(
                object,
                "argocd.argoproj.io/hook",
                pick(random, &["PreSync", "Sync", "PostSync"]),
            );
        } else if ["Secret", "ConfigMap", "ServiceAccount"]
            .iter()
            .any(|kind| object["kind"] == *kind)
            && chance(random, 25)
        {
            annotate(object, "argocd.argoproj.io/hook", "PreSync");
        }
        if chance(random, 60) {
            annotate(object, "argocd.argoproj.io/sync-wave", random.i8(-1..=1));
        }
    }
    let application = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "shop", "namespace": "argocd"},
        "spec": {
            "project": "default",
            "source": {"repoURL": "https://git.example.org/shop.git", "targetRevision": "main", "path": "shop"},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": NAMESPACE},
            "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
        },
    });
    vec![
        ("application.yaml".to_owned(), stream([&application])),
        ("shop/objects.yaml".to_owned(), stream(&objects)),
    ]
}
