//! What observe mode has found, under each revision of the policy.

use amphikey_model::cost::Counted;
use amphikey_model::name::Name;
use amphikey_model::observation::{Cause, Finding, MeterCount, Observed};
use anyhow::Result;
use jiff::Timestamp;

use super::{Row, Tables, params};

impl Tables<'_> {
    /// Adds to what this hub and the others have stored. A removed device's link is skipped.
    pub fn add_observed(&self, revision: i64, found: &Observed) -> Result<()> {
        for (cause, more) in &found.findings {
            let cause = cause.to_string();
            let sql = "SELECT messages, meters, examples FROM observed_findings
                       WHERE revision = ? AND cause = ?";
            let stored = self
                .rows(sql, params![revision, cause], read_finding)?
                .pop();
            let mut finding = stored.unwrap_or_default();
            finding.absorb(more);
            let (meters, examples) = (
                finding.meters.to_bytes(),
                serde_json::to_string(&finding.examples)?,
            );
            self.run(
                "INSERT INTO observed_findings VALUES (?, ?, ?, ?, ?) ON CONFLICT (revision, cause)
                 DO UPDATE SET messages = excluded.messages, meters = excluded.meters, examples = excluded.examples",
                params![revision, cause, finding.messages, meters, examples],
            )?;
        }

        let upsert = |rows: &str| {
            format!(
                "INSERT INTO observed_links (device, revision, first_at, messages, today, enforced) {rows}
                 ON CONFLICT (revision, device) DO UPDATE SET
                     messages = observed_links.messages + excluded.messages,
                     today = observed_links.today + excluded.today,
                     enforced = observed_links.enforced + excluded.enforced"
            )
        };
        self.execute_bulk(
            &upsert("SELECT id, ?, ?, ?, ?, ? FROM devices WHERE name = ?"),
            &upsert(
                "SELECT id, revision, first_at, messages, today, enforced
                 FROM unnest(?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::TEXT[])
                 AS given (revision, first_at, messages, today, enforced, device) JOIN devices ON name = device",
            ),
            |put| {
                found.links.iter().try_for_each(|(device, (first, counted))| {
                    let [today, enforced] = counted.bytes;
                    put(params![revision, first, counted.messages, today, enforced, device])
                })
            },
        )
    }

    /// A cause that only a later release knows is left out.
    pub fn observed(&self, revision: i64) -> Result<Observed> {
        let sql =
            "SELECT messages, meters, examples, cause FROM observed_findings WHERE revision = ?";
        let findings = self.rows(sql, [revision], |row| {
            let cause = row.get::<String>(3)?.parse::<Cause>().ok();
            Ok(cause.zip(Some(read_finding(row)?)))
        })?;
        let sql = "SELECT name, first_at, messages, today, enforced
                   FROM observed_links JOIN devices ON id = device WHERE revision = ?";
        let links = self.rows(sql, [revision], |row| {
            let counted = Counted {
                messages: row.get(2)?,
                bytes: [row.get(3)?, row.get(4)?],
            };
            Ok((row.get::<Name>(0)?, (row.get::<Timestamp>(1)?, counted)))
        })?;
        Ok(Observed {
            findings: findings.into_iter().flatten().collect(),
            links: links.into_iter().collect(),
        })
    }

    /// Those under which anything was found, the newest first.
    pub fn observed_revisions(&self) -> Result<Vec<i64>> {
        let sql = "SELECT revision FROM policies
                   WHERE EXISTS (SELECT 1 FROM observed_findings AS it WHERE it.revision = policies.revision)
                      OR EXISTS (SELECT 1 FROM observed_links AS it WHERE it.revision = policies.revision)
                   ORDER BY revision DESC";
        self.all(sql, [])
    }

    pub fn delete_observed_up_to(&self, revision: i64) -> Result<()> {
        self.run(
            "DELETE FROM observed_findings WHERE revision <= ?",
            [revision],
        )?;
        self.run("DELETE FROM observed_links WHERE revision <= ?", [revision])
    }
}

fn read_finding(row: &Row<'_>) -> rusqlite::Result<Finding> {
    Ok(Finding {
        messages: row.get(0)?,
        meters: MeterCount::from_bytes(row.get_ref(1)?.as_bytes()?),
        // The counts are worth keeping without them.
        examples: serde_json::from_slice(row.get_ref(2)?.as_bytes()?).unwrap_or_default(),
    })
}
