//! Which conversation's command made each commit.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use conduct_agent_log::{Work, WorkKind};
use conduct_git::Repository;
use jiff::{SignedDuration, Timestamp};

use super::command::{Fit, Hints, Verb};
use super::history::{Step, StepKind};
use super::places::Places;
use crate::destinations;

/// How long, in seconds, a command with no known end may take to commit: one that gives the message,
/// and one that does not.
const OPEN_WITH_MESSAGE: i64 = 3600;
const OPEN_WITHOUT: i64 = 120;

/// How far the clock that stamps files may be behind.
const FILE_CLOCK_LAG: SignedDuration = SignedDuration::from_millis(5);

/// A command that has to do with commits.
pub(super) struct GitCommand<'a> {
    pub work: &'a Work,
    hints: Hints<'a>,
    ids: &'a [String],
    is_detached: bool,
    failed: bool,
}

/// The command that made a commit.
#[derive(Clone, Copy)]
pub(super) struct Maker<'a> {
    pub work: &'a Work,
    pub is_named: bool,
    /// Whether its conversation had just brought in the changes of other commits.
    pub copied: bool,
}

impl<'a> GitCommand<'a> {
    pub(super) fn of(work: &'a Work) -> Option<Self> {
        let WorkKind::Command {
            text,
            commit_ids,
            failed,
        } = &work.kind
        else {
            return None;
        };
        let hints = Hints::of(text);
        let matters = hints.may_commit() || hints.copies || hints.discards;
        (matters || !commit_ids.is_empty()).then(|| Self {
            work,
            is_detached: hints.is_detached(),
            hints,
            ids: commit_ids,
            failed: *failed,
        })
    }

    /// The ids that its log has, unconfirmed.
    pub(super) fn ids(&self) -> &'a [String] {
        self.ids
    }

    /// Whether its own words have git make a commit.
    pub(super) fn runs_git(&self) -> bool {
        self.hints.may_commit()
    }

    pub(super) fn may_commit(&self) -> bool {
        self.hints.may_commit() || !self.ids.is_empty()
    }

    /// Whether it gave this subject to a commit, and was running at that second.
    pub(super) fn spelled_out(&self, subject: &str, second: i64) -> bool {
        self.span(Fit::Unspelled).contains(&second)
            && self.hints.fit(&[Verb::Commit], subject) == Some(Fit::Spelled)
    }

    /// Whether it was throwing changes away at that second.
    pub(super) fn discards_at(&self, second: i64) -> bool {
        self.hints.discards && self.span(Fit::Unspelled).contains(&second)
    }

    /// Where it began, and each folder that it names.
    pub(super) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let named = destinations::moves(self.work)
            .into_iter()
            .map(|it| it.folder);
        self.work.folder.clone().into_iter().chain(named)
    }

    /// The seconds in which it could have committed.
    fn span(&self, fit: Fit) -> RangeInclusive<i64> {
        let start = self.work.started.as_second();
        let end = self.work.ended.map(Timestamp::as_second);
        start..=match end {
            _ if fit > Fit::Unspelled && (end.is_none() || self.is_detached) => {
                end.unwrap_or(start) + OPEN_WITH_MESSAGE
            }
            Some(end) => end,
            None => start + OPEN_WITHOUT,
        }
    }

    /// Whether it was certainly not running at a step's moment. Some logs have whole seconds only.
    fn missed(&self, step: &Step, repository: &Repository) -> bool {
        let Some(moment) = step.moment(repository) else {
            return false;
        };
        let is_over = |end: Timestamp| end.subsec_nanosecond() > 0 && end < moment;
        self.work.started.duration_since(moment) > FILE_CLOCK_LAG
            || self.work.ended.is_some_and(is_over)
    }

    fn fit(&self, step: &Step, repository: &Repository, places: &Places) -> Option<Fit> {
        let verbs: &[Verb] = match step.kind {
            StepKind::Fresh => &[Verb::Commit],
            StepKind::Unlogged if !step.is_redated() && !self.hints.may_rewrite() => {
                &[Verb::Commit, Verb::Revert]
            }
            StepKind::Revert => &[Verb::Revert],
            StepKind::Amend(_) => &[Verb::Amend, Verb::Continue],
            StepKind::Resolved | StepKind::Merge => &[Verb::Continue, Verb::Commit],
            StepKind::Unlogged | StepKind::Fold(_) | StepKind::Pick | StepKind::Foreign => {
                return None;
            }
        };
        let ran = |fit| self.span(fit).contains(&step.second);
        let by_words = || self.hints.fit(verbs, step.commit.subject());
        let id = step.commit.id.as_str();
        let is_here = |folder: &PathBuf| places.is_in(folder, step.worktree.as_deref());
        if self.ids.iter().any(|it| is_start_of(it, id)) {
            // A script may commit, and a clock may be wrong. But any program can print an id.
            let commits_here =
                || self.hints.may_commit() && self.folders().any(|it| is_here(&it) == Some(true));
            let is_its_own = by_words().is_some()
                || (!self.hints.may_quote() && (ran(Fit::Unspelled) || commits_here()));
            return is_its_own.then_some(Fit::Named);
        }
        // Without a reflog, the time alone does not show that the commit was made here.
        let is_enough = |&fit: &Fit| step.kind != StepKind::Unlogged || fit == Fit::Spelled;
        let fit = ran(Fit::Spelled).then(by_words)??;
        let fit = Some(fit).filter(|&fit| ran(fit)).filter(is_enough)?;
        // With no message to go by, a command that failed may well have committed nothing.
        if fit == Fit::Unspelled && (self.failed || self.missed(step, repository)) {
            return None;
        }
        let is_near = |folder: PathBuf| match is_here(&folder) {
            Some(true) => true,
            Some(false) => fit > Fit::Unspelled && places.is_above(&folder),
            None => fit > Fit::Unspelled || step.worktree.is_none(),
        };
        (self.work.folder.is_none() || self.folders().any(is_near)).then_some(fit)
    }
}

