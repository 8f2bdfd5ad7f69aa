//! The list of recent broadcasts. Evidence cannot give it: there is none of a Deniable broadcast,
//! nor of one that a device never got.

use amphikey_model::broadcast::{BroadcastRecord, BroadcastSummary};
use anyhow::Result;

use super::{Tables, params};

impl Tables<'_> {
    /// Adding one again changes nothing.
    pub fn add_broadcast(&self, record: &BroadcastRecord) -> Result<()> {
        let summary = serde_json::to_string(&record.summary)?;
        let findings = serde_json::to_string(&record.findings)?;
        let (id, at) = (&record.summary.id, record.summary.time.as_microsecond());
        self.run(
            "INSERT INTO broadcasts (id, at, bytes, summary, findings) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO NOTHING",
            params![id, at, findings.len(), summary, findings],
        )
    }

    /// Keeps the newest, up to a number and a size. The very newest always stays.
    pub fn trim_broadcasts(&self, count: usize, bytes: usize) -> Result<()> {
        let sql = format!(
            "DELETE FROM broadcasts WHERE id IN (SELECT id FROM (
                 SELECT id, row_number() OVER newer AS place, sum(bytes) OVER newer AS total
                 FROM broadcasts WINDOW newer AS (ORDER BY at DESC, id DESC)
             ) AS ranked WHERE place > {count} OR (place > 1 AND total > {bytes}))"
        );
        self.run(&sql, [])
    }

    /// The newest first, ahead of a time in microseconds and an id.
    pub fn broadcasts_before(
        &self,
        (at, id): (i64, &str),
        limit: usize,
    ) -> Result<Vec<BroadcastSummary>> {
        let sql = "SELECT summary FROM broadcasts WHERE (at, id) < (?, ?)
                   ORDER BY at DESC, id DESC LIMIT ?";
        let rows: Vec<String> = self.all(sql, params![at, id, limit])?;
        let summaries = rows.iter().map(|row| Ok(serde_json::from_str(row)?));
        summaries.collect()
    }

    pub fn find_broadcast(&self, id: &str) -> Result<Option<BroadcastRecord>> {
        let sql = "SELECT summary, findings FROM broadcasts WHERE id = ?";
        let Some((summary, findings)) = self.one::<(String, String)>(sql, [id])? else {
            return Ok(None);
        };
        Ok(Some(BroadcastRecord {
            summary: serde_json::from_str(&summary)?,
            findings: serde_json::from_str(&findings)?,
        }))
    }
}
