//! Picking a few members out of JSON while it goes by, in constant memory.
//!
//! Nothing is validated: that is for whoever the JSON is meant for. What is no JSON has no members.

use std::ops::Range;

/// The longest value that is picked. The longest in use, a usage object, has a few kilobytes.
pub const MAX_VALUE_BYTES: usize = 64 << 10;
/// The longest wanted name, in quotes and with each letter escaped.
const MAX_NAME_BYTES: usize = 256;

/// What is wanted of a value. Of an array, that is wanted of each element.
#[derive(Debug)]
pub enum Want<F: 'static> {
    /// All of it, as this field.
    Whole(F),
    /// These members of it.
    Members(&'static [(&'static str, Want<F>)]),
    /// The same, and to be told of the object itself by an empty value of this field.
    Object(F, &'static [(&'static str, Want<F>)]),
}

/// A value that was wanted.
#[derive(Debug)]
pub struct Picked<'a, F> {
    pub field: F,
    /// Empty if it is longer than [`MAX_VALUE_BYTES`].
    pub json: &'a [u8],
    /// Where it is among all the bytes that were pushed.
    pub place: Range<usize>,
}

/// Follows JSON through any number of chunks.
#[derive(Debug)]
pub struct Skimmer<F: 'static> {
    root: &'static Want<F>,
    /// The objects and arrays that are open and hold something wanted, with whether each is an
    /// array. What is wanted bounds their depth.
    open: Vec<(&'static Want<F>, bool)>,
    next: Next<F>,
    token: Option<Token<F>>,
    /// The part of the token that came in earlier chunks.
    held: Vec<u8>,
    offset: usize,
}

#[derive(Debug)]
enum Next<F: 'static> {
    Name,
    Value(Option<&'static Want<F>>),
}

/// A name, or a value that is not looked into.
#[derive(Debug)]
struct Token<F> {
    role: ValueRole<F>,
    start: usize,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

#[derive(Clone, Copy, Debug)]
enum ValueRole<F> {
    Name,
    Wanted(F),
    Skipped,
}

impl<F: Copy> Skimmer<F> {
    pub fn new(root: &'static Want<F>) -> Self {
        Self {
            root,
            open: Vec::new(),
            next: Next::Value(Some(root)),
            token: None,
            held: Vec::new(),
            offset: 0,
        }
    }

    /// Starts on a new document, wherever the last one had got to.
    pub fn restart(&mut self) {
        self.open.clear();
        self.held = Vec::new();
        (self.next, self.token) = (Next::Value(Some(self.root)), None);
    }

    /// Takes the next bytes, and tells whether they close the outermost object or array.
    pub fn push(&mut self, chunk: &[u8], mut on_value: impl FnMut(Picked<'_, F>)) -> bool {
        let (mut at, mut closes) = (0, false);
        while let Some(&byte) = chunk.get(at) {
            if self.token.is_some() {
                at = self.read_token(chunk, at, &mut on_value);
                continue;
            }
            let start = self.offset + at;
            match (byte, &self.next) {
                // The last three are a byte order mark.
                (b' ' | b'\t' | b'\n' | b'\r' | b':' | 0xef | 0xbb | 0xbf, _) => {}
                (b',', _) => self.expect_element(),
                (b'}' | b']', _) => {
                    closes |= self.open.pop().is_some() && self.open.is_empty();
                    self.expect_element();
                }
                (b'{' | b'[', &Next::Value(Some(want))) if self.can_enter(want, byte) => {
                    self.open.push((want, byte == b'['));
                    self.expect_element();
                    if let (&Want::Object(field, _), b'{') = (want, byte) {
                        let (json, place) = (&[][..], start..start);
                        on_value(Picked { field, json, place });
                    }
                }
                (_, next) => {
                    self.token = Some(Token::new(next, start));
                    continue;
                }
            }
            at += 1;
        }
        self.offset += chunk.len();
        closes
    }

    fn can_enter(&self, want: &Want<F>, bracket: u8) -> bool {
        let is_in_array = self.open.last().is_some_and(|&(_, is_array)| is_array);
        !matches!(want, Want::Whole(_)) && (bracket == b'{' || !is_in_array)
    }

    fn expect_element(&mut self) {
        self.next = match self.open.last() {
            None => Next::Value(Some(self.root)),
            Some(&(want, true)) => Next::Value(Some(want)),
            Some((_, false)) => Next::Name,
        };
    }

    /// Reads the open token on from `from`, and gives where it stopped.
    fn read_token(
        &mut self,
        chunk: &[u8],
        from: usize,
        on_value: &mut impl FnMut(Picked<'_, F>),
    ) -> usize {
        let Some(token) = &mut self.token else {
            return from;
        };
        let end = token.end(chunk, from);
        let (role, stop) = (token.role, end.unwrap_or(chunk.len()));
        let place = token.start..self.offset + stop;
        let limit = match role {
            ValueRole::Name => MAX_NAME_BYTES,
            ValueRole::Wanted(_) => MAX_VALUE_BYTES,
            ValueRole::Skipped => 0,
        };
        let mut json = &chunk[from..stop];
        if place.len() > limit {
            json = &[];
        } else if end.is_none() || !self.held.is_empty() {
            self.held.extend_from_slice(json);
            json = &self.held;
        }
        if end.is_some() {
            match role {
                ValueRole::Name => self.next = Next::Value(self.member(json)),
                ValueRole::Wanted(field) => on_value(Picked { field, json, place }),
                ValueRole::Skipped => {}
            }
            (self.token, self.held) = (None, Vec::new());
        }
        stop
    }

    /// What is wanted of the innermost object's member with this name, which is in quotes.
    fn member(&self, quoted: &[u8]) -> Option<&'static Want<F>> {
        let (Want::Members(members) | Want::Object(_, members)) = self.open.last()?.0 else {
            return None;
        };
        let unescaped: String;
        let mut name = quoted.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
        if name.contains(&b'\\') {
            unescaped = serde_json::from_slice(quoted).ok()?;
            name = unescaped.as_bytes();
        }
        let found = members.iter().find(|(it, _)| it.as_bytes() == name);
        found.map(|(_, want)| want)
    }
}

impl<F: Copy> Token<F> {
    fn new(next: &Next<F>, start: usize) -> Self {
        let role = match next {
            Next::Name => ValueRole::Name,
            Next::Value(Some(Want::Whole(field))) => ValueRole::Wanted(*field),
            Next::Value(_) => ValueRole::Skipped,
        };
        Self {
            role,
            start,
            depth: 0,
            in_string: false,
            after_backslash: false,
        }
    }

