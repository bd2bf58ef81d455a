//! The files that `record` is given, and what to say when one is the wrong kind.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use conduct_events::{ConversationId, Event};
use conduct_git::Repository;
use conduct_ledger::Ledger;
use conduct_record_model::Bundle;
use conduct_recording::checkouts::NamedLockfile;
use conduct_recording::{Error, Homes, Logs};

use super::summary;
use crate::input;

/// Room for some three million events.
const MAX_EVENT_FILE_BYTES: u64 = 1 << 30;

pub fn named_logs(paths: &[PathBuf]) -> Result<Logs> {
    let (piped, files): (Vec<_>, Vec<_>) =
        paths.iter().cloned().partition(|it| input::is_stdin(it));
    let mut logs = Logs::named(&files).map_err(advise)?;
    for name in piped {
        logs.add_stream(&name, io::stdin().lock()).map_err(advise)?;
    }
    Ok(logs)
}

pub fn logs_of(repository: &Repository, ledger: &Ledger) -> Result<Logs> {
    let homes = Homes::from_environment().context("no home folder to look for logs in")?;
    let logs = Logs::of_repository(repository, &homes, Some(ledger))?;
    if logs.is_empty() {
        summary::print_unreadable(logs.unreadable());
        let folders: Vec<_> = homes.folders().map(Path::to_string_lossy).collect();
        bail!(
            "no log in {} is of this repository; name one to record it",
            folders.join(", ")
        );
    }
    Ok(logs)
}

/// A chosen conversation needs no log, unless the ledger lacks it.
pub fn logs_to_bring_back(chosen: &ConversationId, ledger: &Ledger) -> Result<Logs> {
    Ok(match Homes::from_environment() {
        Some(homes) if !ledger.holds(&chosen.lineage_key())? => {
            Logs::of_conversation(chosen, &[], &homes)
        }
        _ => Logs::default(),
    })
}

pub fn events(file: &Path, default: Option<&ConversationId>) -> Result<Vec<Event>> {
    let name = input::name(file);
    input::with_text(
        file,
        MAX_EVENT_FILE_BYTES,
        |text| match conduct_recording::events_in(text, default) {
            Err(error @ Error::LogAsEvents) => {
                bail!("cannot record {name} as events: {error}, so name it without --events")
            }
            events => events.with_context(|| format!("cannot record {name}")),
        },
    )
}

pub fn lockfile(file: &Path) -> Result<NamedLockfile> {
    let is_stream = input::is_stdin(file) || file.metadata().is_ok_and(|it| !it.is_file());
    ensure!(
        !is_stream,
        "--lockfile needs a file on disk, to tell when it last changed"
    );
    NamedLockfile::read(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Adds the command or option that mends `error`, where there is one.
pub fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Log { path, source } => {
            let name = input::name(&path);
            if is_bundle(&path) {
                anyhow!(
                    "cannot record {name}: it is a bundle, for `conduct verify` or `conduct show`"
                )
            } else if matches!(source, conduct_agent_log::Error::NotALog { .. }) {
                anyhow!("cannot record {name}: {source}; events go after --events")
            } else {
                anyhow!("cannot record {name}: {source}")
            }
        }
        Error::UnknownConversation(_) => {
            anyhow!("{error}; `conduct log` lists the recorded conversations")
        }
        other => other.into(),
    }
}

fn is_bundle(file: &Path) -> bool {
    let mut opening = [0; 64];
    file.is_file()
        && File::open(file)
            .and_then(|mut file| file.read_exact(&mut opening))
            .is_ok()
        && String::from_utf8_lossy(&opening).contains(Bundle::TYP)
}
