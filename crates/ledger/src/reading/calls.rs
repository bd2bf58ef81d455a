//! Listing calls, and the agents that made them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use conduct_events::{AgentName, Amount, CheckpointId, ConversationId, EventId, Tokens};
use conduct_record_model::Id;
use conduct_substrate::{Fingerprint, Model};
use jiff::Timestamp;

use super::all_substrates;
use super::cursor::Cursor;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::names;
use crate::rows::Rows;
use crate::rows::call::Price;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::{CALL_IDS, CALLS};

/// A stored model call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The id by which records cite it.
    pub id: CheckpointId,
    /// Every id that it was reported under.
    pub reported_as: Vec<EventId>,
    /// The conversation that it counts in.
    pub conversation: ConversationId,
    /// That conversation's key.
    pub lineage: Id,
    /// When it was made.
    pub at: Timestamp,
    /// What it ran on.
    pub substrate: Fingerprint,
    /// The model that answered, if that is not the one that was asked for.
    pub served_by: Option<Model>,
    /// The agent that made it.
    pub agent: Option<AgentName>,
    /// What it used.
    pub tokens: Tokens,
    /// Its list price, if it has one.
    pub cost: Option<Amount>,
    /// Whether the gateway saw it.
    pub by_gateway: bool,
    /// Whether it stands for the rest of a running total.
    pub is_remainder: bool,
    /// For the page that follows it.
    pub cursor: Cursor,
}

/// A call with token counts that a record cites.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BilledCall {
    /// The id by which it is cited.
    pub id: CheckpointId,
    /// When it was made.
    pub at: Timestamp,
    /// Its list price, unless it is left out for lack of one.
    pub cost: Option<Amount>,
}

/// Which calls to list.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "it holds a function")]
pub struct CheckpointFilter<'a> {
    /// Only those of this agent.
    pub agent: Option<&'a AgentName>,
    /// Only those of this conversation.
    pub conversation: Option<&'a ConversationId>,
    /// Only those whose substrate passes. It is asked once for each distinct substrate.
    pub ran_on: Option<&'a dyn Fn(&Fingerprint) -> bool>,
    /// Only those made at this time or later.
    pub since: Option<Timestamp>,
    /// Only those made before this time.
    pub until: Option<Timestamp>,
    /// Only those that are listed after this one.
    pub after: Option<Cursor>,
}

impl CheckpointFilter<'_> {
    /// The calls of each substrate that passes, which an index has in order of time.
    fn select(&self, session: &mut Session<'_>) -> Result<Select> {
        let agent = self.agent.map(names::agent);
        let substrates = all_substrates(session)?.into_iter().filter(|(_, it)| {
            (agent.is_none() || it.agent == agent)
                && self.ran_on.is_none_or(|passes| passes(&it.fingerprint))
        });
        let substrates = substrates.map(|it| it.0);
        let select = Select::from(&CALLS)
            .when_some("at >= ?", self.since)
            .when_some("at < ?", self.until)
            .after("(at, number) < (?, ?)", self.after);
        let Some(conversation) = self.conversation else {
            return Ok(select.by("substrate", substrates));
        };
        let mut rows = session.rows();
        let number = session.find_held(&mut rows, &conversation.lineage_key())?;
        let found = number.and_then(|it| rows.conversations.get(it));
        let is_its = |id: &i64| found.is_some_and(|it| it.totals.substrates.contains_key(id));
        let select = select.by("substrate", substrates.filter(is_its));
        Ok(select.when_some("conversation = ?", number))
    }
}

