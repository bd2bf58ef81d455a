//! `conduct init`.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result};
use conduct_git::Repository;
use conduct_pull_request::github::{ACTION_PLACEHOLDER, WORKFLOW, WORKFLOW_PATH};
use conduct_pull_request::{KEY_SET_PATH, RECORDS_DIR};
use conduct_render::escape;
use conduct_setup::{Agent, FileOutcome, Setup};

use crate::status::Status;
use crate::{home, key_set, keys, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this agent: claude-code, codex, gemini-cli or opencode [default: all that are found]
    #[arg(long = "agent", value_name = "NAME")]
    agents: Vec<Agent>,
    /// Undo the setup. Your keys and your ledger stay
    #[arg(long)]
    remove: bool,
}

/// What was done, and what is left for the user to do.
#[derive(Default)]
struct Results {
    changes: Vec<String>,
    advice: Vec<String>,
    errors: Vec<anyhow::Error>,
}

pub fn run(args: &Args) -> Result<Status> {
    let repo = Repository::discover(&std::env::current_dir()?)?;
    let home = home::dir()?;
    home::create(&home).with_context(|| format!("cannot create {}", home.display()))?;
    let mut setup = Setup::open(&repo, &home)?;
    let mut report = Results::default();
    if args.remove {
        remove(&repo, &mut setup, &args.agents, &mut report);
    } else {
        report.attempt(|report| add_key(&mut setup, report));
        report.attempt(|report| add_workflow(&mut setup, report));
        add_agents(&mut setup, &args.agents, &mut report);
    }
    report.print()
}

fn add_key(setup: &mut Setup, report: &mut Results) -> Result<()> {
    let signer = keys::signer_or_create()?;
    let before = setup.read(KEY_SET_PATH)?.unwrap_or_default();
    let after = key_set::with_own_keys(&before)
        .with_context(|| format!("cannot add your key to {KEY_SET_PATH}"))?;
    let change = setup.write(KEY_SET_PATH, &after)?;
    let states = keys::keyring()?.states()?;
    let mut revoked = states.compromised();
    if revoked.any(|key| before.contains(key.id().as_str())) {
        // Undoing this would trust that key again.
        setup.keep(KEY_SET_PATH)?;
    }
    let id = signer.key_id();
    report.change(change, KEY_SET_PATH, format_args!("has your key {id}"));
    if change != FileOutcome::None {
        report.advise(format_args!(
            "Commit {KEY_SET_PATH} and merge it first: a pull request is checked with the keys of \
             its base."
        ));
    }
    Ok(())
}

fn add_workflow(setup: &mut Setup, report: &mut Results) -> Result<()> {
    let text = if let Some(theirs) = setup.read(WORKFLOW_PATH)? {
        theirs
    } else {
        let change = setup.write(WORKFLOW_PATH, WORKFLOW)?;
        report.change(change, WORKFLOW_PATH, "checks each pull request");
        WORKFLOW.into()
    };
    if text.contains(&format!("uses: {ACTION_PLACEHOLDER}")) {
        report.advise(format_args!(
            "In {WORKFLOW_PATH}, replace {ACTION_PLACEHOLDER} with your copy of conduct on GitHub, \
             then commit it."
        ));
    }
    Ok(())
}

fn add_agents(setup: &mut Setup, named: &[Agent], report: &mut Results) {
    let is_wanted = |agent: &Agent| match named {
        [] => agent.is_found(),
        named => named.contains(agent),
    };
    let agents: Vec<_> = Agent::ALL.into_iter().filter(is_wanted).collect();
    if agents.is_empty() {
        report.advise(
            "No agent was found. Run this again once you have one, or name it with --agent.",
        );
    }
    for agent in agents {
        report.attempt(|report| {
            add_hooks(setup, agent, !named.is_empty(), report)
                .with_context(|| format!("cannot give {agent} its hooks"))
        });
    }
}

