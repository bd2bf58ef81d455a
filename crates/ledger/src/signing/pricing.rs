//! Pricing, before a build, the calls that had no price when they were stored.

use conduct_record_model::Id;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::rows::Rows;
use crate::rows::call::Price;
use crate::rules::reports::price;
use crate::session::Session;
use crate::store::tables::CALLS;
use crate::store::{Access, Select};

impl Ledger {
    /// It takes the write lock only if there is something to change.
    pub(super) fn price_the_rest(&self, keys: &[Id]) -> Result<()> {
        let rows = self.read(|session| self.priced(session, keys))?;
        if rows.conversations.changes().next().is_none() {
            return Ok(());
        }
        self.write(Access::Write, |session| {
            let mut rows = self.priced(session, keys)?;
            session.save(&mut rows)
        })
    }

    fn priced(&self, session: &mut Session<'_>, keys: &[Id]) -> Result<Rows> {
        let mut rows = session.rows();
        session.find(&mut rows, keys)?;
        let lacking = rows
            .conversations
            .keys_where(|it| !it.totals.unpriced.is_empty());
        let calls = Select::from(&CALLS).by("conversation", lacking.iter().copied());
        session.load_calls(
            &mut rows,
            &calls.when("cost IS NULL AND counts IS NOT NULL", []),
        )?;
        for number in rows.calls.keys_where(|_| true) {
            let Some(mut call) = rows.calls.get(number).cloned() else {
                continue;
            };
            let Some(known) = &mut call.known else {
                continue;
            };
            let ran_on = rows.substrates.get(known.substrate)?;
            let served_by = ran_on.served_by.as_ref();
            known.price = price(
                &self.prices,
                &ran_on.fingerprint,
                served_by,
                known.at,
                &known.tokens,
            );
            if matches!(known.price, Price::Nanos(_)) {
                rows.put_call(number, call);
            }
        }
        for number in lacking.into_iter().filter(|_| self.without_price) {
            let conversation = rows.conversations.get(number).into_iter();
            let models: Vec<_> = conversation
                .flat_map(|it| it.models_to_price().cloned())
                .collect();
            if !models.is_empty() {
                rows.edit(number, |it| it.without_price.extend(models));
            }
        }
        Ok(rows)
    }
}
