//! Finds Kubernetes installs that will wait forever.
