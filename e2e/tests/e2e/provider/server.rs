//! TLS, limits, failing modules and shutdown. None of it needs a cluster, so a stub serves nothing in its place.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;
use waitknot_e2e::releases::release;
use waitknot_e2e::{Certificate, built, free_port, has_programs, isolated, run, skip, wait_until};

use super::fixture::{PATIENT, Provider, creation, is_allowed_with, is_denied, request, serve};

/// Stands for a Secret's content, which a review may hold.
const CONFIDENTIAL: &str = "do-not-repeat-this";

/// What a stub module does with a review that is not a JSON `null`. With that one, it denies.
#[derive(Clone, Copy)]
pub(super) enum Misbehaviour {
    Traps,
    Spins,
    /// Traps unless it gets 64 MiB, and then denies.
    Grows,
}

pub(super) struct Scratch {
    pub folder: TempDir,
    kubeconfig: PathBuf,
}

impl Scratch {
    /// Its kubeconfig names a loopback port on which nothing listens.
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let kubeconfig = folder.path().join("kubeconfig");
        let content = json!({
            "current-context": "none",
            "clusters": [{"name": "none", "cluster": {"server": format!("http://127.0.0.1:{}", free_port()?)}}],
            "contexts": [{"name": "none", "context": {"cluster": "none"}}],
        });
        fs::write(&kubeconfig, content.to_string())?;
        Ok(Self { folder, kubeconfig })
    }

    pub fn start(&self, misbehaviour: Misbehaviour, flags: &[&str]) -> Result<Provider> {
        fs::write(self.folder.path().join("stub.wasm"), wat::parse_str(stub(misbehaviour))?)?;
        Provider::start(
            self.folder.path(),
            &self.kubeconfig,
            &[&["--module=stub.wasm"], flags].concat(),
        )
    }
}

fn stub(misbehaviour: Misbehaviour) -> String {
    let reply = r#"{"valid":true,"accepted":false,"message":"error[wait-cycle]: payroll/vault","warnings":["payroll"]}"#;
    let longest_harmless = r#"{"settings":{"redactOtherNamespaces":false},"request":null}"#.len();
    let body = match misbehaviour {
        Misbehaviour::Traps => "unreachable",
        Misbehaviour::Spins => "(loop (br 0))",
        Misbehaviour::Grows => {
            "(if (i32.lt_s (memory.grow (i32.const 1024)) (i32.const 0)) (then unreachable))"
        }
    };
    format!(
        r#"(module
            (import "wapc" "__guest_response" (func $respond (param i32 i32)))
            (memory (export "memory") 1)
            (data (i32.const 0) {reply:?})
            (func (export "__guest_call") (param i32) (param $length i32) (result i32)
                (if (i32.gt_u (local.get $length) (i32.const {longest_harmless})) (then {body}))
                (call $respond (i32.const 0) (i32.const {}))
                (i32.const 1)))"#,
        reply.len()
    )
}

pub(super) fn with_curl(body: impl FnOnce(&Scratch) -> Result<()>) -> Result<()> {
    if has_programs(&["curl"]) { isolated(|| body(&Scratch::new()?)) } else { Ok(()) }
}

fn secret_review() -> Value {
    json!({"object": {"kind": "Secret", "data": {"release": CONFIDENTIAL}}})
}

fn assert_denies(provider: &Provider) -> Result<()> {
    assert!(is_denied(&provider.judge(&Value::Null)?));
    Ok(())
}

#[test]
fn with_no_api_server_the_real_module_allows_and_says_so() -> Result<()> {
    with_curl(|scratch| {
        let provider = Provider::start(scratch.folder.path(), &scratch.kubeconfig, &[PATIENT])?;
        let verdict = provider.judge(&creation(&release("web", &["web"])))?;
        assert!(
            is_allowed_with(&verdict, "wait-cycle")
                && is_allowed_with(&verdict, "could not be read"),
            "{verdict}"
        );
        assert!(
            provider.log().contains("reading context none at http://127.0.0.1:"),
            "{}",
            provider.log()
        );
        Ok(())
    })
}

