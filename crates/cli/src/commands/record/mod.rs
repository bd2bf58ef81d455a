//! `conduct record`.

mod input;
mod summary;

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::ArgGroup;
use conduct_git::Repository;
use conduct_ledger::{Build, Ledger};
use conduct_record_model::{Digest, Id};
use conduct_recording::{LockfileClaim, Recorded, Recording};
use conduct_signer::Signer;
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

pub use self::summary::print_skipped;
use crate::input::{bytes_to_hash, is_stdin};
use crate::status::Status;
use crate::{keys, ledger, output, prices, progress};

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new("stack").args(["lockfile", "lockfile_hash"])))]
pub struct Args {
    /// Logs of Claude Code, Codex, Gemini CLI or opencode, or folders of them; - is standard input [default: the current repository's]
    #[arg(value_name = "LOG|DIR")]
    logs: Vec<PathBuf>,
    /// Events from any agent, guardrail or judge, as JSON Lines; - is standard input
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// The one conversation to sign, by lineage key or id; also that of events that name none
    #[arg(long, value_name = "KEY", value_parser = not_blank)]
    lineage: Option<String>,
    /// Give this file's hash to the calls made in its checkout since it last changed. It can be repeated
    #[arg(long, value_name = "FILE")]
    lockfile: Vec<PathBuf>,
    /// Give this lockfile hash to every call, beside any other that it has
    #[arg(long, value_name = "H")]
    lockfile_hash: Option<LockfileHash>,
    /// Seal the goal with this file's hash
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Prices to use before the built-in ones, in the format of genai-prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Sign although a model has no price, and leave its calls out of the cost
    #[arg(long)]
    without_price: bool,
    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

fn not_blank(name: &str) -> Result<String, &'static str> {
    let name = Some(name.trim()).filter(|name| !name.is_empty());
    name.map(String::from).ok_or("it is empty")
}

pub fn run(args: &Args) -> Result<Status> {
    args.check()?;
    let prices = prices::load(args.prices.as_deref())?;
    let lockfiles = args.lockfiles()?;
    let mut ledger = ledger::open()?;
    ledger.set_prices(prices);
    ledger.set_without_price(args.without_price);
    // A key that cannot be used should stop the run before it stores anything.
    keys::keyring()?;
    let recorded = args.record(&lockfiles, &mut ledger)?;
    if recorded.lineages.is_empty() {
        summary::print_skipped(&recorded);
        ensure!(
            recorded.forgotten.is_empty(),
            "there is nothing to record but what was forgotten"
        );
        bail!("there is nothing to record: the input holds no call or other event of its own");
    }

    let signer = keys::signer_or_create()?;
    let (builds, status) = sign(&mut ledger, &recorded.lineages, &signer)?;
    let bundle = Build::bundle(&builds);
    if let Some(bundle) = &bundle {
        output::print(format_args!("{bundle}\n"))?;
    }
    if !args.quiet {
        summary::print(
            &recorded,
            &lockfiles,
            &builds,
            bundle.map_or(0, |it| it.len()),
        );
    }
    Ok(status)
}

/// The newest build of each lineage. One that cannot be signed is reported, and stops no other.
fn sign(ledger: &mut Ledger, lineages: &[Id], signer: &Signer) -> Result<(Vec<Build>, Status)> {
    let (mut builds, mut status) = (Vec::new(), Status::Success);
    let bar = progress::bar("signing", lineages.len() as u64);
    for lineages in lineages.chunks(4096) {
        for outcome in ledger.build_all(lineages, signer, Timestamp::now())? {
            match outcome {
                Ok(build) => {
                    if let Some(warning) = build.clock_warning() {
                        bar.suspend(|| {
                            output::note(format_args!("{}: {warning}", build.lineage()));
                        });
                    }
                    builds.push(build);
                }
                Err(error) => {
                    bar.suspend(|| output::error(&ledger::advise(error)));
                    status = Status::Failed;
                }
            }
        }
        bar.inc(lineages.len() as u64);
    }
    Ok((builds, status))
}

impl Args {
    fn names_its_input(&self) -> bool {
        !self.logs.is_empty() || self.events.is_some() || self.lineage.is_some()
    }

    fn check(&self) -> Result<()> {
        ensure!(
            self.names_its_input()
                || (self.contract.is_none()
                    && self.lockfile.is_empty()
                    && self.lockfile_hash.is_none()),
            "--contract, --lockfile and --lockfile-hash need a named log, --events or --lineage, \
             so that they apply to no other conversation"
        );
        let others = [&self.events, &self.contract, &self.prices];
        let files = self.logs.iter().chain(others.into_iter().flatten());
        ensure!(
            files.filter(|file| is_stdin(file)).count() <= 1,
            "only one file can be standard input"
        );
        Ok(())
    }

    fn lockfiles(&self) -> Result<Vec<LockfileClaim>> {
        let files = self
            .lockfile
            .iter()
            .map(|it| input::lockfile(it).map(LockfileClaim::File));
        files
            .chain(self.lockfile_hash.map(|it| Ok(LockfileClaim::Hash(it))))
            .collect()
    }

    fn record(&self, lockfiles: &[LockfileClaim], ledger: &mut Ledger) -> Result<Recorded> {
        let contract = self.contract.as_deref().map(bytes_to_hash).transpose()?;
        let chosen = self
            .lineage
            .as_deref()
            .map(|name| Recording::conversation(name, ledger));
        let chosen = chosen.transpose()?;
        let events = self
            .events
            .as_deref()
            .map(|file| input::events(file, chosen.as_ref()));
        let events = events.transpose()?.unwrap_or_default();

        let here = Repository::discover(&env::current_dir()?);
        let (logs, repository) = if self.names_its_input() {
            let logs = match &chosen {
                Some(chosen) if self.logs.is_empty() && events.is_empty() => {
                    input::logs_to_bring_back(chosen, ledger)?
                }
                _ => input::named_logs(&self.logs)?,
            };
            (logs, here.ok())
        } else {
            let here = here.context("no log is named, and none can be looked for")?;
            (input::logs_of(&here, ledger)?, Some(here))
        };
        let bar = progress::bar("reading", 0);
        let progress = |read, total| {
            bar.set_length(total);
            bar.inc(read);
        };
        let mut recording = Recording::of(logs);
        recording.events = events;
        recording.repository = repository.as_ref();
        recording.chosen = chosen;
        recording.contract = contract.map(Digest::of);
        recording.lockfiles = lockfiles.into();
        recording.progress = &progress;
        recording.store(ledger).map_err(input::advise)
    }
}
