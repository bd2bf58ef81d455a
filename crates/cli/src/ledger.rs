//! Opening the user's ledger.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use conduct_events::ConversationId;
use conduct_ledger::{BuildError, Ledger, Location};
use conduct_record_model::Id;

use crate::{home, prices};

mod suspension;

const LEDGER: &str = "CONDUCT_LEDGER";
const ORG_ID: &str = "CONDUCT_ORG_ID";
const OWNER: &str = "CONDUCT_OWNER";
const CLIENT_ID_FILE: &str = "client-id";

/// What to do about a damaged build.
pub const AFTER_DAMAGE: &str =
    "restore the ledger from a backup, or run `conduct prune --damaged` and record again";

/// `$CONDUCT_LEDGER`, or the file in the user's home. It may not exist yet.
pub fn location() -> Result<Location> {
    let (home, named) = (home::dir()?, variable(LEDGER)?);
    let own = home.join("ledger.db");
    let mut location = match named {
        Some(named) => named
            .parse()
            .with_context(|| format!("cannot use {LEDGER}"))?,
        None => Location::from(&own),
    };
    if location.path() != Some(&own) {
        location = location.with_client(&client_id(&home, &own)?);
    }
    if let Ok(user) = env::var("USER").or_else(|_| env::var("USERNAME")) {
        location = location.with_label(&user);
    }
    if let Some(owner) = variable(OWNER)? {
        let is_short = owner.len() <= 128 && !owner.contains(char::is_control);
        ensure!(is_short, "{OWNER} must be one line of at most 128 bytes");
        location = location.with_owner(&owner);
    }
    Ok(location)
}

/// The ledger to record in, made if need be.
pub fn open() -> Result<Ledger> {
    open_at(&location()?)
}

/// The same at `location`. `$CONDUCT_ORG_ID` becomes the `org_id` of the user's conversations.
pub fn open_at(location: &Location) -> Result<Ledger> {
    let org_id = variable(ORG_ID)?.map(|id| id.parse::<Id>()).transpose();
    let org_id = org_id.map_err(|error| anyhow!("{ORG_ID} {}", error.problem))?;
    let mut ledger = Ledger::open(location).with_context(|| format!("cannot open {location}"))?;
    suspension::only_between_writes();
    ledger.set_prices(prices::load(None)?);
    if let Some(org_id) = org_id {
        ledger.set_org_id(&org_id)?;
    }
    Ok(ledger)
}

/// The ledger, if anything was ever recorded.
pub fn open_existing() -> Result<Option<Ledger>> {
    let location = location()?;
    let ledger = Ledger::open_existing(&location);
    let mut ledger = ledger.with_context(|| format!("cannot open {location}"))?;
    if let Some(ledger) = &mut ledger {
        suspension::only_between_writes();
        ledger.set_prices(prices::load(None)?);
    }
    Ok(ledger)
}

/// The keys that `name` may mean: it is an id, or a lineage key with or without its `cid:`.
pub fn readings(name: &str) -> [Id; 2] {
    let name = name.trim();
    [name, &format!("cid:{name}")].map(|it| ConversationId::new(it).lineage_key())
}

/// The key of the recorded conversation that `name` means.
pub fn key_of(ledger: &Ledger, name: &str) -> Result<Id> {
    let found = ledger
        .resolve(&readings(name))?
        .into_iter()
        .flatten()
        .next();
    found.with_context(|| {
        format!("no conversation has the id or lineage key {name}; `conduct log` lists them")
    })
}

/// Adds the way on to why a conversation was not signed.
pub fn advise(error: BuildError) -> anyhow::Error {
    let advice = match error {
        BuildError::Unpriced { .. } => {
            "run `conduct prices update`, give a price with --prices, or leave those calls out of \
             the cost with `conduct record --without-price`"
        }
        BuildError::Damaged { .. } => AFTER_DAMAGE,
        other => return other.into(),
    };
    anyhow!("{error}; {advice}")
}

fn variable(name: &str) -> Result<Option<String>> {
    let value = env::var_os(name).unwrap_or_default();
    let value = value
        .to_str()
        .with_context(|| format!("{name} is not UTF-8"))?;
    Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty()))
}

/// What tells this home from others on a shared ledger. It starts as the id of the home's `own`
/// ledger, so that what is exported from there stays this home's.
fn client_id(home: &Path, own: &Path) -> Result<String> {
    let file = home.join(CLIENT_ID_FILE);
    let read = || {
        let id: Id = fs::read_to_string(&file).ok()?.trim().parse().ok()?;
        Some(id.to_string())
    };
    if let Some(id) = read() {
        return Ok(id);
    }
    let id = match Ledger::open_existing(own).ok().flatten() {
        Some(ledger) => ledger.id()?,
        None => format!("{:016x}", getrandom::u64()?),
    };
    // A home that cannot be written can still read a shared ledger.
    if home::write_once(home, CLIENT_ID_FILE, &id).is_err() {
        return Ok(id);
    }
    read().with_context(|| format!("{} holds no id; remove it", file.display()))
}
