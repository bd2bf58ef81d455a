//! A request for rows of one table.

use std::fmt::Write;

use super::Value;
use super::tables::Table;

/// Rows of one table. With keys, the order and the limit hold among the rows of each key.
#[derive(Debug)]
pub struct Select {
    pub table: &'static Table,
    columns: &'static str,
    pub keys: Option<(&'static str, Vec<Value>)>,
    /// Comparisons that both databases read alike, with `?` for each value.
    conditions: Vec<&'static str>,
    pub values: Vec<Value>,
    order: Option<&'static str>,
    pub limit: Option<u64>,
}

impl Select {
    pub fn from(table: &'static Table) -> Self {
        Self {
            table,
            columns: "*",
            keys: None,
            conditions: Vec::new(),
            values: Vec::new(),
            order: None,
            limit: None,
        }
    }

    pub fn columns(self, columns: &'static str) -> Self {
        Self { columns, ..self }
    }

    /// Only rows with one of `keys` in `column`.
    pub fn by(self, column: &'static str, keys: impl IntoIterator<Item: Into<Value>>) -> Self {
        // In the order of the index, and each row once.
        let mut keys: Vec<Value> = keys.into_iter().map(Into::into).collect();
        keys.sort_unstable();
        keys.dedup();
        let keys = Some((column, keys));
        Self { keys, ..self }
    }

    pub fn when(
        mut self,
        condition: &'static str,
        values: impl IntoIterator<Item = Value>,
    ) -> Self {
        self.conditions.push(condition);
        self.values.extend(values);
        self
    }

    /// A condition on one value, if there is one.
    pub fn when_some(self, condition: &'static str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.when(condition, [value.into()]),
            None => self,
        }
    }

    pub fn order(self, order: &'static str) -> Self {
        let order = Some(order);
        Self { order, ..self }
    }

    pub fn limit(self, limit: u64) -> Self {
        let limit = Some(limit);
        Self { limit, ..self }
    }

    /// Its SQL, where `key_is` compares the key's column. The `?`s are for the values, then for
    /// the limit.
    pub fn to_sql(&self, key_is: &str) -> String {
        let mut sql = format!(
            "SELECT {} FROM {} WHERE TRUE",
            self.columns, self.table.name
        );
        if let Some((column, _)) = &self.keys {
            let _ = write!(sql, " AND {column} {key_is}");
        }
        for condition in &self.conditions {
            let _ = write!(sql, " AND {condition}");
        }
        if let Some(order) = self.order {
            let _ = write!(sql, " ORDER BY {order}");
        }
        if self.limit.is_some() {
            sql += " LIMIT ?";
        }
        sql
    }

    /// The limit as the last value.
    pub fn limit_value(&self) -> Option<Value> {
        Some(Value::Int(self.limit?.try_into().unwrap_or(i64::MAX)))
    }
}
