//! The members of a tool's call, its output and its item.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{Str, Text, TextOr};
use crate::work::{self, Change, WorkKind};

#[derive(Deserialize)]
pub(super) struct ToolCall<'a> {
    #[serde(rename = "call_id", borrow)]
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    /// JSON, in a string.
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    /// What a custom tool has instead: a script or a patch.
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    /// What a `local_shell_call` has instead.
    pub action: Option<Arguments>,
}

#[derive(Deserialize)]
pub(super) struct Arguments {
    #[serde(alias = "cmd")]
    pub command: Option<TextOr<Text>>,
    #[serde(alias = "working_directory")]
    pub workdir: Option<String>,
    pub session_id: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Output<'a> {
    #[serde(borrow)]
    pub call_id: Option<Str<'a>>,
    #[serde(borrow)]
    pub output: &'a RawValue,
}

/// A command or a patch that has ended.
#[derive(Deserialize)]
pub(super) struct Item<'a> {
    #[serde(alias = "call_id", borrow)]
    pub id: Str<'a>,
    pub status: Option<Str<'a>>,
    pub success: Option<bool>,
    pub command: Option<TextOr<Text>>,
    pub cwd: Option<Str<'a>>,
    pub process_id: Option<Str<'a>>,
    pub exit_code: Option<i64>,
    #[serde(borrow)]
    pub aggregated_output: Option<&'a RawValue>,
    pub changes: Option<BTreeMap<String, PatchedFile>>,
}

#[derive(Deserialize)]
pub(super) struct PatchedFile {
    #[serde(rename = "type")]
    pub kind: String,
    pub content: Option<Text>,
    pub unified_diff: Option<Text>,
    pub move_path: Option<String>,
}

impl PatchedFile {
    pub fn edit(&self, path: &str, folder: Option<&Path>) -> Option<WorkKind> {
        let within = |path| work::within(folder, path);
        let content = self.content.as_deref();
        let kind = match &*self.kind {
            "add" => Change::Written {
                old: None,
                new: content?,
            },
            "delete" => Change::Deleted { old: content },
            _ => Change::Patched(self.unified_diff.as_deref()?),
        };
        Some(WorkKind::edit(within(path), kind).moved_to(self.move_path.as_deref().map(within)))
    }
}

/// A command, whether it is a script or a program with its arguments.
pub(super) fn command(words: TextOr<Text>) -> WorkKind {
    WorkKind::command(match words {
        TextOr::Text(script) => script,
        TextOr::List(words) => words.iter().map(|it| &**it).collect::<Vec<_>>().join(" "),
    })
}

/// A folder that may be given as a `file:` URL.
pub(super) fn folder(cwd: &str) -> PathBuf {
    let Some(path) = cwd.strip_prefix("file://") else {
        return cwd.into();
    };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    path.get(usize::from(has_drive)..)
        .unwrap_or_default()
        .into()
}
