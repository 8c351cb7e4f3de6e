//! `waitknot graph`.
