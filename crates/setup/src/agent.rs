//! What each agent calls its hooks, and where it keeps them.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fmt};

use serde::{Deserialize, Serialize};

use crate::error::Error;

/// A coding agent that can run hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Gemini CLI.
    GeminiCli,
    /// opencode, whose hooks are a plugin.
    Opencode,
}

impl Agent {
    /// All of them.
    pub const ALL: [Self; 4] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::GeminiCli,
        Self::Opencode,
    ];

    /// Its name in commands and in the ledger.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini-cli",
            Self::Opencode => "opencode",
        }
    }

    /// The folder of its user's settings, as the agent itself would find it. It may not exist.
    pub fn settings_folder(self) -> Result<PathBuf, Error> {
        let named = |name| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let in_home = |folder| env::home_dir().map(|home| home.join(folder));
        let folder = match self {
            Self::ClaudeCode => named("CLAUDE_CONFIG_DIR").or_else(|| in_home(".claude")),
            Self::Codex => named("CODEX_HOME").or_else(|| in_home(".codex")),
            Self::GeminiCli => {
                let home = named("GEMINI_CLI_HOME").or_else(env::home_dir);
                home.map(|home| home.join(".gemini"))
            }
            Self::Opencode => {
                let all = named("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
                all.map(|all| all.join("opencode"))
            }
        };
        folder.ok_or(Error::NoHome)
    }

    /// Whether the user has it: it has a settings folder, or its program is on the `PATH`.
    pub fn is_found(self) -> bool {
        self.settings_folder().is_ok_and(|folder| folder.is_dir())
            || which::which(self.program()).is_ok()
    }

    /// Whether new hooks would make it wait for a download at each start.
    ///
    /// opencode fetches its plugin library in the background. Once there is any plugin it waits for
    /// that, which with no network takes over a minute.
    pub fn would_wait_for_download(self, settings_folder: &Path) -> bool {
        let has_nothing = !settings_folder.join("node_modules").is_dir()
            && !self.hooks_file(settings_folder).exists();
        self == Self::Opencode && has_nothing
    }

    /// Whether it skips a hook until its user has said that they trust it.
    pub fn asks_for_trust(self) -> bool {
        self == Self::Codex
    }

    /// The file that holds its hooks.
    pub fn hooks_file(self, settings_folder: &Path) -> PathBuf {
        settings_folder.join(match self {
            Self::ClaudeCode | Self::GeminiCli => "settings.json",
            Self::Codex => "hooks.json",
            Self::Opencode => "plugins/conduct.js",
        })
    }

    /// Its names for the moments at which we store what is new.
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode | Self::Codex => {
                &["UserPromptSubmit", "Stop", "SubagentStop", "SessionEnd"]
            }
            Self::GeminiCli => &["BeforeAgent", "AfterAgent", "SessionEnd"],
            Self::Opencode => &["chat.message", "session.idle"],
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::GeminiCli => "gemini",
            Self::Codex | Self::Opencode => self.name(),
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::GeminiCli => "Gemini CLI",
            Self::Opencode => "opencode",
        })
    }
}

/// Takes its name, or its program's, in any letter case.
impl FromStr for Agent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_meant = |agent: &Self| {
            let names = [agent.name(), agent.program()];
            names.iter().any(|name| name.eq_ignore_ascii_case(text))
        };
        Self::ALL
            .into_iter()
            .find(is_meant)
            .ok_or(Error::UnknownAgent)
    }
}
