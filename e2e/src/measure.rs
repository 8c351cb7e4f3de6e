//! What one run of a program costs, for the benchmarks.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::{built, program};

/// Names the program of the last release, to compare with.
pub const BASELINE: &str = "WAITKNOT_BASELINE";

/// With all that the program started.
#[derive(Clone, Copy)]
pub struct Cost {
    /// In seconds.
    pub wall: f64,
    /// In seconds, user and system.
    pub cpu: f64,
    /// The most resident memory of one process.
    pub mib: u64,
}

impl Cost {
    /// What any run improves on.
    pub const WORST: Self = Self { wall: f64::MAX, cpu: f64::MAX, mib: 0 };

    /// Runs waitknot in a folder, under GNU time. Its report and its cache go to `home`.
    pub fn of(
        waitknot: &Path,
        arguments: &[impl AsRef<OsStr>],
        folder: &Path,
        home: &Path,
    ) -> Result<Self> {
        let (mut time, figures): (Command, _) = (program("time")?, home.join("time"));
        time.args(["--quiet", "--format=%U %S %M", "--output"]).arg(&figures).arg(waitknot);
        time.args(arguments).current_dir(folder).env("XDG_CACHE_HOME", home);
        let start = Instant::now();
        let output = time.stdout(File::create(home.join("report"))?).output()?;
        let wall = start.elapsed().as_secs_f64();
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let figures = fs::read_to_string(figures)?;
        let figures: Vec<f64> =
            figures.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let [user, system, kib] = figures.try_into().ok().context("time is not GNU's")?;
        Ok(Self { wall, cpu: user + system, mib: kib as u64 >> 10 })
    }

    /// The better times, and the larger memory.
    #[must_use]
    pub fn best(self, other: Self) -> Self {
        Self {
            wall: self.wall.min(other.wall),
            cpu: self.cpu.min(other.cpu),
            mib: self.mib.max(other.mib),
        }
    }
}

/// The baseline, and the program of this checkout.
pub fn programs() -> Result<[PathBuf; 2]> {
    let baseline = env::var_os(BASELINE)
        .with_context(|| format!("{BASELINE} is not set: run `make bench`"))?;
    Ok([baseline.into(), built("waitknot")?])
}

/// What to print after a figure.
pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "" } else { " (misses its target)" }
}
