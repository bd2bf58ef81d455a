//! The tokens of one call.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::details::{Details, Part};

object! {
    /// The tokens of one call, its [parts](Details::parts) included. No token is in two counts.
    ///
    /// Of two reports of one call, the greater knows more.
    #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Usage in "usage" {
        /// Input that was neither read from a cache nor written to one.
        pub input: u32,
        /// Input read from a cache.
        pub cache_read: u32 = 0,
        /// Input written to a cache for a provider's usual term, which is five minutes at Anthropic.
        pub cache_write_5m: u32 = 0,
        /// Input written to a cache for a long term: an hour at Anthropic, twelve at OpenAI.
        pub cache_write_1h: u32 = 0,
        /// Output, reasoning included.
        pub output: u32,
        /// Whatever else bears on the price. An ordinary call has none.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub details: Option<Box<Details>>,
    }
}

impl Usage {
    /// All five counts together.
    pub fn total(&self) -> u64 {
        self.counts().into_iter().map(u64::from).sum()
    }

    /// The counts in the order of the fields.
    pub fn counts(&self) -> [u32; 5] {
        [
            self.input,
            self.cache_read,
            self.cache_write_5m,
            self.cache_write_1h,
            self.output,
        ]
    }

    /// An ordinary call with these [`counts`](Self::counts).
    #[allow(clippy::similar_names)]
    pub fn from_counts(counts: [u32; 5]) -> Self {
        let [input, cache_read, cache_write_5m, cache_write_1h, output] = counts;
        Self {
            input,
            cache_read,
            cache_write_5m,
            cache_write_1h,
            output,
            details: None,
        }
    }

    /// The same tokens, with their details changed.
    ///
    /// ```
    /// use conduct_events::{Usage, usage::Term};
    ///
    /// let at = |tier| Usage::default().with(|it| it.service_tier = Term::new(tier));
    /// assert_eq!(at("flex").details_text().unwrap(), r#"{"service_tier":"flex"}"#);
    /// assert_eq!(at("default").details, None);
    /// ```
    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        let mut details = self.details.map(|it| *it).unwrap_or_default();
        change(&mut details);
        self.details = (details != Details::default()).then(|| Box::new(details));
        self
    }

    /// Adds a part that these counts lack so far.
    pub fn plus(self, part: Part) -> Option<Self> {
        let mut counts = self.counts();
        for (sum, count) in counts.iter_mut().zip(part.usage.counts()) {
            *sum = sum.checked_add(count)?;
        }
        let whole = Self {
            details: self.details,
            ..Self::from_counts(counts)
        };
        Some(whole.with(|details| details.parts.push(part)))
    }

    /// The details as compact JSON, to be stored beside the counts.
    pub fn details_text(&self) -> Option<String> {
        serde_json::to_string(self.details.as_ref()?).ok()
    }

    /// The usage that gave these [`counts`](Self::counts) and this
    /// [`details_text`](Self::details_text).
    pub fn from_stored(counts: [u32; 5], details: Option<&str>) -> serde_json::Result<Self> {
        Ok(Self {
            details: details.map(serde_json::from_str).transpose()?,
            ..Self::from_counts(counts)
        })
    }
}

impl Ord for Usage {
    fn cmp(&self, other: &Self) -> Ordering {
        // With equal totals, the report that tells more kinds of input apart is the greater.
        let finest_first = |usage: &Self| {
            let mut counts = usage.counts();
            counts.reverse();
            counts
        };
        let left = (self.total(), &self.details, finest_first(self));
        left.cmp(&(other.total(), &other.details, finest_first(other)))
    }
}

impl PartialOrd for Usage {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
