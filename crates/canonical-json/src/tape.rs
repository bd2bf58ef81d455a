//! Parsed text as a flat list of spans, in document order.
//!
//! A node takes 8 bytes and a value at least 2 with its separator, so the list is never more than
//! four times the text.
//!
//! The text `{"b":[1,2.50],"a":null}` gives these nodes:
//!
//! | Node | Kind | `head` | `extent` | Stands for |
//! |---|---|---|---|---|
//! | 0 | `UnorderedObject` | 0 | 6 | Nodes 1 to 6, in the order at `member_order[0]` |
//! | 1 | `PlainString` | 1 | 3 | `"b"` |
//! | 2 | `Array` | 2 | 2 | Two items, in nodes 3 and 4 |
//! | 3 | `PlainInteger` | 6 | 1 | `1` |
//! | 4 | `Number` | 8 | 4 | `2.50` |
//! | 5 | `PlainString` | 14 | 3 | `"a"` |
//! | 6 | `Null` | 18 | 4 | `null` |
//!
//! `member_order` is `[2, 5, 1]`: two members, whose names are 5 nodes and 1 node after the object's
//! own. The writer visits them in that order, copies every span but the `Number`, which it spells
//! anew, and so gives `{"a":null,"b":[1,2.5]}`.

use std::borrow::Cow;
use std::ops::Range;

use crate::scan;

/// What a node is, and so what its `head` and `extent` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeKind {
    // Scalars: `head` is the offset in the text and `extent` the length, quotes included.
    Null,
    Bool,
    /// An integer short enough to be its own canonical form.
    PlainInteger,
    Number,
    /// A string without escapes, which is its own canonical form.
    PlainString,
    /// `head` indexes [`Tape::escaped`], and `extent` is the unescaped length.
    EscapedString,
    // Containers: `extent` is the number of nodes inside. A member is a name node, then a value.
    /// `head` is the number of items.
    Array,
    /// A non-empty object whose text is canonical already. `head` is where that text ends.
    CanonicalObject,
    /// An object whose members are in order.
    OrderedObject,
    /// `head` indexes [`Tape::member_order`].
    UnorderedObject,
}

const FIELD_BITS: u32 = 30;
/// The largest `head` or `extent`.
pub(crate) const FIELD_MAX: usize = (1 << FIELD_BITS) - 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node(u64);

#[allow(clippy::cast_possible_truncation, reason = "fields are 30 bits wide")]
impl Node {
    #[inline]
    pub fn new(kind: NodeKind, head: usize, extent: usize) -> Self {
        Self((kind as u64) << (2 * FIELD_BITS) | (head as u64) << FIELD_BITS | extent as u64)
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        match self.0 >> (2 * FIELD_BITS) {
            0 => NodeKind::Null,
            1 => NodeKind::Bool,
            2 => NodeKind::PlainInteger,
            3 => NodeKind::Number,
            4 => NodeKind::PlainString,
            5 => NodeKind::EscapedString,
            6 => NodeKind::Array,
            7 => NodeKind::CanonicalObject,
            8 => NodeKind::OrderedObject,
            _ => NodeKind::UnorderedObject,
        }
    }

    #[inline]
    pub fn head(self) -> usize {
        (self.0 >> FIELD_BITS) as usize & FIELD_MAX
    }

    #[inline]
    pub fn extent(self) -> usize {
        self.0 as usize & FIELD_MAX
    }

    #[inline]
    pub fn span(self) -> Range<usize> {
        self.head()..self.head() + self.extent()
    }

    #[inline]
    fn nodes_inside(self) -> usize {
        let is_container = self.0 >= Self::new(NodeKind::Array, 0, 0).0;
        if is_container { self.extent() } else { 0 }
    }
}

