//! Which parts of a manifest a patch or a command may show. Both end up in CI logs and in tickets.

#[cfg(feature = "terraform")]
mod hcl;
mod words;
mod yaml;

use serde_json::Value;

use super::Rewrite;
use super::files::Syntax;

/// Whether a line may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// It may.
    Public,
    /// It is free text, such as a script or a comment, with no sign of a secret. Show it only if it is needed.
    Private,
    /// It may not.
    Secret,
}

impl Rewrite {
    /// One for each line of the old text. The edits themselves add nothing secret.
    pub fn secrecy(&self) -> Vec<Secrecy> {
        let mut lines = match self.syntax {
            Syntax::Yaml => yaml::lines(&self.old),
            #[cfg(feature = "terraform")]
            Syntax::Hcl => hcl::lines(&self.old),
        };
        for (secrecy, line) in lines.iter_mut().zip(self.old.split_inclusive('\n')) {
            if words::is_in(line) {
                *secrecy = Secrecy::Secret;
            }
        }
        lines
    }
}

/// What the keys above a value say of it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Within {
    #[default]
    Structure,
    FreeText,
    /// A release's values, or a patch. Any text there may be a password.
    Values,
    Secret,
}

impl Within {
    /// `name` is the `name` beside the key, as an environment variable has it.
    fn enter(self, key: &str, name: Option<&str>, is_list: bool) -> Self {
        let inner = match key {
            "data" | "stringData" | "binaryData" | "encryptedData" | "sops" => Self::Secret,
            "kubectl.kubernetes.io/last-applied-configuration" => Self::Secret,
            "value" if name.is_some_and(words::names_a_secret) => Self::Secret,
            // A selector has a list of this name.
            "values" if is_list => Self::Structure,
            "values" | "valuesObject" | "valuesContent" | "parameters" | "substitute" | "patch" => {
                Self::Values
            }
            "value" | "command" | "args" | "annotations" => Self::FreeText,
            _ if words::names_a_secret(key) => Self::Values,
            _ => Self::Structure,
        };
        self.max(inner)
    }

    fn secrecy_of(self, scalar: &str) -> Secrecy {
        let is_switch = matches!(scalar, "" | "true" | "false" | "null" | "~");
        // Replicas and ports. A longer number may be a PIN or a key.
        let is_count = scalar.len() <= 5 && scalar.bytes().all(|byte| byte.is_ascii_digit());
        match self {
            Self::Secret => Secrecy::Secret,
            _ if is_switch => Secrecy::Public,
            Self::Values if !is_count => Secrecy::Secret,
            Self::Values | Self::FreeText => Secrecy::Private,
            Self::Structure => Secrecy::Public,
        }
    }
}

/// Whether the field of the object that these keys lead to holds a secret.
pub(super) fn is_at(object: &Value, keys: &[&str]) -> bool {
    fn search(value: &Value, keys: &[&str], within: Within) -> bool {
        let (wanted, rest) =
            keys.split_first().map_or((None, keys), |(key, rest)| (Some(*key), rest));
        let is_wanted = |key: &str| wanted.is_none_or(|wanted| wanted == key);
        match value {
            Value::Object(fields) => fields.iter().any(|(key, inner)| {
                is_wanted(key)
                    && search(
                        inner,
                        rest,
                        within.enter(key, value["name"].as_str(), inner.is_array()),
                    )
            }),
            Value::Array(items) => {
                let follows_a_flag =
                    |at: usize| at > 0 && items[at - 1].as_str().is_some_and(words::is_secret_flag);
                items.iter().enumerate().any(|(at, item)| {
                    is_wanted(&at.to_string()) && (follows_a_flag(at) || search(item, rest, within))
                })
            }
            Value::String(text) => {
                within.secrecy_of(text) == Secrecy::Secret || text.lines().any(words::is_in)
            }
            other => within.secrecy_of(&other.to_string()) == Secrecy::Secret,
        }
    }
    search(object, keys, Within::default())
}
