//! Counting calls by what they ran on and by conversation.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use conduct_ledger::Inventory;

use crate::error::Error;
use crate::export::Exports;
use crate::published::PublishedConversation;
use crate::recorded::LedgerFacts;
use crate::report::{Moment, Row};
use crate::selection::Selection;
use crate::stack::Stack;

/// Which calls to count, and how.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) selection: &'a Selection,
    /// Without a watchlist, the selection is the question rather than a filter.
    pub(crate) is_filter: bool,
    pub(crate) keeps_rows: bool,
}

/// The calls of the ledger and the exports.
pub(crate) struct Tally<'a> {
    scope: Scope<'a>,
    pub(crate) substrates: Vec<Substrate>,
    pub(crate) conversations: Vec<Counted>,
    /// Their `substrate` is a position in [`Tally::substrates`].
    pub(crate) rows: Vec<Row>,
    pub(crate) not_selected: u64,
    positions: HashMap<Stack, usize>,
    /// The substrate and conversation that the ledger gives a call that is also exported.
    in_both: HashMap<String, (usize, usize)>,
}

pub(crate) struct Substrate {
    pub(crate) stack: Stack,
    is_selected: bool,
    /// Selected calls, by position in [`Tally::conversations`].
    pub(crate) parts: BTreeMap<usize, TallyPart>,
}

#[derive(Clone, Copy)]
pub(crate) struct TallyPart {
    pub(crate) calls: u64,
    pub(crate) first: Moment,
    pub(crate) last: Moment,
}

/// A conversation, and how much of it is here.
#[derive(Default)]
pub(crate) struct Counted {
    pub(crate) lineage_key: Option<String>,
    pub(crate) session_id: Option<String>,
    /// If the ledger has it.
    pub(crate) recorded: Option<LedgerFacts>,
    pub(crate) published: PublishedConversation,
    /// Selected or not.
    pub(crate) checkpoints: u64,
    has_selected: bool,
    /// Of its calls in Unix microseconds, sorted, if it has observations to hold them against.
    pub(crate) times: Vec<i64>,
}

impl Counted {
    pub(crate) fn is_here(&self) -> bool {
        self.recorded.is_some() || self.checkpoints > 0
    }

    /// How many calls its bundles have that are not here.
    pub(crate) fn missing(&self) -> u64 {
        let uncounted = self.published.checkpoints.saturating_sub(self.checkpoints);
        uncounted.max(self.published.unseen.len() as u64)
    }

    /// Whether the report can have anything to say of it.
    pub(crate) fn matters(&self) -> bool {
        self.has_selected || self.missing() > 0
    }

    fn cross_off(&mut self, id: &impl Display, microseconds: i64) {
        self.checkpoints += 1;
        if !self.published.unseen.is_empty() {
            self.published.unseen.remove(&id.to_string());
        }
        if (self.recorded.as_ref()).is_some_and(|it| !it.observations.is_empty()) {
            self.times.push(microseconds);
        }
    }
}

impl<'a> Tally<'a> {
    /// Counts everything, and crosses off each call that `published` cites. `recorded` has the
    /// conversations of the `inventory`.
    pub(crate) fn new(
        scope: Scope<'a>,
        inventory: Option<&Inventory>,
        recorded: Vec<LedgerFacts>,
        exports: &Exports,
        mut published: BTreeMap<String, PublishedConversation>,
    ) -> Result<Self, Error> {
        let here = recorded.into_iter().map(|recorded| Counted {
            lineage_key: Some(recorded.key.clone()),
            published: (recorded.other_keys.iter().chain([&recorded.key]))
                .filter_map(|key| published.remove(key))
                .reduce(PublishedConversation::join)
                .unwrap_or_default(),
            recorded: Some(recorded),
            ..Counted::default()
        });
        let mut conversations: Vec<_> = here.collect();
        conversations.extend(published.into_iter().map(|(key, published)| Counted {
            lineage_key: Some(key),
            published,
            ..Counted::default()
        }));
        let mut tally = Self {
            scope,
            substrates: Vec::new(),
            conversations,
            rows: Vec::new(),
            not_selected: 0,
            positions: HashMap::new(),
            in_both: HashMap::new(),
        };
        if let Some(inventory) = inventory {
            tally.add_ledger(inventory, exports)?;
        }
        tally.add_exports(exports);
        for conversation in &mut tally.conversations {
            conversation.times.sort_unstable();
        }
        Ok(tally)
    }

