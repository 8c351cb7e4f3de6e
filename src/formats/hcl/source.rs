//! The files of a module, parsed, and the tree of the modules that it calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body, Structure};
use hcl_edit::{Decorate, Span};
use waitknot_object::{Error, Json};

use super::Files;
use super::chains::{self, MAX_NESTED_CHAINS};
use super::paths::{self, join};
use crate::diagnostic::{Gap, GapKind};

const MAX_MODULE_DEPTH: usize = 32;
const MAX_MODULES: usize = 10_000;
/// Each has the file parsed again.
const MAX_REPEATED_KEYS: usize = 64;
const NOT_FOUND: &str = "was not read: there is no module at";
const NOT_DOWNLOADED: &str = "is not downloaded: run `terraform init`";
const IGNORE: &str = "waitknot.dev/ignore:";

pub(crate) struct File {
    pub name: String,
    line_starts: Vec<usize>,
}

impl File {
    fn new(name: &str, text: &str) -> Self {
        let line_starts =
            [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { name: name.to_owned(), line_starts }
    }

    pub fn line(&self, item: &impl Span) -> u64 {
        let offset = item.span().map_or(0, |span| span.start);
        self.line_starts.partition_point(|&start| start <= offset) as u64
    }
}

/// A top-level block.
pub(crate) struct Declaration {
    pub file: Rc<File>,
    pub line: u64,
    /// The length of its text.
    pub bytes: usize,
    pub body: Body,
    /// The rules that a comment above it silences.
    pub ignored: Option<String>,
}

impl Declaration {
    pub fn get(&self, name: &str) -> Option<&Expression> {
        self.body.get_attribute(name).map(|attribute| &attribute.value)
    }

    pub fn is_sensitive(&self) -> bool {
        is_sensitive(&self.body)
    }
}

pub(crate) fn is_sensitive(body: &Body) -> bool {
    let is_set =
        |name| body.get_attribute(name).is_some_and(|found| found.value.as_bool() != Some(false));
    is_set("sensitive") || is_set("ephemeral")
}

/// What one folder declares.
#[derive(Default)]
pub(crate) struct Source {
    pub folder: String,
    /// The length of the text of its locals, variables, outputs and providers.
    pub bytes: usize,
    pub variables: BTreeMap<String, Declaration>,
    pub locals: BTreeMap<String, Expression>,
    pub outputs: BTreeMap<String, Declaration>,
    /// Resources, data sources and module calls, by their address in the module.
    pub blocks: BTreeMap<String, Declaration>,
    /// By `name` or `name.alias`.
    pub providers: BTreeMap<String, Declaration>,
    /// The entries of `required_providers`.
    pub required: BTreeMap<String, Expression>,
    /// What `import` blocks name.
    pub imported: Vec<Expression>,
}

/// A module at one place in the tree.
pub(crate) struct Module {
    pub source: Rc<Source>,
    /// The modules that could be read, by the address of their call.
    pub children: BTreeMap<String, Rc<Module>>,
}

/// Also returns the text that the spans point into, whose lines are those of the file.
pub(crate) fn parse(text: &str, name: &str) -> Result<(Body, String), Error> {
    if let Some(at) = chains::too_deep_in_body(text) {
        let cause = format!("chains of operators are nested more than {MAX_NESTED_CHAINS} deep");
        return Err(Error::new(name, Some(text[..at].split('\n').count() as u64), cause));
    }
    let (mut text, mut repeats) = (text.to_owned(), 0);
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Ok(body) => return Ok((body, text)),
            Err(error) => error,
        };
        // Terraform lets an object repeat a key, and the parser does not. Another spelling of the key satisfies both.
        let at = error.location().offset();
        let is_repeat =
            error.message().contains("redefined object key") && repeats < MAX_REPEATED_KEYS;
        let key =
            if is_repeat { text.get(at..).and_then(repeated_key).map(str::to_owned) } else { None };
        // The error's own text quotes the line, which may hold a secret.
        let key = key.ok_or_else(|| {
            Error::new(name, Some(error.location().line() as u64), error.message())
        })?;
        let is_bare = !key.starts_with(['"', '(']);
        text.replace_range(
            at..at + key.len(),
            &if is_bare { format!("(\"{key}\")") } else { format!("({key})") },
        );
        repeats += 1;
    }
}

/// The key that `rest` starts with.
fn repeated_key(rest: &str) -> Option<&str> {
    let mut is_quoted = false;
    let end = rest.find(|c| {
        is_quoted ^= c == '"';
        !is_quoted && (c == '=' || c == ':')
    })?;
    Some(rest[..end].trim_end())
}

pub(crate) fn read_text(files: &dyn Files, path: &str) -> Result<String, Error> {
    files.read(path).map_err(|cause| Error::new(path, None, cause))
}

