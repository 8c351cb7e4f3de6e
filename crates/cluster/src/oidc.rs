//! The `oidc` auth-provider of a kubeconfig.
//!
//! Many issuers accept a refresh token only once, so whoever uses it has to store the next one, or
//! the user is logged out. Renewal is therefore left to kubectl, which locks and rewrites the file.

use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow, bail};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kube::config::AuthProviderConfig;
use serde_json::Value;

use crate::kubeconfig::Source;

/// Less than kubectl's ten seconds, so that it renews every token that counts as expired here.
const EXPIRY_MARGIN: Duration = Duration::from_secs(5);
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const EXPIRED: &str = "the OIDC id-token has expired";

pub struct Oidc {
    source: Source,
    context: String,
    id_token: Mutex<String>,
}

impl Oidc {
    pub fn new(provider: &AuthProviderConfig, source: Source, context: &str) -> Self {
        let id_token = provider.config.get("id-token").cloned().unwrap_or_default();
        Self { source, context: context.to_owned(), id_token: Mutex::new(id_token) }
    }

    /// Blocks while the token is renewed.
    pub fn id_token(&self) -> Result<String> {
        let mut token = self.id_token.lock().unwrap_or_else(PoisonError::into_inner);
        if has_expired(&token) {
            *token = self.renew()?;
        }
        Ok(token.clone())
    }

    fn renew(&self) -> Result<String> {
        // Another program may have renewed it meanwhile.
        if let Some(token) = self.stored("id-token")?.filter(|token| !has_expired(token)) {
            return Ok(token);
        }
        if self.stored("refresh-token")?.is_none() {
            bail!("{EXPIRED}, and the kubeconfig has no refresh-token; log in again");
        }
        self.run_kubectl()
            .map_err(|cause| anyhow!("{EXPIRED}, and kubectl is needed to renew it: {cause}"))?;
        match self.stored("id-token")? {
            Some(token) if !has_expired(&token) => Ok(token),
            _ => bail!(
                "{EXPIRED}, and kubectl could not renew it; `kubectl get --raw /version` says why"
            ),
        }
    }

    fn stored(&self, key: &str) -> Result<Option<String>> {
        let provider = self.source.choose(Some(&self.context))?.config.auth_info.auth_provider;
        Ok(provider
            .and_then(|mut provider| provider.config.remove(key))
            .filter(|value| !value.is_empty()))
    }

    /// Any request makes it renew the token. What it prints may quote the issuer's reply, and is dropped.
    fn run_kubectl(&self) -> std::io::Result<()> {
        let mut command = Command::new("kubectl");
        if let Source::File(path) = &self.source {
            command.arg("--kubeconfig").arg(path);
        }
        command.arg(format!("--context={}", self.context)).args(["get", "--raw=/version"]);
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let started = Instant::now();
        while child.try_wait()?.is_none() {
            if started.elapsed() > RENEWAL_TIMEOUT {
                child.kill()?;
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }
}

/// A token whose expiry cannot be read is for the API server to judge.
fn has_expired(token: &str) -> bool {
    let expiry = || {
        let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
        serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_f64()
    };
    let soon = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + EXPIRY_MARGIN;
    token.is_empty() || expiry().is_some_and(|expiry| expiry < soon.as_secs_f64())
}
