//! The colours that all formats share.

use super::outline::Tone;

pub(super) const TONES: [Tone; 4] = [Tone::Error, Tone::Warning, Tone::Stuck, Tone::Plain];

pub(super) struct Colours {
    pub fill: &'static str,
    pub line: &'static str,
    pub text: &'static str,
}

/// What stylesheets call it.
pub(super) fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Stuck => "stuck",
        Tone::Warning => "warning",
        Tone::Error => "error",
    }
}

pub(super) fn on_light(tone: Tone) -> Colours {
    let (fill, line, text) = match tone {
        Tone::Plain => ("#f0f6fd", "#6c8cb0", "#1c3550"),
        Tone::Stuck => ("#f6f7f8", "#a9b0b8", "#656d76"),
        Tone::Warning => ("#fff6dd", "#bf7d00", "#6b4400"),
        Tone::Error => ("#ffedeb", "#cf222e", "#8e1119"),
    };
    Colours { fill, line, text }
}

pub(super) fn on_dark(tone: Tone) -> Colours {
    let (fill, line, text) = match tone {
        Tone::Plain => ("#142335", "#5f84ad", "#cfe1f5"),
        Tone::Stuck => ("#151a21", "#505863", "#9198a1"),
        Tone::Warning => ("#33270c", "#d9a226", "#f8dc94"),
        Tone::Error => ("#3a1517", "#f8625a", "#ffc9c4"),
    };
    Colours { fill, line, text }
}
