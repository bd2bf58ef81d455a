//! Which conversations the ledger holds. Their rows have their totals, so no call is read.

use std::collections::BTreeSet;

use conduct_events::{AgentName, Amount, ConversationId};
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;

use super::cursor::Cursor;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::names;
use crate::organization::Organizations;
use crate::rows::conversation::ConversationRow;
use crate::rows::substrate::Substrates;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::CONVERSATIONS;

/// One recorded conversation, in figures.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lineage {
    /// What the ledger knows it by, and signs it under.
    pub key: Id,
    /// The lineage key that an imported day was signed under before.
    pub former_key: Option<Id>,
    /// The lineage key that a day gets in other ledgers, if that is another.
    pub exported_key: Option<Id>,
    /// Its reporter's id for it.
    pub conversation: ConversationId,
    /// Whose it is, unless the ledger has only ever had one user.
    pub owner: Option<String>,
    /// Whether it is this client's.
    pub is_mine: bool,
    /// The id of the ledger that it was imported from.
    pub origin: Option<String>,
    /// The time of its earliest event.
    pub first_at: Timestamp,
    /// The time of its latest event.
    pub last_at: Timestamp,
    /// Its model calls.
    pub calls: u64,
    /// Those of them whose usage is unknown, and which are in no sum.
    pub unknown_usage: u64,
    /// Those of them that have no price.
    pub calls_left_out: u64,
    /// Their tokens, in the order of [`Usage`](conduct_events::Usage)'s fields.
    pub tokens: [u64; 5],
    /// Their list price, unless one has none and may not be left out.
    pub cost: Option<Amount>,
    /// The `substrate_id`s that they ran on.
    pub substrates: BTreeSet<String>,
    /// The agents that made them.
    pub agents: BTreeSet<String>,
    /// Its guardrail acts.
    pub acts: u64,
    /// Its indexed commits.
    pub commits: u64,
    /// Its builds that are kept.
    pub builds: u64,
    /// The digest of its newest build.
    pub head: Option<Digest>,
    /// Every key that has signed it, also builds that were pruned.
    pub signing_keys: BTreeSet<Id>,
    /// Whether nothing that could change its record was stored since it was last built.
    pub is_current: bool,
    /// For the page that follows it.
    pub cursor: Cursor,
}

/// Which conversations to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct LineageFilter<'a> {
    /// Only those with a call of this agent.
    pub agent: Option<&'a AgentName>,
    /// Only those that ended at this time or later.
    pub since: Option<Timestamp>,
    /// Only those that began before this time.
    pub until: Option<Timestamp>,
    /// Only those that are listed after this one.
    pub after: Option<Cursor>,
}

impl LineageFilter<'_> {
    fn passes(&self, it: &Lineage) -> bool {
        self.since.is_none_or(|since| it.last_at >= since)
            && self.until.is_none_or(|until| it.first_at < until)
            && self.after.is_none_or(|after| it.cursor < after)
            && self
                .agent
                .is_none_or(|agent| it.agents.contains(names::agent(agent).as_str()))
    }
}

impl Ledger {
    /// Whether any event of the conversation with this key is stored.
    pub fn holds(&self, lineage: &Id) -> Result<bool> {
        self.read(|session| Ok(session.find_held(&mut session.rows(), lineage)?.is_some()))
    }

    /// The key that each conversation now goes by, if the ledger holds it.
    pub fn resolve(&self, lineages: &[Id]) -> Result<Vec<Option<Id>>> {
        self.read(|session| {
            let mut rows = session.rows();
            let numbers = session.find(&mut rows, lineages)?.into_iter();
            let held = numbers.map(|it| rows.conversations.get(it?).filter(|it| it.is_held()));
            Ok(held.map(|it| Some(it?.key.clone())).collect())
        })
    }

    /// The conversation with this key.
    pub fn lineage(&self, lineage: &Id) -> Result<Option<Lineage>> {
        let found = self.lineages_among(std::slice::from_ref(lineage), &LineageFilter::default());
        Ok(found?.pop())
    }

