//! The rule: who is behind each commit, and whether they account for all of it.

use std::collections::HashMap;

use conduct_agent_log::Work;
use conduct_events::CommitRole;
use conduct_git::{ObjectId, Repository};
use conduct_ledger::{Backing, Claim};
use conduct_record_model::Id;
use jiff::Timestamp;

use super::changes::Changes;
use super::conflicts;
use super::history::{Step, StepKind};
use super::known::Known;
use super::makers::Maker;
use super::sources::{Copied, Source, Sources};
use super::traces::Traces;
use super::writers::{Account, Edit, Writer};

/// How git begins the message that it offers after `merge --squash`.
const SQUASHED: &str = "Squashed commit of the following";

/// All that was found out about some steps.
pub(super) struct Judge<'a> {
    pub repository: &'a Repository,
    pub steps: &'a [Step],
    pub changes: &'a [Option<Changes>],
    pub known: &'a Known,
    pub sources: &'a Sources<'a>,
    pub work: &'a [&'a Work],
    pub edits: &'a [Edit],
    pub traces: &'a Traces,
    /// Each of these is by the place of the step.
    pub copies: HashMap<usize, Copied>,
    pub makers: HashMap<usize, Maker<'a>>,
    pub accounts: HashMap<usize, Account>,
}

/// What one step is made of.
#[derive(Default)]
struct Makeup {
    /// The commits that it was rewritten from.
    sources: Vec<Source>,
    /// The conversations that did something for it, with when and what.
    parts: Vec<(Id, Timestamp, CommitRole)>,
    /// Whether the two together are all of it.
    is_complete: bool,
}

impl Makeup {
    fn of(copied: &Copied) -> Self {
        let (Copied::Same(source) | Copied::Changed(source)) = copied;
        Self {
            sources: vec![source.clone()],
            parts: Vec::new(),
            is_complete: matches!(copied, Copied::Same(_)),
        }
    }

    fn made_by(&mut self, maker: &Maker) {
        let lineage = maker.work.conversation.lineage_key();
        let role = if maker.is_named {
            CommitRole::Named
        } else {
            CommitRole::Ran
        };
        self.parts.retain(|part| part.0 != lineage);
        self.parts.push((lineage, maker.work.started, role));
    }
}

