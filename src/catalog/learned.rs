//! The entries that `waitknot catalog learn` wrote. A request names few charts, so each is parsed when first asked for.

use std::sync::OnceLock;

use super::Entry;

pub(super) struct Row {
    pub chart: &'static str,
    /// Of its CRDs.
    pub groups: &'static [&'static str],
    /// It has workloads or Secrets.
    pub has_waits: bool,
    pub json: &'static str,
}

/// In order of their charts.
pub(super) const ROWS: &[Row] = &include!(concat!(env!("OUT_DIR"), "/learned.rs"));

static PARSED: [OnceLock<Option<Box<Entry>>>; ROWS.len()] = [const { OnceLock::new() }; ROWS.len()];

pub(super) fn entry(chart: &str) -> Option<&'static Entry> {
    let at = ROWS.binary_search_by_key(&chart, |row| row.chart).ok()?;
    // From a slice, as the written entries are, so that a module holds one reader.
    PARSED[at].get_or_init(|| serde_json::from_slice(ROWS[at].json.as_bytes()).ok()).as_deref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_learned_entry_parses_and_has_its_source_and_versions() {
        assert!(ROWS.len() >= 150, "{}", ROWS.len());
        assert!(ROWS.is_sorted_by(|a, b| a.chart < b.chart));
        for row in ROWS {
            let entry = entry(row.chart).unwrap_or_else(|| panic!("{}", row.chart));
            assert!(entry.source.starts_with("https://") && entry.is_learned(), "{}", row.chart);
            for webhook in &entry.webhooks {
                let has_backend = entry.components.iter().any(|part| part.name == webhook.backend);
                assert!(has_backend, "{}", webhook.name);
            }
        }
    }
}
