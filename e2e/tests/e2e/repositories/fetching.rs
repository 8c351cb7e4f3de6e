//! `--fetch`, against chart, Git, web and OCI servers on loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::oracle::Sources;
use waitknot_e2e::{Registry, has_programs, isolated, run};

use super::argocd::application;
use super::{
    Checked, EARLY_WAVE, Repo, document, git_repository, job_before_its_secret, knot, layer,
    release,
};

const PROGRAMS: &[&str] = &["git", "curl", "helm", "kustomize"];
const FILE: &str = "clusters/prod/more.yaml";
const PASSWORD: &str = "planted-password";
/// `reader` and the password, as HTTP sends them.
const LOGIN: &str = "Basic cmVhZGVyOnBsYW50ZWQtcGFzc3dvcmQ=";

/// Serves a Git repository `infra.git` with a knot in `deploy`, and a chart repository `charts`.
struct Server {
    sources: Sources,
    requests: Arc<AtomicUsize>,
    /// It answers the first request of a download, and fails the second.
    is_failing: Arc<AtomicBool>,
    _folder: Repo,
}

impl Server {
    fn start(wants_login: bool) -> Result<Self> {
        let (folder, requests, is_failing) =
            (Repo::new()?, Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
        let (count, fails) = (requests.clone(), is_failing.clone());
        let sources = Sources::serve_guarded(folder.path(), move |request| {
            count.fetch_add(1, Ordering::SeqCst);
            let is_content =
                request.url().ends_with("/git-upload-pack") || request.url().ends_with(".tgz");
            match request.headers().iter().any(|header| header.value == LOGIN) {
                false if wants_login => Some(401),
                _ => (is_content && fails.load(Ordering::SeqCst)).then_some(503),
            }
        })?;
        folder.write("infra.git/deploy/all.yaml", &knot())?;
        folder.write("infra.git/deploy/kustomization.yaml", "resources: [all.yaml]")?;
        folder.write("infra.git/waves/all.yaml", &job_before_its_secret(EARLY_WAVE))?;
        folder.write("infra.git/.gitattributes", "deploy export-ignore")?;
        sources.commit("infra.git")?;
        folder.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
        folder.write(
            "shop/templates/all.yaml",
            &job_before_its_secret("helm.sh/hook: pre-install"),
        )?;
        sources.publish("charts", &folder.path().join("shop"))?;
        Ok(Self { sources, requests, is_failing, _folder: folder })
    }

    fn layer(&self) -> String {
        git_repository("infra", &self.sources.url("infra.git"))
            + &layer(
                "infra",
                "deploy",
                json!({"sourceRef": {"kind": "GitRepository", "name": "infra"}}),
            )
    }
}

fn release_from(url: &str) -> String {
    let chart = json!({"chart": "shop", "version": "1.0.0", "sourceRef": {"kind": "HelmRepository", "name": "own"}});
    source("HelmRepository", json!({"url": url, "insecure": true}))
        + &release("shop", json!({"chart": {"spec": chart}}))
}

fn source(kind: &str, spec: Value) -> String {
    document("source.toolkit.fluxcd.io/v1", kind, ("flux-system", "own"), spec, json!({}))
}

/// It sees the logins in the repository's `.home`, and none of the developer's.
fn fetching(repo: &Repo) -> Result<Command> {
    let mut command = repo.command(&[".", "--fetch"])?;
    command.env("HOME", repo.path().join(".home")).env("GIT_CONFIG_NOSYSTEM", "1");
    for variable in ["XDG_CONFIG_HOME", "DOCKER_CONFIG", "HELM_CONFIG_HOME", "GIT_CONFIG_GLOBAL"] {
        command.env_remove(variable);
    }
    Ok(command)
}

fn fetch(repo: &Repo) -> Result<Checked> {
    Checked::by(&mut fetching(repo)?)
}

#[track_caller]
fn assert_failed(checked: &Checked, program: &str) {
    checked.assert_gap(&format!("{program} cannot pull it"));
    assert!(
        checked.status == Some(2)
            && !format!("{}{}", checked.report, checked.complaints).contains(PASSWORD)
    );
}

#[test]
fn sources_bases_files_and_dependencies_are_fetched_on_request_and_then_used_offline() -> Result<()>
{
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let server = Server::start(false)?;
        let url = |name| server.sources.url(name);
        let overlay = |reference: String| {
            vec![
                (FILE, layer("apps", "apps", json!({}))),
                ("apps/kustomization.yaml", format!("resources: ['{reference}']")),
            ]
        };
        let umbrella = json!({"chart": "./chart", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}});
        let metadata = json!({"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [{"name": "shop", "version": "1.x", "repository": url("charts")}]});
        for (files, rule) in [
            (vec![(FILE, server.layer())], "wait-cycle"),
            (overlay(url("infra.git//deploy?ref=main")), "wait-cycle"),
            (overlay(url("knot.yaml")), "wait-cycle"),
            (
                vec![(
                    FILE,
                    application("shop", json!([{"repoURL": url("infra.git"), "path": "waves"}])),
                )],
                "hook-order",
            ),
            (
                vec![
                    (FILE, release("all", json!({"chart": {"spec": umbrella}}))),
                    ("chart/Chart.yaml", metadata.to_string()),
                ],
                "hook-order",
            ),
        ] {
            fs::write(server.sources.path("knot.yaml"), knot())?;
            let repo = Repo::bootstrapped()?;
            files.iter().try_for_each(|(file, text)| repo.write(file, text))?;
            server.requests.store(0, Ordering::SeqCst);
            repo.check()?.assert_clean();
            assert_eq!(server.requests.load(Ordering::SeqCst), 0);
            let fetched = fetch(&repo)?.only("error", rule).clone();
            assert!(!fetched.to_string().contains(".waitknot-"), "{fetched:#}");
            server.requests.store(0, Ordering::SeqCst);
            assert_eq!(*repo.check()?.only("error", rule), fetched);
            assert_eq!(server.requests.load(Ordering::SeqCst), 0);
        }
        Ok(())
    })
}

