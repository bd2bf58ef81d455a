//! What a model can tell any agent to do, and each agent's own tools for it.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::agent::Agent;
use super::answers::Reply;

/// One thing that the scripted model does. Paths are relative to the turn's folder.
#[derive(Clone, Debug)]
pub struct Step(pub(super) Kind);

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Act(Act),
    SideAgent(SideAgent, Vec<Step>),
    Compaction,
    Meanwhile(String),
}

#[derive(Clone, Debug)]
pub(super) enum Act {
    Shell(String, Wait),
    Read(String),
    Write(String, String),
    Edit(String, String, String),
    Exactly(Reply),
}

/// How long the agent waits for a command.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wait {
    ToTheEnd,
    For(Duration),
    No,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SideAgent {
    Fresh,
    WithHistory,
    Background,
}

impl Step {
    /// Runs a command with the agent's shell tool, and waits for it.
    pub fn shell(command: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Shell(command.into(), Wait::ToTheEnd)))
    }

    /// Starts a command and goes on. It may die when the turn ends.
    pub fn background(command: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Shell(command.into(), Wait::No)))
    }

    /// Waits for a command only so long. opencode then kills it; the others let it run.
    pub fn shell_with_timeout(command: impl Into<String>, timeout: Duration) -> Self {
        Self(Kind::Act(Act::Shell(command.into(), Wait::For(timeout))))
    }

    /// Reads a file.
    pub fn read(path: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Read(path.into())))
    }

    /// Creates or overwrites a file with the agent's own tool.
    pub fn write(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Write(path.into(), text.into())))
    }

    /// Replaces text with the agent's own tool. Codex needs whole lines.
    pub fn edit(path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Edit(path.into(), old.into(), new.into())))
    }

    /// Ends the turn with these words.
    pub fn say(text: impl Into<String>) -> Self {
        Self(Kind::Act(Act::Exactly(Reply::Text(text.into()))))
    }

    /// Calls one agent's tool by its name.
    pub fn tool(name: &str, input: Value) -> Self {
        Self(Kind::Act(Act::Exactly(tool(name, input))))
    }

    /// Has a side agent take these steps, and waits for it.
    pub fn side_agent(steps: impl IntoIterator<Item = Self>) -> Self {
        Self(Kind::SideAgent(SideAgent::Fresh, Vec::from_iter(steps)))
    }

    /// As [`Self::side_agent`], but Codex gives it the parent's history.
    pub fn side_agent_with_history(steps: impl IntoIterator<Item = Self>) -> Self {
        let steps = Vec::from_iter(steps);
        Self(Kind::SideAgent(SideAgent::WithHistory, steps))
    }

    /// As [`Self::side_agent`], but Claude Code does not wait for it.
    pub fn background_agent(steps: impl IntoIterator<Item = Self>) -> Self {
        let steps = Vec::from_iter(steps);
        Self(Kind::SideAgent(SideAgent::Background, steps))
    }

    /// Reports a full context, so that the agent compacts. It needs some history first, and for
    /// Gemini CLI an earlier turn.
    pub fn compaction() -> Self {
        Self(Kind::Compaction)
    }

    /// A shell script that a person runs in the folder, before the model's next answer.
    pub fn meanwhile(script: impl Into<String>) -> Self {
        Self(Kind::Meanwhile(script.into()))
    }
}

impl Act {
    /// The model's replies that make `agent` do this in `dir`.
    pub(super) fn replies(self, agent: Agent, dir: &Path) -> Vec<Reply> {
        let mut replies = Vec::new();
        // Claude Code changes no file that it has not read.
        if let (Agent::ClaudeCode, Self::Write(path, _) | Self::Edit(path, ..)) = (agent, &self)
            && dir.join(path).exists()
        {
            replies.push(read(agent, &dir.join(path)));
        }
        replies.push(match self {
            Self::Shell(command, wait) => shell(agent, &command, wait),
            Self::Read(path) => read(agent, &dir.join(path)),
            Self::Write(path, text) => write(agent, &dir.join(path), &text),
            Self::Edit(path, old, new) => edit(agent, &dir.join(path), &old, &new),
            Self::Exactly(reply) => reply,
        });
        replies
    }
}

