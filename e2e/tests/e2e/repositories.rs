//! GitOps repositories.
