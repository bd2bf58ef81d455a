//! Token counts, and the shapes in which providers report them.
//!
//! Each constructor gives `None` when the object lacks the call's input or output, or holds a
//! count that no call could have. Such usage is unknown, which is not the same as zero.

use serde::{Deserialize, Serialize};

/// The tokens of one call. No token is in two counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    /// Input that was neither read from a cache nor written to one.
    pub input: u32,
    /// Input read from a cache.
    pub cache_read: u32,
    /// Input written to a cache for five minutes, or for a provider's only term.
    pub cache_write_5m: u32,
    /// Input written to a cache for an hour.
    pub cache_write_1h: u32,
    /// Output, reasoning included.
    pub output: u32,
}

impl Usage {
    /// From the `usage` of Anthropic's Messages API, where cached tokens come on top of the input.
    pub fn from_anthropic(usage: &AnthropicUsage) -> Option<Self> {
        usage.input_tokens.and(usage.output_tokens)?;
        let by_term = usage.cache_creation.unwrap_or_default();
        let long = count(by_term.ephemeral_1h_input_tokens)?;
        let short = count(usage.cache_creation_input_tokens)?.saturating_sub(long);
        Some(Self {
            input: count(usage.input_tokens)?,
            cache_read: count(usage.cache_read_input_tokens)?,
            cache_write_5m: short.max(count(by_term.ephemeral_5m_input_tokens)?),
            cache_write_1h: long,
            output: count(usage.output_tokens)?,
        })
    }

    /// From the `usage` of OpenAI's Chat Completions API.
    pub fn from_openai_chat(usage: &OpenAiChatUsage) -> Option<Self> {
        Self::from_openai_responses(&OpenAiResponsesUsage {
            input_tokens: usage.prompt_tokens,
            input_tokens_details: usage.prompt_tokens_details,
            output_tokens: usage.completion_tokens,
        })
    }

    /// From the `usage` of OpenAI's Responses API, where cached tokens are inside the input and
    /// reasoning is inside the output.
    pub fn from_openai_responses(usage: &OpenAiResponsesUsage) -> Option<Self> {
        usage.input_tokens.and(usage.output_tokens)?;
        let details = usage.input_tokens_details.unwrap_or_default();
        let cache_read = count(details.cached_tokens)?;
        let cache_write = count(details.cache_write_tokens)?;
        let cached = cache_read.checked_add(cache_write)?;
        Some(Self {
            input: count(usage.input_tokens)?.saturating_sub(cached),
            cache_read,
            cache_write_5m: cache_write,
            cache_write_1h: 0,
            output: count(usage.output_tokens)?,
        })
    }

    /// From Gemini's `usageMetadata`, where cached tokens are inside the prompt, and thoughts and
    /// tool results come on top.
    pub fn from_gemini(usage: &GeminiUsage) -> Option<Self> {
        usage.prompt_token_count.or(usage.candidates_token_count)?;
        let cache_read = count(usage.cached_content_token_count)?;
        let fresh = count(usage.prompt_token_count)?.saturating_sub(cache_read);
        let answer = count(usage.candidates_token_count)?;
        Some(Self {
            input: fresh.checked_add(count(usage.tool_use_prompt_token_count)?)?,
            cache_read,
            output: answer.checked_add(count(usage.thoughts_token_count)?)?,
            ..Self::default()
        })
    }

    /// All five counts together.
    pub fn total(&self) -> u64 {
        self.counts().into_iter().map(u64::from).sum()
    }

    /// The counts in the order of the fields.
    pub fn counts(&self) -> [u32; 5] {
        [
            self.input,
            self.cache_read,
            self.cache_write_5m,
            self.cache_write_1h,
            self.output,
        ]
    }

    /// The inverse of [`counts`](Self::counts).
    #[allow(clippy::similar_names)]
    pub fn from_counts(counts: [u32; 5]) -> Self {
        let [input, cache_read, cache_write_5m, cache_write_1h, output] = counts;
        Self {
            input,
            cache_read,
            cache_write_5m,
            cache_write_1h,
            output,
        }
    }
}

/// Providers leave out a detail that is zero, and Gemini any count.
fn count(reported: Option<u64>) -> Option<u32> {
    reported.unwrap_or(0).try_into().ok()
}

/// The `usage` object of Anthropic's Messages API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct AnthropicUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation: Option<AnthropicCacheCreation>,
}

/// How Anthropic splits cache writes by term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct AnthropicCacheCreation {
    pub ephemeral_5m_input_tokens: Option<u64>,
    pub ephemeral_1h_input_tokens: Option<u64>,
}

/// The `usage` object of OpenAI's Chat Completions API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct OpenAiChatUsage {
    pub prompt_tokens: Option<u64>,
    pub prompt_tokens_details: Option<OpenAiInputDetails>,
    pub completion_tokens: Option<u64>,
}

/// The `usage` object of OpenAI's Responses API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct OpenAiResponsesUsage {
    pub input_tokens: Option<u64>,
    pub input_tokens_details: Option<OpenAiInputDetails>,
    pub output_tokens: Option<u64>,
}

/// The part of an OpenAI call's input that touched the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct OpenAiInputDetails {
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
}

/// The `usageMetadata` object of the Gemini API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the members are the provider's")]
pub struct GeminiUsage {
    pub prompt_token_count: Option<u64>,
    pub cached_content_token_count: Option<u64>,
    pub tool_use_prompt_token_count: Option<u64>,
    pub candidates_token_count: Option<u64>,
    pub thoughts_token_count: Option<u64>,
}
