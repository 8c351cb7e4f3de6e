//! The part of a file that one object is written in. Edits work on these, so their cost does not grow with the file.

use waitknot_object::Object;

use super::text::Span;

pub(super) struct Document {
    pub span: Span,
    padding: usize,
    /// It can be parsed alone.
    pub text: String,
    /// Of its `metadata` key, or of a block's first line.
    pub line: u64,
    pub kind: Option<String>,
    pub namespace: String,
    pub name: String,
    /// Why it must not be edited.
    pub refusal: Option<&'static str>,
}

impl Document {
    pub fn new(file: &str, span: Span, padding: String, line: u64) -> Self {
        Self {
            padding: padding.len(),
            text: padding + &file[span.clone()],
            span,
            line,
            kind: None,
            namespace: String::new(),
            name: String::new(),
            refusal: None,
        }
    }

    pub fn is_named_as(&self, object: &Object) -> bool {
        self.name == object.name()
            && (self.namespace.is_empty() || self.namespace == object.namespace())
    }

    pub fn is_edited_in(&self, file: &str) -> bool {
        self.text.get(self.padding..) != Some(&file[self.span.clone()])
    }
}

/// The file with each of its documents as it is now.
pub(super) fn assemble(file: &str, documents: &[Document]) -> String {
    let (mut whole, mut copied) = (String::new(), 0);
    for document in documents {
        whole.extend([
            &file[copied..document.span.start],
            document.text.get(document.padding..).unwrap_or_default(),
        ]);
        copied = document.span.end;
    }
    whole + &file[copied..]
}
