//! `conduct report`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use conduct_git::Repository;
use conduct_pull_request::report::{By, MergeReport, Source};
use jiff::Timestamp;

use crate::status::Status;
use crate::{clock, output, progress};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A clone to read [default: the current one]
    #[arg(value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The same, as `conduct audit` takes it
    #[arg(long, value_name = "DIR")]
    repo: Vec<PathBuf>,
    /// The branch that pull requests are merged into [default: each clone's default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Count merges from this date or time, or from this long ago
    #[arg(long, value_name = "T", value_parser = clock::since)]
    since: Option<Timestamp>,
    /// Count merges up to this time, or to the end of this date
    #[arg(long, value_name = "T", value_parser = clock::until)]
    until: Option<Timestamp>,
    /// What each row is about
    #[arg(long, value_enum, default_value = "month", ignore_case = true)]
    by: RowsBy,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum RowsBy {
    Month,
    Signer,
    Pr,
}

pub fn run(args: &Args) -> Result<Status> {
    let period = args.since.unwrap_or(Timestamp::MIN)..=args.until.unwrap_or(Timestamp::MAX);
    ensure!(!period.is_empty(), "--since is later than --until");
    let mut dirs: Vec<_> = args.dirs.iter().chain(&args.repo).cloned().collect();
    if dirs.is_empty() {
        dirs.push(".".into());
    }
    let verifying = progress::spinner("verifying merged bundles");
    let sources = dirs.iter().map(|dir| {
        read(dir, args.base.as_deref()).with_context(|| format!("cannot read {}", dir.display()))
    });
    let sources: Vec<_> = sources.collect::<Result<_>>()?;
    drop(verifying);
    for (dir, source) in dirs.iter().zip(&sources) {
        output::note(format_args!(
            "read {} in {}",
            source.branch(),
            dir.display()
        ));
    }

    let by = match args.by {
        RowsBy::Month => By::Month,
        RowsBy::Signer => By::Signer,
        RowsBy::Pr => By::PullRequest,
    };
    let report = MergeReport::new(&sources, by, &period);
    if args.json {
        output::print_json(&report.to_json())?;
    } else if args.csv {
        output::write(|out| report.write_csv(out))?;
        (report.failures()).for_each(|line| output::note(format_args!("left out: {line}")));
    } else {
        output::print(&report)?;
    }
    Ok(match report.failures().len() {
        0 => Status::Success,
        _ => Status::Negative,
    })
}

fn read(dir: &Path, base: Option<&str>) -> Result<Source> {
    let repository = Repository::discover(dir)?;
    Ok(Source::read(&repository, dir.display().to_string(), base)?)
}
