//! The builds that are kept, and the lists behind them.

use conduct_record_model::{Digest, Id};
use conduct_signer::{Pages, Signed};

use crate::chain;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::rows::call::Cited;
use crate::rows::note::NoteRow;
use crate::session::Session;
use crate::store::Select;
use crate::store::tables::{BUILDS, CALLS, NOTES};

impl Ledger {
    /// The builds of a conversation that are kept, oldest first.
    pub fn builds(&self, lineage: &Id) -> Result<Vec<Signed>> {
        self.read(|session| {
            let mut builds = Vec::new();
            if let Some(number) = session.find_held(&mut session.rows(), lineage)? {
                chain::walk(session, number, |_, build, statement| {
                    let damaged = || Error::DamagedBuild(lineage.clone());
                    builds.push(build.open(statement).ok_or_else(damaged)?);
                    Ok(())
                })?;
            }
            builds.reverse();
            Ok(builds)
        })
    }

    /// The digests of the kept builds that start with these hex digits, in either case.
    pub fn digests_starting_with(&self, hex: &str) -> Result<Vec<Digest>> {
        let bounds = [format!("{hex:0<64}"), format!("{hex:f<64}")].map(const_hex::decode);
        let [Ok(first), Ok(last)] = bounds else {
            return Ok(Vec::new());
        };
        let select = Select::from(&BUILDS).columns("digest");
        let select = select.when("digest BETWEEN ? AND ?", [first.into(), last.into()]);
        self.read(|session| session.all(&select, |row| row.array(0).map(Digest::from_bytes)))
    }

    /// Hands `write` each page of the lists behind a v2 build, as JSON of at most `max_bytes`.
    ///
    /// The last page comes only once the lists are known to be the record's.
    pub fn list_pages<E: From<Error>>(
        &self,
        build: &Digest,
        max_bytes: usize,
        mut write: impl FnMut(String) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut written = Ok(());
        let last = self.read(|session| {
            let (conversation, record) = record(session, build)?;
            let mut pages = Pages::new(&record, max_bytes)?;
            let mut hand_over = |full: Option<String>| {
                if let (Ok(()), Some(page)) = (&written, full) {
                    written = write(page);
                }
                Ok(())
            };
            let of = |table| {
                Select::from(table)
                    .by("conversation", [conversation])
                    .order("number")
            };
            session.each(&of(&CALLS).columns("ids, more"), |row| {
                hand_over(pages.push_citation(Cited::read(row, 0)?.to_citation()?))
            })?;
            session.each(&of(&NOTES), |row| {
                let act = NoteRow::read(row)?.1.note.to_act();
                hand_over(act.and_then(|act| pages.push_act(act)))
            })?;
            Ok(pages.finish()?)
        });
        written?;
        write(last?)
    }
}

fn record(session: &mut Session<'_>, digest: &Digest) -> Result<(i64, Signed)> {
    let missing = || Error::NoSuchBuild(*digest);
    let (conversation, wanted) = chain::find(session, digest)?.ok_or_else(missing)?;
    let (mut rows, mut record) = (session.rows(), None);
    chain::walk(session, conversation, |number, build, statement| {
        if number == wanted {
            record = build.open(statement);
        }
        Ok(())
    })?;
    session.load_numbers(&mut rows, [conversation])?;
    let key = &rows
        .conversations
        .get(conversation)
        .ok_or_else(missing)?
        .key;
    Ok((
        conversation,
        record.ok_or_else(|| Error::DamagedBuild(key.clone()))?,
    ))
}
