//! Building a conduct record from facts and the build before it.

use std::iter;

use conduct_canonical_json::{Document, Value};
use conduct_record_model::claims::{self, Acts, Line};
use conduct_record_model::parts::Protection;
use conduct_record_model::{
    Act, ActTuple, Citation, ConductRecordV1, ConductRecordV2, Cost, Count, Digest, Goal, Id, Mmu,
    People, StatementType, Time,
};

use crate::lists::{Folds, Form};
use crate::prepare::{canonical, parse};
use crate::{Lists, Prepared, Preparer, SignError, Signed};

/// The most signed bytes in a v1.
const MAX_V1_BYTES: usize = 1 << 20;

/// What a conduct record says, apart from its [`Lists`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    /// Whose conversation it was.
    pub org_id: Id,
    /// The conversation, by an opaque key that all its builds share.
    pub lineage_key: Id,
    /// When this build is made.
    pub built_at: Time,
    /// The lists hold what was stored up to this time, which may be `built_at`. Only a v2 says so.
    pub lists_as_of: Time,
    /// What the conversation cost.
    pub cost: Cost,
    /// The goal, and how turns were judged.
    pub goal: Goal,
    /// How much a person took part.
    pub people: People,
}

impl Facts {
    /// The usual facts: `calls` model calls cost `model_cost` with no charge on top, there was no
    /// goal, and messages were not counted. Set a field to say more.
    pub fn new(org_id: Id, lineage_key: Id, built_at: Time, model_cost: Mmu, calls: Count) -> Self {
        Self {
            org_id,
            lineage_key,
            lists_as_of: built_at.clone(),
            cost: Cost::uncharged(model_cost, calls, built_at.clone()),
            built_at,
            goal: Goal::off(),
            people: People {
                compactions: Count::ZERO,
                messages_from_person: None,
            },
        }
    }
}

/// The build that a new one follows.
#[derive(Clone, Copy, Debug)]
pub enum Previous<'a> {
    /// This is the conversation's first build.
    None,
    /// The newest build so far.
    Build(&'a Signed),
    /// Only the digest of the newest build is at hand, so nothing is compared with that build.
    Digest(Digest),
}

impl<'a> From<Option<&'a Signed>> for Previous<'a> {
    fn from(build: Option<&'a Signed>) -> Self {
        build.map_or(Self::None, Self::Build)
    }
}

/// Why a conduct record was not built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The previous build is not a conduct record of this lineage.
    #[error("the previous build is not a conduct record of this lineage")]
    OtherLineage,
    /// `built_at` is before the previous build's.
    #[error("the build is older than its predecessor")]
    OlderThanPredecessor,
    /// A v2's `lists_as_of` is before the previous build's cut-off.
    #[error("`lists_as_of` is before the predecessor's cut-off")]
    CutOffBeforePredecessor,
    /// The lists have fewer citations, or fewer acts, than the previous build's.
    #[error(
        "the build has fewer calls or acts than its predecessor; its lists start at the conversation's start"
    )]
    ShorterThanPredecessor,
    /// The finished statement was refused.
    #[error(transparent)]
    Sign(#[from] SignError),
}

impl Preparer {
    /// Builds the next record of a conversation. Equal inputs give equal bytes.
    ///
    /// Gives `None` if only the times differ from the previous build, which then still stands. The
    /// record is a v2 above 2,000 citations, 10,000 acts or 1 MiB, and after any v2.
    pub fn conduct_record(
        &self,
        facts: &Facts,
        lists: Lists,
        previous: Previous<'_>,
    ) -> Result<Option<Prepared>, BuildError> {
        let (before, previous_digest) = match previous {
            Previous::None => (None, None),
            Previous::Build(build) => (Some(build), Some(*build.digest())),
            Previous::Digest(digest) => (None, Some(digest)),
        };
        if before.is_some_and(|b| b.header.lineage_key.as_ref() != Some(&facts.lineage_key)) {
            return Err(BuildError::OtherLineage);
        }
        let is_longer = |build: &Signed| {
            build.header.citations > lists.citation_count() || build.header.acts > lists.act_count()
        };
        if before.is_some_and(is_longer) {
            return Err(BuildError::ShorterThanPredecessor);
        }
        let draft = RecordDraft {
            preparer: self,
            facts,
            before,
            previous_digest,
        };

        let follows_v2 = before.is_some_and(|b| b.typ() == StatementType::ConductRecordV2);
        let folds = match lists.0 {
            Form::Folded(folds) => folds,
            Form::Listed(citations, acts) if follows_v2 => Folds::of(citations, acts),
            Form::Listed(citations, acts) => {
                let record = draft.v1(citations, &acts);
                let text = canonical(&record)?;
                let document = parse(&text)?;
                // A longer key id or the first link can take an unchanged record past the limit.
                if text.len() <= MAX_V1_BYTES || draft.changes_nothing(&document)? {
                    return draft.finish(&document);
                }
                Folds::of(record.checkpoints, acts)
            }
        };
        draft.finish(&parse(&canonical(&draft.v2(&folds))?)?)
    }
}

