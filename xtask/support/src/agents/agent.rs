//! Where each agent is installed, and how it is started.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::{Sandbox, repository};

/// The variable that names the npm prefix which holds the agents.
pub const INSTALLED: &str = "CONDUCT_TEST_AGENTS";

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// opencode, on Anthropic's API.
    Opencode,
}

/// What a turn goes on from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Start<'a> {
    New,
    Resume(&'a str),
    Fork(&'a str),
}

impl Agent {
    /// All four.
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Opencode];

    /// The folder of its user's settings, under the home folder.
    pub fn settings_folder(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".claude",
            Self::Codex => ".codex",
            Self::Gemini => ".gemini",
            Self::Opencode => ".config/opencode",
        }
    }

    pub(super) fn gateway_route(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Opencode => "anthropic",
            Self::Codex => "openai",
            Self::Gemini => "gemini",
        }
    }

    /// Its program. Packages are installed without their scripts, which would link two of these.
    pub(super) fn program(self) -> PathBuf {
        let cpu = match env::consts::ARCH {
            "aarch64" => "arm64",
            _ => "x64",
        };
        let program = installed().join("node_modules").join(match self {
            Self::ClaudeCode => format!("@anthropic-ai/claude-code-linux-{cpu}/claude"),
            Self::Codex => ".bin/codex".to_owned(),
            Self::Gemini => ".bin/gemini".to_owned(),
            Self::Opencode => format!("opencode-linux-{cpu}/bin/opencode"),
        });
        assert!(program.exists(), "{} is missing", program.display());
        program
    }

    /// Points it at `url` with a dummy key. The settings that the test wrote stay.
    pub(super) fn connect(self, command: &mut Command, sandbox: &Sandbox, url: &str) {
        match self {
            Self::ClaudeCode => command
                .env("ANTHROPIC_BASE_URL", url)
                .env("ANTHROPIC_API_KEY", "dummy")
                .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            Self::Codex => command
                .env("CODEX_API_KEY", "dummy")
                .arg(format!("--config=openai_base_url=\"{url}/v1\""))
                .arg("--config=check_for_update_on_startup=false")
                .arg("--config=analytics.enabled=false"),
            Self::Gemini => {
                sign_in_to_gemini(&sandbox.home(".gemini/settings.json"));
                command
                    .env("GOOGLE_GEMINI_BASE_URL", url)
                    .env("GEMINI_API_KEY", "dummy")
                    // It would start itself a second time, with a larger heap.
                    .env("GEMINI_CLI_NO_RELAUNCH", "true")
            }
            Self::Opencode => {
                let options = json!({"baseURL": format!("{url}/v1")});
                let settings = json!({"provider": {"anthropic": {"options": options}}});
                command
                    .env("OPENCODE_CONFIG_CONTENT", settings.to_string())
                    .env("ANTHROPIC_API_KEY", "dummy")
                    .env("OPENCODE_DISABLE_AUTOUPDATE", "1")
                    .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
                    .env("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1")
            }
        };
    }

    /// The arguments for one turn without a terminal, in which tools may run.
    pub(super) fn arguments<'a>(
        self,
        start: Start<'a>,
        prompt: &'a str,
        flags: &'a [String],
    ) -> Vec<&'a str> {
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        let usual: &[&str] = match self {
            Self::ClaudeCode => &[
                "--print",
                "--output-format=json",
                "--permission-mode=acceptEdits",
                "--allowedTools=Bash,Write,Edit,Read,Agent",
            ],
            Self::Codex if flags.contains(&"-s") => &["exec", "--json", "--skip-git-repo-check"],
            Self::Codex => &[
                "exec",
                "--json",
                "--skip-git-repo-check",
                "--sandbox=danger-full-access",
            ],
            Self::Gemini => &["--yolo", "--output-format=json"],
            Self::Opencode => &["run", "--format=json"],
        };
        let from = match (self, start) {
            (_, Start::New) => vec![],
            (Self::ClaudeCode | Self::Gemini, Start::Resume(id)) => vec!["--resume", id],
            (Self::ClaudeCode, Start::Fork(id)) => vec!["--resume", id, "--fork-session"],
            (Self::Codex, Start::Resume(id)) => vec!["resume", id],
            (Self::Codex, Start::Fork(id)) => vec!["fork", id],
            (Self::Gemini, Start::Fork(_)) => unreachable!("Gemini CLI cannot fork"),
            (Self::Opencode, Start::Resume(id)) => vec!["--session", id],
            (Self::Opencode, Start::Fork(id)) => vec!["--session", id, "--fork"],
        };
        let prompt: &[&str] = match self {
            Self::Gemini => &["--prompt", prompt],
            _ => &[prompt],
        };
        [usual, &flags, &from, prompt].concat()
    }

    /// The id that it gives its conversation, from what it printed.
    pub(super) fn conversation(self, stdout: &str) -> Option<String> {
        let mut values = serde_json::Deserializer::from_str(stdout).into_iter::<Value>();
        let name = match self {
            Self::ClaudeCode | Self::Gemini => "session_id",
            Self::Codex => "thread_id",
            Self::Opencode => "sessionID",
        };
        Some(values.next()?.ok()?[name].as_str()?.to_owned())
    }
}

/// Gemini CLI takes these from no flag or variable.
fn sign_in_to_gemini(file: &Path) {
    let before = fs::read(file).unwrap_or_else(|_| b"{}".into());
    let mut settings: Value = serde_json::from_slice(&before).expect("plain JSON");
    if settings["security"]["auth"].is_null() {
        settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
        settings["security"]["folderTrust"]["enabled"] = false.into();
        settings["privacy"]["usageStatisticsEnabled"] = false.into();
        fs::write(file, settings.to_string()).expect("a writable home");
    }
}

/// The npm prefix: the one that [`INSTALLED`] names, else the one that CI fills.
pub(super) fn installed() -> PathBuf {
    let tools = env::var_os("CI_TOOLS").map_or_else(|| repository("target/ci-tools"), Into::into);
    env::var_os(INSTALLED).map_or_else(|| Path::new(&tools).join("agents"), Into::into)
}
