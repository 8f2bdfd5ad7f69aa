//! The release and the vitals that each device has last reported.

use std::collections::BTreeMap;

use amphikey_model::name::Name;
use amphikey_model::vitals::{Heard, Vitals};
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, params};

/// The clocks of a cluster's hubs may differ by this much.
const LEEWAY_MILLIS: i64 = 60_000;

impl Tables<'_> {
    /// Keeps what another hub has heard later, and keeps the vitals of a device that has only named
    /// its release. A removed device is skipped.
    pub fn store_vitals(&self, heard: &BTreeMap<Name, Heard>, now: Timestamp) -> Result<()> {
        // A row from a clock that was ahead must not block its successors.
        let sql = "UPDATE device_vitals SET heard_at = 0 WHERE heard_at > ?";
        self.run(sql, [now.as_millisecond() + LEEWAY_MILLIS])?;
        let upsert = |rows: &str| {
            format!(
                "INSERT INTO device_vitals (device, heard_at, software, vitals, vitals_at, trouble) {rows}
                 ON CONFLICT (device) DO UPDATE SET
                     heard_at = excluded.heard_at,
                     software = excluded.software,
                     vitals = coalesce(excluded.vitals, device_vitals.vitals),
                     vitals_at = coalesce(excluded.vitals_at, device_vitals.vitals_at),
                     trouble = CASE WHEN excluded.vitals IS NULL
                         THEN device_vitals.trouble ELSE excluded.trouble END
                 WHERE device_vitals.heard_at <= excluded.heard_at"
            )
        };
        self.execute_bulk(
            &upsert("SELECT id, ?, ?, ?, ?, ? FROM devices WHERE name = ?"),
            &upsert(
                "SELECT id, heard_at, software, vitals, vitals_at, trouble
                 FROM unnest(?::BIGINT[], ?::TEXT[], ?::BYTEA[], ?::BIGINT[], ?::TEXT[], ?::TEXT[])
                 AS given (heard_at, software, vitals, vitals_at, trouble, device)
                 JOIN devices ON name = device",
            ),
            |put| {
                heard.iter().try_for_each(|(device, heard)| {
                    let (at, vitals) = (heard.at.as_millisecond(), heard.vitals.as_ref());
                    let trouble = vitals.and_then(|it| it.trouble(heard.at));
                    let (bytes, vitals_at) = (vitals.map(Vitals::to_bytes), vitals.map(|_| at));
                    put(params![
                        at,
                        heard.release,
                        bytes,
                        vitals_at,
                        trouble,
                        device
                    ])
                })
            },
        )
    }

    /// `None` if it has named none on its last link.
    pub fn release_of(&self, device: &Name) -> Result<Option<String>> {
        let sql = "SELECT software FROM device_vitals JOIN devices ON id = device WHERE name = ?";
        self.number(sql, [device])
    }

    /// With the time at which a hub heard them.
    pub fn vitals_of(&self, device: &Name) -> Result<Option<(Timestamp, Vitals)>> {
        let sql = "SELECT vitals_at, vitals FROM device_vitals JOIN devices ON id = device
                   WHERE name = ? AND vitals IS NOT NULL";
        let Some((at, bytes)) = self.one::<(i64, Vec<u8>)>(sql, [device])? else {
            return Ok(None);
        };
        let at = Timestamp::from_second(at.div_euclid(1000))?;
        Ok(Some((at, Vitals::parse(&bytes)?)))
    }

    /// The devices, apart from revoked ones, whose last vitals show trouble and came after `since`.
    pub fn troubled_devices(&self, since: Timestamp) -> Result<Vec<(Name, String)>> {
        let sql = "SELECT name, trouble FROM device_vitals JOIN devices ON id = device
                   WHERE trouble IS NOT NULL AND vitals_at > ? AND trust <> 'revoked'";
        self.all(sql, [since.as_millisecond()])
    }
}
