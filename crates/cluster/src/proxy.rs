//! Chooses the proxy by kubectl's rules, which are those of Go's `httpproxy`.

use std::net::IpAddr;
use std::{env, fmt};

use anyhow::{Context, Result, bail};
use hyper::Uri;
use ipnet::IpNet;

use crate::url;

pub struct Proxy {
    /// With a port, and without the login.
    pub url: Uri,
    pub login: Option<(String, String)>,
    pub is_socks: bool,
    /// The field or the variable that names it.
    origin: &'static str,
}

impl Proxy {
    /// The kubeconfig's `proxy-url`, which has no exceptions, or else the environment's proxy.
    pub fn choose(proxy_url: Option<&str>, server: &Uri) -> Result<Option<Self>> {
        if let Some(text) = proxy_url {
            return Self::parse(text, "proxy-url").map(Some);
        }
        let is_https = server.scheme_str() == Some("https");
        let (name, default_port) = if is_https { ("HTTPS_PROXY", 443) } else { ("HTTP_PROXY", 80) };
        let Some(text) = variable(name) else { return Ok(None) };
        let (host, port) =
            (server.host().unwrap_or_default(), server.port_u16().unwrap_or(default_port));
        if is_exempt(host, port, &variable("NO_PROXY").unwrap_or_default()) {
            return Ok(None);
        }
        Self::parse(&text, name).map(Some)
    }

    /// An error does not quote the text, which may hold a password.
    fn parse(text: &str, origin: &'static str) -> Result<Self> {
        let given = url::parse(text).with_context(|| format!("{origin} is not a URL"))?;
        let (scheme, host) =
            (given.scheme_str().unwrap_or_default(), given.host().unwrap_or_default());
        let (default_port, is_socks) = match scheme {
            "http" => (80, false),
            "https" => (443, false),
            "socks5" | "socks5h" => (1080, true),
            _ => bail!("{origin} has the scheme {scheme}, and not http, https or socks5"),
        };
        let url =
            format!("{scheme}://{host}:{}", given.port_u16().unwrap_or(default_port)).parse()?;
        Ok(Self { url, login: url::login(&given), is_socks, origin })
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", url::without_login(&self.url), self.origin)
    }
}

/// In upper case, or in lower case if that is unset or empty.
fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().flat_map(env::var).find(|value| !value.is_empty())
}

fn is_exempt(host: &str, port: u16, no_proxy: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    host == "localhost"
        || address(&host).is_some_and(|address| address.is_loopback())
        || no_proxy.to_lowercase().split(',').any(|entry| covers(entry.trim(), &host, port))
}

fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return address(host).is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        // The colons of a bare IPv6 address set off no port.
        _ if address(entry).is_some() => entry,
        Some((name, only)) if only.is_empty() || only.parse() == Ok(port) => {
            name.trim_matches(['[', ']'])
        }
        Some(_) => return false,
        None => entry,
    };
    if name.is_empty() {
        return false;
    }
    if address(host).is_some() {
        return address(host) == address(name);
    }
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(domain) => host.ends_with(&format!(".{domain}")),
        None => host == name || host.ends_with(&format!(".{name}")),
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.parse::<IpAddr>().ok().map(|address| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_covers_domains_networks_ports_and_loopback() {
        for (no_proxy, exempt, proxied) in [
            ("corp.example", "corp.example", "notcorp.example"),
            ("Corp.Example", "API.corp.example", "example"),
            (".corp.example", "api.corp.example", "corp.example"),
            ("*.corp.example", "api.corp.example", "corp.example"),
            ("a.example:6443, b.example:443", "a.example", "b.example"),
            ("10.0.0.1:6443,10.0.0.2:443", "10.0.0.1", "10.0.0.2"),
            ("[fd00::1]:6443,[fd00::2]:443", "[fd00::1]", "[fd00::2]"),
            ("fd00:0::1", "[fd00::1]", "[fd00::2]"),
            ("10.96.0.0/12", "10.100.0.1", "10.112.0.1"),
            ("fd00::/8", "[fd00::1]", "[fe80::1]"),
            (",:6443", "localhost", "api.example."),
            ("0.1", "127.0.0.2", "10.0.0.1"),
        ] {
            assert!(is_exempt(exempt, 6443, no_proxy), "{exempt} with {no_proxy}");
            assert!(!is_exempt(proxied, 6443, no_proxy), "{proxied} with {no_proxy}");
        }
        assert!(is_exempt("api.example", 443, "other,*"));
    }

    #[test]
    fn a_proxy_gets_a_scheme_and_a_port_and_hides_its_login() {
        let shown = |text| {
            Proxy::parse(text, "X")
                .map_or_else(|error| error.to_string(), |proxy| proxy.to_string())
        };
        assert_eq!(shown("me:secret@proxy:3128"), "http://proxy:3128 (X)");
        assert_eq!(shown("socks5h://proxy"), "socks5h://proxy:1080 (X)");
        assert_eq!(shown("http://me:sec ret@proxy"), "X is not a URL");
    }
}