impl Source {
    fn add(&mut self, file: &Rc<File>, block: Block, overrides: bool) -> Result<(), Error> {
        let (line, bytes) = (file.line(&block), block.span().map_or(0, |span| span.len()));
        if ["locals", "variable", "output", "provider"].contains(&block.ident.as_str()) {
            self.bytes += bytes;
        }
        let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
        let (table, key) = match (block.ident.as_str(), &labels[..]) {
            ("locals", _) => {
                self.locals.extend(
                    block
                        .body
                        .into_attributes()
                        .map(|local| (local.key.as_str().into(), local.value)),
                );
                return Ok(());
            }
            ("terraform", _) => {
                let entries = block
                    .body
                    .get_blocks("required_providers")
                    .flat_map(|found| found.body.attributes());
                self.required
                    .extend(entries.map(|entry| (entry.key.as_str().into(), entry.value.clone())));
                return Ok(());
            }
            ("import", _) => {
                self.imported.extend(block.body.get_attribute("to").map(|to| to.value.clone()));
                return Ok(());
            }
            ("variable", [name]) => (&mut self.variables, (*name).to_owned()),
            ("output", [name]) => (&mut self.outputs, (*name).to_owned()),
            ("module", [name]) => (&mut self.blocks, format!("module.{name}")),
            ("resource", [kind, name]) => (&mut self.blocks, format!("{kind}.{name}")),
            (mode @ ("data" | "ephemeral"), [kind, name]) => {
                (&mut self.blocks, format!("{mode}.{kind}.{name}"))
            }
            ("provider", [name]) => {
                match block.body.get_attribute("alias").and_then(|alias| alias.value.as_str()) {
                    Some(alias) => (&mut self.providers, format!("{name}.{alias}")),
                    None => (&mut self.providers, (*name).to_owned()),
                }
            }
            (keyword @ ("resource" | "data"), _) => {
                return Err(Error::new(
                    &file.name,
                    Some(line),
                    format!("a {keyword} block needs a type and a name"),
                ));
            }
            (keyword @ ("variable" | "output" | "module" | "provider"), _) => {
                return Err(Error::new(
                    &file.name,
                    Some(line),
                    format!("this {keyword} block needs one name"),
                ));
            }
            _ => return Ok(()),
        };
        match table.get_mut(&key) {
            Some(earlier) if overrides => {
                earlier.bytes += bytes;
                merge(&mut earlier.body, block.body);
            }
            Some(earlier) => {
                let cause =
                    format!("{key} is already declared at {}:{}", earlier.file.name, earlier.line);
                return Err(Error::new(&file.name, Some(line), cause));
            }
            None => {
                let comments = block.decor().prefix().map_or("", |comments| comments);
                let ignored = comments
                    .lines()
                    .find_map(|line| Some(line.split_once(IGNORE)?.1.trim().to_owned()));
                table.insert(
                    key,
                    Declaration { file: file.clone(), line, bytes, body: block.body, ignored },
                );
            }
        }
        Ok(())
    }
}

/// An override file replaces each attribute that it sets, and all nested blocks of each type that it has.
fn merge(body: &mut Body, overrides: Body) {
    for structure in &overrides {
        match structure {
            Structure::Attribute(attribute) => drop(body.remove_attribute(attribute.key.as_str())),
            Structure::Block(block) => drop(body.remove_blocks(block.ident.as_str())),
        }
    }
    body.extend(overrides);
}

/// For an entry of `modules.json`: the top of what was downloaded, and its source. `None` for a local module.
fn download(root: &str, entry: &serde_json::Value) -> Option<(String, String)> {
    let source = entry.text("Source").filter(|source| !paths::is_local(source))?;
    let own = format!(".terraform/modules/{}", entry.text("Key")?);
    let folder = entry.text("Dir")?;
    let version = entry.text("Version").map(|version| format!(" {version}")).unwrap_or_default();
    let name = source.trim_start_matches("registry.terraform.io/");
    Some((
        join(root, if folder.starts_with(&own) { &own } else { folder }),
        format!("{name}{version}"),
    ))
}

/// Reads each folder once.
pub(crate) struct Loader<'f> {
    files: &'f dyn Files,
    sources: HashMap<String, Rc<Source>>,
    pub gaps: BTreeSet<Gap>,
    /// The folder of each download, and its source.
    pub fetched: BTreeMap<String, String>,
}

/// The way from a root module to the one that is being loaded.
struct Descent {
    /// The folder of each downloaded module, by the dotted names of its calls.
    downloaded: BTreeMap<String, String>,
    folders: Vec<String>,
    calls: Vec<String>,
    modules: usize,
}

