//! Runs programs to their end, or keeps them as servers.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Only a guard against hanging: far above what a loaded machine needs.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const LOG_LINES_SHOWN: usize = 20;

/// Runs a command and returns its standard output. If it fails, the error holds its standard error.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?}: {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Like [`run`], with this standard input.
pub fn run_with_input(command: &mut Command, input: &str) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    run(command.stdin(file))
}

/// Polls until `condition` holds, fails, or has clearly hung.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition()? {
        ensure!(start.elapsed() < PATIENCE, "gave up after {PATIENCE:?} of waiting until {what}");
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

/// A background process, killed by its id when dropped.
pub struct Server {
    command: Command,
    child: Child,
    log: PathBuf,
}

impl Server {
    /// Starts the command, with its output appended to `log`.
    pub fn start(mut command: Command, log: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        Ok(Self { command, child, log: log.to_owned() })
    }

    /// Polls until `is_ready`. If the server exits first, or never is, the error holds the end of its log.
    pub fn wait_until_ready(&mut self, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        let outcome = wait_until("it is ready", || match self.child.try_wait()? {
            Some(status) => bail!("it ended with {status}"),
            None => Ok(is_ready()),
        });
        outcome.with_context(|| format!("it did not start: {}", self.log_end()))
    }

    /// An error with the end of its log, if it has exited.
    pub fn ensure_running(&mut self) -> Result<()> {
        self.child
            .try_wait()?
            .map_or(Ok(()), |status| bail!("it ended with {status}: {}", self.log_end()))
    }

    /// Its program, and the last lines that it printed.
    pub fn log_end(&self) -> String {
        let log = self.log();
        let lines: Vec<&str> = log.lines().collect();
        let end = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
        format!("{}:\n{end}", self.command.get_program().display())
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Kills it, and waits until it is gone.
    pub fn stop(&mut self) {
        // Both fail only when it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Stops it if it runs, and starts the same command again.
    pub fn restart(&mut self) -> Result<()> {
        self.stop();
        self.child = self.command.spawn()?;
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
