//! `conduct show`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use conduct_record_model::{Commit, Digest, PrCost, Shaped, StatementType, Time};
use conduct_render::{Style, problems, records, verdict};
use conduct_verifier::{
    Report, VerificationResult, Verified, VerifiedConversation, VerifiedStatement,
};
use serde::Serialize;

use crate::status::Status;
use crate::trust::TrustArgs;
use crate::{clock, input, mistaken, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A bundle or statement, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    trust: TrustArgs,
    /// Print Markdown
    #[arg(long)]
    markdown: bool,
    /// Print JSON: the result of `conduct verify --json`, and what a valid file says
    #[arg(long, conflicts_with = "markdown")]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let trust = args.trust.load()?;
    output::note(&trust.origin);
    let style = if args.markdown {
        Style::Markdown
    } else {
        Style::Text
    };
    input::with_text(&args.file, args.trust.max_bytes, |text| {
        let report = trust.verifier.verify(text);
        let report = report.map_err(|error| mistaken::file(error, text));
        let report = report.with_context(|| format!("cannot check {}", input::name(&args.file)))?;
        if args.json {
            output::print_json(&ShownFile::new(&report, &clock::now()?))?;
            return Ok(if report.is_valid() {
                Status::Success
            } else {
                Status::Negative
            });
        }
        if let Some(verified) = report.verified() {
            output::print(records(verified, style))?;
            return Ok(Status::Success);
        }
        output::print(format_args!(
            "This does not verify, so nothing in it is shown.\n\n{}\n{}\n",
            problems(&report, style),
            verdict(&report)
        ))?;
        Ok(Status::Negative)
    })
}

/// The lists are empty unless the file is valid.
#[derive(Serialize)]
struct ShownFile<'r> {
    #[serde(flatten)]
    result: VerificationResult<'r>,
    keys: Vec<ShownKey<'r>>,
    pull_requests: Vec<ShownPullRequest<'r>>,
    conversations: Vec<VerifiedConversation<'r>>,
}

#[derive(Serialize)]
struct ShownKey<'r> {
    kid: &'r str,
    name: Option<&'r str>,
    closed: bool,
}

#[derive(Serialize)]
struct ShownPullRequest<'r> {
    digest: Digest,
    signing_key_id: &'r str,
    head_sha: Option<&'r str>,
    commits: Option<Vec<Commit>>,
    cost: Option<PrCost>,
    conduct_digests: Vec<Digest>,
}

impl<'r> ShownFile<'r> {
    fn new(report: &'r Report<'r>, now: &'r Time) -> Self {
        let (verified, keys) = (report.verified(), report.keys());
        let statements = || verified.into_iter().flat_map(Verified::statements);
        let kids: BTreeSet<_> = statements()
            .map(VerifiedStatement::signing_key_id)
            .collect();
        let key = |kid| ShownKey {
            kid,
            name: keys.name(kid),
            closed: keys.is_closed(kid),
        };
        let pr_records = statements().filter(|it| it.typ() == StatementType::PrRecord);
        Self {
            result: report.result(now),
            keys: kids.into_iter().map(key).collect(),
            pull_requests: pr_records.map(ShownPullRequest::new).collect(),
            conversations: verified.map(Verified::conversations).unwrap_or_default(),
        }
    }
}

impl<'r> ShownPullRequest<'r> {
    fn new(record: VerifiedStatement<'r>) -> Self {
        let json = record.json();
        Self {
            digest: record.digest(),
            signing_key_id: record.signing_key_id(),
            head_sha: json.get_str("head_sha"),
            commits: json.get("commits").and_then(|it| Shaped::decode(it).ok()),
            cost: json.get("cost").and_then(|it| Shaped::decode(it).ok()),
            conduct_digests: record.conduct_digests().collect(),
        }
    }
}