    /// Those of these conversations that pass, the one with the latest event first.
    pub fn lineages_among(
        &self,
        lineages: &[Id],
        filter: &LineageFilter<'_>,
    ) -> Result<Vec<Lineage>> {
        let mut found = self.read(|session| {
            let mut rows = session.rows();
            let numbers = session.find(&mut rows, lineages)?.into_iter().flatten();
            let found = numbers.filter_map(|it| Some((it, rows.conversations.remove(it)?)));
            describe(session, found.filter(|it| it.1.is_held()).collect())
        })?;
        found.retain(|it| filter.passes(it));
        found.sort_by_key(|it| std::cmp::Reverse(it.cursor));
        Ok(found)
    }

    /// Every conversation, the one with the latest event first.
    pub fn lineages(&self) -> Result<Vec<Lineage>> {
        self.lineages_page(&LineageFilter::default(), u32::MAX)
    }

    /// Up to `limit` conversations, the one with the latest event first.
    pub fn lineages_page(&self, filter: &LineageFilter<'_>, limit: u32) -> Result<Vec<Lineage>> {
        self.read(|session| {
            let (mut page, mut after) = (Vec::new(), filter.after);
            let mut step = u64::from(limit);
            while page.len() < limit as usize {
                let select = Select::from(&CONVERSATIONS)
                    .when("last_at IS NOT NULL", [])
                    .when_some("last_at >= ?", filter.since)
                    .after("(last_at, number) < (?, ?)", after);
                let select = select.order("last_at DESC, number DESC").limit(step);
                let found = session.all(&select, ConversationRow::read)?;
                let found = describe(session, found)?;
                let is_last = (found.len() as u64) < step;
                after = found.last().map(|it| it.cursor);
                page.extend(found.into_iter().filter(|it| filter.passes(it)));
                if is_last {
                    break;
                }
                step *= 2;
            }
            page.truncate(limit as usize);
            Ok(page)
        })
    }
}

fn describe(session: &mut Session<'_>, rows: Vec<(i64, ConversationRow)>) -> Result<Vec<Lineage>> {
    let mut substrates = Substrates::default();
    let ids = rows
        .iter()
        .flat_map(|it| it.1.totals.substrates.keys().copied());
    session.load_substrates(&mut substrates, ids)?;
    let organizations = Organizations::load(session, rows.iter().map(|it| &it.1.whose))?;
    let time = |time| Timestamp::from_microsecond(time).map_err(Error::damaged);
    let lineage = |(number, it): (i64, ConversationRow)| {
        let (totals, (first_at, last_at)) = (&it.totals, it.totals.span.unwrap_or_default());
        let ran_on = totals.substrates.keys().map(|&id| substrates.get(id));
        let ran_on = ran_on.collect::<Result<Vec<_>>>()?;
        let agents = ran_on.iter().filter_map(|it| it.agent.as_ref());
        let head = it.head.as_ref().filter(|head| head.number.is_some());
        let is_current = it.revision == it.built_revision
            && head.is_some_and(|head| head.org_id == *organizations.of(&it.whose));
        let has_price = it.models_to_price().next().is_none();
        Ok(Lineage {
            exported_key: (it.is_day && it.whose.client == session.me.ledger)
                .then(|| names::scoped(&it.key, &it.whose.client)),
            former_key: it.signed_as.clone(),
            conversation: ConversationId::new(&it.name),
            owner: it.whose.shown(session.me),
            is_mine: session.me.is(&it.whose.client),
            first_at: time(first_at)?,
            last_at: time(last_at)?,
            calls: totals.calls,
            unknown_usage: totals.unknown_usage,
            calls_left_out: totals.without_price(),
            tokens: totals.tokens,
            cost: has_price.then(|| totals.cost()),
            substrates: ran_on.iter().map(|it| it.fingerprint.id()).collect(),
            agents: agents.map(|agent| agent.as_str().into()).collect(),
            acts: totals.acts,
            commits: totals.commits,
            builds: it.builds,
            head: head.map(|head| head.digest),
            is_current,
            cursor: Cursor {
                at: last_at,
                number,
            },
            key: it.key,
            origin: it.whose.origin,
            signing_keys: it.signing_keys,
        })
    };
    rows.into_iter().map(lineage).collect()
}
