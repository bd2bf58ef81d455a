//! Posting a check run and keeping the comment up to date.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use conduct_git::ObjectId;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use ureq::http::Method;

use super::comment::{self, CommentPart};
use super::{Client, Error};
use crate::Conclusion;

/// The most bytes in a check's summary.
pub(crate) const MAX_SUMMARY_BYTES: usize = 65_535;
/// Whom a workflow's own token writes as.
const ACTIONS_LOGIN: &str = "github-actions[bot]";
/// What GitHub asks for between the writes of a long series.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);

/// A finished check, and what the comment says about it.
#[derive(Clone, Debug)]
pub struct Post {
    /// The check's name.
    pub name: String,
    /// The commit that it is on.
    pub commit: ObjectId,
    /// Its conclusion.
    pub conclusion: Conclusion,
    /// One line of plain text.
    pub title: String,
    /// Markdown of at most 65,535 bytes.
    pub summary: String,
    /// A few lines of Markdown for the comment.
    pub comment: String,
}

/// What the token was not allowed to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forbidden {
    /// It lacks `checks: write`.
    pub check: bool,
    /// It lacks `pull-requests: write`, or the conversation is locked.
    pub comment: bool,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    user: Option<User>,
    #[serde(default)]
    body: String,
}

impl Client {
    /// Posts the record check, and writes or updates the comment on pull request `number`, if any.
    pub fn post_record(
        &self,
        post: &Post,
        number: impl Into<Option<u64>>,
    ) -> Result<Forbidden, Error> {
        self.post(post, number.into(), CommentPart::Record(&post.comment))
    }

    /// Posts the outcome check, and adds it to the comment if pull request `number` has one.
    pub fn post_outcome(&self, post: &Post, number: Option<u64>) -> Result<Forbidden, Error> {
        self.post(post, number, CommentPart::Outcome(&post.comment))
    }

    /// Waits long enough that a series of posts, two writes each, stays under the rate limit.
    pub fn pause_between_posts(&self) {
        (self.sleep)(2 * WRITE_INTERVAL);
    }

    fn post(
        &self,
        post: &Post,
        number: Option<u64>,
        part: CommentPart<'_>,
    ) -> Result<Forbidden, Error> {
        let app = unless_forbidden(self.create_check_run(post))?;
        let mut forbidden = Forbidden {
            check: app.is_none(),
            comment: false,
        };
        if let Some(number) = number {
            let login = match app.flatten() {
                Some(slug) => format!("{slug}[bot]"),
                None => self.login()?,
            };
            forbidden.comment = unless_forbidden(self.comment(number, &login, part))?.is_none();
        }
        Ok(forbidden)
    }

    /// Gives the slug of the App that the token belongs to, which it has no other way to ask for.
    fn create_check_run(&self, post: &Post) -> Result<Option<String>, Error> {
        #[derive(Deserialize)]
        struct CheckRun {
            app: Option<App>,
        }
        #[derive(Deserialize)]
        struct App {
            slug: Option<String>,
        }

        let path = format!("{}/check-runs", self.repository_path);
        let body = json!({
            "name": post.name,
            "head_sha": post.commit.as_str(),
            "status": "completed",
            "conclusion": post.conclusion.as_str(),
            "output": { "title": post.title, "summary": post.summary },
        });
        // A repeat is harmless: of the runs with one name, GitHub shows the latest.
        let run: CheckRun = self.retrying(|| self.call(&Method::POST, &path, Some(&body)))?;
        Ok(run.app.and_then(|app| app.slug))
    }

    fn login(&self) -> Result<String, Error> {
        match self.retrying(|| self.call(&Method::GET, "/user", None)) {
            Ok(User { login }) => Ok(login),
            // Only a person's token may ask.
            Err(error) if error.is_out_of_sight() => Ok(ACTIONS_LOGIN.to_owned()),
            Err(error) => Err(error),
        }
    }

    fn comment(&self, number: u64, login: &str, part: CommentPart<'_>) -> Result<(), Error> {
        let issues = format!("{}/issues", self.repository_path);
        let comments = format!("{issues}/{number}/comments");
        // Each attempt looks first, since a write that ended in an error may have gone through.
        self.retrying(|| {
            let own = self.own_comment(&comments, login)?;
            let old = own.as_ref().map_or("", |own| &own.body);
            let new = comment::rewrite(old, part);
            let (method, path) = match (&own, part) {
                (Some(_), _) if new == old => return Ok(()),
                (Some(own), _) => (Method::PATCH, format!("{issues}/comments/{}", own.id)),
                (None, CommentPart::Record(_)) => (Method::POST, comments.clone()),
                (None, CommentPart::Outcome(_)) => return Ok(()),
            };
            let IgnoredAny = self.call(&method, &path, Some(&json!({ "body": new })))?;
            Ok(())
        })
    }

    /// Anyone can copy the marker, and a token that writes can edit anyone's comment.
    fn own_comment(&self, comments: &str, login: &str) -> Result<Option<Comment>, Error> {
        self.visit_list(&format!("{comments}?"), |found: Comment| {
            let is_ours = found.user.as_ref().is_some_and(|user| user.login == login);
            if is_ours && comment::is_marked(&found.body) {
                Break(found)
            } else {
                Continue(())
            }
        })
    }
}

fn unless_forbidden<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.is_forbidden() => Ok(None),
        other => other.map(Some),
    }
}
