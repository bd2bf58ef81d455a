//! Following the shell commands of a Codex log that may commit, from the call to the last output.

use std::collections::HashMap;
use std::path::PathBuf;

use conduct_events::Conversation;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::line::Entry;
use crate::Reading;
use crate::commit::Run;
use crate::json::{self, Str, TextOr};
use crate::lines::Line;
use crate::reading::{Damaged, time};

/// The names that the shell tool has had.
const SHELL_TOOLS: [&str; 4] = ["exec_command", "shell", "shell_command", "container.exec"];

pub(super) struct Shells {
    conversation: Conversation,
    /// The working folder of the latest turn.
    pub dir: PathBuf,
    /// Commands by the id of the tool call that will bring their next output.
    called: HashMap<String, Process>,
    /// Commands that outlasted their call, by the number under which the agent can ask for more.
    running: HashMap<u64, Process>,
}

struct Process {
    run: Run,
    output: String,
}

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(rename = "call_id", borrow)]
    id: Option<Str<'a>>,
    name: Option<Str<'a>>,
    /// JSON, in a string.
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    /// What a `local_shell_call` has instead.
    action: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "cmd")]
    command: Option<TextOr<String>>,
    #[serde(alias = "working_directory")]
    workdir: Option<String>,
    session_id: Option<u64>,
}

#[derive(Deserialize)]
struct Output<'a> {
    #[serde(borrow)]
    call_id: Option<Str<'a>>,
    #[serde(borrow)]
    output: &'a RawValue,
}

impl Shells {
    pub fn new(conversation: Conversation, dir: &str) -> Self {
        Self {
            conversation,
            dir: dir.into(),
            called: HashMap::new(),
            running: HashMap::new(),
        }
    }

    pub fn awaits_result(&self) -> bool {
        !self.called.is_empty() || !self.running.is_empty()
    }

    pub fn call(&mut self, line: &str) -> Result<(), Damaged> {
        if self.running.is_empty() && !Run::may_commit(line) {
            return Ok(());
        }
        let entry = Entry::<Call<'_>>::parse(line)?;
        let at = time(entry.timestamp.as_deref())?;
        let Call {
            id,
            name,
            arguments,
            action,
        } = entry.payload;
        let arguments = action.or_else(|| json::object(&json::text(arguments?.get())));
        let (Some(id), Some(arguments)) = (id, arguments) else {
            return Ok(());
        };

        let process = match name.as_deref() {
            Some("write_stdin") => arguments
                .session_id
                .and_then(|number| self.running.remove(&number)),
            Some(name) if !SHELL_TOOLS.contains(&name) => None,
            _ => {
                let dir = self.dir.join(arguments.workdir.unwrap_or_default());
                let script = script(arguments.command.unwrap_or_default());
                let run = Run::start(&script, &dir, &self.conversation, None, at);
                run.map(|run| Process {
                    run,
                    output: String::new(),
                })
            }
        };
        self.called
            .extend(process.map(|process| (id.to_string(), process)));
        Ok(())
    }

    pub fn output(&mut self, line: &Line<'_>, reading: &mut Reading) -> Result<(), Damaged> {
        if self.called.is_empty() {
            return Ok(());
        }
        let line = line.text();
        let entry = Entry::<Output<'_>>::parse(&line)?;
        let at = time(entry.timestamp.as_deref())?;
        let Some(mut process) = entry
            .payload
            .call_id
            .and_then(|id| self.called.remove(&*id))
        else {
            return Ok(());
        };
        match process.add(&json::text(entry.payload.output.get())) {
            State::Running(number) => drop(self.running.insert(number, process)),
            State::Ended { succeeded } => {
                process.run.finish(&process.output, succeeded, at, reading);
            }
        }
        Ok(())
    }
}

enum State {
    Running(u64),
    Ended { succeeded: bool },
}

impl Process {
    /// Takes one result: JSON, or lines about the process followed by `Output:`.
    fn add(&mut self, result: &str) -> State {
        #[derive(Deserialize)]
        struct Structured {
            output: String,
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            exit_code: i64,
        }

        if let Some(Structured { output, metadata }) = json::object(result) {
            self.output += &output;
            return State::Ended {
                succeeded: metadata.exit_code == 0,
            };
        }
        let (head, output) = result.split_once("\nOutput:\n").unwrap_or(("", result));
        self.output += output;
        let number = |line: &str| {
            line.strip_prefix("Process running with session ID ")?
                .parse()
                .ok()
        };
        let is_success = |line| matches!(line, "Process exited with code 0" | "Exit code: 0");
        match head.lines().find_map(number) {
            Some(number) => State::Running(number),
            None => State::Ended {
                succeeded: head.lines().any(is_success),
            },
        }
    }
}

/// A command as a script, whether it is one or a program with its arguments.
fn script(command: TextOr<String>) -> String {
    let words = match command {
        TextOr::Text(script) => return script,
        TextOr::List(words) => words,
    };
    match words.as_slice() {
        [shell, flag, script] if shell.ends_with("sh") && matches!(flag.as_str(), "-c" | "-lc") => {
            script.clone()
        }
        words => {
            let quoted = words
                .iter()
                .map(|word| ["'", &word.replace('\'', r"'\''"), "' "].concat());
            quoted.collect()
        }
    }
}
