//! The flags that say what to read, and how.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use waitknot_load::tools::terraform;
use waitknot_load::{
    Capabilities, ChartOptions, Fetcher, Fetching, Input, Outputs, Past, RepositoryOptions,
};

#[derive(Args, Clone)]
pub struct InputFlags {
    /// Files, folders, repositories, oci:// charts, or - for standard input; together they are one install
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long)]
    namespace: Option<String>,
    /// What applies the objects that belong to no Flux or Argo CD object [default: inferred from annotations]
    #[arg(long, value_enum)]
    installer: Option<Installer>,
    /// The folder or file that a cluster starts from; repeat it for several [default: discovered]
    #[arg(long, value_name = "PATH", help_heading = "Repositories")]
    entry: Vec<PathBuf>,
    /// Bring all that is elsewhere into the cache: charts, remote bases, and Git and OCI sources
    #[arg(long, help_heading = "Repositories")]
    fetch: bool,
    /// The same, for charts and their dependencies only
    #[arg(long, help_heading = "Repositories")]
    fetch_charts: bool,
    /// Use nothing that helm or kustomize built in an earlier run, and keep nothing
    #[arg(long, help_heading = "Repositories")]
    no_cache: bool,
    /// Helm runs with --wait
    #[arg(long, help_heading = "Charts")]
    wait: bool,
    /// A file of values, as for helm; the last one wins
    #[arg(
        short = 'f',
        long = "values",
        value_name = "FILE",
        value_delimiter = ',',
        help_heading = "Charts"
    )]
    value_files: Vec<PathBuf>,
    /// A value, as for helm; it wins over the files
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Charts")]
    set: Vec<String>,
    /// The same, for a value that stays a string
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Charts")]
    set_string: Vec<String>,
    /// The version of Kubernetes that charts are rendered for
    #[arg(long, value_name = "VERSION", help_heading = "Charts")]
    kube_version: Option<String>,
    /// More API versions that charts find in the cluster
    #[arg(long, value_name = "GROUP/VERSION", value_delimiter = ',', help_heading = "Charts")]
    api_versions: Vec<String>,
    /// The registry of a chart that is given as oci://... has no TLS
    #[arg(long, help_heading = "Charts")]
    plain_http: bool,
    /// The name of the release [default: the chart's name]
    #[arg(long, value_name = "NAME", help_heading = "Charts")]
    release_name: Option<String>,
    /// Values for the root module's variables, as Terraform's -var-file; repeatable
    #[arg(long, value_name = "FILE", help_heading = "Terraform")]
    var_file: Vec<PathBuf>,
    /// The output of `juju status --format json`, to see whether a stall has happened
    #[arg(long, value_name = "FILE", help_heading = "Terraform")]
    juju_status: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Installer {
    Helm,
    Argocd,
    Kubectl,
}

impl InputFlags {
    /// The same for an earlier commit, without the files that it lacks. `paths` stand for the flags' own.
    pub fn in_the(&self, past: &Past, paths: &[PathBuf]) -> Self {
        let moved = |paths: &[PathBuf]| {
            paths.iter().map(|path| past.place_of(path)).filter(|path| path.exists()).collect()
        };
        Self {
            paths: moved(paths),
            entry: self.entry.iter().map(|entry| past.place_of(entry)).collect(),
            value_files: moved(&self.value_files),
            var_file: moved(&self.var_file),
            ..self.clone()
        }
    }

    pub fn to_input(&self) -> Input {
        let flags = self.clone();
        let fetching = match (flags.fetch, flags.fetch_charts) {
            (true, _) => Fetching::Everything,
            (false, true) => Fetching::Charts,
            (false, false) => Fetching::Nothing,
        };
        let capabilities =
            Capabilities { kube_version: flags.kube_version, api_versions: flags.api_versions };
        let mut chart = ChartOptions::new(flags.value_files, flags.set, flags.release_name);
        (chart.set_string, chart.is_plain_http) = (flags.set_string, flags.plain_http);
        chart.capabilities = capabilities.clone();
        let outputs = Arc::new(if flags.no_cache { Outputs::default() } else { Outputs::cached() });
        chart.outputs = outputs.clone();
        Input {
            paths: flags.paths,
            namespace: flags.namespace,
            installer: flags.installer.map(|installer| match installer {
                Installer::Helm => waitknot::Installer::Helm,
                Installer::Argocd => waitknot::Installer::ArgoCd,
                Installer::Kubectl => waitknot::Installer::Kubectl,
            }),
            wait: flags.wait,
            repository: RepositoryOptions {
                entries: flags.entry,
                fetcher: Fetcher::new(fetching).into(),
                outputs,
                capabilities,
                ..RepositoryOptions::default()
            },
            chart,
            terraform: terraform::Options {
                var_files: flags.var_file,
                juju_status: flags.juju_status,
            },
        }
    }
}
