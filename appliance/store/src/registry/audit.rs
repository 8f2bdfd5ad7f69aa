use anyhow::Result;

use super::{Param, Row, Tables, params};

const SELECT: &str = "SELECT sequence, at, actor, origin, action, subject, detail, refused, link, previous, hash FROM audit";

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

fn read_row(row: &Row<'_>) -> rusqlite::Result<AuditRow> {
    Ok(AuditRow {
        sequence: row.get(0)?,
        at: row.get(1)?,
        actor: row.get(2)?,
        origin: row.get(3)?,
        action: row.get(4)?,
        subject: row.get(5)?,
        detail: row.get(6)?,
        refused: row.get(7)?,
        link: row.get(8)?,
        previous: row.get(9)?,
        hash: row.get(10)?,
    })
}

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
        let limit = limit as i64;
        values.push(&limit);
        self.rows(&sql, values.as_slice(), read_row)
    }

    /// The oldest first.
    pub fn audit_rows_after(&self, sequence: i64, limit: u32) -> Result<Vec<AuditRow>> {
        let sql = format!("{SELECT} WHERE sequence > ? ORDER BY sequence LIMIT ?");
        self.rows(&sql, params![sequence, limit], read_row)
    }

    pub fn audit_head(&self, refused: bool) -> Result<Option<AuditRow>> {
        let sql = format!("{SELECT} WHERE refused = ? ORDER BY link DESC LIMIT 1");
        Ok(self.rows(&sql, [refused], read_row)?.pop())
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
        self.execute(
            "DELETE FROM audit WHERE refused = TRUE AND link <= ?",
            [link],
        )
        .map(drop)
    }
}
