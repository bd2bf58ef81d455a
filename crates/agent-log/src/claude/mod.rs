//! Claude Code's logs: a file for each conversation, and one for each of its side agents.

mod costs;
mod line;
mod reader;
mod tools;

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use conduct_events::{Call, ConversationId, Usage};

use self::line::Head;
use self::reader::Reader;
use crate::error::Error;
use crate::format::{Format, Home, Log, LogOrigin, Variables, Wanted, ends_with};
use crate::lines::MAX_OPENING_LINES;
use crate::reading::Reading;
use crate::stack::Stack;
use crate::totals::Spent;
use crate::{json, jsonl};

fn stack() -> Stack {
    Stack::new(ClaudeCode.agent(), "@anthropic-ai/claude-code")
}

#[derive(Debug)]
pub(crate) struct ClaudeCode;

impl Format for ClaudeCode {
    fn agent(&self) -> &'static str {
        "claude-code"
    }

    fn homes(&self, user_home: &Path, variables: Variables<'_>) -> Vec<Home> {
        let config = variables("CLAUDE_CONFIG_DIR").map_or(user_home.join(".claude"), Into::into);
        let folder = config.join("projects");
        vec![Home { folder, depth: 8 }]
    }

    fn names_a_log(&self, file: &Path) -> bool {
        ends_with(file, ".jsonl")
    }

    fn recognizes(&self, line: &str) -> bool {
        // A log may hold nothing but these two types, which name no conversation.
        json::object::<Head<'_>>(line).is_some_and(|head| {
            head.session_id.is_some() || matches!(&*head.kind, "summary" | "file-history-snapshot")
        })
    }

    /// The name of the project's folder would not do: `/a/b-c` and `/a/b/c` give the same one.
    fn origins(&self, mut log: Log<'_>) -> Result<Vec<LogOrigin>, Error> {
        for _ in 0..MAX_OPENING_LINES {
            let Some(line) = log.lines.next()? else { break };
            if let Some(head) = json::object::<Head<'_>>(&line.text())
                && let (Some(id), Some(folder)) = (head.session_id, head.cwd)
            {
                return Ok(vec![LogOrigin {
                    branch: head.git_branch.as_deref().map(String::from),
                    ..LogOrigin::new(ConversationId::new(&id), Some((*folder).into()))
                }]);
            }
        }
        Ok(Vec::new())
    }

    /// Those of `<id>.jsonl` are under `<id>/subagents`, or beside it as `agent-*.jsonl`.
    fn side_logs(&self, logs: &[(&Path, &ConversationId)]) -> Vec<PathBuf> {
        let logs = logs.iter().filter(|(log, id)| has_its_name(log, id));
        let folders = logs.clone().filter_map(|(log, _)| path::absolute(log).ok());
        let folders: BTreeSet<_> = folders
            .filter_map(|it| it.parent().map(PathBuf::from))
            .collect();
        let beside = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        let beside = beside.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"agent-"));
        let below = logs.map(|(log, _)| subagents(log));
        beside.map(|it| it.path()).chain(below).collect()
    }

    fn renamed_side_logs(&self, log: &Path, conversation: &ConversationId) -> Option<PathBuf> {
        Some(subagents(log)).filter(|it| !has_its_name(log, conversation) && it.is_dir())
    }

    fn read(&self, log: Log<'_>, wanted: Wanted<'_>) -> Result<Reading, Error> {
        jsonl::read(Reader::new(log.path, stack()), log, wanted)
    }
}

fn has_its_name(log: &Path, conversation: &ConversationId) -> bool {
    log.file_stem()
        .is_some_and(|stem| stem == conversation.as_str())
}

fn subagents(log: &Path) -> PathBuf {
    log.with_extension("").join("subagents")
}

impl Spent {
    /// A call that stands for some of what was spent on `model`.
    pub fn call(&self, model: Option<&str>, usage: Option<Usage>) -> Option<Call> {
        let (Self::Compaction { version, .. } | Self::Run { version, .. }) = self else {
            return None;
        };
        let call = stack().call(reader::PROVIDER, model, version.as_deref());
        Some(Call {
            tokens: usage.into(),
            ..call.ok()?
        })
    }
}
