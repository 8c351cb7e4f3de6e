//! Takes logins and tokens out of addresses.
//!
//! A URL parser is of no use here: the addresses that end up in messages are often those that it would refuse.

/// Parameters that say what to fetch. Any other may be a token.
const HARMLESS_PARAMETERS: [&str; 6] =
    ["ref", "version", "depth", "timeout", "submodules", "sslmode"];
const CLOSING_MARKS: [char; 9] = ['"', '\'', '`', ')', ']', ',', ';', ':', '.'];

/// The text without the user name, the password and the query's tokens of any address in it.
pub fn without_logins(text: &str) -> String {
    let mut parts = text.split("://");
    let mut clean = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        clean.push_str("://");
        clean.push_str(&part[login_length(part)..]);
    }
    clean
        .split_inclusive(char::is_whitespace)
        .map(|word| without_tokens(&without_bare_login(word)))
        .collect()
}

/// Of the login that follows a scheme, with its `@`. A password may hold any character, unescaped.
fn login_length(rest: &str) -> usize {
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let authority = word.split('/').next().unwrap_or_default();
    let is_port = |port: &str| {
        port.split(['?', '#']).next().is_some_and(|port| {
            port.starts_with(['$', '{'])
                || port.trim_end_matches(CLOSING_MARKS).bytes().all(|c| c.is_ascii_digit())
        })
    };
    let has_password = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, end)| !is_port(end));
    // An `@` in a path may stand before a digest or a version.
    let ends_login = |&at: &usize| at < authority.len() || starts_with_host(&rest[at + 1..]);
    let signs = || word.match_indices('@').map(|(at, _)| at);
    let mut end = signs().rfind(ends_login);
    if end.is_none() && has_password {
        let line = rest.lines().next().unwrap_or_default();
        end = signs().next_back().or_else(|| line.find('@'));
    }
    end.map_or(0, |at| at + 1)
}

fn starts_with_host(text: &str) -> bool {
    let host = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-')
        .next()
        .unwrap_or_default();
    let is_domain =
        |(_, top): (&str, &str)| top.len() > 1 && top.bytes().all(|c| c.is_ascii_alphabetic());
    host.trim_end_matches('.').rsplit_once('.').is_some_and(is_domain)
        || host.parse::<std::net::Ipv4Addr>().is_ok()
}

/// `user:password@host/path` and `token@host:path`, which have no scheme.
fn without_bare_login(word: &str) -> String {
    let end = word.find("://").unwrap_or(word.len());
    let Some((before, place)) = word[..end].rsplit_once('@') else { return word.to_owned() };
    let user = before.split(':').next().unwrap_or_default();
    let start = user.rfind(['"', '\'', '`', '(', '[', '=']).map_or(0, |mark| mark + 1);
    let login = &before[start..];
    let is_digest = place.starts_with("sha256:") || place.starts_with("sha512:");
    let has_path = starts_with_host(place)
        && place.trim_end().trim_end_matches(CLOSING_MARKS).contains([':', '/']);
    if is_digest || login.is_empty() || login == "git" || !(login.contains(':') || has_path) {
        return word.to_owned();
    }
    format!("{}{}", &word[..start], &word[before.len() + 1..])
}

fn without_tokens(word: &str) -> String {
    let address = word.trim_end().trim_end_matches(CLOSING_MARKS);
    let start =
        address.find('?').or_else(|| address.find('#').filter(|&at| address[at..].contains('=')));
    let Some((place, query)) = start.map(|at| address.split_at(at + 1)) else {
        return word.to_owned();
    };
    if query.is_empty()
        || !(place.contains("://") || (place.contains(['/', '.']) && query.contains('=')))
    {
        return word.to_owned();
    }
    let hidden = |parameter: &str| match parameter.split_once('=') {
        Some((name, value)) if HARMLESS_PARAMETERS.contains(&name) && !value.contains('=') => {
            parameter.to_owned()
        }
        // Otherwise it is a bare token that ends in base64's padding.
        Some((name, value)) if !value.trim_matches('=').is_empty() => format!("{name}=***"),
        _ => "***".to_owned(),
    };
    let parameters: Vec<String> = query.split('&').map(hidden).collect();
    format!("{place}{}{}", parameters.join("&"), &word[address.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_and_tokens_go_and_the_place_stays() {
        for (written, shown) in [
            ("https://bot:pw@git.example/r//a?ref=v1", "https://git.example/r//a?ref=v1"),
            ("git::https://token@git.example/r", "git::https://git.example/r"),
            ("https://bot:p@w@git.example/r", "https://git.example/r"),
            ("https://bot:p?w#x@git.example/r", "https://git.example/r"),
            ("https://bot:p/w@git/r", "https://git/r"),
            ("https://bot:12/w@git.example/r", "https://git.example/r"),
            ("https://bot:p w@git.example/r failed", "https://git.example/r failed"),
            ("redis://:pw@cache:6379", "redis://cache:6379"),
            ("a base, bot:pw@git.example/r//a", "a base, git.example/r//a"),
            ("\"token@git.example:team/r.git\"", "\"git.example:team/r.git\""),
            ("--dsn=app:pw@tcp(db:3306)/app", "--dsn=tcp(db:3306)/app"),
            (
                "Get \"https://a.example/v?ref=1&token=pw\": no",
                "Get \"https://a.example/v?ref=1&token=***\": no",
            ),
            (
                "a.example/v.yaml?sig=pw https://a.example/?cHc=",
                "a.example/v.yaml?sig=*** https://a.example/?***",
            ),
            ("https://a.example/#access_token=pw", "https://a.example/#access_token=***"),
            (
                "https://a:b@one.example,https://c:d@two.example",
                "https://one.example,https://two.example",
            ),
        ] {
            assert_eq!(without_logins(written), shown);
            assert_eq!(without_logins(shown), shown);
        }
    }

    #[test]
    fn what_only_looks_like_a_login_stays() {
        for text in [
            "oci://registry.example:5000/shop@sha256:12ab",
            "nginx:1.27@sha256:12ab",
            "git@github.com:team/r.git",
            "http://[::1]:80/a, http://db:5432: ask ops@team.example.",
            "https://git.example/action@v1.2 @alias/path é?",
        ] {
            assert_eq!(without_logins(text), text);
        }
    }
}
