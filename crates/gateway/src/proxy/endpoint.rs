//! Telling model calls from a provider's other paths.

use http::Method;
use percent_encoding::percent_decode_str;

use crate::failure::Failure;
use crate::provider::Provider;
use crate::response::Api;

/// A path that calls a model.
#[derive(Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub api: Api,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path itself asks for a stream.
    pub streams: bool,
}

impl Endpoint {
    /// Judges by the last segments, since Azure, Vertex and compatible servers differ in the
    /// first. The path is read as a lenient server would read it, so that no other spelling of a
    /// model call goes unrecorded.
    pub fn of(provider: Provider, method: &Method, path: &str) -> Result<Option<Self>, Failure> {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let segments = path
            .rsplit(['/', '\\'])
            .filter(|segment| !segment.is_empty());
        // The provider would resolve these, perhaps to a path above the upstream's.
        if segments
            .clone()
            .any(|segment| matches!(segment, "." | ".."))
        {
            return Err(Failure::InvalidPath);
        }
        if method != Method::POST {
            return Ok(None);
        }

        let mut segments = segments.chain([""; 2]);
        let [last, parent] = [(); 2].map(|()| segments.next().unwrap_or_default());
        let (model, action) = match last.rsplit_once(':') {
            Some((model, action)) => (Some(model), action),
            None => (None, last),
        };
        let (parent, action) = (parent.to_ascii_lowercase(), action.to_ascii_lowercase());
        let api = match (provider, &*parent, model, &*action) {
            (_, "chat", None, "completions") => Api::OpenAiChat,
            (_, _, None, "responses") | (_, "responses", None, "compact") => Api::OpenAiResponses,
            (_, _, Some(_), "generatecontent" | "streamgeneratecontent") => Api::Gemini,
            (_, _, Some("count-tokens"), _) => return Ok(None),
            (Provider::Anthropic, _, None, "messages")
            | (Provider::Anthropic, _, Some(_), "rawpredict" | "streamrawpredict") => {
                Api::AnthropicMessages
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            api,
            model: model.map(str::to_owned),
            streams: action.starts_with("stream"),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Provider::{Anthropic, Gemini, OpenAi};

    #[test]
    fn model_calls_are_known_in_every_spelling() {
        for (provider, path, api, model) in [
            (Anthropic, "/v1/messages", Api::AnthropicMessages, None),
            (Anthropic, "//v1/%4Dessages/", Api::AnthropicMessages, None),
            (
                Anthropic,
                "/p/models/c@1:streamRawPredict",
                Api::AnthropicMessages,
                Some("c@1"),
            ),
            (
                OpenAi,
                "/deployments/d/chat/completions",
                Api::OpenAiChat,
                None,
            ),
            (OpenAi, "/v1/responses", Api::OpenAiResponses, None),
            (OpenAi, "/v1/responses/compact", Api::OpenAiResponses, None),
            (
                Gemini,
                "/v1beta/openai/chat/completions",
                Api::OpenAiChat,
                None,
            ),
            (
                Gemini,
                "/v1/models/g:8b%3AgenerateContent",
                Api::Gemini,
                Some("g:8b"),
            ),
        ] {
            let endpoint = Endpoint::of(provider, &Method::POST, path)
                .unwrap()
                .unwrap();
            assert_eq!(
                (endpoint.api, endpoint.model.as_deref()),
                (api, model),
                "{path}"
            );
        }
    }

    #[test]
    fn other_paths_are_not_calls() {
        for (provider, path) in [
            (Anthropic, "/"),
            (Anthropic, "/v1/messages/count_tokens"),
            (Anthropic, "/v1/messages/batches"),
            (Anthropic, "/p/models/count-tokens:rawPredict"),
            (OpenAi, "/v1/threads/t/messages"),
            (OpenAi, "/v1/responses/input_tokens"),
            (OpenAi, "/v1/chat/completions/stored-id"),
            (Gemini, "/v1beta/models/g:countTokens"),
        ] {
            assert_eq!(
                Endpoint::of(provider, &Method::POST, path).unwrap(),
                None,
                "{path}"
            );
        }
        assert_eq!(
            Endpoint::of(OpenAi, &Method::GET, "/v1/chat/completions").unwrap(),
            None
        );
    }
}
