//! Terraform, and the preflight module.
