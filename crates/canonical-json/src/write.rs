//! From the tape to canonical text, copying whatever is canonical already.

use crate::tape::{Kind, Node, Tape};
use crate::{number, string};

#[inline]
pub(crate) fn value(tape: &Tape<'_>, index: usize, out: &mut String) {
    let node = tape.nodes[index];
    match node.kind() {
        Kind::Null | Kind::Bool | Kind::PlainInteger | Kind::PlainString => {
            out.push_str(&tape.text[node.span()]);
        }
        _ => composite(tape, index, out),
    }
}

fn composite(tape: &Tape<'_>, index: usize, out: &mut String) {
    let node = tape.nodes[index];
    match node.kind() {
        Kind::Number => number::write(number::value(&tape.text[node.span()]), out),
        Kind::EscapedString => string::write(tape.string(node), out),
        Kind::Array => items(tape, index, out),
        Kind::CanonicalObject => {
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
    let member = |name: usize| {
        if keep(tape.nodes[name]) {
            if out.len() > start {
                out.push(',');
            }
            value(tape, name, out);
            out.push(':');
            value(tape, name + 1, out);
        }
    };
    tape.sorted_names(index).for_each(member);
    out.push('}');
}
