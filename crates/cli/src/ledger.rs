//! Opening the user's ledger.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use conduct_ledger::Ledger;
use conduct_record_model::Id;

use crate::{home, prices};

const ORG_ID: &str = "CONDUCT_ORG_ID";

/// The ledger's file, which may not exist yet.
pub fn path() -> Result<PathBuf> {
    Ok(home::dir()?.join("ledger.db"))
}

/// The ledger to record in, made if need be. `$CONDUCT_ORG_ID` becomes its `org_id`.
pub fn open() -> Result<Ledger> {
    let (path, org_id) = (path()?, org_id()?);
    let mut ledger = Ledger::open(&path).with_context(|| cannot_open(&path))?;
    ledger.set_prices(prices::load(None)?);
    if let Some(org_id) = org_id {
        ledger.set_org_id(&org_id)?;
    }
    Ok(ledger)
}

/// The ledger, if anything was ever recorded.
pub fn open_existing() -> Result<Option<Ledger>> {
    let path = path()?;
    let mut ledger = Ledger::open_existing(&path).with_context(|| cannot_open(&path))?;
    if let Some(ledger) = &mut ledger {
        ledger.set_prices(prices::load(None)?);
    }
    Ok(ledger)
}

fn org_id() -> Result<Option<Id>> {
    let value = env::var_os(ORG_ID).unwrap_or_default();
    let value = value.to_string_lossy();
    let id = Some(value.trim())
        .filter(|id| !id.is_empty())
        .map(str::parse::<Id>);
    id.transpose()
        .map_err(|error| anyhow!("{ORG_ID} {}", error.problem))
}

fn cannot_open(path: &Path) -> String {
    format!("cannot open {}", path.display())
}
