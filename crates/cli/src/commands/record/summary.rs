//! What a run says on standard error.

use std::fmt::Display;
use std::path::Path;

use conduct_ledger::Build;
use conduct_recording::{LockfileClaim, Recorded, Unreadable};

use crate::{input, output};

/// `builds` are those of the recorded conversations that could be signed.
pub fn print(
    recorded: &Recorded,
    lockfiles: &[LockfileClaim],
    builds: &[Build],
    bundle_bytes: usize,
) {
    let new = builds.iter().filter(|build| build.is_new()).count();
    let source = match recorded.logs {
        0 => String::new(),
        logs => format!(" from {}", counted(logs, "log")),
    };
    let unsigned = match recorded.lineages.len() - builds.len() {
        0 => String::new(),
        unsigned => format!(", {unsigned} not signed"),
    };
    output::note(format_args!(
        "recorded {}{source}: {}, {} unchanged{unsigned}",
        counted(recorded.lineages.len(), "conversation"),
        counted(new, "new build"),
        builds.len() - new,
    ));
    if recorded.new_conversations > 0 {
        let new = counted(recorded.new_conversations, "conversation");
        output::note(format_args!("new to the ledger: {new}"));
    }
    if !lockfiles.is_empty() {
        let older = match lockfiles {
            [LockfileClaim::File(file)] => format!(
                ", ran in another checkout, or is older than the file, which last changed at {:.0}",
                file.changed
            ),
            [LockfileClaim::Hash(_)] => String::new(),
            _ => ", ran in another checkout, or is older than the files".into(),
        };
        let marked = conduct_render::counted(recorded.marked, "call");
        output::note(format_args!(
            "gave the lockfile's hash to {marked}; any other has one already{older}"
        ));
    }
    for (calls, why) in [
        (
            builds.iter().map(Build::calls_left_out).sum(),
            "without a price",
        ),
        (
            builds.iter().map(Build::unknown_usage).sum(),
            "of unknown usage",
        ),
    ] {
        if calls > 0 {
            let calls = conduct_render::counted(calls, "call");
            output::note(format_args!(
                "the cost is at least what is signed, which leaves out {calls} {why}"
            ));
        }
    }
    print_skipped(recorded);
    if bundle_bytes as u64 >= input::MAX_BYTES {
        let bytes = bundle_bytes + 1;
        output::note(format_args!(
            "to verify a bundle this large, pass --max-bytes {bytes}"
        ));
    }
}

pub fn print_skipped(recorded: &Recorded) {
    for folder in &recorded.unnamed_side_logs {
        let folder = folder.display();
        output::note(format_args!(
            "side agents' logs are in {folder}; name it too to count them"
        ));
    }
    print_unreadable(&recorded.unreadable);
    if let Some(first) = recorded.forgotten.first() {
        let why = format!(
            "that the ledger was told to forget; `conduct record --lineage {first}` brings one back"
        );
        skip(recorded.forgotten.len(), "conversation", &why);
    }
    let skipped = recorded.skipped;
    let damage = recorded.first_damaged.as_deref().zip(skipped.first_damage);
    let drifted = recorded
        .first_drifted
        .as_deref()
        .map(input::name)
        .unwrap_or_default();
    let unknown_form =
        format!("in a form that this version of conduct cannot read (first in {drifted})");
    for (count, what, why) in [
        (
            skipped.damaged_lines,
            "line",
            &*damage
                .map(|(log, cause)| because(log, cause))
                .unwrap_or_default(),
        ),
        (skipped.unfinished_lines, "last line", "still being written"),
        (
            skipped.unread_usage,
            "report",
            &format!("of tokens {unknown_form}; the cost may be too low"),
        ),
        (
            skipped.unread_tool_calls,
            "tool call",
            &format!("{unknown_form}; commits may not bind"),
        ),
        (
            skipped.replayed_lines,
            "line",
            "that a fork copied from its parent",
        ),
        (
            recorded.calls_elsewhere,
            "call",
            "counted in another conversation",
        ),
        (
            recorded.unconfirmed_commits,
            "commit",
            "that no repository here confirms; record again in a clone that has it",
        ),
        (
            recorded.not_chosen,
            "conversation",
            "besides that of --lineage: stored, but not signed",
        ),
    ] {
        skip(count, what, why);
    }
}

pub fn print_unreadable(files: &[Unreadable]) {
    if let Some(first) = files.first() {
        skip(files.len(), "file", &because(&first.path, &first.cause));
    }
}

fn skip(count: usize, what: &str, why: &str) {
    if count > 0 {
        output::note(format_args!("skipped {} {why}", counted(count, what)));
    }
}

fn because(file: &Path, cause: impl Display) -> String {
    format!("that cannot be read ({}: {cause})", input::name(file))
}

fn counted(count: usize, what: &str) -> String {
    conduct_render::counted(count as u64, what)
}
