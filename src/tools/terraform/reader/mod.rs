//! Reads Terraform and OpenTofu: modules, plans, and the Juju status that an apply has led to.
//!
//! Each resource, data source and module call joins the [`Install`] as an object named by its address. What a
//! resource creates in a cluster joins it as a manifest.

mod block;
mod configuration;
mod manifest;
mod order;
mod plan;
mod redact;
mod release;
mod switches;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use waitknot_object::{Error, Id, Json, Object};

use super::JUJU_STATUS;
use crate::diagnostic::Gap;
use crate::formats::hcl::scope::{Evaluator, Scope};
use crate::formats::hcl::source::Loader;
use crate::formats::hcl::{Files, paths, variables};
use crate::input::Install;
use block::Apply;

pub(crate) use redact::redact;

/// Adds each of the modules in `folders` that no other of them calls, with all that it calls.
///
/// If there are several, each has clusters of its own. `var_files` are read as by Terraform's `-var-file`.
/// Returns the error of each root module that cannot be read; the others are added all the same.
///
/// `named` is the folder that the user asked for. It is a root even if an example below it calls it, and shares its
/// cluster with the rest of the install.
pub fn add_roots(
    files: &dyn Files,
    folders: &[String],
    named: Option<&str>,
    var_files: &[String],
    install: &mut Install,
) -> Vec<Error> {
    let mut loader = Loader::new(files);
    let folders: BTreeSet<String> = folders.iter().map(|folder| paths::join("", folder)).collect();
    let named = named.and_then(|folder| folders.get(&paths::join("", folder)));
    // A folder that cannot be read fails again below, as a root or as part of one.
    let called: BTreeSet<String> =
        folders.iter().flat_map(|folder| loader.called_from(folder).unwrap_or_default()).collect();
    let others = folders.difference(&called).filter(|&folder| Some(folder) != named);
    let mut roots: Vec<&String> = named.into_iter().chain(others).collect();
    if roots.is_empty() {
        // They call each other, which loading one of them reports.
        roots.extend(&folders);
    }

    let mut add_root = |folder: &str| {
        let name = paths::shown(folder);
        let root =
            Rc::new(Scope { module: loader.tree(folder)?, prefix: String::new(), caller: None });
        let mut evaluator =
            Evaluator::new(files, folder, variables::given(files, &root, var_files)?);
        let (blocks, order) = configuration::read(&mut evaluator, root);
        let is_apart = roots.len() > 1 && named.is_none_or(|named| named != folder);
        Apply { name, is_apart, is_planned: false, blocks, order }.add_to(install);
        if evaluator.is_exhausted() || evaluator.is_crowded() || evaluator.has_left_out_instances {
            install.add_gap(Gap::limit(format!("{name} is too large to evaluate in full")));
        }
        loader.gaps.extend(evaluator.gaps);
        Ok(())
    };
    let errors = roots.iter().filter_map(|folder| add_root(folder).err()).collect();
    loader.fetched.iter().for_each(|(folder, origin)| install.add_fetched(folder, origin));
    loader.gaps.into_iter().for_each(|gap| install.add_gap(gap));
    errors
}

/// Whether the text is a plan from `terraform show -json`, by its top-level keys.
pub fn is_plan(text: &str) -> bool {
    // A cluster's dump may be large, so no value is kept.
    let keys = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text);
    keys.is_ok_and(|keys| {
        keys.contains_key("format_version")
            && keys.contains_key("configuration")
            && !keys.contains_key("apiVersion")
    })
}

fn as_plan(text: &str) -> Option<Value> {
    let plan: Value = serde_json::from_str(text).ok()?;
    (plan["format_version"].is_string() && plan["configuration"].is_object()).then_some(plan)
}

/// Adds a plan from `terraform show -json`. `file` is for findings and errors.
pub fn add_plan(text: &str, file: &str, install: &mut Install) -> Result<(), Error> {
    let plan = as_plan(text)
        .ok_or_else(|| Error::new(file, None, "this is not a plan from `terraform show -json`"))?;
    if !plan
        .text("format_version")
        .is_some_and(|version| version.starts_with("1.") || version.starts_with("0."))
    {
        return Err(Error::new(file, None, "this plan's format_version is not supported"));
    }
    let plan::Reader { blocks, order, gaps, .. } = plan::read(&plan, file);
    Apply { name: file, is_apart: false, is_planned: !plan.flag("errored"), blocks, order }
        .add_to(install);
    gaps.into_iter().for_each(|gap| install.add_gap(gap));
    Ok(())
}

/// Adds the output of `juju status --format json`, so that findings say when it shows their stall.
pub fn add_juju_status(text: &str, file: &str, install: &mut Install) -> Result<(), Error> {
    const EXPECTED: &str = "this is not the output of `juju status --format json`";
    let status: Value = serde_json::from_str(text)
        .map_err(|error| Error::new(file, Some(error.line() as u64), EXPECTED))?;
    let applications =
        status["applications"].as_object().ok_or_else(|| Error::new(file, None, EXPECTED))?;
    let summary = |(name, application): (&String, &Value)| {
        let state = &application["application-status"];
        json!({"name": name, "charm": application["charm-name"], "status": state["current"], "message": state["message"]})
    };
    let spec = json!({"applications": applications.iter().map(summary).collect::<Vec<_>>()});
    install.extend([Object::stand_in(Id::new(JUJU_STATUS, "", file), spec)]);
    Ok(())
}
