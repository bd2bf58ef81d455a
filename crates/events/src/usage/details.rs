//! What bears on a call's price besides its five counts.

use std::fmt;
use std::sync::Arc;

use conduct_substrate::Model;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Usage;

object! {
    /// How a call was served, the tools that the provider ran for it, and which of its tokens were
    /// not text. Each token count is a share of one of the five, and leaves out the
    /// [`parts`](Self::parts).
    #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Details in "details" {
        /// The service tier, such as `flex`, `priority` or `batch`.
        #[serde(skip_serializing_if = "is_default")]
        pub service_tier: Term = Term::default(),
        /// `fast` for Anthropic's fast mode.
        #[serde(skip_serializing_if = "is_default")]
        pub speed: Term = Term::default(),
        /// Where inference was confined to, such as `us`.
        #[serde(skip_serializing_if = "is_default")]
        pub region: Term = Term::default(),
        /// Web searches that the provider ran.
        #[serde(skip_serializing_if = "is_default")]
        pub web_searches: u32 = 0,
        /// Searches of stored files that the provider ran.
        #[serde(skip_serializing_if = "is_default")]
        pub file_searches: u32 = 0,
        /// Of `input`, the audio.
        #[serde(skip_serializing_if = "is_default")]
        pub input_audio: u32 = 0,
        /// Of `input`, the images.
        #[serde(skip_serializing_if = "is_default")]
        pub input_image: u32 = 0,
        /// Of `input`, the video.
        #[serde(skip_serializing_if = "is_default")]
        pub input_video: u32 = 0,
        /// Of `cache_read`, the audio.
        #[serde(skip_serializing_if = "is_default")]
        pub cache_read_audio: u32 = 0,
        /// Of `cache_read`, the images.
        #[serde(skip_serializing_if = "is_default")]
        pub cache_read_image: u32 = 0,
        /// Of `output`, the audio.
        #[serde(skip_serializing_if = "is_default")]
        pub output_audio: u32 = 0,
        /// Of `output`, the images.
        #[serde(skip_serializing_if = "is_default")]
        pub output_image: u32 = 0,
        /// Of `output`, the video.
        #[serde(skip_serializing_if = "is_default")]
        pub output_video: u32 = 0,
        /// The shares of the call that are priced by themselves.
        #[serde(skip_serializing_if = "is_default")]
        pub parts: Vec<Part> = Vec::new(),
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

object! {
    /// A request that the provider made within a call, such as a compaction or an advisor's turn.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    pub struct Part in "parts" {
        /// The model that it is billed under, unless that is the call's.
        #[serde(default, skip_serializing_if = "Option::is_none", with = "model")]
        pub model: Option<Model>,
        /// What it used.
        pub usage: Usage,
    }
}

/// A model's name, brought into shape as it is read.
pub(super) mod model {
    use conduct_substrate::Model;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[allow(clippy::ref_option, reason = "serde's signature")]
    pub fn serialize<S: Serializer>(model: &Option<Model>, to: S) -> Result<S::Ok, S::Error> {
        model.as_ref().map(Model::as_str).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Model>, D::Error> {
        let name = Option::<String>::deserialize(from)?;
        Ok(name.as_deref().and_then(Model::shaped))
    }
}

/// A provider's word for a tier, a speed or a region. The default is the standard one.
///
/// The word is kept, so that a later price table can price a tier that this one does not know.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(Option<Arc<str>>);

impl Term {
    /// The providers' words for "nothing special".
    const STANDARD: [&str; 7] = [
        "auto",
        "default",
        "global",
        "not_available",
        "on_demand",
        "standard",
        "unspecified",
    ];

    /// The term that `word` names. What is not a [word](Self::is_word) could be content, so it
    /// is dropped and the term is the standard one.
    pub fn new(word: &str) -> Self {
        let is_standard = Self::STANDARD
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word));
        Self((Self::is_word(word) && !is_standard).then(|| word.to_ascii_lowercase().into()))
    }

    /// Whether `text` is 1 to 32 ASCII letters, digits, `_` and `-`.
    pub fn is_word(text: &str) -> bool {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        (1..=32).contains(&text.len()) && text.bytes().all(allowed)
    }

    /// The word in lower case, unless this is the standard.
    pub fn word(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl Serialize for Term {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.word().serialize(serializer)
    }
}

/// Nearly every call names the standard, which this reads without allocating.
impl<'de> Deserialize<'de> for Term {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Word;

        impl Visitor<'_> for Word {
            type Value = Term;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or null")
            }

            fn visit_str<E: de::Error>(self, word: &str) -> Result<Term, E> {
                Ok(Term::new(word))
            }

            fn visit_unit<E: de::Error>(self) -> Result<Term, E> {
                Ok(Term::default())
            }
        }

        deserializer.deserialize_any(Word)
    }
}