fn add_hooks(setup: &mut Setup, agent: Agent, is_named: bool, report: &mut Results) -> Result<()> {
    let folder = agent.settings_folder()?;
    if !is_named && agent.would_wait_for_download(&folder) {
        report.advise(format_args!(
            "{agent} has no hooks yet, since they would make it wait for its plugin library. Start \
             it once with a network, then run this again."
        ));
        return Ok(());
    }
    let acted_before = setup.agents().contains(&agent);
    let change = setup.add_hooks(agent, &folder, &conduct_setup::this_program()?)?;
    let file = agent.hooks_file(&folder);
    let (name, events) = (agent.name(), agent.events().join(", "));
    let hooks = format_args!("runs `conduct hook {name}` at {events}");
    report.change(change, file.display(), hooks);
    if !acted_before {
        report.did(format_args!("turned on {agent}'s hooks in this repository"));
    }
    if agent.asks_for_trust() && (change != FileOutcome::None || !acted_before) {
        report.advise(format_args!(
            "{agent} skips hooks until you trust them: start it, type /hooks, and trust conduct's."
        ));
    }
    if let Some(setting) = Setup::hooks_turned_off_by(agent, &folder) {
        let file = file.display();
        report.advise(format_args!(
            "No hook runs until you change `{setting}` in {file}."
        ));
    }
    Ok(())
}

fn remove(repo: &Repository, setup: &mut Setup, named: &[Agent], report: &mut Results) {
    let before = setup.agents();
    let agents = if named.is_empty() { &Agent::ALL } else { named };
    for &agent in agents {
        report.attempt(|report| {
            remove_hooks(setup, agent, report)
                .with_context(|| format!("cannot remove {agent}'s hooks"))
        });
    }
    let took_the_last = !before.is_empty() && setup.agents().is_empty();
    if named.is_empty() || took_the_last {
        report.attempt(|report| restore(setup, WORKFLOW_PATH, report));
        report.attempt(|report| remove_key(repo, setup, report));
    }
}

fn remove_hooks(setup: &mut Setup, agent: Agent, report: &mut Results) -> Result<()> {
    let folder = agent.settings_folder()?;
    let acted_before = setup.agents().contains(&agent);
    let change = setup.remove_hooks(agent, &folder)?;
    if acted_before {
        report.did(format_args!(
            "turned off {agent}'s hooks in this repository"
        ));
    }
    let file = agent.hooks_file(&folder);
    report.change(change, file.display(), "has no hook of conduct's");
    Ok(())
}

fn remove_key(repo: &Repository, setup: &mut Setup, report: &mut Results) -> Result<()> {
    let records = repo.work_tree().unwrap_or(Path::new("")).join(RECORDS_DIR);
    if !records.exists() {
        return restore(setup, KEY_SET_PATH, report);
    }
    if setup.keep(KEY_SET_PATH)? {
        report.did(format_args!(
            "kept {KEY_SET_PATH}: the records in {RECORDS_DIR} are verified with it"
        ));
    }
    Ok(())
}

fn restore(setup: &mut Setup, path: &str, report: &mut Results) -> Result<()> {
    report.change(setup.restore(path)?, path, "has its earlier text");
    Ok(())
}

impl Results {
    /// Keeps a failure of `step` for the end, so that one bad file stops nothing else.
    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = step(self) {
            self.errors.push(error);
        }
    }

    fn did(&mut self, text: impl Display) {
        self.changes.push(text.to_string());
    }

    fn advise(&mut self, text: impl Display) {
        self.advice.push(text.to_string());
    }

    fn change(&mut self, change: FileOutcome, file: impl Display, now: impl Display) {
        self.did(match change {
            FileOutcome::None => return,
            FileOutcome::Created => format!("created {file}, which {now}"),
            FileOutcome::Edited => format!("changed {file}, which now {now}"),
            FileOutcome::Deleted => format!("deleted {file}"),
            FileOutcome::KeptAsChanged => {
                format!("kept {file}: it has changed since conduct wrote it")
            }
            FileOutcome::KeptFor(1) => format!("kept the hooks in {file} for 1 other repository"),
            FileOutcome::KeptFor(n) => {
                format!("kept the hooks in {file} for {n} other repositories")
            }
        });
    }

    fn print(&self) -> Result<Status> {
        output::write(|out| {
            for change in &self.changes {
                writeln!(out, "{}", escape::message(change))?;
            }
            if self.changes.is_empty() && self.errors.is_empty() {
                writeln!(out, "nothing to change")?;
            }
            if !self.advice.is_empty() {
                writeln!(out, "\nLeft for you:")?;
            }
            let mut advice = self.advice.iter();
            advice.try_for_each(|step| writeln!(out, "- {}", escape::message(step)))
        })?;
        self.errors.iter().for_each(output::error);
        Ok(if self.errors.is_empty() {
            Status::Success
        } else {
            Status::Failed
        })
    }
}
