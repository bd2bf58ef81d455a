//! The ledger in a PostgreSQL database.

mod settings;
mod tls;
mod values;
mod waiting;

use std::collections::HashMap;
use std::error::Error as _;
use std::fmt::Write;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, TryStreamExt};
pub use settings::{InvalidUrl, Settings, names_a_password};
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use self::values::wire_type;
use self::waiting::Waiter;
use super::tables::Table;
use super::{Access, Row, Select, Store, Taken, VERSION, Value};
use crate::error::{Error, Result};

/// The one write lock. With it, rows are numbered in the order of their commits, so a build that
/// cites all up to a number can miss none.
const LOCK: &str = "SELECT pg_advisory_xact_lock(1668179060)";

/// Every query has an index. A plan made while a table was small would otherwise go on scanning it.
const PLANS: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
                     SET LOCAL jit = off";

/// The server ends a suspended writer's session, which frees the lock. It tries again on waking.
const WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
                       SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// The first schema of the search path that has the tables, and whether this user may use it.
/// `current_schemas` leaves out those that it may not. The catalog is asked by a query, since its
/// cache may not know yet of tables that are just made.
const SCHEMA_WITH_TABLES: &str = r#"
    SELECT schemaname, schemaname = ANY (current_schemas(false))
    FROM pg_tables, LATERAL (
        SELECT min(place) AS place
        FROM unnest(string_to_array(current_setting('search_path'), ',')) WITH ORDINALITY AS path (entry, place)
        WHERE replace(btrim(entry), '$user', current_user) IN ('"' || schemaname || '"', schemaname)
            OR lower(btrim(entry)) = schemaname
    ) listed
    WHERE tablename = 'conduct_state' AND (place IS NOT NULL OR schemaname = ANY (current_schemas(false)))
    ORDER BY place LIMIT 1"#;

/// `COPY` costs less for each row, and a round trip more.
const FEWEST_TO_COPY: usize = 256;

pub struct Postgres {
    client: Client,
    statements: HashMap<String, Statement>,
    waiter: Waiter,
    lock_timeout: Duration,
}

impl Postgres {
    /// Connects. Without the ledger's tables, it makes them if `may_create`, or else gives nothing.
    pub fn open(
        settings: &Settings,
        lock_timeout: Duration,
        may_create: bool,
    ) -> Result<Option<Self>> {
        let (client, waiter) = settings.connect(lock_timeout)?;
        let mut store = Self {
            client,
            waiter,
            statements: HashMap::new(),
            lock_timeout,
        };
        if !store.has_tables()? {
            if !may_create {
                return Ok(None);
            }
            store.run(&store.locking())?;
            // Another process may have got here first.
            if !store.has_tables()? {
                store.run(include_str!("schema.sql"))?;
            }
            store.commit(None)?;
        }
        store.state_after("")?;
        Ok(Some(store))
    }

    fn run(&self, sql: &str) -> Result<Vec<SimpleQueryMessage>> {
        self.waiter.wait(self.client.simple_query(sql))
    }

    fn has_tables(&self) -> Result<bool> {
        let found = self
            .run(SCHEMA_WITH_TABLES)?
            .into_iter()
            .find_map(|answer| match answer {
                SimpleQueryMessage::Row(row) => Some(row),
                _ => None,
            });
        match found {
            Some(row) if row.get(1) != Some("t") => {
                let schema = row.get(0).unwrap_or_default();
                let why = format!("permission denied for schema {schema}, which holds the ledger");
                Err(Error::Database(why.into()))
            }
            found => Ok(found.is_some()),
        }
    }

    fn locking(&self) -> String {
        // Zero would turn the limit off.
        let timeout = self.lock_timeout.as_millis().clamp(1, i32::MAX as u128);
        format!("{WRITING}; SET LOCAL lock_timeout = {timeout}; {LOCK}")
    }

    /// Runs `sql`, and in the same round trip checks the format and reads the next row number.
    fn state_after(&self, sql: &str) -> Result<i64> {
        let sql = format!("{sql}; SELECT version, next_number FROM conduct_state");
        let state = |answer: &SimpleQueryMessage| match answer {
            SimpleQueryMessage::Row(row) if row.len() == 2 => {
                Some((row.get(0)?.parse().ok()?, row.get(1)?.parse().ok()?))
            }
            _ => None,
        };
        match self.run(&sql)?.iter().find_map(state) {
            Some((VERSION, next_number)) => Ok(next_number),
            Some((found, _)) if found > VERSION => Err(Error::Newer {
                found,
                known: VERSION,
            }),
            _ => Err(Error::NotALedger),
        }
    }

    fn prepared(&mut self, sql: String) -> Result<Statement> {
        if let Some(statement) = self.statements.get(&sql) {
            return Ok(statement.clone());
        }
        let statement = self.waiter.wait(self.client.prepare(&sql))?;
        self.statements.insert(sql, statement.clone());
        Ok(statement)
    }

