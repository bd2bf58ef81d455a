//! The rules by which a price table says which names it means.

use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

/// The longest pattern in genai-prices has about a hundred bytes.
const MAX_PATTERN_BYTES: usize = 512;
const MAX_COMPILED_BYTES: usize = 64 << 10;
const MAX_BACKTRACKS: usize = 5_000;

/// A test of a name. Only a pattern minds letter case.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NameRule {
    Equals(String),
    StartsWith(String),
    EndsWith(String),
    Contains(String),
    Regex(NamePattern),
    Or(Vec<NameRule>),
    And(Vec<NameRule>),
}

/// A regular expression. Compiling one takes longer than all the rest of a look-up, so that waits
/// for a name that could match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NamePattern {
    text: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Box<Regex>>>,
}

impl NamePattern {
    fn matches(&self, name: &str) -> bool {
        name.starts_with(&literal_start(&self.text)) && {
            let compiled = self
                .compiled
                .get_or_init(|| compile(&self.text).ok().map(Box::new));
            compiled
                .as_ref()
                .is_some_and(|it| it.is_match(name).unwrap_or(false))
        }
    }
}

impl NameRule {
    /// Whether `name`, which is in lower case, passes.
    pub fn matches(&self, name: &str) -> bool {
        let is_at = |start: Option<usize>, text: &str| {
            let piece = start.and_then(|start| name.get(start..start + text.len()));
            piece.is_some_and(|piece| piece.eq_ignore_ascii_case(text))
        };
        match self {
            Self::Equals(text) => name.eq_ignore_ascii_case(text),
            Self::StartsWith(text) => is_at(Some(0), text),
            Self::EndsWith(text) => is_at(name.len().checked_sub(text.len()), text),
            Self::Contains(text) => {
                text.len() <= name.len() && name.contains(&text.to_ascii_lowercase())
            }
            Self::Regex(pattern) => pattern.matches(name),
            Self::Or(rules) => rules.iter().any(|rule| rule.matches(name)),
            Self::And(rules) => rules.iter().all(|rule| rule.matches(name)),
        }
    }

    /// Adds its patterns to `patterns`.
    pub fn gather_patterns<'a>(&'a self, patterns: &mut Vec<&'a str>) {
        match self {
            Self::Regex(pattern) => patterns.push(&pattern.text),
            Self::Or(rules) | Self::And(rules) => {
                for rule in rules {
                    rule.gather_patterns(patterns);
                }
            }
            _ => {}
        }
    }
}

/// Compiles a pattern within limits that keep any match quick. Names are ASCII.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is longer than {MAX_PATTERN_BYTES} bytes"));
    }
    let mut builder = RegexBuilder::new(pattern);
    builder
        .bytes_mode(fancy_regex::BytesMode::Ascii)
        .delegate_size_limit(MAX_COMPILED_BYTES)
        .backtrack_limit(MAX_BACKTRACKS);
    builder.build().map_err(|error| error.to_string())
}

/// What every name that matches `pattern` must start with.
fn literal_start(pattern: &str) -> String {
    let mut start = String::new();
    let Some(anchored) = pattern.strip_prefix('^').filter(|it| !it.contains('|')) else {
        return start;
    };
    let mut chars = anchored.chars();
    while let Some(next) = chars.next() {
        match next {
            'a'..='z' | '0'..='9' | '-' | '/' | '_' | '@' | ':' => start.push(next),
            '\\' if chars.next() == Some('.') => start.push('.'),
            '?' | '*' | '{' => {
                start.pop();
                break;
            }
            _ => break,
        }
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, name: &str) -> bool {
        serde_json::from_value::<NamePattern>(pattern.into())
            .unwrap()
            .matches(name)
    }

    #[test]
    fn the_short_cut_turns_no_match_away() {
        for (pattern, name) in [
            (r"^gpt-5\.5-\d{4}$", "gpt-5.5-2026"),
            ("^gpt-5x?$", "gpt-5"),
            (r"^a\.*b", "ab"),
            ("^ab{0,2}c", "ac"),
            ("^ab+c", "abbc"),
            ("^one|two", "a-two"),
            ("^(maker/)?model", "model"),
            ("^(?!.*-tts).", "model"),
            ("mini", "gpt-mini"),
        ] {
            assert!(matches(pattern, name), "{pattern}");
        }
        assert!(!matches("^(?!.*-tts).", "a-tts"));
    }
}
