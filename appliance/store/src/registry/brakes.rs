//! The brakes' states, and the meters in their counts.

use std::collections::BTreeMap;

use amphikey_model::brake::{BrakeState, Ledger};
use amphikey_model::name::Name;
use anyhow::{Context, Result};
use c1222::ApTitle;
use jiff::Timestamp;

use super::{Tables, params};

impl Tables<'_> {
    /// The time by the database's clock, which is the same for every hub.
    pub fn now(&self) -> Result<Timestamp> {
        self.number("SELECT unixepoch()", [])
    }
}

impl Ledger for Tables<'_> {
    fn brake_states(&self) -> Result<BTreeMap<Name, BrakeState>> {
        let rows: Vec<(Name, String)> = self.all("SELECT name, state FROM brakes", [])?;
        let parse = |(name, json): (Name, String)| {
            let state = serde_json::from_str(&json)
                .with_context(|| format!("the state of the brake {name:?} is damaged"))?;
            Ok((name, state))
        };
        rows.into_iter().map(parse).collect()
    }

    fn store_brake(&self, brake: &Name, state: &BrakeState) -> Result<()> {
        let sql = "INSERT INTO brakes VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET state = ?2";
        self.run(sql, params![brake, serde_json::to_string(state)?])
    }

    fn counted_among(&self, brake: &Name, meters: &[&ApTitle]) -> Result<Vec<ApTitle>> {
        let titles = Vec::from_iter(meters.iter().map(ToString::to_string));
        let in_list = self.in_list();
        let sql = format!("SELECT meter FROM brake_counts WHERE brake = ? AND meter {in_list}");
        self.all(&sql, params![brake, serde_json::to_string(&titles)?])
    }

    fn count_meters(&self, brake: &Name, at: i64, meters: &BTreeMap<&ApTitle, &str>) -> Result<()> {
        let upsert = |rows| {
            format!(
                "INSERT INTO brake_counts {rows}
                 ON CONFLICT (brake, meter) DO UPDATE SET at = excluded.at, origin = excluded.origin"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, ?, ?)"),
            &upsert("SELECT * FROM unnest(?::TEXT[], ?::TEXT[], ?::BIGINT[], ?::TEXT[])"),
            |put| {
                let mut meters = meters.iter();
                meters.try_for_each(|(meter, origin)| {
                    put(params![brake, meter.to_string(), at, origin])
                })
            },
        )
    }

    fn forget_meters(&self, brake: &Name, before: i64) -> Result<u32> {
        let sql = "DELETE FROM brake_counts WHERE brake = ? AND at < ?";
        Ok(self.execute(sql, params![brake, before])?.try_into()?)
    }

    fn main_origins(&self, brake: &Name) -> Result<Vec<(String, u32)>> {
        let sql = "SELECT origin, count(*) FROM brake_counts WHERE brake = ?
                   GROUP BY origin ORDER BY count(*) DESC, origin LIMIT 3";
        self.all(sql, [brake])
    }
}
