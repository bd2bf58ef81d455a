//! A model call, from its forwarding to its place in the ledger.

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use conduct_events::usage::Term;
use conduct_events::{
    Call, CheckpointId, ConversationId, Event, EventId, EventKind, Naming, Tokens,
};
use conduct_substrate::{Fingerprint, Model};
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderName, HeaderValue};
use http::response::Parts;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::caller::Caller;
use super::endpoint::Endpoint;
use crate::encoding::Encoding;
use crate::failure::Failure;
use crate::provider::Provider;
use crate::recorder::{CallToStore, Recorder};
use crate::request::Members;
use crate::response::{AnswerReport, Api, Reader};

const CHECKPOINT_ID: HeaderName = HeaderName::from_static("x-aip-checkpoint-id");
const BEDROCK_TIER: HeaderName = HeaderName::from_static("x-amzn-bedrock-service-tier");
/// Where Bedrock's `invoke` has its counts, whatever the model, and their names elsewhere.
const BEDROCK_COUNTS: [(&str, &str); 4] = [
    ("x-amzn-bedrock-input-token-count", "inputTokens"),
    ("x-amzn-bedrock-output-token-count", "outputTokens"),
    (
        "x-amzn-bedrock-cache-read-input-token-count",
        "cacheReadInputTokens",
    ),
    (
        "x-amzn-bedrock-cache-write-input-token-count",
        "cacheWriteInputTokens",
    ),
];

/// A call that is on its way to a provider. It is stored when its response is about to end or, if
/// it never gets that far, when this is dropped. Tokens that are reported after what looked like
/// the end amend the same call.
pub struct OpenCall {
    recorder: Arc<Recorder>,
    known_by: KnownBy,
    refused: bool,
    /// There is none for a refusal, or for an encoding that cannot be read.
    reader: Option<Reader>,
    asked: Asked,
    /// The tokens that the recorder was last given.
    recorded: Option<Tokens>,
    has_news: bool,
}

enum KnownBy {
    /// It is a new call.
    Checkpoint(CheckpointId),
    /// It asks after an earlier one.
    ResponseId(String),
}

/// What the request said.
struct Asked {
    provider: Provider,
    api: Api,
    model: Option<Model>,
    caller: Caller,
    conversation: (ConversationId, Naming),
    streams: bool,
    at: Timestamp,
}

impl OpenCall {
    pub fn new(
        recorder: Arc<Recorder>,
        provider: Provider,
        endpoint: &Endpoint,
        caller: Caller,
        request: &Members,
    ) -> Self {
        let at = Timestamp::now();
        let model = endpoint.model.as_deref().or(request.model.as_deref());
        recorder.monitor.call_opened();
        // Ordered by time, so that the ledger's index of them grows at one end.
        let id = CheckpointId::from_bytes(uuid::Uuid::now_v7().into_bytes());
        Self {
            recorder,
            known_by: KnownBy::Checkpoint(id),
            refused: false,
            reader: None,
            asked: Asked {
                provider,
                api: endpoint.api,
                model: model.and_then(Model::shaped),
                conversation: caller.conversation(request.session_id.as_deref(), at),
                caller,
                streams: endpoint.streams || request.streams,
                at,
            },
            recorded: None,
            has_news: true,
        }
    }

    /// Makes this a request after the call with `response_id`. It can only add to a stored call.
    pub fn following_up(mut self, response_id: String) -> Self {
        self.known_by = KnownBy::ResponseId(response_id);
        // Any other name could be taken for one that the stored call's conversation has too.
        self.asked.conversation = self.asked.caller.day(self.asked.at);
        self
    }

    pub fn streams(&self) -> bool {
        self.asked.streams
    }

    /// Takes the response's status and headers, and makes them the client's.
    pub fn answered(&mut self, head: &mut Parts, hides_usage: bool) {
        if let KnownBy::Checkpoint(id) = &self.known_by
            && let Ok(id) = HeaderValue::try_from(id.to_string())
        {
            head.headers.insert(CHECKPOINT_ID, id);
        }
        self.refused = !head.status.is_success();
        let compression = match Encoding::of(&head.headers) {
            _ if self.refused => return,
            None => None,
            Some(Encoding::Flate(compression)) => Some(compression),
            // zstd would need megabytes for each open call.
            Some(Encoding::Zstd | Encoding::Unknown) => {
                let provider = self.asked.provider.name();
                return self.recorder.monitor.unread(provider, "response");
            }
        };
        if hides_usage {
            head.headers.remove(CONTENT_LENGTH);
            head.headers.remove(CONTENT_ENCODING);
        }
        let mut report = AnswerReport::new(self.asked.api);
        if self.asked.api == Api::Bedrock {
            report.take_bedrock_counts(bedrock_counts(&head.headers));
            let tier = head
                .headers
                .get(BEDROCK_TIER)
                .and_then(|it| it.to_str().ok());
            report.service_tier = tier.map(Term::new).unwrap_or_default();
        }
        self.reader = Some(Reader::new(report, compression, hides_usage));
    }

