//! What an agent tells its hook.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use conduct_events::checkout::Occasion;
use serde::Deserialize;

/// The members that all four agents send. The prompt and the answer beside them are skipped.
#[derive(Debug, Deserialize)]
pub struct Notice {
    pub(super) session_id: String,
    cwd: PathBuf,
    #[serde(default)]
    hook_event_name: String,
    transcript_path: Option<PathBuf>,
    agent_transcript_path: Option<PathBuf>,
}

/// The input of a hook was not what agents send.
#[derive(Debug, thiserror::Error)]
#[error("its input is not a JSON object with `session_id` and `cwd`")]
pub struct NotANotice;

impl Notice {
    /// Reads one object, without waiting for the input to end.
    pub fn read(input: impl Read) -> Result<Self, NotANotice> {
        let mut input = BufReader::new(input);
        // PowerShell puts a byte order mark before what it pipes.
        input.skip_until(b'{').map_err(|_| NotANotice)?;
        let mut json = serde_json::Deserializer::from_reader(b"{".chain(input));
        Self::deserialize(&mut json).map_err(|_| NotANotice)
    }

    /// The folder that the agent is in now.
    pub fn folder(&self) -> &Path {
        &self.cwd
    }

    /// `message` without the paths in this notice, so that it may be kept.
    pub fn without_paths(&self, message: &str) -> String {
        let logs = self.logs().map(|log| (log, "the log"));
        let logs_folders = self
            .logs()
            .filter_map(Path::parent)
            .map(|it| (it, "the logs"));
        let named = logs
            .chain(logs_folders)
            .chain([(self.folder(), "the working folder")]);
        let named = named.filter(|(path, _)| path.is_absolute() && path.parent().is_some());
        named.fold(message.to_owned(), |message, (path, name)| {
            message.replace(&*path.to_string_lossy(), name)
        })
    }

    pub(super) fn logs(&self) -> impl Iterator<Item = &Path> {
        let named = self
            .transcript_path
            .iter()
            .chain(&self.agent_transcript_path);
        named
            .map(PathBuf::as_path)
            .filter(|log| !log.as_os_str().is_empty())
    }

    pub(super) fn occasion(&self) -> Occasion {
        match self.hook_event_name.as_str() {
            "UserPromptSubmit" | "BeforeAgent" | "chat.message" => Occasion::TurnStart,
            "Stop" | "AfterAgent" | "session.idle" => Occasion::TurnEnd,
            _ => Occasion::Other,
        }
    }
}
