//! The release Secret of a large operator's chart: CRDs, dashboards, and twelve workloads with what they need.

use std::fs;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use waitknot_e2e::program;

const SECRET_BYTES: usize = 500_000;
const WORKLOADS: usize = 12;

/// Seeded text that compresses about as well as schemas do.
struct Prose(u64);

impl Prose {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    /// One of a few hundred sentences.
    fn sentence(&mut self) -> String {
        let mut words = Self(self.below(300));
        let word = |_| {
            let mut letters = Self(words.below(400));
            (0..2 + letters.below(7))
                .map(|_| char::from(b'a' + letters.below(26) as u8))
                .collect::<String>()
        };
        (0..12).map(word).collect::<Vec<_>>().join(" ")
    }
}

pub fn secret() -> Result<Value> {
    let mut prose = Prose(1);
    let mut documents: Vec<String> = (0..WORKLOADS).map(workload).collect();
    loop {
        let record = pack(&documents)?;
        if record.len() >= SECRET_BYTES {
            let labels = json!({"owner": "helm", "status": "pending-install"});
            return Ok(json!({
                "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
                "metadata": {"namespace": "operator", "name": "sh.helm.release.v1.operator.v1", "labels": labels},
                "data": {"release": BASE64_STANDARD.encode(record)},
            }));
        }
        let number = documents.len();
        documents.push(if number.is_multiple_of(3) {
            dashboard(number, &mut prose)
        } else {
            crd(number, &mut prose)
        });
    }
}

/// As Helm stores it. Each document is there twice: rendered, and as its template.
fn pack(documents: &[String]) -> Result<String> {
    let named = || {
        documents
            .iter()
            .enumerate()
            .map(|(number, text)| (format!("templates/{number}.yaml"), text))
    };
    let manifest: String =
        named().map(|(name, text)| format!("---\n# Source: operator/{name}\n{text}")).collect();
    let templates: Value = named()
        .map(|(name, text)| json!({"name": name, "data": BASE64_STANDARD.encode(text)}))
        .collect();
    let release = json!({
        "name": "operator", "namespace": "operator", "info": {"status": "pending-install"}, "manifest": manifest,
        "chart": {"metadata": {"name": "operator"}, "templates": templates},
    });
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, release.to_string())?;
    let zipped = program("gzip")?.arg("--stdout").arg(file.path()).output()?;
    ensure!(zipped.status.success(), "gzip failed");
    Ok(BASE64_STANDARD.encode(zipped.stdout))
}

fn header(api_version: &str, kind: &str, name: &str) -> String {
    let labels = ["name", "instance", "part-of"]
        .map(|key| format!("    app.kubernetes.io/{key}: operator\n"))
        .concat();
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n  labels:\n{labels}"
    )
}

fn workload(number: usize) -> String {
    let name = format!("part-{number}");
    let rules =
        "  - apiGroups: [example.org]\n    resources: [widgets]\n    verbs: [get, list, watch]\n"
            .repeat(12);
    let pod = format!(
        "spec:
  selector:
    matchLabels: {{app: {name}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      serviceAccountName: {name}
      containers:
        - name: main
          image: example.org/operator:1.2.3
          args: [--metrics-port=8080, --log-level=info]
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet: {{path: /ready, port: 8080}}
          resources:
            requests: {{cpu: 100m, memory: 128Mi}}
"
    );
    [
        header("v1", "ServiceAccount", &name),
        header("rbac.authorization.k8s.io/v1", "ClusterRole", &name) + "rules:\n" + &rules,
        header("v1", "Service", &name)
            + &format!("spec:\n  selector: {{app: {name}}}\n  ports:\n    - port: 8080\n"),
        header("apps/v1", "Deployment", &name) + &pod,
    ]
    .join("---\n")
}

fn crd(number: usize, prose: &mut Prose) -> String {
    let mut text = header(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &format!("kind{number}s.example.org"),
    );
    text += &format!(
        "spec:\n  group: example.org\n  names: {{kind: Kind{number}, plural: kind{number}s}}\n"
    );
    text += "  versions:\n  - name: v1\n    served: true\n    schema:\n      openAPIV3Schema:\n        properties:\n";
    for field in 0..400 {
        let indent = " ".repeat(10);
        text += &format!(
            "{indent}field{field}:\n{indent}  description: {}\n{indent}  type: string\n",
            prose.sentence()
        );
    }
    text
}

fn dashboard(number: usize, prose: &mut Prose) -> String {
    let panels: String = (0..300)
        .map(|id| format!("      {{\"id\": {id}, \"expr\": \"{}\"}},\n", prose.sentence()))
        .collect();
    header("v1", "ConfigMap", &format!("dashboard-{number}"))
        + "data:\n  board.json: |\n    [\n"
        + &panels
        + "    {}]\n"
}
