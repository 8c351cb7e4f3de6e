//! Files that may never reach an API server, to a decision: Terraform, chart templates and manifests.
//!
//! The request is `{"files": {"<path>": "<text>"}}`. An error denies it. What cannot be read is allowed, with a warning.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use waitknot_object::{Object, kinds, read_objects};

use crate::admission::Decision;
use crate::admission::reply::best_fix;
use crate::analysis::analyse;
use crate::diagnostic::{Gap, GapKind, Severity};
use crate::formats::hcl::{Files, paths};
use crate::input::Install;
use crate::report::Finding;
use crate::settings::Settings;
use crate::tools::helm::unrendered::add_unrendered;
use crate::tools::terraform;

const MOST_FINDINGS: usize = 100;
const MOST_STEPS: usize = 24;

/// Text by path.
type Texts = BTreeMap<String, String>;

/// Judges Kubewarden's `{"request": {"files": ...}, "settings": ...}`.
pub fn validate(payload: &[u8]) -> Decision {
    let unchecked =
        |why: &str| Decision { allowed: true, message: None, warnings: vec![unchecked(why)] };
    let Ok(mut envelope @ Value::Object(_)) = serde_json::from_slice(payload) else {
        return unchecked("the request cannot be read");
    };
    let settings = match Settings::from_value(&envelope["settings"]) {
        Ok(settings) => settings,
        Err((key, _)) => return unchecked(&format!("the setting {key} is not valid")),
    };
    let files = envelope["request"]
        .get_mut("files")
        .and_then(|files| serde_json::from_value::<Texts>(files.take()).ok());
    let Some(files) = files.filter(|files| !files.is_empty()) else {
        return unchecked(r#"the request is not {"files": {"<path>": "<text>"}}"#);
    };
    let (install, unread) = read(files);
    let report = analyse(&install, &settings);

    let lines = |severity| {
        report
            .findings
            .iter()
            .filter(move |finding| finding.severity == severity)
            .take(MOST_FINDINGS)
            .map(line)
    };
    let denials: Vec<String> = lines(Severity::Error).collect();
    let gaps = report.gaps.iter().filter(|gap| is_worth_a_warning(gap)).map(|gap| &gap.message);
    let problems = unread.iter().chain(gaps).take(MOST_FINDINGS).map(|why| self::unchecked(why));
    let warnings =
        denials.iter().cloned().chain(lines(Severity::Warning)).chain(problems).collect();
    Decision {
        allowed: denials.is_empty(),
        message: (!denials.is_empty()).then(|| denials.join(" ")),
        warnings,
    }
}

/// Most gaps are ordinary. These leave whole files or modules unjudged.
fn is_worth_a_warning(gap: &Gap) -> bool {
    gap.kind.is_failure() || gap.kind == GapKind::MissingModule
}

/// The install that these files make, by path and text, and what could not be read among them. It runs no program.
pub fn read(files: BTreeMap<String, String>) -> (Install, Vec<String>) {
    let Reading { install, problems, .. } = Reading::of(&normalised(files));
    (install, problems)
}

/// Files enter here as text that nothing has decoded, so a byte order mark may still lead it.
fn normalised(files: Texts) -> Texts {
    files
        .into_iter()
        .map(|(path, text)| (paths::join("", &path), text.trim_start_matches('\u{feff}').into()))
        .collect()
}

/// Makes a request of those among `files` that the policy would read.
///
/// The values of sensitive variables, the literals in provider and backend blocks, and the content of Secrets are
/// taken out. Fails on a file that the policy could not read, since nothing can be taken out of that.
pub fn request(mut files: BTreeMap<String, String>) -> Result<Value, String> {
    files = normalised(files);
    let Reading { used, problems, .. } = Reading::of(&files);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem);
    }
    files.retain(|path, _| used.contains(path));
    // Writing a chart's template out again would break it.
    let is_template = |path: &str, text: &str| path.contains("templates/") && text.contains("{{");
    for (path, text) in
        files.iter_mut().filter(|(path, text)| is_manifest(path) && !is_template(path, text))
    {
        if let Some(emptied) =
            read_objects(text, path).ok().and_then(|objects| without_secrets(&objects))
        {
            *text = emptied;
        }
    }
    terraform::reader::redact(&mut files, is_template);
    // What only a provider or a Secret read, such as a kubeconfig, is no longer asked for.
    let Reading { used, problems, .. } = Reading::of(&files);
    if let Some(problem) = problems.into_iter().next() {
        return Err(format!("its secrets cannot be taken out: {problem}"));
    }
    files.retain(|path, _| used.contains(path));
    Ok(json!({"files": files}))
}