    fn add_ledger(&mut self, inventory: &Inventory, exports: &Exports) -> Result<(), Error> {
        let stack = |i: usize| {
            Stack::new(
                inventory.substrates[i].clone(),
                inventory.served_by[i].clone(),
            )
        };
        let mut plain = vec![None; inventory.substrates.len()];
        let exported = &exports.checkpoints;
        inventory.scan(|entry| {
            let substrate = if entry.also.is_empty() {
                *plain[entry.substrate].get_or_insert_with(|| self.position(stack(entry.substrate)))
            } else {
                let mut stack = stack(entry.substrate);
                for &other in entry.also {
                    stack.add_report(&inventory.substrates[other]);
                }
                self.position(stack)
            };
            if !exported.is_empty()
                && let id = entry.id.to_string()
                && exported.contains_key(&id)
            {
                self.in_both.insert(id, (substrate, entry.lineage));
            }
            self.conversations[entry.lineage].cross_off(&entry.id, entry.at.as_microsecond());
            self.count(&entry.id, entry.at.into(), substrate, entry.lineage);
        })?;
        Ok(())
    }

    /// An exported call belongs to the conversation whose record cites it. One that the ledger
    /// holds counts again only if they disagree, since either may be right.
    fn add_exports(&mut self, exports: &Exports) {
        let exported = &exports.checkpoints;
        if exported.is_empty() {
            return;
        }
        let mut cited = HashMap::new();
        for (position, conversation) in self.conversations.iter().enumerate() {
            let ids = conversation.published.unseen.iter();
            cited.extend(ids.filter_map(|id| Some((exported.get_key_value(id)?.0, position))));
        }
        let mut sessions = HashMap::new();
        for (id, call) in exported {
            let substrate = self.position(Stack::new(call.fingerprint.clone(), None));
            if let Some(&(recorded, conversation)) = self.in_both.get(id) {
                if self.substrates[recorded].stack.fingerprint != call.fingerprint {
                    self.count(id, call.time, substrate, conversation);
                }
                continue;
            }
            let conversation = cited.get(id).copied().unwrap_or_else(|| {
                *sessions.entry(&call.session_id).or_insert_with(|| {
                    self.conversations.push(Counted {
                        session_id: call.session_id.clone(),
                        ..Counted::default()
                    });
                    self.conversations.len() - 1
                })
            });
            self.conversations[conversation].cross_off(id, call.time.0.saturating_mul(1000));
            self.count(id, call.time, substrate, conversation);
        }
    }

    fn position(&mut self, stack: Stack) -> usize {
        *self.positions.entry(stack).or_insert_with_key(|stack| {
            self.substrates.push(Substrate {
                stack: stack.clone(),
                // A filter keeps what it cannot rule out.
                is_selected: !self.scope.is_filter || self.scope.selection.test(stack) != Ok(false),
                parts: BTreeMap::new(),
            });
            self.substrates.len() - 1
        })
    }

    fn count(&mut self, id: &impl Display, time: Moment, substrate: usize, conversation: usize) {
        let seen = &mut self.substrates[substrate];
        if !seen.is_selected || !self.scope.selection.covers(time) {
            self.not_selected += 1;
            return;
        }
        self.conversations[conversation].has_selected = true;
        let part = seen.parts.entry(conversation).or_insert(TallyPart {
            calls: 0,
            first: time,
            last: time,
        });
        part.calls += 1;
        (part.first, part.last) = (part.first.min(time), part.last.max(time));
        if self.scope.keeps_rows {
            self.rows.push(Row {
                id: id.to_string().into(),
                time,
                substrate,
                conversation,
            });
        }
    }
}
