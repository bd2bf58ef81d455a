//! The ledger in a PostgreSQL database.

mod settings;
mod tls;
mod values;

use std::collections::HashMap;
use std::error::Error as _;
use std::fmt::Write;
use std::time::Duration;

use postgres::binary_copy::BinaryCopyInWriter;
use postgres::error::SqlState;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use postgres::{Client, SimpleQueryMessage, Statement};
pub use settings::{InvalidUrl, Settings};

use self::values::wire_type;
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

/// `COPY` costs less for each row, and a round trip more.
const FEWEST_TO_COPY: usize = 256;

pub struct Postgres {
    client: Client,
    statements: HashMap<String, Statement>,
    lock_timeout: Duration,
}

impl Postgres {
    /// Connects. Without the ledger's tables, it makes them if `may_create`, or else gives nothing.
    pub fn open(
        settings: &Settings,
        lock_timeout: Duration,
        may_create: bool,
    ) -> Result<Option<Self>> {
        let mut store = Self {
            client: settings.connect(lock_timeout)?,
            statements: HashMap::new(),
            lock_timeout,
        };
        if !store.has_tables()? {
            if !may_create {
                return Ok(None);
            }
            store.client.batch_execute(&store.locking())?;
            // Another process may have got here first.
            if !store.has_tables()? {
                store.client.batch_execute(include_str!("schema.sql"))?;
            }
            store.commit(None)?;
        }
        store.state_after("")?;
        Ok(Some(store))
    }

    /// Asks the catalog by a query, since its cache may not know yet of tables that are just made.
    fn has_tables(&mut self) -> Result<bool> {
        let select = "SELECT FROM pg_tables
                      WHERE tablename = 'conduct_state' AND schemaname = ANY (current_schemas(false))";
        let answers = self.client.simple_query(select)?;
        Ok(answers.iter().any(is_row))
    }

    fn locking(&self) -> String {
        // Zero would turn the limit off.
        let timeout = self.lock_timeout.as_millis().clamp(1, i32::MAX as u128);
        format!("{WRITING}; SET LOCAL lock_timeout = {timeout}; {LOCK}")
    }

    /// Runs `sql`, and in the same round trip checks the format and reads the next row number.
    fn state_after(&mut self, sql: &str) -> Result<i64> {
        let sql = format!("{sql}; SELECT version, next_number FROM conduct_state");
        let state = |answer: &SimpleQueryMessage| match answer {
            SimpleQueryMessage::Row(row) if row.len() == 2 => {
                Some((row.get(0)?.parse().ok()?, row.get(1)?.parse().ok()?))
            }
            _ => None,
        };
        match self.client.simple_query(&sql)?.iter().find_map(state) {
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
        let statement = self.client.prepare(&sql)?;
        self.statements.insert(sql, statement.clone());
        Ok(statement)
    }

    fn copy(&mut self, table: &Table, values: &[Value]) -> Result<()> {
        let copy = self.prepared(format!("COPY {} FROM STDIN BINARY", table.name))?;
        let types: Vec<_> = table.columns.iter().map(|it| wire_type(it.1)).collect();
        let mut writer = BinaryCopyInWriter::new(self.client.copy_in(&copy)?, &types);
        for row in values.chunks(types.len()) {
            writer.write_raw(row)?;
        }
        writer.finish()?;
        Ok(())
    }

    fn execute(&mut self, sql: String, parameters: &[Vec<&Value>]) -> Result<()> {
        let statement = self.prepared(sql)?;
        let parameters: Vec<_> = parameters.iter().map(|it| it as _).collect();
        self.client.execute(&statement, &parameters)?;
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
        Ok(self.client.batch_execute(&sql)?)
    }

    fn rollback(&mut self) -> Result<()> {
        Ok(self.client.batch_execute("ROLLBACK")?)
    }

    fn is_awaited(&mut self) -> bool {
        let waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
        let answers = self.client.simple_query(waiting);
        answers.map_or(true, |answers| answers.iter().any(is_row))
    }

    fn check(&mut self) -> Result<()> {
        Ok(self.client.is_valid(Duration::from_secs(5))?)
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
        let mut rows = self.client.query_raw(&statement, parameters)?;
        while let Some(row) = rows.next()? {
            each(&row)?;
        }
        Ok(())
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

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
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
