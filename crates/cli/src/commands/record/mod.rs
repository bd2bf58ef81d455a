//! `conduct record`.

mod logs;
mod reports;
mod summary;

use std::collections::HashSet;
use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use conduct_agent_log::Log;
use conduct_events::{Conversation, Event, EventId, EventKind};
use conduct_git::Repository;
use conduct_ledger::{Build, Ledger};
use conduct_record_model::{Digest, Id};
use conduct_signer::Signer;
use conduct_substrate::LockfileHash;
use jiff::Timestamp;

use self::logs::Logs;
use self::reports::Lockfile;
use self::summary::Summary;
use crate::status::Status;
use crate::{input, keys, ledger, output, progress};

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new("stack").args(["lockfile", "lockfile_hash"])))]
pub struct Args {
    /// Logs of Claude Code or Codex, or folders of them; - is standard input [default: the current repository's]
    #[arg(value_name = "LOG|DIR")]
    logs: Vec<PathBuf>,
    /// Events from any agent, guardrail or judge, as JSON Lines; - is standard input
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// The one conversation to sign, by lineage key or id; also that of events that name none
    #[arg(long, value_name = "KEY", value_parser = not_blank)]
    lineage: Option<String>,
    /// Give this file's hash to the calls made since it last changed
    #[arg(long, value_name = "FILE")]
    lockfile: Option<PathBuf>,
    /// Give this lockfile hash to every call that has none
    #[arg(long, value_name = "H")]
    lockfile_hash: Option<LockfileHash>,
    /// Seal the goal with this file's hash
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Prices to use before the built-in ones, in the format of genai-prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Print no summary
    #[arg(long, short)]
    quiet: bool,
}

fn not_blank(name: &str) -> Result<String, &'static str> {
    let name = Some(name.trim()).filter(|name| !name.is_empty());
    name.map(String::from).ok_or("it is empty")
}

/// The conversation with this id or lineage key. A recorded one's key may lack its `cid:`.
fn conversation(name: &str, ledger: &Ledger) -> Result<Conversation> {
    let (as_typed, as_key) = (
        Conversation::new(name),
        Conversation::new(&format!("cid:{name}")),
    );
    let is_key = !ledger.holds(&as_typed.lineage_key())? && ledger.holds(&as_key.lineage_key())?;
    Ok(if is_key { as_key } else { as_typed })
}

/// What one run stores, all of it or none.
struct Recording {
    logs: Vec<Log>,
    events: Vec<Event>,
    lockfile: Option<Lockfile>,
    contract: Option<Digest>,
    /// The conversation that `--lineage` names.
    chosen: Option<Conversation>,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut summary = Summary::default();
    let (mut ledger, recording) = args.read(&mut summary)?;
    let conversations = args.conversations(&recording, &ledger, &mut summary)?;
    summary.ensure_any(&conversations)?;
    let signer = keys::signer_or_create()?;
    let lineages = recording.store(&mut ledger, &conversations, &mut summary)?;
    summary.ensure_any(&lineages)?;

    let (builds, status) = sign(&mut ledger, &lineages, &signer)?;
    if let Some(bundle) = Build::bundle(&builds) {
        output::print(format_args!("{bundle}\n"))?;
        summary.bundle_bytes = bundle.len();
    }
    if !args.quiet {
        summary.print(lineages.len(), &builds);
    }
    Ok(status)
}

/// The newest build of each lineage. One that cannot be signed is reported, and stops no other.
fn sign(ledger: &mut Ledger, lineages: &[Id], signer: &Signer) -> Result<(Vec<Build>, Status)> {
    let (mut builds, mut status) = (Vec::new(), Status::Success);
    let bar = progress::bar("signing", lineages.len() as u64);
    // Each group waits for the disk once, and lets other writers in when it is done.
    for lineages in lineages.chunks(512) {
        for outcome in ledger.build_all(lineages, signer, Timestamp::now())? {
            match outcome {
                Ok(build) => builds.push(build),
                Err(error) => {
                    bar.suspend(|| output::error(&error.into()));
                    status = Status::Failed;
                }
            }
        }
        bar.inc(lineages.len() as u64);
    }
    Ok((builds, status))
}

