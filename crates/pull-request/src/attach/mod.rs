//! Signing a pull request's bundle, and committing it.

mod binding;
mod error;
mod share;
mod summary;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;

use conduct_git::ObjectId;
use conduct_ledger::{Claim, Ledger};
use conduct_record_model::json::Document;
use conduct_record_model::parts::LineageCost;
use conduct_record_model::{Commit, Cost, Id, KeySet, Problem, ShapeError, Shaped};
use conduct_render::verdict;
use conduct_signer::{Signed, Signer, bundle};
use conduct_verifier::Verifier;
use jiff::Timestamp;

pub use self::binding::{BindOptions, Bindings};
pub use self::error::AttachError;
use self::share::Timeline;
use crate::PullRequest;

/// A pull request's signed bundle, which is known to verify.
#[derive(Debug)]
pub struct Attachment<'a> {
    pull_request: &'a PullRequest<'a>,
    signed_head: &'a ObjectId,
    bundle: String,
    contents: String,
    base_has_keys: bool,
}

impl<'a> Bindings<'a> {
    /// Brings each conversation's record up to date, and signs the PR record that names them.
    ///
    /// The bundle must verify under the base branch's key set or, without one, under `own_keys`.
    pub fn sign(
        &self,
        ledger: &mut Ledger,
        signer: &Signer,
        own_keys: &KeySet,
    ) -> Result<Attachment<'a>, AttachError> {
        self.require_some()?;
        if !self.lost.is_empty() {
            let lineages = self.lost.clone();
            return Err(AttachError::WouldDrop { lineages });
        }
        let pull_request = self.pull_request;
        let trusted = pull_request.trusted_keys()?;
        let key = signer.key_id();
        if trusted
            .as_ref()
            .is_some_and(|it| it.is_closed(key.as_str()))
        {
            return Err(AttachError::ClosedKey(key.clone()));
        }

        let mut parts = self.build(ledger, signer)?;
        let carried = self.carried.iter();
        parts.extend(carried.map(|it| (it.lineage.clone(), it.record.clone(), it.share.clone())));
        // Whoever attaches next then makes the same bundle.
        parts.sort_by(|a, b| a.0.cmp(&b.0));
        let (records, shares): (Vec<_>, Vec<_>) = parts.into_iter().map(|it| (it.1, it.2)).unzip();
        let cost = share::total(shares.into_iter().flatten().collect())?;
        let pr_record = signer.pr_record(&records, self.commits()?, Some(cost))?;
        let bundle = bundle(records.iter().chain([&pr_record]))? + "\n";

        let report = Verifier::new(trusted.as_ref().unwrap_or(own_keys)).verify(&bundle);
        let report = report.map_err(AttachError::PastLimits)?;
        let Some(verified) = report.verified() else {
            let verdict = verdict(&report).to_string();
            return Err(match trusted {
                Some(_) => AttachError::Untrusted { verdict },
                None => AttachError::Unverifiable { verdict },
            });
        };
        let contents = summary::contents(verified).to_string();
        Ok(Attachment {
            pull_request,
            signed_head: &pull_request.work.last().ok_or(AttachError::NoCommits)?.id,
            bundle,
            contents,
            base_has_keys: trusted.is_some(),
        })
    }

    /// The record of each of the ledger's conversations, and its share.
    fn build(
        &self,
        ledger: &mut Ledger,
        signer: &Signer,
    ) -> Result<Vec<(Id, Signed, Option<LineageCost>)>, AttachError> {
        let lineages = Vec::from_iter(self.own_conversations());
        let builds = ledger.build_all(&lineages, signer, Timestamp::now())?;
        let mut claims = HashMap::<Id, Vec<Claim>>::new();
        for claim in ledger.claims_of(&lineages)? {
            claims.entry(claim.lineage.clone()).or_default().push(claim);
        }
        let here = self.ties.iter().flat_map(|tie| tie.backing.claims());
        let here: HashSet<_> = here.map(|it| (&it.lineage, &it.origin)).collect();

        let mut parts = Vec::new();
        for (lineage, build) in lineages.iter().zip(builds) {
            let record = build?.to_signed()?;
            let mut claims = claims.remove(lineage).unwrap_or_default();
            claims.sort_by(|a, b| (a.at, &a.origin).cmp(&(b.at, &b.origin)));
            let is_here = |claim: &Claim| here.contains(&(lineage, &claim.origin));
            let mut timeline = Timeline {
                commits: claims.iter().map(|it| (it.at, is_here(it))).collect(),
                bound: self
                    .ties
                    .iter()
                    .filter(|it| it.is_bound() && it.has(lineage))
                    .count(),
            };
            let calls = ledger.billed_calls(lineage)?;
            if !claims.iter().any(is_here) {
                timeline.take_the_rest(&calls);
            }
            let share = share::of(lineage, timeline, &calls, &cost(&record)?)?;
            parts.push((lineage.clone(), record, Some(share)));
        }
        Ok(parts)
    }

    fn commits(&self) -> Result<Vec<Commit>, ShapeError> {
        let commits = self.pull_request.work.iter().zip(&self.ties);
        let commits = commits.map(|(commit, tie)| {
            Ok(Commit {
                sha: commit.id.as_str().parse()?,
                bound: self.is_bound(commit, tie),
            })
        });
        commits.collect()
    }
}

fn cost(record: &Signed) -> Result<Cost, ShapeError> {
    let document = Document::parse(record.json()).ok();
    let cost = document.as_ref().and_then(|it| it.root().get("cost"));
    Cost::decode(cost.ok_or(Problem::MustBe("a conduct record with a cost"))?)
}

impl Attachment<'_> {
    /// The file's text.
    pub fn bundle(&self) -> &str {
        &self.bundle
    }

    /// What the bundle would publish, as text for a terminal.
    pub fn contents(&self) -> &str {
        &self.contents
    }

    /// Whether the base branch has a key set, without which no check can pass.
    pub fn base_has_keys(&self) -> bool {
        self.base_has_keys
    }

    /// Commits the bundle on top of `HEAD`, and gives the commit; none if it is there already.
    ///
    /// Once `interrupted` is set, it stops and leaves the index and the worktree as they were.
    pub fn commit(
        &self,
        skip_ci: bool,
        interrupted: &AtomicBool,
    ) -> Result<Option<ObjectId>, AttachError> {
        let pull_request = self.pull_request;
        let earlier = pull_request.committed_bundle()?;
        if earlier.is_some_and(|it| it.bytes == self.bundle.as_bytes()) {
            return Ok(None);
        }
        let (path, head) = (pull_request.bundle_path(), self.signed_head);
        let of = pull_request
            .number()
            .map(|it| format!(" of pull request {it}"));
        let of = of.unwrap_or_default();
        let skip_ci = if skip_ci { " [skip ci]" } else { "" };
        let message = format!(
            "Attach the conduct record{of}{skip_ci}\n\n\
             Mnemom-Record-Bundle: {path}\n\
             Mnemom-Pre-Bundle-Head: {head}\n"
        );
        let (parent, bytes) = (&pull_request.range.head, self.bundle.as_bytes());
        let repository = pull_request.repository;
        Ok(Some(repository.commit_file(
            parent,
            path,
            bytes,
            &message,
            interrupted,
        )?))
    }
}
