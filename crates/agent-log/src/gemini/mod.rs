//! Gemini CLI's logs: a file for each conversation, and under its id one for each side agent.
//!
//! The calls that pick a model and that compact the history are in none of them.

mod reader;
mod tools;

use std::fs;
use std::path::{Path, PathBuf};

use conduct_events::ConversationId;
use serde::Deserialize;

use self::reader::Reader;
use crate::error::Error;
use crate::format::{Format, Home, Log, LogOrigin, Variables, Wanted, ends_with};
use crate::reading::Reading;
use crate::stack::Stack;
use crate::{json, jsonl};

#[derive(Debug)]
pub(crate) struct GeminiCli;

/// A log's first line.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    session_id: String,
    #[serde(rename = "projectHash")]
    _project_hash: String,
    kind: Option<String>,
    #[serde(default)]
    directories: Vec<PathBuf>,
}

impl Format for GeminiCli {
    fn agent(&self) -> &'static str {
        "gemini-cli"
    }

    fn homes(&self, user_home: &Path, variables: Variables<'_>) -> Vec<Home> {
        let home = variables("GEMINI_CLI_HOME").map_or(user_home.into(), PathBuf::from);
        let folder = home.join(".gemini/tmp");
        vec![Home { folder, depth: 4 }]
    }

    /// Older versions wrote `.json` files, which are then reported as unreadable.
    fn names_a_log(&self, file: &Path) -> bool {
        (ends_with(file, ".jsonl") || ends_with(file, ".json")) && chats_of(file).is_some()
    }

    fn recognizes(&self, line: &str) -> bool {
        json::object::<Opening>(line).is_some()
    }

    fn origins(&self, mut log: Log<'_>) -> Result<Vec<LogOrigin>, Error> {
        Ok(vec![origin(&mut log)?.0])
    }

    fn side_logs(&self, logs: &[(&Path, &ConversationId)]) -> Vec<PathBuf> {
        let logs = logs.iter().map(|(log, id)| (log, Path::new(id.as_str())));
        let logs = logs.filter(|(_, id)| id.file_name() == Some(id.as_os_str()));
        logs.map(|(log, id)| log.with_file_name(id)).collect()
    }

    fn read(&self, mut log: Log<'_>, wanted: Wanted<'_>) -> Result<Reading, Error> {
        let (origin, is_side_agent) = origin(&mut log)?;
        let stack = Stack::new(self.agent(), "@google/gemini-cli");
        jsonl::read(Reader::new(origin, is_side_agent, stack), log, wanted)
    }
}

/// The log's origin, and whether it is a side agent's. Most of that is told by where it is kept.
fn origin(log: &mut Log<'_>) -> Result<(LogOrigin, bool), Error> {
    let line = log.lines.next()?.ok_or(Error::Empty)?;
    let (opening, line) = (json::object::<Opening>(&line.text()), line.number());
    let opening = opening.ok_or(Error::NotALog { line })?;
    log.lines.put_back();

    let path = log.path.and_then(|it| std::path::absolute(it).ok());
    let chats = path.as_deref().and_then(chats_of);
    let root = chats.and_then(|it| fs::read_to_string(it.with_file_name(".project_root")).ok());
    let folder = root
        .map(|it| it.trim().into())
        .or(opening.directories.into_iter().next());

    let is_side_agent = opening.kind.as_deref() == Some("subagent");
    let parent = path.as_deref().and_then(Path::parent);
    let parent = parent.filter(|&it| is_side_agent && it.parent() == chats);
    let id = parent.and_then(|it| it.file_name()?.to_str());
    let conversation = ConversationId::new(id.unwrap_or(&opening.session_id));
    Ok((LogOrigin::new(conversation, folder), is_side_agent))
}

fn chats_of(log: &Path) -> Option<&Path> {
    log.ancestors().take(3).find(|it| it.ends_with("chats"))
}