impl Args {
    /// Reads every input, and stores none.
    fn read(&self, summary: &mut Summary) -> Result<(Ledger, Recording)> {
        let is_named = !self.logs.is_empty() || self.events.is_some() || self.lineage.is_some();
        ensure!(
            is_named
                || (self.contract.is_none()
                    && self.lockfile.is_none()
                    && self.lockfile_hash.is_none()),
            "--contract, --lockfile and --lockfile-hash need a named log, --events or --lineage, \
             so that they apply to no other conversation"
        );
        let files = self.logs.iter().chain(
            [&self.events, &self.contract, &self.prices]
                .into_iter()
                .flatten(),
        );
        ensure!(
            files.filter(|file| input::is_stdin(file)).count() <= 1,
            "only one file can be standard input"
        );

        let prices = crate::prices::load(self.prices.as_deref())?;
        let contract = self
            .contract
            .as_deref()
            .map(reports::contract)
            .transpose()?;
        let lockfile = self.lockfile.as_deref().map(Lockfile::read).transpose()?;
        let lockfile = lockfile.or(self.lockfile_hash.map(|hash| Lockfile {
            hash,
            changed: None,
        }));
        let mut ledger = ledger::open()?;
        ledger.set_prices(prices);
        let chosen = self
            .lineage
            .as_deref()
            .map(|name| conversation(name, &ledger))
            .transpose()?;
        let events = self
            .events
            .as_deref()
            .map(|file| reports::events(file, chosen.as_ref()));
        let mut events = events.transpose()?.unwrap_or_default();
        let logs = if is_named {
            Logs::named(&self.logs)?
        } else {
            Logs::of_current_repository()?
        };

        let mut logs = logs.read(&ledger, summary)?;
        confirm_commits(&mut logs, &mut events, summary)?;
        for log in &logs {
            summary.add_log(log);
        }
        Ok((
            ledger,
            Recording {
                logs,
                events,
                lockfile,
                contract,
                chosen,
            },
        ))
    }

    /// The conversations to seal, mark and sign.
    fn conversations(
        &self,
        recording: &Recording,
        ledger: &Ledger,
        summary: &mut Summary,
    ) -> Result<Vec<Conversation>> {
        let in_logs = recording.logs.iter().flat_map(Log::conversations);
        let mut all: Vec<_> = in_logs
            .chain(
                recording
                    .events
                    .iter()
                    .map(|event| event.conversation.clone()),
            )
            .collect();
        all.dedup();
        let mut seen = HashSet::new();
        all.retain(|conversation| seen.insert(conversation.lineage_key()));
        let (Some(chosen), Some(name)) = (&recording.chosen, &self.lineage) else {
            return Ok(all);
        };
        let key = chosen.lineage_key();
        ensure!(
            seen.remove(&key) || ledger.holds(&key)?,
            "no conversation in the input or the ledger has the id or lineage key {name}; \
             `conduct log` lists the recorded conversations"
        );
        summary.not_chosen = seen.len();
        Ok(vec![chosen.clone()])
    }
}

/// Git is run only if some commit is in question.
fn confirm_commits(logs: &mut [Log], events: &mut Vec<Event>, summary: &mut Summary) -> Result<()> {
    let is_commit = |event: &Event| matches!(event.kind, EventKind::Commit(_));
    if !events.iter().any(is_commit) && logs.iter().all(|log| log.unconfirmed_commits() == 0) {
        return Ok(());
    }
    let current = match Repository::discover(&env::current_dir()?) {
        Ok(repository) => Some(repository),
        Err(conduct_git::Error::NotARepository { .. }) => None,
        Err(error) => {
            output::note(format_args!("cannot look for commits here: {error}"));
            None
        }
    };
    summary.unconfirmed_commits += conduct_agent_log::complete_commits(events, current.as_ref())?;
    // The claims are kept for the next run, so one broken repository need not stop this one.
    if let Err(error) = Log::confirm_commits(logs, current.as_ref()) {
        output::note(format_args!("cannot confirm commits: {error}"));
    }
    Ok(())
}

impl Recording {
    /// Stores it, and gives the keys of those `conversations` that have anything to sign.
    fn store(
        mut self,
        ledger: &mut Ledger,
        conversations: &[Conversation],
        summary: &mut Summary,
    ) -> Result<Vec<Id>> {
        // A step is long enough for the ledger to share between threads.
        let (logs, events) = (self.logs.chunks_mut(64), self.events.chunks(16_384));
        let bar = progress::bar("storing", (logs.len() + events.len()) as u64);
        let mut known = 0;
        for conversation in conversations {
            known += usize::from(ledger.holds(&conversation.lineage_key())?);
        }
        let mut batch = ledger.batch()?;
        for logs in logs {
            Log::store(logs, &mut batch)?;
            bar.inc(1);
        }
        for events in events {
            batch.add_all(events)?;
            bar.inc(1);
        }

        let now = Timestamp::now();
        for conversation in conversations {
            if let Some(contract) = self.contract {
                batch.add(&Event {
                    conversation: conversation.clone(),
                    id: EventId::within(conversation, &format!("seal {now}")),
                    at: now,
                    kind: EventKind::GoalSeal(contract),
                })?;
            }
            if let Some(Lockfile { hash, changed }) = self.lockfile {
                let marked = batch.mark_lockfile(&conversation.lineage_key(), hash, changed)?;
                *summary.marked.get_or_insert(0) += marked;
                summary.lockfile_changed = changed;
            }
        }
        summary.calls_elsewhere = batch.commit()?.calls_elsewhere;

        let mut lineages = Vec::new();
        for lineage in conversations.iter().map(Conversation::lineage_key) {
            // A log may do nothing but repeat another conversation.
            if ledger.holds(&lineage)? {
                lineages.push(lineage);
            }
        }
        summary.new_conversations = lineages.len().saturating_sub(known);
        Ok(lineages)
    }
}
