use std::fmt;

/// Input that cannot be read: where, and why.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    file: String,
    line: Option<u64>,
    cause: String,
}

impl Error {
    /// `line` counts from one.
    pub fn new(file: &str, line: Option<u64>, cause: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), line, cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

/// A parser's message without the place, which [`Error`] gives.
pub fn without_place(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}
