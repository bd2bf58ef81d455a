//! The report as CSV, one row per checkpoint.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io;

use conduct_render::escape;

use crate::report::{Conversation, Finding, Gap, Report, Status};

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
const CONVERSATION: [&str; 4] = ["conversation", "record_digests", "commits", "pull_requests"];

impl Report {
    /// Writes the checkpoints, which [`Audit::keep_checkpoints`](crate::Audit) must have kept.
    ///
    /// Checkpoints of a gap whose ids are not known share one row, which counts them.
    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(CHECKPOINT.iter().chain(&SUBSTRATE).chain(&CONVERSATION))
            .map_err(into_io)?;
        let mut write = |own: [String; 3], substrate: &[String; 8], conversation: &[String; 4]| {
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
        cell(
            hits.clone()
                .map(ToString::to_string)
                .collect::<BTreeSet<_>>(),
        ),
        cell(hits.flat_map(|hit| &hit.advisory).collect::<BTreeSet<_>>()),
        cell(finding.causes.iter().map(|cause| &cause.message)),
    ]
}

fn gap_cells(gap: &Gap) -> [String; 8] {
    SUBSTRATE.map(|column| match column {
        "status" => cell([Status::Unknown.as_str()]),
        "causes" => cell([&gap.cause.message]),
        _ => String::new(),
    })
}

fn conversation_cells(conversation: &Conversation) -> [String; 4] {
    [
        conversation.name().map(|name| cell([name])),
        conversation.record_digests.as_ref().map(cell),
        conversation.commits.as_ref().map(cell),
        conversation.pull_requests.as_ref().map(cell),
    ]
    .map(|cell| cell.unwrap_or_else(|| "unknown".into()))
}

/// Values joined by ` | `, in a cell that no spreadsheet runs.
///
/// An apostrophe goes before a sign that would open a formula: at the start, and after a semicolon
/// too, since that is where a spreadsheet in many locales starts a new cell.
fn cell(values: impl IntoIterator<Item: Display>) -> String {
    let values = values
        .into_iter()
        .map(|value| escape::message(&value.to_string()).to_string());
    let text = values.collect::<Vec<_>>().join(" | ");
    let parts = text.split(';').map(|part| {
        let opening = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = opening.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    });
    parts.collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::cell;

    #[test]
    fn no_cell_opens_a_formula() {
        for (text, shown) in [
            ("=1+1", "'=1+1"),
            (" -1", "' -1"),
            ("@a/b@1", "'@a/b@1"),
            ("\t=1", r"\u0009=1"),
            ("a\n=1", r"a\u000a=1"),
            ("a;\"+1", "a;'\"+1"),
            ("a-b=c", "a-b=c"),
        ] {
            assert_eq!(cell([text]), shown);
        }
    }
}
