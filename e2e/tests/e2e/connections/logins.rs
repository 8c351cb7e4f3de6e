//! Certificates, tokens, plugins and OIDC.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::{fs, thread};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use waitknot_e2e::{Certificate, program, run};

use super::helpers::{CONFIDENTIAL, Setup, TOKEN};

/// An authority, and an X.509 v1 certificate from it.
pub fn make_certificates(folder: &Path) -> Result<()> {
    let openssl =
        |arguments: &str| run(program("openssl")?.current_dir(folder).args(arguments.split(' ')));
    let new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    openssl(&format!("req -x509 {new_key} -keyout ca.key -out ca.crt -subj /CN=authority"))?;
    openssl(&format!("req {new_key} -keyout me.key -out me.csr -subj /CN=me/O=system:masters"))?;
    openssl("x509 -req -in me.csr -CA ca.crt -CAkey ca.key -set_serial 1 -out me.crt").map(drop)
}

pub fn certificates(setup: &Setup) -> Result<()> {
    let details =
        run(program("openssl")?.args(["x509", "-text", "-in"]).arg(setup.path("me.crt")))?;
    if !details.contains("Version: 1 ") {
        waitknot_e2e::skip(
            "this openssl makes no X.509 v1 certificate, so a later version is tried",
        );
    }
    setup.write_kubeconfig(
        json!({}),
        json!({"client-certificate": "me.crt", "client-key": "me.key"}),
    )?;
    setup.both_connect(&[])?;
    let data = |name| fs::read(setup.path(name)).map(|bytes| BASE64_STANDARD.encode(bytes));
    let user =
        json!({"client-certificate-data": data("me.crt")?, "client-key-data": data("me.key")?});
    setup.write_kubeconfig(json!({}), user)?;
    setup.both_connect(&[])?;

    Certificate::self_signed(&[])?.write(setup.folder.path(), "stranger")?;
    for (certificate, key, cause) in [
        ("stranger.crt", "stranger.key", "does not accept the credentials"),
        ("stranger.crt", "me.key", "are no pair"),
        ("me.crt", "absent.key", "absent.key: No such file"),
    ] {
        setup.write_kubeconfig(
            json!({}),
            json!({"client-certificate": certificate, "client-key": key}),
        )?;
        setup.both_fail(&[], cause)?;
    }
    Ok(())
}

pub fn tokens(setup: &Setup) -> Result<()> {
    fs::write(setup.path("token"), format!("{TOKEN}\n"))?;
    setup.write_kubeconfig(json!({}), json!({"tokenFile": "token", "token": "outdated"}))?;
    setup.both_connect(&[])?;
    setup.write_kubeconfig(json!({}), json!({"token": format!("{TOKEN}\nmore")}))?;
    setup.both_fail(&[], "holds a line break")?;
    let server = setup.cluster.url().replace("//", &format!("//me:{CONFIDENTIAL}@"));
    setup.write_kubeconfig(json!({"server": server}), json!({"token": TOKEN}))?;
    setup.both_fail(&[], &format!("cannot read the cluster at {}", setup.cluster.url()))
}

pub fn plugins(setup: &Setup) -> Result<()> {
    const VERSION: &str = "client.authentication.k8s.io/v1";
    let use_plugin = |command: &str, script: &str| {
        let exec = json!({"apiVersion": VERSION, "interactiveMode": "Never", "command": command, "args": ["-c", script]});
        setup.write_kubeconfig(json!({}), json!({"exec": exec}))
    };
    let credential =
        json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": {"token": TOKEN}});
    use_plugin("sh", &format!("echo run >>runs; echo '{credential}'"))?;
    setup.both_connect(&[])?;
    assert_eq!(fs::read_to_string(setup.path("runs"))?, "run\nrun\n", "each asks the plugin once");
    for (command, script, cause) in [
        (
            "sh",
            format!("echo {TOKEN}; exit 3"),
            "sh: the credential plugin failed with exit status: 3",
        ),
        ("sh", format!("echo {TOKEN}"), "did not print an ExecCredential"),
        ("./absent", String::new(), "absent: the credential plugin cannot be run"),
    ] {
        use_plugin(command, &script)?;
        setup.both_fail(&[], cause)?;
    }
    Ok(())
}

/// The API server knows it as a static token. Clients read only its expiry.
pub fn valid_id_token() -> String {
    id_token(u32::MAX)
}

fn id_token(expiry: u32) -> String {
    format!(
        "e30.{}.{CONFIDENTIAL}",
        BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string())
    )
}

pub fn oidc(setup: &Setup) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let issuer = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || listener.incoming().flatten().try_for_each(answer_as_issuer));
    let log_in = |id_token: String, refresh_token: &str| {
        let config = json!({
            "idp-issuer-url": issuer, "client-id": "kubernetes", "id-token": id_token, "refresh-token": refresh_token,
        });
        setup.write_kubeconfig(
            json!({}),
            json!({"auth-provider": {"name": "oidc", "config": config}}),
        )
    };
    let without_kubectl = &[("PATH", "absent")];
    log_in(valid_id_token(), "")?;
    setup.both_connect(without_kubectl)?;

    log_in(id_token(1), "first")?;
    setup.scan_fails(without_kubectl, "has expired, and kubectl is needed to renew it")?;
    assert_eq!(setup.scan(&[])?.err(), None);
    assert!(
        fs::read_to_string(setup.path("config"))?.contains("refresh-token: second"),
        "the user stays logged in"
    );

    log_in(id_token(1), "revoked")?;
    setup.both_fail(&[], "has expired, and kubectl could not renew it")?;
    log_in(id_token(1), "")?;
    setup.both_fail(&[], "has expired, and the kubeconfig has no refresh-token")
}

/// Exchanges the refresh token `first` for an id-token and the refresh token `second`.
fn answer_as_issuer(mut stream: TcpStream) -> Result<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut form = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut form)?;
    let (status, reply): (u16, Value) = if form.is_empty() {
        (200, json!({"token_endpoint": format!("http://{}/token", stream.local_addr()?)}))
    } else if form.contains("refresh_token=first") {
        (
            200,
            json!({"access_token": "unused", "id_token": valid_id_token(), "refresh_token": "second"}),
        )
    } else {
        (400, json!({"error": "invalid_grant", "error_description": CONFIDENTIAL}))
    };
    Ok(write!(stream, "HTTP/1.0 {status} -\r\nContent-Type: application/json\r\n\r\n{reply}")?)
}
