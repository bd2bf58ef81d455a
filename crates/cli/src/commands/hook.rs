//! `conduct hook`, and showing its failures to the next person.
//!
//! The agent waits for its hook, and no timeout covers every way in which storing can be slow: a
//! long log that was never read, a locked ledger, a server that does not answer. So a child does
//! the work, and is left to finish alone if it takes long.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, panic, thread};

use anyhow::{Context, Result, bail};
use conduct_git::Repository;
use conduct_recording::Homes;
use conduct_recording::hook::{self, Failures, Notice};
use conduct_setup::{Agent, set_up_repository};

use crate::status::Status;
use crate::{home, ledger, output};

/// How long the agent is kept waiting, at most.
const AGENT_WAITS: Duration = Duration::from_millis(500);
/// How long a locked ledger is waited for before that is a failure.
const FIRST_TRY: Duration = Duration::from_millis(200);
/// How long the child then goes on waiting, to make the failure good.
const SECOND_TRY: Duration = Duration::from_secs(30);

/// What each agent sets for the commands that it runs.
const RUN_BY_AN_AGENT: [&str; 4] = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE"];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// claude-code, codex, gemini-cli or opencode
    // Not checked here: a usage error's exit status would make the agent refuse the prompt.
    #[arg(default_value = "", hide_default_value = true)]
    agent: String,
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<String>,
    /// Be the child that does the work
    #[arg(long, hide = true)]
    child: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    if io::stdin().is_terminal() {
        bail!("agents run this, with JSON on standard input; `conduct init` sets that up");
    }
    let done = if args.child {
        work(&args.agent)
    } else {
        delegate(&args.agent)
    };
    if let Err(error) = done {
        keep(&failure(&args.agent, &format!("{error:#}")));
    }
    Ok(Status::Success)
}

/// Prints the failures that hooks have kept. They stay until a person has had them.
pub fn show_failures() {
    let Ok(home) = home::dir() else { return };
    let failures = Failures::in_home(&home);
    let is_a_person = RUN_BY_AN_AGENT
        .iter()
        .all(|name| env::var_os(name).is_none());
    let kept = failures.list();
    for failure in &kept {
        output::note(format_args!(
            "warning: at {:.0}, {}",
            failure.at, failure.message
        ));
        if is_a_person {
            let _ = failures.forget(&failure.message);
        }
    }
    if !kept.is_empty() {
        output::note("`conduct record` stores what the hooks missed, while the agent has its logs");
    }
}

fn delegate(agent: &str) -> Result<()> {
    let mut child = Command::new(env::current_exe()?);
    child.args(["hook", "--child", "--", agent]);
    // The agent waits until nothing holds its pipes open, and may then end the process group.
    child.stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut child, 0);
    let mut child = child.spawn().context("cannot start conduct again")?;
    let (sender, ended) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(child.wait()))?;
    match ended.recv_timeout(AGENT_WAITS) {
        Ok(Ok(status)) if status.code().is_none() => bail!("it was ended by {status}"),
        _ => Ok(()),
    }
}

fn work(name: &str) -> Result<()> {
    // A panic's message could quote a log.
    let crashed = failure(name, "conduct crashed; please report that");
    panic::set_hook(Box::new(move |_| keep(&crashed)));

    let agent: Agent = name.parse()?;
    let notice = match Notice::read(io::stdin().lock()) {
        Ok(notice) => notice,
        Err(_) if set_up_repository(&env::current_dir()?, agent)?.is_none() => return Ok(()),
        Err(error) => return Err(error.into()),
    };
    let describe = |cause: String| failure(name, &notice.without_paths(&cause));
    let store = |patience| -> Result<()> {
        let Some(repository) = repository(agent, &notice)? else {
            return Ok(());
        };
        let homes = Homes::from_environment().context("there is no home folder")?;
        let mut ledger = ledger::open_at(&ledger::location()?.with_lock_timeout(patience))?;
        for gap in hook::store(
            &notice,
            &homes.of_agent(agent.name()),
            &repository,
            &mut ledger,
        )? {
            keep(&describe(gap.to_string()));
        }
        Ok(())
    };
    if let Err(error) = store(FIRST_TRY) {
        let failure = describe(format!("{error:#}"));
        keep(&failure);
        if store(SECOND_TRY).is_ok() {
            Failures::in_home(&home::dir()?).forget(&failure)?;
        }
    }
    Ok(())
}

/// The repository that the agent works in, if it was set up.
fn repository(agent: Agent, notice: &Notice) -> Result<Option<Repository>> {
    let here = set_up_repository(notice.folder(), agent)?;
    // Claude Code's folder follows its `cd`, perhaps out of the repository that it began in.
    match env::var_os("CLAUDE_PROJECT_DIR") {
        Some(began_in) if here.is_none() && agent == Agent::ClaudeCode => {
            Ok(set_up_repository(began_in.as_ref(), agent)?)
        }
        _ => Ok(here),
    }
}

fn failure(agent: &str, cause: &str) -> String {
    format!("`conduct hook {agent}` failed: {cause}")
}

/// If even this fails, there is nowhere left to say so.
fn keep(message: &str) {
    if let Ok(home) = home::dir() {
        let _ = home::create(&home);
        let _ = Failures::in_home(&home).keep(message);
    }
}
