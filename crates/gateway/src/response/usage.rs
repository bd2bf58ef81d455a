//! A provider's usage object, as the events of a stream add to it.

use conduct_events::Usage;
use serde::Deserialize;
use serde_json::{Map, Value};

/// Bounds what a stream of ever new members can make us hold.
const MAX_MEMBERS: usize = 64;

/// Bedrock's other names for the counts of its Converse API.
const BEDROCK_NAMES: [(&str, &str); 4] = [
    ("inputTokenCount", "inputTokens"),
    ("outputTokenCount", "outputTokens"),
    ("cacheReadInputTokenCount", "cacheReadInputTokens"),
    ("cacheWriteInputTokenCount", "cacheWriteInputTokens"),
];

/// The kind of a model call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    AnthropicMessages,
    /// Chat Completions and the older Completions, whose streams have usage only if it is asked for.
    OpenAiChat,
    /// Responses, and Images, which counts in the same way.
    OpenAiResponses,
    Embeddings,
    Gemini,
    GeminiInteractions,
    Bedrock,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts(Map<String, Value>);

impl Counts {
    /// Adds a usage object. Counts are cumulative in every API, so a later one never lowers them.
    pub fn add(&mut self, api: Api, mut later: Map<String, Value>) {
        for (other, name) in BEDROCK_NAMES {
            if let Some(count) = later.remove(other) {
                later.insert(name.to_owned(), count);
            }
        }
        // Once a compaction is listed by itself, the counts that held it may move to it.
        if later.contains_key("iterations") {
            let mut moved = self.clone();
            merge(&mut moved.0, later.clone(), false);
            let counts = |it: &Self| it.usage(api).unwrap_or_default().counts();
            if std::iter::zip(counts(&moved), counts(self)).all(|(new, old)| new >= old) {
                *self = moved;
                return;
            }
        }
        merge(&mut self.0, later, true);
    }

    /// Servers that imitate one API often count as another does, so the members decide.
    pub fn usage(&self, api: Api) -> Option<Usage> {
        let has = |name| self.0.contains_key(name);
        let counts_on_top = matches!(api, Api::AnthropicMessages | Api::Bedrock)
            || (has("cache_read_input_tokens") && !has("input_tokens_details"));
        if has("input_tokens") && (api != Api::OpenAiChat || !has("prompt_tokens")) {
            if counts_on_top {
                self.read(Usage::from_anthropic)
            } else {
                self.read(Usage::from_openai_responses)
            }
        } else if has("promptTokenCount") || has("candidatesTokenCount") {
            self.read(Usage::from_gemini)
        } else if has("total_input_tokens") || has("total_output_tokens") {
            self.read(Usage::from_gemini_interaction)
        } else if has("inputTokens") {
            let mut counts = self.clone();
            // A model that makes embeddings has no output.
            counts.0.entry("outputTokens").or_insert(0.into());
            counts.read(Usage::from_bedrock)
        } else if api == Api::Embeddings {
            let input = self.0.get("prompt_tokens").or(self.0.get("total_tokens"));
            Some(Usage::from_counts([
                input?.as_u64()?.try_into().ok()?,
                0,
                0,
                0,
                0,
            ]))
        } else {
            self.read(Usage::from_openai_chat)
        }
    }

    /// A detail in a shape that is not expected must not lose the counts.
    fn read<T: for<'de> Deserialize<'de>>(&self, usage: fn(&T) -> Option<Usage>) -> Option<Usage> {
        let object = T::deserialize(&self.0).ok().or_else(|| {
            let mut fitting = self.0.clone();
            fitting.retain(|name, value| {
                T::deserialize(Map::from_iter([(name.clone(), value.clone())])).is_ok()
            });
            T::deserialize(fitting).ok()
        });
        usage(&object?)
    }
}

fn merge(known: &mut Map<String, Value>, later: Map<String, Value>, keeps_highest: bool) {
    for (name, value) in later {
        let value = whole_number(&value).map_or(value, Value::from);
        let is_full = known.len() >= MAX_MEMBERS;
        match (known.get_mut(&name), value) {
            (_, Value::Null) => {}
            (None, _) if is_full => {}
            (Some(Value::Object(known)), Value::Object(later)) => {
                merge(known, later, keeps_highest);
            }
            (Some(Value::Array(known)), Value::Array(later)) if later.len() < known.len() => {}
            (Some(known), later) if keeps_highest && known.as_u64() > later.as_u64() => {}
            (Some(known), later) => *known = later,
            (None, later) => drop(known.insert(name, later)),
        }
    }
}

/// Some servers write a count as `12.0` or as `"12"`.
#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
fn whole_number(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => text.parse().ok(),
        Value::Number(number) if number.is_f64() => {
            let number = number.as_f64()?;
            (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
        }
        _ => None,
    }
}
