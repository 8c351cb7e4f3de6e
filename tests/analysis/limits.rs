//! Input past the limits, and large input within them.
