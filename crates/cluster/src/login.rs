//! The logins that kube does not handle as kubectl does, and the words for one that fails.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use hyper::header::HeaderValue;
use kube::Config;
use kube::client::AuthError;
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use crate::kubeconfig::Source;
use crate::oidc::Oidc;
use crate::url;

/// Where a request's `Authorization` header comes from.
#[derive(Clone)]
pub enum Login {
    /// kube adds it, if there is one.
    InConfig,
    /// Read for each request, since such tokens are rotated.
    TokenFile(PathBuf),
    Oidc(Arc<Oidc>),
}

impl Login {
    /// Leaves in `config` only the logins that kube is to use.
    pub fn take(config: &mut Config, source: Source, context: &str) -> Result<Self> {
        let user = &mut config.auth_info;
        if config.cluster_url.scheme_str() != Some("https") {
            // kubectl does not send a user's credentials in the clear either.
            let (impersonate, impersonate_groups) =
                (user.impersonate.take(), user.impersonate_groups.take());
            *user = AuthInfo { impersonate, impersonate_groups, ..AuthInfo::default() };
        }
        if let Some((name, password)) = url::login(&config.cluster_url) {
            (user.username, user.password) = (Some(name), Some(password.into()));
            config.cluster_url = url::without_login(&config.cluster_url).parse()?;
        }
        user.client_key_data.take_if(|key| key.expose_secret().is_empty());
        user.token.take_if(|token| token.expose_secret().is_empty());
        if let Some(token) = &user.token {
            // kube panics on a token that no header can hold.
            bearer(token.expose_secret())?;
            user.token = Some(token.expose_secret().trim().into());
        }
        if let Some(provider) = user.auth_provider.take_if(|provider| provider.name == "oidc") {
            return Ok(Self::Oidc(Arc::new(Oidc::new(&provider, source, context))));
        }
        match user.token_file.take() {
            Some(path) if user.token.is_none() || Path::new(&path).is_file() => {
                Ok(Self::TokenFile(path.into()))
            }
            _ => Ok(Self::InConfig),
        }
    }

    pub async fn header(&self) -> Result<Option<HeaderValue>> {
        let token = match self {
            Self::InConfig => return Ok(None),
            Self::TokenFile(path) => fs::read_to_string(path)
                .map_err(|cause| anyhow!("the tokenFile {}: {cause}", path.display()))?,
            Self::Oidc(oidc) => {
                let oidc = oidc.clone();
                tokio::task::spawn_blocking(move || oidc.id_token()).await??
            }
        };
        bearer(&token).map(Some)
    }
}

fn bearer(token: &str) -> Result<HeaderValue> {
    let header = HeaderValue::try_from(format!("Bearer {}", token.trim()));
    let mut header =
        header.ok().context("the user's token holds a line break or a control character")?;
    header.set_sensitive(true);
    Ok(header)
}

/// kube's own text quotes a plugin's arguments, environment and output, where the secrets are.
pub fn describe(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecStart(cause) => format!("the credential plugin cannot be run: {cause}"),
        AuthError::AuthExecRun { status, .. } => {
            format!("the credential plugin failed with {status}")
        }
        AuthError::AuthExecParse(_) => {
            "the credential plugin did not print an ExecCredential".into()
        }
        other => other.to_string(),
    }
}
