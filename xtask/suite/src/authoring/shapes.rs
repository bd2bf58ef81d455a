//! The shapes of strings, as the specification gives them, and strings on both sides of each.

use std::collections::BTreeSet;

use regex_lite::Regex;
use serde_json::Value;

/// A pattern, with a string that fits it.
#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    pattern: &'static str,
    /// One character for each part of the pattern, or the part itself if it is fixed.
    pub example: &'static str,
    /// For each part that repeats: its place in the example, and the most that it allows.
    runs: &'static [(usize, usize)],
}

const fn shape(
    name: &'static str,
    pattern: &'static str,
    example: &'static str,
    runs: &'static [(usize, usize)],
) -> Shape {
    Shape {
        name,
        pattern,
        example,
        runs,
    }
}

const HEX: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

#[rustfmt::skip]
mod table {
    use super::{HEX, Shape, shape};

    pub const ID: Shape = shape("id", "[A-Za-z0-9_.:/+=@-]{1,256}", "@", &[(0, 256)]);
    pub const TOOL: Shape = shape("tool", "[A-Za-z0-9_.:-]{1,128}", ":", &[(0, 128)]);
    pub const HEX64: Shape = shape("hex64", "[0-9a-f]{64}", HEX, &[]);
    pub const COMMIT: Shape = shape("commit", "[0-9a-f]{40}|[0-9a-f]{64}", HEX.split_at(40).0, &[(0, 25)]);
    pub const LONG_COMMIT: Shape = Shape { name: "long-commit", example: HEX, runs: &[], ..COMMIT };
    pub const MMU: Shape = shape("mmu", "0|[1-9][0-9]{0,18}", "17", &[(1, 18)]);
    pub const TIME: Shape = shape("time", r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z", "2026-03-01T12:00:00.000Z", &[]);
    pub const LOOSE_TIME: Shape = shape("loose-time", r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,3})?Z", "2026-03-01T12:00:00.1Z", &[(20, 3)]);
    pub const SPAN_TIME: Shape = shape("span-time", r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?(Z|[+-][0-9]{2}:[0-9]{2})", "2026-03-01T12:00:00.1-01:30", &[(20, 6)]);
    pub const WORD: Shape = shape("word", "[a-z_]{1,32}", "_", &[(0, 32)]);
    pub const NODE: Shape = shape("node", "mn-[a-z0-9]{6}", "mn-abc123", &[]);
    pub const COMMITMENT: Shape = shape("commitment", "[A-Za-z0-9_=-]{1,512}", "=", &[(0, 512)]);
    pub const COMMITMENT_SIGNATURE: Shape = shape("commitment-signature", "[A-Za-z0-9+/_=-]{1,512}", "+", &[(0, 512)]);
    pub const IMAGE: Shape = shape("image", "sha256:[0-9a-f]{64}", "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef", &[]);
    pub const EXECUTION: Shape = shape("execution", "(h-)?[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}(-[0-9]{1,5})?", "h-0a1b2c3d-4e5f-6789-abcd-ef0123456789-1", &[(39, 5)]);
    pub const REPO: Shape = shape("repo", "[A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100}", "a/b", &[(0, 100), (2, 100)]);
    pub const DECIMAL: Shape = shape("decimal", r"(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?", "17.5", &[(1, 14), (3, 9)]);
    /// A count inside the text of a line.
    pub const NUMERAL: Shape = shape("numeral", "0|[1-9][0-9]{0,15}", "17", &[(1, 15)]);
}
pub use table::*;

/// Both ends of each range of characters, and what lies just outside them. The last three are a
/// digit, a letter, and a letter that folds to `k`, outside ASCII.
const EDGES: &str = "019afgzAFGZ/:@[`{\u{663}\u{e9}\u{212a}";
const PUNCTUATION: &str = " !\"#$%&'()*+,-.;<=>?\\]^_|}~\0\t\n\u{7f}";

impl Shape {
    fn matcher(self) -> impl Fn(&str) -> bool {
        let pattern = Regex::new(&format!("^(?:{})$", self.pattern)).expect("a pattern");
        move |text| pattern.is_match(text)
    }

    pub fn fits(self, value: &Value) -> bool {
        value.as_str().is_some_and(self.matcher())
    }

    /// Strings that are one edit away from the example, each with whether it has the shape.
    pub fn probes(self) -> Vec<(String, bool)> {
        let example = self.example;
        let replaced = |at: usize, with: &str| [&example[..at], with, &example[at + 1..]].concat();
        let mut probes = BTreeSet::from([String::new(), example.to_owned()]);
        for space in [" ", "\n"] {
            probes.extend([format!("{space}{example}"), format!("{example}{space}")]);
        }
        let is_plain = |at: usize| example.as_bytes()[at].is_ascii_alphanumeric();
        let is_part = |at: usize| !is_plain(at) || example[at..].starts_with(['T', 'Z']);
        for at in 0..example.len() {
            let old = &example[at..=at];
            let others = match at {
                _ if example.len() <= 4 => [EDGES, PUNCTUATION].concat(),
                _ if is_part(at) => format!(" ,0{}", old.to_lowercase()),
                0 => EDGES.to_owned(),
                _ if is_part(at - 1) && self.pattern.contains("[a-z") => [EDGES, "_-"].concat(),
                _ if is_part(at - 1) && self.pattern.contains("a-f") => "09afgA\u{663}".to_owned(),
                _ if is_part(at - 1) => "09a\u{663}".to_owned(),
                _ => continue,
            };
            probes.extend(others.chars().map(|new| replaced(at, &new.to_string())));
            probes.extend([0, 2].map(|times| replaced(at, &old.repeat(times))));
        }
        for &(at, most) in self.runs {
            let run = |times| replaced(at, &example[at..=at].repeat(times));
            probes.extend([most - 1, most, most + 1].map(run));
        }
        let fits = self.matcher();
        let judged = |probe: String| (probe.clone(), fits(&probe));
        probes.into_iter().map(judged).collect()
    }

    /// A few strings that tell this shape from each of the others.
    pub fn rivals(self) -> Vec<(String, bool)> {
        let others = [
            ID, TOOL, HEX64, COMMIT, MMU, TIME, LOOSE_TIME, SPAN_TIME, WORD, NODE, DECIMAL,
        ];
        let fits = self.matcher();
        let mut rivals = BTreeSet::from([self.example, "a b"]);
        for other in others.into_iter().chain([COMMITMENT, COMMITMENT_SIGNATURE]) {
            let fits_other = other.matcher();
            let differ = |text: &&str| fits(text) != fits_other(text);
            if !rivals.iter().any(differ) {
                rivals.extend(["_", other.example].into_iter().find(differ));
            }
        }
        let judged = |rival: &str| (rival.to_owned(), fits(rival));
        rivals.into_iter().map(judged).collect()
    }
}
