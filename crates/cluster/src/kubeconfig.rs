//! Finds and merges kubeconfig files, as kubectl does.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use kube::Config;
use kube::config::{Kubeconfig, KubeconfigError};

use crate::url;

/// Where the kubeconfig is.
#[derive(Clone)]
pub enum Source {
    /// The one of `--kubeconfig`, or the one in the home folder.
    File(PathBuf),
    /// Those of `KUBECONFIG`, of which some may be missing.
    List(Vec<PathBuf>),
}

/// One context of a kubeconfig.
pub struct Chosen {
    pub context: String,
    pub config: Config,
    pub proxy_url: Option<String>,
}

impl Source {
    /// None if no kubeconfig is named, and the home folder has none.
    pub fn find(named: Option<&Path>) -> Option<Self> {
        if let Some(path) = named {
            return Some(Self::File(path.to_owned()));
        }
        let variable = env::var_os("KUBECONFIG").unwrap_or_default();
        if !variable.is_empty() {
            return Some(Self::List(env::split_paths(&variable).collect()));
        }
        let default = env::home_dir()?.join(".kube").join("config");
        default.symlink_metadata().is_ok().then_some(Self::File(default))
    }

    /// The named context, or else the current one.
    pub fn choose(&self, context: Option<&str>) -> Result<Chosen> {
        let mut kubeconfig = self.read()?;
        let context = context.map(str::to_owned).or(kubeconfig.current_context.take());
        let context = context.context("the kubeconfig has no current context")?;
        kubeconfig.current_context = Some(context.clone());

        let named = kubeconfig.contexts.iter().find(|named| named.name == context);
        let entry = named.and_then(|named| named.context.as_ref());
        let name = &entry
            .with_context(|| format!("the kubeconfig has no context named {context}"))?
            .cluster;
        let named = kubeconfig.clusters.iter_mut().find(|named| named.name == *name);
        let cluster = named.and_then(|named| named.cluster.as_mut());
        let cluster =
            cluster.with_context(|| format!("the kubeconfig has no cluster named {name}"))?;

        let server =
            cluster.server.as_deref().with_context(|| format!("cluster {name} has no server"))?;
        let server = url::parse(server)
            .with_context(|| format!("the server of cluster {name} is not a URL"))?;
        cluster.server = Some(server.to_string());
        // Given no proxy, kube would parse HTTPS_PROXY by rules of its own. This one is never used.
        let proxy_url = cluster.proxy_url.replace("http://unused.invalid".into());

        let mut config =
            Config::try_from(kubeconfig).map_err(|error| anyhow!("context {context}: {error}"))?;
        config.proxy_url = None;
        if let Some(told_to_plugin) =
            config.auth_info.exec.as_mut().and_then(|exec| exec.cluster.as_mut())
        {
            told_to_plugin.proxy_url.clone_from(&proxy_url);
        }
        if config.default_namespace.is_empty() {
            config.default_namespace = "default".into();
        }
        Ok(Chosen { context, config, proxy_url })
    }

    fn read(&self) -> Result<Kubeconfig> {
        let paths = match self {
            Self::File(path) => return read_file(path).map_err(|error| describe(error, path)),
            Self::List(paths) => paths,
        };
        let mut merged: Option<Kubeconfig> = None;
        for path in paths {
            match read_file(path) {
                Ok(next) => merged = Some(merged.unwrap_or_default().merge(next)?),
                Err(KubeconfigError::ReadConfig(cause, _))
                    if cause.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(describe(error, path)),
            }
        }
        let Some(merged) = merged else {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            bail!("no file that KUBECONFIG names exists: {}", names.join(", "));
        };
        Ok(merged)
    }
}

/// To kubectl an empty string is an unset field, and it writes `current-context: ""` itself.
fn read_file(path: &Path) -> Result<Kubeconfig, KubeconfigError> {
    let mut kubeconfig = Kubeconfig::read_from(path)?;
    let mut fields =
        vec![&mut kubeconfig.current_context, &mut kubeconfig.kind, &mut kubeconfig.api_version];
    for cluster in kubeconfig.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        fields.extend([&mut cluster.server, &mut cluster.proxy_url, &mut cluster.tls_server_name]);
        fields.push(&mut cluster.certificate_authority_data);
    }
    for user in kubeconfig.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        fields.extend([
            &mut user.username,
            &mut user.impersonate,
            &mut user.client_certificate_data,
        ]);
    }
    for field in fields {
        field.take_if(|text| text.is_empty());
    }
    Ok(kubeconfig)
}

fn describe(error: KubeconfigError, path: &Path) -> anyhow::Error {
    let cause = match error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        // The parser's own text quotes the lines around the fault, and those may hold a token.
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(location) => format!("the kubeconfig is malformed at line {}", location.line()),
            None => "the kubeconfig is malformed".to_owned(),
        },
        other => other.to_string(),
    };
    anyhow!("{}: {cause}", path.display())
}
