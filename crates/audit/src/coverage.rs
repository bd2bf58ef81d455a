//! What a conversation's checkouts had, and whether that is known for every call.
//!
//! A checkout is known in two ways. Its files' change times carry an observation back. And hooks
//! see it at both ends of a turn, between which it is taken to have had only what they saw.

use std::collections::{BTreeMap, HashMap};

use conduct_events::checkout::{Checkout, Ecosystem, Head, Observation, Occasion};
use conduct_record_model::Digest;
use jiff::Timestamp;

use crate::evidence::{EvidenceSources, WeighedEvidence};
use crate::neighbours::Neighbours;
use crate::recorded::LedgerFacts;
use crate::report::{Basis, Cause, Code};
use crate::spans::{Span, Spans, within};

const SECOND: i64 = 1_000_000;
/// An agent makes calls that are in no log, such as for a title, just before its first line.
const BEFORE_WORK: i64 = 5 * SECOND;
/// It makes them after a turn too. They run no tool, and a hook would see the next turn start.
const AFTER_A_TURN: i64 = 60 * SECOND;

/// An observation that found its checkout.
struct Look<'a> {
    observation: &'a Observation,
    checkout: &'a Checkout,
    /// If it is in a turn that hooks saw from end to end.
    turn: Option<Turn>,
}

#[derive(Clone, Copy)]
struct Turn {
    /// From when the checkout was first seen in it, until it was last seen.
    from: i64,
    until: i64,
    /// The order of the commit that the checkout was on at first.
    first_head: u64,
}

/// What its observations say of a conversation whose calls are at the sorted times.
pub(crate) fn weigh<'a>(
    recorded: &'a LedgerFacts,
    calls: &[i64],
    neighbours: &Neighbours<'a>,
    sources: &EvidenceSources,
) -> WeighedEvidence {
    let mut evidence = WeighedEvidence::default();
    let observations = &recorded.observations;
    let looks = looks(observations);
    let mut worked = BTreeMap::<_, Vec<_>>::new();
    for look in &looks {
        look.weigh(calls, sources, &mut evidence);
        worked
            .entry(look.checkout.id)
            .or_default()
            .extend(look.worked(calls));
    }
    for (id, spans) in worked {
        let checkout = (recorded.owner.as_deref(), id);
        neighbours.weigh(checkout, &Spans::from_iter(spans), sources, &mut evidence);
    }
    for &ecosystem in sources.ecosystems {
        check_coverage(
            observations,
            &looks,
            calls,
            ecosystem,
            sources,
            &mut evidence,
        );
    }
    evidence
}

fn looks(observations: &[Observation]) -> Vec<Look<'_>> {
    let looks = observations.iter().filter_map(|observation| {
        let checkout = observation.checkout.as_ref()?;
        Some(Look {
            observation,
            checkout,
            turn: None,
        })
    });
    let mut looks: Vec<_> = looks.collect();
    // Each run of these is one turn: its starts, then whatever follows them.
    let is_start = |look: &Look| look.observation.occasion == Occasion::TurnStart;
    for run in looks.chunk_by_mut(|before, next| !is_start(next) || is_start(before)) {
        mark_turn(run);
    }
    looks
}

/// A turn that was interrupted, or whose start was missed, is none.
fn mark_turn(run: &mut [Look]) {
    let has = |occasion| move |look: &Look| look.observation.occasion == occasion;
    let last_start = run.iter().rposition(has(Occasion::TurnStart));
    let Some((last_start, end)) = last_start.zip(run.iter().position(has(Occasion::TurnEnd)))
    else {
        return;
    };
    let whole = micros(run[last_start].observation.at)..=micros(run[end].observation.at);
    // One hook gives an observation for each folder, all of work that began before it ran.
    let is_same_hook = |look: &&Look| {
        has(Occasion::TurnEnd)(look) && micros(look.observation.last) <= *whole.end()
    };
    let length = end + run[end..].iter().take_while(is_same_hook).count().max(1);
    let mut turns = HashMap::<Digest, (usize, Turn)>::new();
    for (position, look) in run[..length].iter().enumerate() {
        let (checkout, at) = (look.checkout, micros(look.observation.at));
        let turn = |from, first_head| {
            (
                position,
                Turn {
                    from,
                    until: at,
                    first_head,
                },
            )
        };
        if position <= last_start {
            let first_head = checkout.heads.last().map_or(0, |head| head.order);
            turns.insert(checkout.id, turn(at, first_head));
        } else if let Some((_, turn)) = turns.get_mut(&checkout.id) {
            turn.until = at;
        } else if let Some(added) = checkout
            .added_at
            .map(micros)
            .filter(|it| whole.contains(it))
        {
            turns.insert(checkout.id, turn(added, 0));
        }
    }
    for (position, look) in run[..length].iter_mut().enumerate() {
        let turn = turns
            .get(&look.checkout.id)
            .filter(|(first, _)| *first <= position);
        look.turn = turn.map(|&(_, turn)| turn);
    }
}

