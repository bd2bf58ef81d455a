//! The scripted model: which call gets which reply.
//!
//! Each turn and each side agent has a part of its own, and its prompt is that part's cue. A call
//! belongs to the part whose cue came last in its prompts.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::agent::Agent;
use super::answers::{self, Purpose, Reply, Served};
use super::step::{self, Kind, SideAgent, Step, Wait};
use crate::loopback::{Request, Responder};

const CUE: &str = "CANARY_PART_";

/// How each agent's request for a summary is worded.
const SUMMARY_REQUESTS: [&str; 3] = [
    "create a detailed summary",
    "<state_snapshot>",
    "anchored summary",
];

#[derive(Debug)]
pub(super) struct Script {
    agent: Agent,
    parts: Vec<Part>,
    /// The part that last reported a full context, whose cue a summary has to keep.
    full: usize,
    pub served: Vec<Served>,
}

/// Where a part is played.
#[derive(Clone, Debug)]
pub(super) struct Setting {
    pub dir: PathBuf,
    /// The environment of the person who works there too.
    pub environment: Vec<(OsString, OsString)>,
}

#[derive(Debug)]
struct Part {
    setting: Setting,
    steps: VecDeque<Step>,
    /// What remains of the step under way.
    replies: VecDeque<Reply>,
}

impl Script {
    pub fn new(agent: Agent) -> Self {
        Self {
            agent,
            parts: Vec::new(),
            full: 0,
            served: Vec::new(),
        }
    }

    /// Adds a part, and gives the prompt that plays it.
    pub fn add(&mut self, setting: Setting, steps: impl IntoIterator<Item = Step>) -> String {
        self.parts.push(Part {
            setting,
            steps: VecDeque::from_iter(steps),
            replies: VecDeque::new(),
        });
        cue(self.parts.len() - 1)
    }

    /// The steps that no agent has asked for.
    pub fn unplayed(&self) -> Vec<&Step> {
        self.parts.iter().flat_map(|part| &part.steps).collect()
    }

