//! The shape that docs/architecture.md describes.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may import only those before it.
const LAYERS: [&str; 17] = [
    "text",
    "graph",
    "diagnostic",
    "catalog",
    "settings",
    "formats",
    "input",
    "report",
    "model",
    "kubernetes",
    "tools",
    "rules",
    "analysis",
    "fix",
    "picture",
    "admission",
    "preflight",
];

struct Tool {
    /// In lower case, without separators.
    names: &'static [&'static str],
    /// Files and folders whose path holds one of these are the tool's own.
    folders: &'static [&'static str],
    /// What else may name it: the tools that run it, and what is written for it alone.
    others: &'static [&'static str],
}

const TOOLS: [Tool; 4] = [
    Tool {
        names: &["flux", "helm_release", "kinds::kustomization"],
        folders: &["/flux"],
        // Argo CD has health checks for its kinds, Terraform a resource of the same name, and it makes Helm wait.
        others: &["src/tools/argocd/health.rs", "/terraform", "src/tools/helm/phases.rs"],
    },
    Tool {
        names: &["argocd", "argo cd", "argoproj", "argo_sync", "kinds::application"],
        folders: &["/argocd"],
        // The catalog has a key for its health checks, and charts and Flux's repositories hold its marks.
        others: &["src/catalog/entry.rs", "/helm", "/formats/chart", "flux/hidden.rs"],
    },
    Tool {
        names: &["helm"],
        folders: &["/helm", "/formats/chart"],
        // The others run Helm, and so do kustomize and helmfile. Their messages may quote its values.
        others: &[
            "status/messages.rs",
            "/flux",
            "/argocd",
            "/terraform",
            "/kustomize/",
            "/bootstrap.rs",
        ],
    },
    Tool {
        names: &["terraform", "juju"],
        folders: &["/terraform", "/hcl"],
        others: &["flux/hidden.rs", "/bootstrap.rs"],
    },
];

/// The lists of tools, rules and modules, the table of kinds, and what sends each file to the tool that reads it.
const LISTS: [&str; 17] = [
    "src/settings.rs",
    "crates/object/src/kinds/",
    "src/tools/mod.rs",
    "src/rules/mod.rs",
    "src/diagnostic/rule.rs",
    "src/preflight.rs",
    "src/admission/mod.rs",
    "src/fix/mod.rs",
    "src/fix/files.rs",
    "crates/load/src/lib.rs",
    "crates/load/src/assemble.rs",
    "crates/load/src/unknown.rs",
    "crates/load/src/walk.rs",
    "crates/load/src/repository/mod.rs",
    "crates/load/src/repository/survey.rs",
    "crates/load/src/repository/users/",
    "crates/cluster/src/",
];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The path and the text of each source file below a folder, without tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        (path.strip_prefix(top).unwrap().to_string_lossy().into_owned(), code)
    };
    let files = rust_files(&top.join(folder)).into_iter().map(read);
    files.filter(|(path, _)| !path.ends_with("tests.rs") && !path.contains("/tests/")).collect()
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.starts_with("//") && !line.starts_with("#[cfg"))
}

#[test]
fn the_librarys_modules_import_one_way() {
    let mut imports = 0;
    for (path, text) in sources("src").into_iter().filter(|(path, _)| path != "src/lib.rs") {
        let own = path.split(['/', '.']).nth(1).unwrap();
        let place = LAYERS
            .iter()
            .position(|layer| *layer == own)
            .unwrap_or_else(|| panic!("{own} is in no layer"));
        let code = code_lines(&text).collect::<Vec<_>>().join(" ");
        for rest in code.split("crate::").skip(1) {
            // The first name of each path, also within `crate::{a::b, c}`.
            let paths = match rest.strip_prefix('{') {
                Some(group) => group.split('}').next().unwrap().split(',').collect(),
                None => vec![rest],
            };
            for name in paths
                .iter()
                .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric()).next())
            {
                assert!(
                    name.is_empty() || LAYERS[..=place].contains(&name),
                    "{path} imports crate::{name}"
                );
                imports += 1;
            }
        }
    }
    assert!(imports > 300, "{imports}");
}

#[test]
fn only_a_tools_folders_and_the_lists_name_it() {
    let mut strays = Vec::new();
    for (path, text) in [sources("src"), sources("crates")].concat() {
        for Tool { names, folders, others } in TOOLS {
            let is_allowed =
                folders.iter().chain(others).chain(&LISTS).any(|part| path.contains(part));
            let names_it =
                |line: &&str| names.iter().any(|name| line.to_lowercase().contains(name));
            if !is_allowed {
                strays.extend(
                    code_lines(&text).filter(names_it).map(|line| format!("{path}: {line}")),
                );
            }
        }
    }
    assert!(strays.is_empty(), "{}", strays.join("\n"));
}

#[test]
fn the_command_line_is_a_small_part_of_the_source() {
    let lines =
        |folder| sources(folder).iter().map(|(_, text)| text.lines().count()).sum::<usize>();
    let all: usize = ["cli/src", "crates", "src"].into_iter().map(lines).sum();
    assert!(lines("cli/src") * 100 <= all * 12, "{} of {all} lines", lines("cli/src"));
}
