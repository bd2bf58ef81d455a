//! The calls that an agent made and did not log.
//!
//! What a run of the agent spent, less the calls that the ledger has for that time, is what its
//! other calls used. The ledger's calls include side agents' and the gateway's, so none is counted
//! twice, whichever log is read first. The marks are kept, and a remainder is worked out again
//! whenever a call could have changed it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use conduct_agent_log::{Spent, Totals};
use conduct_events::usage::Details;
use conduct_events::{Call, ConversationId, Event, EventId, EventKind, Usage};
use conduct_ledger::{Checkpoint, Ledger};
use conduct_record_model::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::bookmark::{self, Entries};
use crate::error::Error;

/// The five token counts, and the web searches.
type Spending = [u64; 6];

/// What is kept of a conversation's totals.
#[derive(Default, Serialize, Deserialize)]
struct KeptTotals {
    /// In order of time.
    marks: Vec<(Timestamp, Spent)>,
    /// The calls that were made up from them, each by its name.
    reported: BTreeMap<String, (Timestamp, String)>,
}

/// A call that stands for unlogged ones.
struct Unlogged<'a> {
    name: String,
    at: Timestamp,
    mark: &'a Spent,
    model: &'a str,
    usage: Option<Usage>,
}

/// The events to store, and what to keep with them. `earliest` has the time of the first call that
/// was just stored for each conversation.
pub(crate) fn settle(
    totals: Vec<Totals>,
    earliest: &HashMap<ConversationId, Timestamp>,
    ledger: &Ledger,
) -> Result<(Vec<Event>, Entries), Error> {
    let mut new: HashMap<_, Vec<_>> = earliest.keys().map(|it| (it.clone(), Vec::new())).collect();
    for Totals {
        conversation,
        at,
        spent,
    } in totals
    {
        new.entry(conversation).or_default().push((at, spent));
    }
    let new = Vec::from_iter(new);
    let key = |it: &ConversationId| Digest::of(format!("totals of {}", it.lineage_key()));
    let keys: Vec<_> = new
        .iter()
        .map(|(conversation, _)| key(conversation))
        .collect();

    let (mut events, mut entries) = (Vec::new(), Entries::new());
    for ((conversation, marks), stored) in new.into_iter().zip(ledger.bookmarks(&keys)?) {
        let mut kept: KeptTotals = bookmark::parse(stored.as_deref()).unwrap_or_default();
        let has_grown = kept.add(marks);
        // A call before a mark means that the log was read again, as after it was forgotten.
        let last_mark = kept.marks.last().map_or(Timestamp::MIN, |it| it.0);
        let is_counted = |first: &Timestamp| *first < kept.counted_until().max(last_mark);
        if has_grown || earliest.get(&conversation).is_some_and(is_counted) {
            let calls = ledger.calls_of(&conversation.lineage_key())?;
            events.extend(kept.events(&conversation, &calls));
            entries.push((key(&conversation), bookmark::to_bytes(&kept)));
        }
    }
    Ok((events, entries))
}

impl KeptTotals {
    /// Adds the marks that are new, and tells whether any was.
    fn add(&mut self, marks: Vec<(Timestamp, Spent)>) -> bool {
        let before = self.marks.len();
        for mark in marks {
            let end = self.marks.partition_point(|it| it.0 <= mark.0);
            let mut same_time = self.marks[..end]
                .iter()
                .rev()
                .take_while(|it| it.0 == mark.0);
            if !same_time.any(|it| *it == mark) {
                self.marks.insert(end, mark);
            }
        }
        self.marks.len() > before
    }

    /// Calls from this time on are in no totals yet.
    fn counted_until(&self) -> Timestamp {
        let end = |(at, mark): &(Timestamp, Spent)| match mark {
            Spent::Run { .. } => Some(Timestamp::MAX),
            Spent::Restart => Some(*at),
            Spent::Compaction { .. } => None,
        };
        self.marks
            .iter()
            .rev()
            .find_map(end)
            .unwrap_or(Timestamp::MIN)
    }

