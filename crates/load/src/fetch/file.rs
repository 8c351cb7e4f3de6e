//! One file from a web server, through curl.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Form, Wanted, run};
use crate::files::MOST_BYTES;

pub struct File<'u>(pub &'u str);

impl Wanted for File<'_> {
    fn form(&self) -> Form {
        Form::File
    }

    fn address(&self) -> String {
        self.0.to_owned()
    }

    fn is_pinned(&self) -> bool {
        false
    }

    fn is_supported(&self) -> bool {
        self.0.starts_with("https://") || self.0.starts_with("http://")
    }

    fn download(&self, scratch: &Path) -> Result<PathBuf> {
        let file = scratch.join("file");
        let mut curl = Command::new("curl");
        curl.args([
            "--fail",
            "--silent",
            "--show-error",
            "--location",
            "--globoff",
            "--netrc-optional",
        ]);
        curl.args(["--proto", "=http,https", "--max-filesize", &MOST_BYTES.to_string()]);
        run(curl.arg("--output").arg(&file).arg("--url").arg(self.0), self.0)?;
        Ok(file)
    }
}
