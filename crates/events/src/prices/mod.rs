//! List prices by date: the built-in table, one that the user installed, and one for this run.

mod feed;
mod installed;
mod lookup;
mod quote;
mod rule;
mod table;
mod tariff;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use conduct_substrate::{Fingerprint, Model, Provider};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use self::lookup::PriceEntry;
pub use self::quote::{PriceOrigin, Quote, QuotedRate};
pub use self::table::{PriceFileError, PriceTable};
use self::tariff::Tariff;
use crate::usage::Details;
use crate::{Event, EventKind, Usage, amount};

/// Written by `cargo xtask prices`.
#[allow(clippy::expect_used, reason = "a test reads all of it")]
static BUILT_IN: LazyLock<Arc<PriceTable>> = LazyLock::new(|| {
    let text = include_str!("../../data/prices.txt");
    Arc::new(PriceTable::from_text(text.into()).expect("the built-in table is whole"))
});

/// The models that an agent picks by itself, and whose makers list no price.
const UNLISTED: [&str; 2] = ["codex-auto-review", "gpt-5.3-codex-spark"];

/// A gateway's clients can name any number of models.
const MAX_REMEMBERED: usize = 4096;

/// What calls are priced by. The default is the built-in table alone. Clones share their tables.
///
/// ```
/// use conduct_events::{Prices, Usage};
/// use conduct_substrate::Fingerprint;
///
/// let ran_on = Fingerprint::new("anthropic".parse()?, "claude-sonnet-4-5".parse()?);
/// let usage = Usage { input: 1000, ..Usage::default() };
/// let nanos = Prices::default().of(&ran_on, None, "2026-03-02T10:00:00Z".parse()?, &usage)?;
/// assert_eq!(nanos, 3_000_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Prices(Arc<Mutex<Tables>>);

#[derive(Debug, Default)]
struct Tables {
    supplied: Option<Arc<PriceTable>>,
    installed: Option<Arc<PriceTable>>,
    /// Where `installed` is read from, and what was there when it last was.
    file: Option<(PathBuf, Option<installed::FileStamp>)>,
    /// For each table in order, the entries that have been looked for.
    remembered: [HashMap<AskedModel, Option<PriceEntry>>; 3],
}

type AskedModel = (Option<Provider>, Model);

/// A call cannot be priced. It never counts as free.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{model} has no price")]
pub struct Unpriced {
    /// The model that the call named, or that of one of its parts.
    pub model: Model,
}

impl Unpriced {
    /// Whether an agent picks this model by itself and it has no list price, so that there is
    /// nothing for the user to mend.
    pub fn is_expected(&self) -> bool {
        let name = self.model.as_str().rsplit('/').next().unwrap_or_default();
        UNLISTED.iter().any(|it| it.eq_ignore_ascii_case(name))
    }
}

impl PriceTable {
    /// The table that this release ships.
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }
}

impl Prices {
    /// The built-in table, and the one [installed](PriceTable::install) at `path` if there is one.
    /// The newer of the two is asked first.
    pub fn installed_at(path: impl Into<PathBuf>) -> Result<Self, PriceFileError> {
        let prices = Self::default();
        prices.tables().file = Some((path.into(), None));
        prices.refresh()?;
        Ok(prices)
    }

    /// The prices in `json`, which has the format of genai-prices, and the built-in ones for any
    /// model that it lacks.
    pub fn with_file(json: &str) -> Result<Self, PriceFileError> {
        let table = PriceTable::from_json(json, "a file", Date::default())?;
        Ok(Self::default().under(table))
    }

    /// These prices, for the models that `table` lacks.
    #[must_use]
    pub fn under(self, table: PriceTable) -> Self {
        let mut tables = self.tables();
        tables.supplied = Some(Arc::new(table));
        tables.remembered = Default::default();
        drop(tables);
        self
    }

    /// Reads the installed table again if its file has changed, and tells whether it had. A file
    /// that cannot be used is reported once, and the table before it stays.
    pub fn refresh(&self) -> Result<bool, PriceFileError> {
        let mut tables = self.tables();
        let Some((path, seen)) = &mut tables.file else {
            return Ok(false);
        };
        let version = installed::version(path)?;
        if std::mem::replace(seen, version) == version {
            return Ok(false);
        }
        let table = version.map(|version| installed::read(path, version));
        tables.installed = table.transpose()?.map(Arc::new);
        tables.remembered = Default::default();
        Ok(true)
    }

