//! What the ledger already holds about some commits.

use std::collections::{BTreeSet, HashMap};

use conduct_events::{Behind, CommitMarks, ReportedCommit};
use conduct_git::{ObjectId, Repository};
use conduct_ledger::{Backing, Ledger, WantedEvidence};
use conduct_record_model::Digest;

use super::changes::Changes;
use super::history::{Step, StepKind};

#[derive(Default)]
pub(super) struct Known {
    backings: HashMap<ObjectId, Backing>,
    /// Commits by their change and by their title.
    marked: HashMap<Digest, HashMap<ObjectId, CommitMarks>>,
    /// The commits that were reported in this clone, by patch id.
    reported: HashMap<Digest, BTreeSet<ObjectId>>,
}

impl Known {
    /// Everything that bears on these steps: on their commits, and on what they may be copies of.
    pub(super) fn load(
        ledger: &Ledger,
        repository: &Repository,
        steps: &[Step],
        changes: &[Option<Changes>],
    ) -> Result<Self, conduct_ledger::Error> {
        let (mut marks, mut patches) = (Vec::new(), Vec::new());
        for (step, own) in steps.iter().zip(changes) {
            let Some(own) = own else { continue };
            patches.extend(own.marks.patch);
            match step.kind {
                StepKind::Fresh | StepKind::Revert | StepKind::Amend(_) | StepKind::Merge => {}
                StepKind::Fold(_) => marks.push(own.brought_mark),
                _ => marks.extend([own.marks.change, own.marks.title]),
            }
        }

        let mut known = Self::default();
        let mut ids: BTreeSet<_> = steps.iter().map(|it| it.commit.id.clone()).collect();
        ids.extend(steps.iter().filter_map(Step::replaced).cloned());
        for found in ledger.evidence::<Behind>(WantedEvidence::Matching(&marks))? {
            let Behind { sha, marks, .. } = found.evidence;
            let Some(id) = ObjectId::parse(sha.as_str()) else {
                continue;
            };
            for digest in [marks.change, marks.title] {
                let marked = known.marked.entry(digest).or_default();
                marked.insert(id.clone(), marks.clone());
            }
            ids.insert(id);
        }
        // A report has no author, so only its repository tells a copy from a coincidence.
        let here = repository.identity().parse().ok();
        for found in ledger.evidence::<ReportedCommit>(WantedEvidence::Matching(&patches))? {
            let ReportedCommit {
                repository,
                sha,
                patch_id,
            } = found.evidence;
            if let (Some(id), Some(patch)) = (ObjectId::parse(sha.as_str()), patch_id)
                && repository == here
            {
                known.reported.entry(patch).or_default().insert(id.clone());
                ids.insert(id);
            }
        }
        let backings = ledger
            .backings(ids.iter().map(ObjectId::as_str))?
            .into_iter();
        let backings = backings.filter_map(|(sha, it)| Some((ObjectId::parse(sha.as_str())?, it)));
        known.backings = backings.collect();
        Ok(known)
    }

    pub(super) fn backing(&self, commit: &ObjectId) -> Option<&Backing> {
        self.backings.get(commit)
    }

    /// The commits other than `own` that have this change or title, and whose marks fit.
    pub(super) fn marked(
        &self,
        digest: Digest,
        own: &ObjectId,
        fits: impl Fn(&CommitMarks) -> bool,
    ) -> Option<Vec<ObjectId>> {
        let found = self.marked.get(&digest)?.iter();
        let found = found.filter(|(id, marks)| *id != own && fits(marks));
        Some(found.map(|(id, _)| id.clone()).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    }

    pub(super) fn reported_with(&self, patch: Digest) -> impl Iterator<Item = &ObjectId> {
        self.reported.get(&patch).into_iter().flatten()
    }
}
