//! From the tape to canonical text, copying whatever is canonical already.

use crate::tape::{Node, NodeKind, Tape};
use crate::{number, string};

#[inline]
pub(crate) fn value(tape: &Tape<'_>, index: usize, out: &mut String) {
    let node = tape.nodes[index];
    if is_verbatim(node) {
        out.push_str(&tape.text[node.span()]);
    } else {
        composite(tape, index, out);
    }
}

#[inline]
fn is_verbatim(node: Node) -> bool {
    use NodeKind::{Bool, Null, PlainInteger, PlainString};
    matches!(node.kind(), Null | Bool | PlainInteger | PlainString)
}

#[allow(clippy::inline_always, reason = "a call costs as much as the copy")]
#[inline(always)]
fn member(tape: &Tape<'_>, name: usize, out: &mut String) {
    let (first, second) = (tape.nodes[name], tape.nodes[name + 1]);
    if is_verbatim(first) && is_verbatim(second) && first.span().end + 1 == second.head() {
        out.push_str(&tape.text[first.head()..second.span().end]);
    } else {
        value(tape, name, out);
        out.push(':');
        value(tape, name + 1, out);
    }
}

fn composite(tape: &Tape<'_>, index: usize, out: &mut String) {
    let node = tape.nodes[index];
    match node.kind() {
        NodeKind::Number => number::write(number::value(&tape.text[node.span()]), out),
        NodeKind::EscapedString => string::write(tape.string(node), out),
        NodeKind::Array => items(tape, index, out),
        NodeKind::CanonicalObject => {
            let brace = tape.nodes[index + 1].head() - 1;
            out.push_str(&tape.text[brace..node.head()]);
        }
        _ => members(tape, index, out, |_| true),
    }
}

fn items(tape: &Tape<'_>, index: usize, out: &mut String) {
    out.push('[');
    let mut item = index + 1;
    for position in 0..tape.nodes[index].head() {
        if position > 0 {
            out.push(',');
        }
        value(tape, item, out);
        item = tape.after(item);
    }
    out.push(']');
}

/// Writes an object with the members whose name node passes `keep`.
pub(crate) fn members(
    tape: &Tape<'_>,
    index: usize,
    out: &mut String,
    keep: impl Fn(Node) -> bool,
) {
    out.push('{');
    let start = out.len();
    let mut write = |name: usize| {
        if keep(tape.nodes[name]) {
            if out.len() > start {
                out.push(',');
            }
            member(tape, name, out);
        }
    };
    match tape.order_of(index) {
        Some(distances) => distances
            .iter()
            .for_each(|&far| write(index + far as usize)),
        None => tape.names(index).for_each(write),
    }
    out.push('}');
}
