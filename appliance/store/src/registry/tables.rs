//! Running one query on either database.
//!
//! Values are SQLite's: integers, text and bytes, with `?` or `?N` as placeholders. A query keeps
//! to the SQL that both know, and [`Tables::either`] spells the rest.

use std::cell::Cell;
use std::collections::HashMap;

use amphikey_model::name::Name;
use anyhow::{Result, bail};
use rusqlite::params_from_iter;

use super::row::FromColumn;
use super::{FromRow, Param, Params, Row, postgres};

/// One consistent view of the registry, or one all-or-nothing change to it.
pub struct Tables<'a> {
    pub(super) db: Db<'a>,
    /// Whether running hubs must follow what was written.
    pub(super) must_notify: Cell<bool>,
}

/// A connection that is in a transaction.
#[derive(Clone, Copy)]
pub(super) enum Db<'a> {
    Sqlite(&'a rusqlite::Connection),
    Postgres(&'a postgres::Connection),
}

/// Takes the parameters of one row.
pub(super) type Put<'a> = &'a mut dyn FnMut(&[&dyn Param]) -> Result<()>;

impl<'a> Tables<'a> {
    pub(super) fn new(db: Db<'a>) -> Self {
        Self {
            db,
            must_notify: Cell::new(false),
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
            Db::Sqlite(_) => bail!("that needs a registry in PostgreSQL"),
            Db::Postgres(db) => Ok(db),
        }
    }

    /// On commit, adds a mark to the history and notifies every hub.
    pub fn announce(&self) {
        self.must_notify.set(true);
    }

    /// Every row of a query.
    pub(super) fn all<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, T::from_row)
    }

    /// The row of a query that has at most one.
    pub(super) fn one<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.all(sql, params)?.pop())
    }

    /// Every row of a query, converted by `read`.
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

    /// The single value that a query selects, or zero or false if there is no row.
    pub(super) fn number<T: FromColumn + Default>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<T> {
        Ok(self.one(sql, params)?.unwrap_or_default())
    }

    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    /// Returns the number of rows that were changed.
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

    /// SQL that tests a column against a parameter which is a JSON array of strings.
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
