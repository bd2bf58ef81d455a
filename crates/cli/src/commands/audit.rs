//! `conduct audit`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use conduct_audit::report::{self, Moment, Note};
use conduct_audit::{
    Advisory, Audit, Error, PackageQuery, Project, Selection, UnrecordedCalls, Watchlist,
};
use conduct_ledger::Ledger;
use conduct_recording::{Homes, Logs};
use conduct_substrate::{LockfileHash, Model, Provider, Sdk};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::status::Status;
use crate::{clock, input, ledger, output, progress};

const SELECTION: &str = "Selection (narrows the audit, or is the question if no package is given)";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A package, as npm:chalk@5.6.1, pypi:NAME, cargo:NAME or a purl. No version means any
    #[arg(long, value_name = "ECOSYSTEM:NAME@VERSION")]
    package: Vec<PackageQuery>,
    /// An OSV advisory in JSON, or a folder or zip archive of them
    #[arg(long, value_name = "FILE|DIR", num_args = 1..)]
    advisory: Vec<PathBuf>,
    /// A repository to search for lockfiles and record bundles [default: the current one]
    #[arg(long, value_name = "DIR")]
    repo: Vec<PathBuf>,
    /// A lockfile that is in no repository
    #[arg(long, value_name = "FILE", num_args = 1..)]
    lockfile: Vec<PathBuf>,
    /// Calls exported from Mnemom's or a gateway's list endpoint, to audit beside the ledger's
    #[arg(long, value_name = "FILE|DIR", num_args = 1..)]
    checkpoints: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Print CSV, one row per call
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Calls of this provider
    #[arg(long, help_heading = SELECTION)]
    provider: Vec<Provider>,
    /// Calls of this model
    #[arg(long, help_heading = SELECTION)]
    model: Vec<Model>,
    /// Calls of this SDK
    #[arg(long, value_name = "NAME[@VERSION]", value_parser = sdk, help_heading = SELECTION)]
    sdk: Vec<Sdk>,
    /// Calls with this lockfile hash
    #[arg(long, value_name = "HASH", help_heading = SELECTION)]
    lockfile_hash: Vec<LockfileHash>,
    /// Calls from this RFC 3339 time, the start of this date in UTC, or this long ago, such as 30d
    #[arg(long, value_name = "TIME", value_parser = |text: &str| clock::since(text).map(Moment::from))]
    #[arg(help_heading = SELECTION)]
    since: Option<Moment>,
    /// Calls up to this RFC 3339 time, the end of this date in UTC, or this long ago
    #[arg(long, value_name = "TIME", value_parser = |text: &str| clock::until(text).map(Moment::from))]
    #[arg(help_heading = SELECTION)]
    until: Option<Moment>,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut audit = Audit {
        watchlist: watchlist(args)?,
        selection: Selection {
            providers: args.provider.clone(),
            models: args.model.clone(),
            sdks: args.sdk.clone(),
            lockfile_hashes: args.lockfile_hash.clone(),
            since: args.since,
            until: args.until,
        },
        projects: projects(&args.repo)?,
        lockfiles: args.lockfile.clone(),
        keep_checkpoints: args.csv,
        ..Audit::default()
    };
    ensure!(
        audit.watchlist.is_some() || audit.selection != Selection::default(),
        "say what to look for, as in --package npm:chalk@5.6.1 or --advisory FILE; --help has more"
    );
    for path in files(&args.checkpoints, &["json"])? {
        let text = input::read_text(&path, input::MAX_BYTES)?;
        let added = audit.exports.add(&text);
        added.with_context(|| format!("cannot read the checkpoints in {}", input::name(&path)))?;
    }

    let ledger = ledger::open_existing()?;
    add_unrecorded(&mut audit, ledger.as_ref())?;

    let bar = progress::bar("Reading lockfiles", 1);
    // The search of history comes first, and has no known length.
    bar.tick();
    let report = audit.run(ledger.as_ref(), |versions| {
        bar.set_length(versions as u64);
        bar.inc(1);
    });
    drop(bar);
    let report = report.map_err(|error| match error {
        Error::NoCalls => {
            anyhow!("{error}; run `conduct record` first, or name a clone with --repo")
        }
        other => other.into(),
    })?;

    if args.json {
        output::print_json(&report)?;
    } else if args.csv {
        output::write(|out| report.write_csv(out))?;
    } else {
        output::print(&report)?;
    }
    for note in &report.notes {
        output::note(format_args!("{note}{}", advice(note)));
    }
    if !audit.unrecorded.is_empty() {
        output::note("some calls are not recorded yet; run `conduct record`, then audit again");
    }
    Ok(match report.status {
        report::Status::Affected => Status::Negative,
        report::Status::Unknown => Status::Unknown,
        report::Status::NoMatch => Status::Success,
    })
}

