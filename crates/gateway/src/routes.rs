//! Which route a request is for, and whether it may have it.

use std::sync::Arc;
use std::time::Duration;

use http::header::ORIGIN;
use http::{Method, Request, Response};
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;

use crate::api::{Agents, Calls, Conversations, Query, ReadApi};
use crate::body::{self, Body, ClientBody};
use crate::failure::Failure;
use crate::ledgers::Ledgers;
use crate::limits::MAX_EVENTS_BYTES;
use crate::memory::Budget;
use crate::monitor::Monitor;
use crate::proxy::Proxy;
use crate::recorder::Recorder;
use crate::{AccessKey, Config, Provider, StartError};

#[derive(Debug)]
pub struct Routes {
    pub client_timeout: Duration,
    pub monitor: Arc<Monitor>,
    pub budget: Arc<Budget>,
    pub proxy: Proxy,
    api_key: AccessKey,
    proxy_key: Option<AccessKey>,
    api: ReadApi,
    recorder: Arc<Recorder>,
}

/// The gateway's own routes.
enum Route<'a> {
    Health,
    KeySet,
    Agents,
    Conversations,
    Checkpoints { agent: Option<&'a str> },
    Bundle { conversation: &'a str },
    Events,
    Metrics,
    Description,
}

impl<'a> Route<'a> {
    fn of(path: &'a str) -> Option<Self> {
        let between = |before, after| path.strip_prefix(before)?.strip_suffix(after);
        match path {
            "/health" => Some(Self::Health),
            "/v1/.well-known/jwks.json" => Some(Self::KeySet),
            "/v1/agents" => Some(Self::Agents),
            "/v1/conversations" => Some(Self::Conversations),
            "/v1/checkpoints" => Some(Self::Checkpoints { agent: None }),
            "/v1/events" => Some(Self::Events),
            "/metrics" => Some(Self::Metrics),
            "/openapi.json" => Some(Self::Description),
            _ => between("/v1/agents/", "/checkpoints")
                .map(|agent| Self::Checkpoints { agent: Some(agent) })
                .or_else(|| {
                    between("/v1/conversations/", "/bundle")
                        .map(|conversation| Self::Bundle { conversation })
                }),
        }
    }
}

impl Routes {
    pub fn new(config: Config) -> Result<Self, StartError> {
        let monitor = Arc::new(Monitor::new(config.log));
        let (ledgers, budget) = (
            Ledgers::open(&config, monitor.clone())?,
            Budget::new(config.memory),
        );
        let recorder = Recorder::start(ledgers.clone(), monitor.clone());
        let recorder = Arc::new(recorder.map_err(StartError::Thread)?);
        let proxy = Proxy::new(&config, recorder.clone(), budget.clone())?;
        let api = ReadApi::new(ledgers, config.keyring, monitor.clone());
        Ok(Self {
            client_timeout: config.timeouts.client,
            monitor,
            budget,
            api_key: config.api_key,
            proxy_key: config.proxy_key,
            api,
            recorder,
            proxy,
        })
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response<Body> {
        self.route(request).await.unwrap_or_else(|failure| {
            self.monitor.failed(&failure);
            failure.response()
        })
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response<Body>, Failure> {
        let (head, body) = request.into_parts();
        let (uri, body) = (head.uri.clone(), ClientBody::new(body, self.client_timeout));
        let path = uri.path().strip_prefix('/').ok_or(Failure::NoRoute)?;
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        if let Some(provider) = Provider::named(first) {
            return match &self.proxy_key {
                Some(key) if !key.is_in(&head.headers) => Err(Failure::NeedsProxyKey),
                // Any site that the user visits can post to loopback, and would add checkpoints.
                None if head.headers.contains_key(ORIGIN) => Err(Failure::FromWebPage),
                _ => self.proxy.forward(provider, rest, head, body).await,
            };
        }

        let path = percent_decode_str(uri.path()).decode_utf8_lossy();
        let route = Route::of(&path).ok_or(Failure::NoRoute)?;
        let is_open = matches!(route, Route::Health | Route::KeySet);
        if !is_open
            && !self.api_key.is_in(&head.headers)
            && !self.api_key.is_bearer_in(&head.headers)
        {
            return Err(Failure::NeedsApiKey);
        }
        match (&route, head.method) {
            (Route::Events, Method::POST) => {}
            (Route::Events, _) => return Err(Failure::WrongMethod("POST")),
            (_, Method::GET | Method::HEAD) => {}
            _ => return Err(Failure::WrongMethod("GET, HEAD")),
        }

        let query = || Query::parse(uri.query().unwrap_or_default());
        Ok(match route {
            Route::Health if !self.recorder.is_healthy() => return Err(Failure::LedgerUnavailable),
            Route::Health => self
                .api
                .check()
                .await
                .map(|()| body::json(r#"{"status":"ok"}"#))?,
            Route::KeySet => body::json(self.api.key_set()?),
            Route::Agents => body::json(self.api.list(Agents::new(query())?).await?),
            Route::Conversations => body::json(self.api.list(Conversations::new(query())?).await?),
            Route::Checkpoints { agent } => {
                body::json(self.api.list(Calls::new(agent, query())?).await?)
            }
            Route::Bundle { conversation } => body::json(self.api.bundle(conversation).await?),
            Route::Events => {
                let events = body.hold(&self.budget, MAX_EVENTS_BYTES, |_| ()).await?;
                body::json(self.api.store_events(events, &self.budget).await?)
            }
            Route::Metrics => body::typed(
                "text/plain; version=0.0.4; charset=utf-8",
                self.monitor.metrics(self.budget.used()),
            ),
            Route::Description => body::json(include_str!("../openapi.json")),
        })
    }
}
