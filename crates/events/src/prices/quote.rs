//! A model's rates, for a person to read.

use std::fmt;

use jiff::civil::{Date, DateTime};

use super::feed::{Rate, Unit};
use super::lookup::PriceEntry;
use super::tariff::Tariff;
use crate::usage::{Details, Term};

const LABELS: [(Unit, &str); 16] = [
    (Unit::Input, "input"),
    (Unit::CacheRead, "cache read"),
    (Unit::CacheWrite, "cache write"),
    (Unit::LongCacheWrite, "long cache write"),
    (Unit::Output, "output"),
    (Unit::InputAudio, "audio input"),
    (Unit::InputImage, "image input"),
    (Unit::InputVideo, "video input"),
    (Unit::CacheReadAudio, "audio cache read"),
    (Unit::CacheReadImage, "image cache read"),
    (Unit::OutputAudio, "audio output"),
    (Unit::OutputImage, "image output"),
    (Unit::OutputVideo, "video output"),
    (Unit::WebSearch, "web search"),
    (Unit::FileSearch, "file search"),
    (Unit::Request, "call"),
];

/// Which of the tables a price is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PriceOrigin {
    /// The table that this release ships.
    BuiltIn,
    /// The table in the user's home.
    Installed,
    /// A table for this run alone.
    Supplied,
}

/// A model's list price at one time, and where it is from.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    /// The provider whose price it is.
    pub provider: String,
    /// The table's name for the model.
    pub model: String,
    /// Which table has it.
    pub origin: PriceOrigin,
    /// Where that table came from.
    pub source: String,
    /// The day on which that table was made or fetched.
    pub date: Date,
    /// The rates of a call that is served in the standard way.
    pub rates: Vec<QuotedRate>,
    /// Each other tier or speed that the table lists, with its rates.
    pub variants: Vec<(String, Vec<QuotedRate>)>,
}

/// One rate. It is shown like `$3 per million tokens; $6 above 200000 tokens of input`.
#[derive(Clone, Debug, PartialEq)]
pub struct QuotedRate {
    /// What it is for, such as `cache read`.
    pub label: &'static str,
    /// The price.
    pub dollars: f64,
    /// How much that buys: `million tokens` or `thousand`.
    pub per: &'static str,
    /// The price instead in a call with more tokens of input than this.
    pub above: Vec<(u64, f64)>,
}

impl fmt::Display for QuotedRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${} per {}", self.dollars, self.per)?;
        let mut above = self.above.iter();
        above.try_for_each(|(start, price)| write!(f, "; ${price} above {start} tokens of input"))
    }
}

pub fn rates(entry: &PriceEntry, at: DateTime, served: &Details) -> Option<Vec<QuotedRate>> {
    let tariff = Tariff::new(&entry.provider, &entry.model, at, served)?;
    let listed = LABELS.into_iter().filter_map(|(unit, label)| {
        let Rate { base, tiers } = tariff.listed(unit)?;
        let is_tokens = !matches!(unit, Unit::WebSearch | Unit::FileSearch | Unit::Request);
        Some(QuotedRate {
            label,
            dollars: base.0,
            per: if is_tokens {
                "million tokens"
            } else {
                "thousand"
            },
            above: tiers.iter().map(|it| (it.start, it.price.0)).collect(),
        })
    });
    Some(listed.collect())
}

pub fn variants(entry: &PriceEntry, at: DateTime) -> Vec<(String, Vec<QuotedRate>)> {
    let standard = rates(entry, at, &Details::default());
    let mut variants: Vec<(String, _)> = Vec::new();
    for (key, word) in entry
        .model
        .price_variants
        .iter()
        .flatten()
        .flat_map(|it| &it.when)
    {
        let mut served = Details::default();
        match key.as_str() {
            "speed" => served.speed = Term::new(word),
            "inference_geo" => served.region = Term::new(word),
            _ => served.service_tier = Term::new(word),
        }
        let own = rates(entry, at, &served).filter(|own| Some(own) != standard.as_ref());
        if variants.iter().all(|(known, _)| known != word) {
            variants.extend(own.map(|own| (word.clone(), own)));
        }
    }
    variants
}