/// The objects written out again, if any of them is a Secret with content.
fn without_secrets(objects: &[Object]) -> Option<String> {
    const CONTENT: [&str; 2] = ["data", "stringData"];
    let has_content = |object: &Object| {
        object.is(kinds::SECRET) && CONTENT.iter().any(|key| !object.json()[key].is_null())
    };
    let document = |object: &Object| {
        let mut json = object.json().clone();
        if let Some(fields) = json.as_object_mut().filter(|_| has_content(object)) {
            fields.retain(|key, _| !CONTENT.contains(&key.as_str()));
            let annotations = fields
                .get_mut("metadata")
                .and_then(|metadata| metadata.get_mut("annotations")?.as_object_mut());
            annotations.map(|annotations| {
                annotations.remove("kubectl.kubernetes.io/last-applied-configuration")
            });
        }
        format!(
            "---\n{}{json}\n",
            object.template().map(|template| format!("# Source: {template}\n")).unwrap_or_default()
        )
    };
    objects.iter().any(has_content).then(|| objects.iter().map(document).collect())
}

fn is_manifest(path: &str) -> bool {
    [".yaml", ".yml", ".json"].iter().any(|end| path.to_lowercase().ends_with(end))
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

struct Reading {
    install: Install,
    /// The files that took part.
    used: BTreeSet<String>,
    /// What could not be read, with its file and line.
    problems: Vec<String>,
}

impl Reading {
    fn of(files: &Texts) -> Self {
        let mut reading =
            Self { install: Install::default(), used: BTreeSet::new(), problems: Vec::new() };
        // Downloaded modules count only where they are called.
        let is_own = |path: &str| !path.split('/').any(|part| part == ".terraform");
        let mut own: Texts = files
            .iter()
            .filter(|(path, _)| is_own(path))
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect();
        let sources = own
            .keys()
            .map(|path| paths::split(path))
            .filter(|(_, name)| terraform::is_module_file(name));
        let modules =
            Vec::from_iter(sources.map(|(folder, _)| folder.to_owned()).collect::<BTreeSet<_>>());

        let recorded = Recorded { files, read: RefCell::default() };
        let errors = terraform::add_roots(&recorded, &modules, None, &[], &mut reading.install);
        reading.problems.extend(errors.iter().map(ToString::to_string));
        reading.used = recorded.read.take();
        reading.used.extend(add_unrendered(&own, &mut reading.install));

        own.retain(|path, _| is_manifest(path) && !reading.used.contains(path));
        for (path, text) in own {
            // UTF-32 comes out like this, and would pass for a file that holds no manifest.
            if text.contains('\0') {
                reading.problems.push(format!("{path}: it is not text in UTF-8 or UTF-16"));
                continue;
            }
            // Beside a module's source, a plan would count everything twice, and YAML may be a template.
            let is_in_module = modules.iter().any(|module| is_within(&path, module));
            let is_template = ["${", "%{", "{{"].iter().any(|mark| text.contains(mark));
            let outcome = match terraform::is_plan(&text) {
                true if !is_in_module => terraform::add_plan(&text, &path, &mut reading.install),
                false if text.contains("apiVersion") && !text.contains("\"terraform_version\"") => {
                    match read_objects(&text, &path) {
                        Ok(objects) if objects.is_empty() => continue,
                        Err(_) if is_in_module && is_template => continue,
                        read => read.map(|objects| reading.install.extend(objects)),
                    }
                }
                _ => continue,
            };
            reading.problems.extend(outcome.err().map(|error| error.to_string()));
            reading.used.insert(path);
        }
        reading
    }
}

/// The request's files, noting which are read.
struct Recorded<'f> {
    files: &'f Texts,
    read: RefCell<BTreeSet<String>>,
}

impl Files for Recorded<'_> {
    fn list(&self, folder: &str) -> Vec<String> {
        let below = self
            .files
            .range(folder.to_owned()..)
            .map(|(path, _)| path)
            .take_while(|path| path.starts_with(folder));
        below
            .map(|path| paths::split(path))
            .filter(|(own, _)| *own == folder)
            .map(|(_, name)| name.to_owned())
            .collect()
    }

    fn read(&self, path: &str) -> Result<String, String> {
        let text = self.files.get(path).ok_or("it is not in the request")?;
        self.read.borrow_mut().insert(path.to_owned());
        Ok(text.clone())
    }
}

fn unchecked(why: &str) -> String {
    plain(&format!("waitknot: allowed without a full check, because {why}"))
}

fn line(finding: &Finding) -> String {
    let place = match (&finding.location.file, finding.location.line) {
        (Some(file), Some(line)) => format!(" ({file}:{line})"),
        (Some(file), None) => format!(" ({file})"),
        (None, _) => String::new(),
    };
    let reasons: Vec<&str> =
        finding.chain.iter().take(MOST_STEPS).map(|step| step.reason.as_str()).collect();
    plain(&format!(
        "{}[{}]: {}{place}. {}.{}",
        finding.severity,
        finding.rule,
        finding.message,
        reasons.join("; "),
        best_fix(finding)
    ))
}

/// Replies end up on terminals.
fn plain(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}
