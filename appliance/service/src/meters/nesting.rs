//! How entries may lie inside each other, and which traffic changes its device when one is placed.
//!
//! Anything may lie inside a subtree, and the longest match wins. But what lies below a meter is
//! part of that meter, and no entry may take in the hub's own ApTitles.

use std::collections::BTreeSet;
use std::ops::Bound;

use amphikey_model::config::{Config, Role};
use amphikey_model::title_order::{keys_above, sort_key};

use crate::prelude::*;

/// An entry that is new, changes its device, or becomes or ceases to be a subtree.
#[derive(Debug)]
pub(super) struct Placement<'a> {
    pub key: &'a str,
    pub ap_title: &'a str,
    pub device: &'a Name,
    pub is_subtree: bool,
    /// The device of the entry that it replaces.
    pub former: Option<&'a Name>,
    /// Whether the registry may have entries below it.
    pub has_entries_below: bool,
}

/// An ApTitle whose traffic goes from one device to another.
pub(super) type Move = (String, Name, Name);

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Each with the index of its placement.
    pub overlaps: Vec<(usize, String)>,
    pub moves: Vec<Move>,
}

/// The titles that are no meter's.
#[derive(Debug, Default)]
pub(super) struct Reserved {
    /// Each key with what it is, in words. No entry may be at or above one.
    own: Vec<(String, String)>,
    /// A subtree around one of these leaves it out, so only the title itself is barred.
    head_ends: Vec<String>,
}

impl Reserved {
    pub fn of(config: &Config) -> Self {
        let Role::Hub(hub) = &config.role else {
            return Self::default();
        };
        let titled = |title: String, what| (sort_key(&title), format!("{what} {title}"));
        let mut own = vec![titled(
            hub.base_oid.to_string(),
            "everything under the base OID",
        )];
        let hubs = config.ap_title.to_absolute(&hub.base_oid).ok();
        own.extend(hubs.map(|it| titled(it.to_string(), "the hub's own ApTitle")));
        let head_ends = hub.head_ends().into_iter();
        let head_ends = head_ends.map(|it| sort_key(&it.to_string())).collect();
        Self { own, head_ends }
    }

    fn overlap(&self, Placement { key, ap_title, .. }: &Placement<'_>) -> Option<String> {
        if self.head_ends.iter().any(|it| it == key) {
            return Some(format!(
                "{ap_title} is a head-end's ApTitle, as head_end_ap_titles says"
            ));
        }
        let (_, what) = self.own.iter().find(|(own, _)| own.starts_with(key))?;
        Some(format!(
            "{ap_title} would take in {what}; give a longer ApTitle"
        ))
    }
}

/// Compares placements, which are in the order of their keys, with the registry and each other.
pub(super) fn survey(
    tables: &Tables<'_>,
    reserved: &Reserved,
    placements: &[Placement<'_>],
) -> Result<Survey> {
    let mut survey = Survey::default();
    let Some((first, last)) = placements.first().zip(placements.last()) else {
        return Ok(survey);
    };
    let mut above = BTreeSet::new();
    for placement in placements {
        keys_above(placement.key).all(|key| above.insert(key));
    }
    let above = Vec::from_iter(above);
    let registered = tables.meters_with_keys(above.iter().copied())?;
    let removed = tables.removed_meters(&above, (first.key, last.key))?;

    let mut outer: Vec<&Placement<'_>> = Vec::new();
    for (index, it) in placements.iter().enumerate() {
        while outer
            .pop_if(|outer| !it.key.starts_with(outer.key))
            .is_some()
        {}
        let old_parent = keys_above(it.key).find_map(|key| Some((key, registered.get(key)?)));
        let parent = match (outer.last(), old_parent) {
            (Some(new), old) if old.is_none_or(|(key, _)| key.len() <= new.key.len()) => {
                Some((new.ap_title, new.device, new.is_subtree))
            }
            (_, old) => old.map(|(_, row)| (&*row.ap_title, &row.device, row.is_subtree)),
        };
        let overlap = match parent {
            Some((meter, device, false)) if device != it.device => {
                Some(split(meter, device, it.ap_title, it.device))
            }
            _ => foreign_branch(tables, it, placements)?,
        };
        survey
            .overlaps
            .extend(reserved.overlap(it).or(overlap).map(|text| (index, text)));
        outer.push(it);

        let mut note = |title: &str, from: &Name| {
            if from != it.device {
                survey
                    .moves
                    .push((title.into(), from.clone(), it.device.clone()));
            }
        };
        if let Some(from) = it.former.or(old_parent.map(|(_, row)| &row.device)) {
            note(it.ap_title, from);
            continue;
        }
        // What was removed and comes back counts as moved.
        let mut lineage = [it.key].into_iter().chain(keys_above(it.key));
        if let Some((_, from)) = lineage.find_map(|key| removed.get(key)) {
            note(it.ap_title, from);
        }
        let later = removed.range::<str, _>((Bound::Excluded(it.key), Bound::Unbounded));
        for (_, (title, from)) in later.take_while(|(key, _)| key.starts_with(it.key)) {
            note(title, from);
        }
    }
    Ok(survey)
}

/// For a meter, a registered entry right below it that stays with another device.
fn foreign_branch(
    tables: &Tables<'_>,
    meter: &Placement<'_>,
    placements: &[Placement<'_>],
) -> Result<Option<String>> {
    if meter.is_subtree || !meter.has_entries_below {
        return Ok(None);
    }
    let mut branch: Option<String> = None;
    for row in tables.meters_below(meter.key)? {
        let key = sort_key(&row.ap_title);
        if row.is_adopted
            || branch
                .as_ref()
                .is_some_and(|branch| key.starts_with(branch))
        {
            continue;
        }
        let is_placed = placements.binary_search_by(|it| it.key.cmp(&key)).is_ok();
        if !is_placed && row.device != *meter.device {
            return Ok(Some(split(
                meter.ap_title,
                meter.device,
                &row.ap_title,
                &row.device,
            )));
        }
        branch = Some(key);
    }
    Ok(None)
}

fn split(meter: &str, device: &Name, branch: &str, other: &Name) -> String {
    format!(
        "{branch} behind {other:?} would overlap the meter {meter} behind {device:?}, since a \
         meter's branches go with it; give both to one device, or make {meter} a subtree"
    )
}
