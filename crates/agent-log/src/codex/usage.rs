//! Codex's two reports of what a call used.
//!
//! A `token_usage_record` is one call, with its response id. A `token_count` is a running total:
//! it is written late and repeated, lacks compactions, and may alternate between two counters.

use conduct_events::Usage;
use conduct_events::usage::{OpenAiInputDetails, OpenAiResponsesUsage};
use serde::{Deserialize, Serialize};

use crate::json::Str;

#[derive(Deserialize)]
pub(super) struct Record<'a> {
    #[serde(borrow)]
    pub response_id: Option<Str<'a>>,
    pub thread_id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub service_tier: Option<Str<'a>>,
    pub usage: Counts,
}

#[derive(Deserialize)]
pub(super) struct TokenCount {
    pub info: Option<TokenInfo>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct TokenInfo {
    #[serde(rename = "total_token_usage")]
    pub total: Counts,
    #[serde(rename = "last_token_usage")]
    pub last: Option<Counts>,
}

/// Cached tokens are inside the input, and reasoning is inside the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Counts {
    #[serde(rename = "input_tokens")]
    pub input: u64,
    #[serde(rename = "cached_input_tokens", default)]
    cache_read: u64,
    #[serde(rename = "cache_write_input_tokens", default)]
    cache_write: u64,
    #[serde(rename = "output_tokens")]
    pub output: u64,
}

impl Counts {
    /// What was added to `earlier`, unless the count has started again.
    fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input: self.input.checked_sub(earlier.input)?,
            cache_read: self.cache_read.checked_sub(earlier.cache_read)?,
            cache_write: self.cache_write.checked_sub(earlier.cache_write)?,
            output: self.output.checked_sub(earlier.output)?,
        })
    }

    fn is_zero(self) -> bool {
        (self.input, self.output) == (0, 0)
    }

    pub fn usage(self) -> Option<Usage> {
        Usage::from_openai_responses(&OpenAiResponsesUsage {
            input_tokens: Some(self.input),
            input_tokens_details: Some(OpenAiInputDetails {
                cached_tokens: Some(self.cache_read),
                cache_write_tokens: Some(self.cache_write),
                ..OpenAiInputDetails::default()
            }),
            output_tokens: Some(self.output),
            ..OpenAiResponsesUsage::default()
        })
    }
}

/// The latest running totals, newest first: enough of them for each counter to have one.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Counters([Option<Counts>; 4]);

impl Counters {
    pub fn is_new(&self) -> bool {
        self.0[0].is_none()
    }

    /// What the call used that moved a counter to this, if one did. A log that goes on from another
    /// does not start at zero.
    pub fn advance(&mut self, info: TokenInfo, starts_at_zero: bool) -> Option<Counts> {
        let (known, latest) = (
            self.0.iter().position(|it| *it == Some(info.total)),
            self.0[0],
        );
        let last = info.last.filter(|last| !last.is_zero());
        // The counter that this goes on from is replaced, so that an idle one is not pushed out.
        let before = last.and_then(|last| info.total.since(last));
        let continued = self.0.iter().position(|it| it.is_some() && *it == before);
        self.0[..=known.or(continued).unwrap_or(3)].rotate_right(1);
        self.0[0] = Some(info.total);
        let change = match latest {
            Some(latest) => info
                .total
                .since(latest)
                .or(info.last.is_none().then_some(info.total)),
            None => starts_at_zero.then_some(info.total),
        };
        let used = last.or(change);
        used.filter(|used| known.is_none() && !used.is_zero() && !info.total.is_zero())
    }
}
