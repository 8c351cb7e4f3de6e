//! Shows on a terminal what a long run is doing. A short one shows nothing.

use std::fmt::Display;
use std::io::{IsTerminal, stderr};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(120);

/// `None` without a terminal.
static LINES: LazyLock<Option<MultiProgress>> = LazyLock::new(|| {
    let lines = stderr().is_terminal().then(ProgressDrawTarget::hidden)?;
    let lines = MultiProgress::with_draw_target(lines);
    let shown = lines.clone();
    let show = move || {
        std::thread::sleep(PATIENCE);
        shown.set_draw_target(ProgressDrawTarget::stderr());
    };
    std::thread::Builder::new().spawn(show).ok().map(|_| lines)
});

/// One line, which goes when this is dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// `work` is a word such as "Reading".
    pub fn of(work: &'static str) -> Self {
        Self(LINES.as_ref().map(|lines| {
            let line = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
            let line = lines.add(line.with_prefix(work).with_style(style("{elapsed}")));
            line.enable_steady_tick(TICK);
            line
        }))
    }

    /// Shows `work` while it is done.
    pub fn during<T>(work: &'static str, run: impl FnOnce() -> T) -> T {
        let _shown = Self::of(work);
        run()
    }

    /// There are this many more steps.
    pub fn add(&self, steps: usize) {
        if let Some(line) = &self.0 {
            line.inc_length(steps as u64);
            line.set_style(style("{bar:24} {pos}/{len} {wide_msg}"));
        }
    }

    /// One step is done.
    pub fn step(&self, name: &dyn Display) {
        if let Some(line) = &self.0 {
            line.set_message(waitknot::text::plain(&name.to_string()));
            line.inc(1);
        }
    }

    /// Takes all lines away while something else is written.
    pub fn aside<T>(write: impl FnOnce() -> T) -> T {
        match &*LINES {
            Some(lines) => lines.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((line, lines)) = self.0.as_ref().zip(LINES.as_ref()) {
            line.disable_steady_tick();
            line.finish_and_clear();
            lines.remove(line);
        }
    }
}

fn style(details: &str) -> ProgressStyle {
    ProgressStyle::with_template(&format!("{{spinner}} {{prefix}} {details}"))
        .unwrap_or_else(|_| ProgressStyle::default_spinner())
}
