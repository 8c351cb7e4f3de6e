//! Reads Terraform and OpenTofu.
