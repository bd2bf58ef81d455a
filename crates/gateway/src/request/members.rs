//! What a model call's request body says.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::form::Form;
use crate::held::Held;
use crate::skim::{Picked, Skimmer, Want};

#[derive(Clone, Copy, Debug)]
enum RequestField {
    Model,
    /// What Gemini's Interactions API takes in place of a model.
    Agent,
    Stream,
    StreamOptions,
    UserId,
}

static WANT: Want<RequestField> = Want::Members(&[
    ("model", Want::Whole(RequestField::Model)),
    ("agent", Want::Whole(RequestField::Agent)),
    ("stream", Want::Whole(RequestField::Stream)),
    ("stream_options", Want::Whole(RequestField::StreamOptions)),
    (
        "metadata",
        Want::Members(&[("user_id", Want::Whole(RequestField::UserId))]),
    ),
]);

/// Reads a request as it arrives.
#[derive(Debug)]
pub struct MemberReader {
    skimmer: Skimmer<RequestField>,
    form: Option<Form>,
    pub members: Members,
}

/// The members of a request that matter. What is no JSON object or form has none.
#[derive(Debug, Default)]
pub struct Members {
    /// Whether the body was seen to be one of those.
    pub is_read: bool,
    pub model: Option<String>,
    pub streams: bool,
    pub session_id: Option<String>,
    stream_options: Option<(Vec<u8>, Range<usize>)>,
}

impl MemberReader {
    pub fn new(form: Option<Form>) -> Self {
        Self {
            skimmer: Skimmer::new(&WANT),
            form,
            members: Members::default(),
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        let members = &mut self.members;
        if let Some(form) = &mut self.form {
            members.is_read |= form.push(chunk, |name, value| match name {
                "model" => members.model = Some(value.to_owned()),
                "stream" => members.streams = value.eq_ignore_ascii_case("true"),
                _ => {}
            });
            return;
        }
        members.is_read |= self.skimmer.push(chunk, |Picked { field, json, place }| {
            let text = || serde_json::from_slice::<String>(json).ok();
            match field {
                RequestField::Model => members.model = text().or(members.model.take()),
                RequestField::Agent => members.model = members.model.take().or_else(text),
                RequestField::Stream => members.streams = json == b"true",
                RequestField::StreamOptions => members.stream_options = Some((json.into(), place)),
                RequestField::UserId => members.session_id = text().as_deref().and_then(session_in),
            }
        });
    }
}

/// Claude Code writes `user_id` as a JSON object in a string, or as `user_…_session_<id>`. The rest
/// of that string identifies a person, and is dropped.
fn session_in(user_id: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct UserId {
        session_id: String,
    }

    let session = match serde_json::from_str::<UserId>(user_id) {
        Ok(object) => object.session_id,
        Err(_) => (user_id.strip_prefix("user_")?.rsplit_once("_session_")?.1).to_owned(),
    };
    Some(session).filter(|id| !id.is_empty())
}

/// A change to a request's text that sets `stream_options.include_usage`.
#[derive(Debug)]
pub enum AskForUsage {
    Replace(Range<usize>, String),
    Append,
}

impl Members {
    /// None if the request is for no stream, asks already, or has options that are no object.
    pub fn ask_for_usage(&self) -> Option<AskForUsage> {
        if !self.streams {
            return None;
        }
        let Some((json, place)) = &self.stream_options else {
            return Some(AskForUsage::Append);
        };
        let options: Option<BTreeMap<String, &RawValue>> = serde_json::from_slice(json).ok()?;
        let mut options = options.unwrap_or_default();
        let before = options.insert("include_usage".to_owned(), RawValue::TRUE);
        if before.is_some_and(|before| before.get() == "true") {
            return None;
        }
        let options = serde_json::to_string(&options).ok()?;
        Some(AskForUsage::Replace(place.clone(), options))
    }
}

impl AskForUsage {
    /// The changed request. Every other byte of `plain` stays as it is.
    pub fn apply(self, plain: &Held) -> Option<Held> {
        let (place, text) = match self {
            Self::Replace(place, options) => (place, options),
            Self::Append => {
                let backwards = plain.pieces().rev().flat_map(|piece| piece.iter().rev());
                // Further back than this, the search would hold up other calls.
                let mut last = backwards.zip((0..plain.len()).rev()).take(1 << 16);
                let (&bracket, end) = last.find(|(byte, _)| !byte.is_ascii_whitespace())?;
                let member = r#","stream_options":{"include_usage":true}"#;
                (bracket == b'}').then(|| (end..end, member.to_owned()))?
            }
        };
        Some(plain.with(place, text))
    }
}
