//! Forwarding a request to its provider.

mod call;
mod caller;
mod client;
mod endpoint;
mod headers;
mod relay;
mod request;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use conduct_ledger::Ledger;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http::request::Parts;
use http::{Request, Response};

use self::call::OpenCall;
use self::caller::Caller;
use self::client::Client;
use self::endpoint::Endpoint;
use self::relay::Relay;
use self::request::Members;
use crate::body::{self, Body, ClientBody};
use crate::failure::Failure;
use crate::limits::{MAX_CALL_BYTES, MAX_UPLOAD_BYTES};
use crate::monitor::Monitor;
use crate::recorder::Recorder;
use crate::{Config, Provider, StartError, Upstream};

#[derive(Debug)]
pub struct Proxy {
    upstreams: Vec<Upstream>,
    client: Client,
    patience: Duration,
    recorder: Recorder,
    monitor: Arc<Monitor>,
}

impl Proxy {
    pub fn new(config: &Config, ledger: Ledger, monitor: Arc<Monitor>) -> Result<Self, StartError> {
        Ok(Self {
            upstreams: config.upstreams.clone(),
            client: Client::new(config.extra_roots.as_deref(), config.timeouts.provider)?,
            patience: config.timeouts.provider,
            recorder: Recorder::start(ledger, monitor.clone()).map_err(StartError::Thread)?,
            monitor,
        })
    }

    /// Answers a request whose path is `/<provider>/<path>`.
    pub async fn forward(
        self: &Arc<Self>,
        provider: Provider,
        path: &str,
        mut head: Parts,
        body: ClientBody,
    ) -> Result<Response<Body>, Failure> {
        let upstream = self
            .upstreams
            .iter()
            .find(|upstream| upstream.provider() == provider)
            .ok_or(Failure::NoRoute)?;
        let uri = upstream.uri(path, head.uri.query());
        head.uri = uri.map_err(|_| Failure::InvalidPath)?;
        let caller = Caller::from_headers(&head.headers)?;
        let endpoint = Endpoint::of(provider, &head.method, path)?;
        if headers::ask_for_websocket(&head.headers) {
            return Err(Failure::WebSocket);
        }
        headers::for_provider(&mut head.headers);
        head.version = http::Version::HTTP_11;

        let (body, call) = if let Some(endpoint) = endpoint {
            let body = body.read(MAX_CALL_BYTES).await?;
            let (body, call) = self.open(provider, endpoint, caller, &mut head, body)?;
            (body, Some(call))
        } else {
            (body.pass_on(MAX_UPLOAD_BYTES)?, None)
        };
        self.exchange(upstream, Request::from_parts(head, body), call)
            .await
    }

    /// Reads a model call, and gives the body to forward.
    fn open(
        self: &Arc<Self>,
        provider: Provider,
        endpoint: Endpoint,
        caller: Caller,
        head: &mut Parts,
        body: Bytes,
    ) -> Result<(Body, OpenCall), Failure> {
        let plain = request::decoded(&head.headers, &body)?;
        let members = Members::of(&plain);
        let mut call = OpenCall::new(self.clone(), provider, endpoint, caller, &members);
        let rewritten = call.ask_for_usage(&members);
        // A chunk cannot be taken out of a compressed stream.
        headers::narrow_accept_encoding(&mut head.headers, rewritten.is_none());
        if rewritten.is_some() {
            head.headers.remove(CONTENT_ENCODING);
            head.headers.remove(CONTENT_LENGTH);
        }
        Ok((body::whole(rewritten.map_or(body, Bytes::from)), call))
    }

    async fn exchange(
        &self,
        upstream: &Upstream,
        request: Request<Body>,
        mut call: Option<OpenCall>,
    ) -> Result<Response<Body>, Failure> {
        let response = self.client.send(upstream, request).await;
        if let (Err(failure), Some(call)) = (&response, &mut call) {
            call.fail(failure).await;
        }
        let (mut head, source) = response?.into_parts();
        headers::for_client(&mut head.headers);
        head.version = http::Version::HTTP_11;
        if let Some(call) = &mut call {
            call.answered(&mut head);
        }
        let relay = Relay::new(source, self.patience, call, self.monitor.clone());
        Ok(Response::from_parts(head, relay.into_body().await?))
    }
}
