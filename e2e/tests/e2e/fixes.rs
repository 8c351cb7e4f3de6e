//! Patches, applied to files and checked again.
