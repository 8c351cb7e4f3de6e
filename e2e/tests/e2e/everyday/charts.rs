//! The flags that `check` shares with helm.

use std::process::Command;

use anyhow::Result;
use waitknot_e2e::{Registry, has_programs, isolated, run};

use crate::unread::{CHART, Folder, PLAIN, Ran, knot};

/// A chart that holds a knot if the condition holds.
fn chart(condition: &str) -> Folder {
    let template =
        format!("{{{{ if {condition} }}}}\n{}{{{{ end }}}}\n", knot().replace("}}", "} }"));
    Folder::with(&[
        ("shop/Chart.yaml", CHART),
        ("shop/templates/a.yaml", PLAIN),
        ("shop/templates/b.yaml", &template),
    ])
}

#[test]
fn strings_and_capabilities_reach_the_templates() {
    if !has_programs(&["helm"]) {
        return;
    }
    for (condition, without, with) in [
        ("kindIs \"string\" .Values.port", "--set port=80", "--set-string port=80"),
        ("eq .Capabilities.KubeVersion.Minor \"21\"", "--kube-version 1.30", "--kube-version 1.21"),
        (
            ".Capabilities.APIVersions.Has \"example.org/v1\"",
            "--api-versions a/v1",
            "--api-versions a/v1,example.org/v1",
        ),
    ] {
        let folder = chart(condition);
        folder.check(&format!("shop {without}")).exits(0);
        folder.check(&format!("shop {with}")).exits(1).finds(&["error wait-cycle"]);
    }
}

#[test]
fn a_chart_is_checked_by_its_reference_once_it_has_been_fetched() -> Result<()> {
    if !has_programs(&["helm", "docker-registry"]) {
        return Ok(());
    }
    isolated(|| {
        let (folder, registry) = (chart("true"), Registry::start()?);
        let charts = format!("oci://{}/charts", registry.host());
        for arguments in
            [&["package", "shop"][..], &["push", "--plain-http", "shop-1.0.0.tgz", &charts]]
        {
            run(Command::new("helm").current_dir(&folder.0).args(arguments))?;
        }
        let check = |flags: &str| {
            let mut command = folder.command(&format!("check {charts}/shop:1.0.0 {flags}"));
            Ran::of(command.env("XDG_CACHE_HOME", folder.0.path().join("cache")))
        };
        check("--plain-http").exits(2).complains("--fetch pulls it");
        check("--plain-http --fetch").exits(1).prints("/shop:1.0.0/templates/b.yaml");
        drop(registry);
        check("--format=json").exits(1).finds(&["error wait-cycle"]);
        Ok(())
    })
}
