//! What kustomize printed in earlier runs, by all that it was given.
//!
//! It sees only the scratch copy, so the same copy and the same version give the same objects.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use waitknot::Object;
use waitknot_object::kinds;

use crate::cache::Cache;
use crate::program;

const MOST_BYTES: u64 = 256 << 20;

pub struct Outputs {
    cache: Option<Cache>,
    /// `None` for a program that does not tell its version.
    program: OnceLock<Option<String>>,
    has_grown: AtomicBool,
}

impl Outputs {
    pub fn new(is_wanted: bool) -> Self {
        let cache = Cache::of("builds").filter(|_| is_wanted);
        Self { cache, program: OnceLock::new(), has_grown: AtomicBool::new(false) }
    }

    /// `None` if nothing can be kept for this input.
    pub fn key(&self, input: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        self.cache.as_ref()?;
        let input = input()?;
        Some([self.program.get_or_init(identify).as_ref()?.as_bytes(), &input].concat())
    }

    pub fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.cache.as_ref()?.read(key)
    }

    /// A build with a Secret is never kept. A cache that cannot be written costs only time.
    pub fn write(&self, key: &[u8], output: &[u8], objects: &[Object]) {
        if let Some(cache) = &self.cache
            && !objects.iter().any(|object| object.is(kinds::SECRET))
            && cache.write(key, output).is_ok()
        {
            self.has_grown.store(true, Ordering::Relaxed);
        }
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() {
            self.cache.iter().for_each(|cache| cache.trim(MOST_BYTES));
        }
    }
}

/// The program, its version, and what else decides whether it finishes.
fn identify() -> Option<String> {
    let mut command = super::command();
    let version = program::output(command.arg("version")).ok()?.stdout;
    let version = String::from_utf8(version).ok().filter(|text| text.starts_with('v'))?;
    Some(format!("{:?} {version} {}\n", command.get_program(), program::memory_mib().ok()?))
}
