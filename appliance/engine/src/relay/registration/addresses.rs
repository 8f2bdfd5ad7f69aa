//! The addresses that a field gateway has learned from registrations, and that its assignment does
//! not have yet. It uses them at once, and reports them until the hub has stored them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Envelope, Features};
use amphikey_model::assignment::{Meter, Meters};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::status::Reason;
use amphikey_model::subtree::lineage;
use c1222::ApTitle;

use crate::directory::{Device, Directory};
use crate::relay::Context;

const MAX_LEARNED: usize = 100_000;
/// The pause before a report is repeated, which outlasts the hub's longest pause between writes.
const REPEAT_AFTER: Duration = Duration::from_secs(120);
const REPEATS: u8 = 3;
/// After that, a meter that registers at the same address is reported once in this time.
const QUIET: Duration = Duration::from_secs(3600);
/// How many of a meter's former addresses are remembered.
const MAX_FORMER: usize = 4;

#[derive(Debug, Default)]
pub struct LearnedAddresses {
    by_meter: BTreeMap<ApTitle, Learned>,
    /// The reports to repeat.
    due: BTreeSet<(Instant, ApTitle)>,
    /// The assignment that they were last compared with.
    version: Option<u32>,
}

#[derive(Debug)]
struct Learned {
    /// `None` if the meter has deregistered.
    address: Option<Endpoint>,
    /// What the assignment may still say. Any other address there is newer, and ends this entry.
    former: Vec<Endpoint>,
    /// Outside a subtree, an address that was not stated is only reported.
    is_followed: bool,
    is_explicit: bool,
    reported_at: Instant,
    repeats_left: u8,
}

impl LearnedAddresses {
    /// Where a meter is reached that `entry` routes.
    pub fn of<'a>(&'a self, meter: &ApTitle, entry: &'a Meter) -> &'a Endpoint {
        if self.by_meter.is_empty() {
            return &entry.address;
        }
        let titles = lineage(meter).take_while(|it| it.is_within(&entry.ap_title));
        titles
            .filter_map(|title| self.by_meter.get(&title))
            .filter(|it| it.is_followed && it.former.contains(&entry.address))
            .find_map(|it| it.address.as_ref())
            .unwrap_or(&entry.address)
    }

    /// The device's meters at the addresses in use, unless those are all as assigned.
    pub fn applied_to(&self, device: &Device) -> Option<Meters> {
        let moved = self.by_meter.keys().filter_map(|title| {
            let entry = device.entries_above(title).next()?;
            let address = Some(self.of(title, entry)).filter(|it| **it != entry.address)?;
            let meter = Meter {
                ap_title: title.clone(),
                address: address.clone(),
                subtree: entry.subtree && entry.ap_title == *title,
                ..entry.clone()
            };
            Some((title.clone(), Some(meter)))
        });
        let edits = BTreeMap::from_iter(moved);
        (!edits.is_empty()).then(|| device.meters.edited(edits))
    }

    pub fn learn(
        &mut self,
        hub: &Fingerprint,
        meter: &ApTitle,
        (address, is_explicit): (Endpoint, bool),
        cx: &mut Context<'_>,
    ) {
        let is_listed =
            (cx.directory.entry_at(meter)).is_some_and(|it| it.meter.address == address);
        if !is_listed || self.by_meter.contains_key(meter) {
            self.set(hub, meter, (Some(address), is_explicit), cx);
        }
    }

    pub fn forget(&mut self, hub: &Fingerprint, meter: ApTitle, cx: &mut Context<'_>) {
        if cx.directory.entry_at(&meter).is_some() || self.by_meter.contains_key(&meter) {
            self.set(hub, &meter, (None, false), cx);
        }
    }

