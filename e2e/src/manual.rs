//! The commands of a page of the manual.

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{built, repository};

/// The heading of the getting-started page from which its commands need a cluster.
pub const IN_A_CLUSTER: &str = "\n## 4. ";

/// One command of an `sh` block. It succeeds, unless its comment starts with `exits STATUS`.
pub struct Typed(pub String);

/// A page, by its path in the repository.
pub fn page(path: &str) -> Result<String> {
    fs::read_to_string(repository().join(path)).with_context(|| path.to_owned())
}

/// In the order of the text.
pub fn commands(text: &str) -> Vec<Typed> {
    let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let joined: String = blocks.map(|block| block.replace("\\\n", "")).collect();
    joined.lines().map(|line| Typed(line.to_owned())).collect()
}

impl Typed {
    /// Runs it in `shell`, with the built program on `PATH`, after the lines of `preamble`. Returns what it printed.
    pub fn run(&self, shell: &mut Command, preamble: &str) -> Result<String> {
        let programs = built("waitknot")?.with_file_name("");
        shell.env("PATH", format!("{}:{}", programs.display(), env::var("PATH")?));
        let output = shell.args(["-c", &format!("{preamble}\n{}", self.0)]).output()?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let status =
            self.0.split_once("# exits ").map_or(Ok(0), |(_, status)| status[..1].parse())?;
        ensure!(output.status.code() == Some(status), "{}: {}\n{said}", self.0, output.status);
        Ok(said)
    }
}
