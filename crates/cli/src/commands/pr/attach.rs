//! `conduct pr attach`.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use conduct_git::Repository;
use conduct_ledger::Wanted;
use conduct_pull_request::{AttachError, CommitOptions, PullRequest, bundle_path};

use crate::status::Status;
use crate::{input, keys, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The pull request's number
    #[arg(long, value_name = "N", value_parser = super::number)]
    number: u64,
    /// The branch that it goes into, such as origin/main
    #[arg(long, value_name = "REV")]
    base: String,
    /// Drop conversations that someone else attached
    #[arg(long)]
    replace: bool,
    /// Mark the commit to skip CI, which skips the workflow that checks the record too
    #[arg(long)]
    skip_ci: bool,
    /// Write the bundle here, or to standard output with -, and commit nothing
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, repository: &Repository) -> Result<Status> {
    let reading = super::spinner("reading commits");
    let pull_request = PullRequest::for_attaching(repository, Some(args.number), &args.base)?;
    let ledger = ledger::open_existing()?;
    let index = ledger
        .as_ref()
        .map(|it| it.evidence(Wanted::All))
        .transpose()?;
    let bindings = pull_request.bind(index.unwrap_or_default())?;
    drop(reading);
    args.show(&bindings)?;

    let mut ledger = match (bindings.require_bound(), ledger) {
        (Ok(()), Some(ledger)) => ledger,
        (refusal, _) => {
            output::error(&refusal.err().unwrap_or(AttachError::NothingBinds).into());
            return Ok(Status::Negative);
        }
    };
    let own_keys = keys::public()?.unwrap_or_default();
    let attachment = bindings.sign(&mut ledger, &keys::signer()?, &own_keys)?;
    let contents = attachment.contents();
    args.show(format_args!("\nThe bundle publishes this.\n{contents}"))?;

    match &args.output {
        Some(path) if input::is_stdin(path) => output::print(attachment.bundle())?,
        Some(path) => {
            let name = path.display();
            fs::write(path, attachment.bundle()).with_context(|| format!("cannot write {name}"))?;
            output::note(format_args!("wrote {name}, and committed nothing"));
        }
        None => {
            let options = CommitOptions {
                replace: args.replace,
                skip_ci: args.skip_ci,
            };
            let path = bundle_path(args.number);
            output::note(match attachment.commit(&ledger, options)? {
                Some(commit) => format!("committed {path} as {}; now push", commit.short()),
                None => format!("{path} is up to date; nothing was committed"),
            });
        }
    }
    Ok(Status::Success)
}

impl Args {
    /// Prints text for a person, on standard error if standard output is for the bundle.
    fn show(&self, text: impl Display) -> Result<()> {
        if self.output.as_deref().is_some_and(input::is_stdin) {
            let _ = io::stderr().write_all(text.to_string().as_bytes());
            return Ok(());
        }
        output::print(text)
    }
}
