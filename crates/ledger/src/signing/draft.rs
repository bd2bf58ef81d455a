//! Deciding whether a conversation's newest build stands, and signing the next if not.

use std::collections::HashMap;

use conduct_record_model::Id;
use conduct_signer::{Lists, Previous, Signed, Signer};
use jiff::Timestamp;
use rayon::prelude::*;

use super::build::{Build, Outcome};
use super::{clock, facts};
use crate::chain::OwnKeys;
use crate::error::{BuildError, Result};
use crate::organization::Organizations;
use crate::rows::build::BuildRow;
use crate::rows::call::Cited;
use crate::rows::conversation::{ChainHead, ConversationRow, Follows};
use crate::rows::note::NoteRow;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::{BUILDS, CALLS, NOTES};

pub struct Drafter<'a> {
    signer: &'a Signer,
    keys: OwnKeys<'a>,
    now: Timestamp,
}

pub struct Draft {
    pub outcome: Outcome,
    /// What must be stored before the outcome is handed out.
    pub update: Option<Update>,
}

pub struct Update {
    pub number: i64,
    pub seen: ConversationRow,
    /// Nothing, if the new events leave the record as it was.
    pub next: Option<Next>,
}

pub struct Next {
    pub build: BuildRow,
    pub shortened: Option<BuildRow>,
    pub head: ChainHead,
    pub key_id: Id,
}

impl Update {
    pub fn size(&self) -> usize {
        self.next.as_ref().map_or(0, |next| next.build.size())
    }
}

/// A conversation that may need a new build.
struct Job {
    number: i64,
    conversation: ConversationRow,
    org_id: Id,
    previous: Option<Signed>,
    /// Its lists as far as its newest build has them, if that can be taken up.
    resumed: Option<Lists>,
    calls: Vec<(i64, Cited)>,
    notes: Vec<(i64, NoteRow)>,
}

/// Either there is work to do, or the outcome is known.
type Stage = Result<Box<Job>, Box<Outcome>>;

impl<'a> Drafter<'a> {
    pub fn new(signer: &'a Signer, now: Timestamp) -> Self {
        let keys = OwnKeys::new(signer.published());
        Self { signer, keys, now }
    }

    pub fn draft(&self, session: &mut Session<'_>, keys: &[Id]) -> Result<Vec<Draft>> {
        let mut rows = session.rows();
        let numbers = session.find(&mut rows, keys)?;
        let conversations = || rows.conversations.iter().map(|it| it.1);
        let organizations = Organizations::load(session, conversations().map(|it| &it.whose))?;
        let heads = conversations().filter_map(|it| it.head.as_ref()?.number);
        let heads = session.all(&Select::from(&BUILDS).by("number", heads), BuildRow::read)?;
        let heads: HashMap<_, _> = heads.into_iter().collect();

        let mut stages = on_all_cores(keys.iter().zip(numbers).collect(), |(key, number)| {
            let found = number.and_then(|it| Some((it, rows.conversations.get(it)?)));
            let Some((number, conversation)) = found.filter(|it| it.1.is_held()) else {
                return Err(Err(BuildError::NotRecorded(key.clone())).into());
            };
            self.assess(
                number,
                conversation,
                organizations.of(&conversation.whose),
                &heads,
            )
        });
        load_lists(session, &mut stages)?;
        let finish = |stage: Stage| match stage {
            Ok(job) => self.sign(*job),
            Err(outcome) => Ok(Draft {
                outcome: *outcome,
                update: None,
            }),
        };
        on_all_cores(stages, finish).into_iter().collect()
    }

    fn assess(
        &self,
        number: i64,
        conversation: &ConversationRow,
        org_id: &Id,
        heads: &HashMap<i64, BuildRow>,
    ) -> Stage {
        let lineage = conversation.key.clone();
        let mut previous = None;
        if let Some(head) = &conversation.head
            && let Some(row) = head.number
        {
            let row = heads.get(&row).filter(|row| row.digest == head.digest);
            let Some(signed) = row.and_then(|row| self.keys.open(row, &row.statement(&[]))) else {
                return Err(Err(BuildError::Damaged { lineage }).into());
            };
            let warning = clock::time_for(conversation, self.now).1;
            if conversation.revision == conversation.built_revision
                && head.next_follows == Follows::Head
                && head.org_id == *org_id
                && self.is_trusted(&signed)
                && warning.is_none_or(|it| !it.trusts_the_clock)
            {
                return Err(Ok(self.build(conversation, signed, false)).into());
            }
            previous = Some(signed);
        }
        let models: Vec<_> = conversation.models_to_price().cloned().collect();
        if !models.is_empty() {
            return Err(Err(BuildError::Unpriced { lineage, models }).into());
        }
        Ok(Box::new(Job {
            number,
            conversation: conversation.clone(),
            org_id: org_id.clone(),
            resumed: previous.as_ref().and_then(Lists::resume),
            previous,
            calls: Vec::new(),
            notes: Vec::new(),
        }))
    }

    /// Whether it verifies for someone who has the signer's published keys.
    fn is_trusted(&self, build: &Signed) -> bool {
        self.keys.have_signed(build) && !self.signer.is_revoked(build.key_id())
    }

