//! Reading what the ledger holds. Each answer is of one moment.

pub mod builds;
pub mod calls;
pub mod cursor;
pub mod evidence;
pub mod inventory;
pub mod lineages;
pub mod totals;

use crate::error::Result;
use crate::rows::substrate::Substrate;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::SUBSTRATES;

/// Every substrate, in the order of their ids.
fn all_substrates(session: &mut Session<'_>) -> Result<Vec<(i64, Substrate)>> {
    session.all(&Select::from(&SUBSTRATES).order("id"), Substrate::read)
}
