//! `conduct verify`.

mod many;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use conduct_record_model::{CommitId, Time};
use conduct_render::escape;
use conduct_verifier::{Expected, Report};

use crate::status::Status;
use crate::trust::{Trust, TrustArgs};
use crate::{clock, input, mistaken, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Bundles or statements; a folder means the *.json files under it, and - standard input
    #[arg(required = true, value_name = "FILE|DIR|-")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
    /// Fail unless the PR record is for this commit
    #[arg(long, value_name = "SHA", value_parser = head)]
    expected_head_sha: Option<CommitId>,
    /// Check the full lists behind a summarized record; repeat it for each file, in order
    #[arg(long, value_name = "FILE")]
    lists: Vec<PathBuf>,
    /// Print the result as JSON, one line an input
    #[arg(long)]
    json: bool,
    /// Print only the last line
    #[arg(long, short, conflicts_with = "json")]
    quiet: bool,
}

fn head(typed: &str) -> Result<CommitId> {
    let head = typed.trim().to_ascii_lowercase().parse().ok();
    head.context("expected_head_malformed: a head is a full commit id of 40 or 64 hex digits")
}

pub fn run(args: &Args) -> Result<Status> {
    let key_file = args.trust.file();
    let files = args.inputs.iter().chain(&args.lists).chain(&key_file);
    let from_stdin = files.filter(|file| input::is_stdin(file)).count();
    ensure!(from_stdin <= 1, "standard input can be read only once");

    let check = Verification {
        args,
        trust: args.trust.load()?,
        now: clock::now()?,
    };
    if args.json {
        output::note(&check.trust.origin);
    } else if !args.quiet {
        output::print(format_args!("{}\n", escape::message(&check.trust.origin)))?;
    }
    match args.inputs.as_slice() {
        [file] if input::is_stdin(file) || !file.is_dir() => {
            check.file(file, |report| check.print(report))
        }
        _ => {
            ensure!(
                args.lists.is_empty(),
                "--lists goes with one file, not several or a folder"
            );
            many::run(&check, &many::files(&args.inputs, key_file.as_deref())?)
        }
    }
}

struct Verification<'a> {
    args: &'a Args,
    trust: Trust,
    now: Time,
}

impl Verification<'_> {
    /// Verifies a file, and hands its report to `show`.
    fn file(&self, file: &Path, show: impl FnOnce(&Report<'_>) -> Result<()>) -> Result<Status> {
        let max_bytes = self.args.trust.max_bytes;
        let cannot_check = |file| format!("cannot check {}", input::name(file));
        let expected = Expected {
            head: self.args.expected_head_sha.as_ref().map(CommitId::as_str),
            ..Expected::default()
        };
        input::with_text(file, max_bytes, |text| {
            let report = self.trust.verifier.verify_expecting(text, &expected);
            let report = report.map_err(|error| mistaken::file(error, text));
            let mut lists = report.with_context(|| cannot_check(file))?.check_lists();
            for pages in &self.args.lists {
                input::with_text(pages, max_bytes, |text| {
                    lists.add(text).with_context(|| cannot_check(pages))
                })?;
            }
            let report = lists.finish();
            // An empty array of pages leaves the verdict as it is, which would pass for a match.
            let checks_nothing = (report.lists_checked()).is_some_and(|mut it| it.next().is_none());
            ensure!(
                !(checks_nothing && report.is_valid()),
                "--lists checked nothing: its files hold no page"
            );
            show(&report)?;
            Ok(if report.is_valid() {
                Status::Success
            } else {
                Status::Negative
            })
        })
    }

    fn print(&self, report: &Report<'_>) -> Result<()> {
        if self.args.json {
            output::print_json(&report.result(&self.now))
        } else if self.args.quiet {
            output::print(format_args!("{}\n", conduct_render::verdict(report)))
        } else {
            output::print(conduct_render::report(report))
        }
    }
}
