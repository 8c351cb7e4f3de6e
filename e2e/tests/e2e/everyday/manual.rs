//! The getting-started page, run as it is typed.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use waitknot_e2e::{built, repository, run};

use super::git;
use crate::unread::{Folder, Ran};

#[test]
fn every_command_of_the_first_page_ends_as_the_page_says() -> Result<()> {
    let folder = Folder::with(&[("examples/README", "")]);
    run(Command::new("cp")
        .arg("-R")
        .arg(repository().join("examples/relay"))
        .arg(folder.0.path().join("examples")))?;
    for words in ["init", "add .", "commit -m first", "update-ref refs/remotes/origin/main HEAD"] {
        git(&folder, words);
    }
    let programs = built("waitknot")?.parent().context("it is in no folder")?.to_owned();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH")?);
    let page = fs::read_to_string(repository().join("docs/getting-started.md"))?;
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let lines: Vec<&str> = blocks.flat_map(str::lines).collect();
    assert!(lines.len() > 5);
    for line in lines {
        let ran = Ran::of(
            Command::new("sh").args(["-c", line]).current_dir(&folder.0).env("PATH", &path),
        );
        ran.exits(line.split_once("# exits ").map_or(Ok(0), |(_, status)| status.parse())?);
    }
    assert!(fs::read_to_string(folder.0.path().join("waitknot.xml"))?.contains("<testsuite "));
    Ok(())
}