impl Ledger {
    /// Up to `limit` calls, newest first, after skipping `offset`.
    pub fn checkpoints(
        &self,
        filter: &CheckpointFilter,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<Checkpoint>> {
        self.read(|session| {
            let select = filter.select(session)?.columns("at, number");
            let newest = select.order("at DESC, number DESC");
            let newest = newest.limit(u64::from(limit) + u64::from(offset));
            let mut places = session.all(&newest, |row| {
                let (at, number) = (row.int(0)?, row.int(1)?);
                Ok(Cursor { at, number })
            })?;
            places.sort_by_key(|&it| Reverse(it));
            let page = places.iter().skip(offset as usize).take(limit as usize);
            let select = Select::from(&CALLS).by("number", page.map(|it| it.number));
            let mut page = load(session, &mut session.rows(), &select)?;
            page.sort_by_key(|it| Reverse(it.cursor));
            Ok(page)
        })
    }

    /// How many calls there are to list. Unlike a page, this visits each of them.
    pub fn count_checkpoints(&self, filter: &CheckpointFilter) -> Result<u64> {
        self.read(|session| {
            let select = filter.select(session)?.columns("count(*)");
            let counts = session.all(&select, |row| row.int(0))?;
            Ok(counts.into_iter().map(i64::unsigned_abs).sum())
        })
    }

    /// A conversation's calls, in the order stored.
    pub fn calls_of(&self, lineage: &Id) -> Result<Vec<Checkpoint>> {
        self.read(|session| {
            let mut rows = session.rows();
            let number = session.find_held(&mut rows, lineage)?;
            load(
                session,
                &mut rows,
                &Select::from(&CALLS).by("conversation", number),
            )
        })
    }

    /// The calls with token counts that a conversation's newest build cites, earliest first.
    pub fn billed_calls(&self, lineage: &Id) -> Result<Vec<BilledCall>> {
        self.read(|session| {
            let mut rows = session.rows();
            let number = session.find_held(&mut rows, lineage)?;
            let head = number.and_then(|it| rows.conversations.get(it)?.head.as_ref());
            let select = Select::from(&CALLS).by("conversation", number);
            let last = head.map_or(0, |head| head.last_call);
            let select = select.when("counts IS NOT NULL AND number <= ?", [last.into()]);
            let calls = load(session, &mut rows, &select)?.into_iter();
            let mut calls: Vec<_> = calls
                .map(|Checkpoint { id, at, cost, .. }| BilledCall { id, at, cost })
                .collect();
            calls.sort_by_key(|it| it.at);
            Ok(calls)
        })
    }

    /// The conversation that each call counts in, if it is stored.
    pub fn conversations_of(&self, calls: &[EventId]) -> Result<Vec<Option<ConversationId>>> {
        self.read(|session| {
            let ids = Select::from(&CALL_IDS).by("id", calls.iter().map(|it| it.to_bytes()));
            let select = Select::from(&CALLS).by("number", session.all(&ids, |row| row.int(1))?);
            let mut found = HashMap::new();
            for call in load(session, &mut session.rows(), &select)? {
                let conversation = &call.conversation;
                found.extend(
                    call.reported_as
                        .iter()
                        .map(|&id| (id, conversation.clone())),
                );
            }
            Ok(calls.iter().map(|id| found.get(id).cloned()).collect())
        })
    }

    /// Up to `limit` agents whose names sort after `after`, each with the time of its latest call.
    pub fn agents(
        &self,
        after: Option<&AgentName>,
        limit: u32,
    ) -> Result<Vec<(AgentName, Timestamp)>> {
        self.read(|session| {
            let mut all = BTreeMap::<String, (AgentName, Vec<i64>)>::new();
            for (id, substrate) in all_substrates(session)? {
                let is_later =
                    |it: &AgentName| after.is_none_or(|after| it.as_str() > after.as_str());
                if let Some(agent) = substrate.agent.filter(is_later) {
                    let entry = all.entry(agent.as_str().into());
                    entry.or_insert((agent, Vec::new())).1.push(id);
                }
            }
            let mut page = Vec::new();
            for (agent, substrates) in all.into_values() {
                if page.len() == limit as usize {
                    break;
                }
                let latest = Select::from(&CALLS)
                    .columns("at")
                    .by("substrate", substrates);
                let latest = session.all(&latest.order("at DESC").limit(1), |row| row.time(0))?;
                page.extend(latest.into_iter().max().map(|at| (agent, at)));
            }
            Ok(page)
        })
    }
}

fn load(session: &mut Session<'_>, rows: &mut Rows, select: &Select) -> Result<Vec<Checkpoint>> {
    session.load_calls(rows, select)?;
    let mut calls = Vec::new();
    for (number, call) in rows.calls.iter() {
        let (Some(known), Some(conversation)) =
            (&call.known, rows.conversations.get(call.conversation))
        else {
            continue;
        };
        let substrate = rows.substrates.get(known.substrate)?.clone();
        calls.push(Checkpoint {
            id: CheckpointId::from_bytes(call.cited.id),
            reported_as: known
                .ids
                .iter()
                .map(|it| EventId::from_bytes(it.0))
                .collect(),
            conversation: ConversationId::new(&conversation.name),
            lineage: conversation.key.clone(),
            at: known.at,
            substrate: substrate.fingerprint,
            served_by: substrate.served_by,
            agent: substrate.agent,
            tokens: known.tokens.clone(),
            cost: match known.price {
                Price::Nanos(nanos) => Some(Amount::from_nanos(nanos)),
                Price::None | Price::Missing(_) => None,
            },
            by_gateway: known.gateway.is_some(),
            is_remainder: known.is_remainder,
            cursor: Cursor {
                at: known.at.as_microsecond(),
                number,
            },
        });
    }
    Ok(calls)
}
