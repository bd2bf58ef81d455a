//! Finding the stored call that a report is of, and the conversation that it counts in.

use conduct_events::Naming;
use jiff::SignedDuration;

use super::Effect;
use super::joining::{join, take_call};
use super::merging::merge;
use super::reports::CallReport;
use crate::error::Result;
use crate::rows::Rows;
use crate::rows::call::{CallRow, Known, Role};
use crate::rows::conversation::Whose;

/// How far apart a log's time for a call and the gateway's can be: the longest answer.
const SAME_TIME: SignedDuration = SignedDuration::from_mins(15);

/// Stores a report of a call in the conversation `named`. It also tells whether the call was known,
/// and counts in another conversation.
pub fn add_call(
    rows: &mut Rows,
    named: i64,
    whose: &Whose,
    report: &CallReport,
) -> Result<(Effect, bool)> {
    let (known, found) = recognize(rows, named, report);
    let mut effect = Effect::Updated;
    let mut number = if let Some((&first, others)) = found.split_first() {
        let mut number = first;
        for &other in others {
            number = unite(rows, number, other)?;
        }
        let changed = absorb(rows, number, named, &known)?;
        if changed.is_none() && others.is_empty() {
            effect = Effect::Repeated;
        }
        changed.unwrap_or(number)
    } else {
        effect = Effect::Added;
        rows.push_call(CallRow {
            conversation: rows.resolve(named),
            cited: report.cited.clone(),
            known: Some(known),
        })
    };
    if let Some(twin) = twin(rows, number)? {
        (number, effect) = (unite(rows, twin, number)?, Effect::Updated);
    }

    let home = rows.resolve(named);
    let is_here = place(rows, number).is_some_and(|it| it.0 == home);
    if let Some(it) = rows.conversations.get(home) {
        let claims = is_here && report.known.is_logged && !it.has_log && !it.is_day;
        let learns = report.reports_messages && !it.reports_messages;
        if claims {
            rows.edit(home, |it| (it.whose, it.has_log) = (whose.clone(), true));
        }
        if learns {
            rows.edit(home, |it| {
                (it.reports_messages, it.revision) = (true, it.revision + 1);
            });
        }
    }
    Ok((effect, !is_here))
}

/// A stored call's conversation, and what is known of it.
fn place(rows: &Rows, number: i64) -> Option<(i64, &Known)> {
    let call = rows.calls.get(number)?;
    Some((rows.resolve(call.conversation), call.known.as_ref()?))
}

/// The stored calls that the report's ids lead to, and the report without any id that is another
/// call's. Some providers repeat a response id, and some reporters their own.
fn recognize(rows: &mut Rows, named: i64, report: &CallReport) -> (Known, Vec<i64>) {
    let (mut known, mut found) = (report.known.clone(), Vec::new());
    let mut unique = [Role::Checkpoint, Role::Response].map(|role| (role, known.id(role)));
    let former = report.former_id.map(|id| (id, Role::Other));
    for (id, role) in report.known.ids.iter().copied().chain(former) {
        let Some(&number) = rows.call_ids.get(id) else {
            continue;
        };
        let Some((conversation, stored)) = place(rows, number) else {
            continue;
        };
        let differs = |&(role, ours): &(Role, Option<_>)| {
            ours.zip(stored.id(role)).is_some_and(|(a, b)| a != b)
        };
        if found.contains(&number) {
            continue;
        }
        if role != Role::Checkpoint && unique.iter().any(differs) {
            known.ids.retain(|it| it.0 != id);
            continue;
        }
        for (role, ours) in &mut unique {
            *ours = ours.or(stored.id(*role));
        }
        found.push(number);
        // Release 0.1.0 made each of Codex's side agents a conversation of its own.
        if Some(id) == report.former_id && stored.gateway.is_none() {
            join(rows, conversation, named);
        }
    }
    // With every id taken, it can only be told by the one that it is cited under.
    if let (true, Some(&number)) = (known.ids.is_empty(), rows.call_ids.get(report.cited.id)) {
        found.push(number);
    }
    (known, found)
}

