//! Telling model calls from a provider's other paths.

use http::Method;
use percent_encoding::percent_decode_str;

use crate::failure::Failure;
use crate::provider::Provider;
use crate::response::Api;

/// What the metrics and the log call a request that is not recorded: the first of these that its
/// path has as a segment or an action. So no client's text ever reaches them.
const KINDS: [&str; 35] = [
    "count_tokens",
    "count-tokens",
    "counttokens",
    "input_tokens",
    "batches",
    "batchgeneratecontent",
    "asyncbatchembedcontent",
    "async-invoke",
    "invoke-with-bidirectional-stream",
    "predict",
    "predictlongrunning",
    "rawpredict",
    "streamrawpredict",
    "complete",
    "speech",
    "translations",
    "images",
    "videos",
    "moderations",
    "rerank",
    "realtime",
    "threads",
    "assistants",
    "sessions",
    "conversations",
    "fine_tuning",
    "vector_stores",
    "cachedcontents",
    "files",
    "uploads",
    "operations",
    "responses",
    "interactions",
    "completions",
    "models",
];

/// What a request to a provider is for.
#[derive(Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It calls a model.
    Call(Endpoint),
    /// It asks after the earlier call with this id, whose usage may only now be known.
    FollowUp(Api, String),
    /// It passes through unrecorded, as this kind of request.
    Other(&'static str),
}

/// A path that calls a model.
#[derive(Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub api: Api,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path itself asks for a stream.
    pub streams: bool,
    /// Whether its request may be `multipart/form-data`.
    pub takes_form: bool,
}

impl Purpose {
    /// Judges by the last segments, since Azure, Vertex and compatible servers differ in the
    /// first. The path is read as a lenient server would read it, so that no other spelling of a
    /// model call goes unrecorded.
    pub fn of(provider: Provider, method: &Method, path: &str) -> Result<Self, Failure> {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let segments = path.split(['/', '\\']).filter(|it| !it.is_empty());
        let segments: Vec<_> = segments.collect();
        // The provider would resolve these, perhaps to a path above the upstream's.
        if segments.iter().any(|it| matches!(*it, "." | "..")) {
            return Err(Failure::InvalidPath);
        }
        let call = (method == Method::POST).then(|| Endpoint::of(provider, &segments));
        let known = call.flatten().map(Self::Call);
        Ok(known
            .or_else(|| follow_up(method, &segments))
            .unwrap_or_else(|| {
                let words = segments.iter().flat_map(|it| it.split(':'));
                let is_in_path =
                    |kind: &&str| words.clone().any(|it| it.eq_ignore_ascii_case(kind));
                Self::Other(KINDS.into_iter().find(is_in_path).unwrap_or("other"))
            }))
    }
}

impl Endpoint {
    fn of(provider: Provider, segments: &[&str]) -> Option<Self> {
        let (last, before) = segments.split_last()?;
        let (mut model, action) = match last.rsplit_once(':') {
            Some((model, action)) => (Some(model.to_owned()), action),
            None => (None, *last),
        };
        let parent = before.last().unwrap_or(&"").to_ascii_lowercase();
        let action = action.to_ascii_lowercase();
        let is_anthropics = provider == Provider::Anthropic
            || before.iter().any(|it| it.eq_ignore_ascii_case("anthropic"));
        let takes_form = matches!(
            (&*parent, &*action),
            ("images", "edits" | "variations") | ("audio", "transcriptions")
        );
        let api = match (&*parent, model.as_deref(), &*action) {
            (_, None, "messages") if is_anthropics || parent == "v1" => Api::AnthropicMessages,
            (_, None, "completions") => Api::OpenAiChat,
            (_, None, _) if takes_form => Api::OpenAiResponses,
            (_, None, "responses" | "decisions")
            | ("responses", None, "compact")
            | ("images", None, "generations") => Api::OpenAiResponses,
            (_, None, "embeddings") | (_, Some(_), "embedcontent" | "batchembedcontents") => {
                Api::Embeddings
            }
            // Vertex's other predictions, such as images, have no tokens.
            (_, Some(model), "predict") if model.to_ascii_lowercase().contains("embed") => {
                Api::Embeddings
            }
            (_, None, "interactions") => Api::GeminiInteractions,
            (_, Some(_), "generatecontent" | "streamgeneratecontent") => Api::Gemini,
            (_, Some("count-tokens"), _) => return None,
            (_, Some(_), "rawpredict" | "streamrawpredict") if is_anthropics => {
                Api::AnthropicMessages
            }
            (
                _,
                None,
                "invoke" | "invoke-with-response-stream" | "converse" | "converse-stream",
            ) => {
                // The model may be an ARN, which has slashes.
                let start = before
                    .iter()
                    .position(|it| it.eq_ignore_ascii_case("model"))?;
                model = Some(before[start + 1..].join("/"));
                Api::Bedrock
            }
            _ => return None,
        };
        Some(Self {
            api,
            // Gemini CLI calls this with a Google login, and names the model in the body.
            model: model.filter(|it| !it.eq_ignore_ascii_case("v1internal")),
            streams: action.contains("stream"),
            takes_form,
        })
    }
}

