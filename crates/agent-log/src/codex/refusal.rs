//! Refusals, which Codex logs only as the text that it gives the model.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// One of these is in every refusal.
static HINTS: LazyLock<[Finder<'_>; 3]> =
    LazyLock::new(|| ["ejected", "blocked by", "approval re"].map(Finder::new));

/// What a script's failure, or an error that it caught and printed, has before Codex's own words.
const WRAPPERS: [&str; 2] = ["Script error:\n", "Error: "];

/// How Codex's words open, what they then say, and the tool that they are about if they tell.
const REFUSALS: [(&str, &str, Option<&str>); 11] = [
    ("exec_command failed", "Rejected(", Some("exec_command")),
    ("execution error", "Rejected(", None),
    ("exec command rejected", "", None),
    ("`", "` rejected: ", None),
    ("patch rejected", "", Some("apply_patch")),
    ("approval request failed", "", None),
    ("Command blocked by PreToolUse hook", "", None),
    ("Tool call blocked by PreToolUse hook", "", None),
    ("MCP tool call blocked by ", "", None),
    ("user rejected MCP tool call", "", None),
    ("This action was rejected", "", None),
];

/// Whether a line is worth parsing for refusals.
pub(super) fn may_hold_one(line: &[u8]) -> bool {
    HINTS.iter().any(|hint| hint.find(line).is_some())
}

/// Each refusal in the blocks of a tool's output, with its tool if that is told. A command's own
/// output never opens a block, so what a command prints is not taken for one.
pub(super) fn all_in(blocks: &[String]) -> Vec<Option<&'static str>> {
    let mut refusals = Vec::new();
    for block in blocks {
        // A script that runs several tools at once prints how each of them settled.
        let settled = block.split(r#"{"status":"rejected","reason":""#).skip(1);
        refusals.extend(
            [block.as_str()]
                .into_iter()
                .chain(settled)
                .filter_map(refusal),
        );
    }
    refusals.into_iter().map(|it| it.2).collect()
}

fn refusal(text: &str) -> Option<(&'static str, &'static str, Option<&'static str>)> {
    let unwrap = |text, wrapper| str::strip_prefix(text, wrapper).unwrap_or(text);
    let text = WRAPPERS.into_iter().fold(text, unwrap);
    REFUSALS.into_iter().find(|(opening, then, _)| {
        (text.strip_prefix(opening)).is_some_and(|rest| rest.contains(then))
    })
}
