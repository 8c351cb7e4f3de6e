//! Nothing is read from outside the checkout, nor from the network.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::sync::mpsc;
use std::{fs, thread};

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::releases::release;
use waitknot_e2e::{has_programs, isolated};

use super::{Folder, Ran};
use crate::charts::write_chart;

/// Names an object after a file, and is stuck so that the name is shown.
const NAMED_BY_FILE: &str = r#"apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: x{{ .Files.Get "key" }}}
spec: {dependsOn: [{name: x{{ .Files.Get "key" }}}]}
"#;

/// The checkout is `repo`, and `out` lies beside it.
fn beside_a_checkout() -> Result<Folder> {
    let knot = release("canary", &["canary"]).to_string();
    let inside = release("inside", &["inside"]).to_string();
    Folder::of(&[
        ("out/key", "canary"),
        ("out/knot.yaml", &knot),
        ("repo/.git/config", "canary"),
        ("repo/.shared/key", "inside"),
        ("repo/.shared/knot.yaml", &inside),
    ])
}

#[test]
fn a_link_in_a_folder_is_followed_only_within_the_checkout() -> Result<()> {
    let folder = beside_a_checkout()?;
    let apps = folder.path().join("repo/apps");
    fs::create_dir(&apps)?;
    symlink("../../out", apps.join("folder"))?;
    symlink("../../out/knot.yaml", apps.join("file.yaml"))?;
    symlink("../.shared", apps.join("shared"))?;
    for command in ["check -v", "admit", "graph --format=dot", "request"] {
        folder.run(&format!("{command} repo/apps"))?.says("inside").keeps_secrets();
    }
    folder
        .run("check repo/apps -v")?
        .says("gap: repo/apps/folder leads out")
        .says("not read: repo/apps/file.yaml leads out");
    fs::remove_file(folder.path().join("repo/.shared/knot.yaml"))?;
    folder.write("repo/apps/ok.yaml", &release("ok", &[]).to_string())?;
    for (settings, status) in [("{}", 2), ("exclude: [apps/file.yaml]", 0)] {
        folder.write("repo/waitknot.yaml", settings)?;
        for command in ["check", "admit"] {
            assert_eq!(
                folder.run(&format!("{command} repo/apps"))?.status,
                Some(status),
                "{command}: {settings}"
            );
        }
    }
    // What the user names is theirs to name.
    folder.run("check repo/apps/folder")?.says("canary");
    Ok(())
}

#[test]
fn terraform_reads_files_only_within_the_checkout() -> Result<()> {
    for (file, is_inside) in
        [("../.shared/knot.yaml", true), ("../../out/knot.yaml", false), ("link.tpl", false)]
    {
        let folder = beside_a_checkout()?;
        let module = format!(
            "resource \"kubectl_manifest\" \"a\" {{\n  yaml_body = file(\"${{path.module}}/{file}\")\n}}\n"
        );
        folder.write("repo/infra/main.tf", &module)?;
        symlink("../../out/knot.yaml", folder.path().join("repo/infra/link.tpl"))?;
        let ran = folder.run("check repo/infra -v")?;
        assert_eq!(ran.keeps_secrets().said.contains("wait-cycle"), is_inside, "{}", ran.said);
        assert_eq!(ran.said.contains("outside the checkout"), !is_inside, "{}", ran.said);
    }
    Ok(())
}

#[test]
fn helm_follows_a_link_only_within_the_checkout() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    for (link, target, expected) in [
        ("key", "../.shared/key", "xinside"),
        ("key", "../../out/key", "shop/key leads out of the checkout"),
        ("key", "../.git/config", "shop/key leads out of the checkout"),
        (
            "templates/b.yaml",
            "../../../out/knot.yaml",
            "shop/templates/b.yaml leads out of the checkout",
        ),
    ] {
        let folder = beside_a_checkout()?;
        write_chart(&folder.path().join("repo"), "shop", &[("templates/a.yaml", NAMED_BY_FILE)])?;
        symlink(target, folder.path().join("repo/shop").join(link))?;
        for path in ["repo", "repo/shop"] {
            folder.run(&format!("check {path} --format=json"))?.says(expected).keeps_secrets();
        }
    }
    Ok(())
}

#[test]
fn helm_fetches_no_schema_and_the_chart_is_still_checked() -> Result<()> {
    if !has_programs(&["helm"]) {
        return Ok(());
    }
    isolated(|| {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let url = format!("http://{}/schema.json", listener.local_addr()?);
        let (sender, requests) = mpsc::channel();
        thread::spawn(move || listener.incoming().try_for_each(|_| sender.send(())));

        let check = |file: &str, schema: serde_json::Value| -> Result<Ran> {
            let folder = Folder::of(&[("out.json", r#"{"required": ["canary"]}"#)])?;
            let schema = schema.to_string().replace("FOLDER", &folder.path().to_string_lossy());
            write_chart(
                folder.path(),
                "shop",
                &[("templates/a.yaml", NAMED_BY_FILE), (file, &schema)],
            )?;
            write_chart(&folder.path().join("shop/charts"), "db", &[])?;
            folder.run("check shop --format=json")
        };
        for (file, schema) in [
            ("values.schema.json", json!({"$ref": url})),
            ("values.schema.json", json!({"$schema": url})),
            ("values.schema.json", json!({"$ref": "file://FOLDER/out.json"})),
            (
                "charts/db/values.schema.json",
                json!({"$id": url, "properties": {"a": {"$ref": "other.json"}}}),
            ),
        ] {
            check(file, schema)?
                .says("wait-cycle")
                .says("the values were not checked")
                .keeps_secrets();
        }
        let whole = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "allOf": [{"$ref": "#/definitions/a"}], "definitions": {"a": {"required": ["host"]}},
        });
        check("values.schema.json", whole)?.says("don't meet the specifications").says("host");
        assert_eq!(requests.try_iter().count(), 0);
        Ok(())
    })
}
