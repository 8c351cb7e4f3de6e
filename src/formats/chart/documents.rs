//! The YAML documents in what the templates render, marks and all.

use serde_json::Value;
use waitknot_object::json::scalar;
use waitknot_object::{Json, kinds, read_values};

use super::template::{DOUBT, MARKS, Run, UNKNOWN};

/// No more YAML than this is read from one run.
const MOST_BYTES: usize = 4 << 20;
/// Documents are matched pair by pair, so each counts as at least this much.
const SMALLEST_DOCUMENT: usize = 4 << 10;

pub(super) struct Document {
    pub template: String,
    pub text: String,
    /// Null if the text is no YAML.
    pub json: Value,
    /// No line of it hangs on something unknown.
    pub is_certain: bool,
}

impl Document {
    pub fn kind(&self) -> kinds::Kind<'_> {
        (
            kinds::group_of(self.json.text("apiVersion").unwrap_or_default()),
            self.json.text("kind").unwrap_or_default(),
        )
    }

    pub fn name(&self) -> String {
        scalar(self.json.at("metadata.name")).unwrap_or_default()
    }
}

pub(super) fn of(run: &Run) -> Vec<Document> {
    let (mut documents, mut room) = (Vec::new(), MOST_BYTES);
    for (template, output) in
        run.outputs.iter().filter(|(template, _)| !template.ends_with("NOTES.txt"))
    {
        for text in output
            .trim_start()
            .trim_start_matches("---")
            .split("\n---")
            .filter(|text| !text.trim().is_empty())
        {
            room = room.saturating_sub(text.len().max(SMALLEST_DOCUMENT));
            if room == 0 {
                documents.push(Document {
                    template: template.clone(),
                    text: String::new(),
                    json: Value::Null,
                    is_certain: false,
                });
                break;
            }
            documents.extend(read(template, text));
        }
    }
    documents
}

/// `None` for a document that holds nothing.
fn read(template: &str, marked: &str) -> Option<Document> {
    let parse =
        |text: &str| read_values(text, template).ok().map(|values| values.into_iter().next());
    let document =
        |text, json, is_certain| Document { template: template.to_owned(), text, json, is_certain };
    let text = marked.replace(DOUBT, "") + "\n";
    if let Some(json) = parse(&text) {
        return Some(document(text, json?, !marked.contains(DOUBT)));
    }
    // A mark on a line of its own stands for any number of fields.
    let is_mark =
        |line: &&str| !line.trim().is_empty() && line.trim().trim_matches(MARKS).is_empty();
    let is_certain =
        !marked.contains(DOUBT) && !text.lines().filter(is_mark).any(|line| line.contains(UNKNOWN));
    let text = text.lines().filter(|line| !is_mark(line)).collect::<Vec<_>>().join("\n");
    let json = parse(&text).flatten().unwrap_or_default();
    Some(document(text, json, is_certain))
}

/// Whether `text` is one that `pattern` may stand for, with any text in place of each mark.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split(MARKS);
    let Some(mut rest) = pieces.next().and_then(|start| text.strip_prefix(start)) else {
        return false;
    };
    let Some(end) = pieces.next_back() else { return rest.is_empty() };
    pieces.all(|piece| rest.split_once(piece).map(|(_, after)| rest = after).is_some())
        && rest.ends_with(end)
}
