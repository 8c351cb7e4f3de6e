//! Most of a big release is schemas, dashboards and rules that make no wait. They are cut before YAML is parsed.

/// For each kind, the key whose block is cut.
const BULK: [(&str, &str); 7] = [
    ("ClusterRole", "rules:"),
    ("ConfigMap", "data:"),
    ("CustomResourceDefinition", "openAPIV3Schema:"),
    ("GrafanaDashboard", "spec:"),
    ("PrometheusRule", "spec:"),
    ("Role", "rules:"),
    ("ServiceMonitor", "spec:"),
];
/// The keys of ConfigMaps that the analysis reads.
const READ: [&str; 2] = ["Corefile", "resource.customizations"];

/// The manifest without its bulk, but for that of the kinds that are to be read whole.
pub fn without(manifest: &str, is_read_whole: &dyn Fn(&str) -> bool) -> String {
    let cut: Vec<_> = BULK.iter().filter(|(kind, _)| !is_read_whole(kind)).collect();
    let mut kept = String::new();
    let mut document: Vec<&str> = Vec::new();
    for line in manifest.split_inclusive('\n').chain(["---"]) {
        if line.starts_with("---") {
            let kind = document.iter().find_map(|line| line.strip_prefix("kind:"));
            let kind = kind.unwrap_or_default().trim().trim_matches(['"', '\'']);
            let is_read = |line: &&str| READ.iter().any(|key| line.trim_ascii_start().starts_with(key));
            match cut.iter().find(|bulk| bulk.0 == kind) {
                Some((_, key)) if kind != "ConfigMap" || !document.iter().any(is_read) => {
                    keep_all_but(key, kind == "CustomResourceDefinition", &document, &mut kept);
                }
                _ => kept.extend(document.iter().copied()),
            }
            document.clear();
        }
        document.push(line);
    }
    kept
}

fn keep_all_but(key: &str, is_nested: bool, document: &[&str], kept: &mut String) {
    let mut cut_from = None;
    for line in document {
        let is_deeper = |depth: usize| line.as_bytes().get(..=depth).is_some_and(|start| start.trim_ascii().is_empty());
        if cut_from.is_some_and(is_deeper) {
            continue;
        }
        let text = line.trim_ascii_start();
        let depth = line.len() - text.len();
        // A list may be as far left as its key, and a comment anywhere.
        let is_item = text.starts_with("- ") || text.trim_ascii_end() == "-";
        if cut_from.is_some_and(|key_depth| text.is_empty() || text.starts_with('#') || (depth == key_depth && is_item))
        {
            continue;
        }
        cut_from = (text.trim_ascii_end() == key && (is_nested || depth == 0)).then_some(depth);
        if cut_from.is_none() {
            kept.push_str(line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MANIFEST: &str = "\
# Source: a
apiVersion: v1
data:
  board.json: |
    kind: Secret

    rules:
# aside
  other: x
kind: \"ConfigMap\"
metadata:
  data:
    stays: here
---
kind: ClusterRole
rules:
- verbs: [get]
-
  verbs: [list]
metadata: {name: reader}
---
kind: CustomResourceDefinition
spec:
  versions:
  - schema:
      openAPIV3Schema:
        type: object
    served: true
---
kind: ConfigMap
data:
  Corefile: x
---
kind: Deployment
spec:
  replicas: 1
";

    #[test]
    fn only_the_bulk_goes() {
        let expected = "# Source: a\napiVersion: v1\nkind: \"ConfigMap\"\nmetadata:\n  data:\n    stays: here\n\
            ---\nkind: ClusterRole\nmetadata: {name: reader}\n\
            ---\nkind: CustomResourceDefinition\nspec:\n  versions:\n  - schema:\n    served: true\n\
            ---\nkind: ConfigMap\ndata:\n  Corefile: x\n---\nkind: Deployment\nspec:\n  replicas: 1\n";
        assert_eq!(without(MANIFEST, &|_| false), expected);
        assert_eq!(without(MANIFEST, &|_| true), MANIFEST);
    }
}
