//! A populated registry of every format version opens with all of its rows.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::Value;
use tempfile::TempDir;

use super::sqlite::{MIGRATIONS, Sqlite};

/// The answer to each query, in an order that does not depend on the file's layout.
type Rows = BTreeMap<String, Vec<String>>;

fn golden_copy(version: usize, role: &str) -> (TempDir, PathBuf) {
    let golden = format!("../../tests/golden/registry-{version}/{role}.db");
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("registry.db");
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join(golden), &copy)
        .expect("each format version has a golden registry; see tests/golden/README.md");
    (folder, copy)
}

fn pairs(db: &Connection, sql: &str) -> Vec<(String, String)> {
    let mut statement = db.prepare(sql).unwrap();
    let pairs = statement.query_map([], |row| row.try_into()).unwrap();
    pairs.map(Result::unwrap).collect()
}

/// Every row, under the query that reads it. The same queries must work after a migration.
fn rows(db: &Connection) -> Rows {
    let sql = "SELECT t.name, group_concat('[' || c.name || ']')
               FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
               WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name";
    let tables = pairs(db, sql).into_iter();
    answers(
        db,
        tables.map(|(table, columns)| format!("SELECT {columns} FROM {table}")),
    )
}

fn answers(db: &Connection, queries: impl Iterator<Item = String>) -> Rows {
    let answer = |query: &str| {
        let mut statement = db.prepare(query).unwrap();
        let columns = 0..statement.column_count();
        let rows = statement.query_map([], |row| {
            let values = columns
                .clone()
                .map(|column| row.get::<_, Value>(column).unwrap());
            Ok(format!("{:?}", Vec::from_iter(values)))
        });
        let mut rows: Vec<_> = rows.unwrap().map(Result::unwrap).collect();
        rows.sort();
        rows
    };
    queries
        .map(|query| (query.clone(), answer(&query)))
        .collect()
}

fn schema(db: &Connection) -> Vec<(String, String)> {
    pairs(
        db,
        "SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name",
    )
}

#[test]
fn every_version_opens_with_its_rows_and_ends_with_the_schema_of_a_new_registry() {
    for (version, role) in (1..=MIGRATIONS.len()).flat_map(|it| [(it, "hub"), (it, "field")]) {
        let (folder, path) = golden_copy(version, role);
        let before = rows(&Connection::open(&path).unwrap());
        assert!(before.values().any(|rows| !rows.is_empty()));

        let Sqlite(db) = Sqlite::open(&path).unwrap();
        assert!(
            answers(&db, before.keys().cloned()) == before,
            "{role} {version}"
        );
        let Sqlite(new) = Sqlite::create(&folder.path().join("new.db")).unwrap();
        assert!(
            schema(&db) == schema(&new),
            "the schema has changed without a migration; see tests/golden/README.md"
        );
    }
}

/// Drops each table and makes it again, as SQLite requires for most changes to a column.
fn rebuilding_every_table(db: &Connection) -> String {
    let sql =
        "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    let rebuild = |(table, create)| {
        format!(
            "CREATE TEMP TABLE kept AS SELECT * FROM {table}; DROP TABLE {table}; {create};
             INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept;"
        )
    };
    pairs(db, sql).into_iter().map(rebuild).collect()
}

#[test]
fn a_migration_that_rebuilds_tables_deletes_nothing() {
    let (_folder, path) = golden_copy(MIGRATIONS.len(), "hub");
    let mut registry = Sqlite::open(&path).unwrap();
    let (before, rebuild) = (rows(&registry.0), rebuilding_every_table(&registry.0));

    // The fault itself, to show that these rows can be lost: in a transaction the pragma is idle.
    let careless = registry.0.transaction().unwrap();
    let sql = format!("PRAGMA foreign_keys = OFF; PRAGMA defer_foreign_keys = ON; {rebuild}");
    careless.execute_batch(&sql).unwrap();
    assert!(rows(&careless) != before);
    careless.rollback().unwrap();

    registry
        .migrate(&[MIGRATIONS, &[&rebuild]].concat())
        .unwrap();
    assert!(rows(&registry.0) == before);
    let error = registry.version().unwrap_err();
    assert!(error.to_string().contains("later release"), "{error}");
}

#[test]
fn a_migration_that_fails_or_breaks_a_reference_changes_nothing() {
    for migration in ["DELETE FROM devices", "DELETE FROM meters; SELECT nonsense"] {
        let (_folder, path) = golden_copy(MIGRATIONS.len(), "hub");
        let mut registry = Sqlite::open(&path).unwrap();
        let before = rows(&registry.0);
        assert!(
            registry
                .migrate(&[MIGRATIONS, &[migration]].concat())
                .is_err()
        );
        assert!(rows(&registry.0) == before);
        assert_eq!(registry.version().unwrap(), MIGRATIONS.len());
    }
}
