//! Anthropic's and Bedrock's usage objects, where cached tokens come on top of the input.
#![allow(missing_docs, reason = "the members are the provider's")]

use conduct_substrate::Model;
use serde::Deserialize;

use super::details::model;
use super::{Details, Part, Term, Usage, count};

/// The `usage` object of Anthropic's Messages API, or one of its `iterations`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AnthropicUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation: Option<AnthropicCacheCreation>,
    pub server_tool_use: Option<AnthropicServerTools>,
    pub service_tier: Term,
    pub speed: Term,
    pub inference_geo: Term,
    pub iterations: Option<Vec<AnthropicUsage>>,
    /// Only an iteration has one.
    pub r#type: Term,
    /// Only an iteration has one.
    #[serde(with = "model")]
    pub model: Option<Model>,
}

/// How Anthropic splits cache writes by term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct AnthropicCacheCreation {
    pub ephemeral_5m_input_tokens: Option<u64>,
    pub ephemeral_1h_input_tokens: Option<u64>,
}

/// The server tools that Anthropic charges for by the request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct AnthropicServerTools {
    pub web_search_requests: Option<u64>,
}

/// The `usage` object of Bedrock's Converse API.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BedrockUsage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
    pub cache_details: Option<Vec<BedrockCacheWrites>>,
}

/// Bedrock's cache writes of one term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BedrockCacheWrites {
    pub ttl: Term,
    pub input_tokens: Option<u64>,
}

impl Usage {
    /// From the `usage` of Anthropic's Messages API. Its own counts leave out compactions and
    /// advisors, which become [parts](Details::parts).
    pub fn from_anthropic(usage: &AnthropicUsage) -> Option<Self> {
        let served = |details: &mut Details| {
            details.service_tier = usage.service_tier.clone();
            details.speed = usage.speed.clone();
            details.region = usage.inference_geo.clone();
        };
        let searches = count(usage.server_tool_use.and_then(|it| it.web_search_requests))?;
        let mut whole = usage.own_counts()?.with(|details| {
            served(details);
            details.web_searches = searches;
        });
        for iteration in usage.iterations.iter().flatten() {
            let is_advisor = match iteration.r#type.word() {
                Some("compaction") => false,
                Some("advisor_message") => true,
                _ => continue,
            };
            let usage = iteration.own_counts()?.with(|details| {
                served(details);
                // Fast mode is asked for one model, and the advisor is another.
                if is_advisor {
                    details.speed = iteration.speed.clone();
                }
            });
            let model = iteration.model.clone();
            whole = whole.plus(Part { model, usage })?;
        }
        Some(whole)
    }

    /// From the `usage` of Bedrock's Converse API.
    pub fn from_bedrock(usage: &BedrockUsage) -> Option<Self> {
        let mut by_term = usage.cache_details.iter().flatten();
        let long = by_term.find(|writes| writes.ttl.word() == Some("1h"));
        Self::from_anthropic(&AnthropicUsage {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            cache_read_input_tokens: usage.cache_read_input_tokens,
            cache_creation_input_tokens: usage.cache_write_input_tokens,
            cache_creation: long.map(|writes| AnthropicCacheCreation {
                ephemeral_5m_input_tokens: None,
                ephemeral_1h_input_tokens: writes.input_tokens,
            }),
            ..AnthropicUsage::default()
        })
    }
}

impl AnthropicUsage {
    fn own_counts(&self) -> Option<Usage> {
        self.input_tokens.and(self.output_tokens)?;
        let by_term = self.cache_creation.unwrap_or_default();
        let long = count(by_term.ephemeral_1h_input_tokens)?;
        let short = count(self.cache_creation_input_tokens)?.saturating_sub(long);
        Some(Usage {
            input: count(self.input_tokens)?,
            cache_read: count(self.cache_read_input_tokens)?,
            cache_write_5m: short.max(count(by_term.ephemeral_5m_input_tokens)?),
            cache_write_1h: long,
            output: count(self.output_tokens)?,
            details: None,
        })
    }
}
