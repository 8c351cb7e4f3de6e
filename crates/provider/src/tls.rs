//! TLS 1.3, from files that may be replaced while the provider runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

use super::log;

/// Contents are compared, since the kubelet updates a mounted Secret by swapping a link above the files.
const RELOAD_INTERVAL: Duration = Duration::from_secs(2);

/// The PEM files that TLS is set up from.
pub struct TlsFiles {
    /// The server's certificate chain.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
    /// The authorities of the only clients that are answered. Without it, any client is.
    pub client_ca: Option<PathBuf>,
}

#[derive(PartialEq, Eq)]
struct Contents {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    client_authorities: Vec<CertificateDer<'static>>,
}

/// The server's side of TLS, as the files last gave it.
pub struct Tls {
    files: TlsFiles,
    current: RwLock<(Contents, Arc<ServerConfig>)>,
}

impl Tls {
    /// Reads the files. An error names the one at fault.
    pub fn load(files: TlsFiles) -> Result<Self> {
        let contents = files.read()?;
        let config = files.configure(&contents)?;
        Ok(Self { files, current: RwLock::new((contents, config)) })
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.current.read().unwrap_or_else(PoisonError::into_inner).1.clone().into()
    }

    /// Runs for ever. Files that are broken or half replaced leave the last good ones in use.
    pub(crate) async fn keep_current(&self) {
        let mut last_problem = None;
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let problem = self
                .reload()
                .err()
                .map(|error| format!("keeping the last good certificate: {error:#}"));
            if let Some(problem) = problem.as_ref().filter(|_| problem != last_problem) {
                log("warning", problem);
            }
            last_problem = problem;
        }
    }

    fn reload(&self) -> Result<()> {
        let contents = self.files.read()?;
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        if contents != current.0 {
            let config = self.files.configure(&contents)?;
            *current = (contents, config);
            log("info", "reloaded the certificates");
        }
        Ok(())
    }
}

impl TlsFiles {
    fn read(&self) -> Result<Contents> {
        let chain = certificates(&self.certificate)?;
        // The parser's errors quote lines of the file.
        let key = PrivateKeyDer::from_pem_slice(&read(&self.key)?)
            .map_err(|_| anyhow!("{}: it holds no PEM private key", self.key.display()))?;
        let client_authorities =
            self.client_ca.as_deref().map(certificates).transpose()?.unwrap_or_default();
        Ok(Contents { chain, key, client_authorities })
    }

    fn configure(&self, contents: &Contents) -> Result<Arc<ServerConfig>> {
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but kube's client links it already"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let clients = match &self.client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(path) => {
                let mut roots = RootCertStore::empty();
                for authority in &contents.client_authorities {
                    roots.add(authority.clone()).with_context(|| path.display().to_string())?;
                }
                WebPkiClientVerifier::builder_with_provider(roots.into(), crypto.clone()).build()?
            }
        };
        let config = ServerConfig::builder_with_provider(crypto)
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(clients)
            .with_single_cert(contents.chain.clone(), contents.key.clone_key())
            .with_context(|| {
                format!("{} and {} are no pair", self.certificate.display(), self.key.display())
            })?;
        Ok(Arc::new(config))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_slice_iter(&read(path)?)
        .collect::<Result<Vec<_>, _>>()
        .unwrap_or_default();
    ensure!(!found.is_empty(), "{}: it holds no PEM certificate", path.display());
    Ok(found)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| path.display().to_string())
}
