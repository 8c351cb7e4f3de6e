//! `waitknot serve` and Gatekeeper.
