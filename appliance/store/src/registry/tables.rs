//! What lets one query serve both databases.
//!
//! Values are SQLite's: integers, text and bytes, with `?` or `?N` as placeholders. A query keeps
//! to the SQL that both know, and [`Tables::either`] spells the rest.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use amphikey_model::name::Name;
use anyhow::{Result, bail};
use jiff::Timestamp;
use rusqlite::params_from_iter;
use rusqlite::types::{FromSql, Type, Value, ValueRef};

use super::{Param, Params, postgres};

/// One consistent view of the registry, or one all-or-nothing change to it.
pub struct Tables<'a> {
    pub(super) db: Db<'a>,
    /// Whether running hubs must follow what was written.
    pub(super) has_news: Cell<bool>,
}

/// A connection that is in a transaction.
#[derive(Clone, Copy)]
pub(super) enum Db<'a> {
    Sqlite(&'a rusqlite::Connection),
    Postgres(&'a postgres::Connection),
}

pub(super) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Postgres(&'a [Value]),
}

/// Takes the parameters of one row.
pub(super) type Put<'a> = &'a mut dyn FnMut(&[&dyn Param]) -> Result<()>;

impl<'a> Tables<'a> {
    pub(super) fn new(db: Db<'a>) -> Self {
        Self {
            db,
            has_news: Cell::new(false),
        }
    }

    pub(super) fn either<T>(&self, sqlite: T, postgres: T) -> T {
        match self.db {
            Db::Sqlite(_) => sqlite,
            Db::Postgres(_) => postgres,
        }
    }

    pub(super) fn postgres(&self) -> Result<&'a postgres::Connection> {
        match self.db {
            Db::Sqlite(_) => bail!("that takes a registry in PostgreSQL"),
            Db::Postgres(db) => Ok(db),
        }
    }

    /// Has every hub woken once this transaction is committed, and notice if it is ever lost.
    pub fn announce(&self) {
        self.has_news.set(true);
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows: rusqlite::Result<_> = match self.db {
            Db::Sqlite(db) => db
                .prepare_cached(sql)?
                .query_map(params_from_iter(params.values()), |row| {
                    read(&Row::Sqlite(row))
                })?
                .collect(),
            Db::Postgres(db) => {
                let rows = db.query(sql, &params.values())?;
                rows.iter().map(|row| read(&Row::Postgres(row))).collect()
            }
        };
        Ok(rows?)
    }

    /// The rows of a query whose parameter is a list of devices, by the name in that column.
    pub(super) fn rows_by_device<T>(
        &self,
        sql: &str,
        devices: &[&Name],
        name_column: usize,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<HashMap<String, Vec<T>>> {
        let mut groups: HashMap<String, Vec<T>> = HashMap::new();
        self.rows(sql, [serde_json::to_string(devices)?], |row| {
            let (name, value) = (row.get_ref(name_column)?.as_str()?, read(row)?);
            match groups.get_mut(name) {
                Some(group) => group.push(value),
                None => drop(groups.insert(name.into(), vec![value])),
            }
            Ok(())
        })?;
        Ok(groups)
    }

    /// The one value of the one row, or zero if there is none.
    pub(super) fn number<T: FromSql + Default>(&self, sql: &str, params: impl Params) -> Result<T> {
        let mut rows = self.rows(sql, params, |row| row.get(0))?;
        Ok(rows.pop().unwrap_or_default())
    }

    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        match self.db {
            Db::Sqlite(db) => Ok(db
                .prepare_cached(sql)?
                .execute(params_from_iter(params.values()))?),
            Db::Postgres(db) => db.execute(sql, &params.values()),
        }
    }

    /// Writes many rows. SQLite's statement takes one at a time. PostgreSQL's takes an array for
    /// each parameter, since a round trip for each row would be slow.
    pub(super) fn execute_bulk(
        &self,
        sqlite: &str,
        postgres: &str,
        rows: impl FnOnce(Put<'_>) -> Result<()>,
    ) -> Result<()> {
        match self.db {
            Db::Sqlite(db) => {
                let mut statement = db.prepare_cached(sqlite)?;
                rows(&mut |row| {
                    let values = row.iter().map(Param::value);
                    Ok(statement.execute(params_from_iter(values)).map(drop)?)
                })
            }
            Db::Postgres(db) => db.execute_bulk(postgres, rows),
        }
    }

    /// Follows a column, to ask whether it is among the texts of a parameter that is a JSON array.
    pub(super) fn in_list(&self) -> &'static str {
        self.either(
            "IN (SELECT value FROM json_each(?))",
            "= ANY (ARRAY(SELECT json_array_elements_text(?::TEXT::JSON)))",
        )
    }

    /// What `LIMIT` takes where there is only an `OFFSET`.
    pub(super) fn no_limit(&self) -> &'static str {
        self.either("-1", "ALL")
    }
}

impl Row<'_> {
    pub fn get_ref(&self, column: usize) -> rusqlite::Result<ValueRef<'_>> {
        match self {
            Self::Sqlite(row) => row.get_ref(column),
            Self::Postgres(values) => values
                .get(column)
                .map(ValueRef::from)
                .ok_or(rusqlite::Error::InvalidColumnIndex(column)),
        }
    }

    pub fn get<T: FromSql>(&self, column: usize) -> rusqlite::Result<T> {
        T::column_result(self.get_ref(column)?).map_err(|error| damaged(column, error))
    }
}

/// A column that holds a value as text.
pub(super) fn parsed<T: FromStr<Err: Display>>(
    row: &Row<'_>,
    column: usize,
) -> rusqlite::Result<T> {
    row.get_ref(column)?
        .as_str()?
        .parse()
        .map_err(|error| damaged(column, error))
}

pub(super) fn optional<T: FromStr<Err: Display>>(
    row: &Row<'_>,
    column: usize,
) -> rusqlite::Result<Option<T>> {
    row.get_ref(column)?
        .as_str_or_null()?
        .map(|_| parsed(row, column))
        .transpose()
}

/// A column that holds seconds since 1970.
pub(super) fn timestamp(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_second(row.get(column)?).map_err(|error| damaged(column, error))
}

pub(super) fn optional_timestamp(
    row: &Row<'_>,
    column: usize,
) -> rusqlite::Result<Option<Timestamp>> {
    let seconds: Option<i64> = row.get(column)?;
    seconds.map(|_| timestamp(row, column)).transpose()
}

pub(super) fn damaged(column: usize, error: impl Display) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
}
