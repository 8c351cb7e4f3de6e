//! What a check never does: fetch, write into the repository, or read outside it.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use anyhow::Result;
use serde_json::json;
use waitknot_e2e::{has_programs, isolated, run};

use super::{Checked, Repo, after, knot, layer, release};

/// Serves a folder over HTTP on loopback, until the test program ends.
pub struct FileServer {
    pub url: String,
    requests: Arc<AtomicUsize>,
}

impl FileServer {
    pub fn start(folder: &Path) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server =
            Self { url: format!("http://{}", listener.local_addr()?), requests: Arc::default() };
        let (folder, requests) = (folder.to_owned(), server.requests.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                requests.fetch_add(1, Ordering::SeqCst);
                // The client reports a broken answer.
                let _ = answer(&stream, &folder);
            }
        });
        Ok(server)
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

fn answer(mut stream: &TcpStream, folder: &Path) -> io::Result<()> {
    let head: Vec<String> = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let name = head
        .first()
        .and_then(|line| line.split(' ').nth(1)?.rsplit('/').next())
        .unwrap_or_default();
    let (status, body) =
        fs::read(folder.join(name)).map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    stream.write_all(&body)
}

#[test]
fn kustomize_fetches_nothing_and_the_local_part_is_still_checked() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    isolated(|| {
        let repo = Repo::bootstrapped()?;
        let server = FileServer::start(repo.path())?;
        let url = format!("{}/remote.yaml", server.url);
        repo.write("clusters/prod/apps.yaml", &layer("apps", "apps", json!({})))?;
        repo.write("apps/knot.yaml", &knot())?;
        repo.write("apps/of-remote.yaml", &release("remote", json!({})))?;
        let check_with = |fields: serde_json::Value| {
            repo.write("apps/kustomization.yaml", &fields.to_string())?;
            repo.check()
        };

        let checked = check_with(json!({
            "resources": ["knot.yaml", url],
            "components": [format!("{}/team/parts.git//one?ref=v1", server.url)],
            "helmCharts": [{"name": "shop", "repo": server.url}],
            "configMapGenerator": [{"name": "settings", "files": [url]}],
            "patches": [{"path": "of-remote.yaml"}],
        }))?;
        checked.only("error", "wait-cycle");
        checked.assert_gap("has a remote base");
        checked.assert_gap("includes the chart shop");

        let plugin = json!({"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "a"}, "path": url});
        for (field, entry) in [
            ("patches", json!({"path": url})),
            ("crds", json!(url)),
            ("transformers", json!(plugin.to_string())),
        ] {
            check_with(json!({"resources": ["knot.yaml"], field: [entry]}))?
                .assert_gap("is not in the repository");
        }
        assert_eq!(server.requests(), 0);
        Ok(())
    })
}

#[test]
fn the_repository_is_left_as_it_was() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write(
        "clusters/prod/apps.yaml",
        &layer("apps", "apps", json!({"targetNamespace": "shop"})),
    )?;
    repo.write("apps/shop/kustomization.yaml", "resources: [knot.yaml]")?;
    repo.write("apps/shop/knot.yaml", &knot())?;
    let copy = tempfile::tempdir()?;
    run(Command::new("cp").arg("-R").arg(repo.path().join(".")).arg(copy.path()))?;
    let scratch = tempfile::tempdir()?;
    let cache = tempfile::tempdir()?;
    Checked::by(
        repo.command(&["."])?.env("TMPDIR", scratch.path()).env("XDG_CACHE_HOME", cache.path()),
    )?
    .only("error", "wait-cycle");
    run(Command::new("diff").arg("-r").arg(repo.path()).arg(copy.path()))?;
    assert_eq!(fs::read_dir(scratch.path())?.count(), 0);
    Ok(())
}

#[test]
fn a_path_cannot_lead_out_of_the_repository() -> Result<()> {
    let (repo, outside) = (Repo::bootstrapped()?, Repo::new()?);
    outside.write("apps/knot.yaml", &knot())?;
    let name = outside.path().file_name().unwrap_or_default().display();
    repo.write("clusters/prod/apps.yaml", &layer("apps", &format!("../{name}/apps"), json!({})))?;
    let checked = repo.check()?;
    assert!(checked.only("warning", "failed-build").to_string().contains("there is no folder"));

    repo.write("apps/knot.yaml", &knot())?;
    repo.write("clusters/prod/apps.yaml", &layer("apps", "clusters/../apps", json!({})))?;
    assert_eq!(repo.check()?.only("error", "wait-cycle")["cluster"], json!(null));
    Ok(())
}

#[test]
fn kustomize_is_needed_only_for_a_kustomization_and_its_absence_is_explained() -> Result<()> {
    let repo = Repo::bootstrapped()?;
    let without_kustomize =
        || Checked::by(repo.command(&["."])?.env("PATH", "").env_remove("WAITKNOT_KUSTOMIZE"));
    repo.write(
        "clusters/prod/apps.yaml",
        &layer("apps", "apps", json!({"targetNamespace": "shop"})),
    )?;
    repo.write("apps/knot.yaml", &knot())?;
    assert_eq!(without_kustomize()?.only("error", "wait-cycle")["subject"]["namespace"], "shop");

    repo.write("apps/kustomization.yaml", "resources: [knot.yaml]")?;
    let checked = without_kustomize()?;
    assert_eq!(checked.status, Some(2));
    assert!(
        checked.complaints.contains("apps/kustomization.yaml needs the kustomize program"),
        "{}",
        checked.complaints
    );
    Ok(())
}

#[test]
fn a_build_that_fails_does_not_pass_and_names_its_file() -> Result<()> {
    if !has_programs(&["kustomize"]) {
        return Ok(());
    }
    let repo = Repo::bootstrapped()?;
    repo.write(
        "clusters/prod/apps.yaml",
        &(layer("apps", "apps", json!({})) + &release("api", after("db"))),
    )?;
    repo.write("apps/db.yaml", &release("db", json!({})))?;
    for (kustomization, complaint) in [
        ("resources: [db.yaml, db.yaml]", "apps/kustomization.yaml: kustomize cannot build it"),
        ("resources: [.]", "apps/kustomization.yaml: kustomize cannot build it"),
        ("resources: [lost.yaml]", "apps/kustomization.yaml: lost.yaml is not in the repository"),
        ("\nresources: [", "apps/kustomization.yaml:2"),
        ("[a, list]", "apps/kustomization.yaml: it is not a map"),
    ] {
        repo.write("apps/kustomization.yaml", kustomization)?;
        let checked = repo.check()?;
        let is_named = checked.report.to_string().contains(complaint);
        assert!(checked.status != Some(0) && is_named, "{complaint}: {:#}", checked.report);
    }
    Ok(())
}