#[test]
fn a_trap_allows_and_the_review_is_not_repeated() -> Result<()> {
    with_curl(|scratch| {
        let provider = scratch.start(Misbehaviour::Traps, &[PATIENT])?;
        let verdict = provider.judge(&secret_review())?;
        assert!(is_allowed_with(&verdict, "the policy failed"), "{verdict}");
        assert_denies(&provider)?;
        let metrics = provider.health("/metrics")?;
        assert!(metrics.contains(r#"waitknot_reviews_total{outcome="trap"} 1"#), "{metrics}");
        assert!(metrics.contains(r#"waitknot_reviews_total{outcome="denied"} 1"#), "{metrics}");
        assert!(!format!("{verdict}{metrics}{}", provider.log()).contains(CONFIDENTIAL));
        Ok(())
    })
}

#[test]
fn modules_that_never_end_allow_and_give_up_their_places() -> Result<()> {
    with_curl(|scratch| {
        let provider = scratch.start(Misbehaviour::Spins, &["--deadline-ms=200"])?;
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    assert!(is_allowed_with(
                        &provider.judge(&secret_review()).unwrap(),
                        "ran out of time"
                    ))
                });
            }
        });
        wait_until("it judges again", || Ok(provider.judge(&Value::Null)?["allowed"] == false))
    })
}

#[test]
fn a_module_over_the_memory_cap_allows() -> Result<()> {
    with_curl(|scratch| {
        let within =
            |cap| scratch.start(Misbehaviour::Grows, &[PATIENT, cap])?.judge(&secret_review());
        assert!(is_allowed_with(&within("--max-memory-mib=32")?, "memory"));
        assert_eq!(within("--max-memory-mib=128")?["allowed"], false);
        Ok(())
    })
}

