//! The audit log.

use anyhow::Result;

use super::{Param, Tables, from_row, params};

const SELECT: &str = "SELECT sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash FROM audit";

/// One entry of the audit log. Changes and refusals each form a hash chain.
#[derive(Debug, Clone)]
pub struct AuditRow {
    pub sequence: i64,
    /// Milliseconds since 1970.
    pub at: i64,
    pub actor: String,
    pub origin: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
    pub refused: bool,
    /// Its place in its chain, from 1.
    pub link: i64,
    pub previous: Vec<u8>,
    pub hash: Vec<u8>,
}

/// Which audit entries to select. `None` matches every entry.
#[derive(Debug, Default, Clone, Copy)]
pub struct AuditFilter<'a> {
    pub actor: Option<&'a str>,
    /// A whole action, or the word before its dot.
    pub action: Option<&'a str>,
    pub subject: Option<&'a str>,
    pub refused: Option<bool>,
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub before_sequence: Option<i64>,
}

from_row!(AuditRow:
    sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash);

impl Tables<'_> {
    /// The newest first.
    pub fn audit_rows(&self, filter: &AuditFilter<'_>, limit: usize) -> Result<Vec<AuditRow>> {
        fn bound<T: Param>(value: &Option<T>) -> Option<&dyn Param> {
            value.as_ref().map(|value| value as _)
        }
        let is_family = filter.action.is_some_and(|action| !action.contains('.'));
        let conditions = [
            ("actor = ?", bound(&filter.actor)),
            match is_family {
                true => ("instr(action || '.', ? || '.') = 1", bound(&filter.action)),
                false => ("action = ?", bound(&filter.action)),
            },
            ("subject = ?", bound(&filter.subject)),
            ("refused = ?", bound(&filter.refused)),
            ("at >= ?", bound(&filter.since)),
            ("at < ?", bound(&filter.until)),
            ("sequence < ?", bound(&filter.before_sequence)),
        ];
        let (clauses, mut values): (String, Vec<_>) = conditions
            .into_iter()
            .filter_map(|(clause, value)| Some((format!(" AND {clause}"), value?)))
            .unzip();
        let sql = format!("{SELECT} WHERE true{clauses} ORDER BY sequence DESC LIMIT ?");
        values.push(&limit);
        self.all(&sql, values.as_slice())
    }

    /// The oldest first.
    pub fn audit_rows_after(&self, sequence: i64, limit: u32) -> Result<Vec<AuditRow>> {
        let sql = format!("{SELECT} WHERE sequence > ? ORDER BY sequence LIMIT ?");
        self.all(&sql, params![sequence, limit])
    }

    pub fn audit_head(&self, refused: bool) -> Result<Option<AuditRow>> {
        let sql = format!("{SELECT} WHERE refused = ? ORDER BY link DESC LIMIT 1");
        self.one(&sql, [refused])
    }

    /// The highest sequence number that was ever given out.
    pub fn last_audit_sequence(&self) -> Result<i64> {
        let sql = self.either(
            "SELECT seq FROM sqlite_sequence WHERE name = 'audit'",
            "SELECT seq FROM audit_sequence",
        );
        self.number(sql, [])
    }

    pub fn insert_audit_rows(&self, rows: &[AuditRow]) -> Result<()> {
        self.execute_bulk(
            "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            "INSERT INTO audit SELECT * FROM unnest(
                 ?::BIGINT[], ?::BIGINT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::TEXT[],
                 ?::BOOLEAN[], ?::BIGINT[], ?::BYTEA[], ?::BYTEA[])",
            |put| {
                rows.iter().try_for_each(|row| {
                    put(params![
                        row.sequence,
                        row.at,
                        row.actor,
                        row.origin,
                        row.action,
                        row.subject,
                        row.detail,
                        row.refused,
                        row.link,
                        row.previous,
                        row.hash
                    ])
                })
            },
        )
    }

    pub fn delete_refusals_up_to(&self, link: i64) -> Result<()> {
        self.run(
            "DELETE FROM audit WHERE refused = TRUE AND link <= ?",
            [link],
        )
    }
}
