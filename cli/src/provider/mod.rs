//! Gatekeeper's external-data provider.
