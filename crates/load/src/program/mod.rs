//! Runs programs such as helm and kustomize, which a template or an overlay can keep busy for ever, or make take all memory.

mod censor;
mod outputs;

use std::io::{self, Read, Seek};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use waitknot::GapKind;

use super::cleanup;
use super::files::MOST_BYTES;
pub use censor::Censor;
pub(crate) use outputs::Key;
pub use outputs::Outputs;

const DEADLINE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(2);
/// What Flux's controllers are given.
const MEMORY_MIB: u64 = 1024;
const MEMORY_VARIABLE: &str = "WAITKNOT_PROGRAM_MEMORY_MIB";
/// Each thread's stack counts as memory, and builds run side by side anyway.
const THREADS: u64 = 4;
/// How Go's runtime says that it was refused memory.
const OUT_OF_MEMORY: [&str; 4] = [
    "out of memory",
    "cannot allocate memory",
    "pthread_create failed",
    "failed to create new OS thread",
];

/// Why a program gave no answer. None of these says anything about its input being right or wrong.
#[derive(Debug)]
pub enum Error {
    Missing,
    /// It was stopped at this limit.
    Limit(String),
    /// It could not start, crashed or was killed.
    Broken(String),
}

impl Error {
    pub fn kind(&self) -> GapKind {
        match self {
            Self::Missing => GapKind::MissingProgram,
            Self::Limit(_) => GapKind::Limit,
            Self::Broken(_) => GapKind::Unreadable,
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing => formatter.write_str("it is not installed"),
            Self::Limit(cause) | Self::Broken(cause) => formatter.write_str(cause),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Broken(error.to_string())
    }
}

/// Like [`Command::output`], with no input, but ends a program that takes too long, prints too much or grows too large.
pub fn output(command: &mut Command) -> Result<Output, Error> {
    // Both programs refuse their input with status 1. Go's runtime ends with 2.
    let output = output_of_any_status(command)?;
    if matches!(output.status.code(), Some(0 | 1)) {
        return Ok(output);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    if OUT_OF_MEMORY.iter().any(|sign| said.contains(sign)) {
        let memory = memory_mib()?;
        return Err(Error::Limit(format!(
            "it needs more than {memory} MiB of memory ({MEMORY_VARIABLE} sets that)"
        )));
    }
    Err(Error::Broken(format!("it ended with {}", output.status)))
}

/// The same, for a program that has many statuses for a failure.
pub fn output_of_any_status(command: &mut Command) -> Result<Output, Error> {
    cleanup::uninterrupted(|| output_within(command, DEADLINE, MOST_BYTES))
}

fn output_within(
    command: &mut Command,
    deadline: Duration,
    most_bytes: u64,
) -> Result<Output, Error> {
    let memory = memory_mib()?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // Near the cap, Go must collect its garbage rather than ask for more.
    command.env("GOMEMLIMIT", format!("{}MiB", memory / 2));
    if command.get_envs().all(|(name, _)| name != "GOMAXPROCS") {
        command.env("GOMAXPROCS", THREADS.to_string());
    }
    let mut running = Running::start(command, memory)?;
    let start = Instant::now();
    let status = loop {
        let status = running.0.try_wait()?;
        if cleanup::is_ending() {
            return Err(Error::Broken("it was interrupted".into()));
        } else if stdout.metadata()?.len() + stderr.metadata()?.len() > most_bytes {
            return Err(Error::Limit(format!("it printed more than {} MiB", most_bytes >> 20)));
        } else if let Some(status) = status {
            break status;
        } else if start.elapsed() > deadline {
            return Err(Error::Limit(format!(
                "it did not finish within {} seconds",
                deadline.as_secs()
            )));
        }
        std::thread::sleep(PAUSE);
    };
    Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? })
}

pub fn memory_mib() -> Result<u64, Error> {
    let Some(chosen) = std::env::var_os(MEMORY_VARIABLE) else { return Ok(MEMORY_MIB) };
    let chosen = chosen.to_str().and_then(|text| text.parse::<u32>().ok()).filter(|&mib| mib > 0);
    chosen
        .map(u64::from)
        .ok_or_else(|| Error::Broken(format!("{MEMORY_VARIABLE} is not a number of MiB")))
}

/// A program that is killed when this is dropped, with all that it started.
struct Running(Child);

impl Running {
    fn start(command: &mut Command, memory_mib: u64) -> Result<Self, Error> {
        // Version managers put a script in the program's place, so there may be more than one process to end.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let running = match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Error::Missing),
            started => Self(started?),
        };
        running.cap(memory_mib);
        Ok(running)
    }

    #[cfg(target_os = "linux")]
    fn cap(&self, memory_mib: u64) {
        use rlimit::Resource;
        // The second ends a program that outlives us, after SIGKILL.
        for (resource, most) in
            [(Resource::DATA, memory_mib << 20), (Resource::CPU, DEADLINE.as_secs() * THREADS)]
        {
            let most = resource.get().map_or(most, |(inherited, _)| inherited.min(most));
            // It may have ended already.
            let _ = rlimit::prlimit(self.0.id() as _, resource, Some((most, most)), None);
        }
    }

    /// Other systems cannot limit another process.
    #[cfg(not(target_os = "linux"))]
    fn cap(&self, _memory_mib: u64) {}
}

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(Some(_))) {
            return;
        }
        // The standard library cannot signal a group. Each of these fails only if there is nothing left to end.
        #[cfg(unix)]
        let _ = Command::new("/bin/sh")
            .args(["-c", &format!("kill -s KILL -- -{}", self.0.id())])
            .output();
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn contents(mut file: std::fs::File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_ended_when_it_goes_on_or_prints_too_much() {
        let run = |script, deadline| {
            output_within(Command::new("sh").args(["-c", script]), deadline, 1 << 20)
        };
        let done = run("echo out; echo err >&2; exit 1", DEADLINE).unwrap();
        assert_eq!(
            (done.status.code(), &*done.stdout, &*done.stderr),
            (Some(1), &b"out\n"[..], &b"err\n"[..])
        );
        let slow = run("exec sleep 600", Duration::ZERO);
        assert!(
            matches!(slow, Err(Error::Limit(limit)) if limit == "it did not finish within 0 seconds")
        );
        assert!(
            matches!(run("exec yes", DEADLINE), Err(Error::Limit(limit)) if limit == "it printed more than 1 MiB")
        );
        assert!(matches!(
            output(Command::new("sh").args(["-c", "kill -9 $$"])),
            Err(Error::Broken(_))
        ));
    }
}
