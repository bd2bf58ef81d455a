//! Signing a pull request's bundle, and committing it.

use std::collections::{BTreeMap, BTreeSet};

use conduct_git::ObjectId;
use conduct_ledger::Ledger;
use conduct_record_model::json::Document;
use conduct_record_model::{Commit, Cost, Id, KeySet, Problem, ShapeError, Shaped};
use conduct_render::verdict;
use conduct_signer::{Signed, Signer, bundle};
use conduct_verifier::Verifier;
use jiff::Timestamp;

use crate::share::{self, Timeline};
use crate::{AttachError, Bindings, PullRequest, summary};

/// A pull request's signed bundle, which is known to verify.
#[derive(Debug)]
pub struct Attachment<'a> {
    pull_request: &'a PullRequest<'a>,
    signed_head: &'a ObjectId,
    bundle: String,
    contents: String,
}

/// How to commit a bundle.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommitOptions {
    /// Drop the conversations that someone else attached.
    pub replace: bool,
    /// Put `[skip ci]` in the message.
    pub skip_ci: bool,
}

impl<'a> Bindings<'a> {
    /// Brings each bound conversation's record up to date, and signs the PR record that names them.
    ///
    /// The bundle must verify under the base branch's key set or, without one, under `own_keys`.
    pub fn sign(
        &self,
        ledger: &mut Ledger,
        signer: &Signer,
        own_keys: &KeySet,
    ) -> Result<Attachment<'a>, AttachError> {
        self.require_bound()?;
        let (mut records, mut shares) = (Vec::new(), Vec::new());
        let timelines = self.timelines();
        let lineages: Vec<_> = timelines.keys().copied().cloned().collect();
        let builds = ledger.build_all(&lineages, signer, Timestamp::now())?;
        for ((lineage, timeline), build) in timelines.into_iter().zip(builds) {
            let record = build?.to_signed()?;
            let calls = ledger.billed_calls(lineage)?;
            shares.push(share::of(lineage, timeline, &calls, &cost(&record)?)?);
            records.push(record);
        }
        let pr_record = signer.pr_record(&records, self.commits()?, Some(share::total(shares)?))?;
        let bundle = bundle(records.iter().chain([&pr_record]))? + "\n";

        let pull_request = self.pull_request;
        let trusted = pull_request.trusted_keys()?;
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
        })
    }

    /// Fails unless there is something to attach.
    pub fn require_bound(&self) -> Result<(), AttachError> {
        if self.ties.is_empty() {
            return Err(AttachError::NoCommits);
        }
        let any = self.ties.iter().any(Result::is_ok);
        any.then_some(()).ok_or(AttachError::NothingBinds)
    }

    /// The timeline of each bound conversation.
    fn timelines(&self) -> BTreeMap<&Id, Timeline> {
        let mut timelines = BTreeMap::<_, Timeline>::new();
        let mut ours = BTreeSet::<usize>::new();
        for tie in self.ties.iter().flatten() {
            ours.extend(&tie.entries);
            for lineage in self.lineages(tie) {
                timelines.entry(lineage).or_default().bound += 1;
            }
        }
        for (place, entry) in self.index.iter().enumerate() {
            if let Some(timeline) = timelines.get_mut(&entry.lineage) {
                timeline.commits.push((entry.at, ours.contains(&place)));
            }
        }
        timelines
    }

    fn commits(&self) -> Result<Vec<Commit>, ShapeError> {
        let commits = self.pull_request.work.iter().zip(&self.ties);
        let commits = commits.map(|(commit, binding)| {
            Ok(Commit {
                sha: commit.id.as_str().parse()?,
                bound: binding.is_ok(),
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

    /// Commits the bundle on top of `HEAD`, and gives the commit; none if it is there already.
    pub fn commit(
        &self,
        ledger: &Ledger,
        options: CommitOptions,
    ) -> Result<Option<ObjectId>, AttachError> {
        let pull_request = self.pull_request;
        if let Some(earlier) = pull_request.committed_bundle()? {
            if earlier.bytes == self.bundle.as_bytes() {
                return Ok(None);
            }
            if !options.replace {
                require_own(earlier.claimed_lineages(), ledger)?;
            }
        }
        let (path, head) = (pull_request.bundle_path(), self.signed_head);
        let of = pull_request
            .number()
            .map(|it| format!(" of pull request {it}"));
        let of = of.unwrap_or_default();
        let skip_ci = if options.skip_ci { " [skip ci]" } else { "" };
        let message = format!(
            "Attach the conduct record{of}{skip_ci}\n\n\
             Mnemom-Record-Bundle: {path}\n\
             Mnemom-Pre-Bundle-Head: {head}\n"
        );
        let (repository, bytes) = (pull_request.repository, self.bundle.as_bytes());
        let commit = repository.commit_file(
            &pull_request.range.head,
            path,
            bytes,
            &message,
            &false.into(),
        )?;
        Ok(Some(commit))
    }
}

/// A conversation that the ledger built may be dropped, since it can be attached again. Its
/// lineage key alone does not show that: two people can give their conversations one name.
fn require_own(attached: Vec<(Id, Id)>, ledger: &Ledger) -> Result<(), AttachError> {
    let mut lineages = BTreeSet::new();
    for (lineage, key_id) in attached {
        let builds = ledger.builds(&lineage)?;
        if !builds.iter().any(|build| *build.key_id() == key_id) {
            lineages.insert(lineage);
        }
    }
    if lineages.is_empty() {
        Ok(())
    } else {
        Err(AttachError::WouldDrop { lineages })
    }
}
