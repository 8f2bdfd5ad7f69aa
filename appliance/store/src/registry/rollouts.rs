//! Rollouts, their gateways, and which hub acts on each.

use amphikey_model::name::Name;
use amphikey_model::rollout::{Member, MemberState, Rollout};
use anyhow::Result;

use super::{FromRow, Row, Tables, damaged, params};

/// A stored rollout.
#[derive(Debug)]
pub struct RolloutRow {
    pub id: i64,
    /// Grows with each change to it or its gateways.
    pub revision: i64,
    /// The hub that acts on it, until a time in seconds by the database's clock.
    pub holder: String,
    pub held_until: i64,
    pub rollout: Rollout,
}

const SELECT: &str = "SELECT id, revision, holder, held_until, body FROM rollouts";

impl FromRow for RolloutRow {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            revision: row.get(1)?,
            holder: row.get(2)?,
            held_until: row.get(3)?,
            rollout: serde_json::from_str(row.get_ref(4)?.as_str()?)
                .map_err(|it| damaged(4, it))?,
        })
    }
}

impl FromRow for Member {
    fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        serde_json::from_str(row.get_ref(0)?.as_str()?).map_err(|it| damaged(0, it))
    }
}

impl Tables<'_> {
    pub fn rollout(&self, id: i64) -> Result<Option<RolloutRow>> {
        self.one(&format!("{SELECT} WHERE id = ?"), [id])
    }

    /// The newest first.
    pub fn rollouts_before(&self, id: i64, limit: usize) -> Result<Vec<RolloutRow>> {
        self.all(
            &format!("{SELECT} WHERE id < ? ORDER BY id DESC LIMIT ?"),
            params![id, limit],
        )
    }

    pub fn open_rollouts(&self) -> Result<Vec<RolloutRow>> {
        self.all(&format!("{SELECT} WHERE is_open ORDER BY id"), [])
    }

    pub fn next_rollout_id(&self) -> Result<i64> {
        self.number("SELECT coalesce(max(id), 0) + 1 FROM rollouts", [])
    }

    /// Adds or changes a rollout and these of its gateways, and returns its new revision.
    pub fn put_rollout(&self, id: i64, rollout: &Rollout, members: &[Member]) -> Result<i64> {
        let sql = "INSERT INTO rollouts (id, is_open, revision, body) VALUES (?, ?, 1, ?) ON CONFLICT (id)
                   DO UPDATE SET is_open = excluded.is_open, revision = rollouts.revision + 1, body = excluded.body
                   RETURNING revision";
        let revision = self.number(
            sql,
            params![id, rollout.is_open(), serde_json::to_string(rollout)?],
        )?;
        let upsert = |rows| {
            format!(
                "INSERT INTO rollout_members {rows}
                 ON CONFLICT (rollout, device) DO UPDATE SET state = excluded.state, body = excluded.body"
            )
        };
        self.execute_bulk(
            &upsert("VALUES (?, ?, ?, ?)"),
            &upsert("SELECT * FROM unnest(?::BIGINT[], ?::TEXT[], ?::TEXT[], ?::TEXT[])"),
            |put| {
                members.iter().try_for_each(|member| {
                    let state: &str = member.state.into();
                    put(params![
                        id,
                        member.device,
                        state,
                        serde_json::to_string(member)?
                    ])
                })
            },
        )?;
        Ok(revision)
    }

    pub fn hold_rollout(&self, id: i64, holder: &str, until: i64) -> Result<()> {
        let sql = "UPDATE rollouts SET holder = ?, held_until = ? WHERE id = ?";
        self.run(sql, params![holder, until, id])
    }

    /// Keeps those that are open, and this many others.
    pub fn trim_rollouts(&self, kept: usize) -> Result<()> {
        let sql = format!(
            "DELETE FROM rollouts WHERE id IN (
                 SELECT id FROM rollouts WHERE NOT is_open ORDER BY id DESC LIMIT {} OFFSET {kept})",
            self.no_limit()
        );
        self.run(&sql, [])
    }

    /// In the order of their places.
    pub fn members_of(&self, id: i64) -> Result<Vec<Member>> {
        let mut members: Vec<Member> =
            self.all("SELECT body FROM rollout_members WHERE rollout = ?", [id])?;
        members.sort_by_key(|member| member.place);
        Ok(members)
    }

    /// By name.
    pub fn members_after(
        &self,
        id: i64,
        state: Option<MemberState>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<Member>> {
        let filter = match state {
            Some(_) => "state = ?",
            None => "CAST(? AS TEXT) IS NULL",
        };
        let sql = format!(
            "SELECT body FROM rollout_members WHERE rollout = ? AND {filter} AND device > ? ORDER BY device LIMIT ?"
        );
        self.all(&sql, params![id, state.map(<&str>::from), after, limit])
    }

    /// Each device that an open rollout is not done with, and that rollout.
    pub fn held_devices(&self) -> Result<Vec<(Name, i64)>> {
        let sql = format!(
            "SELECT device, rollout FROM rollout_members
             WHERE rollout IN (SELECT id FROM rollouts WHERE is_open) AND state {}",
            self.in_list()
        );
        self.all(&sql, [serde_json::to_string(&MemberState::HELD)?])
    }

    /// Those of these devices that have a key in force.
    pub fn trusted_among(&self, devices: &[Name]) -> Result<Vec<Name>> {
        let in_list = self.in_list();
        let sql = format!(
            "SELECT name FROM devices WHERE trust IN ('verified', 'key-changed') AND name {in_list}"
        );
        self.all(&sql, [serde_json::to_string(devices)?])
    }

    pub(super) fn pause_rollouts(&self) -> Result<()> {
        for RolloutRow {
            id, mut rollout, ..
        } in self.open_rollouts()?
        {
            rollout.pause_after_recovery(self.now()?);
            self.put_rollout(id, &rollout, &[])?;
        }
        Ok(())
    }
}
