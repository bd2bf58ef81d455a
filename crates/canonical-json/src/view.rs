//! Reading a parsed document.

use std::fmt;

use crate::tape::{Node, NodeKind, Tape, narrow};
use crate::{number, write};

/// A value in a [`Document`](crate::Document). It displays as its canonical form.
#[derive(Clone, Copy)]
pub struct Value<'d> {
    tape: &'d Tape<'d>,
    index: usize,
}

/// A small handle on a value that does not borrow its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueId(u32);

impl ValueId {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'d> Value<'d> {
    #[inline]
    pub(crate) fn new(tape: &'d Tape<'d>, index: usize) -> Self {
        Self { tape, index }
    }

    #[inline]
    fn node(self) -> Node {
        self.tape.nodes[self.index]
    }

    fn source(self) -> &'d str {
        &self.tape.text[self.node().span()]
    }

    /// A handle for [`Document::get`](crate::Document::get).
    #[inline]
    pub fn id(self) -> ValueId {
        ValueId(narrow(self.index))
    }

    /// Whether this is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.node().kind() == NodeKind::Null
    }

    /// The boolean, if this is one.
    pub fn as_bool(self) -> Option<bool> {
        (self.node().kind() == NodeKind::Bool).then(|| self.source() == "true")
    }

    /// The nearest double, if this is a number.
    pub fn as_f64(self) -> Option<f64> {
        match self.node().kind() {
            NodeKind::PlainInteger => Some(number::plain_value(self.source())),
            NodeKind::Number => Some(number::value(self.source())),
            _ => None,
        }
    }

    /// The unescaped string, if this is one.
    #[inline]
    pub fn as_str(self) -> Option<&'d str> {
        let node = self.node();
        matches!(node.kind(), NodeKind::PlainString | NodeKind::EscapedString)
            .then(|| self.tape.string(node))
    }

    /// Whether this is a string of at least one character. It does not read the text.
    #[inline]
    pub fn is_nonempty_str(self) -> bool {
        let node = self.node();
        node.kind() == NodeKind::EscapedString
            || (node.kind() == NodeKind::PlainString && node.extent() > 2)
    }

    /// The array, if this is one.
    #[inline]
    pub fn as_array(self) -> Option<Array<'d>> {
        let node = self.node();
        (node.kind() == NodeKind::Array).then(|| Array {
            next: Self::new(self.tape, self.index + 1),
            remaining: node.head(),
        })
    }

    /// The object, if this is one.
    #[inline]
    pub fn as_object(self) -> Option<Object<'d>> {
        use NodeKind::{CanonicalObject, OrderedObject, UnorderedObject};
        let kind = self.node().kind();
        matches!(kind, CanonicalObject | OrderedObject | UnorderedObject).then_some(Object(self))
    }

    /// The member called `name`, if this is an object that has one.
    #[inline]
    pub fn get(self, name: &str) -> Option<Self> {
        self.as_object()?.get(name)
    }

    /// Appends the canonical form.
    pub fn write_canonical(self, out: &mut String) {
        write::value(self.tape, self.index, out);
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut canonical = String::new();
        self.write_canonical(&mut canonical);
        f.write_str(&canonical)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The items of an array, in order.
#[derive(Clone)]
pub struct Array<'d> {
    next: Value<'d>,
    remaining: usize,
}

impl<'d> Iterator for Array<'d> {
    type Item = Value<'d>;

    #[inline]
    fn next(&mut self) -> Option<Value<'d>> {
        self.remaining = self.remaining.checked_sub(1)?;
        let item = self.next;
        self.next.index = item.tape.after(item.index);
        Some(item)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Array<'_> {}

impl fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// An object in a [`Document`](crate::Document).
#[derive(Clone, Copy, Debug)]
pub struct Object<'d>(Value<'d>);

impl<'d> Object<'d> {
    /// This object as a value.
    #[inline]
    pub fn as_value(self) -> Value<'d> {
        self.0
    }

    /// Names and values, in the order of the text.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'d str, Value<'d>)> + Clone {
        let Value { tape, index } = self.0;
        let member = |name| (tape.string(tape.nodes[name]), Value::new(tape, name + 1));
        tape.names(index).map(member)
    }

    /// The names, in canonical order.
    pub fn sorted_names(self) -> impl Iterator<Item = &'d str> {
        let Value { tape, index } = self.0;
        let order = tape.order_of(index);
        let listed = order
            .into_iter()
            .flatten()
            .map(move |&far| index + far as usize);
        let names = listed.chain(tape.names(index).filter(move |_| order.is_none()));
        names.map(|name| tape.string(tape.nodes[name]))
    }

    /// The member called `name`. This looks at each member in turn.
    #[inline]
    pub fn get(self, name: &str) -> Option<Value<'d>> {
        let Value { tape, index } = self.0;
        let is_wanted = |&node: &usize| tape.is_named(tape.nodes[node], name.as_bytes());
        let found = tape.names(index).find(is_wanted)?;
        Some(Value::new(tape, found + 1))
    }

    /// The members with these names, found in one pass.
    #[inline(always)]
    #[allow(
        clippy::inline_always,
        reason = "constant names then compare without a call"
    )]
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Option<Value<'d>>; N] {
        let mut found = [None; N];
        let Value { tape, index } = self.0;
        for node in tape.names(index) {
            let name = tape.bytes(tape.nodes[node]);
            if let Some(position) = names.iter().position(|wanted| wanted.as_bytes() == name) {
                found[position] = Some(Value::new(tape, node + 1));
            }
        }
        found
    }

    /// The member called `name`, if it is a string.
    #[inline]
    pub fn get_str(self, name: &str) -> Option<&'d str> {
        self.get(name)?.as_str()
    }

    /// Appends the canonical form that this object would have without the member called `name`.
    pub fn write_canonical_without(self, name: &str, out: &mut String) {
        let Value { tape, index } = self.0;
        write::members(tape, index, out, |other| {
            !tape.is_named(other, name.as_bytes())
        });
    }
}