fn is_start_of(short: &str, id: &str) -> bool {
    let start = id.get(..short.len());
    short.len() >= 4 && start.is_some_and(|start| start.eq_ignore_ascii_case(short))
}

/// The maker of each step that `is_work`, where the evidence fits just one.
pub(super) fn find<'a>(
    steps: &[Step],
    is_work: impl Fn(usize) -> bool,
    commands: &[GitCommand<'a>],
    repository: &Repository,
    places: &Places,
) -> HashMap<usize, Maker<'a>> {
    let mut fits = vec![Vec::new(); steps.len()];
    let mut by_start: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, step) in steps.iter().enumerate() {
        let start = &step.commit.id.as_str()[..4];
        by_start.entry(start).or_default().push(place);
    }
    for (which, command) in commands.iter().enumerate() {
        let span = command.span(Fit::Spelled);
        let from = steps.partition_point(|step| step.second < *span.start());
        let to = steps.partition_point(|step| step.second <= *span.end());
        let starts = command.ids.iter().filter_map(|id| id.get(..4));
        let named = starts.filter_map(|start| by_start.get(&*start.to_ascii_lowercase()));
        let candidates: BTreeSet<_> = (from..to).chain(named.flatten().copied()).collect();
        let candidates = candidates.into_iter().filter(|&place| is_work(place));
        let own =
            candidates.filter_map(|it| Some((it, command.fit(&steps[it], repository, places)?)));
        let mut own: Vec<_> = own.collect();
        // A person may give the same subject to a commit in the same second.
        if own.len() > command.hints.capacity(Fit::Spelled) && !command.is_detached {
            own.retain(|&(place, fit)| {
                fit == Fit::Named || !command.missed(&steps[place], repository)
            });
        }
        for (place, fit) in own {
            fits[place].push((fit, which));
        }
    }

    let mut makers = HashMap::new();
    let mut used = vec![0; commands.len()];
    for fit in [Fit::Named, Fit::Spelled, Fit::Similar, Fit::Unspelled] {
        let spare: Vec<_> = (commands.iter().zip(&used))
            .map(|(command, &used)| match fit {
                Fit::Named => usize::MAX,
                _ => command.hints.capacity(fit).saturating_sub(used),
            })
            .collect();
        let options = fits.iter_mut().map(|fits| {
            let open = fits.iter().filter(|it| it.0 == fit && spare[it.1] > 0);
            let open: Vec<_> = open.map(|it| it.1).collect();
            // Whether or not it is settled here, a worse fit has no claim to it.
            fits.retain(|_| open.is_empty());
            open
        });
        let options: Vec<_> = options.collect();
        for (place, which) in assign(&options, &spare, commands) {
            used[which] += 1;
            let (step, work) = (&steps[place], commands[which].work);
            let copied = commands.iter().any(|other| {
                let span = || other.span(Fit::Unspelled);
                (other.hints.copies && other.work.conversation == work.conversation)
                    && (*span().start() <= step.second && *span().end() >= step.since)
            });
            let is_named = fit == Fit::Named;
            makers.insert(
                place,
                Maker {
                    work,
                    is_named,
                    copied,
                },
            );
        }
    }
    makers
}

/// Gives steps to commands, from each step's `options`. A step goes to none if its options are of two
/// conversations, or if they fit more steps than they can have made: then one was a person's.
fn assign(options: &[Vec<usize>], spare: &[usize], commands: &[GitCommand]) -> Vec<(usize, usize)> {
    let mut steps_of = vec![Vec::new(); commands.len()];
    for (place, options) in options.iter().enumerate() {
        for &which in options {
            steps_of[which].push(place);
        }
    }
    let (mut assigned, mut seen) = (Vec::new(), vec![false; options.len()]);
    let mut left = spare.to_vec();
    for first in 0..options.len() {
        // The steps and commands that compete with each other.
        let (mut steps, mut rivals, mut next) = (BTreeSet::new(), BTreeSet::new(), vec![first]);
        while let Some(place) = next.pop() {
            if !std::mem::replace(&mut seen[place], true) {
                steps.insert(place);
                let new = options[place].iter().filter(|&&it| rivals.insert(it));
                next.extend(new.flat_map(|&it| &steps_of[it]));
            }
        }
        let supply = (rivals.iter()).fold(0, |sum: usize, &it| sum.saturating_add(spare[it]));
        if steps.len() > supply {
            continue;
        }
        for place in steps {
            let conversation = |&it: &usize| &commands[it].work.conversation;
            let mut conversations = options[place].iter().map(conversation);
            let first = conversations.next();
            let which = options[place].iter().find(|&&it| left[it] > 0);
            if let Some(&which) = which.filter(|_| conversations.all(|it| Some(it) == first)) {
                left[which] -= 1;
                assigned.push((place, which));
            }
        }
    }
    assigned
}
