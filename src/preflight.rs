//! Files that may never reach an API server, to a decision.
