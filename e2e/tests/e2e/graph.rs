//! `graph` and `completions`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use waitknot_e2e::releases::release;
use waitknot_e2e::{built, cases, has_programs, program, repository, run, run_with_input};

const RELAY: &str = "examples/relay/broken";

fn waitknot(folder: &Path, arguments: &[&str]) -> Result<Command> {
    let mut command = Command::new(built("waitknot")?);
    command.args(arguments).current_dir(folder);
    Ok(command)
}

fn graph(arguments: &[&str]) -> Result<String> {
    run(waitknot(repository(), &["graph"])?.args(arguments))
}

mod generated {
    use super::*;

    #[test]
    fn the_picture_in_the_docs_is_what_graph_draws() -> Result<()> {
        let (path, drawn) = (repository().join("docs/pictures/relay.svg"), graph(&[RELAY])?);
        if std::env::var_os("WAITKNOT_GENERATE").is_some() {
            fs::write(&path, &drawn)?;
        }
        assert!(
            fs::read_to_string(path)? == drawn,
            "docs/pictures/relay.svg is out of date: run `make generate`"
        );
        Ok(())
    }
}

#[test]
fn the_first_finding_of_each_case_is_drawn_with_its_chain() -> Result<()> {
    if !has_programs(&["helm", "kustomize"]) {
        return Ok(());
    }
    let mut drawn = 0;
    for case in cases::load(&repository().join("e2e/cases"), "")? {
        let Some(first) =
            case.runs.iter().find(|run| run.args[0] == "check" && !run.rules().is_empty())
        else {
            continue;
        };
        let checked =
            waitknot(&case.folder, &[])?.args(&first.args).arg("--format=json").output()?;
        let finding = &serde_json::from_slice::<Value>(&checked.stdout)?["findings"][0];
        let svg = run(waitknot(&case.folder, &["graph"])?.args(&first.args[1..]))?;
        let [severity, rule] = ["severity", "rule"].map(|key| finding[key].as_str().unwrap_or("?"));
        let name = case.folder.display();
        assert!(svg.contains(&format!("{severity}[{rule}]")), "{name}: no headline");
        assert!(svg.contains(r#"<text class="name""#), "{name}: no box");
        assert!(!svg.contains("NaN"), "{name}: no layout");
        drawn += 1;
    }
    assert!(drawn >= 20, "only {drawn} cases have a finding");
    Ok(())
}

#[test]
fn the_format_follows_the_flag_or_else_the_file_and_other_files_are_safe() -> Result<()> {
    assert!(graph(&[RELAY, "--format=mermaid"])?.starts_with("flowchart"));
    let folder = tempfile::tempdir()?;
    for (name, start) in [("a.svg", "<svg"), ("a.DOT", "digraph"), ("a.mmd", "flowchart")] {
        let path = folder.path().join(name);
        assert_eq!(graph(&[RELAY, "-o", &path.to_string_lossy()])?, "");
        assert!(fs::read_to_string(path)?.starts_with(start));
    }
    let manifest = folder.path().join("releases.yaml");
    fs::write(&manifest, "mine")?;
    assert!(
        graph(&[RELAY, "-o", &manifest.to_string_lossy()])
            .unwrap_err()
            .to_string()
            .contains("give --format")
    );
    assert_eq!(fs::read_to_string(manifest)?, "mine");
    Ok(())
}

#[test]
fn the_focus_narrows_and_must_exist() -> Result<()> {
    let svg = graph(&["examples/relay/fixed", "--focus", "hr/coredns", "--depth", "0"])?;
    assert!(svg.contains(">coredns<") && !svg.contains(">cilium<"));
    let error =
        graph(&[RELAY, "--focus=hr/coredns", "--focus=hr/nowhere"]).unwrap_err().to_string();
    assert!(
        error.contains("exit status: 2") && error.contains("there is no hr/nowhere in the input"),
        "{error}"
    );
    Ok(())
}

#[test]
fn narrowing_is_announced() -> Result<()> {
    let output = waitknot(repository(), &["graph", RELAY, "--max-boxes=3"])?.output()?;
    assert!(
        output.status.success() && !String::from_utf8(output.stdout)?.contains("metrics-server")
    );
    assert!(String::from_utf8(output.stderr)?.contains("1 object left out; choose with --focus"));
    Ok(())
}

#[test]
fn of_several_installs_the_worst_is_drawn_unless_another_is_named() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, example) in [("alpha", "fixed"), ("beta", "broken")] {
        let chart = folder.path().join(name);
        fs::create_dir_all(chart.join("templates"))?;
        fs::write(
            chart.join("Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"),
        )?;
        fs::copy(
            repository().join(format!("examples/relay/{example}/releases.yaml")),
            chart.join("templates/all.yaml"),
        )?;
    }
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    let worst = waitknot(folder.path(), &["graph", "."])?.output()?;
    assert!(String::from_utf8(worst.stdout)?.contains("error[wait-cycle]"));
    assert!(String::from_utf8(worst.stderr)?.contains("--cluster draws another"));
    let named = |name| run(&mut waitknot(folder.path(), &["graph", ".", "--cluster", name])?);
    assert!(named("alpha")?.contains("No knot was found"));
    assert!(named("gamma").unwrap_err().to_string().contains("names none of these"));
    Ok(())
}

#[test]
fn graphviz_reads_a_hostile_name_as_its_text() -> Result<()> {
    if !has_programs(&["dot"]) {
        return Ok(());
    }
    let name = "\"];x->y <b>&lt;\\N\u{1b}\\";
    let input = format!("{}\n---\n{}", release(name, &["b"]), release("b", &[name]));
    let dot =
        run_with_input(&mut waitknot(repository(), &["graph", "-", "--format=dot"])?, &input)?;
    let laid_out: Value =
        serde_json::from_str(&run_with_input(program("dot")?.arg("-Tjson"), &dot)?)?;
    let name_of =
        |node: &Value| node["_ldraw_"].as_array()?.last()?["text"].as_str().map(str::to_owned);
    let mut names: Vec<String> =
        laid_out["objects"].as_array().into_iter().flatten().filter_map(name_of).collect();
    names.sort();
    assert_eq!(names, [r#""];x->y <b>&lt;\N\u{1b}\"#, "b"]);
    Ok(())
}

#[test]
fn bash_completes_commands_and_flags_and_other_shells_get_a_script() -> Result<()> {
    let script = |shell| run(&mut waitknot(repository(), &["completions", shell])?);
    let complete = r#"
        COMP_WORDS=(waitknot gr) COMP_CWORD=1; _waitknot waitknot gr waitknot; echo "${COMPREPLY[@]}"
        COMP_WORDS=(waitknot graph --foc) COMP_CWORD=2; _waitknot waitknot --foc graph; echo "${COMPREPLY[@]}"
    "#;
    assert_eq!(
        run_with_input(&mut program("bash")?, &(script("bash")? + complete))?,
        "graph\n--focus\n"
    );
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(script(shell)?.contains("max-boxes"), "{shell}");
    }
    assert!(script("teletype").unwrap_err().to_string().contains("possible values"));
    Ok(())
}