struct RecordDraft<'a> {
    preparer: &'a Preparer,
    facts: &'a Facts,
    before: Option<&'a Signed>,
    previous_digest: Option<Digest>,
}

impl RecordDraft<'_> {
    fn v1(&self, checkpoints: Vec<Citation>, acts: &[ActTuple]) -> ConductRecordV1 {
        let facts = self.facts.clone();
        let acts: Vec<_> = acts.iter().cloned().map(Act::from).collect();
        ConductRecordV1 {
            lines: self.lines(Acts::Listed(&acts)),
            built_at: facts.built_at,
            checkpoints,
            cost: facts.cost,
            goal: facts.goal,
            lineage_key: facts.lineage_key,
            org_id: facts.org_id,
            people: facts.people,
            previous_digest: self.previous_digest,
            protection: Protection { acts },
            signing_key_id: self.preparer.key_id().clone(),
            alg: None,
            signature: None,
        }
    }

    fn v2(&self, folds: &Folds) -> ConductRecordV2 {
        let facts = self.facts.clone();
        let protection = folds.acts.summary();
        ConductRecordV2 {
            lines: self.lines(Acts::Grouped(&protection.by)),
            built_at: facts.built_at,
            checkpoints: folds.citations.summary(),
            cost: facts.cost,
            goal: facts.goal,
            lineage_key: facts.lineage_key,
            lists_as_of: facts.lists_as_of,
            org_id: facts.org_id,
            people: facts.people,
            previous_digest: self.previous_digest,
            protection,
            signing_key_id: self.preparer.key_id().clone(),
            alg: None,
            signature: None,
        }
    }

    fn lines(&self, acts: Acts<'_>) -> Vec<Line> {
        claims::lines(&self.facts.cost, &self.facts.goal, acts, &self.facts.people)
    }

    fn finish(&self, record: &Document<'_>) -> Result<Option<Prepared>, BuildError> {
        if self.changes_nothing(record)? {
            return Ok(None);
        }
        if let Some(before) = self.before {
            if self.facts.built_at < *before.built_at() {
                return Err(BuildError::OlderThanPredecessor);
            }
            let is_v2 = record.root().get("lists_as_of").is_some();
            if is_v2 && self.facts.lists_as_of < *before.cut_off() {
                return Err(BuildError::CutOffBeforePredecessor);
            }
        }
        Ok(Some(self.preparer.check(record)?))
    }

    /// Whether the previous build still verifies and says what `record` does.
    fn changes_nothing(&self, record: &Document<'_>) -> Result<bool, SignError> {
        let is_trusted = |build: &&Signed| !self.preparer.is_revoked(build.key_id());
        let Some(before) = self.before.filter(is_trusted) else {
            return Ok(false);
        };
        Ok(state(parse(before.json())?.root()).eq(state(record.root())))
    }
}

/// What a record says without its times, link, key and wording. The long lists come last, so that
/// comparing seldom reaches them.
fn state(record: Value<'_>) -> impl Iterator<Item = Option<String>> {
    let cost = record.get("cost").and_then(Value::as_object).map(|cost| {
        let mut timeless = String::new();
        cost.write_canonical_without("as_of", &mut timeless);
        timeless
    });
    let others = ["org_id", "goal", "people", "protection", "checkpoints"].into_iter();
    iter::once(cost).chain(others.map(move |name| Some(record.get(name)?.to_string())))
}
