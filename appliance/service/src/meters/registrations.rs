//! Stores what meters' registrations say: adopts new meters in subtrees, and follows addresses.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use amphikey_model::activity::{MAX_UNREGISTERED, SeenBy, Unregistered};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::registration::Registration;
use amphikey_model::title_order::{keys_above, sort_key};
use amphikey_store::registry::{MeterRow, MeterText};
use c1222::{ApTitle, BaseOid};

use super::MAX_METERS_PER_DEVICE;
use super::adopted::with_adopted;
use crate::clock::now;
use crate::node::{Actor, audit_chain};
use crate::prelude::*;

/// The write lock is given up after this many meters.
const WRITE_BATCH: usize = 10_000;
/// The most that wait for the registry. A gateway repeats a report that is dropped.
const MAX_WAITING: usize = 500_000;

/// Registrations that are not in the registry yet. Only a meter's latest counts.
#[derive(Debug, Default)]
pub struct Registrations(BTreeMap<(Name, ApTitle), (Option<Endpoint>, bool)>);

impl Registrations {
    pub fn add(&mut self, it: Registration) {
        self.insert((it.device, it.ap_title), (it.address, it.is_explicit));
    }

    /// Adds those that came later.
    pub fn absorb(&mut self, later: Self) {
        for (key, report) in later.0 {
            self.insert(key, report);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn insert(&mut self, key: (Name, ApTitle), report: (Option<Endpoint>, bool)) {
        if self.0.len() < MAX_WAITING || self.0.contains_key(&key) {
            self.0.insert(key, report);
        }
    }
}

/// What one registration does, as the audit log has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    Adopted,
    Followed,
    Released,
    OutsideSubtrees,
    NoRoom,
}

impl Effect {
    fn action_and_words(self) -> (&'static str, &'static str) {
        match self {
            Self::Adopted => ("meter.adopt", "adopted"),
            Self::Followed => ("meter.follow", "now read"),
            Self::Released => ("meter.release", "deregistered, and removed; was"),
            Self::OutsideSubtrees => (
                "meter.registration",
                "in no subtree, so not followed; registered",
            ),
            Self::NoRoom => (
                "meter.registration",
                "not adopted, since the device is at its limit; registered",
            ),
        }
    }
}

/// A meter's ApTitle, its key, and its new address, if any.
struct Report<'a> {
    ap_title: &'a ApTitle,
    key: String,
    address: Option<String>,
    is_explicit: bool,
}

/// What could not be written stays in `registrations`.
pub fn store_registrations(node: &mut Node, registrations: &mut Registrations) -> Result<()> {
    let base_oid = node.hub()?.base_oid.clone();
    while !registrations.is_empty() {
        let mut by_device: BTreeMap<&Name, Vec<Report<'_>>> = BTreeMap::new();
        for ((device, ap_title), (address, is_explicit)) in registrations.0.iter().take(WRITE_BATCH)
        {
            let key = sort_key(&ap_title.to_string());
            let address = address.as_ref().map(Endpoint::to_string);
            by_device.entry(device).or_default().push(Report {
                ap_title,
                key,
                address,
                is_explicit: *is_explicit,
            });
        }
        node.write(|tables| {
            by_device.iter().try_for_each(|(device, reports)| {
                let effects = store(tables, device, reports)?;
                audit(tables, device, &effects, &base_oid)
            })
        })?;
        for _ in 0..WRITE_BATCH {
            registrations.0.pop_first();
        }
    }
    Ok(())
}

/// The meters that each effect concerns, by their address.
type Effects = BTreeMap<(Effect, String), Vec<String>>;