    /// Where in `chunk` it ends, if it does.
    fn end(&mut self, chunk: &[u8], mut at: usize) -> Option<usize> {
        loop {
            if self.in_string {
                at = self.string_end(chunk, at)?;
                self.in_string = false;
                if self.depth == 0 {
                    return Some(at);
                }
            }
            match chunk.get(at)? {
                b'"' => self.in_string = true,
                b'{' | b'[' => self.depth += 1,
                // A number or a word ends with whatever follows it.
                b'}' | b']' | b',' | b' ' | b'\t' | b'\n' | b'\r' if self.depth == 0 => {
                    return Some(at);
                }
                b'}' | b']' if self.depth == 1 => return Some(at + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    /// Prompts are full of escapes, so only quotes are searched for. One that follows an odd number
    /// of backslashes is escaped.
    fn string_end(&mut self, chunk: &[u8], mut from: usize) -> Option<usize> {
        loop {
            let rest = &chunk[from..];
            let quote = memchr::memchr(b'"', rest);
            let before = &rest[..quote.unwrap_or(rest.len())];
            let run = before.iter().rev().take_while(|&&it| it == b'\\').count();
            let carried = run == before.len() && self.after_backslash;
            let is_escaped = (run % 2 == 1) != carried;
            self.after_backslash = is_escaped && quote.is_none();
            from += quote? + 1;
            if !is_escaped {
                return Some(from);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static WANT: Want<char> = Want::Members(&[
        ("a", Want::Whole('a')),
        ("list", Want::Object('o', &[("b", Want::Whole('b'))])),
    ]);

    fn picked(chunks: &[&[u8]]) -> (String, usize) {
        let (mut skimmer, whole) = (Skimmer::new(&WANT), chunks.concat());
        let (mut found, mut closings) = (String::new(), 0);
        for chunk in chunks {
            closings += usize::from(skimmer.push(chunk, |Picked { field, json, place }| {
                assert!(json.is_empty() || whole[place] == *json);
                found.extend([field].into_iter().chain(json.iter().map(|&it| it.into())));
            }));
        }
        (found, closings)
    }

    #[test]
    fn any_two_cuts_give_the_same_values() {
        let text = br#" {"x":"]}\"a\":\\", "y":{"a":1,"z":["\\\"}"]}, "\u0061" : -1.5 ,
            "list":[7,[{"b":0}],{"b":{"c":"\\\\"}},{}],"a":null}"#;
        for first in 0..=text.len() {
            for second in first..=text.len() {
                let chunks = [&text[..first], &text[first..second], &text[second..]];
                assert_eq!(picked(&chunks), (r#"a-1.5ob{"c":"\\\\"}oanull"#.into(), 1));
            }
        }
    }

    #[test]
    fn what_is_long_or_deep_is_not_held() {
        let long = format!(r#"{{"a":"{}","list":"#, "x".repeat(MAX_VALUE_BYTES));
        let (deep, back) = ("[".repeat(100_000), "]".repeat(100_000));
        let text = [&long, &deep, &back, r#","a":2}"#].concat();
        let chunks: Vec<_> = text.as_bytes().chunks(1000).collect();
        assert_eq!(picked(&chunks), ("aa2".into(), 1));
    }
}
