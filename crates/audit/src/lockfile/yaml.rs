//! Walking YAML without building a tree.

use std::borrow::Cow;

use saphyr_parser::{Event, Parser};

use super::packages::{Error, require_at_most};

/// Lockfiles keep nothing that we need below this.
const PATH_LEN: usize = 5;
const MAX_DEPTH: usize = 64;
/// The parser may hold a whole `[…]` or `{…}` at once. A real lockfile has three for each package.
const MAX_INLINE_ITEMS: usize = 500_000;

/// Calls `visit` with the path of each key, and again with each scalar under it. The last
/// argument is the line.
///
/// Sequences add nothing to the path, and all documents are walked. Aliases, which no package
/// manager writes, are refused.
pub(super) fn walk(
    text: &str,
    mut visit: impl FnMut(&[&str], Option<&str>, usize),
) -> Result<(), Error> {
    let inline_items = text.bytes().filter(|byte| b"[{,".contains(byte)).count();
    require_at_most(MAX_INLINE_ITEMS, "inline items", inline_items)?;
    let mut keys: Vec<Cow<str>> = Vec::new();
    let mut open = Vec::new();
    let mut visit = |keys: &[Cow<str>], value: Option<&str>, line| {
        let path: [&str; PATH_LEN] = std::array::from_fn(|i| keys.get(i).map_or("", |key| key));
        if let Some(path) = path.get(..keys.len()) {
            visit(path, value, line);
        }
    };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| Error::Line(error.marker().line()))?;
        require_at_most(MAX_DEPTH, "levels", open.len())?;
        match (event, open.last_mut()) {
            (Event::Scalar(key, ..), Some(state @ Expect::Key)) => {
                *state = Expect::Value;
                keys.push(key);
                visit(&keys, None, span.start.line());
                continue;
            }
            (Event::Alias(_), _)
            | (Event::MappingStart(..) | Event::SequenceStart(..), Some(Expect::Key)) => {
                return Err(Error::Line(span.start.line()));
            }
            (Event::MappingStart(..), _) => open.push(Expect::Key),
            (Event::SequenceStart(..), _) => open.push(Expect::Item),
            (Event::MappingEnd | Event::SequenceEnd, _) => drop(open.pop()),
            (Event::Scalar(value, ..), _) => visit(&keys, Some(&value), span.start.line()),
            _ => {}
        }
        // A value has ended.
        if let Some(state @ Expect::Value) = open.last_mut() {
            *state = Expect::Key;
            keys.pop();
        }
    }
    Ok(())
}

/// What comes next in an open collection.
enum Expect {
    Key,
    Value,
    Item,
}