/// Fetching a response or an interaction, or cancelling one.
fn follow_up(method: &Method, segments: &[&str]) -> Option<Purpose> {
    let ((&Method::GET, [.., collection, id]) | (&Method::POST, [.., collection, id, "cancel"])) =
        (method, segments)
    else {
        return None;
    };
    let api = match &*collection.to_ascii_lowercase() {
        "responses" => Api::OpenAiResponses,
        "interactions" => Api::GeminiInteractions,
        _ => return None,
    };
    Some(Purpose::FollowUp(api, (*id).to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::Provider::{Anthropic, Gemini, OpenAi};

    #[test]
    fn model_calls_are_known_in_every_spelling() {
        let (messages, chat) = (Api::AnthropicMessages, Api::OpenAiChat);
        for (provider, path, api, model) in [
            (Anthropic, "/v1/messages", messages, None),
            (Anthropic, "//v1/%4Dessages/", messages, None),
            (OpenAi, "/api/v1/messages", messages, None),
            (
                Anthropic,
                "/p/models/c@1:streamRawPredict",
                messages,
                Some("c@1"),
            ),
            (
                Gemini,
                "/publishers/anthropic/models/c:rawPredict",
                messages,
                Some("c"),
            ),
            (OpenAi, "/deployments/d/chat/completions", chat, None),
            (OpenAi, "/v1/completions", chat, None),
            (Gemini, "/v1beta/openai/chat/completions", chat, None),
            (OpenAi, "/v1/responses", Api::OpenAiResponses, None),
            (OpenAi, "/v1/responses/compact", Api::OpenAiResponses, None),
            (OpenAi, "/v1/embeddings", Api::Embeddings, None),
            (
                Gemini,
                "/v1/models/e:batchEmbedContents",
                Api::Embeddings,
                Some("e"),
            ),
            (
                Gemini,
                "/v1/models/g:8b%3AgenerateContent",
                Api::Gemini,
                Some("g:8b"),
            ),
            (
                Gemini,
                "/v1internal:streamGenerateContent",
                Api::Gemini,
                None,
            ),
            (
                Gemini,
                "/v1beta/interactions",
                Api::GeminiInteractions,
                None,
            ),
            (
                Anthropic,
                "/model/a.b-v1:0/invoke",
                Api::Bedrock,
                Some("a.b-v1:0"),
            ),
            (
                OpenAi,
                "/model/arn%3Ap%2Fa.b/converse-stream",
                Api::Bedrock,
                Some("arn:p/a.b"),
            ),
        ] {
            let Ok(Purpose::Call(endpoint)) = Purpose::of(provider, &Method::POST, path) else {
                panic!("{path}");
            };
            assert_eq!(
                (endpoint.api, endpoint.model.as_deref()),
                (api, model),
                "{path}"
            );
        }
    }

    #[test]
    fn other_paths_have_a_kind_that_is_none_of_their_text() {
        for (provider, path, kind) in [
            (Anthropic, "/", "other"),
            (Anthropic, "/SECRET", "other"),
            (Anthropic, "/v1/messages/count_tokens", "count_tokens"),
            (Anthropic, "/v1/messages/batches", "batches"),
            (
                Anthropic,
                "/p/models/count-tokens:rawPredict",
                "count-tokens",
            ),
            (OpenAi, "/v1/threads/t/messages", "threads"),
            (OpenAi, "/v1/responses/input_tokens", "input_tokens"),
            (OpenAi, "/v1/chat/completions/stored-id", "completions"),
            (OpenAi, "/v1/audio/speech", "speech"),
            (Gemini, "/v1/models/imagen-4:predict", "predict"),
            (Gemini, "/v1beta/models/g:countTokens", "counttokens"),
        ] {
            assert_eq!(
                Purpose::of(provider, &Method::POST, path),
                Ok(Purpose::Other(kind))
            );
        }
        let listing = Purpose::of(OpenAi, &Method::GET, "/v1/chat/completions");
        assert_eq!(listing, Ok(Purpose::Other("completions")));
    }
}
