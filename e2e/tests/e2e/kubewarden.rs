//! The real kwctl and policy-server.