#[test]
fn bad_requests_get_errors_that_quote_nothing() -> Result<()> {
    with_curl(|scratch| {
        let provider = scratch.start(Misbehaviour::Traps, &[PATIENT])?;
        let mistyped = json!({"request": {"keys": CONFIDENTIAL}}).to_string();
        let just_too_large = " ".repeat((12 << 20) + 1);
        for (body, flags, expected) in [
            (mistyped, &[][..], 400),
            (just_too_large.clone(), &[], 413),
            (just_too_large, &["--header", "Transfer-Encoding: chunked"], 413),
            (request(&["null"; 65]), &[], 413),
            (request(&["null"]), &["--request", "PUT"], 405),
            (request(&["null"]), &["--request-target", "/metrics"], 404),
        ] {
            let (status, reply) = provider.post(&body, flags)?;
            assert!(
                status == expected && reply["response"]["systemError"].is_string(),
                "{status}: {reply}"
            );
            assert!(!reply.to_string().contains(CONFIDENTIAL));
        }
        let (_, reply) = provider.post(&request(&[r#"null,"settings":{}"#, "null"]), &[])?;
        assert!(is_allowed_with(&reply["response"]["items"][0]["value"], "not JSON"), "{reply}");
        assert_eq!(reply["response"]["items"][1]["value"]["allowed"], false);
        assert!(!provider.log().contains(CONFIDENTIAL));
        Ok(())
    })
}

#[test]
fn only_tls_1_3_and_the_client_authority_are_accepted() -> Result<()> {
    with_curl(|scratch| {
        for name in ["gatekeeper", "stranger"] {
            Certificate::self_signed(&[])?.write(scratch.folder.path(), name)?;
        }
        let provider =
            scratch.start(Misbehaviour::Traps, &[PATIENT, "--client-ca=gatekeeper.crt"])?;
        let post = |flags: &str| {
            provider.post(&request(&["null"]), &flags.split_whitespace().collect::<Vec<_>>())
        };
        assert_eq!(post("--cert gatekeeper.crt --key gatekeeper.key")?.0, 200);
        assert!(post("--cert gatekeeper.crt --key gatekeeper.key --tls-max 1.2").is_err());
        assert!(post("--cert stranger.crt --key stranger.key").is_err());
        assert!(post("").is_err());
        wait_until("all three are counted", || {
            Ok(provider.health("/metrics")?.contains(r#"{reason="tls"} 3"#))
        })
    })
}

#[test]
fn only_a_known_client_is_told_names_unless_the_settings_say_otherwise() -> Result<()> {
    with_curl(|scratch| {
        let folder = scratch.folder.path();
        Certificate::self_signed(&[])?.write(folder, "gatekeeper")?;
        fs::write(folder.join("open.yaml"), "redactOtherNamespaces: false")?;
        let is_told = |flags: &[&str]| -> Result<bool> {
            let provider = scratch.start(Misbehaviour::Traps, &[&[PATIENT], flags].concat())?;
            let (_, reply) = provider.post(
                &request(&["null"]),
                &["--cert", "gatekeeper.crt", "--key", "gatekeeper.key"],
            )?;
            assert!(is_denied(&reply["response"]["items"][0]["value"]), "{reply}");
            Ok(reply.to_string().contains("payroll"))
        };
        assert!(!is_told(&[])?);
        assert!(is_told(&["--client-ca=gatekeeper.crt"])?);
        assert!(is_told(&["--config=open.yaml"])?);
        Ok(())
    })
}

#[test]
fn the_ipv6_wildcard_takes_both_families_whatever_the_system_prefers() -> Result<()> {
    with_curl(|scratch| {
        // Only in the test's own network namespace may it change a setting, or listen on every address.
        if std::env::var_os("WAITKNOT_ISOLATED").is_none() || TcpListener::bind("[::1]:0").is_err()
        {
            skip("it needs a network namespace with IPv6");
            return Ok(());
        }
        fs::write("/proc/sys/net/ipv6/bindv6only", "1")?;
        let families = || -> Result<[bool; 2]> {
            let port = free_port()?;
            let _provider =
                scratch.start(Misbehaviour::Traps, &[&format!("--listen=[::]:{port}")])?;
            Ok(["127.0.0.1", "::1"].map(|host| TcpStream::connect((host, port)).is_ok()))
        };
        assert_eq!(families()?, [true, true]);
        fs::write("/proc/sys/net/ipv6/conf/all/disable_ipv6", "1")?;
        assert_eq!(families()?, [true, false]);
        Ok(())
    })
}

#[test]
fn a_new_certificate_is_served_and_half_of_one_is_not() -> Result<()> {
    with_curl(|scratch| {
        let (folder, provider) =
            (scratch.folder.path(), scratch.start(Misbehaviour::Traps, &[PATIENT])?);
        let (certificate, key) = Certificate::self_signed(&[])?.write(folder, "next")?;
        fs::copy(&certificate, folder.join("provider.crt"))?;
        wait_until("the mismatch is noticed", || Ok(provider.log().contains("are no pair")))?;
        assert_denies(&provider)?;

        fs::copy(key, folder.join("provider.key"))?;
        wait_until("the pair is loaded", || Ok(provider.log().contains("reloaded")))?;
        assert!(provider.judge(&Value::Null).is_err());
        fs::copy(certificate, folder.join("trusted.crt"))?;
        assert_denies(&provider)
    })
}

#[test]
fn a_request_under_way_is_answered_after_sigterm() -> Result<()> {
    with_curl(|scratch| {
        let mut provider = scratch.start(Misbehaviour::Spins, &["--deadline-ms=5000"])?;
        // The first key is counted at once, and the second then spins until after the listener has closed.
        let body = request(&["null", &secret_review().to_string()]);
        let (_, reply) = thread::scope(|scope| {
            let posted = scope.spawn(|| provider.post(&body, &[]));
            wait_until("the request has arrived", || {
                Ok(provider.health("/metrics")?.contains(r#"outcome="denied""#))
            })?;
            provider.terminate()?;
            wait_until("it is no longer ready", || Ok(provider.health("/readyz").is_err()))?;
            posted.join().unwrap()
        })?;
        assert!(
            is_allowed_with(&reply["response"]["items"][1]["value"], "ran out of time"),
            "{reply}"
        );
        assert!(provider.wait()?.success());
        Ok(())
    })
}

#[test]
fn bad_files_stop_it_with_their_names() -> Result<()> {
    isolated(|| {
        let scratch = Scratch::new()?;
        let folder = scratch.folder.path();
        Certificate::self_signed(&[])?.write(folder, "provider")?;
        fs::write(folder.join("typo.yaml"), "clusterDomian: cluster.local\n")?;
        fs::copy(built("waitknot-admission.wasm")?, folder.join("good.wasm"))?;
        for (flags, expected) in [
            ("--module=typo.yaml", "typo.yaml: not a waPC policy module"),
            ("--module=good.wasm --config=typo.yaml", "typo.yaml:1: clusterDomian"),
            ("--module=good.wasm --client-ca=typo.yaml", "typo.yaml: it holds no PEM certificate"),
            ("--module=good.wasm --context=other", "no context named other"),
        ] {
            let error = run(serve(folder, &scratch.kubeconfig)?.args(flags.split(' ')))
                .unwrap_err()
                .to_string();
            assert!(error.contains("exit status: 2") && error.contains(expected), "{error}");
        }
        Ok(())
    })
}
