//! Calls added up by day, month, model or agent.

use std::collections::{BTreeMap, HashMap, HashSet};

use conduct_events::Amount;
use conduct_record_model::Id;
use jiff::Timestamp;

use super::all_substrates;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::rows::call::CallRow;
use crate::rows::conversation::RunningTotals;
use crate::rows::substrate::Substrate;
use crate::store::Select;
use crate::store::tables::CALLS;

const MICROSECONDS_PER_DAY: i64 = 86_400_000_000;

/// What to add calls up by. Days and months are those of UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// As `2027-01-31`.
    Day,
    /// As `2027-01`.
    Month,
    /// The one that answered, as `<provider>:<model>`.
    Model,
    /// The agent's name.
    Agent,
}

/// What one group's calls add up to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    /// The group, unless it is that of the calls without an agent.
    pub name: Option<String>,
    /// The conversations that have a call in it.
    pub conversations: u64,
    /// Its calls.
    pub calls: u64,
    /// Those of them whose usage is unknown, and which are in no sum.
    pub unknown_usage: u64,
    /// Those of them that have no price, and are not in the cost.
    pub calls_left_out: u64,
    /// Their tokens, in the order of [`Usage`](conduct_events::Usage)'s fields.
    pub tokens: [u64; 5],
    /// The list price of the others.
    pub cost: Amount,
}

type Sum = (RunningTotals, HashSet<i64>);

impl Ledger {
    /// Adds up the calls from `since` and before `until`, of all conversations or `only` some. The
    /// groups are in the order of their names.
    pub fn totals(
        &self,
        by: Grouping,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        only: Option<&[Id]>,
    ) -> Result<Vec<Total>> {
        self.read(|session| {
            let substrates: HashMap<_, _> = all_substrates(session)?.into_iter().collect();
            let select = Select::from(&CALLS)
                .when_some("at >= ?", since)
                .when_some("at < ?", until);
            let select = match only {
                Some(keys) => {
                    let numbers = session.find(&mut session.rows(), keys)?;
                    select.by("conversation", numbers.into_iter().flatten())
                }
                None if since.or(until).is_some() => {
                    select.by("substrate", substrates.keys().copied())
                }
                None => select,
            };

            // A group is named once for each day and substrate, not once for each call.
            let (mut sums, mut names, mut places) =
                (Vec::<Sum>::new(), BTreeMap::new(), HashMap::new());
            session.each(&select, |row| {
                let call = CallRow::read(row)?.1;
                let Some(known) = &call.known else {
                    return Ok(());
                };
                let key = (
                    known.at.as_microsecond().div_euclid(MICROSECONDS_PER_DAY),
                    known.substrate,
                );
                let substrate = substrates.get(&known.substrate);
                let substrate =
                    substrate.ok_or_else(|| Error::damaged("a substrate is missing"))?;
                let place = *places.entry(key).or_insert_with(|| {
                    *names
                        .entry(by.name(known.at, substrate))
                        .or_insert_with(|| {
                            sums.push(Sum::default());
                            sums.len() - 1
                        })
                });
                sums[place].0.count(&call, 1);
                sums[place].1.insert(call.conversation);
                Ok(())
            })?;
            Ok(names
                .into_iter()
                .map(|(name, place)| total(name, &sums[place]))
                .collect())
        })
    }
}

impl Grouping {
    fn name(self, at: Timestamp, ran_on: &Substrate) -> Option<String> {
        match self {
            Self::Day => Some(at.strftime("%F").to_string()),
            Self::Month => Some(at.strftime("%Y-%m").to_string()),
            Self::Model => Some(format!(
                "{}:{}",
                ran_on.fingerprint.provider,
                ran_on.answered()
            )),
            Self::Agent => ran_on.agent.as_ref().map(|agent| agent.as_str().into()),
        }
    }
}

fn total(name: Option<String>, (totals, conversations): &Sum) -> Total {
    Total {
        name,
        conversations: conversations.len() as u64,
        calls: totals.calls,
        unknown_usage: totals.unknown_usage,
        calls_left_out: totals.without_price(),
        tokens: totals.tokens,
        cost: totals.cost(),
    }
}
