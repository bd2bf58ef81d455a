//! From one model's entry in a table to what a call costs.

use jiff::civil::DateTime;

use super::feed::{Constraint, ListedModel, ObjectOrList, Period, Rate, Rates, Unit};
use crate::Usage;
use crate::usage::Details;

/// What Anthropic and OpenAI charge for a thousand, where a model's entry does not say.
const WEB_SEARCH_DOLLARS: f64 = 10.0;
const FILE_SEARCH_DOLLARS: f64 = 2.5;
/// A long-lived cache write costs this many times the input, at Anthropic and at OpenAI.
const LONG_WRITE_FACTOR: f64 = 2.0;
/// Anthropic's surcharge on tokens for inference that stays in the United States.
const US_FACTOR: f64 = 1.1;

/// The rates of one model for calls at one time, served in one way.
pub struct Tariff<'a> {
    /// The first that has a rate gives it.
    variants: Vec<&'a Rates>,
    standard: &'a Rates,
    /// For the tokens, where the table has no rates for the way that they were served.
    factor: f64,
}

impl<'a> Tariff<'a> {
    pub fn new(
        maker: &str,
        model: &'a ListedModel,
        at: DateTime,
        served: &Details,
    ) -> Option<Self> {
        let standard = standard_rates(model, at)?;
        let (tier, speed) = (served.service_tier.word(), served.speed.word());
        let region = served.region.word();
        let holds = |(key, value): (&String, &String)| match (key.as_str(), value.as_str()) {
            // OpenAI has two names for one tier.
            ("service_tier", "fast" | "priority") => matches!(tier, Some("fast" | "priority")),
            ("service_tier" | "processing", value) => tier == Some(value),
            ("speed", value) => speed == Some(value),
            ("inference_geo", value) => region == Some(value),
            _ => false,
        };
        let variants = model.price_variants.iter().flatten();
        let fitting = variants.filter(|it| !it.when.is_empty() && it.when.iter().all(holds));
        let mut applied: Vec<_> = fitting.clone().filter(|it| it.is_in_force(at)).collect();
        if applied.is_empty() {
            // The table dates many of these by the day on which they were first checked. They held
            // before it too, for as long as the standard rates did.
            applied.extend(fitting.filter(|variant| {
                let start = variant.constraint.and_then(|it| it.start_date);
                let then = start.and_then(|start| standard_rates(model, start.into()));
                then.is_some_and(|then| std::ptr::eq(then, standard))
            }));
        }

        let lacks = |key| !applied.iter().any(|it| it.when.contains_key(key));
        let mut factor = 1.0;
        if lacks("service_tier") && lacks("processing") {
            factor *= match tier {
                Some("flex" | "batch") => 0.5,
                Some("priority" | "fast") if maker == "openai" => 2.0,
                _ => 1.0,
            };
        }
        if speed == Some("fast") && lacks("speed") {
            factor *= fast_factor(&model.id);
        }
        if region == Some("us") && lacks("inference_geo") {
            factor *= US_FACTOR;
        }
        Some(Self {
            variants: applied.into_iter().map(|it| &it.prices).collect(),
            standard,
            factor,
        })
    }

    /// What these tokens cost in dollars, unless some of them have no rate. The parts in `details`
    /// are not looked at.
    pub fn dollars(&self, counts: [u32; 5], details: &Details) -> Option<f64> {
        let Usage {
            mut input,
            mut cache_read,
            cache_write_5m: written,
            cache_write_1h: written_for_long,
            mut output,
            ..
        } = Usage::from_counts(counts);
        let prompt = counts[..4].iter().copied().map(u64::from).sum();
        let share = |whole: &mut u32, claimed: u32| {
            let share = claimed.min(*whole);
            *whole -= share;
            share
        };
        let tokens = [
            (Unit::InputAudio, share(&mut input, details.input_audio)),
            (Unit::InputImage, share(&mut input, details.input_image)),
            (Unit::InputVideo, share(&mut input, details.input_video)),
            (Unit::Input, input),
            (
                Unit::CacheReadAudio,
                share(&mut cache_read, details.cache_read_audio),
            ),
            (
                Unit::CacheReadImage,
                share(&mut cache_read, details.cache_read_image),
            ),
            (Unit::CacheRead, cache_read),
            (Unit::CacheWrite, written),
            (Unit::LongCacheWrite, written_for_long),
            (Unit::OutputAudio, share(&mut output, details.output_audio)),
            (Unit::OutputImage, share(&mut output, details.output_image)),
            (Unit::OutputVideo, share(&mut output, details.output_video)),
            (Unit::Output, output),
        ];
        let requests = [
            (Unit::WebSearch, details.web_searches),
            (Unit::FileSearch, details.file_searches),
            (Unit::Request, 1),
        ];
        let sum = |counts: &[(Unit, u32)]| {
            let used = counts.iter().filter(|(_, count)| *count > 0);
            used.map(|&(unit, count)| Some(self.price(unit, prompt)? * f64::from(count)))
                .sum::<Option<f64>>()
        };
        Some(sum(&tokens)? * self.factor / 1e6 + sum(&requests)? / 1e3)
    }