impl SideAgent {
    /// The replies that start it with `prompt`, and wait for it.
    pub(super) fn replies(self, agent: Agent, prompt: &str) -> Vec<Reply> {
        let name = prompt.to_lowercase();
        let collaboration = |name: &str, input| Reply::Tool {
            namespace: Some("collaboration"),
            name: name.to_owned(),
            input,
        };
        match agent {
            Agent::ClaudeCode => vec![tool(
                "Agent",
                json!({
                    "description": name, "prompt": prompt, "subagent_type": "general-purpose",
                    "run_in_background": self == Self::Background,
                }),
            )],
            Agent::Codex => {
                let history = if self == Self::WithHistory {
                    "all"
                } else {
                    "none"
                };
                let task = json!({"task_name": name, "message": prompt, "fork_turns": history});
                vec![
                    collaboration("spawn_agent", task),
                    collaboration("wait_agent", json!({"timeout_ms": 120_000})),
                ]
            }
            Agent::Gemini => vec![tool(
                "invoke_agent",
                json!({"agent_name": "generalist", "prompt": prompt}),
            )],
            Agent::Opencode => vec![tool(
                "task",
                json!({"description": name, "prompt": prompt, "subagent_type": "general"}),
            )],
        }
    }

    /// The step with which it has to finish, if there is one.
    pub(super) fn last_step(agent: Agent) -> Option<Step> {
        let result = json!({"result": {"response": "Finished."}});
        (agent == Agent::Gemini).then(|| Step::tool("complete_task", result))
    }
}

fn tool(name: &str, input: Value) -> Reply {
    Reply::Tool {
        namespace: None,
        name: name.to_owned(),
        input,
    }
}

pub(super) fn shell(agent: Agent, command: &str, wait: Wait) -> Reply {
    let limit = |duration: Duration| json!(duration.as_millis());
    let mut input = json!({"command": command});
    match (agent, wait) {
        (Agent::Codex, _) => {
            let limit = limit(match wait {
                Wait::ToTheEnd => Duration::from_secs(30),
                Wait::For(timeout) => timeout,
                Wait::No => Duration::from_millis(250),
            });
            let input = json!({"cmd": command, "yield_time_ms": limit});
            return codex_tool("exec_command", &input);
        }
        (_, Wait::ToTheEnd) => {}
        (Agent::ClaudeCode | Agent::Opencode, Wait::For(timeout)) => {
            input["timeout"] = limit(timeout);
        }
        (Agent::ClaudeCode, Wait::No) => input["run_in_background"] = true.into(),
        (Agent::Gemini, Wait::For(timeout)) => {
            input["is_background"] = true.into();
            input["delay_ms"] = limit(timeout);
        }
        (Agent::Gemini, Wait::No) => input["is_background"] = true.into(),
        (Agent::Opencode, Wait::No) => {
            input["command"] = format!("({command}) >/dev/null 2>&1 &").into();
        }
    }
    let name = match agent {
        Agent::Gemini => "run_shell_command",
        Agent::Opencode => "bash",
        _ => "Bash",
    };
    tool(name, input)
}

fn read(agent: Agent, path: &Path) -> Reply {
    match agent {
        Agent::ClaudeCode => tool("Read", json!({"file_path": path})),
        Agent::Codex => shell(agent, &format!("cat '{}'", path.display()), Wait::ToTheEnd),
        Agent::Gemini => tool("read_file", json!({"file_path": path})),
        Agent::Opencode => tool("read", json!({"filePath": path})),
    }
}

fn write(agent: Agent, path: &Path, text: &str) -> Reply {
    match agent {
        Agent::ClaudeCode => tool("Write", json!({"file_path": path, "content": text})),
        Agent::Codex => patch("Add", path, &marked('+', text)),
        Agent::Gemini => tool("write_file", json!({"file_path": path, "content": text})),
        Agent::Opencode => tool("write", json!({"filePath": path, "content": text})),
    }
}

fn edit(agent: Agent, path: &Path, old: &str, new: &str) -> Reply {
    let mut input = json!({"file_path": path, "old_string": old, "new_string": new});
    match agent {
        Agent::ClaudeCode => tool("Edit", input),
        Agent::Codex => {
            let hunk = format!("@@\n{}{}", marked('-', old), marked('+', new));
            patch("Update", path, &hunk)
        }
        Agent::Gemini => {
            input["instruction"] = "Replace the text.".into();
            tool("replace", input)
        }
        Agent::Opencode => tool(
            "edit",
            json!({"filePath": path, "oldString": old, "newString": new}),
        ),
    }
}

fn marked(mark: char, text: &str) -> String {
    text.lines().fold(String::new(), |mut lines, line| {
        let _ = writeln!(lines, "{mark}{line}");
        lines
    })
}

fn patch(verb: &str, path: &Path, lines: &str) -> Reply {
    let path = path.display();
    let text = format!("*** Begin Patch\n*** {verb} File: {path}\n{lines}*** End Patch\n");
    codex_tool("apply_patch", &text.into())
}

/// Codex's models call its tools from a script, which is given longer than any command in it.
fn codex_tool(name: &str, input: &Value) -> Reply {
    Reply::Script(format!(
        "// @exec: {{\"yield_time_ms\": 60000}}\ntext(await tools.{name}({input}));"
    ))
}
