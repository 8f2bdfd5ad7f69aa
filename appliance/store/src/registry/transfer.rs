//! Copying a whole registry from SQLite to PostgreSQL, or back, and comparing two of them.
//!
//! SQLite's schema says which columns there are, so a new one cannot be left behind.

use anyhow::{Context, Result, ensure};
use rusqlite::types::Value;

use super::{Db, Tables, params};

/// The tables to copy, each after those that it references.
pub(super) const TABLES: [&str; 33] = [
    "devices",
    "changes",
    "device_keys",
    "removed_keys",
    "rotated_keys",
    "recoveries",
    "device_usage",
    "device_budgets",
    "device_vitals",
    "broadcasts",
    "node_keys",
    "release_key",
    "enrolment_tokens",
    "meters",
    "removed_meters",
    "tunnels",
    "tunnel_connections",
    "strangers",
    "policies",
    "observed_findings",
    "observed_links",
    "brakes",
    "brake_counts",
    "packages",
    "package_pieces",
    "rollouts",
    "rollout_members",
    "users",
    "policy_drafts",
    "logins",
    "login_links",
    "api_tokens",
    "audit",
];
/// Tables whose insertion order matters.
const IN_ROWID_ORDER: [&str; 3] = ["device_keys", "node_keys", "logins"];
/// Totals that each database maintains with triggers.
const DERIVED: [&str; 3] = [
    "SELECT trust, devices FROM trust_totals ORDER BY trust",
    "SELECT meters, 0 FROM meter_total",
    "SELECT device, meters FROM meter_counts WHERE meters != 0 ORDER BY device",
];
const PAGE: u32 = 2000;
/// Each piece of a package is large.
const PAGE_OF_PIECES: u32 = 16;

type Values = Vec<Value>;

struct Shape {
    table: &'static str,
    /// The primary key comes first.
    columns: Vec<String>,
    key_len: usize,
}

impl Tables<'_> {
    /// Replaces all rows with those of a registry in the other database.
    pub fn fill_from(&self, source: &Tables<'_>) -> Result<()> {
        if let Db::Postgres(_) = self.db {
            self.execute(&format!("TRUNCATE {} CASCADE", TABLES.join(", ")), [])?;
        }
        for shape in self.either(self, source).shapes()? {
            let (table, columns) = (shape.table, shape.column_list());
            let insert = format!("INSERT INTO {table} ({columns})");
            let values = vec!["?"; shape.columns.len()].join(", ");
            let arrays = self.either(source, self).array_parameters(&shape)?;
            let copy = || {
                let mut page = source.page(&shape, None)?;
                while let Some(last) = page.last() {
                    self.execute_bulk(
                        &format!("{insert} VALUES ({values})"),
                        &format!("{insert} SELECT * FROM unnest({arrays})"),
                        |put| {
                            let mut rows = page.iter();
                            rows.try_for_each(|row| {
                                put(&Vec::from_iter(row.iter().map(|value| value as _)))
                            })
                        },
                    )?;
                    page = source.page(&shape, Some(last))?;
                }
                anyhow::Ok(())
            };
            copy().with_context(|| format!("cannot copy the table {table}"))?;
        }
        self.resume_counting(source.last_audit_sequence()?)
    }

    /// Compares every row with that of a registry in the other database, and returns their number.
    pub fn require_same_as(&self, other: &Tables<'_>) -> Result<u64> {
        let mut count = 0;
        for shape in self.either(self, other).shapes()? {
            let mut last = None;
            loop {
                let mut page = self.page(&shape, last.as_ref())?;
                ensure!(
                    page == other.page(&shape, last.as_ref())?,
                    "the copy of the table {} differs",
                    shape.table
                );
                count += page.len() as u64;
                last = page.pop();
                if last.is_none() {
                    break;
                }
            }
        }
        for sql in DERIVED {
            let is_same = self.values(sql, &[], 2)? == other.values(sql, &[], 2)?;
            ensure!(is_same, "the copy's totals differ");
        }
        Ok(count)
    }

    /// The columns of each table. `self` must be SQLite.
    fn shapes(&self) -> Result<Vec<Shape>> {
        let shape = |table| {
            let sql = "SELECT name, pk > 0 FROM pragma_table_info(?) ORDER BY pk = 0, pk";
            let found: Vec<(String, bool)> = self.all(sql, [table])?;
            let key_len = found.iter().filter(|(_, is_key)| *is_key).count();
            let rowid = IN_ROWID_ORDER.contains(&table).then(|| "rowid".into());
            let columns = found.into_iter().map(|(name, _)| name).chain(rowid);
            Ok(Shape {
                table,
                columns: columns.collect(),
                key_len,
            })
        };
        TABLES.into_iter().map(shape).collect()
    }

    /// A typed array placeholder for each column. `self` must be PostgreSQL.
    fn array_parameters(&self, shape: &Shape) -> Result<String> {
        let sql = "SELECT format_type(atttypid, NULL) FROM pg_attribute
                   WHERE attrelid = to_regclass(?) AND attname = ?::TEXT";
        let parameter = |column: &String| {
            let kind = self.one::<String>(sql, [shape.table, column])?;
            let kind = kind.with_context(|| format!("{} lacks {column}", shape.table))?;
            Ok(format!("?::{kind}[]"))
        };
        let parameters: Result<Vec<_>> = shape.columns.iter().map(parameter).collect();
        Ok(parameters?.join(", "))
    }

    fn page(&self, shape: &Shape, after: Option<&Values>) -> Result<Vec<Values>> {
        let (table, columns) = (shape.table, shape.column_list());
        let key = shape.columns[..shape.key_len].join(", ");
        let after = after.map_or(&[][..], |row| &row[..shape.key_len]);
        let condition = match after.len() {
            0 => String::new(),
            len => format!("WHERE ({key}) > ({})", vec!["?"; len].join(", ")),
        };
        let rows = if table == "package_pieces" {
            PAGE_OF_PIECES
        } else {
            PAGE
        };
        let sql = format!("SELECT {columns} FROM {table} {condition} ORDER BY {key} LIMIT {rows}");
        self.values(&sql, after, shape.columns.len())
    }

    fn values(&self, sql: &str, given: &[Value], width: usize) -> Result<Vec<Values>> {
        self.rows(sql, given, |row| {
            (0..width).map(|column| row.get(column)).collect()
        })
    }

    /// The audit log's counter is copied as it is, since it shows if the newest entries are gone.
    fn resume_counting(&self, audit_sequence: i64) -> Result<()> {
        if let Db::Sqlite(_) = self.db {
            let sql = "UPDATE sqlite_sequence SET seq = ? WHERE name = 'audit'";
            return self.run(sql, [audit_sequence]);
        }
        self.execute("UPDATE audit_sequence SET seq = ?", [audit_sequence])?;
        let counted = IN_ROWID_ORDER.map(|table| (table, "rowid"));
        for (table, column) in counted.into_iter().chain([("devices", "id")]) {
            let sql =
                format!("SELECT setval(pg_get_serial_sequence(?, ?), max({column})) FROM {table}");
            self.execute(&sql, params![table, column])?;
        }
        self.announce();
        self.run(&format!("ANALYZE {}", TABLES.join(", ")), [])
    }
}

impl Shape {
    fn column_list(&self) -> String {
        format!("\"{}\"", self.columns.join("\", \""))
    }
}
