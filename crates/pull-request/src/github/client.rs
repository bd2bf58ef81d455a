//! Requests to GitHub's REST API: authentication, paging, rate limits and retries.

use std::ops::ControlFlow;
use std::time::Duration;
use std::{fmt, thread};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderValue, Method, Request, Response, Uri};

use super::Error;

const ATTEMPTS: u32 = 4;
const TIMEOUT: Duration = Duration::from_secs(30);
/// A job that would have to wait longer is better run again later.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const MAX_PAGES: u32 = 100;
/// A page of a hundred comments of the largest size fits.
const MAX_REPLY_BYTES: u64 = 32 << 20;

/// A connection to one repository on GitHub.
pub struct Client {
    agent: Agent,
    api_url: String,
    pub(super) repository_path: String,
    authorization: HeaderValue,
    pub(super) sleep: Box<dyn Fn(Duration)>,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Client({}{})", self.api_url, self.repository_path)
    }
}

impl Client {
    /// A client for the repository `owner/name` on the API at `api_url`.
    pub fn new(api_url: &str, repository: &str, token: &str) -> Result<Self, Error> {
        let url: Uri = api_url.parse().map_err(|_| Error::BadApiUrl)?;
        let agent = conduct_https::client(&url, TIMEOUT).map_err(|_| Error::BadApiUrl)?;
        match repository.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => {}
            _ => return Err(Error::BadRepository),
        }
        let authorization = format!("Bearer {}", token.trim()).try_into();
        Ok(Self {
            agent,
            api_url: api_url.trim_end_matches('/').to_owned(),
            repository_path: format!("/repos/{repository}"),
            authorization: authorization.map_err(|_| Error::BadToken)?,
            sleep: Box::new(thread::sleep),
        })
    }

    /// Replaces the function that waits between attempts.
    #[must_use]
    pub fn with_sleep(mut self, sleep: impl Fn(Duration) + 'static) -> Self {
        self.sleep = Box::new(sleep);
        self
    }

    /// Runs `attempt` again, after a growing pause, while it fails in a way that may pass.
    pub(super) fn retrying<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        for failures in 0..ATTEMPTS - 1 {
            match attempt() {
                Err(error) if error.is_transient() => {
                    (self.sleep)(Duration::from_secs(1 << failures));
                }
                settled => return settled,
            }
        }
        attempt().map_err(|error| {
            if error.is_transient() {
                Error::KeptFailing(Box::new(error))
            } else {
                error
            }
        })
    }

    /// Sends a request that takes effect at most once, and decodes the answer.
    pub(super) fn call<T: DeserializeOwned>(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, Error> {
        decode(method, path, &self.send(method, path, body)?)
    }

    /// Shows `visit` each item of a paged list, until it breaks. `path` ends in `?` or `&`.
    pub(super) fn visit_list<T: DeserializeOwned, B>(
        &self,
        path: &str,
        mut visit: impl FnMut(T) -> ControlFlow<B>,
    ) -> Result<Option<B>, Error> {
        for page in 1..=MAX_PAGES {
            // The link itself is not followed, so that the token goes to no other address.
            let path = format!("{path}per_page=100&page={page}");
            let reply = self.retrying(|| self.send(&Method::GET, &path, None))?;
            let items: Vec<T> = decode(&Method::GET, &path, &reply)?;
            let found = items.into_iter().try_for_each(&mut visit).break_value();
            let has_next = header(&reply, "link").is_some_and(|link| link.contains("rel=\"next\""));
            if found.is_some() || !has_next {
                return Ok(found);
            }
        }
        let request = format!("GET {path}");
        Err(Error::Unexpected { request })
    }

    /// Sends a request, again after each wait that a rate limit asks for.
    fn send(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Reply, Error> {
        let request = format!("{method} {path}");
        let mut refusals = 0;
        loop {
            let reply = match self.exchange(method, path, body) {
                Ok(reply) if reply.status().is_success() => return Ok(reply),
                Ok(reply) => reply,
                Err(error) => {
                    let source = Box::new(error);
                    return Err(Error::Unreachable { request, source });
                }
            };
            let message = explanation(&reply);
            let Some(wait) = rate_limit_wait(&reply, &message, refusals) else {
                return Err(Error::Refused {
                    request,
                    status: reply.status().as_u16(),
                    message,
                });
            };
            refusals += 1;
            if refusals == ATTEMPTS || wait > LONGEST_WAIT {
                return Err(Error::RateLimited { request, wait });
            }
            (self.sleep)(wait);
        }
    }

    fn exchange(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.api_url))
            .header("accept", "application/vnd.github+json")
            .header("authorization", &self.authorization)
            .header("x-github-api-version", "2022-11-28");
        let response = if let Some(body) = body {
            let request = request.header("content-type", "application/json");
            self.agent.run(request.body(body.to_string())?)
        } else {
            self.agent.run(request.body(())?)
        };
        let (head, body) = response?.into_parts();
        let body = body.into_with_config().limit(MAX_REPLY_BYTES);
        Ok(Response::from_parts(head, body.read_to_vec()?))
    }
}

type Reply = Response<Vec<u8>>;

fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    !matches!(text, "" | "." | "..") && text.chars().all(is_allowed)
}

fn header<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn decode<T: DeserializeOwned>(method: &Method, path: &str, reply: &Reply) -> Result<T, Error> {
    serde_json::from_slice(reply.body()).map_err(|_| Error::Unexpected {
        request: format!("{method} {path}"),
    })
}

/// What an error's body says, with the details that a 422 adds.
fn explanation(reply: &Reply) -> String {
    #[derive(Deserialize)]
    struct ErrorBody {
        message: String,
        errors: Option<Value>,
    }
    let Ok(ErrorBody { message, errors }) = serde_json::from_slice(reply.body()) else {
        let reason = reply.status().canonical_reason();
        return reason.unwrap_or("no reason given").to_owned();
    };
    match errors {
        Some(errors) => format!("{message} {errors}"),
        None => message,
    }
}

/// How long to wait, if the reply is a rate limit's. A 403 may also be a plain refusal.
fn rate_limit_wait(reply: &Reply, message: &str, earlier_refusals: u32) -> Option<Duration> {
    let status = reply.status().as_u16();
    if !matches!(status, 403 | 429) {
        return None;
    }
    let number = |name| header(reply, name)?.parse::<u64>().ok();
    let until_reset = || {
        number("x-ratelimit-remaining").filter(|&remaining| remaining == 0)?;
        let now = Timestamp::now().as_second().unsigned_abs();
        Some(number("x-ratelimit-reset")?.saturating_sub(now).max(1))
    };
    let back_off = || {
        let is_limit = status == 429 || message.to_ascii_lowercase().contains("rate limit");
        is_limit.then_some(60 << earlier_refusals)
    };
    let seconds = number("retry-after").or_else(until_reset).or_else(back_off);
    seconds.map(Duration::from_secs)
}
