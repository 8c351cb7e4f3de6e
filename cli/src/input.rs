//! The flags that say what to read, and how.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use waitknot_load::tools::terraform;
use waitknot_load::{ChartOptions, Fetcher, Fetching, Input, RepositoryOptions};

#[derive(Args, Clone)]
pub struct InputFlags {
    /// Files, folders, repositories, or - for standard input; together they are one install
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
    pub fn to_input(&self) -> Input {
        let flags = self.clone();
        let fetching = match (flags.fetch, flags.fetch_charts) {
            (true, _) => Fetching::Everything,
            (false, true) => Fetching::Charts,
            (false, false) => Fetching::Nothing,
        };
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
                ..RepositoryOptions::default()
            },
            chart: ChartOptions::new(flags.value_files, flags.set, flags.release_name),
            terraform: terraform::Options {
                var_files: flags.var_file,
                juju_status: flags.juju_status,
            },
        }
    }
}
