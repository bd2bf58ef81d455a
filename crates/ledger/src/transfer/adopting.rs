//! Taking an imported conversation's builds, where they extend what the ledger has.
//!
//! Its next build must extend the imported one, so its calls and acts are put in that build's order.
//! That moves only rows which no build has cited.

use super::lines::Record;
use super::section::Section;
use crate::chain::{self, Additions};
use crate::error::Result;
use crate::rows::Rows;
use crate::rows::call::{CallRow, Known, Price};
use crate::rows::conversation::{ChainHead, ConversationRow, Follows};
use crate::rows::note::NoteRow;
use crate::session::Session;

pub enum Adopted {
    /// This many builds were new.
    Builds(usize),
    /// The ledger's chain has gone another way, and stays as it is.
    Diverged,
}

pub fn adopt(
    session: &mut Session<'_>,
    rows: &mut Rows,
    number: i64,
    section: &Section,
) -> Result<Adopted> {
    let builds = &section.chain.builds;
    let (Some(newest), Some(ours)) = (&section.newest, rows.conversations.get(number).cloned())
    else {
        return Ok(Adopted::Builds(0));
    };
    let head = ours.head.as_ref().map(|head| head.digest);
    if head == Some(newest.digest) || chain::find(session, &newest.digest)?.is_some() {
        return Ok(Adopted::Builds(0));
    }
    let new = match head.filter(|&head| section.follows != Some(head)) {
        None => builds.len(),
        Some(head) => match builds.iter().position(|it| it.digest == head) {
            Some(position) => position,
            None => return Ok(Adopted::Diverged),
        },
    };

    session.load_whole(rows, &[number])?;
    let head = ChainHead {
        number: None,
        digest: newest.digest,
        built_at: newest.built_at,
        org_id: newest.org_id.clone(),
        last_call: order_calls(rows, number, &ours, section, newest),
        last_act: order_acts(rows, number, &ours, section, newest),
        next_follows: next_follows(&ours, section, newest),
    };
    let mut additions = Additions::default();
    additions.extend(rows, number, &builds[..new], builds.get(new), head);
    additions.save(session)?;

    let notes = rows.notes.keys_where(|it| it.conversation == number).len();
    let nanos = |call: &(_, Option<Known>)| match call.1.as_ref().map(|it| &it.price) {
        Some(&Price::Nanos(nanos)) => u128::from(nanos),
        _ => 0,
    };
    let calls = section.calls.iter().filter(|it| it.1.is_some()).count() as u64;
    let theirs = (
        calls,
        section.calls.iter().map(nanos).sum(),
        section.notes.len(),
    );
    rows.edit(number, |it| {
        if let Some(head) = &mut it.head {
            let is_kept = builds.first().is_some_and(|it| it.digest == head.digest);
            head.number = head.number.filter(|_| is_kept);
        }
        let is_renamed = newest.lineage_key != it.key;
        let other_key = section.ends.keys().filter(|key| **key != it.key).min();
        it.signed_as = other_key.cloned().or(it.signed_as.take());
        it.signing_keys.extend(section.signing_keys.iter().cloned());
        it.built_revision = it.revision;
        let is_the_same = (it.totals.calls, it.totals.nanos, notes) == theirs;
        it.revision += u64::from(is_renamed || !section.header.is_current || !is_the_same);
    });
    Ok(Adopted::Builds(new))
}

fn next_follows(ours: &ConversationRow, section: &Section, newest: &Record) -> Follows {
    if newest.lineage_key == ours.key {
        return Follows::Head;
    }
    let stored = ours.head.as_ref().and_then(|head| match head.next_follows {
        Follows::Head => Some(head.digest),
        Follows::Earlier(own) => own,
    });
    Follows::Earlier(section.ends.get(&ours.key).copied().or(stored))
}

/// How many stored rows are already where they are wanted, the number of the last of those, and the
/// rows after it.
fn split_in_place<T>(
    stored: &[i64],
    wanted: impl Iterator<Item = T>,
    is_in_place: impl Fn(i64, T) -> bool,
) -> (usize, i64, &[i64]) {
    let checked = stored
        .iter()
        .zip(wanted)
        .map(|(&number, it)| is_in_place(number, it));
    let (in_place, rest) = stored.split_at(checked.take_while(|&it| it).count());
    (in_place.len(), in_place.last().copied().unwrap_or(0), rest)
}

/// Gives the number of the last call that `newest` cites.
fn order_calls(
    rows: &mut Rows,
    conversation: i64,
    ours: &ConversationRow,
    section: &Section,
    newest: &Record,
) -> i64 {
    let stored = rows.calls.keys_where(|it| it.conversation == conversation);
    let wanted = section.calls[..newest.calls].iter().map(|it| &it.0);
    let (in_place, mut last, rest) = split_in_place(&stored, wanted, |number, cited| {
        ours.cites_call(number) || rows.calls.get(number).is_some_and(|it| it.cited == *cited)
    });
    if in_place == newest.calls {
        return last;
    }
    for (cited, known) in &section.calls[in_place..newest.calls] {
        let ids = known.iter().flat_map(|it| &it.ids);
        let mut numbers = ids.filter_map(|it| rows.call_ids.get(it.0).copied());
        let here = numbers.find(|number| rest.binary_search(number).is_ok());
        let known = here.and_then(|number| rows.remove_call(number)?.known);
        last = rows.push_call(CallRow {
            conversation,
            cited: cited.clone(),
            known,
        });
    }
    for &number in rest {
        rows.remove_call(number).map(|call| rows.push_call(call));
    }
    rows.edit(conversation, |it| it.departures += 1);
    last
}

/// Gives the number of the last act that `newest` lists.
fn order_acts(
    rows: &mut Rows,
    conversation: i64,
    ours: &ConversationRow,
    section: &Section,
    newest: &Record,
) -> i64 {
    let stored = rows
        .notes
        .keys_where(|it| it.conversation == conversation && it.note.is_act());
    let wanted = section
        .notes
        .iter()
        .filter(|it| it.note.is_act())
        .take(newest.acts);
    let (in_place, mut last, rest) = split_in_place(&stored, wanted.clone(), |number, act| {
        ours.lists_act(number) || rows.notes.get(number).is_some_and(|it| it.note == act.note)
    });
    if in_place == newest.acts {
        return last;
    }
    for act in wanted.skip(in_place) {
        let here = act.id.and_then(|id| rows.note_ids.get(&id).copied());
        let here = here.filter(|number| rest.binary_search(number).is_ok());
        let id = here.and_then(|number| rows.remove_note(number)?.id);
        last = rows.push_note(NoteRow {
            conversation,
            id,
            ..act.clone()
        });
    }
    for &number in rest {
        rows.remove_note(number).map(|note| rows.push_note(note));
    }
    rows.edit(conversation, |it| it.departures += 1);
    last
}
