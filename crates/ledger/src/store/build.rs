//! Turning a lineage's events into its next signed record.

use conduct_events::Prices;
use conduct_record_model::{Bundle, Digest, Id, Time};
use conduct_signer::{Facts, Lists, ReadError, Signed, Signer};
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row};

use super::calls::Calls;
use super::columns::{Columns, damaged};
use super::facts::{CallTotals, NoteTotals};
use super::lists::{self, Position};
use super::{Ledger, org_id};
use crate::{BuildError, Error};

/// A lineage's newest signed record. It is on the disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Build {
    digest: Digest,
    json: String,
    is_new: bool,
}

impl Build {
    /// Its digest.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The statement as canonical JSON, with its signature.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Whether it was signed just now, rather than found to stand.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The statement as the signer takes it, for a PR record.
    pub fn to_signed(&self) -> Result<Signed, Error> {
        Signed::parse(&self.json).map_err(|error: ReadError| damaged(0, error).into())
    }

    /// The JSON of a bundle of the builds of different lineages, unless there are none. Such builds
    /// have no link to check, so this reads none of them again.
    pub fn bundle<'a>(builds: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let statements: Vec<_> = builds.into_iter().map(Self::json).collect();
        let (typ, joined) = (Bundle::TYP, statements.join(","));
        (!joined.is_empty()).then(|| format!(r#"{{"typ":"{typ}","statements":[{joined}]}}"#))
    }
}

/// A lineage's row, with its newest build.
struct State {
    id: i64,
    changed: bool,
    reports_messages: bool,
    head: Option<Head>,
}

struct Head {
    build: Build,
    built_at: Timestamp,
    signing_key_id: Id,
    position: Position,
}

type Outcome = Result<Build, BuildError>;

impl Ledger {
    /// The newest build of a lineage, signed now if its events or a revocation call for a new one.
    pub fn build(
        &mut self,
        lineage: &Id,
        signer: &Signer,
        now: Timestamp,
    ) -> Result<Outcome, Error> {
        let outcome = self
            .build_all(std::slice::from_ref(lineage), signer, now)?
            .pop();
        Ok(outcome.unwrap_or_else(|| Err(BuildError::NotRecorded(lineage.clone()))))
    }

    /// [`build`](Self::build) for each lineage in turn, waiting for the disk once.
    pub fn build_all(
        &mut self,
        lineages: &[Id],
        signer: &Signer,
        now: Timestamp,
    ) -> Result<Vec<Outcome>, Error> {
        // Builds that still stand need no write lock.
        let snapshot = self.connection.transaction()?;
        let look =
            |key| Ok(State::read(&snapshot, key)?.and_then(|mut it| it.take_standing(signer)));
        let standing: Vec<Option<Build>> =
            lineages.iter().map(look).collect::<Result<_, Error>>()?;
        drop(snapshot);
        if standing.iter().all(Option::is_some) {
            return Ok(standing.into_iter().flatten().map(Ok).collect());
        }

        self.write_durably(|connection, prices| {
            let org_id = org_id(connection)?;
            let builder = Builder {
                connection,
                prices,
                signer,
                org_id,
                now,
            };
            let outcome = |(key, standing)| match standing {
                Some(build) => Ok(Ok(build)),
                None => builder.build(key),
            };
            lineages.iter().zip(standing).map(outcome).collect()
        })
    }

    /// The builds of a lineage that are kept, oldest first.
    pub fn builds(&self, lineage: &Id) -> Result<Vec<Signed>, Error> {
        let mut select = self.connection.prepare_cached(
            "SELECT statement FROM builds
             WHERE lineage = (SELECT id FROM lineages WHERE key = ?) ORDER BY seq",
        )?;
        let builds = select.query_map([lineage.as_str()], |row| row.statement(0))?;
        Ok(builds.collect::<Result<_, _>>()?)
    }
}

impl State {
    fn read(connection: &Connection, key: &Id) -> rusqlite::Result<Option<Self>> {
        let mut select = connection.prepare_cached(
            "SELECT id, changed, reports_messages,
                    digest, built_at, signing_key_id, last_checkpoint, last_act, statement
             FROM lineages LEFT JOIN builds
                 ON seq = (SELECT max(seq) FROM builds WHERE lineage = id)
             WHERE key = ?",
        )?;
        select.query_row([key.as_str()], Self::from_row).optional()
    }

    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let head = |digest| -> rusqlite::Result<Head> {
            Ok(Head {
                built_at: row.time(4)?,
                signing_key_id: row.parsed(5)?,
                position: Position {
                    checkpoint: row.get(6)?,
                    act: row.get(7)?,
                },
                build: Build {
                    digest,
                    json: row.get(8)?,
                    is_new: false,
                },
            })
        };
        Ok(Self {
            id: row.get(0)?,
            changed: row.get(1)?,
            reports_messages: row.get(2)?,
            head: row.digest(3)?.map(head).transpose()?,
        })
    }