    /// [`of`](Self::of) for an event that is a call with known usage and a price.
    pub fn of_event(&self, event: &Event) -> Option<u64> {
        let EventKind::Call(call) = &event.kind else {
            return None;
        };
        let (served_by, usage) = (call.served_by.as_ref(), call.tokens.usage()?);
        self.of(&call.substrate, served_by, event.at, usage).ok()
    }

    /// The list price of one call in billionths of a dollar. It is that of the model that answered
    /// or, if that has none, of the one that was asked for.
    pub fn of(
        &self,
        ran_on: &Fingerprint,
        served_by: Option<&Model>,
        at: Timestamp,
        usage: &Usage,
    ) -> Result<u64, Unpriced> {
        let (mut tables, at) = (self.tables(), Offset::UTC.to_datetime(at));
        let mut price = |models: [Option<&Model>; 2], counts, details: Option<&Details>| {
            let ordinary = Details::default();
            let details = details.unwrap_or(&ordinary);
            tables.first(Some(&ran_on.provider), models, |entry, _, _| {
                Tariff::new(&entry.provider, &entry.model, at, details)?.dollars(counts, details)
            })
        };
        let own_models = [served_by, Some(&ran_on.model)];
        let unpriced = |model: Option<&Model>| Unpriced {
            model: model.unwrap_or(&ran_on.model).clone(),
        };

        // Each part is a request of its own, in the tier that its own input puts it in.
        let (mut rest, mut dollars) = (usage.counts(), 0.0);
        for part in usage.details.iter().flat_map(|details| &details.parts) {
            let (model, counts) = (part.model.as_ref(), part.usage.counts());
            let models = model.map_or(own_models, |model| [Some(model), None]);
            let own = price(models, counts, part.usage.details.as_deref());
            dollars += own.ok_or_else(|| unpriced(model))?;
            for (left, count) in rest.iter_mut().zip(counts) {
                *left = left.saturating_sub(count);
            }
        }
        let own = price(own_models, rest, usage.details.as_deref());
        own.and_then(|own| amount::nanos(dollars + own))
            .ok_or_else(|| unpriced(None))
    }

    /// The rates of `model` at the time `at`, and where they are from. Without a `provider` they
    /// are its maker's, or else those of the first provider that lists it.
    pub fn quote(
        &self,
        provider: Option<&Provider>,
        model: &Model,
        at: Timestamp,
    ) -> Option<Quote> {
        let at: DateTime = Offset::UTC.to_datetime(at);
        let quote = |entry: &PriceEntry, origin, table: &PriceTable| {
            Some(Quote {
                provider: entry.provider.clone(),
                model: entry.model.id.clone(),
                origin,
                source: table.source().to_owned(),
                date: table.date(),
                rates: quote::rates(entry, at, &Details::default())?,
                variants: quote::variants(entry, at),
            })
        };
        self.tables().first(provider, [Some(model), None], quote)
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tables {
    /// What `read` makes of the first entry for one of `models` that it can make anything of.
    fn first<T>(
        &mut self,
        provider: Option<&Provider>,
        models: [Option<&Model>; 2],
        read: impl Fn(&PriceEntry, PriceOrigin, &PriceTable) -> Option<T>,
    ) -> Option<T> {
        let mut order = [
            (PriceOrigin::Supplied, self.supplied.as_ref()),
            (PriceOrigin::Installed, self.installed.as_ref()),
            (PriceOrigin::BuiltIn, Some(&*BUILT_IN)),
        ];
        // An upgrade can bring newer prices than those that were installed before it.
        if self
            .installed
            .as_ref()
            .is_some_and(|it| it.date() < BUILT_IN.date())
        {
            order.swap(1, 2);
        }
        let mut tables = order.into_iter().zip(&mut self.remembered);
        tables.find_map(|((origin, table), remembered)| {
            let table = table?;
            if remembered.len() > MAX_REMEMBERED {
                remembered.clear();
            }
            models.into_iter().flatten().find_map(|model| {
                let entry = remembered.entry((provider.cloned(), model.clone()));
                let find = || lookup::find(table, provider.map(Provider::as_str), model.as_str());
                read(entry.or_insert_with(find).as_ref()?, origin, table)
            })
        })
    }
}
