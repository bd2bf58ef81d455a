//! Playing turns of a real agent.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use super::agent::{Agent, Start, installed};
use super::answers::Served;
use super::offline::is_offline;
use super::script::{Script, Setting};
use super::step::Step;
use crate::bench::conduct_binary;
use crate::loopback::{Provider, Serve};
use crate::{Outcome, Sandbox};

/// A turn that takes longer than this many seconds is stuck.
const PATIENCE: &str = "400";

/// A real agent in a sandbox, with the provider that scripts it.
#[derive(Debug)]
pub struct Driver<'a> {
    agent: Agent,
    sandbox: &'a Sandbox,
    script: Arc<Mutex<Script>>,
    provider: Provider,
    base_url: String,
    flags: Vec<String>,
}

/// A finished turn.
#[derive(Debug)]
pub struct Turn {
    /// The agent's own id of the conversation.
    pub conversation: String,
    /// What the agent printed, as JSON.
    pub outcome: Outcome,
    dir: PathBuf,
}

impl<'a> Driver<'a> {
    /// Starts the provider, and makes the agent's folder in the sandbox's home.
    pub fn new(agent: Agent, sandbox: &'a Sandbox) -> Self {
        assert!(is_offline(), "agents run only inside `offline`");
        fs::create_dir_all(sandbox.home(agent.settings_folder())).expect("a writable home");
        // Codex runs commands in a login shell, whose system profile may replace the `PATH`.
        let profile = format!("export PATH='{}'\n", search_path().display());
        fs::write(sandbox.home(".profile"), profile).expect("a writable home");
        let script = Arc::new(Mutex::new(Script::new(agent)));
        let shared = script.clone();
        let provider = Provider::start(move |request, out| lock(&shared).answer(request, out));
        Self {
            agent,
            sandbox,
            script,
            base_url: provider.url(),
            provider,
            flags: Vec::new(),
        }
    }

    /// Adds flags to every later turn. Codex has no sandbox unless `-s` is among them.
    pub fn args(&mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> &mut Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// The provider's URL, which a gateway takes as its upstream.
    pub fn provider_url(&self) -> String {
        self.provider.url()
    }

    /// Sends every later call through a gateway.
    pub fn through(&mut self, gateway: &Serve) -> &mut Self {
        self.base_url = format!("http://{}/{}", gateway.address, self.agent.gateway_route());
        self
    }

    /// Plays the first turn of a new conversation in `dir`, on the agent's default model.
    #[track_caller]
    pub fn turn(&self, dir: &Path, steps: impl IntoIterator<Item = Step>) -> Turn {
        self.play(Start::New, dir, steps)
    }

    /// Plays another turn of a conversation, in a new process.
    #[track_caller]
    pub fn resume(&self, turn: &Turn, steps: impl IntoIterator<Item = Step>) -> Turn {
        self.play(Start::Resume(&turn.conversation), &turn.dir, steps)
    }

    /// Plays a turn of a copy of a conversation. Gemini CLI cannot.
    #[track_caller]
    pub fn fork(&self, turn: &Turn, steps: impl IntoIterator<Item = Step>) -> Turn {
        self.play(Start::Fork(&turn.conversation), &turn.dir, steps)
    }

    /// Every call that the provider has answered, in order.
    pub fn served(&self) -> Vec<Served> {
        lock(&self.script).served.clone()
    }

    /// Fails the test unless the agent takes every step and exits with 0.
    #[track_caller]
    fn play(&self, start: Start, dir: &Path, steps: impl IntoIterator<Item = Step>) -> Turn {
        let mut command = self.sandbox.command("timeout");
        command
            .args(["--signal=KILL", PATIENCE])
            .arg(self.agent.program())
            .current_dir(dir)
            .env("PWD", dir)
            .env("PATH", search_path())
            .env("TMPDIR", self.temporary_folder())
            .env("SHELL", "/bin/bash")
            .env("LANG", "C.UTF-8");
        let environment = command
            .get_envs()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let setting = Setting {
            dir: dir.to_owned(),
            environment: environment.collect(),
        };
        let prompt = lock(&self.script).add(setting, steps);
        self.agent
            .connect(&mut command, self.sandbox, &self.base_url);
        command.args(self.agent.arguments(start, &prompt, &self.flags));

        let outcome = self.run_to_files(&mut command).exits(0);
        let script = lock(&self.script);
        let unplayed = script.unplayed();
        assert!(unplayed.is_empty(), "{unplayed:#?} are left: {outcome:#?}");
        let conversation = self.agent.conversation(&outcome.stdout);
        assert!(conversation.is_some(), "no conversation in {outcome:#?}");
        Turn {
            conversation: conversation.unwrap_or_default(),
            outcome,
            dir: dir.to_owned(),
        }
    }

    /// A pipe would stay open for as long as any command that the agent left running.
    fn run_to_files(&self, command: &mut Command) -> Outcome {
        let folder = tempfile::tempdir_in(self.temporary_folder()).expect("a temporary folder");
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.path().join(name));
        let status = command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout).expect("a new file"))
            .stderr(File::create(&stderr).expect("a new file"))
            .status();
        Outcome {
            code: status.expect("the agent starts").code().unwrap_or(-1),
            stdout: fs::read_to_string(stdout).expect("UTF-8 on stdout"),
            stderr: fs::read_to_string(stderr).expect("UTF-8 on stderr"),
        }
    }

    fn temporary_folder(&self) -> PathBuf {
        let folder = self.sandbox.home("tmp");
        fs::create_dir_all(&folder).expect("a writable home");
        folder
    }
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().expect("the provider did not panic")
}

/// The `PATH`, with `conduct` and the Node that CI installs in front.
fn search_path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let ours = conduct_binary().parent().expect("a folder").to_owned();
    let folders = [ours, installed().join("node/bin")].into_iter();
    env::join_paths(folders.chain(env::split_paths(&inherited))).expect("no colon in a folder")
}
