//! Gemini's usage objects, where cached tokens are inside the prompt, and thoughts and tool results
//! come on top.
#![allow(missing_docs, reason = "the members are the provider's")]

use serde::Deserialize;

use super::{Term, Usage, count};

/// The `usageMetadata` object of the Gemini API.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GeminiUsage {
    pub prompt_token_count: Option<u64>,
    pub cached_content_token_count: Option<u64>,
    pub tool_use_prompt_token_count: Option<u64>,
    pub candidates_token_count: Option<u64>,
    pub thoughts_token_count: Option<u64>,
    pub total_token_count: Option<u64>,
    #[serde(alias = "promptTokenDetails")]
    pub prompt_tokens_details: Option<Vec<GeminiCount>>,
    pub cache_tokens_details: Option<Vec<GeminiCount>>,
    pub candidates_tokens_details: Option<Vec<GeminiCount>>,
    pub service_tier: Term,
    /// How Vertex names the tier.
    pub traffic_type: Term,
}

/// The `usage` object of Gemini's Interactions API.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct GeminiInteractionUsage {
    pub total_input_tokens: Option<u64>,
    pub total_cached_tokens: Option<u64>,
    pub total_tool_use_tokens: Option<u64>,
    pub total_output_tokens: Option<u64>,
    pub total_thought_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub input_tokens_by_modality: Option<Vec<GeminiCount>>,
    pub cached_tokens_by_modality: Option<Vec<GeminiCount>>,
    pub output_tokens_by_modality: Option<Vec<GeminiCount>>,
    pub grounding_tool_count: Option<Vec<GeminiCount>>,
}

/// The tokens of one modality, or the uses of one tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct GeminiCount {
    #[serde(alias = "modality")]
    pub r#type: Term,
    #[serde(alias = "tokens", alias = "tokenCount")]
    pub count: Option<u64>,
}

impl Usage {
    /// From Gemini's `usageMetadata`.
    pub fn from_gemini(usage: &GeminiUsage) -> Option<Self> {
        usage.prompt_token_count.or(usage.candidates_token_count)?;
        let cache_read = count(usage.cached_content_token_count)?;
        let fresh = count(usage.prompt_token_count)?.saturating_sub(cache_read);
        let input = fresh.checked_add(count(usage.tool_use_prompt_token_count)?)?;
        let answer = count(usage.candidates_token_count)?;
        let named = answer.checked_add(count(usage.thoughts_token_count)?)?;
        let by_total =
            count(usage.total_token_count)?.saturating_sub(input.checked_add(cache_read)?);

        let prompt = |kind| count_of(usage.prompt_tokens_details.as_deref(), kind);
        let cached = |kind| count_of(usage.cache_tokens_details.as_deref(), kind);
        let made = |kind| count_of(usage.candidates_tokens_details.as_deref(), kind);
        let fresh = |kind| prompt(kind).saturating_sub(cached(kind));
        let on_vertex = usage.traffic_type.word();
        let on_vertex = on_vertex.and_then(|word| word.strip_prefix("on_demand_"));
        let counts = Self::from_counts([input, cache_read, 0, 0, named.max(by_total)]);
        Some(counts.with(|details| {
            details.service_tier = on_vertex.map_or_else(|| usage.service_tier.clone(), Term::new);
            details.input_audio = fresh("audio");
            details.input_image = fresh("image");
            details.input_video = fresh("video");
            details.cache_read_audio = cached("audio");
            details.cache_read_image = cached("image");
            details.output_audio = made("audio");
            details.output_image = made("image");
            details.output_video = made("video");
        }))
    }

    /// From the `usage` of Gemini's Interactions API.
    pub fn from_gemini_interaction(usage: &GeminiInteractionUsage) -> Option<Self> {
        let counts = Self::from_gemini(&GeminiUsage {
            prompt_token_count: usage.total_input_tokens,
            cached_content_token_count: usage.total_cached_tokens,
            tool_use_prompt_token_count: usage.total_tool_use_tokens,
            candidates_token_count: usage.total_output_tokens,
            thoughts_token_count: usage.total_thought_tokens,
            total_token_count: usage.total_tokens,
            prompt_tokens_details: usage.input_tokens_by_modality.clone(),
            cache_tokens_details: usage.cached_tokens_by_modality.clone(),
            candidates_tokens_details: usage.output_tokens_by_modality.clone(),
            ..GeminiUsage::default()
        })?;
        let searches = count_of(usage.grounding_tool_count.as_deref(), "google_search");
        Some(counts.with(|details| details.web_searches = searches))
    }
}

fn count_of(counts: Option<&[GeminiCount]>, kind: &str) -> u32 {
    let mut counts = counts.into_iter().flatten();
    let found = counts.find(|it| it.r#type.word() == Some(kind));
    found.and_then(|it| count(it.count)).unwrap_or(0)
}
