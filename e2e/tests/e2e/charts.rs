//! Charts on the command line.
