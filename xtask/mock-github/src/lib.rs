//! An imitation of GitHub's REST API on a loopback port.
//!
//! When `GITHUB_OPENAPI` names GitHub's API description, as it does in CI, every request and every
//! successful reply is checked against it, and a departure fails the test.
#![allow(clippy::expect_used, clippy::missing_panics_doc)]

mod description;
mod state;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use serde_json::Value;
use tiny_http::{Header, Response, Server};

pub use self::description::{DESCRIPTION, Description};
pub use self::state::{Reply, State, Token};

/// A request as the server saw it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `GET`, `POST` and so on.
    pub method: String,
    /// The path, without the query.
    pub path: String,
    /// The query's parameters.
    pub query: BTreeMap<String, String>,
    /// The JSON body, or null.
    pub body: Value,
}

/// A running server, stopped on drop.
#[allow(missing_debug_implementations)]
pub struct GitHub {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
    /// Ends with what was wrong in the exchanges.
    thread: Option<JoinHandle<Vec<String>>>,
}

impl GitHub {
    /// The one repository that it has.
    pub const REPOSITORY: &str = "example/project";
    /// The one token that it accepts.
    pub const TOKEN: &str = "dummy-token";

    /// Starts a server with no data.
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("a loopback port"));
        let state = Arc::<Mutex<State>>::default();
        let thread = thread::spawn({
            let (server, state) = (server.clone(), state.clone());
            move || {
                let requests = server.incoming_requests();
                requests.filter_map(|it| serve(it, &state).err()).collect()
            }
        });
        Self {
            server,
            state,
            thread: Some(thread),
        }
    }

    /// Its API's address.
    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Its data. No request is answered while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no earlier panic")
    }

    /// Gives a command the variables that Actions would, pointing here.
    pub fn connect<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("GITHUB_API_URL", self.url())
            .env("GITHUB_REPOSITORY", Self::REPOSITORY)
            .env("GITHUB_TOKEN", Self::TOKEN)
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
        if let Some(thread) = self.thread.take().filter(|_| !thread::panicking()) {
            let complaints = thread.join().expect("the server ran to its end");
            assert!(complaints.is_empty(), "{}", complaints.join("\n"));
        }
    }
}

fn serve(mut incoming: tiny_http::Request, state: &Mutex<State>) -> Result<(), String> {
    let url = incoming.url().to_owned();
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let query = query.split('&').filter_map(|pair| pair.split_once('='));
    let request = Request {
        method: incoming.method().to_string(),
        path: path.to_owned(),
        query: query.map(|(k, v)| (k.into(), v.into())).collect(),
        body: serde_json::from_reader(incoming.as_reader()).unwrap_or_default(),
    };
    let header = |name| {
        let found = incoming.headers().iter().find(|it| it.field.equiv(name));
        found.map(|header| header.value.to_string())
    };
    let reply = if header("authorization") != Some(format!("Bearer {}", GitHub::TOKEN)) {
        Reply::error(401, "Bad credentials")
    } else if header("user-agent").is_none() {
        Reply::error(403, "A User-Agent header is required")
    } else {
        state.lock().expect("no earlier panic").answer(&request)
    };

    let mut response = Response::from_string(reply.body.to_string()).with_status_code(reply.status);
    for (name, value) in &reply.headers {
        response.add_header(Header::from_bytes(*name, &**value).expect("an ASCII header"));
    }
    incoming.respond(response).expect("the client waits");

    let Some(description) = &*DESCRIPTION else {
        return Ok(());
    };
    let mut verdict = description.check_request(&request);
    if reply.status < 300 {
        verdict =
            verdict.and_then(|()| description.check_reply(&request, reply.status, &reply.body));
    }
    verdict.map_err(|fault| format!("{} {url}: {fault}", request.method))
}
