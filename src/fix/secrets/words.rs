//! Secrets that give themselves away by the words around them.

use crate::text::without_logins;

const SECRET_WORDS: [&str; 12] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "clientkey",
    "licensekey",
    "authorization",
];
/// These count only as a name's last word, since `bypass` and `author` hold them too.
const LAST_WORDS: [&str; 5] = ["pass", "pwd", "pw", "auth", "key"];
/// A name that ends so says where a secret is kept.
const REFERENCES: [&str; 8] =
    ["ref", "refs", "name", "names", "namespace", "file", "path", "pullsecrets"];
/// Programs that take a login after a short flag.
const LOGIN_FLAGS: [(&str, &str); 8] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("sshpass", "-p"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("curl", "-u"),
    ("curl", "--user"),
];

/// Such as `DB_PASSWORD` or `apiToken`, but not `secretRef` or `passwordFile`.
pub(super) fn names_a_secret(name: &str) -> bool {
    let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    // Selectors and tolerations have a plain `key`.
    let ends_so = LAST_WORDS.contains(&last) && name != "key";
    (ends_so || SECRET_WORDS.iter().any(|word| letters.contains(word)))
        && !REFERENCES.iter().any(|ending| letters.ends_with(ending))
}

/// Such as `--password`, whose value is the next argument.
pub(super) fn is_secret_flag(argument: &str) -> bool {
    argument.starts_with('-') && !argument.contains(['=', ' ']) && names_a_secret(argument)
}

/// Whether a line holds a login, or gives a value to a name that stands for a secret.
pub(super) fn is_in(line: &str) -> bool {
    let words = || {
        line.split(|c: char| c.is_whitespace() || "\"',[".contains(c))
            .filter(|word| !word.is_empty())
    };
    let has_login_flag = LOGIN_FLAGS.iter().any(|(program, flag)| {
        words().skip_while(|word| !word.contains(program)).any(|word| word.starts_with(flag))
    });
    let is_bearer = words().any(|word| word == "Bearer");
    has_login_flag
        || is_bearer
        || line.contains("PRIVATE KEY")
        || without_logins(line) != line
        || assigns(line)
}

fn assigns(line: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-./".contains(c);
    let mut rest = line;
    while let Some(start) = rest.find(is_in_name) {
        let length = rest[start..].find(|c| !is_in_name(c)).unwrap_or(rest.len() - start);
        let name = &rest[start..start + length];
        let is_host = rest[..start].ends_with(['@', ':']) || name.contains(".svc");
        rest = &rest[start + length..];
        let after = rest.trim_start_matches(['"', '\'', '\\', ' ', '\t']);
        let value = after.strip_prefix([':', '=']).or(name.starts_with('-').then_some(after));
        let value = value.unwrap_or_default().trim_start().trim_start_matches(['"', '\'', '\\']);
        // A variable names a secret without showing it, and what is in a map is judged by its own keys.
        let is_literal = !value.is_empty()
            && !["$", "{", "true", "false"].iter().any(|start| value.starts_with(start));
        if is_literal && !is_host && !is_file(value) && names_a_secret(name) {
            return true;
        }
    }
    false
}

/// Such as `/certs/tls.key`. A key in base64 may start with a slash too, but has capitals and no extension.
fn is_file(value: &str) -> bool {
    let path = value.split([' ', '"', '\'', ';', ',', '\r', '\n']).next().unwrap_or_default();
    let is_plain =
        path.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "/._-".contains(c));
    is_plain && path.starts_with('/') && (path.contains('.') || path[1..].contains('/'))
}

#[cfg(test)]
mod tests {
    use super::is_in;

    #[test]
    fn a_line_gives_a_secret_away() {
        for line in [
            "pg_isready -d postgres://app:x@db/app",
            "PGPASSWORD=x psql",
            "# the old password: x",
            r#"{"apiToken": "x"}"#,
            "DB_PASS='x'",
            "API_KEY=/x9Qz/AbC",
            "login --client-secret x",
            "mysqladmin ping -px",
            "curl -u admin:x https://db",
            "curl -H 'X: Bearer x'",
            r#"  access_key = "x""#,
        ] {
            assert!(is_in(line), "{line}");
        }
    }

    #[test]
    fn a_reference_to_a_secret_is_none() {
        for line in [
            "kubeConfig: {secretRef: {name: kubeconfig}}",
            "secretName: tls",
            "admin.sh -key /certs/tls.key --token=/run/secrets/token",
            "PGPASSWORD=\"$PASSWORD\" psql",
            "automountServiceAccountToken: false",
            "- {key: role, operator: Exists}",
            "until curl -k https://token.auth.svc.cluster.local:9200; do",
            "  - name: external-secrets",
        ] {
            assert!(!is_in(line), "{line}");
        }
    }
}