    fn build(&self, conversation: &ConversationRow, signed: Signed, is_new: bool) -> Build {
        Build {
            lineage: conversation.key.clone(),
            signed,
            is_new,
            calls_left_out: conversation.totals.without_price(),
            unknown_usage: conversation.totals.unknown_usage,
            clock_warning: clock::time_for(conversation, self.now).1,
        }
    }

    fn sign(&self, mut job: Job) -> Result<Draft> {
        let (built_at, warning) = clock::time_for(&job.conversation, self.now);
        let facts = facts::of(&job.conversation, &job.notes, job.org_id.clone(), built_at)?;
        let (lists, last_call, last_act) = job.lists()?;

        let goes_back = warning.is_some_and(|it| it.trusts_the_clock);
        let previous = match (&job.previous, &job.conversation.head) {
            (
                _,
                Some(ChainHead {
                    next_follows: Follows::Earlier(own),
                    ..
                }),
            ) => own.map_or(Previous::None, Previous::Digest),
            (Some(build), _) if !goes_back => Previous::Build(build),
            (_, Some(head)) => Previous::Digest(head.digest),
            (_, None) => Previous::None,
        };
        // The signer follows a build even if nothing changed only when it distrusts the key.
        let distrusted = job.previous.iter().filter(|it| !self.is_trusted(it));
        let signer = (self.signer.clone()).with_revoked(distrusted.map(|it| it.key_id().clone()));
        let lineage = job.conversation.key.clone();
        let (record, next) = match (signer.conduct_record(&facts, lists, previous), job.previous) {
            (Ok(Some(new)), previous) => {
                let (json, built_at) = (new.json().as_bytes(), built_at.as_microsecond());
                let shorten = |(it, head): (Signed, &ChainHead)| {
                    BuildRow::new(head.digest, head.built_at, it.json().as_bytes(), Some(json))
                };
                let next = Next {
                    build: BuildRow::new(*new.digest(), built_at, json, None),
                    shortened: previous.zip(job.conversation.head.as_ref()).map(shorten),
                    key_id: new.key_id().clone(),
                    head: ChainHead {
                        number: None,
                        digest: *new.digest(),
                        built_at,
                        org_id: job.org_id,
                        last_call,
                        last_act,
                        next_follows: Follows::Head,
                    },
                };
                (Ok(new), Some(next))
            }
            (Ok(None), previous) => (previous.ok_or(BuildError::NotRecorded(lineage)), None),
            (Err(cause), _) => (Err(BuildError::Refused { lineage, cause }), None),
        };
        let outcome = record.map(|it| self.build(&job.conversation, it, next.is_some()));
        let update = outcome.is_ok().then_some(Update {
            number: job.number,
            seen: job.conversation,
            next,
        });
        Ok(Draft { outcome, update })
    }
}

impl Job {
    /// The numbers up to which its calls and acts are in the resumed lists.
    fn resumed_up_to(&self) -> (i64, i64) {
        let head = self
            .conversation
            .head
            .as_ref()
            .filter(|_| self.resumed.is_some());
        head.map_or((0, 0), |head| (head.last_call, head.last_act))
    }

    /// Its lists, and the numbers of their last items.
    fn lists(&mut self) -> Result<(Lists, i64, i64)> {
        let (mut last_call, mut last_act) = self.resumed_up_to();
        let mut lists = self.resumed.take().unwrap_or_default();
        for (number, cited) in &self.calls {
            lists.push_citation(cited.to_citation()?);
            last_call = *number;
        }
        for (number, row) in &self.notes {
            if let Some(act) = row.note.to_act().filter(|_| *number > last_act) {
                lists.push_act(act);
                last_act = *number;
            }
        }
        Ok((lists, last_call, last_act))
    }
}

fn load_lists(session: &mut Session<'_>, stages: &mut [Stage]) -> Result<()> {
    let mut starts = HashMap::<_, Vec<_>>::new();
    for job in stages.iter().flatten() {
        starts
            .entry(job.resumed_up_to().0)
            .or_default()
            .push(job.number);
    }
    let mut lists = HashMap::<i64, (Vec<_>, Vec<_>)>::new();
    let notes = Select::from(&NOTES).by("conversation", starts.values().flatten().copied());
    session.each(&notes.order("number"), |row| {
        lists
            .entry(row.int(1)?)
            .or_default()
            .1
            .push(NoteRow::read(row)?);
        Ok(())
    })?;
    for (after, conversations) in starts {
        let calls = Select::from(&CALLS).columns("number, conversation, ids, more");
        let calls = calls
            .by("conversation", conversations)
            .when("number > ?", [after.into()]);
        session.each(&calls.order("number"), |row| {
            let call = (row.int(0)?, Cited::read(row, 2)?);
            lists.entry(row.int(1)?).or_default().0.push(call);
            Ok(())
        })?;
    }
    for job in stages.iter_mut().flatten() {
        // Two keys may stand for one conversation.
        (job.calls, job.notes) = lists.get(&job.number).cloned().unwrap_or_default();
    }
    Ok(())
}

/// A single item is not worth waking a thread.
fn on_all_cores<T: Send, U: Send>(items: Vec<T>, map: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if items.len() < 2 {
        return items.into_iter().map(map).collect();
    }
    items.into_par_iter().map(map).collect()
}