    fn events(&mut self, conversation: &ConversationId, calls: &[Checkpoint]) -> Vec<Event> {
        let mut calls: Vec<_> = calls.iter().filter(|it| !it.is_remainder).collect();
        calls.sort_by_key(|it| it.at);
        let (mut unlogged, mut rest, mut excess) = (Vec::new(), &calls[..], [0; 6]);
        // A first run that was killed left no mark but the restart after it.
        if let Some((restart, Spent::Restart)) = self.marks.first() {
            rest = &rest[rest.partition_point(|it| it.at < *restart)..];
        }
        let runs: Vec<_> = self
            .marks
            .chunk_by(|_, next| next.1 != Spent::Restart)
            .collect();
        for (place, marks) in runs.iter().enumerate() {
            let end = runs.get(place + 1).map_or(Timestamp::MAX, |next| next[0].0);
            let its;
            (its, rest) = rest.split_at(rest.partition_point(|it| it.at < end));
            unlogged.extend(unlogged_in(marks, its, &mut excess));
        }

        let event = |name: &str, at, call: Option<Call>| {
            Some(Event {
                conversation: conversation.clone(),
                id: EventId::within(conversation, name),
                at,
                kind: EventKind::Call(Call {
                    is_remainder: true,
                    ..call?
                }),
            })
        };
        let names: BTreeSet<_> = unlogged.iter().map(|it| it.name.clone()).collect();
        // A call cannot be taken out of a record, so one that is explained after all is emptied.
        let explained = self
            .reported
            .iter()
            .filter(|(name, _)| !names.contains(*name));
        let mark = self
            .marks
            .iter()
            .map(|it| &it.1)
            .find(|it| **it != Spent::Restart);
        let emptied = explained.filter_map(|(name, (at, model))| {
            event(name, *at, mark?.call(Some(model), Some(Usage::default())))
        });
        let mut events: Vec<_> = emptied.collect();
        for Unlogged {
            name,
            at,
            mark,
            model,
            usage,
        } in unlogged
        {
            events.extend(event(&name, at, mark.call(Some(model), usage)));
            self.reported.insert(name, (at, model.into()));
        }
        events
    }
}

/// The unlogged calls from one start of the agent to the next. `excess` carries on what `calls`
/// have beyond the totals, which is the next run's if it began before its first line.
fn unlogged_in<'a>(
    marks: &'a [(Timestamp, Spent)],
    calls: &[&Checkpoint],
    excess: &mut Spending,
) -> Vec<Unlogged<'a>> {
    let (mut spent, mut began, mut last_run) = (BTreeMap::<&str, Spending>::new(), None, None);
    for (at, mark) in marks {
        if let Spent::Run {
            not_before,
            by_model,
            ..
        } = mark
        {
            began.get_or_insert(*not_before);
            last_run = Some((*at, mark));
            for (model, counts) in by_model {
                add(spent.entry(model).or_default(), counts);
            }
        }
    }

    // A run that was killed wrote no totals, and the next one's lack its calls. That is believed
    // only where the totals cannot hold them, since the clock is all that says so.
    let mut began = began.unwrap_or(Timestamp::MAX);
    let (earlier, mut own) = calls.split_at(calls.partition_point(|it| it.at < began));
    let all = sum(spent.values().copied());
    if last_run.is_some() && less(&total(calls), &all) == [0; 6] {
        (own, began) = (calls, Timestamp::MIN);
    }
    let mut known = total(own);
    add(&mut known, excess);
    let mut left = less(&all, &known);
    *excess = if last_run.is_some() {
        less(&total(own), &all)
    } else {
        [0; 6]
    };

    for call in own {
        for (names, counts) in shares(call) {
            let name = names
                .into_iter()
                .flatten()
                .find(|it| spent.contains_key(it));
            if let Some(spent) = name.and_then(|it| spent.get_mut(it)) {
                *spent = less(spent, &counts);
            }
        }
    }
    // The totals may name a model otherwise than its calls do, so no more is shared out than is left.
    let mut spent = Vec::from_iter(spent);
    spent.sort_by_key(|(_, counts)| {
        counts
            .iter()
            .fold(0, |sum: u64, it| sum.saturating_add(*it))
    });
    let compactions = marks.iter().filter_map(|(at, mark)| match mark {
        Spent::Compaction { model, .. } => Some((*at, mark, model.as_deref()?)),
        _ => None,
    });
    let compaction = |(at, mark, model), usage| Unlogged {
        name: format!("compaction {at} {model}"),
        at,
        mark,
        model,
        usage,
    };

    let mut unlogged = Vec::new();
    for (model, counts) in spent {
        let counts: Spending = std::array::from_fn(|kind| counts[kind].min(left[kind]));
        left = less(&left, &counts);
        let Some((at, mark)) = last_run.filter(|_| counts != [0; 6]) else {
            continue;
        };
        let like = own.iter().rfind(|it| it.substrate.model.as_str() == model);
        let like = like.and_then(|it| it.tokens.usage()?.details.as_deref());
        // Each compaction reads about a whole context, and is priced alone.
        let its: Vec<_> = compactions
            .clone()
            .filter(|it| it.0 >= began && it.2 == model)
            .collect();
        let parts = its.len() as u64;
        for (part, it) in (0..).zip(its) {
            let share = counts.map(|count| count / parts + u64::from(part < count % parts));
            unlogged.push(compaction(it, usage(share, like)));
        }
        if parts == 0 {
            let (name, usage) = (format!("remainder {at} {model}"), usage(counts, like));
            unlogged.push(Unlogged {
                name,
                at,
                mark,
                model,
                usage,
            });
        }
    }
    // A compaction that no totals cover was still a call, unless the gateway saw it.
    if !earlier.iter().any(|it| it.by_gateway) {
        unlogged.extend(
            compactions
                .filter(|it| it.0 < began)
                .map(|it| compaction(it, None)),
        );
    }
    unlogged
}

