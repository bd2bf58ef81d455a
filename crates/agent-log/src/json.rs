//! The JSON values that serde's own types read too strictly.
//!
//! Agents cut text in the middle of a character, which leaves half a surrogate pair in the log.
//! `serde_json` refuses that in a string, but not in bytes.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error as _, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// `json` as a `T`, if it is an object that fits. Serde's message is dropped: it quotes content.
pub(crate) fn object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    // Serde would fill a struct from an array too.
    let is_object = json.trim_start().starts_with('{');
    is_object.then(|| serde_json::from_str(json).ok())?
}

/// A string, or an array of `T`: the two forms that content and commands take.
#[derive(Debug)]
pub(crate) enum TextOr<T> {
    Text(String),
    List(Vec<T>),
}

impl<T> Default for TextOr<T> {
    fn default() -> Self {
        Self::List(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<T> {
    type Value = TextOr<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string or an array")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
        Ok(TextOr::Text(text.into_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element()? {
            list.push(item);
        }
        Ok(TextOr::List(list))
    }
}

/// The text in `json`, which is a string or an array of blocks with a `text` each.
pub(crate) fn text(json: &str) -> String {
    texts(json).join("\n")
}

/// The same, block by block.
pub(crate) fn texts(json: &str) -> Vec<String> {
    #[derive(Deserialize)]
    struct Block {
        text: Option<TextOr<()>>,
    }

    let text_of = |block: Block| match block.text? {
        TextOr::Text(text) => Some(text),
        TextOr::List(_) => None,
    };
    match serde_json::from_str(json).unwrap_or_default() {
        TextOr::Text(text) => vec![text],
        TextOr::List(blocks) => blocks.into_iter().filter_map(text_of).collect(),
    }
}

/// A string of content, in which half a surrogate pair is no error.
#[derive(Debug, Default)]
pub(crate) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match TextOr::<()>::deserialize(deserializer)? {
            TextOr::Text(text) => Ok(Self(text)),
            TextOr::List(_) => Err(D::Error::custom("expected a string")),
        }
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A string that is borrowed unless it holds an escape. Inside an `Option`, a bare `Cow` never is.
#[derive(Debug, Deserialize)]
pub(crate) struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