/// The other side's report of a call that no id leads to. It has the same token counts, and is of
/// the same conversation, or of the same model and time where the gateway's name proves nothing.
fn twin(rows: &Rows, number: i64) -> Result<Option<i64>> {
    let Some((conversation, ours)) = place(rows, number) else {
        return Ok(None);
    };
    let wanted = ours.pairing().map(|pairing| pairing ^ 1);
    let candidates = wanted.and_then(|it| rows.pairings.get(&it));
    let mut best = None;
    for &candidate in candidates.into_iter().flatten() {
        let Some((other, theirs)) = place(rows, candidate).filter(|(_, theirs)| {
            theirs.pairing() == wanted && theirs.counts_to_pair() == ours.counts_to_pair()
        }) else {
            continue;
        };
        let (is_elsewhere, apart) = (
            other != conversation,
            ours.at.duration_since(theirs.at).abs(),
        );
        let could_be = || -> Result<bool> {
            let (a, b) = (
                rows.substrates.get(ours.substrate)?,
                rows.substrates.get(theirs.substrate)?,
            );
            let models = [&a.fingerprint.model, a.answered()];
            Ok(ours.gateway.or(theirs.gateway) != Some(Naming::Own)
                && (models.contains(&&b.fingerprint.model) || models.contains(&b.answered())))
        };
        let rank = (is_elsewhere, apart, candidate);
        if best.is_none_or(|best| rank < best)
            && (!is_elsewhere || (apart <= SAME_TIME && could_be()?))
        {
            best = Some(rank);
        }
    }
    Ok(best.map(|it| it.2))
}

/// The conversation of a call that was reported in two, the earlier first.
///
/// Only the first meeting of the gateway's report with a log's says anything about the names. A
/// resumed or forked log repeats calls under a new name too, and is another conversation.
fn settle(rows: &mut Rows, first: (i64, &Known), second: (i64, &Known)) -> i64 {
    let (gateway, log) = if !first.1.is_logged && second.1.is_logged {
        (first, second.0)
    } else if first.1.gateway.is_none() && !second.1.is_logged {
        (second, first.0)
    } else {
        return first.0;
    };
    let is_signed = |it| {
        rows.conversations
            .get(it)
            .is_some_and(|it| it.head.is_some())
    };
    match gateway.1.gateway {
        Some(Naming::Day) => log,
        // The name that has a chain carries on.
        Some(Naming::Label) if is_signed(log) && !is_signed(gateway.0) => {
            join(rows, gateway.0, log)
        }
        Some(Naming::Label) => join(rows, log, gateway.0),
        _ => first.0,
    }
}

/// Adds a report to a stored call. If anything changed, it gives the call's number now.
fn absorb(rows: &mut Rows, number: i64, named: i64, report: &Known) -> Result<Option<i64>> {
    let Some((conversation, stored)) = place(rows, number) else {
        return Ok(None);
    };
    let stored = stored.clone();
    let home = settle(rows, (conversation, &stored), (rows.resolve(named), report));
    let merged = merge(&stored, report, &mut rows.substrates)?;
    Ok((merged != stored).then(|| keep(rows, number, home, merged)))
}

/// Makes one call of two stored ones, and gives its number.
fn unite(rows: &mut Rows, a: i64, b: i64) -> Result<i64> {
    let (a, b) = (a.min(b), a.max(b));
    let owned = |it| place(rows, it).map(|(conversation, known)| (conversation, known.clone()));
    let (Some(first), Some(second)) = (owned(a), owned(b)) else {
        return Ok(a);
    };
    let home = settle(rows, (first.0, &first.1), (second.0, &second.1));
    let merged = merge(&first.1, &second.1, &mut rows.substrates)?;
    let is_at_home = |it| rows.calls.get(it).is_some_and(|it| it.conversation == home);
    let (kept, other) = if is_at_home(b) && !is_at_home(a) {
        (b, a)
    } else {
        (a, b)
    };
    take_call(rows, other);
    Ok(keep(rows, kept, home, merged))
}

/// Stores what is now known of a call, in `home`.
fn keep(rows: &mut Rows, number: i64, home: i64, known: Known) -> i64 {
    let Some(mut call) = rows.calls.get(number).cloned() else {
        return number;
    };
    call.known = Some(known);
    // If its conversation has just joined `home`, it moves with the rest, in their order.
    if rows.resolve(call.conversation) == home {
        rows.put_call(number, call);
        return number;
    }
    take_call(rows, number);
    call.conversation = home;
    rows.push_call(call)
}
