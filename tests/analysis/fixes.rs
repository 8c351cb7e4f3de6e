//! Which fixes are offered, in which order, and which are verified.
