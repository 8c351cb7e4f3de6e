//! Whether kubectl and waitknot go through a proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use waitknot_e2e::free_port;

use super::helpers::{CONFIDENTIAL, Setup, TOKEN, Variables};

pub fn compare(setup: &Setup) -> Result<()> {
    let port: u16 = setup.cluster.url().rsplit(':').next().context("no port")?.parse()?;
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let proxy = &*listener.local_addr()?.to_string();
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        listener.incoming().flatten().try_for_each(|client| tunnel(client, port, &sender))
    });
    // The head of the last request that the proxy got from kubectl, and from waitknot.
    let seen = |variables: Variables| -> Result<[Option<String>; 2]> {
        setup.kubectl(variables)?;
        let of_kubectl = requests.try_iter().last();
        assert_eq!(setup.scan(variables)?.err(), None, "{variables:?}");
        Ok([of_kubectl, requests.try_iter().last()])
    };

    // This address leads to loopback, but unlike 127.0.0.1 it is not exempt from proxies.
    let address = &*format!("0.0.0.0:{port}");
    let mut cluster =
        json!({"server": format!("https://{address}"), "tls-server-name": "localhost"});
    setup.write_kubeconfig(cluster.clone(), json!({"token": TOKEN}))?;
    let cases: [(Variables, bool); 6] = [
        (&[("HTTPS_PROXY", proxy)], true),
        (&[("HTTPS_PROXY", ""), ("https_proxy", proxy), ("NO_PROXY", "0.0.0.0:1")], true),
        (&[("HTTPS_PROXY", proxy), ("NO_PROXY", address)], false),
        (&[("HTTPS_PROXY", proxy), ("NO_PROXY", ""), ("no_proxy", "0.0.0.0/8")], false),
        (&[("HTTPS_PROXY", "not a URL"), ("NO_PROXY", "*")], false),
        (&[("HTTP_PROXY", proxy)], false),
    ];
    for (variables, is_proxied) in cases {
        assert_eq!(seen(variables)?.map(|head| head.is_some()), [is_proxied; 2], "{variables:?}");
    }

    let login = BASE64_STANDARD.encode(format!("me:@{CONFIDENTIAL}"));
    for head in seen(&[("HTTPS_PROXY", &format!("me:%40{CONFIDENTIAL}@{proxy}"))])? {
        assert!(head.as_ref().is_some_and(|head| head.contains(&login)), "{head:?}");
    }
    let down = format!("127.0.0.1:{}", free_port()?);
    let cause = format!("through the proxy http://{down} (HTTPS_PROXY): Connection refused");
    setup.both_fail(&[("HTTPS_PROXY", &format!("http://me:{CONFIDENTIAL}@{down}"))], &cause)?;

    let url = format!("http://{proxy}");
    cluster["proxy-url"] = json!(url);
    setup.write_kubeconfig(cluster, json!({"token": TOKEN}))?;
    assert_eq!(
        seen(&[("HTTPS_PROXY", &url), ("NO_PROXY", "*")])?.map(|head| head.is_some()),
        [true; 2]
    );
    Ok(())
}

/// Whatever it is asked for, it leads to the test's API server.
fn tunnel(mut client: TcpStream, port: u16, requests: &Sender<String>) -> Result<()> {
    let lines = BufReader::new(&client).lines().map_while(Result::ok);
    requests.send(lines.take_while(|line| !line.is_empty()).collect())?;
    let server = TcpStream::connect(("127.0.0.1", port))?;
    // A client that had a connection to spare may have left already.
    let _ = client.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
        thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
    }
    Ok(())
}