    /// The newest build, if nothing calls for another look at it.
    fn take_standing(&mut self, signer: &Signer) -> Option<Build> {
        let stands = |head: &mut Head| !self.changed && !signer.is_revoked(&head.signing_key_id);
        Some(self.head.take_if(stands)?.build)
    }
}

/// Builds under the write lock, so that no other process can extend the same head.
struct Builder<'a> {
    connection: &'a Connection,
    prices: &'a Prices,
    signer: &'a Signer,
    org_id: Id,
    now: Timestamp,
}

impl Builder<'_> {
    fn build(&self, key: &Id) -> Result<Outcome, Error> {
        let Some(mut state) = State::read(self.connection, key)? else {
            return Ok(Err(BuildError::NotRecorded(key.clone())));
        };
        if let Some(build) = state.take_standing(self.signer) {
            return Ok(Ok(build));
        }
        let mut calls = CallTotals::read(self.connection, state.id)?;
        if calls.unpriced > 0 {
            let models = Calls::new(self.prices).price_the_rest(self.connection, state.id)?;
            if !models.is_empty() {
                return Ok(Err(BuildError::Unpriced {
                    lineage: key.clone(),
                    models,
                }));
            }
            calls = CallTotals::read(self.connection, state.id)?;
        }

        let head = state.head.as_ref();
        // A clock that was set back must not make a build older than the one that it follows.
        let built_at = head.map_or(self.now, |head| head.built_at.max(self.now));
        let facts = self.facts(key, &state, &calls, built_at)?;
        let previous = head.map(|head| head.build.to_signed()).transpose()?;
        let resumed = previous.as_ref().and_then(Lists::resume);
        let (mut lists, from) = resumed
            .zip(head.map(|head| head.position))
            .unwrap_or_default();
        let position = lists::extend(self.connection, state.id, from, &mut lists)?;

        let build = match self
            .signer
            .conduct_record(&facts, lists, previous.as_ref().into())
        {
            Ok(Some(signed)) => Some(self.keep(state.id, &signed, built_at, position)?),
            Ok(None) => state.head.map(|head| head.build),
            Err(cause) => {
                return Ok(Err(BuildError::Refused {
                    lineage: key.clone(),
                    cause,
                }));
            }
        };
        let settle = "UPDATE lineages SET changed = 0 WHERE id = ?";
        self.connection
            .prepare_cached(settle)?
            .execute([state.id])?;
        Ok(build.ok_or_else(|| BuildError::NotRecorded(key.clone())))
    }

    fn facts(
        &self,
        key: &Id,
        state: &State,
        calls: &CallTotals,
        built_at: Timestamp,
    ) -> Result<Facts, Error> {
        let notes = NoteTotals::read(self.connection, state.id)?;
        let time = Time::from_unix_millis(built_at.as_millisecond()).map_err(|_| Error::Clock)?;
        Ok(Facts {
            org_id: self.org_id.clone(),
            lineage_key: key.clone(),
            cost: notes.cost(calls, time.clone()),
            goal: notes.goal(calls),
            people: notes.people(state.reports_messages),
            lists_as_of: time.clone(),
            built_at: time,
        })
    }

    fn keep(
        &self,
        lineage: i64,
        signed: &Signed,
        built_at: Timestamp,
        position: Position,
    ) -> Result<Build, Error> {
        let insert = "INSERT OR FAIL INTO builds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)";
        self.connection.prepare_cached(insert)?.execute((
            signed.digest().as_bytes(),
            lineage,
            built_at.as_microsecond(),
            signed.key_id().as_str(),
            position.checkpoint,
            position.act,
            signed.json(),
        ))?;
        Ok(Build {
            digest: *signed.digest(),
            json: signed.json().into(),
            is_new: true,
        })
    }
}
