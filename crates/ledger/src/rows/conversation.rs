//! A conversation's row: its names, whose it is, its running totals and its newest build.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use conduct_events::{Amount, Tokens, Unpriced};
use conduct_record_model::{Digest, Id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::call::{CallRow, Price};
use super::columns::to_json;
use super::note::{Note, NoteRow};
use crate::error::Result;
use crate::location::Identity;
use crate::store::{Row, Value};

/// Times are microseconds since 1970.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationRow {
    /// What this ledger knows it by.
    pub key: Id,
    /// Its reporter's id for it, or the hash of that.
    pub name: String,
    /// Whether the name stands for an agent's day, which each client has its own of.
    pub is_day: bool,
    /// The lineage key in builds that came from a ledger where it had another.
    pub signed_as: Option<Id>,
    pub whose: Whose,
    /// Whether anyone but a gateway has reported a call. The first who did owns it.
    pub has_log: bool,
    /// The conversation that this is a second name of.
    pub joined: Option<i64>,
    /// Those that are second names of this one.
    pub second_names: Vec<i64>,
    pub forgotten_at: Option<i64>,
    /// The next unused row number just after it was last let back in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored: Option<i64>,
    /// Whether a count of zero messages from a person means that there were none.
    pub reports_messages: bool,
    /// Models whose calls are left out of the cost for as long as they have no price.
    pub without_price: BTreeSet<String>,
    pub totals: RunningTotals,
    /// Counts what could change its record.
    pub revision: u64,
    /// The revision that its newest build was made from, or found to stand at.
    pub built_revision: u64,
    /// Counts the calls and acts that have left their place in its lists.
    pub departures: u64,
    pub head: Option<ChainHead>,
    /// How many of its builds are kept.
    pub builds: u64,
    /// Every key that has signed it.
    pub signing_keys: BTreeSet<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Whose {
    pub client: String,
    pub owner: Option<String>,
    /// The id of the ledger that first held it, if it was imported.
    pub origin: Option<String>,
    /// Its `org_id` there.
    pub org_id: Option<Id>,
}

impl Whose {
    pub fn mine(me: &Identity) -> Self {
        Self {
            client: me.person.clone(),
            // A ledger's only user needs no name in it.
            owner: me.owner.clone().filter(|_| me.person != me.ledger),
            origin: None,
            org_id: None,
        }
    }

    /// Its owner's name, or the client's id. A ledger's only user needs neither.
    pub fn shown(&self, me: &Identity) -> Option<String> {
        let is_shared = self.client != me.ledger;
        is_shared.then(|| self.owner.as_ref().unwrap_or(&self.client).clone())
    }
}

/// The end of a conversation's chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainHead {
    /// Its row among the builds, unless that was damaged and has been removed.
    pub number: Option<i64>,
    pub digest: Digest,
    pub built_at: i64,
    pub org_id: Id,
    /// It cites the conversation's calls and acts up to these numbers.
    pub last_call: i64,
    pub last_act: i64,
    #[serde(default)]
    pub next_follows: Follows,
}

/// What a conversation's next build links to. A chain has one lineage key, so it cannot follow a
/// build that was imported with another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Follows {
    #[default]
    Head,
    /// The last build under the conversation's own key, if there was one.
    Earlier(Option<Digest>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunningTotals {
    /// Calls, notes and reported commits, also those that count elsewhere.
    pub rows: u64,
    pub evidence: u64,
    pub span: Option<(i64, i64)>,
    pub calls: u64,
    pub refused: u64,
    pub unknown_usage: u64,
    pub tokens: [u64; 5],
    pub nanos: u128,
    /// Calls by the model that has no price.
    pub unpriced: BTreeMap<String, u64>,
    /// Calls by their substrate.
    pub substrates: BTreeMap<i64, u64>,
    pub acts: u64,
    pub commits: u64,
}

impl RunningTotals {
    pub fn cost(&self) -> Amount {
        let most = u128::from(u64::MAX);
        let whole = usize::try_from(self.nanos / most).unwrap_or(usize::MAX);
        let rest = u64::try_from(self.nanos % most).unwrap_or(0);
        let parts = iter::repeat_n(u64::MAX, whole).chain([rest]);
        parts.map(Amount::from_nanos).sum()
    }

    pub fn without_price(&self) -> u64 {
        self.unpriced.values().sum()
    }

    pub fn extend_to(&mut self, at: Timestamp) {
        let at = at.as_microsecond();
        let (first, last) = self.span.unwrap_or((at, at));
        self.span = Some((first.min(at), last.max(at)));
    }

    /// Counts a call in (`sign` is 1) or out (-1).
    pub fn count(&mut self, call: &CallRow, sign: i64) {
        let add = |sum: &mut u64, amount: u32| {
            *sum = sum.saturating_add_signed(sign * i64::from(amount));
        };
        add(&mut self.rows, 1);
        let Some(known) = &call.known else {
            return;
        };
        self.extend_to(known.at);
        add(&mut self.calls, 1);
        for &substrate in iter::once(&known.substrate).chain(&known.also) {
            count_under(&mut self.substrates, substrate, sign);
        }
        match &known.tokens {
            Tokens::Unknown => add(&mut self.unknown_usage, 1),
            Tokens::Refused => add(&mut self.refused, 1),
            Tokens::Known(usage) => {
                iter::zip(&mut self.tokens, usage.counts()).for_each(|(sum, it)| add(sum, it));
            }
        }
        match &known.price {
            Price::None => {}
            &Price::Nanos(nanos) => {
                let nanos = i128::from(sign) * i128::from(nanos);
                self.nanos = self.nanos.saturating_add_signed(nanos);
            }
            Price::Missing(model) => count_under(&mut self.unpriced, model.clone(), sign),
        }
    }
}

fn count_under<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K, sign: i64) {
    match counts.get(&key).unwrap_or(&0).saturating_add_signed(sign) {
        0 => counts.remove(&key),
        count => counts.insert(key, count),
    };
}

