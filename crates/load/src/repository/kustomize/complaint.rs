//! Why kustomize refused a build, without the Secrets, patches and literals that it quotes.

use serde_json::Value;

use crate::program::Censor;

/// What every version of kustomize refuses alike, and so the one inside Flux or Argo CD too.
const REFUSALS: [&str; 10] = [
    "may not add resource with an already registered id",
    "no matches for Id",
    "cycle detected",
    "invalid literal source",
    "illegally repeats the key",
    "cannot merge or replace",
    "behavior must be merge or replace",
    "doc is missing path",
    "doc is missing key",
    "nothing selected by",
];
/// Fields whose text says which object, file or field is meant.
const NAMING_FIELDS: &str = "apiVersion group version kind name namespace namePrefix nameSuffix op path from fieldPath \
    fieldPaths behavior resources components envs files";
/// Fields whose text is content, whatever it is called.
const CONTENT_FIELDS: [&str; 6] =
    ["data", "stringData", "binaryData", "values", "value", "literals"];

pub struct Complaint(String);

impl Complaint {
    pub fn new(printed: &str) -> Self {
        let start = if printed.starts_with("Error: ") {
            printed.split_once(' ')
        } else {
            printed.split_once("\nError: ")
        };
        let mut error = start.map_or(printed, |(_, error)| error).to_owned();
        // It quotes whole configurations and objects, around and after the cause.
        for (opening, closing) in [
            (" with config: `", "\n`"),
            (" [patch: \"", "\"]"),
            ("{\"", "}\n"),
            (": node contents:", "\n\n"),
        ] {
            if let Some((before, quoted)) = error.split_once(opening) {
                error = format!(
                    "{before}{}",
                    quoted.rsplit_once(closing).map_or("", |(_, after)| after)
                );
            }
        }
        Self(error)
    }

    pub fn is_of_any_version(&self) -> bool {
        REFUSALS.iter().any(|refusal| self.0.contains(refusal))
    }

    pub fn cause(&self, censor: &Censor) -> String {
        censor.apply(&self.0)
    }
}

/// Allows the keys and the names in a kustomization, a patch or an object, and forbids its content.
pub fn note(censor: &mut Censor, value: &Value) {
    note_field(censor, "", value, false);
}

fn note_field(censor: &mut Censor, field: &str, value: &Value, is_content: bool) {
    let is_content = is_content || CONTENT_FIELDS.contains(&field);
    match value {
        Value::Object(fields) => {
            for (key, inner) in fields {
                censor.allow(key);
                note_field(censor, key, inner, is_content);
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|item| note_field(censor, field, item, is_content))
        }
        Value::String(literal) if field == "literals" => {
            let (key, content) = literal.split_once('=').unwrap_or(("", literal));
            censor.allow(key);
            censor.forbid(content);
        }
        Value::String(_) if is_content => {}
        Value::String(patch) if field == "patch" => {
            waitknot::read_values(patch, "").iter().flatten().for_each(|part| note(censor, part));
        }
        Value::String(name) if NAMING_FIELDS.split_whitespace().any(|known| known == field) => {
            censor.allow(name)
        }
        _ => {}
    }
}