    fn copy(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        let copy = self.prepared(format!("COPY {} FROM STDIN BINARY", table.name))?;
        let types: Vec<_> = table.columns.iter().map(|it| wire_type(it.1)).collect();
        self.waiter.wait(async {
            let mut writer = pin!(BinaryCopyInWriter::new(
                self.client.copy_in(&copy).await?,
                &types
            ));
            for row in values.chunks(types.len()) {
                writer.as_mut().write_raw(row).await?;
            }
            writer.finish().await
        })?;
        Ok(())
    }

    fn execute(&mut self, sql: String, parameters: &[Vec<&Value>]) -> Result<()> {
        let statement = self.prepared(sql)?;
        let parameters: Vec<_> = parameters.iter().map(|it| it as _).collect();
        self.waiter
            .wait(self.client.execute(&statement, &parameters))?;
        Ok(())
    }
}

impl Store for Postgres {
    fn begin(&mut self, access: Access) -> Result<i64> {
        let begin = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into(),
            Access::Write | Access::Durable => self.locking(),
        };
        self.state_after(&format!("{begin}; {PLANS}"))
    }

    fn commit(&mut self, next_number: Option<i64>) -> Result<()> {
        let update = next_number.map(|it| format!("UPDATE conduct_state SET next_number = {it};"));
        let sql = update.unwrap_or_default() + "COMMIT";
        self.run(&sql).map(drop)
    }

    fn rollback(&mut self) -> Result<()> {
        self.run("ROLLBACK").map(drop)
    }

    fn is_awaited(&mut self) -> bool {
        let waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
        let answers = self.run(waiting);
        answers.map_or(true, |answers| answers.iter().any(is_row))
    }

    fn select(
        &mut self,
        select: &Select,
        each: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let limit = select.limit_value();
        let sql = match &select.keys {
            Some((column, _)) => {
                let typ = select.table.type_of(column);
                // One look into the index for each key, whatever the planner thinks of the table.
                let (typ, rows) = (wire_type(typ), select.to_sql("= wanted"));
                format!(
                    "SELECT found.* FROM unnest(?::{typ}[]) wanted, LATERAL ({rows} OFFSET 0) found"
                )
            }
            None => select.to_sql(""),
        };
        let keys = select.keys.iter().map(|it| &it.1 as &dyn ToSql);
        let values = select
            .values
            .iter()
            .chain(&limit)
            .map(|it| it as &dyn ToSql);
        let parameters: Vec<_> = keys.chain(values).collect();
        let statement = self.prepared(numbered(&sql))?;
        let mut rows = pin!(
            self.waiter
                .wait(self.client.query_raw(&statement, parameters))?
        );
        loop {
            // Most rows have arrived with the one before.
            let row = match rows.try_next().now_or_never() {
                Some(row) => row?,
                None => self.waiter.wait(rows.try_next())?,
            };
            let Some(row) = row else {
                return Ok(());
            };
            each(&row)?;
        }
    }

    fn insert(&mut self, table: &'static Table, taken: Taken, values: &[Value]) -> Result<()> {
        if taken == Taken::Fail && values.len() >= FEWEST_TO_COPY * table.columns.len() {
            return self.copy(table, values);
        }
        let (mut arrays, mut marks) = (Vec::new(), Vec::new());
        for (position, &(_, typ)) in table.columns.iter().enumerate() {
            let column = values.iter().skip(position).step_by(table.columns.len());
            arrays.push(column.collect());
            marks.push(format!("?::{}[]", wire_type(typ)));
        }
        let (name, marks, on_conflict) = (table.name, marks.join(", "), table.on_conflict(taken));
        let insert = format!("INSERT INTO {name} SELECT * FROM unnest({marks}) {on_conflict}");
        self.execute(numbered(&insert), &arrays)
    }

    fn delete(&mut self, table: &'static Table, column: &str, keys: &[Value]) -> Result<()> {
        let delete = format!("DELETE FROM {} WHERE {column} = ANY ($1)", table.name);
        self.execute(delete, &[keys.iter().collect()])
    }
}

fn is_row(answer: &SimpleQueryMessage) -> bool {
    matches!(answer, SimpleQueryMessage::Row(_))
}

/// `sql` with `$1`, `$2` and so on for its question marks.
fn numbered(sql: &str) -> String {
    let mut parts = sql.split('?');
    let mut numbered = parts.next().unwrap_or_default().to_owned();
    for (number, part) in (1..).zip(parts) {
        let _ = write!(numbered, "${number}{part}");
    }
    numbered
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(answer) = error.as_db_error() else {
            let cause = error.source().map(|cause| format!(": {cause}"));
            let message = format!("{error}{}", cause.unwrap_or_default());
            let is_io = error
                .source()
                .is_some_and(<dyn std::error::Error>::is::<std::io::Error>);
            return if is_io || error.is_closed() || error.source().is_none() {
                Self::Unreachable(message)
            } else {
                Self::Database(message.into())
            };
        };
        let (code, message) = (answer.code(), answer.message().to_owned());
        if *code == SqlState::LOCK_NOT_AVAILABLE {
            Self::Busy
        } else if *code == SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
            || ["08", "57P"].iter().any(|it| code.code().starts_with(it))
        {
            Self::Unreachable(message)
        } else {
            Self::Database(message.into())
        }
    }
}
