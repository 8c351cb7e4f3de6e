//! What helm and kustomize have printed, in this run and in earlier ones, by all that they were given.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ring::digest::{Context, SHA256};

use crate::cache::Cache;
use crate::memory::Memory;

const MOST_BYTES: u64 = 256 << 20;

/// The default remembers for one run only.
#[derive(Default)]
pub struct Outputs {
    of_this_run: Mutex<HashMap<Vec<u8>, Arc<str>>>,
    cache: Option<Cache>,
    /// `None` for a program that does not tell its version.
    versions: Memory<OsString, Option<String>>,
    has_grown: AtomicBool,
}

/// One run of a program, by all that it reads.
pub(crate) struct Key {
    program: OsString,
    pub input: Vec<u8>,
    /// It is given a Secret's content, which may turn up anywhere in what it prints.
    has_secrets: bool,
}

impl Key {
    pub fn new<'p>(
        program: OsString,
        has_secrets: bool,
        parts: impl IntoIterator<Item = &'p [u8]>,
    ) -> Self {
        let mut hash = Context::new(&SHA256);
        for part in parts {
            hash.update(&part.len().to_le_bytes());
            hash.update(part);
        }
        Self { program, input: hash.finish().as_ref().into(), has_secrets }
    }
}

impl Outputs {
    /// Remembers from one run to the next too.
    pub fn cached() -> Self {
        let mut outputs = Self::default();
        outputs.cache = Cache::of("builds");
        outputs
    }

    pub(crate) fn find(&self, key: &Key) -> Option<Arc<str>> {
        let remembered = lock(&self.of_this_run).get(&key.input).cloned();
        remembered.or_else(|| {
            let (cache, name) = self.place(key)?;
            Some(String::from_utf8(cache.read(&name)?).ok()?.into())
        })
    }

    /// What holds a Secret is never written. A cache that cannot be written costs only time.
    pub(crate) fn keep(&self, key: &Key, printed: &Arc<str>, has_secrets: impl FnOnce() -> bool) {
        lock(&self.of_this_run).insert(key.input.clone(), printed.clone());
        if let Some((cache, name)) = self.place(key)
            && !has_secrets()
            && cache.write(&name, printed.as_bytes()).is_ok()
        {
            self.has_grown.store(true, Ordering::Relaxed);
        }
    }

    fn place(&self, key: &Key) -> Option<(&Cache, Vec<u8>)> {
        let cache = self.cache.as_ref().filter(|_| !key.has_secrets)?;
        let version = self.versions.recall(key.program.clone(), || identify(&key.program))?;
        Some((cache, [version.as_bytes(), &key.input].concat()))
    }
}

impl fmt::Debug for Outputs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Outputs").finish_non_exhaustive()
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() {
            self.cache.iter().for_each(|cache| cache.trim(MOST_BYTES));
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The program, its version, and what else decides whether it finishes and how its output is stored.
fn identify(program: &OsString) -> Option<String> {
    let version = super::output(Command::new(program).arg("version")).ok()?.stdout;
    let version = String::from_utf8(version).ok().filter(|text| text.starts_with('v'))?;
    let ours = env!("CARGO_PKG_VERSION");
    Some(format!("{program:?} {version} {} {ours}\n", super::memory_mib().ok()?))
}
