//! Keeps adopted meters with their subtree when that, or an entry inside it, changes.

use std::collections::{BTreeSet, HashSet};

use amphikey_model::title_order::{keys_above, sort_key};
use amphikey_store::registry::MeterRow;

use super::MAX_METERS_PER_DEVICE;
use crate::prelude::*;

/// What became of the adopted meters.
#[derive(Debug, Default)]
pub(super) struct Followed {
    moved: usize,
    removed: usize,
}

impl Followed {
    /// What to add to the audit entry.
    pub fn in_words(&self) -> String {
        let parts = [(self.moved, "went with it"), (self.removed, "removed")];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        parts
            .map(|(count, what)| format!("; {count} adopted meter(s) {what}"))
            .collect()
    }
}

/// Makes a change to the entries with these keys. Each adopted meter below them then goes to the
/// device of the subtree that it lies in, and is removed if there is none. One that was at its
/// subtree's address takes the new one.
pub(super) fn with_adopted(
    tables: &Tables<'_>,
    keys: &[&str],
    change: impl FnOnce() -> Result<()>,
) -> Result<Followed> {
    let mut at_collector = HashSet::new();
    for_each_adopted(tables, keys, |meter, parent| {
        if parent.is_some_and(|it| it.address == meter.address) {
            at_collector.insert(meter.ap_title);
        }
    })?;
    change()?;

    let (mut moved, mut removed, mut touched) = (Vec::new(), Vec::new(), BTreeSet::new());
    for_each_adopted(tables, keys, |mut meter, parent| {
        let Some(subtree) = parent.filter(|it| it.is_subtree) else {
            return removed.push(meter);
        };
        let takes_address =
            meter.address != subtree.address && at_collector.contains(&meter.ap_title);
        if takes_address {
            meter.address.clone_from(&subtree.address);
        }
        if takes_address || meter.device != subtree.device {
            touched.extend([meter.device.clone(), subtree.device.clone()]);
            meter.device = subtree.device.clone();
            moved.push(meter);
        }
    })?;
    tables.delete_adopted(&removed)?;
    if !moved.is_empty() {
        tables.put_meters(moved.iter().map(MeterRow::text), &touched)?;
    }
    for device in &touched {
        let total = tables.count_meters_of(device)?;
        ensure!(
            total <= MAX_METERS_PER_DEVICE,
            Refusal::conflict(format!(
                "with the adopted ones, {device:?} would have {total} meters, and the limit for one device is {MAX_METERS_PER_DEVICE}"
            ))
            .at("device")
        );
    }
    Ok(Followed {
        moved: moved.len(),
        removed: removed.len(),
    })
}

/// Visits each adopted meter below the sorted keys, with the nearest operator's entry above it.
fn for_each_adopted(
    tables: &Tables<'_>,
    keys: &[&str],
    mut visit: impl FnMut(MeterRow, Option<&MeterRow>),
) -> Result<()> {
    let mut outermost = keys.to_vec();
    outermost.dedup_by(|inner, outer| inner.starts_with(*outer));
    for key in outermost {
        let above = tables.meters_with_keys(keys_above(key).chain([key]))?;
        let mut parents = Vec::from_iter(above.into_iter().filter(|(_, row)| !row.is_adopted));
        for row in tables.meters_below(key)? {
            let key = sort_key(&row.ap_title);
            while parents
                .pop_if(|(parent, _)| !key.starts_with(parent.as_str()))
                .is_some()
            {}
            match row.is_adopted {
                true => visit(row, parents.last().map(|(_, parent)| parent)),
                false => parents.push((key, row)),
            }
        }
    }
    Ok(())
}
