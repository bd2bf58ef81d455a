use std::io::Write;
use std::net::SocketAddr;
use std::sync::{Arc, Barrier};

use conduct_gateway::{Config, Gateway, StartError, Timeouts};
use conduct_keyring::Keyring;
use conduct_test_support::Sandbox;
use conduct_test_support::loopback::{Call, Provider, Reply};
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

pub const API_KEY: &str = "api-key-of-the-tests";
pub const EVENTS: (&str, &str) = ("content-type", "text/event-stream");
pub const JSON: (&str, &str) = ("content-type", "application/json");

/// A gateway with its own ledger and keys, in front of one provider.
pub struct Served {
    // Dropped first, since it holds the ledger.
    _runtime: Runtime,
    pub address: SocketAddr,
    pub provider: Provider,
    pub sandbox: Sandbox,
}

impl Served {
    pub fn new(provider: Provider) -> Self {
        Self::with(provider, |_| {}).unwrap()
    }

    pub fn with(provider: Provider, adjust: impl FnOnce(&mut Config)) -> Result<Self, StartError> {
        let sandbox = Sandbox::new();
        let mut config = Config {
            listen: "127.0.0.1:0".parse().unwrap(),
            behind_tls: false,
            api_key: API_KEY.parse().unwrap(),
            proxy_key: None,
            upstreams: provider
                .upstreams()
                .map(|text| text.parse().unwrap())
                .into(),
            extra_roots: None,
            https_proxy: String::new(),
            no_proxy: String::new(),
            memory: conduct_gateway::DEFAULT_MEMORY,
            timeouts: Timeouts::default(),
            ledger: sandbox.path("ledger.sqlite").into(),
            prices: conduct_events::Prices::default(),
            keyring: Keyring::at(sandbox.path("keys")),
            log: |_| {},
        };
        adjust(&mut config);
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let gateway = runtime.block_on(async { Gateway::bind(config) })?;
        let address = gateway.address();
        runtime.spawn(gateway.serve(std::future::pending()));
        Ok(Self {
            _runtime: runtime,
            address,
            provider,
            sandbox,
        })
    }

    #[track_caller]
    pub fn send(&self, call: &Call) -> Reply {
        call.send(self.address)
    }

    #[track_caller]
    pub fn with_key(&self, call: Call) -> Reply {
        self.send(&call.header("x-mnemom-api-key", API_KEY))
    }

    /// The default agent's checkpoints, newest first.
    #[track_caller]
    pub fn checkpoints(&self) -> Vec<Value> {
        let page = self.with_key(Call::get("/v1/agents/default/checkpoints?limit=1000"));
        page.json(200)["checkpoints"].as_array().unwrap().clone()
    }

    /// The newest checkpoint, which must be stored already.
    #[track_caller]
    pub fn newest(&self) -> Value {
        self.checkpoints().into_iter().next().expect("a checkpoint")
    }

    pub fn metrics(&self) -> String {
        self.with_key(Call::get("/metrics")).text(200)
    }

    /// Makes every write of a call fail, or succeed again.
    pub fn break_ledger(&self, broken: bool) {
        let sql = if broken {
            "CREATE TRIGGER broken BEFORE INSERT ON conduct_calls BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        } else {
            "DROP TRIGGER broken"
        };
        self.ledger().execute_batch(sql).unwrap();
    }

    pub fn ledger(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.sandbox.path("ledger.sqlite")).unwrap()
    }
}

pub fn messages(stream: bool) -> Call {
    Call::post(
        "/anthropic/v1/messages",
        &json!({"model": "claude-sonnet-4-6", "stream": stream}),
    )
}

pub fn chat(stream: bool) -> Call {
    Call::post(
        "/openai/v1/chat/completions",
        &json!({"model": "gpt-5", "stream": stream}),
    )
}

pub fn responses(stream: bool) -> Call {
    Call::post(
        "/openai/v1/responses",
        &json!({"model": "gpt-5", "stream": stream}),
    )
}

pub fn gemini(action: &str) -> Call {
    Call::post(
        &format!("/gemini/v1beta/models/gemini-2.5-flash:{action}"),
        &json!({}),
    )
}

/// A call in each form that is recorded, with its `substrate_id`.
pub fn every_call() -> Vec<(Call, &'static str)> {
    let mut calls = Vec::new();
    for stream in [false, true] {
        calls.push((messages(stream), "anthropic:claude-sonnet-4-6"));
        calls.push((chat(stream), "openai:gpt-5"));
        calls.push((responses(stream), "openai:gpt-5"));
    }
    for action in [
        "generateContent",
        "streamGenerateContent?alt=sse",
        "streamGenerateContent",
    ] {
        calls.push((gemini(action), "gemini:gemini-2.5-flash"));
    }
    calls
}

/// The usage of a checkpoint for the loopback provider's answer, with this much output.
pub fn usage(output: u64) -> Value {
    json!({"input": 100, "cache_read": 30, "cache_write_5m": 0, "cache_write_1h": 0, "output": output})
}

/// The same meeting point for the provider and for the test.
pub fn meeting() -> (Arc<Barrier>, Arc<Barrier>) {
    let barrier = Arc::new(Barrier::new(2));
    (barrier.clone(), barrier)
}

/// What arrives before the response breaks off, as it must.
#[track_caller]
pub fn until_cut_off(reply: &mut Reply) -> String {
    let mut bytes = Vec::new();
    while let Ok(chunk) = reply.chunk() {
        bytes.extend(chunk.expect("the response ended as if it were whole"));
    }
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
pub fn assert_error(reply: Reply, status: u16, code: &str) -> String {
    assert_eq!(
        (reply.status, reply.head.header("x-mnemom-error")),
        (status, Some(code))
    );
    reply.json(status)["error"]["message"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// The stored call, when the provider answers `call` with `body` and no content type.
pub fn stored(call: &Call, body: impl Into<Vec<u8>>) -> Value {
    let body = body.into();
    let expected = body.clone();
    let served = Served::new(Provider::start(move |_, out| {
        out.begin(200, &[])?;
        body.chunks(7).try_for_each(|piece| out.chunk(piece))?;
        out.end()
    }));
    assert!(served.send(call).rest().unwrap() == expected, "{call:?}");
    served.newest()
}

pub fn counts(stored: &Value) -> [u64; 5] {
    let kinds = [
        "input",
        "cache_read",
        "cache_write_5m",
        "cache_write_1h",
        "output",
    ];
    kinds.map(|kind| stored["usage"][kind].as_u64().unwrap())
}

pub fn events(events: &[Value]) -> String {
    let events = events.iter().map(|event| format!("data: {event}\n\n"));
    events.collect::<Vec<_>>().concat()
}

pub fn post(path: &str, model: &str) -> Call {
    Call::post(path, &json!({"model": model}))
}

pub fn gzipped(text: &str) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    gzip.finish().unwrap()
}
