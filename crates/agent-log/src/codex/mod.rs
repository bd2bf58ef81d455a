//! Codex's logs: a file for each thread. A side agent is a thread of its own.

mod line;
mod progress;
mod reader;
mod refusal;
mod replay;
mod session;
mod tool_lines;
mod tools;
mod usage;

use std::path::{Path, PathBuf};

use conduct_events::ConversationId;

use self::reader::Reader;
use self::session::Session;
use crate::error::Error;
use crate::format::{Format, Home, Log, LogOrigin, Variables, Wanted, ends_with};
use crate::jsonl;
use crate::reading::Reading;
use crate::stack::Stack;

#[derive(Debug)]
pub(crate) struct Codex;

impl Format for Codex {
    fn agent(&self) -> &'static str {
        "codex"
    }

    fn homes(&self, user_home: &Path, variables: Variables<'_>) -> Vec<Home> {
        let home = variables("CODEX_HOME").map_or(user_home.join(".codex"), Into::into);
        let folders = session::FOLDERS.map(|name| home.join(name));
        folders.map(|folder| Home { folder, depth: 8 }).into()
    }

    fn names_a_log(&self, file: &Path) -> bool {
        ends_with(file, ".jsonl") || ends_with(file, ".jsonl.zst")
    }

    fn recognizes(&self, line: &str) -> bool {
        Session::parse(line).is_some()
    }

    fn origins(&self, mut log: Log<'_>) -> Result<Vec<LogOrigin>, Error> {
        let session = Session::opening(&mut log.lines)?;
        let conversation = session.conversation(log.path);
        let git = session.git.unwrap_or_default();
        Ok(vec![LogOrigin {
            branch: git.branch,
            commit: git.commit_hash,
            ..LogOrigin::new(conversation, session.cwd.map(Into::into))
        }])
    }

    fn side_logs(&self, logs: &[(&Path, &ConversationId)]) -> Vec<PathBuf> {
        session::logs_begun_during(logs.iter().map(|(log, _)| *log))
    }

    fn read(&self, mut log: Log<'_>, wanted: Wanted<'_>) -> Result<Reading, Error> {
        let session = Session::opening(&mut log.lines)?;
        let conversation = session.conversation(log.path);
        let stack = Stack::new(self.agent(), "@openai/codex");
        jsonl::read(Reader::new(session, conversation, stack), log, wanted)
    }
}
