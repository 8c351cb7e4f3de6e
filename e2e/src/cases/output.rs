//! Runs `waitknot` in a case's folder, and keeps what it prints.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, anyhow};

use crate::{built, wait_until};

/// What one run of `waitknot` left behind.
#[derive(Clone)]
pub struct Output {
    /// Its exit status, or none if a signal ended it.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// The requests that `admit` made, to repeat in the module.
    pub(super) transcript: Option<String>,
}

type CommandLine = (PathBuf, Vec<String>);
type Slot = Arc<OnceLock<Result<Output>>>;

/// The expectations and the snapshots both read the JSON, and share one run of it.
static JSON_RUNS: Mutex<BTreeMap<CommandLine, Slot>> = Mutex::new(BTreeMap::new());

pub(super) fn text(folder: &Path, args: &[String]) -> Result<Output> {
    finish(&mut waitknot(folder, args)?)
}

pub(super) fn json(folder: &Path, args: &[String]) -> Result<Output> {
    let command_line = (folder.to_owned(), args.to_vec());
    let slot = JSON_RUNS
        .lock()
        .map_err(|error| anyhow!("{error}"))?
        .entry(command_line)
        .or_default()
        .clone();
    slot.get_or_init(|| run_for_json(folder, args))
        .as_ref()
        .cloned()
        .map_err(|error| anyhow!("{error:#}"))
}

fn run_for_json(folder: &Path, args: &[String]) -> Result<Output> {
    let mut command = waitknot(folder, args)?;
    command.args(["--format", "json"]);
    if args.first().is_none_or(|name| name != "admit") {
        return finish(&mut command);
    }
    let transcript = tempfile::NamedTempFile::new()?;
    let output = finish(command.arg("--transcript").arg(transcript.path()))?;
    Ok(Output { transcript: Some(fs::read_to_string(transcript.path())?), ..output })
}

fn waitknot(folder: &Path, args: &[String]) -> Result<Command> {
    let mut command = Command::new(built("waitknot")?);
    command.current_dir(folder).args(args).env("KUBECONFIG", "/dev/null");
    // The output must not depend on the developer's terminal.
    command.env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
    Ok(command)
}

/// Runs a command to its end. One that hangs is killed.
fn finish(command: &mut Command) -> Result<Output> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let ended = wait_until("it answers", || Ok(child.try_wait()?.is_some()));
    if ended.is_err() {
        child.kill()?;
    }
    let status = child.wait()?.code();
    ended?;
    Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)?, transcript: None })
}

fn contents(mut file: fs::File) -> Result<String> {
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok(text)
}