#[test]
fn logins_are_the_programs_own_and_are_never_shown() -> Result<()> {
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let (server, repo) = (Server::start(true)?, Repo::bootstrapped()?);
        repo.write(FILE, &server.layer())?;
        assert_failed(&fetch(&repo)?, "git");
        repo.write(".home/.netrc", &format!("machine 127.0.0.1 login reader password {PASSWORD}"))?;
        fetch(&repo)?.only("error", "wait-cycle");

        let with = |login: &str| {
            server.sources.url("charts").replace("://", &format!("://{login}:{PASSWORD}@"))
        };
        repo.write(FILE, &release_from(&with("stranger")))?;
        assert_failed(&fetch(&repo)?, "helm");
        let index = server.sources.path("charts/index.yaml");
        fs::write(&index, fs::read_to_string(&index)?.replace(&server.sources.url("charts/"), ""))?;
        repo.write(FILE, &release_from(&with("reader")))?;
        assert!(!fetch(&repo)?.only("error", "hook-order").to_string().contains(PASSWORD));
        Ok(())
    })
}

#[test]
fn a_failure_half_way_stores_nothing_and_a_damaged_cache_is_fetched_anew() -> Result<()> {
    if !has_programs(PROGRAMS) {
        return Ok(());
    }
    isolated(|| {
        let server = Server::start(false)?;
        for (text, program, part, rule) in [
            (server.layer(), "git", "sources", "wait-cycle"),
            (release_from(&server.sources.url("charts")), "helm", "charts", "hook-order"),
        ] {
            let repo = Repo::bootstrapped()?;
            repo.write(FILE, &text)?;
            server.is_failing.store(true, Ordering::SeqCst);
            assert_failed(&fetch(&repo)?, program);
            repo.check()?.assert_clean();
            server.is_failing.store(false, Ordering::SeqCst);
            fetch(&repo)?.only("error", rule);

            for entry in fs::read_dir(repo.path().join(".cache/waitknot").join(part))? {
                let file = entry?.path();
                let stored = fs::read(&file)?;
                fs::write(file, &stored[..stored.len() - 9])?;
            }
            repo.check()?.assert_clean();
            fetch(&repo)?.only("error", rule);
            repo.check()?.only("error", rule);
        }

        // A server that hangs up in the middle of a file.
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let repo = Repo::bootstrapped()?;
        repo.write(FILE, &layer("apps", "apps", json!({})))?;
        repo.write(
            "apps/kustomization.yaml",
            &format!("resources: ['http://{}/all.yaml']", listener.local_addr()?),
        )?;
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept()?;
            let _ = stream.read(&mut [0; 4096])?;
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{}", knot())
        });
        assert_failed(&fetch(&repo)?, "curl");
        repo.check()?.assert_clean();
        Ok(())
    })
}

#[test]
fn artifacts_and_charts_come_from_a_registry_with_its_login() -> Result<()> {
    if !has_programs(&["docker-registry", "oras", "flux", "helm"]) {
        return Ok(());
    }
    isolated(|| {
        let (registry, repo, work) =
            (Registry::start_with_account()?, Repo::bootstrapped()?, Repo::new()?);
        let host = registry.host();
        let logins =
            json!({"auths": {host: {"auth": LOGIN.trim_start_matches("Basic ")}}}).to_string();
        work.write("config.json", &logins)?;
        work.write("infra/deploy/all.yaml", &knot())?;
        work.write("shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")?;
        work.write("shop/templates/all.yaml", &job_before_its_secret("helm.sh/hook: pre-install"))?;
        let client = |name, arguments: &[&str]| {
            run(registry
                .client(name)?
                .env("DOCKER_CONFIG", work.path())
                .current_dir(work.path())
                .args(arguments))
        };
        let artifact = format!("oci://{host}/infra:1.2.0");
        client(
            "flux",
            &[
                "push",
                "artifact",
                &artifact,
                "--path=infra",
                "--source=test",
                "--revision=main@sha1:0",
                "--insecure-registry",
            ],
        )?;
        client("helm", &["package", "shop"])?;
        client(
            "helm",
            &["push", "shop-1.0.0.tgz", &format!("oci://{host}/charts"), "--plain-http"],
        )?;

        let infra = source(
            "OCIRepository",
            json!({"url": format!("oci://{host}/infra"), "ref": {"semver": "1.x"}, "insecure": true}),
        ) + &layer(
            "infra",
            "deploy",
            json!({"sourceRef": {"kind": "OCIRepository", "name": "own"}}),
        );
        for (text, program, rule) in [
            (infra, "oras", "wait-cycle"),
            (release_from(&format!("oci://{host}/charts")), "helm", "hook-order"),
        ] {
            repo.write(FILE, &text)?;
            repo.write(".home/.docker/config.json", "{}")?;
            assert_failed(&fetch(&repo)?, program);
            repo.write(".home/.docker/config.json", &logins)?;
            fetch(&repo)?.only("error", rule);
        }
        Ok(())
    })
}