    pub fn answer(&mut self, request: &Request, out: &mut Responder) -> io::Result<()> {
        let path = request.target().split('?').next().unwrap_or_default();
        let json = [("content-type", "application/json")];
        if request.head.header("upgrade").is_some() {
            // Codex then gives up its WebSocket at once.
            return out.whole(426, &[], "");
        }
        if path.ends_with("/count_tokens") || path.ends_with(":countTokens") {
            return out.whole(200, &json, r#"{"input_tokens": 900, "totalTokens": 900}"#);
        }
        let Ok(body) = serde_json::from_slice::<Value>(&request.body) else {
            return out.whole(404, &[], "");
        };
        let (call, reply) = self.serve(path, &body);
        let events = match self.agent {
            Agent::ClaudeCode | Agent::Opencode => answers::anthropic(&call, &reply),
            Agent::Codex => answers::openai(&call, &reply),
            Agent::Gemini if path.contains(":stream") => vec![answers::gemini(&call, &reply)],
            Agent::Gemini => {
                return out.whole(200, &json, answers::gemini(&call, &reply).to_string());
            }
        };
        let request_id = format!("req_{}", call.id);
        let stream = ("content-type", "text/event-stream");
        out.begin(200, &[stream, ("request-id", &request_id)])?;
        for event in events {
            out.chunk(match event["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                None => format!("data: {event}\n\n"),
            })?;
        }
        out.end()
    }

    fn serve(&mut self, path: &str, body: &Value) -> (Served, Reply) {
        let messages = ["messages", "input", "contents"]
            .iter()
            .find_map(|name| body[name].as_array())
            .expect("a conversation");
        let in_path = || path.rsplit('/').next()?.split(':').next();
        let model = body["model"].as_str().or_else(in_path).expect("a model");
        // No two calls have the same counts, so that one cannot stand in for another in a sum.
        let number = self.served.len() as u64 + 1;
        let is_anthropic = matches!(self.agent, Agent::ClaudeCode | Agent::Opencode);
        let mut call = Served {
            id: format!("{:024x}", fastrand::u128(..1 << 96)),
            model: model.to_owned(),
            purpose: purpose(body, messages),
            input: 700 + number * number,
            cache_read: 4000 + 13 * number,
            cache_write: if is_anthropic { 300 + 7 * number } else { 0 },
            output: 60 + 3 * number,
        };
        let reply = match (call.purpose, last_cue(messages)) {
            (Purpose::Step, Some(part)) => self.next_reply(part, &mut call),
            (Purpose::Summary, _) if self.agent == Agent::Codex => Reply::Compacted(cue(self.full)),
            (Purpose::Summary, _) => Reply::Text(format!("<summary>{}</summary>", cue(self.full))),
            // Gemini CLI's router can read this, and anything will do for a title.
            _ => {
                Reply::Text(json!({"complexity_reasoning": "", "complexity_score": 90}).to_string())
            }
        };
        self.served.push(call.clone());
        (call, reply)
    }

    fn next_reply(&mut self, index: usize, call: &mut Served) -> Reply {
        let agent = self.agent;
        loop {
            let part = &mut self.parts[index];
            if let Some(reply) = part.replies.pop_front() {
                return reply;
            }
            let Some(Step(step)) = part.steps.pop_front() else {
                return Reply::Text("CANARY: that is all.".to_owned());
            };
            let setting = part.setting.clone();
            let replies = match step {
                Kind::Act(act) => act.replies(agent, &setting.dir),
                Kind::SideAgent(side_agent, mut steps) => {
                    steps.extend(SideAgent::last_step(agent));
                    side_agent.replies(agent, &self.add(setting, steps))
                }
                Kind::Compaction => {
                    self.full = index;
                    call.input += if agent == Agent::Codex {
                        250_000
                    } else {
                        985_000
                    };
                    vec![step::shell(agent, "echo full", Wait::ToTheEnd)]
                }
                Kind::Meanwhile(script) => {
                    setting.run(&script);
                    continue;
                }
            };
            self.parts[index].replies = replies.into();
        }
    }
}

impl Setting {
    fn run(self, script: &str) {
        let status = Command::new("bash")
            .args(["-c", script])
            .current_dir(self.dir)
            .env_clear()
            .envs(self.environment)
            .status();
        assert!(status.expect("bash starts").success(), "{script} failed");
    }
}

fn cue(part: usize) -> String {
    format!("{CUE}{part}")
}

fn purpose(body: &Value, messages: &[Value]) -> Purpose {
    let last = messages.iter().rfind(|message| message["role"] != "system");
    let last = last.expect("a message");
    let asks_for_summary = |text: &&str| SUMMARY_REQUESTS.iter().any(|words| text.contains(words));
    // Codex lists its tools among the messages.
    let lists_tools = |message: &Value| message["type"] == "additional_tools";
    if last["type"] == "compaction_trigger" || prompts(last).iter().any(asks_for_summary) {
        Purpose::Summary
    } else if body["tools"][0].is_object() || messages.iter().any(lists_tools) {
        Purpose::Step
    } else {
        Purpose::Aside
    }
}

fn last_cue(messages: &[Value]) -> Option<usize> {
    messages.iter().flat_map(prompts).rev().find_map(|text| {
        let (_, rest) = text.rsplit_once(CUE)?;
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    })
}

/// What a user, a parent agent or a summary says in a message, without any tool's result.
fn prompts(message: &Value) -> Vec<&str> {
    let is_said = message["role"] == "user" || message["role"] == "assistant";
    if !is_said && message["type"] != "agent_message" {
        return Vec::new();
    }
    match message.get("content").unwrap_or(&message["parts"]) {
        Value::String(text) => vec![text],
        Value::Array(blocks) => blocks
            .iter()
            .filter_map(|block| {
                block
                    .get("text")
                    .or_else(|| block.get("encrypted_content"))?
                    .as_str()
            })
            .collect(),
        _ => Vec::new(),
    }
}
