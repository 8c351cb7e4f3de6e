//! What is shipped beside the program and the modules, and the ways in which it gets to a user.

mod chart;
mod engines;
mod gatekeeper;
mod generated;
mod install;
mod policy_server;
mod publishing;
mod rbac;
mod schema;
mod smoke_test;

use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;
use waitknot_e2e::repository;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A file of the repository.
fn read(path: &str) -> Result<String> {
    fs::read_to_string(repository().join(path)).with_context(|| path.to_owned())
}

/// A YAML or JSON file of the repository.
fn parse(path: &str) -> Result<Value> {
    serde_saphyr::from_str(&read(path)?).with_context(|| path.to_owned())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}
