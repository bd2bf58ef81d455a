//! List prices by date: the table that `genai-prices` ships, under any that the user supplies.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use conduct_canonical_json::{Document, Value};
use conduct_substrate::{Fingerprint, Model};
use genai_prices::{Calculator, PriceCalculation, PriceRequest, UsageKey};
use jiff::Timestamp;

use crate::{Event, EventKind, Usage, amount};

/// What calls are priced by. The default is the built-in table alone, which loads on first use.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    supplied: Option<Arc<Supplied>>,
}

#[derive(Debug)]
struct Supplied {
    calculator: Calculator,
    /// Providers and models with both prices written out. Only for these does zero mean free.
    complete: HashSet<(String, String)>,
}

/// Why a price file cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PriceFileError {
    /// It is not JSON.
    #[error(transparent)]
    Json(#[from] conduct_canonical_json::Error),
    /// It is JSON of another shape.
    #[error("it is not a list of providers in the format of genai-prices: {0}")]
    Format(Box<str>),
}

impl Prices {
    /// The prices in `json`, which has the format of the `genai-prices` data feed, and the built-in
    /// ones for any model that it lacks.
    pub fn with_file(json: &str) -> Result<Self, PriceFileError> {
        let document = Document::parse(json)?;
        let calculator = Calculator::from_json(json)
            .map_err(|error| PriceFileError::Format(error.to_string().into()))?;
        let complete = complete_models(document.root());
        let supplied = Some(Arc::new(Supplied {
            calculator,
            complete,
        }));
        Ok(Self { supplied })
    }

    /// Loads the built-in table now, which takes tens of milliseconds, rather than on first use.
    pub fn preload() {
        let _ = Calculator::bundled();
    }

    /// [`of`](Self::of) for an event that is a call with known usage.
    pub fn of_event(&self, event: &Event) -> Option<u64> {
        let EventKind::Call(call) = &event.kind else {
            return None;
        };
        let served_by = call.served_by.as_ref();
        self.of(&call.substrate, served_by, event.at, &call.tokens.usage()?)
    }

    /// The list price of one call in billionths of a dollar, if there is one.
    pub fn of(
        &self,
        ran_on: &Fingerprint,
        served_by: Option<&Model>,
        at: Timestamp,
        usage: &Usage,
    ) -> Option<u64> {
        let (counts, at) = (library_usage(usage), SystemTime::try_from(at).ok()?);
        let models = || served_by.into_iter().chain([&ran_on.model]);
        let quote = |calculator: &Calculator, model: &Model| {
            let request = PriceRequest::new(model.as_str(), &counts).with_timestamp(at);
            let by_provider = request.clone().with_provider_id(ran_on.provider.as_str());
            // One provider's API often fronts another's models, which then have their maker's price.
            let quote = calculator.calculate(&by_provider);
            quote.or_else(|_| calculator.calculate(&request)).ok()
        };

        let supplied = self.supplied.as_ref().and_then(|supplied| {
            let mut quotes = models().filter_map(|model| quote(&supplied.calculator, model));
            quotes.find(|it| covers(it, usage) || supplied.is_complete(it))
        });
        let built_in = || {
            let mut quotes = models().filter_map(|model| quote(Calculator::bundled(), model));
            quotes.find(|it| covers(it, usage))
        };
        amount::nanos(supplied.or_else(built_in)?.total_price)
    }
}

impl Supplied {
    fn is_complete(&self, quote: &PriceCalculation) -> bool {
        let model = (quote.provider_id.clone(), quote.model_id.clone());
        self.complete.contains(&model)
    }
}

/// The library prices at zero, without a warning, whatever it has no price for.
fn covers(quote: &PriceCalculation, usage: &Usage) -> bool {
    let has_input = usage.total() > u64::from(usage.output);
    (!has_input || quote.input_price > 0.0) && (usage.output == 0 || quote.output_price > 0.0)
}

/// The library's counts nest: writes include the long ones, and input includes reads and writes.
fn library_usage(usage: &Usage) -> genai_prices::Usage {
    let [input, read, short, long, output] = usage.counts().map(f64::from);
    genai_prices::Usage::from([
        (UsageKey::INPUT_TOKENS, input + read + short + long),
        (UsageKey::CACHE_READ_TOKENS, read),
        (UsageKey::CACHE_WRITE_TOKENS, short + long),
        (UsageKey::CACHE_WRITE_5M_TOKENS, short),
        (UsageKey::CACHE_WRITE_1H_TOKENS, long),
        (UsageKey::OUTPUT_TOKENS, output),
    ])
}

fn complete_models(providers: Value<'_>) -> HashSet<(String, String)> {
    let id = |value: Value<'_>| Some(value.get("id")?.as_str()?.to_owned());
    let mut complete = HashSet::new();
    for provider in providers.as_array().into_iter().flatten() {
        let models = provider.get("models").and_then(Value::as_array);
        let models = models
            .into_iter()
            .flatten()
            .filter(|it| has_both_prices(*it));
        complete.extend(models.filter_map(|model| id(provider).zip(id(model))));
    }
    complete
}

/// A model's `prices` is one table, or a list of dated entries that each have their own.
fn has_both_prices(entry: Value<'_>) -> bool {
    let Some(prices) = entry.get("prices") else {
        return false;
    };
    match prices.as_array() {
        Some(mut dated) => dated.all(has_both_prices),
        None => prices
            .get("input_mtok")
            .and(prices.get("output_mtok"))
            .is_some(),
    }
}
