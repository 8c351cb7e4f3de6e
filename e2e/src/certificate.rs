//! Self-signed certificates for servers on loopback.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{CertifiedKey, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivateKeyDer;

/// A certificate that is its own authority, with its key.
pub struct Certificate(CertifiedKey<KeyPair>);

impl Certificate {
    /// A certificate for `127.0.0.1`, `localhost` and these other names.
    pub fn self_signed(other_names: &[&str]) -> Result<Self> {
        let names: Vec<String> =
            ["127.0.0.1", "localhost"].iter().chain(other_names).map(|&name| name.into()).collect();
        Ok(Self(rcgen::generate_simple_self_signed(names)?))
    }

    /// The value of a `caBundle` field that trusts it.
    pub fn ca_bundle(&self) -> String {
        BASE64_STANDARD.encode(self.0.cert.pem())
    }

    /// Writes `<name>.crt` and `<name>.key` into a folder, and returns their paths in that order.
    pub fn write(&self, folder: &Path, name: &str) -> Result<(PathBuf, PathBuf)> {
        let (certificate, key) =
            (folder.join(format!("{name}.crt")), folder.join(format!("{name}.key")));
        fs::write(&certificate, self.0.cert.pem())?;
        fs::write(&key, self.0.signing_key.serialize_pem())?;
        Ok((certificate, key))
    }

    pub(crate) fn server_config(&self) -> Result<ServerConfig> {
        let key = PrivateKeyDer::Pkcs8(self.0.signing_key.serialize_der().into());
        #[allow(
            deprecated,
            reason = "a test on loopback needs no post-quantum keys, and ring builds quickly"
        )]
        let builder =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        Ok(builder.with_single_cert(vec![self.0.cert.der().clone()], key)?)
    }
}
