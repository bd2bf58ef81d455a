//! OpenAI's usage objects, where cached tokens are inside the input and reasoning is inside the
//! output. The service tier is not in them, but beside them.
#![allow(missing_docs, reason = "the members are the provider's")]

use serde::Deserialize;

use super::{Usage, count};

/// The `usage` object of OpenAI's Chat Completions, Completions and Embeddings APIs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OpenAiChatUsage {
    pub prompt_tokens: Option<u64>,
    pub prompt_tokens_details: Option<OpenAiInputDetails>,
    pub completion_tokens: Option<u64>,
    pub completion_tokens_details: Option<OpenAiOutputDetails>,
    pub total_tokens: Option<u64>,
    /// Where `DeepSeek` has its cached tokens.
    pub prompt_cache_hit_tokens: Option<u64>,
    /// Where Moonshot has them.
    pub cached_tokens: Option<u64>,
    /// Where servers that front Claude have them, inside the prompt or on top of it.
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
}

/// The `usage` object of OpenAI's Responses, Images, Decisions and Transcriptions APIs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OpenAiResponsesUsage {
    pub input_tokens: Option<u64>,
    pub input_tokens_details: Option<OpenAiInputDetails>,
    /// How a transcription spells it.
    pub input_token_details: Option<OpenAiInputDetails>,
    pub output_tokens: Option<u64>,
    pub output_tokens_details: Option<OpenAiOutputDetails>,
    pub total_tokens: Option<u64>,
}

/// The shares of an OpenAI call's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OpenAiInputDetails {
    pub cached_tokens: Option<u64>,
    pub cache_write_tokens: Option<u64>,
    pub cache_write_tokens_details: Option<OpenAiCacheWrites>,
    pub audio_tokens: Option<u64>,
    pub image_tokens: Option<u64>,
}

/// The share of OpenAI's cache writes that is kept for long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OpenAiCacheWrites {
    pub ttl_12h_tokens: Option<u64>,
}

/// The shares of an OpenAI call's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct OpenAiOutputDetails {
    pub audio_tokens: Option<u64>,
    pub image_tokens: Option<u64>,
}

impl OpenAiChatUsage {
    /// How many of the tokens under Anthropic's names the prompt leaves out. It is taken to hold
    /// them, unless it is too small or the total has them besides. Reads that are `also_named` in
    /// OpenAI's way may be inside even so.
    fn cached_on_top(&self, also_named: Option<u64>) -> Option<u64> {
        let prompt = self.prompt_tokens?;
        let read = self.cache_read_input_tokens.unwrap_or(0);
        let written = self.cache_creation_input_tokens.unwrap_or(0);
        let cached = read.checked_add(written)?;
        let named = prompt.checked_add(self.completion_tokens.unwrap_or(0))?;
        let surplus = self.total_tokens.unwrap_or(0).saturating_sub(named);
        Some(if surplus == cached {
            cached
        } else if cached <= prompt {
            0
        } else if read <= prompt && also_named >= Some(read) && surplus < cached {
            written
        } else {
            cached
        })
    }
}

impl Usage {
    /// From the `usage` of OpenAI's Chat Completions API, or of one that imitates it.
    pub fn from_openai_chat(usage: &OpenAiChatUsage) -> Option<Self> {
        let mut input = usage.prompt_tokens_details.unwrap_or_default();
        let elsewhere = usage.prompt_cache_hit_tokens.max(usage.cached_tokens);
        input.cached_tokens = input.cached_tokens.max(elsewhere);
        let on_top = usage.cached_on_top(input.cached_tokens)?;
        input.cached_tokens = input.cached_tokens.max(usage.cache_read_input_tokens);
        input.cache_write_tokens = input
            .cache_write_tokens
            .max(usage.cache_creation_input_tokens);
        Self::from_openai_responses(&OpenAiResponsesUsage {
            input_tokens: usage.prompt_tokens?.checked_add(on_top),
            input_tokens_details: Some(input),
            input_token_details: None,
            output_tokens: usage.completion_tokens,
            output_tokens_details: usage.completion_tokens_details,
            total_tokens: usage.total_tokens,
        })
    }

    /// From the `usage` of OpenAI's Responses API. Some servers count thinking only in the total,
    /// so what the total has beyond the input and the output is output too.
    pub fn from_openai_responses(usage: &OpenAiResponsesUsage) -> Option<Self> {
        usage.input_tokens?;
        usage.output_tokens.or(usage.total_tokens)?;
        let (prompt, answer) = (count(usage.input_tokens)?, count(usage.output_tokens)?);
        let surplus = count(usage.total_tokens)?.saturating_sub(prompt.checked_add(answer)?);

        let shares = usage.input_tokens_details.or(usage.input_token_details);
        let shares = shares.unwrap_or_default();
        let cache_read = count(shares.cached_tokens)?;
        let long = count(
            shares
                .cache_write_tokens_details
                .and_then(|it| it.ttl_12h_tokens),
        )?;
        let written = count(shares.cache_write_tokens)?.max(long);
        let cached = cache_read.checked_add(written)?;
        // A server that fronts Claude may leave cached tokens out of the input, as Anthropic does.
        let is_on_top = cached > prompt && surplus >= cached;
        let (input, surplus) = if is_on_top {
            (prompt, surplus - cached)
        } else {
            (prompt.saturating_sub(cached), surplus)
        };

        let made = usage.output_tokens_details.unwrap_or_default();
        let (audio_in, image_in) = (count(shares.audio_tokens)?, count(shares.image_tokens)?);
        let (audio_out, image_out) = (count(made.audio_tokens)?, count(made.image_tokens)?);
        let output = answer.checked_add(surplus)?;
        let counts = Self::from_counts([input, cache_read, written - long, long, output]);
        Some(counts.with(|details| {
            // OpenAI does not say which were cached. Those that cannot have been fresh were.
            details.input_audio = audio_in.min(input);
            details.input_image = image_in.min(input - details.input_audio);
            details.cache_read_audio = audio_in - details.input_audio;
            details.cache_read_image = image_in - details.input_image;
            details.output_audio = audio_out;
            details.output_image = image_out;
        }))
    }
}