    /// Reads a chunk of the response, and gives the client's bytes for it. If they would end the
    /// call, it is stored first.
    pub async fn pass(&mut self, mut chunk: Bytes, is_last: bool) -> Result<Bytes, Failure> {
        if let Some(reader) = &mut self.reader {
            self.has_news |= !chunk.is_empty();
            let passed = reader.push(chunk, is_last);
            chunk = passed.map_err(|cause| Failure::ProviderFailed(cause.to_string()))?;
        }
        if self.reader.as_mut().is_some_and(Reader::take_ending) || is_last {
            self.store().await?;
        }
        Ok(chunk)
    }

    /// Whether an event of ours could follow what the client has been given.
    pub fn can_add_event(&self) -> bool {
        let reader = self.reader.as_ref();
        let expects_events = self.asked.streams && self.asked.api != Api::Bedrock;
        reader.is_some_and(|reader| reader.is_between_events(expects_events))
    }

    /// Stores what is known of a call that has failed.
    pub async fn fail(&mut self, failure: &Failure) {
        // A provider that was never reached has charged nothing.
        self.refused |= matches!(failure, Failure::ProviderUnreachable(_));
        // The client is about to get an error either way.
        let _ = self.store().await;
    }

    async fn store(&mut self) -> Result<(), Failure> {
        match self.take_entry() {
            Some(entry) => self.recorder.store(entry).await,
            None => Ok(()),
        }
    }

    /// What the recorder has yet to be told, if anything.
    fn take_entry(&mut self) -> Option<CallToStore> {
        if !mem::take(&mut self.has_news) {
            return None;
        }
        let report = self.reader.as_ref().map(Reader::report);
        let tokens = if self.refused {
            Tokens::Refused
        } else {
            report
                .and_then(|it| it.usage(self.asked.model.as_ref()))
                .into()
        };
        let is_follow_up = matches!(self.known_by, KnownBy::ResponseId(_));
        if self.recorded.as_ref() >= Some(&tokens) || (is_follow_up && tokens.usage().is_none()) {
            return None;
        }
        Some(CallToStore {
            event: self.event(report, tokens.clone()),
            amends: self.recorded.replace(tokens),
            is_follow_up,
        })
    }

    fn event(&self, report: Option<&AnswerReport>, tokens: Tokens) -> Event {
        let served_by = report.and_then(|report| report.model.clone());
        let mut call = Call::new(self.asked.fingerprint(served_by.as_ref()), tokens);
        let conversation;
        (conversation, call.naming) = self.asked.conversation.clone();
        call.served_by = served_by;
        // By this id the same call in an agent's log is known to be the same.
        let response_id = report.and_then(AnswerReport::response_id);
        let id = match &self.known_by {
            KnownBy::Checkpoint(id) => {
                (call.agent, call.checkpoint_id) =
                    (Some(self.asked.caller.agent.clone()), Some(*id));
                response_id.map_or((*id).into(), EventId::global)
            }
            KnownBy::ResponseId(in_path) => {
                // Whoever fetches an answer says nothing of what the call ran on.
                (call.substrate.sdk, call.substrate.lockfile_hash) = (None, None);
                EventId::global(response_id.unwrap_or(in_path))
            }
        };
        Event {
            conversation,
            id,
            at: self.asked.at,
            kind: EventKind::Call(call),
        }
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        if let Some(entry) = self.take_entry() {
            drop(self.recorder.store(entry));
        }
        self.recorder.monitor.call_closed();
    }
}

impl Asked {
    #[allow(clippy::expect_used, reason = "the names are constants")]
    fn fingerprint(&self, served_by: Option<&Model>) -> Fingerprint {
        let model = self.model.as_ref().or(served_by).cloned();
        let model = model.unwrap_or_else(|| "unknown".parse().expect("a model's name"));
        let provider = self.provider.name().parse().expect("a provider's name");
        self.caller.stack.clone().fingerprint(provider, model)
    }
}

fn bedrock_counts(headers: &HeaderMap) -> Map<String, Value> {
    let counts = BEDROCK_COUNTS.into_iter().filter_map(|(header, name)| {
        Some((name.to_owned(), headers.get(header)?.to_str().ok()?.into()))
    });
    counts.collect()
}