impl<'f> Loader<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Self { files, sources: HashMap::new(), gaps: BTreeSet::new(), fetched: BTreeMap::new() }
    }

    /// The folders that the module in `folder` calls by their path.
    pub fn called_from(&mut self, folder: &str) -> Result<Vec<String>, Error> {
        let source = self.source(folder)?;
        let calls = source.blocks.iter().filter(|(address, _)| address.starts_with("module."));
        let paths = calls
            .filter_map(|(_, call)| call.get("source")?.as_str())
            .filter(|path| paths::is_local(path));
        Ok(paths.map(|path| join(folder, path)).filter(|called| called != folder).collect())
    }

    pub fn tree(&mut self, root: &str) -> Result<Rc<Module>, Error> {
        let manifest = join(root, ".terraform/modules/modules.json");
        let mut downloaded = BTreeMap::new();
        if let Ok(text) = read_text(self.files, &manifest) {
            let json: serde_json::Value = serde_json::from_str(&text)
                .map_err(|error| Error::new(&manifest, Some(error.line() as u64), error))?;
            let modules = json.items("Modules").iter();
            self.fetched.extend(modules.clone().filter_map(|found| download(root, found)));
            downloaded.extend(modules.filter_map(|found| {
                Some((found.text("Key")?.into(), join(root, found.text("Dir")?)))
            }));
        }
        self.module(
            root,
            &mut Descent { downloaded, folders: Vec::new(), calls: Vec::new(), modules: 0 },
        )
    }

    fn module(&mut self, folder: &str, descent: &mut Descent) -> Result<Rc<Module>, Error> {
        let source = self.source(folder)?;
        let mut children = BTreeMap::new();
        descent.folders.push(folder.to_owned());
        for (address, call) in &source.blocks {
            let Some(name) = address.strip_prefix("module.") else { continue };
            descent.calls.push(name.to_owned());
            if let Some(child) = self.locate(folder, address, call, descent)? {
                children.insert(address.clone(), self.module(&child, descent)?);
            }
            descent.calls.pop();
        }
        descent.folders.pop();
        Ok(Rc::new(Module { source, children }))
    }

    /// The folder of a called module, unless that is a gap.
    fn locate(
        &mut self,
        from: &str,
        address: &str,
        call: &Declaration,
        descent: &mut Descent,
    ) -> Result<Option<String>, Error> {
        let refuse = |cause: String| Err(Error::new(&call.file.name, Some(call.line), cause));
        let Some(source) = call.get("source") else {
            return refuse(format!("{address} has no source"));
        };
        let path = source.as_str().filter(|path| paths::is_local(path));
        let folder = path
            .map(|path| join(from, path))
            .or_else(|| descent.downloaded.get(&descent.calls.join(".")).cloned());
        let whole = format!("module.{}", descent.calls.join(".module."));
        let Some(folder) = folder.filter(|folder| {
            self.files.list(folder).iter().any(|name| paths::is_module_file(name))
        }) else {
            self.gaps.insert(Gap::new(
                GapKind::MissingModule,
                match path {
                    Some(path) => format!("{whole} {NOT_FOUND} {path}"),
                    None => format!("{whole} {NOT_DOWNLOADED}"),
                },
            ));
            return Ok(None);
        };
        descent.modules += 1;
        if descent.folders.contains(&folder) {
            refuse(format!(
                "the module in {} includes itself, through {whole}",
                paths::shown(&folder)
            ))
        } else if descent.folders.len() > MAX_MODULE_DEPTH {
            refuse(format!(
                "modules are nested more than {MAX_MODULE_DEPTH} deep at {address}; one probably includes itself"
            ))
        } else if descent.modules > MAX_MODULES {
            refuse(format!("there are more than {MAX_MODULES} module calls"))
        } else {
            Ok(Some(folder))
        }
    }

    fn source(&mut self, folder: &str) -> Result<Rc<Source>, Error> {
        if let Some(source) = self.sources.get(folder) {
            return Ok(source.clone());
        }
        let listed: BTreeSet<String> = self.files.list(folder).into_iter().collect();
        // OpenTofu reads `x.tofu` in place of `x.tf`.
        let is_shadowed = |name: &str| {
            name.strip_suffix(".tf").is_some_and(|stem| listed.contains(&format!("{stem}.tofu")))
        };
        let overrides = |name: &str| {
            name.rsplit_once('.')
                .is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
        };
        let mut names: Vec<&String> = listed
            .iter()
            .filter(|name| paths::is_module_file(name) && !is_shadowed(name))
            .collect();
        names.sort_by_key(|name| overrides(name));

        let mut source = Source { folder: folder.to_owned(), ..Source::default() };
        for name in names {
            let path = join(folder, name);
            if name.ends_with(".json") {
                self.gaps.insert(Gap::new(
                    GapKind::Unsupported,
                    format!("{path} was not read: for Terraform's JSON syntax, check the plan"),
                ));
                continue;
            }
            let (body, text) = parse(&read_text(self.files, &path)?, &path)?;
            let file = Rc::new(File::new(&path, &text));
            for block in body.into_blocks() {
                source.add(&file, block, overrides(name))?;
            }
        }
        Ok(self.sources.entry(folder.to_owned()).or_insert(Rc::new(source)).clone())
    }
}
