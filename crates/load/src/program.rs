//! Runs helm and kustomize, which a template or an overlay can keep busy for ever.

use std::io::{self, Read, Seek};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use super::files::MOST_BYTES;

const DEADLINE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(2);

/// Like [`Command::output`], with no input, but ends a program that takes too long or prints too much.
pub fn output(command: &mut Command) -> io::Result<Output> {
    output_within(command, DEADLINE, MOST_BYTES)
}

fn output_within(command: &mut Command, deadline: Duration, most_bytes: u64) -> io::Result<Output> {
    // A missing temporary folder must not look like a missing program.
    let scratch = || tempfile::tempfile().map_err(io::Error::other);
    let (stdout, stderr) = (scratch()?, scratch()?);
    let mut child = command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let start = Instant::now();
    let excess = loop {
        let status = child.try_wait()?;
        if stdout.metadata()?.len() + stderr.metadata()?.len() > most_bytes {
            break format!("it printed more than {} MiB", most_bytes >> 20);
        } else if let Some(status) = status {
            return Ok(Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? });
        } else if start.elapsed() > deadline {
            break format!("it did not finish within {} seconds", deadline.as_secs());
        }
        std::thread::sleep(PAUSE);
    };
    child.kill()?;
    child.wait()?;
    Err(io::Error::new(io::ErrorKind::TimedOut, excess))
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
        let run = |script, deadline| output_within(Command::new("sh").args(["-c", script]), deadline, 1 << 20);
        let done = run("echo out; echo err >&2; exit 3", DEADLINE).unwrap();
        assert_eq!((done.status.code(), &*done.stdout, &*done.stderr), (Some(3), &b"out\n"[..], &b"err\n"[..]));
        let slow = run("exec sleep 600", Duration::ZERO).unwrap_err();
        assert_eq!(slow.to_string(), "it did not finish within 0 seconds");
        assert_eq!(run("exec yes", DEADLINE).unwrap_err().to_string(), "it printed more than 1 MiB");
    }
}
