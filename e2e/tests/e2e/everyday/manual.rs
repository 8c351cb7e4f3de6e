//! The README and the getting-started page, run as they are typed. `main_job` runs the part that needs Kubewarden.

use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use waitknot_e2e::manual::{IN_A_CLUSTER, Typed, commands, page};
use waitknot_e2e::{Cluster, ClusterOptions, has_programs, isolated, repository, run};

use super::git;
use crate::unread::Folder;

fn with_examples() -> Result<Folder> {
    let folder = Folder::with(&[("examples/README", "")]);
    let (relay, examples) = (repository().join("examples/relay"), folder.0.path().join("examples"));
    run(Command::new("cp").arg("-R").arg(relay).arg(examples))?;
    for words in ["init", "add .", "commit -m first", "update-ref refs/remotes/origin/main HEAD"] {
        git(&folder, words);
    }
    Ok(folder)
}

#[test]
fn every_command_of_the_first_page_ends_as_the_page_says() -> Result<()> {
    let (folder, page) = (with_examples()?, page("docs/getting-started.md")?);
    let typed = commands(page.split_once(IN_A_CLUSTER).context("no cluster")?.0);
    assert!(typed.len() > 5);
    for command in typed {
        command.run(Command::new("sh").current_dir(&folder.0), "")?;
    }
    assert!(fs::read_to_string(folder.0.path().join("waitknot.xml"))?.contains("<testsuite "));
    Ok(())
}

/// Those that run waitknot, and those that build it.
fn of_the_readme() -> Result<(Vec<Typed>, Vec<Typed>)> {
    Ok(commands(&page("README.md")?)
        .into_iter()
        .partition(|typed| typed.0.starts_with("waitknot ")))
}

#[test]
fn every_use_of_waitknot_in_the_readme_ends_as_it_says() -> Result<()> {
    if !has_programs(Cluster::PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (cluster, (uses, _)) = (Cluster::start(ClusterOptions::default())?, of_the_readme()?);
        assert!(uses.len() > 1);
        uses.iter().try_for_each(|typed| {
            typed.run(cluster.command("sh")?.current_dir(repository()), "").map(drop)
        })
    })
}

#[test]
#[ignore = "builds the whole program once more, and replaces what other tests run"]
fn every_build_in_the_readme_succeeds() -> Result<()> {
    let installed = tempfile::tempdir()?;
    for typed in of_the_readme()?.1 {
        if typed.0.starts_with("make test ") {
            // It is what runs the tests.
            ensure!(page(".ci/run")?.ends_with("exec make test\n"));
        } else {
            let mut shell = Command::new("sh");
            typed.run(
                shell.current_dir(repository()).env("CARGO_INSTALL_ROOT", installed.path()),
                "",
            )?;
        }
    }
    let mut waitknot = Command::new(installed.path().join("bin/waitknot"));
    let said = run(waitknot.current_dir(repository()).args([
        "check",
        "--exit-zero",
        "examples/relay/broken",
    ]))?;
    assert!(said.contains("error[wait-cycle]"), "{said}");
    Ok(())
}

mod generated {
    use super::*;

    #[test]
    fn the_readme_shows_what_its_command_prints() -> Result<()> {
        let readme = page("README.md")?;
        let (before, rest) = readme.split_once("```console\n$ ").context("no output")?;
        let ((command, _), (_, after)) =
            rest.split_once('\n').zip(rest.split_once("```")).context("no end")?;
        let printed = Typed(format!("{command} # exits 1"))
            .run(Command::new("sh").current_dir(repository()), "")?;
        let finding = printed.split("\n\n").next().unwrap_or_default();
        let current = format!("{before}```console\n$ {command}\n{finding}\n```{after}");
        if env::var_os("WAITKNOT_GENERATE").is_some() {
            return Ok(fs::write(repository().join("README.md"), current)?);
        }
        ensure!(current == readme, "README.md is out of date: run `make generate`");
        Ok(())
    }
}