/// An offset, index or count, none of which passes [`FIELD_MAX`].
#[allow(clippy::cast_possible_truncation)]
#[inline]
pub(crate) fn narrow(number: usize) -> u32 {
    number as u32
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Escaped {
    pub offset_in_text: u32,
    pub offset_in_unescaped: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape<'t> {
    pub text: Cow<'t, str>,
    pub nodes: Vec<Node>,
    /// For each layout of unordered object: its member count, then how far each name node is from
    /// the object's own, in canonical order.
    pub member_order: Vec<u32>,
    pub escaped: Vec<Escaped>,
    pub unescaped: String,
}

impl Tape<'_> {
    /// Ends the borrow of the text, so that its owner can be moved in.
    pub fn without_text(self) -> Tape<'static> {
        Tape {
            text: Cow::default(),
            nodes: self.nodes,
            member_order: self.member_order,
            escaped: self.escaped,
            unescaped: self.unescaped,
        }
    }

    /// The node after the value at `index` and everything inside it.
    #[inline]
    pub fn after(&self, index: usize) -> usize {
        index + 1 + self.nodes[index].nodes_inside()
    }

    /// The name nodes of the object at `index`, in document order.
    #[inline]
    pub fn names(&self, index: usize) -> Names<'_> {
        Names {
            tape: self,
            next: index + 1,
            end: self.after(index),
        }
    }

    /// Whether two objects have the same names, at the same distances from their own nodes.
    #[inline]
    pub fn same_layout(&self, a: usize, b: usize) -> bool {
        let inside = |index: usize| &self.nodes[index + 1..][..self.nodes[index].extent()];
        let (mut a, mut b) = (inside(a), inside(b));
        while let ([name, value, ..], [twin, twin_value, ..]) = (a, b) {
            let size = 2 + value.nodes_inside();
            if size != 2 + twin_value.nodes_inside() || !self.is_named(*twin, self.bytes(*name)) {
                return false;
            }
            (a, b) = (&a[size..], &b[size..]);
        }
        a.is_empty() && b.is_empty()
    }

    /// Whether a string node holds `name`. Most that do not are told by their length alone.
    #[inline]
    pub fn is_named(&self, node: Node, name: &[u8]) -> bool {
        let quotes = if node.kind() == NodeKind::PlainString {
            2
        } else {
            0
        };
        node.extent() == name.len() + quotes && scan::equal(self.bytes(node), name)
    }

    /// How far each name node is from the object at `index`, in canonical order. `None` if its
    /// members are in that order already.
    #[inline]
    pub fn order_of(&self, index: usize) -> Option<&[u32]> {
        let node = self.nodes[index];
        (node.kind() == NodeKind::UnorderedObject).then(|| {
            let count = self.member_order[node.head()] as usize;
            &self.member_order[node.head() + 1..][..count]
        })
    }

    /// The contents of a string node.
    #[inline]
    pub fn string(&self, node: Node) -> &str {
        if node.kind() == NodeKind::PlainString {
            &self.text[node.head() + 1..node.span().end - 1]
        } else {
            self.unescaped_string(node)
        }
    }

    /// As [`Tape::string`], without the checks that slicing text costs.
    #[inline]
    pub fn bytes(&self, node: Node) -> &[u8] {
        if node.kind() == NodeKind::PlainString {
            &self.text.as_bytes()[node.head() + 1..node.span().end - 1]
        } else {
            self.unescaped_string(node).as_bytes()
        }
    }

    #[cold]
    fn unescaped_string(&self, node: Node) -> &str {
        let start = self.escaped[node.head()].offset_in_unescaped as usize;
        &self.unescaped[start..start + node.extent()]
    }

    /// Where a scalar starts in the text.
    pub fn offset(&self, node: Node) -> usize {
        if node.kind() == NodeKind::EscapedString {
            self.escaped[node.head()].offset_in_text as usize
        } else {
            node.head()
        }
    }
}

#[derive(Clone)]
pub(crate) struct Names<'d> {
    tape: &'d Tape<'d>,
    next: usize,
    end: usize,
}

impl Iterator for Names<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let name = self.next;
        if name >= self.end {
            return None;
        }
        self.next = self.tape.after(name + 1);
        Some(name)
    }
}
