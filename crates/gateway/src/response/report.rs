//! Locating the usage, id and model in what a provider sends.

use std::fmt;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::sse;

/// How the events that make up most of a stream begin. They carry only content, and are not parsed.
const CONTENT_EVENTS: [&[u8]; 2] = [b"event: content_block_", b"event: response.output_"];

/// The shape of a model call's request and response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    AnthropicMessages,
    OpenAiChat,
    OpenAiResponses,
    Gemini,
}

/// What a response has said about itself so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub response_id: Option<String>,
    pub model: Option<String>,
    /// The provider's usage object.
    pub usage: Option<Map<String, Value>>,
}

/// What an event means to the relay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Content,
    /// A chat chunk that is there only to carry the usage.
    UsageOnly,
    /// A client that has this event may take the call as complete.
    Ending,
}

/// The members that matter, of a whole response or an event. Each is decoded by itself, so that a
/// surprise in one does not lose the others.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct Members<'a> {
    r#type: Option<&'a RawValue>,
    id: Option<&'a RawValue>,
    response_id: Option<&'a RawValue>,
    model: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    usage_metadata: Option<&'a RawValue>,
    choices: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    candidates: Option<&'a RawValue>,
    prompt_feedback: Option<&'a RawValue>,
}

/// A Gemini candidate, or the feedback on a prompt.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    #[serde(alias = "blockReason")]
    finish_reason: Option<IgnoredAny>,
}

impl Members<'_> {
    /// Gemini has no closing event, and other candidates can go on after one has finished.
    fn finishes_gemini(&self) -> bool {
        let candidates = decode::<Vec<Outcome>>(self.candidates)
            .into_iter()
            .flatten();
        candidates
            .chain(decode(self.prompt_feedback))
            .any(|outcome| outcome.finish_reason.is_some())
    }
}

impl Report {
    /// Reads one event.
    pub fn read_event(&mut self, api: Api, event: &[u8]) -> Role {
        if CONTENT_EVENTS.iter().any(|start| event.starts_with(start)) {
            return Role::Content;
        }
        let data = sse::data(event);
        if data.starts_with(b"[DONE]") {
            return Role::Ending;
        }
        let Ok(event) = serde_json::from_slice::<Members>(&data) else {
            return Role::Content;
        };
        let inner = match api {
            Api::AnthropicMessages => decode(event.message),
            Api::OpenAiResponses => decode(event.response),
            Api::OpenAiChat | Api::Gemini => None,
        };
        self.take(api, inner.as_ref().unwrap_or(&event));

        let has_content = || {
            event.error.is_some()
                || decode::<Vec<IgnoredAny>>(event.choices).is_some_and(|c| !c.is_empty())
        };
        match decode(event.r#type) {
            Some(
                "message_stop" | "response.completed" | "response.incomplete" | "response.failed",
            ) => Role::Ending,
            _ if api == Api::Gemini && event.finishes_gemini() => Role::Ending,
            _ if api == Api::OpenAiChat && event.usage.is_some() && !has_content() => {
                Role::UsageOnly
            }
            _ => Role::Content,
        }
    }

    /// Reads a JSON body: one response or, as Gemini streams without `alt=sse`, an array of them.
    /// Of an array that was cut short, the whole elements count.
    pub fn read_document(&mut self, api: Api, body: &[u8]) {
        if body.trim_ascii_start().starts_with(b"[") {
            let elements = Elements { report: self, api };
            let _cut_short = serde_json::Deserializer::from_slice(body).deserialize_seq(elements);
        } else if let Ok(response) = serde_json::from_slice(body) {
            self.take(api, &response);
        }
    }

    fn take(&mut self, api: Api, members: &Members) {
        let (id, usage) = match api {
            Api::Gemini => (members.response_id, members.usage_metadata),
            _ => (members.id, members.usage),
        };
        for (known, member) in [
            (&mut self.response_id, id),
            (&mut self.model, members.model),
        ] {
            if known.is_none() {
                // Azure opens a stream with a chunk in which both are empty.
                *known = decode::<String>(member).filter(|text| !text.is_empty());
            }
        }
        // Counts are cumulative in every API, and Anthropic leaves out those that have not changed.
        if let Some(usage) = decode::<Map<String, Value>>(usage) {
            let counts = usage.into_iter().filter(|(_, value)| !value.is_null());
            self.usage.get_or_insert_default().extend(counts);
        }
    }
}

fn decode<'a, T: Deserialize<'a>>(member: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(member?.get()).ok()
}

struct Elements<'a> {
    report: &'a mut Report,
    api: Api,
}

impl<'de> Visitor<'de> for Elements<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of responses")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.report.take(self.api, &element);
        }
        Ok(())
    }
}
