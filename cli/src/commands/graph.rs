//! `waitknot graph`.

use std::cell::Cell;
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;
use rayon::prelude::*;
use waitknot::picture::{Options, Picture};
use waitknot::{Object, Report, Settings, Severity};

use super::cluster::Reading;
use crate::input::InputFlags;
use crate::options::{Completeness, Configuration, Configured};
use crate::output::unread::failures;
use crate::target::Target;
use crate::{Outcome, output};
use waitknot_load::{Loaded, Progress, without_repeats};

const MOST_CLUSTERS_NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// What to write [default: by the ending of --output, or else svg]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draw only this object, what it waits for and what waits for it; repeatable
    #[arg(long, value_name = "KIND/NAME", value_parser = Target::parse)]
    focus: Vec<Target>,
    /// Go no more than this many waits from the focus
    #[arg(long, value_name = "WAITS", requires = "focus")]
    depth: Option<usize>,
    /// Also draw what is not stuck, when there are findings
    #[arg(long, conflicts_with = "focus")]
    all: bool,
    /// Past this many boxes, leave out those farthest from the focus and the knots
    #[arg(long, value_name = "COUNT", default_value_t = Options::default().most_boxes)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000))]
    max_boxes: usize,
    /// Which of a repository's clusters to draw [default: the one with the worst finding]
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    #[command(flatten)]
    completeness: Completeness,
    #[command(flatten)]
    configuration: Configuration,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Svg,
    Dot,
    Mermaid,
}

impl Format {
    fn comment(self, text: &str) -> String {
        match self {
            Self::Svg => format!("<!-- {text} -->\n"),
            Self::Dot => format!("// {text}\n"),
            Self::Mermaid => format!("%% {text}\n"),
        }
    }

    fn of(path: &Path) -> Result<Self> {
        match path.extension().and_then(|ending| ending.to_str()).map(str::to_lowercase).as_deref()
        {
            Some("svg") => Ok(Self::Svg),
            Some("dot" | "gv") => Ok(Self::Dot),
            Some("mmd" | "mermaid") => Ok(Self::Mermaid),
            _ => bail!(
                "{} does not end in .svg, .dot or .mmd; name another file, or give --format",
                path.display()
            ),
        }
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let mut input = args.input.to_input();
    let format = args
        .format
        .map_or_else(|| args.output.as_deref().map_or(Ok(Format::Svg), Format::of), Ok)?;
    let Configured { settings, exclusions, found, .. } =
        args.configuration.for_input(&mut input)?;
    let loaded = if input.paths.is_empty() {
        let cluster = args.reading.connection.find()?;
        output::complain(
            "note",
            &format!("there is no PATH, so this is the cluster ({})", cluster.name()),
        );
        vec![args.reading.read(&cluster, input.namespace.as_deref(), &settings)?.0]
    } else {
        input.load(&exclusions)?
    };
    if let Some(file) = found {
        output::complain("note", &format!("settings are from {}", file.display()));
    }
    let clusters: Vec<&Loaded> =
        loaded.iter().filter(|one| !one.install.objects().is_empty()).collect();
    ensure!(!clusters.is_empty(), "the input holds no objects to draw");

    // What has no objects may be a cluster of which nothing could be read.
    let is_named = |one: &Loaded| {
        args.cluster.as_ref().is_none_or(|name| Path::new(&one.name).ends_with(name))
    };
    let concerned =
        loaded.par_iter().filter(|one| is_named(one) || one.install.objects().is_empty());
    let progress = Progress::of("Drawing");
    let mut judged: Vec<(&Loaded, Report)> =
        concerned.map(|one| (one, one.analyse(&settings))).collect();
    let gaps = without_repeats(judged.iter().flat_map(|(_, report)| report.gaps.iter().cloned()));
    failures(&gaps).for_each(|gap| output::complain("not read", &gap.message));
    judged.retain(|(one, _)| !one.install.objects().is_empty());

    let (drawn, picture) = draw(args, &settings, &clusters, judged)?;
    if clusters.len() > 1 && args.cluster.is_none() {
        let others = names(clusters.iter().copied().filter(|one| one.name != drawn.name));
        output::complain(
            "note",
            &format!("this is {}; --cluster draws another: {others}", drawn.name),
        );
    }
    if picture.left_out() > 0 {
        let left_out = output::count(picture.left_out(), "object");
        output::complain(
            "note",
            &format!("{left_out} left out; choose with --focus, or raise --max-boxes"),
        );
    }
    let mut text = match format {
        Format::Svg => {
            picture.svg().map_err(|error| anyhow!("{error}; use --focus, or lower --max-boxes"))?
        }
        Format::Dot => picture.dot(),
        Format::Mermaid => picture.mermaid(),
    };
    if failures(&gaps).next().is_some() {
        text += &format.comment("Not all of the input could be read, so waits may be missing.");
    }
    drop(progress);
    match &args.output {
        Some(path) => {
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?
        }
        None => output::print(&text)?,
    }
    args.completeness.outcome(false, &gaps)
}

/// Draws the cluster with the worst finding, or else the largest, among those that hold all of the focus.
fn draw<'l>(
    args: &Args,
    settings: &Settings,
    clusters: &[&'l Loaded],
    mut judged: Vec<(&'l Loaded, Report)>,
) -> Result<(&'l Loaded, Picture)> {
    judged.sort_by_key(|(one, report)| {
        let worst =
            report.findings.iter().map(|finding| finding.severity).max().unwrap_or(Severity::Note);
        Reverse((worst, one.install.objects().len()))
    });

    let mut missing = None;
    for (one, report) in judged {
        let found = vec![Cell::new(false); args.focus.len()];
        let is_focus = |object: &Object| {
            let matching =
                args.focus.iter().zip(&found).filter(|(target, _)| target.matches(object, None));
            matching.map(|(_, found)| found.set(true)).count() > 0
        };
        let mut options = Options::default();
        options.focus = if args.focus.is_empty() { None } else { Some(&is_focus) };
        (options.depth, options.everything, options.most_boxes) =
            (args.depth, args.all, args.max_boxes);
        let picture = Picture::new(&one.install, settings, &report.findings, &options);
        match args.focus.iter().zip(&found).find(|(_, found)| !found.get()) {
            Some((target, _)) => missing = missing.or(Some(target)),
            None => return Ok((one, picture)),
        }
    }
    match missing {
        Some(target) => bail!("there is no {target} in the input"),
        None if clusters.len() == 1 => bail!("the input is one cluster, so leave --cluster out"),
        None => bail!("--cluster names none of these: {}", names(clusters.iter().copied())),
    }
}

fn names<'l>(clusters: impl Iterator<Item = &'l Loaded>) -> String {
    let mut names: Vec<String> = clusters.map(|one| one.name.clone()).collect();
    if names.len() > MOST_CLUSTERS_NAMED {
        let rest = names.split_off(MOST_CLUSTERS_NAMED).len();
        names.push(format!("and {rest} more"));
    }
    names.join(", ")
}