    /// The rate that the table lists for `unit`.
    pub fn listed(&self, unit: Unit) -> Option<&'a Rate> {
        let mut tables = self.variants.iter().chain([&self.standard]);
        tables.find_map(|rates| rates.0.get(&unit))
    }

    /// The price of `unit` in a call with `prompt` tokens of input. One that is not listed has the
    /// price of what it is a kind of.
    fn price(&self, unit: Unit, prompt: u64) -> Option<f64> {
        if let Some(rate) = self.listed(unit) {
            let reached = rate.tiers.iter().filter(|tier| prompt > tier.start);
            let tier = reached.max_by_key(|tier| tier.start);
            return Some(tier.map_or(rate.base, |tier| tier.price).0);
        }
        let like = |unit| self.price(unit, prompt);
        match unit {
            Unit::Input | Unit::Output | Unit::Other => None,
            Unit::LongCacheWrite if self.listed(Unit::CacheWrite).is_some() => {
                Some(like(Unit::Input)? * LONG_WRITE_FACTOR)
            }
            Unit::CacheRead
            | Unit::CacheWrite
            | Unit::LongCacheWrite
            | Unit::InputAudio
            | Unit::InputImage
            | Unit::InputVideo => like(Unit::Input),
            Unit::CacheReadAudio if self.listed(Unit::CacheRead).is_none() => {
                like(Unit::InputAudio)
            }
            Unit::CacheReadImage if self.listed(Unit::CacheRead).is_none() => {
                like(Unit::InputImage)
            }
            Unit::CacheReadAudio | Unit::CacheReadImage => like(Unit::CacheRead),
            Unit::OutputAudio | Unit::OutputImage | Unit::OutputVideo => like(Unit::Output),
            Unit::WebSearch => Some(WEB_SEARCH_DOLLARS),
            Unit::FileSearch => Some(FILE_SEARCH_DOLLARS),
            Unit::Request => Some(0.0),
        }
    }
}

/// What Claude Code takes fast mode to cost, on the models for which the table has no rates for it.
fn fast_factor(model: &str) -> f64 {
    let is = |name| model.contains(name);
    if ["opus-4-6", "opus-4.6", "opus-4-7", "opus-4.7"]
        .into_iter()
        .any(is)
    {
        6.0
    } else if is("opus") {
        2.0
    } else {
        1.0
    }
}

/// None for a model that is listed without prices.
fn standard_rates(model: &ListedModel, at: DateTime) -> Option<&Rates> {
    let rates = match &model.prices {
        ObjectOrList::Object(rates) => rates,
        ObjectOrList::List(periods) => {
            let in_force = periods.iter().rfind(|period| period.is_in_force(at));
            &in_force.or(periods.first())?.prices
        }
    };
    (!rates.0.is_empty()).then_some(rates)
}

impl Period {
    fn is_in_force(&self, at: DateTime) -> bool {
        let Constraint {
            start_date,
            start_time,
            end_time,
        } = self.constraint.unwrap_or_default();
        let is_in_hours = start_time.zip(end_time).is_none_or(|(start, end)| {
            let (has_begun, goes_on) = (start.0 <= at.time(), at.time() < end.0);
            let spans_midnight = end.0 < start.0;
            (has_begun && goes_on) || (spans_midnight && (has_begun || goes_on))
        });
        is_in_hours && start_date.is_none_or(|start| start <= at.date())
    }
}
