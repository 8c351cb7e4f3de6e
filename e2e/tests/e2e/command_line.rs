//! Input, output and exit statuses of `check`, `admit`, `why` and `explain`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde_json::Value;
use waitknot_e2e::{built, repository};

const BROKEN: &str = "examples/relay/broken/releases.yaml";

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

fn waitknot(folder: &Path, arguments: &str, input: Stdio) -> Result<Ran> {
    let mut command = Command::new(built("waitknot")?);
    let output = command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env("KUBECONFIG", folder.join("absent"))
        .stdin(input)
        .output()?;
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    Ok(Ran { status: output.status.code().unwrap_or(-1), stdout, stderr })
}

fn in_repository(arguments: &str) -> Result<Ran> {
    waitknot(repository(), arguments, Stdio::null())
}

/// Runs in a scratch folder that holds these files.
fn with_files(files: &[(&str, &[u8])], arguments: &str) -> Result<Ran> {
    let folder = tempfile::tempdir()?;
    files.iter().try_for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes))?;
    waitknot(folder.path(), arguments, Stdio::null())
}

fn broken() -> Result<String> {
    Ok(fs::read_to_string(repository().join(BROKEN))?)
}

#[test]
fn the_readme_shows_what_check_prints() -> Result<()> {
    let ran = waitknot(
        &repository().join("examples/relay/broken"),
        "check releases.yaml",
        Stdio::null(),
    )?;
    assert_eq!(ran.status, 1);
    let finding = ran.stdout.split("\n\n").next().unwrap_or_default();
    assert!(
        finding.starts_with("error[wait-cycle]")
            && fs::read_to_string(repository().join("README.md"))?.contains(finding),
        "{finding}"
    );
    Ok(())
}

#[test]
fn json_has_the_promised_keys() -> Result<()> {
    let report: Value = serde_json::from_str(
        &waitknot(
            repository(),
            "check - --format json",
            fs::File::open(repository().join(BROKEN))?.into(),
        )?
        .stdout,
    )?;
    for (pointer, expected) in [
        ("/version", "1"),
        ("/findings/0/rule", r#""wait-cycle""#),
        ("/findings/0/severity", r#""error""#),
        ("/findings/0/scenario", r#""install""#),
        ("/findings/0/subject", r#"{"kind":"HelmRelease","name":"coredns","namespace":"tenant"}"#),
        ("/findings/0/file", r#""<stdin>""#),
        ("/findings/0/heldUp", "1"),
        ("/findings/0/chain/0/waiter", r#""HelmRelease tenant/coredns""#),
        ("/findings/0/chain/0/waitsFor", r#""HelmRelease tenant/cilium""#),
        ("/findings/0/chain/0/evidence", r#""declared""#),
        ("/findings/0/chain/2/evidence", r#""catalog""#),
        ("/findings/0/fixes/0/verified", "true"),
    ] {
        assert_eq!(
            report.pointer(pointer).map(Value::to_string).as_deref(),
            Some(expected),
            "{pointer}"
        );
    }
    assert!(report["gaps"][0]["message"].is_string());
    Ok(())
}

#[test]
fn a_warning_fails_only_when_asked_to() -> Result<()> {
    let own_cluster = broken()?.replace("  kubeConfig: {secretRef: {name: kubeconfig}}\n", "");
    let files = [("in.yaml", own_cluster.as_bytes())];
    assert_eq!(with_files(&files, "check in.yaml")?.status, 0);
    assert_eq!(with_files(&files, "check in.yaml --fail-on warning")?.status, 1);
    Ok(())
}

#[test]
fn bad_input_exits_2_and_says_where_and_why() -> Result<()> {
    let text = broken()?;
    let files: [(&str, &[u8]); 4] = [
        ("good.yaml", text.as_bytes()),
        ("bad.yaml", b"a: 1\nb: [}\n"),
        ("binary.yaml", b"\0\x01"),
        ("config", b"\nrule: {}"),
    ];
    for (arguments, expected) in [
        ("check bad.yaml", "bad.yaml:2: "),
        ("admit bad.yaml --context good.yaml", "bad.yaml:2: "),
        ("check absent.yaml", "absent.yaml: "),
        ("check binary.yaml", "binary.yaml: it is not a text file"),
        ("check -", "<stdin>: it is empty"),
        ("check good.yaml --config config", "config:2: rule: unknown key"),
        ("admit good.yaml --module good.yaml", "good.yaml: not a waPC policy module"),
        ("explain wait-loop", "`wait-loop` is not a rule"),
        ("why hr/absent good.yaml", "hr/absent"),
        ("why coredns good.yaml", "KIND/NAME"),
    ] {
        let ran = with_files(&files, arguments)?;
        assert!(
            ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(expected),
            "{arguments}: {}",
            ran.stderr
        );
    }
    let folder = with_files(&files, "check . -v")?;
    assert!(folder.status == 1 && folder.stdout.contains("bad.yaml:2"), "{}", folder.stdout);
    Ok(())
}

#[test]
fn files_from_windows_read_the_same() -> Result<()> {
    let text = format!("\u{feff}{}", broken()?.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = with_files(&[("in.yaml", broken()?.as_bytes())], "check in.yaml")?.stdout;
    assert_eq!(with_files(&[("in.yaml", text.as_bytes())], "check in.yaml")?.stdout, expected);
    assert_eq!(with_files(&[("in.yaml", &utf16)], "check in.yaml")?.stdout, expected);
    Ok(())
}

#[test]
fn names_cannot_drive_the_terminal() -> Result<()> {
    let text = broken()?
        .replace("{name: coredns, namespace", r#"{name: "core\e[2Jdns\nerror: forged", namespace"#);
    for command in ["check", "admit"] {
        let printed =
            with_files(&[("in.yaml", text.as_bytes())], &format!("{command} in.yaml"))?.stdout;
        assert!(
            printed.contains("forged")
                && !printed.contains('\u{1b}')
                && !printed.contains("\nerror: forged"),
            "{printed}"
        );
    }
    Ok(())
}

#[test]
fn why_leads_from_an_object_to_its_root() -> Result<()> {
    for target in [
        "hr/metrics-server",
        "HelmRelease/tenant/metrics-server",
        "helmreleases.helm.toolkit.fluxcd.io/metrics-server",
    ] {
        let ran = in_repository(&format!("why {target} {BROKEN}"))?;
        assert!(
            ran.status == 1
                && ran.stdout.contains("metrics-server starts after")
                && ran.stdout.contains("error[wait-cycle]"),
            "{}",
            ran.stdout
        );
    }
    let ran = in_repository("why hr/metrics-server examples/relay/fixed")?;
    assert!(ran.status == 0 && ran.stdout.contains("is not stuck"), "{}", ran.stdout);
    Ok(())
}

#[test]
fn explain_lists_the_rules_and_prints_a_page() -> Result<()> {
    assert_eq!(in_repository("explain")?.stdout.lines().count(), waitknot::Rule::ALL.len());
    assert!(in_repository("explain stale-job")?.stdout.starts_with("# stale-job\n"));
    Ok(())
}