/// Checks each report again, since the registry may have changed after the hub's engine did.
fn store(tables: &Tables<'_>, device: &Name, reports: &[Report<'_>]) -> Result<Effects> {
    let lineages = reports
        .iter()
        .flat_map(|it| keys_above(&it.key).chain([&*it.key]));
    let entries = tables.meters_with_keys(BTreeSet::from_iter(lineages))?;
    let mut room = MAX_METERS_PER_DEVICE.saturating_sub(tables.count_meters_of(device)?);
    let (mut writes, mut released, mut collectors) = (Vec::new(), Vec::new(), Vec::new());
    let (mut effects, mut strangers, mut heard) = (Effects::new(), HashMap::new(), Vec::new());
    let at = now();

    for Report {
        ap_title,
        key,
        address,
        is_explicit,
    } in reports
    {
        let lineage = || {
            [&**key]
                .into_iter()
                .chain(keys_above(key))
                .filter_map(|key| entries.get(key))
        };
        let Some(entry) = lineage().next().filter(|entry| entry.device == *device) else {
            continue;
        };
        let may_follow = *is_explicit || lineage().any(|it| it.is_subtree && it.device == *device);
        let (effect, place) = match (entries.get(key), address) {
            (Some(row), None) if row.is_adopted => {
                released.push(row.clone());
                (Effect::Released, &row.address)
            }
            (Some(row), Some(address)) if !may_follow || row.address == *address => {
                let elsewhere = Some(address.as_str()).filter(|it| *it != row.address);
                if elsewhere == row.registered_at.as_deref() {
                    continue;
                }
                tables.note_registered_at(key, elsewhere)?;
                if elsewhere.is_none() {
                    continue;
                }
                (Effect::OutsideSubtrees, address)
            }
            (Some(row), Some(address)) => {
                collectors.extend(row.is_subtree.then_some(key.as_str()));
                writes.push(MeterRow {
                    address: address.clone(),
                    ..row.clone()
                });
                (Effect::Followed, address)
            }
            (None, Some(address)) if entry.is_subtree && room == 0 => (Effect::NoRoom, address),
            (None, Some(address)) if entry.is_subtree => {
                room -= 1;
                heard.push((*ap_title, &at));
                writes.push(MeterRow {
                    ap_title: ap_title.to_string(),
                    address: address.clone(),
                    serial: None,
                    is_subtree: false,
                    is_adopted: true,
                    ..entry.clone()
                });
                (Effect::Adopted, address)
            }
            _ => continue,
        };
        if matches!(effect, Effect::OutsideSubtrees | Effect::NoRoom)
            && strangers.len() < MAX_UNREGISTERED
        {
            let (from, first, last) = (place.parse().ok(), at, at);
            strangers.insert((*ap_title).clone(), Unregistered { from, first, last });
        }
        effects
            .entry((effect, place.clone()))
            .or_default()
            .push(ap_title.to_string());
    }

    let touched = BTreeSet::from([device.clone()]);
    let (subtrees, meters): (Vec<MeterText<'_>>, Vec<_>) = writes
        .iter()
        .map(MeterRow::text)
        .partition(|it| it.is_subtree);
    if !subtrees.is_empty() {
        with_adopted(tables, &collectors, || {
            tables.put_meters(subtrees, &touched)
        })?;
    }
    if !meters.is_empty() {
        tables.put_meters(meters, &touched)?;
        tables.note_heard(heard)?;
    }
    tables.delete_adopted(&released)?;
    if !strangers.is_empty() {
        tables.note_unregistered(
            &SeenBy::Device(device.clone()),
            &strangers,
            MAX_UNREGISTERED,
        )?;
    }
    Ok(effects)
}

/// A lone meter is the subject of its entry. Several share entries, so that a storm is all in the
/// log, and does not flood it.
fn audit(tables: &Tables<'_>, device: &Name, effects: &Effects, base_oid: &BaseOid) -> Result<()> {
    let (base, mut entries) = (format!("{base_oid}."), Vec::<AuditedAction>::new());
    let mut previous = None;
    for ((effect, address), meters) in effects {
        let (action, words) = effect.action_and_words();
        if let (1, [meter]) = (effects.len(), &meters[..]) {
            let detail = format!("{words} behind {device:?} at {address}");
            entries.push(AuditedAction::operator(action, meter).with_detail(detail));
            break;
        }
        for meter in meters {
            let short = meter
                .strip_prefix(&base)
                .map_or(meter.clone(), |it| format!(".{it}"));
            let more = match previous.replace((effect, address)) {
                Some(same) if same == (effect, address) => Some(format!(" {short}")),
                Some((same, _)) if same == effect => Some(format!("; at {address}: {short}")),
                _ => None,
            };
            match entries.last_mut().zip(more) {
                Some((last, more))
                    if last.detail.len() + more.len() <= audit_chain::MAX_DETAIL_LEN =>
                {
                    last.detail += &more
                }
                _ => {
                    let detail = format!("{words} at {address}: {short}");
                    entries.push(AuditedAction::operator(action, device).with_detail(detail));
                }
            }
        }
    }
    if entries.is_empty() {
        return Ok(());
    }
    let origin = format!("device {device}");
    audit_chain::append_all(
        tables,
        &Actor {
            origin,
            ..Actor::node()
        },
        &entries,
        None,
    )
}