/// What a call used under each model, with the names that the model may go by.
fn shares(call: &Checkpoint) -> Vec<([Option<&str>; 2], Spending)> {
    let Some(usage) = call.tokens.usage() else {
        return Vec::new();
    };
    let parts = usage.details.iter().flat_map(|it| &it.parts);
    let others =
        parts.filter_map(|it| Some(([Some(it.model.as_ref()?.as_str()), None], counts(&it.usage))));
    let mut shares: Vec<_> = others.collect();
    let own = less(&counts(usage), &sum(shares.iter().map(|it| it.1)));
    let served_by = call
        .served_by
        .as_ref()
        .map(conduct_substrate::Model::as_str);
    shares.push(([Some(call.substrate.model.as_str()), served_by], own));
    shares
}

fn counts(usage: &Usage) -> Spending {
    let [input, read, short, long, output] = usage.counts();
    let searches = usage.details.as_ref().map_or(0, |it| it.web_searches);
    [input, read, short, long, output, searches].map(u64::from)
}

/// Usage with these counts, bought on the same terms as `like`.
fn usage(counts: Spending, like: Option<&Details>) -> Option<Usage> {
    let [input, read, short, long, output, searches] = counts.map(|it| u32::try_from(it).ok());
    let (usage, searches) = (
        Usage::from_counts([input?, read?, short?, long?, output?]),
        searches?,
    );
    Some(usage.with(|details| {
        details.web_searches = searches;
        if let Some(like) = like {
            details.service_tier = like.service_tier.clone();
            details.speed = like.speed.clone();
            details.region = like.region.clone();
        }
    }))
}

fn total(calls: &[&Checkpoint]) -> Spending {
    sum(calls.iter().filter_map(|it| it.tokens.usage()).map(counts))
}

fn sum(all: impl Iterator<Item = Spending>) -> Spending {
    let mut sum = [0; 6];
    all.for_each(|counts| add(&mut sum, &counts));
    sum
}

fn add(sum: &mut Spending, more: &Spending) {
    *sum = std::array::from_fn(|kind| sum[kind].saturating_add(more[kind]));
}

fn less(counts: &Spending, other: &Spending) -> Spending {
    std::array::from_fn(|kind| counts[kind].saturating_sub(other[kind]))
}
