//! The Helm release gate, against the real helm and API server.
