//! `waitknot scan` and `why` against a real API server.