    fn set(
        &mut self,
        hub: &Fingerprint,
        meter: &ApTitle,
        (address, is_explicit): (Option<Endpoint>, bool),
        cx: &mut Context<'_>,
    ) {
        let Some(entry) = cx.directory.entry_of(meter) else {
            return;
        };
        let earlier = (self.by_meter.get(meter)).filter(|it| it.is_followed || !is_explicit);
        if earlier.is_some_and(|it| it.address == address && cx.now - it.reported_at < QUIET) {
            return;
        }
        let earlier = self.remove(meter);
        if self.by_meter.len() >= MAX_LEARNED {
            let line = format_args!(
                "{meter} has registered, and is not followed: the hub has yet to store {MAX_LEARNED} others"
            );
            return cx.refuse(Reason::Registration.into(), Some(meter), line);
        }
        let mut former = vec![entry.meter.address.clone()];
        former.extend(
            earlier
                .into_iter()
                .flat_map(|it| it.address.into_iter().chain(it.former)),
        );
        former.truncate(MAX_FORMER);
        let is_followed = is_explicit || entry.device.subtree_around(meter).is_some();
        // Only the hub knows whether it will drop a meter that has deregistered.
        let repeats_left = if is_followed && address.is_some() {
            REPEATS
        } else {
            0
        };
        let learned = Learned {
            address,
            former,
            is_followed,
            is_explicit,
            reported_at: cx.now,
            repeats_left,
        };
        learned.report(hub, meter, cx);
        self.insert(meter.clone(), learned);
    }

    fn insert(&mut self, meter: ApTitle, learned: Learned) {
        if learned.repeats_left > 0 {
            self.due.insert((learned.reported_at, meter.clone()));
        }
        self.by_meter.insert(meter, learned);
    }

    fn remove(&mut self, meter: &ApTitle) -> Option<Learned> {
        let learned = self.by_meter.remove(meter)?;
        self.due.remove(&(learned.reported_at, meter.clone()));
        Some(learned)
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) {
        let Some(hubs) = cx
            .directory
            .only_peer()
            .filter(|_| !self.by_meter.is_empty())
        else {
            return;
        };
        let (directory, version) = (cx.directory, cx.wan.policy_version(&hubs));
        if std::mem::replace(&mut self.version, version) != version {
            self.by_meter.retain(|meter, learned| {
                let is_open = learned.is_open(meter, directory);
                if !is_open {
                    self.due.remove(&(learned.reported_at, meter.clone()));
                }
                is_open
            });
        }
        while let Some((at, meter)) = self.due.first().cloned() {
            if cx.now - at < REPEAT_AFTER {
                return;
            }
            let hub = cx.wan.link_to(cx.now, &hubs);
            if cx.wan.any_mode(&hub).is_none() {
                return;
            }
            if let Some(mut learned) = self
                .remove(&meter)
                .filter(|it| it.is_open(&meter, directory))
            {
                learned.report(&hub, &meter, cx);
                (learned.reported_at, learned.repeats_left) = (cx.now, learned.repeats_left - 1);
                self.insert(meter, learned);
            }
        }
    }
}

impl Learned {
    /// Whether the assignment neither agrees, nor has anything newer.
    fn is_open(&self, meter: &ApTitle, directory: &Directory) -> bool {
        directory.entry_of(meter).is_some_and(|entry| {
            let listed = (entry.meter.ap_title == *meter).then_some(&entry.meter.address);
            listed != self.address.as_ref()
                && self.former.contains(&entry.meter.address)
                && entry.meter_named(meter) == meter
                && (self.is_explicit || entry.device.subtree_around(meter).is_some())
                    == self.is_followed
        })
    }

    fn report(&self, hub: &Fingerprint, meter: &ApTitle, cx: &mut Context<'_>) {
        if cx.wan.features(hub).contains(Features::SUBTREES) {
            let address = self.address.as_ref().map(Endpoint::to_string);
            let (ap_title, address) = (&meter.to_string(), address.as_deref().unwrap_or_default());
            (cx.wan).notify(cx.now, hub, &Envelope::Registered { ap_title, address });
        }
    }
}
