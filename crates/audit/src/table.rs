//! The report for people: what to review, then a table of substrates, then the totals.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use conduct_render::{counted, escape};

use crate::Hit;
use crate::report::{Conversation, Finding, Gap, Report, Status};

const HEADER: [&str; 7] = [
    "STATUS",
    "CHECKPOINTS",
    "FIRST SEEN",
    "LAST SEEN",
    "MODEL",
    "SDK",
    "LOCKFILE",
];

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for finding in &self.substrates {
            write_finding(f, finding)?;
        }
        for gap in &self.gaps {
            write_gap(f, gap)?;
        }
        write_table(f, self)?;
        writeln!(f)?;
        write_pull_requests(f, &self.substrates)?;
        let summary = self.summary;
        write!(
            f,
            "checkpoints: {} affected, {} unknown",
            summary.affected, summary.unknown
        )?;
        if self.status == Status::Unknown && summary.unknown == 0 {
            f.write_str(" (and some that cannot be counted)")?;
        }
        write!(f, ", {} no match", summary.no_match)?;
        if self.not_selected > 0 {
            write!(f, ", {} not selected", self.not_selected)?;
        }
        writeln!(f)
    }
}

fn write_finding(f: &mut Formatter<'_>, finding: &Finding) -> fmt::Result {
    let Some(shares) = &finding.conversations else {
        return Ok(());
    };
    let substrate = finding.fingerprint.to_string();
    writeln!(
        f,
        "{}: {}",
        label(finding.status),
        escape::message(&substrate)
    )?;
    let in_sdk = finding
        .sdk_matches
        .iter()
        .map(|hit| describe(hit, "as the SDK"));
    let in_lockfile = finding
        .lockfile_matches
        .iter()
        .map(|hit| describe(hit, "in the lockfile"));
    write_field(f, "package", in_sdk.chain(in_lockfile))?;
    let heading = if finding.status == Status::Unknown {
        "cause"
    } else {
        "also unknown"
    };
    write_field(
        f,
        heading,
        finding.causes.iter().map(|cause| &cause.message),
    )?;
    write_field(
        f,
        "lockfile",
        finding.lockfile.iter().flat_map(|places| places.iter()),
    )?;
    for share in shares {
        write_conversation(f, &share.conversation, share.checkpoints)?;
    }
    writeln!(f)
}

fn describe(hit: &Hit, how: &str) -> String {
    match &hit.advisory {
        Some(advisory) => format!("{hit} {how} ({advisory})"),
        None => format!("{hit} {how}"),
    }
}

fn write_gap(f: &mut Formatter<'_>, gap: &Gap) -> fmt::Result {
    writeln!(f, "unknown: {}", escape::message(&gap.cause.message))?;
    if let Some(conversation) = &gap.conversation {
        write_conversation(f, conversation, gap.checkpoints)?;
    }
    writeln!(f)
}

fn write_conversation(
    f: &mut Formatter<'_>,
    conversation: &Conversation,
    checkpoints: u64,
) -> fmt::Result {
    let name = conversation.name().unwrap_or("unknown");
    write_field(
        f,
        "conversation",
        [format!("{name}, {}", counted(checkpoints, "checkpoint"))],
    )?;
    write_list(f, "  records", conversation.record_digests.as_deref())?;
    write_list(f, "  commits", conversation.commits.as_deref())?;
    write_list(f, "  pull requests", conversation.pull_requests.as_deref())
}

fn write_list(f: &mut Formatter<'_>, name: &str, values: Option<&[impl Display]>) -> fmt::Result {
    match values {
        Some(values) => write_field(f, name, values),
        None => write_field(f, name, ["unknown"]),
    }
}

/// One value a line, with the name before the first.
fn write_field(
    f: &mut Formatter<'_>,
    mut name: &str,
    values: impl IntoIterator<Item: Display>,
) -> fmt::Result {
    for value in values {
        writeln!(f, "  {name:17}{}", escape::message(&value.to_string()))?;
        name = "";
    }
    Ok(())
}

fn write_table(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let absent = || "-".to_owned();
    let findings = report.substrates.iter().map(|finding| {
        let parts = &finding.fingerprint;
        [
            label(finding.status).to_owned(),
            finding.checkpoints.to_string(),
            format!("{:#}", finding.first_seen),
            format!("{:#}", finding.last_seen),
            format!("{}:{}", parts.provider, parts.model),
            parts.sdk.as_ref().map_or_else(absent, ToString::to_string),
            parts
                .lockfile_hash
                .map_or_else(absent, |hash| format!("{:.12}", hash.to_string())),
        ]
        .map(|cell| escape::message(&cell).to_string())
    });
    let elsewhere = report
        .gaps
        .iter()
        .map(|gap| gap.checkpoints)
        .reduce(u64::saturating_add);
    let gaps = elsewhere.map(|checkpoints| {
        HEADER.map(|column| match column {
            "STATUS" => label(Status::Unknown).to_owned(),
            "CHECKPOINTS" => checkpoints.to_string(),
            _ => "?".to_owned(),
        })
    });
    let rows: Vec<_> = [HEADER.map(String::from)]
        .into_iter()
        .chain(findings)
        .chain(gaps)
        .collect();
    let widths: [_; 7] = std::array::from_fn(|i| rows.iter().fold(0, |w, row| row[i].len().max(w)));
    for [cells @ .., last] in &rows {
        for (cell, width) in cells.iter().zip(widths) {
            write!(f, "{cell:width$}  ")?;
        }
        writeln!(f, "{last}")?;
    }
    Ok(())
}

/// Those of the affected conversations.
fn write_pull_requests(f: &mut Formatter<'_>, findings: &[Finding]) -> fmt::Result {
    let affected = findings
        .iter()
        .filter(|finding| finding.status == Status::Affected);
    let (mut known, mut unlinked) = (BTreeSet::new(), BTreeSet::new());
    for share in affected.flat_map(|finding| finding.conversations.iter().flatten()) {
        match &share.conversation.pull_requests {
            Some(pull_requests) => known.extend(pull_requests),
            None => drop(unlinked.insert(share.conversation.name())),
        }
    }
    let known = known
        .iter()
        .map(|pr| escape::message(&pr.to_string()).to_string());
    let count = counted(unlinked.len() as u64, "conversation");
    let unlinked = (!unlinked.is_empty()).then(|| format!("unknown for {count}"));
    let parts: Vec<_> = known.chain(unlinked).collect();
    if parts.is_empty() {
        return Ok(());
    }
    writeln!(f, "pull requests to review: {}", parts.join(", "))
}

fn label(status: Status) -> &'static str {
    match status {
        Status::NoMatch => "no match",
        other => other.as_str(),
    }
}
