//! The report for people: what to review, then a table of substrates, then the totals.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use conduct_render::{counted, escape};

use super::cause::{Code, Status};
use super::findings::{Conversation, Finding, Gap, Report, Review};
use crate::watchlist::Hit;

const HEADER: [&str; 7] = [
    "STATUS",
    "CALLS",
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
        let is_alike = |a: &Gap, b: &Gap| {
            (a.status, &a.cause, &a.lockfile_matches) == (b.status, &b.cause, &b.lockfile_matches)
        };
        for gaps in self.gaps.chunk_by(is_alike) {
            write_gaps(f, gaps)?;
        }
        write_table(f, self)?;
        writeln!(f)?;
        write_pull_requests(f, self)?;
        let summary = self.summary;
        write!(
            f,
            "calls: {} affected, {} unknown",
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

/// Gaps that are in one group for the same reasons.
fn write_gaps(f: &mut Formatter<'_>, gaps: &[Gap]) -> fmt::Result {
    let Some(first) = gaps.first() else {
        return Ok(());
    };
    writeln!(
        f,
        "{}: {}",
        label(first.status),
        escape::message(&first.cause.message)
    )?;
    let hits = first.lockfile_matches.iter();
    write_field(
        f,
        "package",
        hits.map(|hit| describe(hit, "in the lockfile")),
    )?;
    for gap in gaps {
        if let Some(conversation) = &gap.conversation {
            write_conversation(f, conversation, gap.checkpoints)?;
        }
    }
    writeln!(f)
}

fn write_conversation(
    f: &mut Formatter<'_>,
    conversation: &Conversation,
    calls: u64,
) -> fmt::Result {
    let name = conversation.name().unwrap_or("unknown");
    write_field(
        f,
        "conversation",
        [format!("{name}, {}", counted(calls, "call"))],
    )?;
    write_field(f, "  owner", &conversation.owner)?;
    write_field(f, "  lockfile", &conversation.evidence)?;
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
    let gaps = [Status::Affected, Status::Unknown]
        .into_iter()
        .filter_map(|status| {
            let gaps = report.gaps.iter().filter(|gap| gap.status == status);
            let calls = gaps
                .map(|gap| gap.checkpoints)
                .reduce(u64::saturating_add)?;
            Some(HEADER.map(|column| match column {
                "STATUS" => label(status).to_owned(),
                "CALLS" => calls.to_string(),
                _ => "?".to_owned(),
            }))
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

/// Those that are affected, then those that may be.
fn write_pull_requests(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let named = |wanted: &dyn Fn(&Review) -> bool| {
        let reviews = report.pull_requests.iter().filter(|it| wanted(it));
        let names = reviews.map(|it| escape::message(&it.pull_request.to_string()).to_string());
        names.collect::<Vec<_>>()
    };
    let affected = report
        .substrates
        .iter()
        .filter(|it| it.status == Status::Affected);
    let shares = affected.flat_map(|finding| finding.conversations.iter().flatten());
    let unlinked = shares.filter(|share| share.conversation.pull_requests.is_none());
    let unlinked: BTreeSet<_> = unlinked.map(|share| share.conversation.name()).collect();
    let count = counted(unlinked.len() as u64, "conversation");
    let mut to_review = named(&|it| it.status == Status::Affected);
    to_review.extend((!unlinked.is_empty()).then(|| format!("unknown for {count}")));
    let has = |it: &Review, code| it.causes.iter().any(|cause| cause.cause == code);
    let by_history = |it: &Review| has(it, Code::BaseMatches) || has(it, Code::HistoryOnly);
    for (heading, names) in [
        ("to review", to_review),
        (
            "built on a commit that matches",
            named(&|it| has(it, Code::BaseMatches)),
        ),
        (
            "known only by their commits",
            named(&|it| has(it, Code::HistoryOnly)),
        ),
        (
            "that are unknown",
            named(&|it| it.status == Status::Unknown && !by_history(it)),
        ),
    ] {
        if !names.is_empty() {
            writeln!(f, "pull requests {heading}: {}", names.join(", "))?;
        }
    }
    Ok(())
}

fn label(status: Status) -> &'static str {
    match status {
        Status::NoMatch => "no match",
        other => other.as_str(),
    }
}
