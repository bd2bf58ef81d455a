//! A price table, laid out so that a look-up parses only the lines that it needs.
//!
//! Its first line says where it is from. Each provider follows after an empty line: a line about
//! the provider, then one for each model, with its rule, a tab and its prices. All are JSON.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::feed::{self, ObjectOrList};
use super::rule::{self, NameRule};

/// The limits are each about ten times what genai-prices needs.
const MAX_PROVIDERS: usize = 500;
const MAX_FALLBACKS: usize = 50;
const MAX_PATTERNS: usize = 1_000;
const MAX_MODEL_BYTES: usize = 32 << 10;

/// The prices of many models, from one source.
#[derive(Debug)]
pub struct PriceTable {
    text: Cow<'static, str>,
    about: About,
    sections: Vec<ProviderLines>,
}

#[derive(Debug, Serialize, Deserialize)]
struct About {
    source: String,
    date: Date,
    models: usize,
}

/// One provider's lines.
#[derive(Debug)]
pub(super) struct ProviderLines {
    pub provider: feed::ListedProvider,
    lines: Range<usize>,
    /// Read once they are needed. None if they are damaged.
    rules: OnceLock<Option<Rules>>,
}

/// Each model's rule, and the place of its prices.
type Rules = Vec<(NameRule, Range<usize>)>;

/// Why a price file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PriceFileError {
    /// It is not JSON, or is JSON of another shape.
    #[error("it is not a list of providers in the format of genai-prices: {0}")]
    Format(#[from] serde_json::Error),
    /// It is past a limit.
    #[error("it has more than {limit} {of}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What is limited.
        of: &'static str,
    },
    /// A model does not say which names it is for.
    #[error("the model {0:?} has no `match`")]
    NoRule(String),
    /// A rule has a regular expression that cannot be used.
    #[error("the pattern {pattern:.60} cannot be used: {problem}")]
    Pattern {
        /// The regular expression.
        pattern: String,
        /// What is wrong with it.
        problem: String,
    },
    /// An installed table is not as it was written.
    #[error("it is damaged")]
    Damaged,
    /// An installed table cannot be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl PriceTable {
    /// The most that [`from_json`](Self::from_json) takes.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Reads a file in the format of genai-prices, which came from `source` on `date`.
    pub fn from_json(json: &str, source: &str, date: Date) -> Result<Self, PriceFileError> {
        within(json.len(), Self::MAX_BYTES, "bytes")?;
        let providers = match serde_json::from_str::<feed::File>(json)? {
            ObjectOrList::Object(wrapped) => wrapped.providers,
            ObjectOrList::List(providers) => providers,
        };
        check(&providers)?;
        let about = About {
            source: source.to_owned(),
            date,
            models: providers.iter().map(|it| it.models.len()).sum(),
        };
        let mut lines = vec![serde_json::to_string(&about)?];
        for provider in &providers {
            lines.extend([String::new(), serde_json::to_string(provider)?]);
            for model in &provider.models {
                let (rule, rest) = (
                    serde_json::to_string(&model.rule)?,
                    serde_json::to_string(model)?,
                );
                within(rest.len(), MAX_MODEL_BYTES, "bytes of prices for one model")?;
                lines.push([rule, rest].join("\t"));
            }
        }
        lines.extend([String::new(), String::new()]);
        Self::from_text(lines.join("\n").into())
    }

    /// The table whose [`text`](Self::text) this is.
    pub(super) fn from_text(text: Cow<'static, str>) -> Result<Self, PriceFileError> {
        let read = || {
            let mut ends = memchr::memmem::find_iter(text.as_bytes(), "\n\n");
            let mut start = ends.next()? + 2;
            let about = serde_json::from_str(&text[..start]).ok()?;
            let mut sections = Vec::new();
            for end in ends {
                let header = text[start..end].lines().next()?;
                sections.push(ProviderLines {
                    provider: serde_json::from_str(header).ok()?,
                    lines: start + header.len() + 1..end + 1,
                    rules: OnceLock::new(),
                });
                start = end + 2;
            }
            (start == text.len()).then_some((about, sections))
        };
        let (about, sections) = read().ok_or(PriceFileError::Damaged)?;
        Ok(Self {
            text,
            about,
            sections,
        })
    }

    /// The form in which it is installed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it came from.
    pub fn source(&self) -> &str {
        &self.about.source
    }

    /// The day on which it was made or fetched.
    pub fn date(&self) -> Date {
        self.about.date
    }

    /// How many models it lists.
    pub fn models(&self) -> usize {
        self.about.models
    }

    pub(super) fn sections(&self) -> &[ProviderLines] {
        &self.sections
    }

    /// The first of a provider's models whose rule `name` passes. One that cannot be read has no
    /// prices, so that damage never lets another's stand in.
    pub(super) fn model(&self, section: &ProviderLines, name: &str) -> Option<feed::ListedModel> {
        let prices = match section.rules.get_or_init(|| self.rules(section)) {
            Some(rules) => &self.text[rules.iter().find(|it| it.0.matches(name))?.1.clone()],
            None => "",
        };
        Some(
            serde_json::from_str(prices).unwrap_or_else(|_| feed::ListedModel {
                id: name.to_owned(),
                rule: None,
                prices: ObjectOrList::List(Vec::new()),
                price_variants: None,
            }),
        )
    }

    fn rules(&self, section: &ProviderLines) -> Option<Rules> {
        let mut end = section.lines.start;
        let lines = self.text[section.lines.clone()].split_inclusive('\n');
        let entries = lines.map(|line| {
            let (rule, prices) = line.split_once('\t')?;
            end += line.len();
            Some((serde_json::from_str(rule).ok()?, end - prices.len()..end))
        });
        entries.collect()
    }
}

/// Keeps each look-up quick, whatever the file.
fn check(providers: &[feed::ListedProvider]) -> Result<(), PriceFileError> {
    within(providers.len(), MAX_PROVIDERS, "providers")?;
    let mut patterns = Vec::new();
    for provider in providers {
        let fallbacks = provider.fallback_model_providers.iter().flatten();
        within(
            fallbacks.count(),
            MAX_FALLBACKS,
            "fallbacks for one provider",
        )?;
        for rule in provider.provider_match.iter().chain(&provider.model_match) {
            rule.gather_patterns(&mut patterns);
        }
        for model in &provider.models {
            let rule = model.rule.as_ref();
            let rule = rule.ok_or_else(|| PriceFileError::NoRule(model.id.clone()))?;
            rule.gather_patterns(&mut patterns);
        }
    }
    within(patterns.len(), MAX_PATTERNS, "patterns")?;
    patterns.into_iter().try_for_each(|pattern| {
        let compiled = rule::compile(pattern).map(drop);
        compiled.map_err(|problem| PriceFileError::Pattern {
            pattern: pattern.to_owned(),
            problem,
        })
    })
}

fn within(count: usize, limit: usize, of: &'static str) -> Result<(), PriceFileError> {
    if count > limit {
        return Err(PriceFileError::TooLarge { limit, of });
    }
    Ok(())
}
