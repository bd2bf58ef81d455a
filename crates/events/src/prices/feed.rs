//! The format of genai-prices, as far as it holds figures. Its prose is dropped as it is read.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::rule::NameRule;

/// Over a thousand times the dearest rate that is listed.
const MAX_DOLLARS: f64 = 1e6;

/// A whole file: a list of providers, or an object with that list in `providers`.
pub type File = ObjectOrList<WithProviders, Vec<ListedProvider>>;

#[derive(Debug, Deserialize)]
pub struct WithProviders {
    pub providers: Vec<ListedProvider>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "a provider")]
#[allow(clippy::struct_field_names, reason = "the members are the format's")]
pub struct ListedProvider {
    pub id: String,
    /// Which other names it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_match: Option<NameRule>,
    /// Which models it makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_match: Option<NameRule>,
    /// Whose models it serves at their own prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_model_providers: Option<Vec<String>>,
    #[serde(default, skip_serializing)]
    pub models: Vec<ListedModel>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "a model")]
pub struct ListedModel {
    pub id: String,
    /// A [`Table`](super::table::Table) keeps it apart from the rest.
    #[serde(rename = "match", skip_serializing)]
    pub rule: Option<NameRule>,
    /// Of several, the last that is in force holds, or else the first.
    pub prices: ObjectOrList<Rates, Vec<Period>>,
    /// For each rate, the first that applies holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price_variants: Option<Vec<Period>>,
}

/// Rates that hold at some times, or for calls that are served in some way.
#[derive(Debug, Serialize, Deserialize)]
pub struct Period {
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub when: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<Constraint>,
    pub prices: Rates,
}

/// From a date on, or between two times of each day. Both are in UTC.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Constraint {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<UtcTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_time: Option<UtcTime>,
}

/// A time of day, which a file may give with any offset.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct UtcTime(pub Time);

impl TryFrom<String> for UtcTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const EXPECTED: &str = "a time of day is written like 16:30:00Z";
        let on_any_day = format!("2000-01-01T{text}");
        let pieces = Pieces::parse(&on_any_day).map_err(|_| EXPECTED)?;
        let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
        let time = pieces.time().ok_or(EXPECTED)?;
        Ok(Self(time.wrapping_sub(offset.duration_since(Offset::UTC))))
    }
}

/// What a rate is for. Tokens are priced by the million, and the rest by the thousand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unit {
    #[serde(rename = "input_mtok")]
    Input,
    #[serde(rename = "cache_read_mtok")]
    CacheRead,
    #[serde(rename = "cache_write_mtok", alias = "cache_write_5m_mtok")]
    CacheWrite,
    #[serde(rename = "cache_write_1h_mtok")]
    LongCacheWrite,
    #[serde(rename = "output_mtok")]
    Output,
    #[serde(rename = "input_audio_mtok")]
    InputAudio,
    #[serde(rename = "input_image_mtok")]
    InputImage,
    #[serde(rename = "input_video_mtok")]
    InputVideo,
    #[serde(rename = "cache_audio_read_mtok")]
    CacheReadAudio,
    #[serde(rename = "cache_image_read_mtok")]
    CacheReadImage,
    #[serde(rename = "output_audio_mtok")]
    OutputAudio,
    #[serde(rename = "output_image_mtok")]
    OutputImage,
    #[serde(rename = "output_video_mtok")]
    OutputVideo,
    #[serde(rename = "web_searches_kcount")]
    WebSearch,
    #[serde(rename = "storage_searches_kcount")]
    FileSearch,
    #[serde(rename = "requests_kcount")]
    Request,
    /// Hours of audio, pages and the like, which no usage reports.
    #[serde(other)]
    Other,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Unit, Option<Rate>>")]
pub struct Rates(pub BTreeMap<Unit, Rate>);

impl From<BTreeMap<Unit, Option<Rate>>> for Rates {
    fn from(listed: BTreeMap<Unit, Option<Rate>>) -> Self {
        let used = listed.into_iter().filter(|(unit, _)| *unit != Unit::Other);
        Self(
            used.filter_map(|(unit, rate)| Some((unit, rate?)))
                .collect(),
        )
    }
}

/// A price, and the prices that replace it in a call with more input than their `start`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Rate {
    pub base: Dollars,
    pub tiers: Vec<Tier>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Tier {
    pub start: u64,
    pub price: Dollars,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        let fits = (0.0..=MAX_DOLLARS).contains(&dollars);
        fits.then_some(Self(dollars))
            .ok_or("a price is from 0 to 1,000,000 dollars")
    }
}

/// One without tiers is a bare number.
impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.tiers.is_empty() {
            self.base.serialize(serializer)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NumberOrTiers;

        impl<'de> Visitor<'de> for NumberOrTiers {
            type Value = Rate;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a price in dollars, or an object with `base` and `tiers`")
            }

            fn visit_f64<E: de::Error>(self, dollars: f64) -> Result<Rate, E> {
                let (base, tiers) = (dollars.try_into().map_err(E::custom)?, Vec::new());
                Ok(Rate { base, tiers })
            }

            fn visit_u64<E: de::Error>(self, dollars: u64) -> Result<Rate, E> {
                self.visit_f64(u32::try_from(dollars).map_or(f64::INFINITY, f64::from))
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Rate, A::Error> {
                Rate::deserialize(MapAccessDeserializer::new(members))
            }
        }

        deserializer.deserialize_any(NumberOrTiers)
    }
}

/// Unlike serde's untagged enums, this builds no tree, and its errors say where they are.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum ObjectOrList<O, L> {
    Object(O),
    List(L),
}

impl<'de, O: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for ObjectOrList<O, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<O, L>(PhantomData<(O, L)>);

        impl<'de, O: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de> for Either<O, L> {
            type Value = ObjectOrList<O, L>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object or a list")
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
                O::deserialize(MapAccessDeserializer::new(members)).map(ObjectOrList::Object)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                L::deserialize(SeqAccessDeserializer::new(items)).map(ObjectOrList::List)
            }
        }

        deserializer.deserialize_any(Either(PhantomData))
    }
}
