//! The report as CSV, one row per call.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io;

use conduct_render::escape;

use super::findings::{Conversation, Finding, Gap, Report};
use crate::watchlist::Hit;

const MAX_IN_A_CELL: usize = 20;

const CHECKPOINT: [&str; 3] = ["checkpoint_id", "timestamp", "checkpoints"];
const SUBSTRATE: [&str; 8] = [
    "status",
    "provider",
    "model",
    "sdk_version",
    "lockfile_hash",
    "packages",
    "advisories",
    "causes",
];
const CONVERSATION: [&str; 6] = [
    "conversation",
    "record_digests",
    "commits",
    "pull_requests",
    "owner",
    "evidence",
];

impl Report {
    /// Writes the calls, which [`Audit::keep_checkpoints`](crate::Audit) must have kept.
    ///
    /// Calls of a gap whose ids are not known share one row, which counts them.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(CHECKPOINT.iter().chain(&SUBSTRATE).chain(&CONVERSATION))
            .map_err(into_io)?;
        let mut write = |own: [String; 3], substrate: &[String; 8], conversation: &[String; 6]| {
            csv.write_record(own.iter().chain(substrate).chain(conversation))
                .map_err(into_io)
        };
        let substrates: Vec<_> = self.substrates.iter().map(substrate_cells).collect();
        let conversations: Vec<_> = self
            .conversations
            .iter()
            .map(|c| conversation_cells(c))
            .collect();
        for row in &self.rows {
            let own = [cell([&row.id]), row.time.to_string(), "1".into()];
            write(
                own,
                &substrates[row.substrate],
                &conversations[row.conversation],
            )?;
        }
        for gap in &self.gaps {
            let substrate = gap_cells(gap);
            let conversation = conversation_cells(&gap.conversation.clone().unwrap_or_default());
            let unnamed = gap.checkpoints - gap.ids.len() as u64;
            let rest = (unnamed > 0 || gap.ids.is_empty()).then_some((String::new(), unnamed));
            for (id, count) in gap.ids.iter().map(|id| (cell([id]), 1)).chain(rest) {
                write(
                    [id, String::new(), count.to_string()],
                    &substrate,
                    &conversation,
                )?;
            }
        }
        csv.flush()
    }
}

/// Keeps the error's kind, by which a caller knows a closed pipe.
fn into_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn substrate_cells(finding: &Finding) -> [String; 8] {
    let fingerprint = &finding.fingerprint;
    let hits = finding
        .sdk_matches
        .iter()
        .chain(finding.lockfile_matches.iter());
    [
        cell([finding.status.as_str()]),
        cell([&fingerprint.provider]),
        cell([&fingerprint.model]),
        cell(&fingerprint.sdk),
        cell(fingerprint.lockfile_hash),
        packages(hits.clone()),
        advisories(hits),
        cell(finding.causes.iter().map(|cause| &cause.message)),
    ]
}

fn gap_cells(gap: &Gap) -> [String; 8] {
    SUBSTRATE.map(|column| match column {
        "status" => cell([gap.status.as_str()]),
        "packages" => packages(gap.lockfile_matches.iter()),
        "advisories" => advisories(gap.lockfile_matches.iter()),
        "causes" => cell([&gap.cause.message]),
        _ => String::new(),
    })
}

fn packages<'a>(hits: impl Iterator<Item = &'a Hit>) -> String {
    cell(hits.map(ToString::to_string).collect::<BTreeSet<_>>())
}

fn advisories<'a>(hits: impl Iterator<Item = &'a Hit>) -> String {
    cell(hits.flat_map(|hit| &hit.advisory).collect::<BTreeSet<_>>())
}

fn conversation_cells(conversation: &Conversation) -> [String; 6] {
    [
        conversation.name().map(|name| cell([name])),
        conversation.record_digests.as_ref().map(cell),
        conversation.commits.as_ref().map(cell),
        conversation.pull_requests.as_ref().map(cell),
        conversation.owner.as_ref().map(|owner| cell([owner])),
        Some(cell(&conversation.evidence)),
    ]
    .map(|cell| cell.unwrap_or_else(|| "unknown".into()))
}

/// Values joined by ` | `, in a cell that no spreadsheet runs. Each row repeats it, so it is short.
fn cell(values: impl IntoIterator<Item: Display>) -> String {
    let mut values = values.into_iter();
    let mut listed: Vec<_> =
        (values.by_ref().take(MAX_IN_A_CELL).map(|it| it.to_string())).collect();
    let more = values.count();
    listed.extend((more > 0).then(|| format!("and {more} more")));
    escape::spreadsheet(&listed.join(" | "))
}
