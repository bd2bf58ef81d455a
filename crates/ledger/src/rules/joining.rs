//! Making one conversation of two, without changing what any build has listed.

use std::mem;

use crate::rows::Rows;
use crate::rows::call::CallRow;
use crate::rows::evidence::EvidenceRow;
use crate::rows::note::NoteRow;

/// Makes `second` another name of `first`, and gives the conversation that both now are. Its rows
/// move once they are all loaded.
pub fn join(rows: &mut Rows, second: i64, first: i64) -> i64 {
    let (second, first) = (rows.resolve(second), rows.resolve(first));
    if second == first {
        return first;
    }
    let Some(joining) = rows.conversations.get_mut(second) else {
        return first;
    };
    joining.joined = Some(first);
    let (names, joining) = (mem::take(&mut joining.second_names), joining.clone());
    rows.edit(first, |it| {
        it.second_names.extend(names.into_iter().chain([second]));
        it.reports_messages |= joining.reports_messages;
        it.without_price.extend(joining.without_price);
        it.signing_keys.extend(joining.signing_keys);
        it.restored = it.restored.max(joining.restored);
        it.revision += 1;
        if joining.has_log && !it.has_log {
            (it.whose, it.has_log) = (joining.whose, true);
        }
    });
    rows.joining.push(second);
    first
}

/// Takes a call out of its conversation. If a build has cited it there, the citation stays.
pub fn take_call(rows: &mut Rows, number: i64) -> Option<CallRow> {
    let call = rows.remove_call(number)?;
    let conversation = rows.conversations.get_mut(call.conversation)?;
    conversation.departures += 1;
    if conversation.cites_call(number) {
        let citation = CallRow {
            known: None,
            ..call.clone()
        };
        rows.put_call(number, citation);
    }
    Some(call)
}

fn take_note(rows: &mut Rows, number: i64) -> Option<NoteRow> {
    let note = rows.remove_note(number)?;
    let conversation = rows.conversations.get_mut(note.conversation)?;
    conversation.departures += 1;
    if note.note.is_act() && conversation.lists_act(number) {
        let listed = NoteRow {
            id: None,
            ..note.clone()
        };
        rows.put_note(number, listed);
    }
    Some(note)
}

/// Moves the calls and notes of the conversations that have joined others. Their evidence is given
/// back, to be added there.
pub fn move_rows(rows: &mut Rows) -> Vec<EvidenceRow> {
    let joining = mem::take(&mut rows.joining);
    let moves = |conversation: &i64| joining.contains(conversation);
    for number in rows
        .calls
        .keys_where(|it| moves(&it.conversation) && it.known.is_some())
    {
        if let Some(mut call) = take_call(rows, number) {
            call.conversation = rows.resolve(call.conversation);
            rows.push_call(call);
        }
    }
    for number in rows
        .notes
        .keys_where(|it| moves(&it.conversation) && it.id.is_some())
    {
        if let Some(mut note) = take_note(rows, number) {
            note.conversation = rows.resolve(note.conversation);
            rows.push_note(note);
        }
    }
    let evidence = rows.evidence.keys_where(|it| moves(&it.conversation));
    let evidence = evidence
        .into_iter()
        .filter_map(|it| rows.evidence.remove(it));
    evidence.collect()
}