impl Look<'_> {
    /// From the first call in its turn or visit to the last.
    fn worked(&self, calls: &[i64]) -> Option<Span> {
        let (first, last) = (
            micros(self.observation.first),
            micros(self.observation.last),
        );
        let span = self
            .turn
            .map_or(first..=last, |turn| turn.from..=turn.until);
        let calls = within(calls, &span);
        Some(*calls.first()?..=*calls.last()?)
    }

    fn weigh(&self, calls: &[i64], sources: &EvidenceSources, evidence: &mut WeighedEvidence) {
        let (observation, checkout) = (self.observation, self.checkout);
        let last_call = calls.last().copied().unwrap_or(i64::MAX);
        let end = observation
            .tool_ended
            .map_or(last_call, |it| micros(it).max(last_call));
        let turn = self
            .turn
            .filter(|it| !within(calls, &(it.from..=it.until)).is_empty());
        let (first, last) = (
            micros(observation.first),
            micros(observation.last).min(last_call),
        );
        for seen in &checkout.lockfiles {
            if turn.is_some() || micros(seen.since) <= end {
                sources.weigh_seen(seen, observation.at, evidence);
            }
        }
        if turn.is_none() && first > end {
            return;
        }
        for ecosystem in checkout
            .unlocked
            .iter()
            .filter(|it| sources.ecosystems.contains(it))
        {
            evidence.doubt(Code::NoLockfile.because(format!(
                "its checkout has {ecosystem} dependencies without a lockfile that can be read"
            )));
        }
        if !checkout.is_whole {
            let why =
                "its checkout could not be searched whole: too large, or a folder is unreadable";
            evidence.doubt(Code::NotCovered.because(why));
        }
        for head in &checkout.heads {
            // Git rounds its times down, so a move in the first or last second may lie outside.
            let is_certain = micros(head.from) + SECOND <= last
                && head.until.is_none_or(|until| micros(until) > first);
            let was_on = is_certain || turn.is_some_and(|turn| turn.first_head <= head.order);
            match sources.find(head.commit.as_str()) {
                Some(commit) if was_on => {
                    sources.weigh_commit(commit, |commit| Basis::CheckedOut { commit }, evidence);
                }
                None if head.was_replaced && (was_on || turn.is_none()) => {
                    let why = "its checkout was on a commit that is in none of the repositories";
                    evidence.doubt(Code::CommitNotFound.because(why));
                }
                _ => {}
            }
        }
    }

    /// When the checkout is known to have had only lockfiles of `ecosystem` that were seen.
    fn known(
        &self,
        ecosystem: Ecosystem,
        sources: &EvidenceSources,
    ) -> impl Iterator<Item = Span> + use<> {
        let lockfiles = self.checkout.lockfiles.iter();
        let lockfiles = lockfiles.filter(|it| it.format.ecosystem() == ecosystem);
        let count = lockfiles.clone().count();
        let had_more = |head: &Head| {
            let commit = sources.find(head.commit.as_str());
            let holdings = commit.and_then(|commit| sources.holdings.get(&commit));
            holdings.is_some_and(|it| it.counts[ecosystem as usize] > count)
        };
        let since = lockfiles
            .map(|it| it.since)
            .fold(self.checkout.intact_since, Ord::max);
        let unchanged = micros(since)..=micros(self.observation.at);
        let unchanged = (!self.checkout.heads.iter().any(had_more)).then_some(unchanged);
        let turn = self.turn.map(|turn| turn.from..=turn.until);
        unchanged.into_iter().chain(turn)
    }
}

fn check_coverage(
    observations: &[Observation],
    looks: &[Look],
    calls: &[i64],
    ecosystem: Ecosystem,
    sources: &EvidenceSources,
    evidence: &mut WeighedEvidence,
) {
    let (mut known, mut checkouts) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for look in looks {
        let id = look.checkout.id;
        known
            .entry(id)
            .or_default()
            .extend(look.known(ecosystem, sources));
        checkouts.insert(look.observation.folder, id);
    }
    let visits = observations.iter().flat_map(|it| {
        let after = if it.occasion == Occasion::TurnEnd {
            AFTER_A_TURN
        } else {
            -1
        };
        let (first, at) = (micros(it.first), micros(it.at));
        [first - BEFORE_WORK..=micros(it.last), at..=at + after]
    });
    let accounted: Spans = visits.chain(known.values().flatten().cloned()).collect();
    if !accounted.contains_all(calls) {
        let why = "some of its calls were made where or when no checkout was observed";
        evidence.doubt(Code::NotCovered.because(why));
    }

    let known = known
        .into_iter()
        .map(|(id, spans)| (id, Spans::from_iter(spans)));
    let known: HashMap<_, _> = known.collect();
    let turns = looks.iter().filter_map(|look| look.turn);
    let turns: Spans = turns.map(|turn| turn.from..=turn.until).collect();
    for visit in observations {
        let (first, last) = (micros(visit.first), micros(visit.last));
        let last_tool = visit
            .tool_ended
            .map(micros)
            .filter(|end| calls.last() < Some(end));
        let calls = within(calls, &(first..=last));
        // Other visits without a call are of a tool that reached into a checkout.
        let is_a_hooks_own = first == last && micros(visit.at) - last < SECOND;
        if calls.is_empty() && is_a_hooks_own && last_tool.is_none() {
            continue;
        }
        // A call may be logged after its tool has run, so the start of the work counts too.
        let is_covered = |known: &Spans| match calls.first() {
            Some(&call) => {
                known.contains_all(calls) && (known.contains(first) || turns.contains(call))
            }
            None => known.contains_all(&[first, last]),
        };
        let id = visit.checkout.as_ref().map(|checkout| &checkout.id);
        let id = id.or(checkouts.get(&visit.folder)).unwrap_or(&visit.folder);
        let known = known
            .get(id)
            .filter(|it| last_tool.is_none_or(|end| it.contains(end)));
        if !known.is_some_and(is_covered) {
            evidence.doubt(
                visit
                    .checkout
                    .as_ref()
                    .map_or_else(gone, |_| changed(ecosystem)),
            );
        }
    }
}

fn changed(ecosystem: Ecosystem) -> Cause {
    Code::NotCovered.because(format!(
        "its checkout's {ecosystem} lockfiles may have changed before they were observed"
    ))
}

pub(crate) fn gone() -> Cause {
    Code::CheckoutGone.because("a folder that it worked in was gone before it was observed")
}

fn micros(time: Timestamp) -> i64 {
    time.as_microsecond()
}
