//! Many small builds in one run of kustomize, which takes longer to start than to build most folders.
//!
//! A run includes each build as a base, and each ends by putting its number before its objects' kinds. So objects of
//! two builds cannot clash, and none refers to another. That also skips the step in which kustomize has references
//! follow what was renamed or moved, so a build's objects count only where that step would have changed nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use waitknot::Object;
use waitknot_object::Json;
use waitknot_object::kinds::{NAMESPACE, SERVICE_ACCOUNT};

use super::FILE_NAMES;
use super::job::{self, Job, Unbuilt};
use super::origin::name_of;
use crate::cleanup::Temporary;
use crate::repository::edits::edited;

/// kustomize compares each object of a run with every other.
const MOST_OBJECTS: usize = 160;
/// A larger build gains nothing, and builds wait for their run in memory.
const MOST_BYTES: usize = 128 << 10;

pub fn suits(job: &Job) -> bool {
    job.names.as_ref().is_some_and(|names| names.len() <= MOST_OBJECTS / 2)
        && job.bytes() <= MOST_BYTES
}

/// Sorts builds into runs. There is at least one for each core, if each then has several builds.
pub fn plan<'j>(jobs: &[&'j Job], cores: usize) -> Vec<Vec<&'j Job>> {
    const FEWEST_FOR_A_CORE: usize = 16;
    let size = |job: &Job| job.names.as_ref().map_or(0, HashSet::len);
    let (with_schema, without): (Vec<&Job>, Vec<&Job>) =
        jobs.iter().partition(|job| job.needs_schema);
    let mut runs = Vec::new();
    for alike in [with_schema, without].iter().filter(|alike| !alike.is_empty()) {
        let objects: usize = alike.iter().map(|job| size(job)).sum();
        let count = objects.div_ceil(MOST_OBJECTS).max(cores.min(alike.len() / FEWEST_FOR_A_CORE));
        runs.extend(alike.chunks(alike.len().div_ceil(count.max(1))).map(<[_]>::to_vec));
    }
    runs
}

/// The objects of each build, or `None` for one that needs a run of its own.
pub fn run(jobs: &[&Job]) -> Vec<Option<Vec<Object>>> {
    let objects = match (jobs.len() > 1).then(|| run_together(jobs)).flatten() {
        Some(Ok(objects)) => objects,
        Some(Err(Unbuilt::Refused(_))) => {
            return jobs.chunks(jobs.len().div_ceil(2)).flat_map(run).collect();
        }
        _ => return vec![None; jobs.len()],
    };
    let mut built = vec![Vec::new(); jobs.len()];
    for object in objects {
        let numbered = object.kind().split_once('/');
        let own = numbered.and_then(|(number, _)| built.get_mut(number.parse::<usize>().ok()?));
        let Some((own, (_, kind))) = own.zip(numbered) else { return vec![None; jobs.len()] };
        own.push(edited(&object, |json| json["kind"] = kind.into()));
    }
    let checked = |(objects, job): (Vec<Object>, &&Job)| is_exact(&objects, job).then_some(objects);
    built.into_iter().zip(jobs).map(checked).collect()
}

fn run_together(jobs: &[&Job]) -> Option<job::Outcome> {
    let (scratch, mut bases) = (Temporary::folder().ok()?, Vec::new());
    for (number, job) in jobs.iter().enumerate() {
        let below = PathBuf::from(number.to_string());
        job.write(&scratch, &below).ok()?;
        let numbering = json!({
            "apiVersion": "builtin", "kind": "ValueAddTransformer", "metadata": {"name": "number"},
            "value": number.to_string(), "targets": [{"fieldPath": "kind", "filePathPosition": 1}],
        });
        let (folder, mut kustomization) = (below.join(&job.top.0), job.top.1.clone());
        kustomization["transformers"] = json!([numbering.to_string()]);
        scratch.write(folder.join(FILE_NAMES[0]), kustomization.to_string()).ok()?;
        bases.push(format!("./{}", folder.to_str()?));
    }
    let top = json!({"resources": bases, "sortOptions": {"order": "fifo"}});
    job::run(&scratch, Path::new(""), &top, jobs[0].needs_schema).ok()
}

/// Nothing that can be referred to was renamed, and no reference names a namespace that may have changed.
fn is_exact(objects: &[Object], job: &Job) -> bool {
    let has_its_name = |object: &Object| {
        object.is(NAMESPACE) || job.names.iter().any(|names| names.contains(&name_of(object)))
    };
    objects.iter().all(has_its_name) && !refers_across_namespaces(objects)
}

/// Only a binding's subjects and a webhook's Service are referred to by name and namespace.
pub fn refers_across_namespaces(objects: &[Object]) -> bool {
    let accounts = objects.iter().filter(|object| object.kind() == SERVICE_ACCOUNT.1);
    let accounts: HashSet<&str> = accounts.map(Object::name).collect();
    objects.iter().any(|object| {
        let mut subjects = object.items("subjects").iter().filter_map(|one| one.text("name"));
        !object.at("webhooks").is_null() || subjects.any(|name| accounts.contains(name))
    })
}
