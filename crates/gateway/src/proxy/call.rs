//! A model call, from its forwarding to its checkpoint.

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use conduct_events::{Call, CheckpointId, Conversation, Event, EventId, EventKind, Tokens, Usage};
use conduct_substrate::headers::ClientStack;
use conduct_substrate::{Fingerprint, Model};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderName, HeaderValue};
use http::response::Parts;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Proxy;
use super::caller::Caller;
use super::endpoint::Endpoint;
use super::request::Members;
use crate::failure::Failure;
use crate::provider::Provider;
use crate::recorder::Entry;
use crate::response::{Api, Layout, Reader, Report};

const CHECKPOINT_ID: HeaderName = HeaderName::from_static("x-aip-checkpoint-id");

/// A call that is on its way to a provider. It is stored when its response is about to end or, if
/// it never gets that far, when this is dropped. Tokens that are reported after what looked like
/// the end amend the same checkpoint.
pub struct OpenCall {
    proxy: Arc<Proxy>,
    id: CheckpointId,
    api: Api,
    hides_usage: bool,
    refused: bool,
    /// There is none for a refusal, or for an encoding that was not asked for.
    reader: Option<Reader>,
    asked: Asked,
    /// The tokens that the recorder was last given.
    recorded: Option<Tokens>,
    has_news: bool,
}

/// What the request said.
struct Asked {
    provider: Provider,
    model: Option<Model>,
    caller: Caller,
    conversation: Conversation,
    streams: bool,
    at: Timestamp,
}

impl OpenCall {
    pub fn new(
        proxy: Arc<Proxy>,
        provider: Provider,
        endpoint: Endpoint,
        caller: Caller,
        request: &Members,
    ) -> Self {
        let at = Timestamp::now();
        let model = endpoint.model.or_else(|| request.model());
        proxy.monitor.call_opened();
        Self {
            proxy,
            // Ordered by time, so that the ledger's index of them grows at one end.
            id: CheckpointId::from_bytes(uuid::Uuid::now_v7().into_bytes()),
            api: endpoint.api,
            hides_usage: false,
            refused: false,
            reader: None,
            asked: Asked {
                provider,
                model: model.as_deref().and_then(Model::shaped),
                conversation: caller.conversation(|| request.session_id(), at),
                caller,
                streams: endpoint.streams || request.streams(),
                at,
            },
            recorded: None,
            has_news: true,
        }
    }

    pub fn streams(&self) -> bool {
        self.asked.streams
    }

    /// The request to send in place of this one, if its stream would otherwise carry no usage.
    pub fn ask_for_usage(&mut self, request: &Members) -> Option<Vec<u8>> {
        let carries_none = self.api == Api::OpenAiChat && self.streams();
        let rewritten = carries_none.then(|| request.asking_for_usage())??;
        self.hides_usage = true;
        Some(rewritten)
    }

    /// Takes the response's status and headers, and makes them the client's.
    pub fn answered(&mut self, head: &mut Parts) {
        if let Ok(id) = HeaderValue::try_from(self.id.to_string()) {
            head.headers.insert(CHECKPOINT_ID, id);
        }
        self.refused = !head.status.is_success();
        let lower_case = |name| {
            head.headers
                .get(name)
                .map(|value| value.as_bytes().to_ascii_lowercase())
        };
        let gzip = match lower_case(CONTENT_ENCODING).as_deref() {
            _ if self.refused => return,
            None | Some(b"" | b"identity") => false,
            Some(b"gzip" | b"x-gzip") => true,
            Some(_) => return,
        };
        let has_events = match lower_case(CONTENT_TYPE) {
            Some(name) if name.starts_with(b"text/event-stream") => true,
            Some(name) if name.starts_with(b"application/json") => false,
            _ => self.streams(),
        };
        let layout = match (has_events, self.hides_usage) {
            (false, _) => Layout::Json,
            (true, false) => Layout::Events,
            (true, true) => {
                head.headers.remove(CONTENT_LENGTH);
                head.headers.remove(CONTENT_ENCODING);
                Layout::EventsHidingUsage
            }
        };
        self.reader = Some(Reader::new(self.api, layout, gzip));
    }

    /// Reads a chunk of the response, and gives the client's bytes for it. If they would end the
    /// call, its checkpoint is stored first.
    pub async fn pass(&mut self, mut chunk: Bytes, is_last: bool) -> Result<Bytes, Failure> {
        if let Some(reader) = &mut self.reader {
            self.has_news |= !chunk.is_empty();
            chunk = reader
                .push(chunk)
                .map_err(|cause| Failure::ProviderFailed(cause.to_string()))?;
            if is_last && !reader.withheld().is_empty() {
                chunk = [&chunk, reader.withheld()].concat().into();
            }
        }
        if self.reader.as_mut().is_some_and(Reader::take_ending) || is_last {
            self.store().await?;
        }
        Ok(chunk)
    }

    /// Whether an event of ours could follow what the client has been given.
    pub fn can_add_event(&self) -> bool {
        self.reader.as_ref().is_some_and(Reader::is_between_events)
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
            Some(entry) => self.proxy.recorder.store(entry).await,
            None => Ok(()),
        }
    }

    /// What the recorder has yet to be told, if anything.
    fn take_entry(&mut self) -> Option<Entry> {
        if !mem::take(&mut self.has_news) {
            return None;
        }
        let report = self.reader.as_ref().map(Reader::report).unwrap_or_default();
        let tokens = if self.refused {
            Tokens::Refused
        } else {
            let object = report.usage.as_ref();
            object.and_then(|object| usage(self.api, object)).into()
        };
        let amends = self.recorded.replace(tokens.clone());
        (amends.as_ref() != Some(&tokens)).then(|| Entry {
            event: self.event(&report, tokens),
            amends,
        })
    }

    fn event(&self, report: &Report, tokens: Tokens) -> Event {
        let Asked { caller, model, .. } = &self.asked;
        let answered_by = || Model::shaped(report.model.as_deref()?);
        let model = model.clone().or_else(answered_by);
        let substrate = fingerprint(self.asked.provider, model, caller.stack.clone());
        let response_id = report.response_id.as_deref();
        Event {
            conversation: self.asked.conversation.clone(),
            // By this id the same call in an agent's log is known to be the same.
            id: response_id.map_or(self.id.into(), EventId::global),
            at: self.asked.at,
            kind: EventKind::Call(Call {
                agent: Some(caller.agent.clone()),
                checkpoint_id: Some(self.id),
                served_by: answered_by(),
                ..Call::new(substrate, tokens)
            }),
        }
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        if let Some(entry) = self.take_entry() {
            drop(self.proxy.recorder.store(entry));
        }
        self.proxy.monitor.call_closed();
    }
}

#[allow(clippy::expect_used, reason = "the names are constants")]
fn fingerprint(provider: Provider, model: Option<Model>, stack: ClientStack) -> Fingerprint {
    let model = model.unwrap_or_else(|| "unknown".parse().expect("a model's name"));
    stack.fingerprint(provider.name().parse().expect("a provider's name"), model)
}

fn usage(api: Api, object: &Map<String, Value>) -> Option<Usage> {
    match api {
        Api::AnthropicMessages => Usage::from_anthropic(&Deserialize::deserialize(object).ok()?),
        Api::OpenAiChat => Usage::from_openai_chat(&Deserialize::deserialize(object).ok()?),
        Api::OpenAiResponses => {
            Usage::from_openai_responses(&Deserialize::deserialize(object).ok()?)
        }
        Api::Gemini => Usage::from_gemini(&Deserialize::deserialize(object).ok()?),
    }
}
