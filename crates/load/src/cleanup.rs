//! Leaves no temporary file, child process or half-made change behind on SIGTERM, SIGINT or SIGHUP.
//!
//! The first use starts to watch for them, so a command that handles signals by itself is left alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

struct State {
    /// How many calls of [`uninterrupted`] are under way.
    holds: usize,
    temporary: BTreeSet<PathBuf>,
}

static STATE: Mutex<State> = Mutex::new(State { holds: 0, temporary: BTreeSet::new() });
/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| {
    let signal = Arc::default();
    // Where no handler can be set, signals end the process at once, as they do by default.
    #[cfg(unix)]
    let _ = signals::watch(&signal);
    signal
});

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a signal is waiting for [`uninterrupted`] work to end. Such work may then undo itself and return early.
pub fn is_ending() -> bool {
    SIGNAL.load(Ordering::SeqCst) != 0
}

/// Runs `work` to its end before a signal may end the process. Calls may nest, and run on several threads.
///
/// If a signal has come, the last call to finish cleans up and does not return.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    struct Hold;
    impl Drop for Hold {
        fn drop(&mut self) {
            let mut state = state();
            state.holds -= 1;
            end_if_due(&state);
        }
    }
    let mut state = state();
    end_if_due(&state);
    state.holds += 1;
    drop(state);
    let _hold = Hold;
    work()
}

/// The lock stays held to the end, so no other thread can make another file meanwhile.
fn end_if_due(state: &MutexGuard<'_, State>) {
    if is_ending() && state.holds == 0 {
        state.temporary.iter().for_each(|path| remove(path));
        let signal = SIGNAL.load(Ordering::SeqCst) as i32;
        // The first process of a container cannot be ended by a signal of its own.
        if std::process::id() != 1 {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        std::process::exit(128 + signal);
    }
}

fn remove(path: &Path) {
    // It may have been renamed into place.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A file or folder that is removed when this is dropped, or when a signal ends the process.
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// Takes over what `create` makes, with no moment between in which a signal could leave it behind.
    pub fn create(create: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Self> {
        uninterrupted(|| {
            let path = create()?;
            state().temporary.insert(path.clone());
            Ok(Self(path))
        })
    }

    /// A new temporary folder that only its owner can enter.
    pub fn folder() -> io::Result<Self> {
        Self::folder_in(&std::env::temp_dir())
    }

    /// The same, within `parent`.
    pub fn folder_in(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".waitknot-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Self::create(|| Ok(builder.tempdir_in(parent.canonicalize()?)?.keep()))
    }

    /// Where it is. The path of a folder has no symbolic link in it.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file within this folder, and makes the folders above it.
    pub fn write(&self, within: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        let file = self.0.join(within);
        // Otherwise this could make the folder again just after the clean-up.
        uninterrupted(|| {
            fs::create_dir_all(file.parent().unwrap_or(&self.0))?;
            fs::write(&file, content)
        })
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        uninterrupted(|| {
            let is_ours = state().temporary.remove(&self.0);
            if is_ours {
                remove(&self.0);
            }
        });
    }
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    use super::{Arc, AtomicUsize, end_if_due, fs, io, state};

    pub fn watch(received: &Arc<AtomicUsize>) -> io::Result<()> {
        let watched: Vec<i32> =
            [SIGTERM, SIGINT, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)).collect();
        for &signal in &watched {
            signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
        }
        let mut signals = signal_hook::iterator::Signals::new(watched)?;
        std::thread::Builder::new()
            .spawn(move || signals.forever().for_each(|_| end_if_due(&state())))?;
        Ok(())
    }

    /// `nohup` starts a program with SIGHUP ignored, and it must stay so.
    fn is_ignored(signal: i32) -> bool {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status
            .lines()
            .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
        mask.is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
    }
}
