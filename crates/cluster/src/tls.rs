//! The client's side of TLS.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Config;
use kube::client::ConfigExt;
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use secrecy::ExposeSecret;

/// kube's configuration, but for the client certificate. Given one, kube has rustls parse it, and
/// rustls refuses X.509 v1, which `openssl x509 -req` made by default and the API server accepts.
pub fn configure(mut config: Config) -> Result<ClientConfig> {
    let user = &mut config.auth_info;
    let chain = read(
        "client-certificate",
        user.client_certificate_data.take(),
        user.client_certificate.take(),
    )?;
    let key_data = user.client_key_data.take().map(|data| data.expose_secret().to_owned());
    let key = read("client-key", key_data, user.client_key.take())?;

    let mut tls = config.rustls_client_config().map_err(|error| anyhow!("{error}"))?;
    let (chain, key) = match (chain, key) {
        (Some(chain), Some(key)) => (chain, key),
        (Some(_), None) => bail!("the user has a client-certificate and no client-key"),
        (None, _) => return Ok(tls),
    };
    // The parser's errors quote lines of the file.
    let chain =
        CertificateDer::pem_slice_iter(&chain).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "the client-certificate holds no PEM certificate");
    let key = PrivateKeyDer::from_pem_slice(&key)
        .ok()
        .context("the client-key holds no unencrypted PEM key")?;
    let key = tls.crypto_provider().key_provider.load_private_key(key).ok();
    let key =
        key.context("the client-key is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519")?;

    let identity = CertifiedKey::new(chain, key);
    if let Err(rustls::Error::InconsistentKeys(rustls::InconsistentKeys::KeyMismatch)) =
        identity.keys_match()
    {
        bail!("the client-certificate and the client-key are no pair");
    }
    tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    Ok(tls)
}

fn read(field: &str, data: Option<String>, path: Option<String>) -> Result<Option<Vec<u8>>> {
    let bytes = match (data, path) {
        (Some(data), _) => {
            let decoded = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
            decoded.ok().with_context(|| format!("{field}-data is not base64"))?
        }
        (None, Some(path)) => fs::read(&path).with_context(|| format!("the {field} {path}"))?,
        (None, None) => return Ok(None),
    };
    Ok(Some(bytes))
}
