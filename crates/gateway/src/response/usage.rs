//! A provider's usage object, as the events of a stream add to it.

use conduct_events::Usage;
use conduct_substrate::Model;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::merge::{Keep, merge};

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
    /// Responses, and Images, Decisions and Transcriptions, which count in the same way.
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
        // Once a compaction is listed by itself, the counts that held it may move to it. And a
        // fallback model has a cache of its own, so the same input may change its kind.
        if later.contains_key("iterations") {
            let mut moved = self.clone();
            merge(&mut moved.0, later.clone(), Keep::Later);
            let [new, old] = [&moved, &*self].map(|it| it.usage(api).unwrap_or_default());
            let fell_back = moved.fallback_model().is_some() && new.total() >= old.total();
            if fell_back || std::iter::zip(new.counts(), old.counts()).all(|(new, old)| new >= old)
            {
                *self = moved;
                return;
            }
        }
        merge(&mut self.0, later, Keep::Highest);
    }

    /// Adds the usage of a further piece of the call.
    pub fn sum(&mut self, piece: Map<String, Value>) {
        merge(&mut self.0, piece, Keep::Sum);
    }

    /// The model that answered after the one that was asked had declined.
    pub fn fallback_model(&self) -> Option<Model> {
        let iterations = self.0.get("iterations")?.as_array()?;
        let served = iterations
            .iter()
            .rfind(|it| it["type"] == "fallback_message")?;
        Model::shaped(served["model"].as_str()?)
    }

    /// The usage of a stream that has counted its input and no output yet.
    pub fn usage_before_output(&self, api: Api) -> Option<Usage> {
        let mut counts = self.clone();
        for name in ["output_tokens", "completion_tokens"] {
            counts.0.entry(name).or_insert(0.into());
        }
        counts.usage(api)
    }

    /// Servers that imitate one API often count as another does, so the members decide.
    pub fn usage(&self, api: Api) -> Option<Usage> {
        if self.0.is_empty() {
            return None;
        }
        let has = |name| self.0.contains_key(name);
        let counts_on_top = matches!(api, Api::AnthropicMessages | Api::Bedrock)
            || (has("cache_read_input_tokens") && !has("input_tokens_details"));
        if api == Api::Embeddings && !has("promptTokenCount") {
            let names = [
                "prompt_tokens",
                "input_tokens",
                "inputTokens",
                "total_tokens",
            ];
            let input = names.into_iter().filter_map(|it| self.count(it)).max()?;
            Some(Usage::from_counts([input.try_into().ok()?, 0, 0, 0, 0]))
        } else if has("input_tokens") && !(has("prompt_tokens") && self.prefers_chat_names(api)) {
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
        } else {
            self.read(Usage::from_openai_chat)
        }
    }

    /// A server that writes two APIs' names may leave either pair at zero.
    fn prefers_chat_names(&self, api: Api) -> bool {
        let filled = |names: [&str; 2]| names.map(|name| self.count(name) > Some(0));
        let chat = filled(["prompt_tokens", "completion_tokens"]);
        let other = filled(["input_tokens", "output_tokens"]);
        chat > other || (chat == other && api == Api::OpenAiChat)
    }

    fn count(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64()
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
