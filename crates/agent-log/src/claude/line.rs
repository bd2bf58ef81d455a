//! The members of a Claude Code log line that are read, and what its text can mean.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{self, Str, TextOr};

/// How Claude Code opens a `user` line that it wrote itself.
const NOT_FROM_A_PERSON: [&str; 6] = [
    "<command-",
    "<local-command",
    "<bash-",
    "<task-notification",
    "<system-reminder",
    "[Request interrupted",
];

/// How a failed result opens, and what it then says, when the tool was refused. Newer logs say
/// so in a member.
const REFUSALS: [(&str, &str); 11] = [
    ("The user doesn't want to ", ""),
    ("Claude requested permissions to ", ""),
    ("Output redirection to ", " was blocked"),
    ("This Bash command contains multiple operations.", ""),
    ("This command ", "requires approval"),
    ("Permission to use ", " has been denied"),
    ("Permission for this tool use was denied", ""),
    ("Permission for this action has been denied", ""),
    ("PreToolUse:", " hook "),
    ("<tool_use_error>File is in a directory that is denied", ""),
    ("<tool_use_error>Permission to ", " has been denied"),
];

/// What a line of any type has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Head<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Str<'a>,
    pub session_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub git_branch: Option<Str<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Str<'a>,
    pub subtype: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub request_id: Option<Str<'a>>,
    pub timestamp: Option<Str<'a>>,
    pub version: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    forked_from: Option<ForkedFrom<'a>>,
    /// The conversation that made the call, where that is another.
    request_session_id: Option<Str<'a>>,
    tool_denial_kind: Option<Str<'a>>,
    #[serde(borrow)]
    permission_decision: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    /// In a `progress` line, what a side agent did.
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    /// These three are in a `call-started` line.
    pub tool_use_id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    is_meta: Option<bool>,
    pub is_sidechain: Option<bool>,
    is_compact_summary: Option<bool>,
    #[serde(default)]
    pub message: Message<'a>,
    pub attachment: Option<Attachment<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForkedFrom<'a> {
    #[serde(borrow)]
    session_id: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    /// Read apart, so that a call is still cited if its counts cannot be read.
    #[serde(borrow)]
    pub usage: Option<&'a RawValue>,
    content: Option<TextOr<Block<'a>>>,
}

/// One part of a message. What may be long is left unread until it is needed.
#[derive(Deserialize)]
pub(super) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    kind: Str<'a>,
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub tool_use_id: Option<Str<'a>>,
    is_error: Option<bool>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<Str<'a>>,
    hook_event: Option<Str<'a>>,
    hook_name: Option<Str<'a>>,
    #[serde(rename = "toolUseID")]
    pub tool_use_id: Option<Str<'a>>,
}

impl<'a> Entry<'a> {
    /// The conversation from which a fork copied this line, if it says so.
    pub fn copied_from(&self) -> Option<&str> {
        match &self.forked_from {
            Some(from) => Some(from.session_id.as_deref().unwrap_or_default()),
            None => (self.request_session_id.as_deref())
                .filter(|&from| Some(from) != self.session_id.as_deref()),
        }
    }

    /// Whether a member says that the tool whose result this is was refused.
    pub fn is_marked_refused(&self) -> bool {
        #[derive(Deserialize)]
        struct Permission<'a> {
            #[serde(borrow)]
            decision: Str<'a>,
        }

        let permission = self.permission_decision.map(RawValue::get);
        let permission = permission.and_then(json::object::<Permission<'_>>);
        let kind = self.tool_denial_kind.as_deref();
        // A tool that was cut short, as by a crash, is marked too.
        kind.is_some_and(|it| !["interrupted", "cancelled"].contains(&it))
            || permission.is_some_and(|it| *it.decision == *"reject")
    }

    /// The side agent's line that a `progress` line carries.
    pub fn carried(&self) -> Option<&'a str> {
        #[derive(Deserialize)]
        struct Data<'a> {
            #[serde(borrow)]
            message: &'a RawValue,
        }

        let message = json::object::<Data<'a>>(self.data?.get())?.message.get();
        message.starts_with('{').then_some(message)
    }

    pub fn blocks(&self, kind: &'static str) -> impl Iterator<Item = &Block<'a>> {
        let blocks = match &self.message.content {
            Some(TextOr::List(blocks)) => blocks.as_slice(),
            _ => &[],
        };
        blocks.iter().filter(move |block| *block.kind == *kind)
    }

    /// Whether a `user` line with no tool result is a person's message.
    pub fn is_from_a_person(&self) -> bool {
        if [self.is_meta, self.is_sidechain, self.is_compact_summary].contains(&Some(true)) {
            return false;
        }
        let is_own = |text: &str| {
            let text = text.trim_start();
            !NOT_FROM_A_PERSON
                .iter()
                .any(|opening| text.starts_with(opening))
        };
        match &self.message.content {
            None => false,
            Some(TextOr::Text(text)) => is_own(text),
            Some(TextOr::List(_)) => {
                let first = self.blocks("text").find_map(|block| block.text);
                first.is_none_or(|text| is_own(&json::text(text.get())))
            }
        }
    }
}

impl Block<'_> {
    pub fn failed(&self) -> bool {
        self.is_error == Some(true)
    }

    /// The text of a tool's result.
    fn output(&self) -> String {
        self.content
            .map(|content| json::text(content.get()))
            .unwrap_or_default()
    }

    /// Whether it was made up when the conversation was resumed, so that its time says nothing.
    pub fn comes_after_a_crash(&self) -> bool {
        self.failed() && self.output().starts_with("[Tool call interrupted")
    }

    pub fn reads_as_refusal(&self) -> bool {
        self.failed() && {
            let output = self.output();
            let says = |(opening, then)| {
                output
                    .strip_prefix(opening)
                    .is_some_and(|rest| rest.contains(then))
            };
            REFUSALS.into_iter().any(says)
        }
    }
}

impl Attachment<'_> {
    /// Whether a hook kept a tool from running. Hooks also "block" after a tool has run, and when
    /// the agent wants to stop.
    pub fn blocks_a_tool(&self) -> bool {
        let name = self.hook_name.as_deref();
        let event = self
            .hook_event
            .as_deref()
            .or_else(|| Some(name?.split_once(':')?.0));
        self.kind.as_deref() == Some("hook_blocking_error")
            && matches!(event, None | Some("PreToolUse" | "PermissionRequest"))
    }

    /// The tool in a hook's name, which reads like `PreToolUse:Bash`.
    pub fn tool(&self) -> Option<&str> {
        Some(self.hook_name.as_deref()?.split_once(':')?.1)
    }
}
