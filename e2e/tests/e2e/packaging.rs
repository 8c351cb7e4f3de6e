//! The chart, the metadata and the release.