impl ConversationRow {
    pub fn new(key: Id, name: String, whose: Whose) -> Self {
        Self {
            key,
            name,
            is_day: false,
            signed_as: None,
            whose,
            has_log: false,
            joined: None,
            second_names: Vec::new(),
            forgotten_at: None,
            restored: None,
            reports_messages: false,
            without_price: BTreeSet::new(),
            totals: RunningTotals::default(),
            revision: 0,
            built_revision: 0,
            departures: 0,
            head: None,
            builds: 0,
            signing_keys: BTreeSet::new(),
        }
    }

    /// Whether it is a conversation to list and to sign.
    pub fn is_held(&self) -> bool {
        self.joined.is_none() && (self.totals.rows > 0 || self.head.is_some())
    }

    /// Whether there is anything to export or to forget.
    pub fn has_anything(&self) -> bool {
        self.is_held() || (self.joined.is_none() && self.totals.evidence > 0)
    }

    /// Whether its row says anything.
    pub fn is_worth_keeping(&self) -> bool {
        self.has_anything()
            || self.joined.is_some()
            || self.forgotten_at.is_some()
            || self.restored.is_some()
            || !self.second_names.is_empty()
    }

    pub fn cites_call(&self, number: i64) -> bool {
        self.head.as_ref().is_some_and(|it| number <= it.last_call)
    }

    pub fn lists_act(&self, number: i64) -> bool {
        self.head.as_ref().is_some_and(|it| number <= it.last_act)
    }

    /// The models that have no price and keep it from being signed.
    pub fn models_to_price(&self) -> impl Iterator<Item = &String> {
        let is_expected = |name: &str| {
            let model = name.split_once(':').and_then(|it| it.1.parse().ok());
            model.is_some_and(|model| Unpriced { model }.is_expected())
        };
        let models = self.totals.unpriced.keys();
        models.filter(move |it| !self.without_price.contains(*it) && !is_expected(it))
    }

    pub fn add_call(&mut self, call: &CallRow) {
        self.totals.count(call, 1);
        self.revision += 1;
    }

    pub fn remove_call(&mut self, call: &CallRow) {
        self.totals.count(call, -1);
        self.revision += 1;
    }

    pub fn add_note(&mut self, note: &NoteRow) {
        self.totals.rows += 1;
        self.totals.acts += u64::from(note.note.is_act());
        // A seal may be dated by a clock that was wrong.
        if !matches!(note.note, Note::GoalSeal(_)) || self.totals.span.is_none() {
            self.totals.extend_to(note.at);
        }
        self.revision += 1;
    }

    pub fn remove_note(&mut self, note: &NoteRow) {
        self.totals.rows = self.totals.rows.saturating_sub(1);
        self.totals.acts = self.totals.acts.saturating_sub(note.note.is_act().into());
        self.revision += 1;
    }

    pub fn write(&self, number: i64, values: &mut Vec<Value>) {
        let last_at = self
            .is_held()
            .then(|| self.totals.span.unwrap_or_default().1);
        values.extend([
            number.into(),
            self.key.as_str().into(),
            last_at.into(),
            to_json(self).into(),
        ]);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        Ok((row.int(0)?, row.json(3)?))
    }
}
