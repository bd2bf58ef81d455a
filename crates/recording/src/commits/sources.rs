//! Which commits a commit was rewritten from.

use std::collections::{HashMap, HashSet};
use std::iter;

use conduct_events::CommitMarks;
use conduct_git::{ChangedFile, LineSum, ObjectId, Repository};
use conduct_record_model::Digest;

use super::changes::{self, Changes};
use super::history::{Step, StepKind};
use super::known::Known;

/// The longest run of commits that is known again when squashed with no word in the reflog.
const LONGEST_RUN: usize = 250;
/// One commit of fewer lines than this may have been written twice by chance.
const DISTINCT_LINES: usize = 3;

/// A source, or each commit that it could be.
pub(super) type Source = Vec<ObjectId>;

/// Where a copied commit came from.
pub(super) enum Copied {
    /// It adds nothing.
    Same(Source),
    /// It has the author and the subject of this one, and another diff.
    Changed(Source),
}

pub(super) struct Sources<'a> {
    steps: &'a [Step],
    changes: &'a [Option<Changes>],
    known: &'a Known,
    places: HashMap<&'a ObjectId, usize>,
    by_change: HashMap<Digest, Vec<usize>>,
    by_subject: HashMap<&'a str, Vec<usize>>,
    /// The first step that took each commit's place.
    replaced_at: HashMap<&'a ObjectId, usize>,
    /// By what they add up to: the newest step of a run, and its length.
    runs: HashMap<LineSum, Vec<(usize, usize)>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(steps: &'a [Step], changes: &'a [Option<Changes>], known: &'a Known) -> Self {
        let mut this = Self {
            steps,
            changes,
            known,
            places: steps.iter().map(|it| &it.commit.id).zip(0..).collect(),
            by_change: HashMap::new(),
            by_subject: HashMap::new(),
            replaced_at: HashMap::new(),
            runs: HashMap::new(),
        };
        for (place, (step, own)) in steps.iter().zip(changes).enumerate() {
            let Some(own) = own else { continue };
            this.by_change
                .entry(changes::digest(&own.own))
                .or_default()
                .push(place);
            this.by_subject
                .entry(step.commit.subject())
                .or_default()
                .push(place);
            if let Some(old) = step.replaced() {
                this.replaced_at.entry(old).or_insert(place);
            }
            let next = steps.get(place + 1);
            let goes_on = next.is_some_and(|it| it.commit.parents.contains(&step.commit.id));
            let run = this
                .ancestry(place)
                .take(if goes_on { 1 } else { LONGEST_RUN });
            let nets = run.map_while(|it| Some(changes::net(&changes[it].as_ref()?.own)));
            let mut sum = LineSum::default();
            for (net, length) in nets.collect::<Vec<_>>().into_iter().zip(1..) {
                sum = sum + net;
                this.runs.entry(sum).or_default().push((place, length));
            }
        }
        this
    }

    pub(super) fn changes_of(&self, commit: &ObjectId) -> Option<&'a Changes> {
        self.changes[*self.places.get(commit)?].as_ref()
    }

    /// The commit that a pick, or a commit with no reflog, is a copy of.
    pub(super) fn copied(&self, place: usize) -> Option<Copied> {
        let (step, own) = (&self.steps[place], self.changes[place].as_ref()?);
        let marks = &own.marks;
        // On one parent, the same lines in another place are another change.
        let is_copy = |other: &CommitMarks| {
            other.author == marks.author
                && (other.parent != marks.parent || other.patch == marks.patch)
        };
        let is_picked = matches!(step.kind, StepKind::Pick | StepKind::Resolved);
        let has_subject = |it: usize| self.steps[it].commit.subject() == step.commit.subject();
        let same = || self.earlier(place, self.by_change.get(&changes::digest(&own.own)));
        let copies = || same().filter(|(_, it)| is_copy(&it.marks));
        let source = self
            .among(place, copies().filter(|&(it, _)| has_subject(it)))
            .or_else(|| self.among(place, copies()))
            .or_else(|| self.known.marked(marks.change, &step.commit.id, is_copy))
            // `--reset-author` and `--ignore-date` leave only the subject.
            .or_else(|| {
                self.among(
                    place,
                    same().filter(|&(it, _)| is_picked && has_subject(it)),
                )
            })
            // Nor does `git commit` keep that, in the middle of a rebase.
            .or_else(|| self.among(place, same().filter(|_| step.kind == StepKind::Resolved)))
            .or_else(|| self.reported(own, &step.commit.id, true));
        if let Some(source) = source {
            return Some(Copied::Same(source));
        }

        if !is_picked && !step.is_redated() {
            return None;
        }
        let alike = || self.sharing_a_file(place, step.commit.subject(), &own.own);
        let has_title = |other: &CommitMarks| other.title == marks.title;
        let source = self
            .among(place, alike().filter(|(_, it)| has_title(&it.marks)))
            .or_else(|| self.known.marked(marks.title, &step.commit.id, has_title))
            .or_else(|| self.among(place, alike().filter(|_| step.kind == StepKind::Resolved)))
            .or_else(|| self.among(place, self.renamed(place, own)))?;
        let is_within = |it: &ObjectId| self.changes_of(it).is_some_and(|it| is_within(own, it));
        Some(match step.kind {
            StepKind::Pick if source.iter().all(is_within) => Copied::Same(source),
            _ => Copied::Changed(source),
        })
    }

    /// The commit that a rebase folded into another.
    pub(super) fn folded(&self, place: usize) -> Option<Copied> {
        let (step, own) = (&self.steps[place], self.changes[place].as_ref()?);
        let (delta, old) = (own.brought(), step.replaced()?);
        let is_other = |&(it, _): &(usize, _)| self.steps[it].commit.id != *old;
        let singles = self.runs.get(&changes::net(delta)).into_iter().flatten();
        let singles: Vec<_> = singles.filter(|run| run.1 == 1).map(|run| run.0).collect();
        let same = self
            .among(place, self.earlier(place, Some(&singles)).filter(is_other))
            .or_else(|| {
                self.known
                    .marked(own.brought_mark, &step.commit.id, |_| true)
            });
        same.map(Copied::Same).or_else(|| {
            let subject = self.steps[*self.places.get(old)?].commit.subject();
            let subjects = ["fixup", "squash", "amend"].map(|it| format!("{it}! {subject}"));
            let alike = subjects
                .iter()
                .flat_map(|it| self.sharing_a_file(place, it, delta));
            self.among(place, alike).map(Copied::Changed)
        })
    }

    /// The commits of another branch that add up to what a step brought in, as after `merge --squash`.
    /// Unless `is_expected`, there must be enough of them that it is no accident.
    pub(super) fn squashed(
        &self,
        repository: &Repository,
        place: usize,
        is_expected: bool,
        least: usize,
    ) -> Result<Option<Vec<Source>>, conduct_git::Error> {
        let (step, Some(own)) = (&self.steps[place], &self.changes[place]) else {
            return Ok(None);
        };
        let net = changes::net(own.brought());
        let lines: usize = own.brought().iter().map(|it| it.worded_lines).sum();
        let runs = self.runs.get(&net).filter(|_| net != LineSum::default());
        let runs = runs.into_iter().flatten().filter(|&&(tip, length)| {
            let is_distinct = length >= least && (length > 1 || lines >= DISTINCT_LINES);
            tip < place && (is_expected || is_distinct)
        });
        let runs: Vec<_> = runs.collect();
        let Some(&&(tip, length)) = runs.last() else {
            return Ok(None);
        };
        // To make again what the branch has had is new work.
        let own_past: HashSet<_> = self.ancestry(place).collect();
        let id = |place: usize| &self.steps[place].commit.id;
        let is_past =
            |run: &&(usize, _)| own_past.contains(&run.0) || step.replaced() == Some(id(run.0));
        if runs.iter().any(is_past) || repository.range(&step.commit.id, id(tip))?.is_empty() {
            return Ok(None);
        }
        let run = self.ancestry(tip).take(length);
        Ok(Some(run.map(|it| vec![id(it).clone()]).collect()))
    }

    /// The commits that were reported with this one's patch id. Unless it `is_a_copy`, one that was
    /// made in this clone is another commit with the same diff.
    pub(super) fn reported(&self, own: &Changes, id: &ObjectId, is_a_copy: bool) -> Option<Source> {
        let found = self.known.reported_with(own.marks.patch?);
        let found = found.filter(|it| *it != id && (is_a_copy || !self.places.contains_key(it)));
        Some(found.cloned().collect::<Vec<_>>()).filter(|it| !it.is_empty())
    }

    /// A step, its parent's, and so on while there is one.
    fn ancestry(&self, place: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(place), |&it| {
            self.places
                .get(self.steps[it].commit.parents.first()?)
                .copied()
        })
    }

    /// Those of `places` that came before a step. Within one second, two reflogs have no order.
    fn earlier(
        &self,
        place: usize,
        places: Option<&Vec<usize>>,
    ) -> impl Iterator<Item = (usize, &'a Changes)> {
        let step = &self.steps[place];
        let places = places.into_iter().flatten().filter(move |&&it| {
            let other = &self.steps[it];
            let is_unordered = other.second == step.second && other.worktree != step.worktree;
            it < place || (is_unordered && step.kind != StepKind::Unlogged)
        });
        places.filter_map(|&it| Some((it, self.changes[it].as_ref()?)))
    }

    fn sharing_a_file(
        &self,
        place: usize,
        subject: &str,
        files: &[ChangedFile],
    ) -> impl Iterator<Item = (usize, &'a Changes)> {
        let earlier = self.earlier(place, self.by_subject.get(subject));
        earlier.filter(|(_, other)| files.iter().any(|it| other.file(&it.path).is_some()))
    }

    /// The commits of which a pick may be the copy, if the base has renamed each of their files.
    fn renamed(&self, place: usize, own: &Changes) -> impl Iterator<Item = (usize, &'a Changes)> {
        let step = &self.steps[place];
        let earlier = self.earlier(place, self.by_subject.get(step.commit.subject()));
        earlier.filter(|(_, it)| step.kind == StepKind::Pick && it.marks.title == own.marks.title)
    }

    /// The candidates as one source, without those that had been amended away if there are others.
    fn among(
        &self,
        place: usize,
        candidates: impl Iterator<Item = (usize, &'a Changes)>,
    ) -> Option<Source> {
        let ids = candidates.map(|(it, _)| self.steps[it].commit.id.clone());
        let is_gone = |id: &ObjectId| self.replaced_at.get(id).is_some_and(|&at| at < place);
        let (gone, live): (Vec<_>, Vec<_>) = ids.partition(is_gone);
        [live, gone].into_iter().find(|it| !it.is_empty())
    }
}

/// A clean pick leaves out the files that the base already has, and follows those that it renamed.
fn is_within(copy: &Changes, source: &Changes) -> bool {
    copy.own.iter().all(|file| match source.file(&file.path) {
        Some(same) => (same.removed, same.added) == (file.removed, file.added),
        None => source.own.iter().any(|other| {
            copy.file(&other.path).is_none() && other.worded_lines == file.worded_lines
        }),
    })
}
