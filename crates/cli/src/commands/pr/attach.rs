//! `conduct pr attach`.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use conduct_git::{ObjectId, Repository};
use conduct_ledger::Ledger;
use conduct_pull_request::{
    AttachError, Attachment, BindOptions, KEY_SET_PATH, PullRequest, default_branch,
};
use conduct_record_model::Id;
use conduct_recording::{Homes, Logs, Recorded, Recording};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::commands::record;
use crate::status::Status;
use crate::{input, keys, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The pull request's number, to name the bundle by [default: a name from the branch]
    #[arg(long, value_name = "N", value_parser = super::number)]
    number: Option<u64>,
    /// The branch that it goes into [default: origin's default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Add this conversation, by id or lineage key. It binds no commit. It can be repeated
    #[arg(long, value_name = "ID")]
    conversation: Vec<String>,
    /// Push the branch afterwards
    #[arg(long, conflicts_with = "output")]
    push: bool,
    /// Keep nothing of what was attached before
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
    let push = args.push.then(|| repository.plan_push()).transpose()?;
    let reading = super::spinner("reading logs and commits");
    let base = match &args.base {
        Some(base) => base.clone(),
        None => default_branch(repository)?
            .context("there is no main or master branch; name the base with --base")?,
    };
    let pull_request = PullRequest::for_attaching(repository, args.number, &base)?;
    let mut ledger = ledger::open()?;
    let recorded = record_first(repository, &pull_request, &mut ledger)?;
    let conversations = args
        .conversation
        .iter()
        .map(|name| find(name.trim(), &mut ledger));
    let conversations: Vec<_> = conversations.collect::<Result<_>>()?;
    let signer = keys::signer();
    let options = BindOptions {
        signer: signer.as_ref().ok(),
        conversations: &conversations,
        replace: args.replace,
        unreadable: &recorded.unreadable_commits,
    };
    let bindings = pull_request.bind(&ledger, options).map_err(advise)?;
    drop(reading);
    record::print_skipped(&recorded);
    args.show(&bindings)?;
    if let Err(refusal) = bindings.require_some() {
        output::error(&advise(refusal));
        return Ok(Status::Negative);
    }

    let own_keys = keys::public()?.unwrap_or_default();
    let attachment = bindings
        .sign(
            &mut ledger,
            &signer.context("cannot sign; `conduct init` sets this repository up")?,
            &own_keys,
        )
        .map_err(advise)?;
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
            let path = pull_request.bundle_path();
            let next = if args.push { "" } else { "; now push" };
            output::note(match commit(&attachment, args.skip_ci)? {
                Some(commit) => format!("committed {path} as {}{next}", commit.short()),
                None => format!("{path} is up to date; nothing was committed"),
            });
        }
    }
    if !attachment.base_has_keys() {
        output::note(format_args!(
            "{base} has no {KEY_SET_PATH}, so no check can pass yet; merge that file there first"
        ));
    }
    if let Some(push) = push {
        let advice = "the bundle is committed, so push the branch yourself, \
                      with `git push --force-with-lease` if you have rebased it";
        push.run().map_err(|error| anyhow!("{error}; {advice}"))?;
        output::note(format_args!("pushed to {}", push.remote()));
    }
    Ok(Status::Success)
}

/// Stores what is new in the repository's logs, and who is behind each commit.
fn record_first(
    repository: &Repository,
    pull_request: &PullRequest,
    ledger: &mut Ledger,
) -> Result<Recorded> {
    let homes = Homes::from_environment();
    let logs = homes.map(|homes| Logs::of_repository(repository, &homes, Some(ledger)));
    let mut recording = Recording::of(logs.transpose()?.unwrap_or_default());
    recording.repository = Some(repository);
    recording.commits = pull_request.work();
    Ok(recording.store(ledger)?)
}

/// The key of a conversation that the user names. It may have worked in another folder, so its logs
/// are looked for too.
fn find(name: &str, ledger: &mut Ledger) -> Result<Id> {
    let conversation = Recording::conversation(name, ledger)?;
    if let Some(homes) = Homes::from_environment() {
        Recording::of(Logs::of_conversation(&conversation, &[], &homes)).store(ledger)?;
    }
    Ok(conversation.lineage_key())
}

/// While it commits, Ctrl-C only asks it to stop, so that it can put things back.
fn commit(attachment: &Attachment, skip_ci: bool) -> Result<Option<ObjectId>> {
    let [interrupted, is_over] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    for &signal in TERM_SIGNALS {
        flag::register_conditional_default(signal, is_over.clone())?;
        flag::register(signal, interrupted.clone())?;
    }
    let commit = attachment.commit(skip_ci, &interrupted);
    is_over.store(true, Ordering::SeqCst);
    let outcome = match commit {
        Ok(Some(_)) => "the bundle was committed",
        _ => "nothing was committed",
    };
    ensure!(
        !interrupted.load(Ordering::SeqCst),
        "interrupted; {outcome}"
    );
    Ok(commit?)
}

/// Adds the command or option that mends `error`, where there is one.
fn advise(error: AttachError) -> anyhow::Error {
    let advice = match error {
        AttachError::NoCommits => {
            "check out its branch, or give --base the branch that it goes into"
        }
        AttachError::NobodyBehind => {
            "if a log is somewhere else, run `conduct record` on it here, \
             or add a conversation with --conversation"
        }
        AttachError::UnknownConversation(_) => "`conduct log` lists the recorded conversations",
        AttachError::Untrusted { .. } => &format!(
            "publish your keys there with `conduct key jwks --merge {KEY_SET_PATH}`, \
             merge that, fetch, and attach again"
        ),
        AttachError::ClosedKey(_) => "make a new one with `conduct key rotate`, and publish it",
        AttachError::Unverifiable { .. } => "see `conduct key list`",
        AttachError::WouldDrop { .. } => "pass --replace to drop it",
        AttachError::Build(error) => return ledger::advise(error),
        other => return other.into(),
    };
    anyhow!("{error}; {advice}")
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