impl Judge<'_> {
    /// The backing of each step's commit, with what the ledger had.
    pub(super) fn backings(&self) -> Result<HashMap<ObjectId, Backing>, conduct_git::Error> {
        let mut waiting = Vec::new();
        for (place, own) in self.changes.iter().enumerate() {
            if let Some(own) = own {
                waiting.push((place, self.makeup(place, own)?));
            }
        }
        // A source comes first, unless two reflogs have the same second.
        let mut done = HashMap::new();
        loop {
            let count = waiting.len();
            waiting.retain(|(place, makeup)| {
                let id = &self.steps[*place].commit.id;
                let backing = self.backing(id, makeup, &done);
                backing.map(|it| done.insert(id.clone(), it)).is_none()
            });
            if waiting.len() == count {
                return Ok(done);
            }
        }
    }

    /// None while a source is still to be judged.
    fn backing(
        &self,
        commit: &ObjectId,
        makeup: &Makeup,
        done: &HashMap<ObjectId, Backing>,
    ) -> Option<Backing> {
        let nobody = Backing::default();
        let (mut claims, mut is_whole) = (Vec::new(), makeup.is_complete);
        for source in &makeup.sources {
            let candidates = source
                .iter()
                .filter_map(|id| match self.sources.changes_of(id) {
                    // A commit that holds no work needs nobody to account for it.
                    Some(changes) => Some((done.get(id)?, changes.own.is_empty())),
                    None => Some((self.known.backing(id).unwrap_or(&nobody), false)),
                });
            let candidates: Vec<_> = candidates.collect();
            is_whole &= candidates
                .iter()
                .all(|(it, is_empty)| *is_empty || it.is_whole());
            // Of several commits that the source could be, only what they agree on is claimed.
            let is_agreed = |claim: &&Claim| {
                let mut candidates = candidates.iter();
                candidates.all(|(it, _)| it.claims().iter().any(|it| it.lineage == claim.lineage))
            };
            claims.extend(
                candidates
                    .first()?
                    .0
                    .claims()
                    .iter()
                    .filter(is_agreed)
                    .cloned(),
            );
        }
        let origin = commit.as_str().parse().ok();
        claims.extend(
            makeup
                .parts
                .iter()
                .cloned()
                .filter_map(|(lineage, at, role)| {
                    let origin = origin.clone()?;
                    Some(Claim {
                        lineage,
                        at,
                        origin,
                        role,
                        is_whole,
                    })
                }),
        );
        let claims = claims.into_iter().map(|claim| Claim { is_whole, ..claim });
        let stored = self.known.backing(commit).unwrap_or(&nobody).all_claims();
        Some(stored.cloned().chain(claims).collect())
    }

    fn makeup(&self, place: usize, own: &Changes) -> Result<Makeup, conduct_git::Error> {
        let step = &self.steps[place];
        let mut makeup = match (&step.kind, self.copies.get(&place)) {
            (StepKind::Amend(_) | StepKind::Fold(_), _) if own.brought().is_empty() => Makeup {
                is_complete: true,
                ..Makeup::default()
            },
            (StepKind::Fold(_), _) => {
                let folded = self.sources.folded(place);
                folded.as_ref().map(Makeup::of).unwrap_or_default()
            }
            (StepKind::Resolved, None | Some(Copied::Changed(_))) => self.resolved(place, own)?,
            (StepKind::Merge, _) => {
                let mut makeup = Makeup::default();
                if let Some(maker) = self.makers.get(&place) {
                    makeup.made_by(maker);
                }
                makeup
            }
            (_, Some(copied)) => Makeup::of(copied),
            (StepKind::Pick, None) => self.written(place, self.accounts.get(&place), own.own.len()),
            (
                StepKind::Fresh
                | StepKind::Revert
                | StepKind::Amend(_)
                | StepKind::Unlogged
                | StepKind::Foreign,
                None,
            ) => self.committed(place, own)?,
        };
        makeup
            .sources
            .extend(step.replaced().map(|old| vec![old.clone()]));
        Ok(makeup)
    }

    /// A step that committed what was in the index.
    fn committed(&self, place: usize, own: &Changes) -> Result<Makeup, conduct_git::Error> {
        let (step, maker) = (&self.steps[place], self.makers.get(&place));
        let id = &step.commit.id;
        let mut makeup = self.written(place, self.accounts.get(&place), own.brought().len());
        let stored = self
            .known
            .backing(id)
            .map(Backing::claims)
            .unwrap_or_default();
        let is_its_own =
            |it: &Claim| it.role <= CommitRole::Named && it.origin.as_str() == id.as_str();
        if maker.is_none() && stored.iter().any(is_its_own) {
            // Its maker is known, so an undone commit with the same lines was an earlier try.
            makeup.is_complete &= makeup.sources.is_empty();
            makeup.sources.clear();
            return Ok(makeup);
        }

        if !makeup.is_complete && step.kind != StepKind::Revert {
            let is_a_squash =
                maker.is_some_and(|it| it.copied) || step.commit.message.starts_with(SQUASHED);
            let least = if maker.is_some() { 2 } else { 1 };
            let squashed = (self.sources).squashed(self.repository, place, is_a_squash, least)?;
            let is_unclaimed =
                maker.is_none() && makeup.sources.is_empty() && step.replaced().is_none();
            let reported = || {
                self.sources
                    .reported(own, id, false)
                    .filter(|_| is_unclaimed)
            };
            if let Some(sources) = squashed.or_else(|| Some(vec![reported()?])) {
                let (parts, is_complete) = (Vec::new(), true);
                return Ok(Makeup {
                    sources,
                    parts,
                    is_complete,
                });
            }
            if is_a_squash {
                return Ok(makeup);
            }
        }
        let adds_nothing = makeup.is_complete && makeup.parts.is_empty();
        if let Some(maker) = maker.filter(|_| !adds_nothing) {
            makeup.made_by(maker);
            makeup.is_complete = true;
        }
        Ok(makeup)
    }

    /// A copy whose diff a conflict has changed.
    fn resolved(&self, place: usize, own: &Changes) -> Result<Makeup, conduct_git::Error> {
        let copied = self.copies.get(&place);
        let sources = copied.map(Makeup::of).unwrap_or_default().sources;
        let source = sources.iter().flatten().next_back();
        let source = source.and_then(|it| self.sources.changes_of(it));
        let account = source.map(|source| {
            conflicts::account(
                self.repository,
                &self.steps[place],
                (own, source),
                self.edits,
            )
        });
        let mut makeup = self.written(place, account.transpose()?.as_ref(), own.own.len());
        if let Some(maker) = self.makers.get(&place) {
            makeup.made_by(maker);
            makeup.is_complete = copied.is_some();
        }
        Ok(Makeup { sources, ..makeup })
    }

    /// What the edits and the undone commits in a step come to, if it changes this many files.
    fn written(&self, place: usize, account: Option<&Account>, files: usize) -> Makeup {
        let Some(account) = account else {
            return Makeup::default();
        };
        // A writer's calls up to the commit count for it.
        let step = &self.steps[place];
        let end_of_second = Timestamp::new(step.second, 999_999_000).unwrap_or_default();
        let moment = step.moment(self.repository);
        let is_later = |writer: &Writer| matches!(writer, Writer::Edit(edit) if Some(self.work[*edit].started) > moment);
        let moment = moment.filter(|_| !account.writers.keys().any(is_later));
        let at = moment.map_or(end_of_second, |it| {
            Timestamp::from_microsecond(it.as_microsecond()).unwrap_or(it)
        });
        let mut makeup = Makeup::default();
        let mut of_braces = Vec::new();
        for (writer, &is_substantial) in &account.writers {
            let lineage = match writer {
                Writer::Edit(edit) => self.work[*edit].conversation.lineage_key(),
                Writer::Trace(trace) => self.traces.found[*trace].lineage.clone(),
                Writer::Undone(commit) => {
                    makeup.sources.push(vec![commit.clone()]);
                    continue;
                }
            };
            let part = (lineage, at, CommitRole::Wrote);
            if !is_substantial {
                of_braces.push(part);
            } else if !makeup.parts.contains(&part) {
                makeup.parts.push(part);
            }
        }
        makeup.is_complete = account.whole_files == files
            && !account.writers.is_empty()
            && of_braces.iter().all(|it| makeup.parts.contains(it));
        makeup
    }
}
