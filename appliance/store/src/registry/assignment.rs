//! A field gateway's assignment, which is only ever in SQLite.

use amphikey_model::assignment::{Assignment, Difference, Meter, Meters, Replica};
use amphikey_model::title_order::sort_key;
use anyhow::Result;

use super::{Tables, params};

impl Tables<'_> {
    /// The assignment's JSON. It has meters only if the first release stored it.
    pub fn assignment(&self) -> Result<Option<Vec<u8>>> {
        self.one("SELECT body FROM assignment", [])
    }

    pub fn replica(&self) -> Result<Option<Replica>> {
        let sql = "SELECT body, whole_digest FROM assignment";
        let Some((body, whole)): Option<(Vec<u8>, Option<Vec<u8>>)> = self.one(sql, [])? else {
            return Ok(None);
        };
        if !Assignment::parse(&body)?.meters.is_empty() {
            return Replica::parse_whole(&body).map(Some);
        }
        let (head, meters) = (str::from_utf8(&body)?.into(), self.meter_rows()?);
        let whole = whole.and_then(|digest| digest.try_into().ok());
        Ok(Some(Replica::from_parts(head, meters, whole)))
    }

    /// Writes only the meters that differ from those of `stored`, which the last call stored.
    pub fn store_replica(&self, replica: &Replica, stored: Option<&Replica>) -> Result<()> {
        let former = stored.map_or_else(|| self.meter_rows(), |it| Ok(it.meters().clone()));
        if former.is_err() {
            self.run("DELETE FROM assigned_meters", [])?;
        }
        for difference in former
            .unwrap_or_default()
            .differences(replica.meters(), None)
        {
            let key = sort_key(&difference.meter().ap_title.to_string());
            match difference {
                Difference::Removed(_) => {
                    self.run("DELETE FROM assigned_meters WHERE sort_key = ?", [key])?;
                }
                Difference::Added(meter) | Difference::Changed(meter) => self.run(
                    "INSERT OR REPLACE INTO assigned_meters (sort_key, body) VALUES (?, ?)",
                    params![key, meter.to_bytes()],
                )?,
            }
        }
        let whole = replica.whole_digest();
        if stored.is_some_and(|it| it.head() == replica.head() && it.whole_digest() == whole) {
            return Ok(());
        }
        self.run(
            "INSERT OR REPLACE INTO assignment (id, body, whole_digest) VALUES (1, ?, ?)",
            params![replica.head().as_bytes(), whole.map(Vec::from)],
        )
    }

    /// In the order of their ApTitles, from `first` on.
    pub fn assigned_meters_from(&self, first: &str, limit: usize) -> Result<Vec<Meter>> {
        let sql = "SELECT body FROM assigned_meters WHERE sort_key >= ? ORDER BY sort_key LIMIT ?";
        let bodies: Vec<Vec<u8>> = self.all(sql, params![sort_key(first), limit])?;
        bodies.iter().map(|body| Meter::parse(body)).collect()
    }

    pub fn count_assigned_meters(&self) -> Result<usize> {
        Ok(self.number::<u32>("SELECT count(*) FROM assigned_meters", [])? as usize)
    }

    fn meter_rows(&self) -> Result<Meters> {
        Ok(self.assigned_meters_from("", i32::MAX as usize)?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::super::Registry;
    use super::*;

    fn whole(ports: &[u16]) -> String {
        let meter =
            |(n, port)| format!(r#"{{"ap_title":"2.9.{n}","address":"tcp://192.0.2.7:{port}"}}"#);
        let meters = Vec::from_iter(ports.iter().enumerate().map(meter)).join(",");
        format!(r#"{{"version":1,"device":"d","base_oid":"2.9","rules":[],"meters":[{meters}]}}"#)
    }

    #[test]
    fn an_edit_writes_one_row_and_an_old_or_damaged_copy_is_replaced() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let mut registry = Registry::create(&folder.path().join("registry.db"))?;
        let [first, old, new] = [&[1, 1, 1, 1][..], &[1, 2, 1], &[1, 2, 3]].map(whole);
        let updated = |json: &str| {
            let it = Replica::parse_whole(json.as_bytes()).unwrap();
            Replica::from_parts(it.head().clone(), it.meters().clone(), None)
        };
        let (old, new) = (updated(&old), updated(&new));
        registry.write(|tables| {
            let loaded = || anyhow::Ok(tables.replica()?.unwrap().digest());
            // As the first release stored it.
            tables.run(
                "INSERT INTO assignment (id, body) VALUES (1, ?)",
                [first.as_bytes()],
            )?;
            let first = Replica::parse_whole(first.as_bytes())?;
            assert_eq!(loaded()?, first.digest());
            tables.store_replica(&first, None)?;
            assert_eq!(loaded()?, first.digest());
            tables.store_replica(&old, None)?;
            assert_eq!(loaded()?, old.digest());

            let written = || tables.number::<u32>("SELECT total_changes()", []);
            let before = written()?;
            tables.store_replica(&new, Some(&old))?;
            assert_eq!((loaded()?, written()? - before), (new.digest(), 1));

            tables.run("INSERT INTO assigned_meters VALUES ('A', x'00')", [])?;
            assert!(loaded().is_err());
            tables.store_replica(&new, None)?;
            assert_eq!(loaded()?, new.digest());
            Ok(())
        })
    }
}
