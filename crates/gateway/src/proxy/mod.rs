//! Forwarding a request to its provider.

mod call;
mod caller;
mod endpoint;
mod headers;
mod refusal;
mod relay;

use std::sync::Arc;
use std::time::Duration;

use http::Response;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, HOST};
use http::request::Parts;

use self::call::OpenCall;
use self::caller::Caller;
use self::endpoint::{Endpoint, Purpose};
use self::refusal::may_refuse_our_change;
use self::relay::Relay;
use crate::body::{Body, ClientBody, Payload};
use crate::client::Client;
use crate::failure::Failure;
use crate::held::Held;
use crate::limits::{EXCHANGE_BYTES, MAX_CALL_BYTES, MAX_UPLOAD_BYTES};
use crate::memory::Budget;
use crate::recorder::Recorder;
use crate::request::{Form, Intake, Members};
use crate::response::Api;
use crate::{Config, Provider, StartError};

#[derive(Debug)]
pub struct Proxy {
    clients: Vec<Arc<Client>>,
    intake: Intake,
    budget: Arc<Budget>,
    patience: Duration,
    recorder: Arc<Recorder>,
}

/// A request that is ready for its provider.
struct Outgoing {
    head: Parts,
    payload: Payload,
    call: Option<OpenCall>,
    /// The request as the client wrote it, if we have changed it to ask for usage.
    unchanged: Option<Box<(Parts, Held)>>,
}

impl Proxy {
    pub fn new(
        config: &Config,
        recorder: Arc<Recorder>,
        budget: Arc<Budget>,
    ) -> Result<Self, StartError> {
        Ok(Self {
            clients: Client::for_each(config)?,
            intake: Intake::new(budget.clone()),
            budget,
            patience: config.timeouts.provider,
            recorder,
        })
    }

    pub fn close_idle_connections(&self) {
        self.clients.iter().for_each(|client| client.close_idle());
    }

    /// Answers a request whose path is `/<provider>/<path>`.
    pub async fn forward(
        &self,
        provider: Provider,
        path: &str,
        mut head: Parts,
        body: ClientBody,
    ) -> Result<Response<Body>, Failure> {
        let mut clients = self.clients.iter();
        let client = clients.find(|client| client.upstream.provider() == provider);
        let client = client.ok_or(Failure::NoRoute)?;
        let target = client.upstream.target(path, head.uri.query());
        head.uri = target.map_err(|_| Failure::InvalidPath)?;
        let caller = Caller::from_headers(&head.headers)?;
        let purpose = Purpose::of(provider, &head.method, path)?;
        if headers::ask_for_websocket(&head.headers) {
            return Err(Failure::WebSocket);
        }
        headers::for_provider(&mut head.headers);
        head.headers.insert(HOST, client.upstream.host());
        head.version = http::Version::HTTP_11;

        let lease = self.budget.lease(EXCHANGE_BYTES)?;
        let outgoing = self.prepare(provider, purpose, caller, head, body).await?;
        let mut call = outgoing.call;
        let sent = self.send(client, outgoing.head, outgoing.payload, outgoing.unchanged);
        let sent = sent.await;
        if let (Err(failure), Some(call)) = (&sent, &mut call) {
            call.fail(failure).await;
        }
        let (response, hides_usage) = sent?;
        let (mut head, relay) = response.into_parts();
        headers::for_client(&mut head.headers);
        head.version = http::Version::HTTP_11;
        // A provider that knows the length has finished, even if it was asked for a stream.
        let is_whole = head.headers.contains_key(CONTENT_LENGTH);
        if let Some(call) = &mut call {
            call.answered(&mut head, hides_usage);
        }
        let body = relay.into_body(call, is_whole, lease).await?;
        Ok(Response::from_parts(head, body))
    }

    async fn prepare(
        &self,
        provider: Provider,
        purpose: Purpose,
        caller: Caller,
        mut head: Parts,
        body: ClientBody,
    ) -> Result<Outgoing, Failure> {
        let open = |endpoint, members| {
            OpenCall::new(self.recorder.clone(), provider, endpoint, caller, members)
        };
        let mut unchanged = None;
        let (payload, call) = match purpose {
            Purpose::Other(kind) => {
                self.recorder.monitor.passed(provider.name(), kind);
                (body.pass_on(&self.budget, MAX_UPLOAD_BYTES).await?, None)
            }
            Purpose::FollowUp(api, response_id) => {
                headers::narrow_accept_encoding(&mut head.headers, true);
                let query = head.uri.query().unwrap_or_default();
                let endpoint = Endpoint {
                    api,
                    model: None,
                    streams: query.contains("stream=true"),
                    takes_form: false,
                };
                let call = open(&endpoint, &Members::default()).following_up(response_id);
                (
                    body.pass_on(&self.budget, MAX_UPLOAD_BYTES).await?,
                    Some(call),
                )
            }
            // A provider may take a larger file than we hold, and its answer still has the usage.
            Purpose::Call(endpoint) if endpoint.takes_form && body.announced() > MAX_CALL_BYTES => {
                let payload = body.pass_on(&self.budget, MAX_UPLOAD_BYTES).await?;
                self.recorder.monitor.unread(provider.name(), "request");
                headers::narrow_accept_encoding(&mut head.headers, true);
                (payload, Some(open(&endpoint, &Members::default())))
            }
            Purpose::Call(endpoint) => {
                let must_ask = endpoint.api == Api::OpenAiChat;
                let form = endpoint.takes_form.then(|| Form::of(&head.headers));
                let received = self
                    .intake
                    .receive(&head.headers, form.flatten(), body, must_ask);
                let received = received.await?;
                if !received.members.is_read {
                    self.recorder.monitor.unread(provider.name(), "request");
                }
                headers::narrow_accept_encoding(&mut head.headers, true);
                let mut body = received.body;
                if let Some(changed) = received.asking_for_usage {
                    unchanged = Some(Box::new((head.clone(), body)));
                    body = changed;
                    // A chunk cannot be taken out of a compressed stream.
                    headers::narrow_accept_encoding(&mut head.headers, false);
                    head.headers.remove(CONTENT_ENCODING);
                    head.headers.remove(CONTENT_LENGTH);
                }
                (
                    Payload::Held(body),
                    Some(open(&endpoint, &received.members)),
                )
            }
        };
        Ok(Outgoing {
            head,
            payload,
            call,
            unchanged,
        })
    }

    /// Gives the response, and whether it has usage that the client did not ask for.
    async fn send(
        &self,
        client: &Arc<Client>,
        mut head: Parts,
        mut payload: Payload,
        mut unchanged: Option<Box<(Parts, Held)>>,
    ) -> Result<(Response<Relay>, bool), Failure> {
        loop {
            let response = client.send(head, payload).await?;
            let monitor = self.recorder.monitor.clone();
            let mut response = response.map(|body| Relay::new(body, self.patience, monitor));
            let Some(as_written) = unchanged.take() else {
                return Ok((response, false));
            };
            if !may_refuse_our_change(&mut response).await {
                return Ok((response, true));
            }
            (head, payload) = (as_written.0, Payload::Held(as_written.1));
        }
    }
}
