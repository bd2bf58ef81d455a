//! What GitHub Actions hands to a job: its event, its token and its summary file.

use std::env;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use conduct_pull_request::github::{Client, Forbidden, MergeGroup, Post, Pull};

use crate::{input, output};

const PUBLIC_API: &str = "https://api.github.com";

/// A variable of the job, unless it is empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The pull request that the workflow runs for, if there is one.
pub fn event() -> Result<Option<Pull>> {
    Ok(Pull::from_event(&event_text()?)?)
}

/// The merge queue's group that the workflow runs for, if there is one.
pub fn merge_group() -> Result<Option<MergeGroup>> {
    Ok(MergeGroup::from_event(&event_text()?)?)
}

fn event_text() -> Result<String> {
    match variable("GITHUB_EVENT_PATH") {
        Some(path) => input::read_text(Path::new(&path), input::MAX_BYTES),
        None => Ok("{}".into()),
    }
}

/// A client, if there is a token.
pub fn client() -> Result<Option<Client>> {
    let Some(token) = variable("GITHUB_TOKEN").or_else(|| variable("GH_TOKEN")) else {
        output::note("GITHUB_TOKEN is not set, so nothing is posted");
        return Ok(None);
    };
    let repository = variable("GITHUB_REPOSITORY").unwrap_or_default();
    let api_url = variable("GITHUB_API_URL");
    let api_url = api_url.as_deref().unwrap_or(PUBLIC_API);
    Ok(Some(Client::new(api_url, &repository, &token)?))
}

/// Adds to the job's summary, which needs no token.
pub fn summarize(markdown: &str) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else {
        return Ok(());
    };
    let file = OpenOptions::new().append(true).create(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{markdown}"))
        .with_context(|| format!("cannot write the job summary to {path}"))
}

/// Says what the token could not post.
pub fn note_forbidden(forbidden: Forbidden, post: &Post) {
    let parts = [
        (forbidden.check, "the check", "checks"),
        (forbidden.comment, "the comment", "pull-requests"),
    ];
    for (_, part, permission) in parts.into_iter().filter(|part| part.0) {
        output::note(format_args!(
            "{}: {part} was not posted, since the token is read-only (as on a fork) or lacks \
             `{permission}: write`; the job summary and the exit status have the result",
            post.name
        ));
    }
}