fn add_unrecorded(audit: &mut Audit, ledger: Option<&Ledger>) -> Result<()> {
    let Some(homes) = Homes::from_environment() else {
        return Ok(());
    };
    // A conversation can work in several repositories, and each search meets the same bad files.
    let mut calls = BTreeMap::new();
    let repositories = audit.projects.iter().filter_map(Project::git);
    let of_projects = repositories.map(|it| Logs::of_repository(it, &homes, ledger));
    for logs in of_projects.chain(ledger.map(|it| Logs::begun(&homes, it))) {
        let found = logs?.unrecorded(ledger)?;
        audit.unreadable_logs = audit.unreadable_logs.max(found.unreadable as u64);
        calls.extend(found.calls);
    }
    let unrecorded = calls
        .into_iter()
        .map(|(key, (calls, last))| UnrecordedCalls {
            lineage_key: key.to_string(),
            calls,
            last: last.into(),
        });
    audit.unrecorded = unrecorded.collect();
    Ok(())
}

fn advice(note: &Note) -> &'static str {
    match note {
        Note::NotFound => "; fetch, add its repository with --repo, or a copy with --lockfile",
        Note::Shallow(_) => "; `git fetch --unshallow` may find more",
        Note::Shortened(_) => "; ask about fewer packages, or narrow the audit with --since",
        _ => "",
    }
}

fn watchlist(args: &Args) -> Result<Option<Watchlist>> {
    if args.package.is_empty() && args.advisory.is_empty() {
        return Ok(None);
    }
    let files = files(&args.advisory, &["json", "zip"])?;
    let bar = progress::bar("Reading advisories", files.len() as u64);
    let advisories = files.par_iter().map(|path| {
        bar.inc(1);
        advisories(path)
    });
    let advisories = advisories.collect::<Result<Vec<_>>>()?;
    drop(bar);

    let mut watchlist = Watchlist::default();
    let (mut withdrawn, mut foreign) = (0, 0);
    for advisory in advisories.into_iter().flatten() {
        if advisory.is_withdrawn() {
            withdrawn += 1;
        } else if !advisory.names_a_package() {
            foreign += 1;
        }
        watchlist.add_advisory(advisory);
    }
    for (count, why) in [
        (withdrawn, "were withdrawn"),
        (foreign, "name no package of npm, PyPI or crates.io"),
    ] {
        if count > 0 {
            output::note(format_args!(
                "advisories skipped because they {why}: {count}"
            ));
        }
    }
    for package in &args.package {
        watchlist.add_package(package.clone());
    }
    Ok(Some(watchlist))
}

fn advisories(path: &Path) -> Result<Vec<Advisory>> {
    let cannot_read = || format!("cannot read the advisory {}", input::name(path));
    if path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("zip"))
    {
        let file = File::open(path).with_context(cannot_read)?;
        return Advisory::read_zip(BufReader::new(file)).with_context(cannot_read);
    }
    input::with_text(path, input::MAX_BYTES, |text| {
        Advisory::parse(text).with_context(cannot_read)
    })
}

/// Each file, and those with one of the `extensions` under each folder. To pass one over would hide
/// a match, so links are followed.
fn files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).follow_links(true) {
            let entry = entry.with_context(|| format!("cannot list {}", path.display()))?;
            let extension = entry.path().extension().unwrap_or_default();
            match extension.to_ascii_lowercase().to_str() {
                _ if entry.file_type().is_dir() => {}
                Some(extension) if extensions.contains(&extension) => files.push(entry.into_path()),
                Some("yaml" | "yml") => refuse_advisory(entry.path())?,
                Some("gz" | "jsonl" | "ndjson" | "tar" | "tgz" | "xz" | "zip" | "zst") => bail!(
                    "{} is not read; unpack it to .json files, or move it away",
                    entry.path().display()
                ),
                _ => {}
            }
        }
        ensure!(
            files.len() > before,
            "{} holds no .json file",
            path.display()
        );
        files[before..].sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    }
    Ok(files)
}

/// Some databases keep their advisories as YAML.
fn refuse_advisory(yaml: &Path) -> Result<()> {
    let text = input::read_text(yaml, input::MAX_BYTES)?;
    ensure!(
        !conduct_audit::is_yaml_advisory(&text),
        "{} is an advisory in YAML; only OSV JSON is read",
        yaml.display()
    );
    Ok(())
}

fn projects(repositories: &[PathBuf]) -> Result<Vec<Project>> {
    if !repositories.is_empty() {
        let projects = repositories.iter().map(|dir| {
            ensure!(dir.is_dir(), "{}: no such folder", dir.display());
            Ok(Project::repository(dir)?)
        });
        return projects.collect();
    }
    let here = Path::new(".");
    Ok(vec![match Project::repository(here) {
        Err(conduct_git::Error::NotARepository { .. }) => {
            output::note("this folder is in no git repository, so no history is searched");
            Project::folder(here)
        }
        project => project?,
    }])
}

/// An SDK as its header would give it, so that `name/version` works too.
fn sdk(text: &str) -> Result<Sdk> {
    text.trim().parse::<Sdk>()?;
    Sdk::from_header(text).context("it is empty")
}
