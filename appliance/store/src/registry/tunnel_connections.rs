//! The record of each connection through a tunnel. Hubs do not follow these rows, so writing them
//! leaves no mark.

use amphikey_model::name::Name;
use amphikey_model::tunnel::ConnectionRecord;
use anyhow::Result;
use jiff::Timestamp;

use super::{FromRow, Row, Tables, damaged, params};

const COLUMNS: &str = "id, tunnel, device, source, started_at, counted_at, is_open,
     client_bytes, target_bytes, late_datagrams, failure";

impl Tables<'_> {
    /// Adds records, or brings them up to date. Each id may come once.
    pub fn put_connections(&self, records: &[ConnectionRecord]) -> Result<()> {
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO tunnel_connections ({COLUMNS}) {rows}
                 ON CONFLICT (id) DO UPDATE SET counted_at = excluded.counted_at,
                     is_open = excluded.is_open, client_bytes = excluded.client_bytes,
                     target_bytes = excluded.target_bytes, late_datagrams = excluded.late_datagrams,
                     failure = excluded.failure"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
            &upsert(
                "SELECT * FROM unnest(?::BIGINT[], ?::TEXT[], ?::TEXT[], ?::TEXT[], ?::BIGINT[],
                     ?::BIGINT[], ?::BOOLEAN[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::TEXT[])",
            ),
            |put| {
                records.iter().try_for_each(|it| {
                    put(params![
                        it.id,
                        it.tunnel,
                        it.device,
                        it.source,
                        it.started_at.as_microsecond(),
                        it.counted_at.as_microsecond(),
                        it.is_open,
                        it.client_bytes,
                        it.target_bytes,
                        it.late_datagrams,
                        it.failure,
                    ])
                })
            },
        )
    }

    /// The newest first, ahead of a start in microseconds and an id.
    pub fn connections_before(
        &self,
        tunnel: Option<&Name>,
        (started_at, id): (i64, i64),
        limit: usize,
    ) -> Result<Vec<ConnectionRecord>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM tunnel_connections WHERE {} AND (started_at, id) < (?2, ?3)
             ORDER BY started_at DESC, id DESC LIMIT ?4",
            of_tunnel(tunnel)
        );
        self.all(&sql, params![tunnel, started_at, id, limit])
    }

    /// When the newest record began that is not among the newest `count`.
    pub fn connection_start_beyond(
        &self,
        tunnel: Option<&Name>,
        count: usize,
    ) -> Result<Option<Timestamp>> {
        let sql = format!(
            "SELECT started_at FROM tunnel_connections WHERE {}
             ORDER BY started_at DESC LIMIT 1 OFFSET ?2",
            of_tunnel(tunnel)
        );
        Ok((self.rows(&sql, params![tunnel, count], |row| time(row, 0))?).pop())
    }

    /// Deletes at most `limit` of the records that began no later than `last`. Returns their number.
    pub fn delete_connections_until(
        &self,
        tunnel: Option<&Name>,
        last: Timestamp,
        limit: usize,
    ) -> Result<usize> {
        let sql = format!(
            "DELETE FROM tunnel_connections WHERE id IN (
                 SELECT id FROM tunnel_connections WHERE {} AND started_at <= ?2
                 ORDER BY started_at LIMIT ?3)",
            of_tunnel(tunnel)
        );
        self.execute(&sql, params![tunnel, last.as_microsecond(), limit])
    }
}

/// A condition on the first parameter.
fn of_tunnel(tunnel: Option<&Name>) -> &'static str {
    match tunnel {
        Some(_) => "tunnel = ?1",
        None => "CAST(?1 AS TEXT) IS NULL",
    }
}

fn time(row: &Row<'_>, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_microsecond(row.get(column)?).map_err(|error| damaged(column, error))
}

impl FromRow for ConnectionRecord {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            tunnel: row.get(1)?,
            device: row.get(2)?,
            source: row.get(3)?,
            started_at: time(row, 4)?,
            counted_at: time(row, 5)?,
            is_open: row.get(6)?,
            client_bytes: row.get(7)?,
            target_bytes: row.get(8)?,
            late_datagrams: row.get(9)?,
            failure: row.get(10)?,
        })
    }
}
