//! Most of a big release is schemas, dashboards and rules that make no wait. They are cut before YAML is parsed.

use waitknot_object::kinds::{Bulk, TABLE};

/// The manifest without its bulk, but for that of the kinds that are to be read in full.
pub fn without(manifest: &str, is_read_in_full: &dyn Fn(&str) -> bool) -> String {
    let all = TABLE.iter().filter_map(|row| Some((row.kind.1, row.bulk?)));
    let cut: Vec<_> = all.filter(|(kind, _)| !is_read_in_full(kind)).collect();
    let mut kept = String::new();
    let mut document: Vec<&str> = Vec::new();
    for line in manifest.split_inclusive('\n').chain(["---"]) {
        if line.starts_with("---") {
            let kind = document.iter().find_map(|line| line.strip_prefix("kind:"));
            let kind = kind.unwrap_or_default().trim().trim_matches(['"', '\'']);
            let has_key =
                |key: &&str| document.iter().any(|line| line.trim_ascii_start().starts_with(key));
            match cut.iter().find(|(bulky, _)| *bulky == kind) {
                Some(&(_, bulk)) if !bulk.unless.iter().any(has_key) => {
                    keep_all_but(bulk, &document, &mut kept)
                }
                _ => kept.extend(document.iter().copied()),
            }
            document.clear();
        }
        document.push(line);
    }
    kept
}

fn keep_all_but(Bulk { key, is_nested, .. }: Bulk, document: &[&str], kept: &mut String) {
    let mut cut_from = None;
    for line in document {
        let is_deeper = |depth: usize| {
            line.as_bytes().get(..=depth).is_some_and(|start| start.trim_ascii().is_empty())
        };
        if cut_from.is_some_and(is_deeper) {
            continue;
        }
        let text = line.trim_ascii_start();
        let depth = line.len() - text.len();
        // A list may be as far left as its key, and a comment anywhere.
        let is_item = text.starts_with("- ") || text.trim_ascii_end() == "-";
        if cut_from.is_some_and(|key_depth| {
            text.is_empty() || text.starts_with('#') || (depth == key_depth && is_item)
        }) {
            continue;
        }
        cut_from = (text.trim_ascii_end().strip_suffix(':') == Some(key)
            && (is_nested || depth == 0))
            .then_some(depth);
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
