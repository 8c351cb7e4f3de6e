//! The URLs of servers and proxies, which may hold a login.

use hyper::Uri;
use percent_encoding::percent_decode_str;

/// As in kubectl, an address without a scheme is plain HTTP.
pub fn parse(text: &str) -> Option<Uri> {
    let scheme = if text.contains("://") { "" } else { "http://" };
    let url: Uri = format!("{scheme}{text}").parse().ok()?;
    // A password with a bare slash would otherwise be read, and shown, as a port and a path.
    let after_host = address(&url).strip_prefix(url.host()?)?;
    (after_host.is_empty() || url.port().is_some()).then_some(url)
}

/// The user and the password.
pub fn login(url: &Uri) -> Option<(String, String)> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}

/// The scheme, the host, the port and the path.
pub fn without_login(url: &Uri) -> String {
    let scheme = url.scheme_str().unwrap_or_default();
    format!("{scheme}://{}{}", address(url), url.path().trim_end_matches('/'))
}

fn address(url: &Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_decoded_and_never_shown() {
        let url = parse("me:p%40ss@[fd00::1]:3128/k8s/?token=secret").unwrap();
        assert_eq!(login(&url), Some(("me".into(), "p@ss".into())));
        assert_eq!(without_login(&url), "http://[fd00::1]:3128/k8s");
        assert_eq!(parse("https://me:pass/word@host"), None);
    }
}
