//! Idle connections and large requests, many at once.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::thread;

use anyhow::Result;
use serde_json::{Value, json};
use waitknot_e2e::{Certificate, skip, wait_until};

use super::fixture::{PATIENT, Provider, is_denied, request};
use super::load::Https;
use super::server::{Misbehaviour, with_curl};

/// More than the provider keeps open.
const IDLE: usize = 600;

fn address(provider: &Provider) -> &str {
    provider.url.split('/').nth(2).unwrap()
}

fn is_open(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn a_review_does_not_wait_for_idle_connections_to_end() -> Result<()> {
    with_curl(|scratch| {
        Certificate::self_signed(&[])?.write(scratch.folder.path(), "gatekeeper")?;
        let provider =
            scratch.start(Misbehaviour::Traps, &[PATIENT, "--client-ca=gatekeeper.crt"])?;
        let idle = (0..IDLE)
            .map(|_| TcpStream::connect(address(&provider)))
            .collect::<Result<Vec<_>, _>>()?;
        let (_, reply) = provider
            .post(&request(&["null"]), &["--cert", "gatekeeper.crt", "--key", "gatekeeper.key"])?;
        assert!(is_denied(&reply["response"]["items"][0]["value"]), "{reply}");
        // The oldest made room, and none had to time out.
        assert!(!is_open(&idle[0]) && idle[IDLE / 3..].iter().all(is_open));
        assert!(provider.health("/metrics")?.contains(r#"{reason="idle"}"#));
        Ok(())
    })
}

#[test]
fn clients_that_announce_a_body_and_stall_hold_up_no_review() -> Result<()> {
    with_curl(|scratch| {
        let provider = scratch.start(Misbehaviour::Traps, &[PATIENT])?;
        let https = Https::new(&provider.url, &scratch.folder.path().join("trusted.crt"), "")?;
        let mut stalled = Vec::new();
        for _ in 0..80 {
            let mut stream = https.connect()?;
            write!(stream, "POST /validate HTTP/1.1\r\nContent-Length: {}\r\n\r\n{{", 11 << 20)?;
            stream.flush()?;
            stalled.push(stream);
        }
        let large = request(&["null"]) + &" ".repeat(3 << 20);
        let (_, reply) = provider.post(&large, &[])?;
        assert!(is_denied(&reply["response"]["items"][0]["value"]), "{reply}");
        for stream in &mut stalled {
            stream.sock.set_nonblocking(true)?;
            assert_eq!(stream.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        }
        Ok(())
    })
}

#[test]
fn memory_stays_bounded_under_many_large_requests() -> Result<()> {
    with_curl(|scratch| {
        let provider = scratch.start(Misbehaviour::Spins, &["--deadline-ms=3000"])?;
        let Some(before) = provider.peak_kib() else {
            skip("memory is read from /proc, which this system lacks");
            return Ok(());
        };
        let https = Https::new(&provider.url, &scratch.folder.path().join("trusted.crt"), "")?;
        let body = request(&[&json!("x".repeat(11 << 20)).to_string()]);
        let send = || https.send("POST", "/validate", "application/json", &body);
        thread::scope(|scope| {
            for _ in 0..64 {
                // Those that find no room are refused, which the shim takes for a failure, and allows.
                scope.spawn(|| send().is_ok());
            }
        });
        assert!(provider.health("/metrics")?.contains(r#"{reason="busy"}"#));
        wait_until("a large request is answered again", || Ok(send().is_ok()))?;
        wait_until("it denies again", || Ok(is_denied(&provider.judge(&Value::Null)?)))?;
        let grown_mib = (provider.peak_kib().unwrap() - before) >> 10;
        assert!(grown_mib < 256, "704 MiB of requests took {grown_mib} MiB");
        Ok(())
    })
}
