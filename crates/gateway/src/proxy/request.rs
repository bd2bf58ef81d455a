//! What a model call's request body says.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use http::header::{CONTENT_ENCODING, HeaderMap};
use ruzstd::decoding::StreamingDecoder;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

use crate::failure::Failure;
use crate::limits::MAX_CALL_BYTES;

/// The body without its `Content-Encoding`. One that cannot be decoded comes back empty, and is
/// left for the provider to judge.
pub fn decoded<'a>(headers: &HeaderMap, body: &'a [u8]) -> Result<Cow<'a, [u8]>, Failure> {
    let encoding = headers.get(CONTENT_ENCODING);
    let decoder: Box<dyn Read> = match encoding
        .map(|name| name.as_bytes().to_ascii_lowercase())
        .as_deref()
    {
        Some(b"gzip") => Box::new(MultiGzDecoder::new(body)),
        Some(b"zstd") => match StreamingDecoder::new(body) {
            Ok(decoder) => Box::new(decoder),
            Err(_) => return Ok(Cow::default()),
        },
        _ => return Ok(body.into()),
    };
    let mut plain = Vec::new();
    match decoder.take(MAX_CALL_BYTES + 1).read_to_end(&mut plain) {
        Ok(length) if length as u64 > MAX_CALL_BYTES => Err(Failure::BodyTooLarge(MAX_CALL_BYTES)),
        Ok(_) => Ok(plain.into()),
        Err(_) => Ok(Cow::default()),
    }
}

/// The top-level members of a request, unparsed. What is no JSON object has none.
pub struct Members<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Members<'a> {
    pub fn of(body: &'a [u8]) -> Self {
        Self(serde_json::from_slice(body).unwrap_or_default())
    }

    pub fn model(&self) -> Option<String> {
        self.get("model")
    }

    pub fn streams(&self) -> bool {
        self.get("stream") == Some(true)
    }

    /// The session in `metadata.user_id`, which Claude Code writes as a JSON object in a string,
    /// or as `user_…_session_<id>`. The rest of that string identifies a person, and is dropped.
    pub fn session_id(&self) -> Option<String> {
        let metadata: Value = self.get("metadata")?;
        let user_id = metadata["user_id"].as_str()?;
        let session = match serde_json::from_str::<Value>(user_id) {
            Ok(object) => object["session_id"].as_str()?.to_owned(),
            Err(_) => user_id
                .strip_prefix("user_")?
                .rsplit_once("_session_")?
                .1
                .to_owned(),
        };
        Some(session)
    }

    /// The body of a chat stream with `stream_options.include_usage` set, unless it has that
    /// already. Every other member keeps its text.
    pub fn asking_for_usage(&self) -> Option<Vec<u8>> {
        let mut options = if self.0.contains_key("stream_options") {
            self.get::<Option<Map<_, _>>>("stream_options")?
                .unwrap_or_default()
        } else {
            Map::new()
        };
        if options.insert("include_usage".to_owned(), true.into()) == Some(true.into()) {
            return None;
        }
        let options = to_raw_value(&options).ok()?;
        let mut members = self.0.clone();
        members.insert("stream_options".to_owned(), &options);
        serde_json::to_vec(&members).ok()
    }

    fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.0.get(name)?.get()).ok()
    }
}
