//! What the imitation holds, and how it answers.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{GitHub, Request};

const MAX_TEXT_BYTES: usize = 65_535;

/// One repository's data, and what has been asked of it.
#[derive(Debug, Default)]
pub struct State {
    /// The comments on every pull request, oldest first.
    pub comments: Vec<Value>,
    /// The bodies of the check runs that were posted.
    pub check_runs: Vec<Value>,
    /// The closed pull requests, last updated first.
    pub pulls: Vec<Value>,
    /// The commits of every pull request.
    pub pull_commits: Vec<Value>,
    /// Whose token it is.
    pub token: Token,
    /// Replies to give instead of the next requests' own; `None` lets one through.
    pub faults: VecDeque<Option<Reply>>,
    /// Every request so far.
    pub requests: Vec<Request>,
}

/// A kind of token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Token {
    /// A workflow's, with write permissions.
    #[default]
    Actions,
    /// A workflow's, on a pull request from a fork.
    ReadOnly,
    /// That of the App with this slug.
    App(&'static str),
    /// That of the person with this login, who cannot post checks.
    Person(&'static str),
}

/// An HTTP reply.
#[derive(Clone, Debug)]
pub struct Reply {
    pub(super) status: u16,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) body: Value,
    takes_effect: bool,
}

impl Reply {
    fn new(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body,
            takes_effect: false,
        }
    }

    /// An error in GitHub's form.
    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message }))
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Makes the request take effect all the same, as behind a gateway that timed out.
    #[must_use]
    pub fn after_taking_effect(mut self) -> Self {
        self.takes_effect = true;
        self
    }
}

impl State {
    /// Adds a comment.
    pub fn add_comment(&mut self, login: &str, body: &str) -> Value {
        let id = self.comments.len() + 1;
        let comment = json!({ "id": id, "user": { "login": login }, "body": body });
        self.comments.push(comment.clone());
        comment
    }

    pub(super) fn answer(&mut self, request: &Request) -> Reply {
        self.requests.push(request.clone());
        let Some(fault) = self.faults.pop_front().flatten() else {
            return self.route(request);
        };
        if fault.takes_effect {
            self.route(request);
        }
        fault
    }

    fn route(&mut self, request: &Request) -> Reply {
        let forbidden = Reply::error(403, "Resource not accessible by integration");
        let slug = match self.token {
            Token::App(slug) => slug,
            _ => "github-actions",
        };
        let texts = [&request.body["body"], &request.body["output"]["summary"]];
        let text = texts.into_iter().find_map(Value::as_str).unwrap_or("");
        let repository = format!("/repos/{}/", GitHub::REPOSITORY);
        let path: Vec<_> = (request.path.trim_start_matches(&repository).split('/')).collect();

        match (request.method.as_str(), &path[..], self.token) {
            ("POST" | "PATCH", _, Token::ReadOnly) | (_, ["check-runs"], Token::Person(_)) => {
                forbidden
            }
            _ if text.len() > MAX_TEXT_BYTES => Reply::error(422, "Validation Failed"),
            ("GET", ["", "user"], Token::Person(login)) => {
                Reply::new(200, json!({ "login": login }))
            }
            ("GET", ["", "user"], _) => forbidden,
            ("POST", ["check-runs"], _) => {
                self.check_runs.push(request.body.clone());
                Reply::new(201, json!({ "app": { "slug": slug } }))
            }
            ("GET", ["issues", _, "comments"], _) => page(&self.comments, request),
            ("POST", ["issues", _, "comments"], Token::Person(login)) => {
                Reply::new(201, self.add_comment(login, text))
            }
            ("POST", ["issues", _, "comments"], _) => {
                Reply::new(201, self.add_comment(&format!("{slug}[bot]"), text))
            }
            // As on GitHub, a token that writes may edit anyone's comment.
            ("PATCH", ["issues", "comments", id], _) => {
                let comment = &mut self.comments[id.parse::<usize>().expect("an id") - 1];
                comment["body"] = text.into();
                Reply::new(200, comment.clone())
            }
            ("GET", ["pulls"] | ["commits", _, "pulls"], _) => page(&self.pulls, request),
            ("GET", ["pulls", _, "commits"], _) => page(&self.pull_commits, request),
            _ => Reply::error(404, "Not Found"),
        }
    }
}

fn page(items: &[Value], request: &Request) -> Reply {
    let number = |name| request.query.get(name)?.parse::<usize>().ok();
    let size = number("per_page").unwrap_or(30).min(100);
    let page = number("page").unwrap_or(1);
    let shown = items.chunks(size).nth(page - 1).unwrap_or_default();
    let reply = Reply::new(200, shown.into());
    if page * size < items.len() {
        let next = format!("{}?per_page={size}&page={}", request.path, page + 1);
        reply.header("link", format!("<{next}>; rel=\"next\""))
    } else {
        reply
    }
}
