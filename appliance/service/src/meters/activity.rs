//! Compares registered meters with the traffic, to find silent and unregistered ones.

use amphikey_model::activity::{MAX_UNREGISTERED, MeterActivity, SeenBy};
use amphikey_store::registry::UnregisteredRow;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::MeterDetail;
use crate::clock::now;
use crate::lookup::entry_of;
use crate::prelude::*;

pub const DEFAULT_SILENT_HOURS: u32 = 24;
const MAX_SILENT_HOURS: u32 = 10 * 366 * 24;
/// How long an unregistered meter is listed after it was last seen.
const UNREGISTERED_RETENTION: SignedDuration = SignedDuration::from_hours(30 * 24);
/// The write lock is given up after about this many meters.
const WRITE_BATCH: usize = 10_000;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct UnregisteredMeter {
    pub ap_title: String,
    /// The device that it spoke to, or null if it was only asked for.
    pub device: Option<Name>,
    /// The hub's listener on which a head-end asked for it, or null.
    pub listener: Option<Name>,
    /// Where the last message came from: the meter, or that head-end.
    pub from: Option<Name>,
    /// The device that it is registered behind, if it spoke to another.
    pub registered_to: Option<Name>,
    /// Whether it has an entry of its own, which can be updated. If not, it can be added.
    pub listed: bool,
    /// Outside any subtree, the address at which it has registered, if it is read at another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registered_at: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub first_seen: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub last_seen: Timestamp,
}

/// Registered meters not heard in that many hours: first those never heard, then the longest silent.
pub fn list_silent(node: &mut Node, hours: u32, paging: &Paging) -> Result<Page<MeterDetail>> {
    ensure!(
        (1..=MAX_SILENT_HOURS).contains(&hours),
        Refusal::invalid(format!("hours must be from 1 to {MAX_SILENT_HOURS}")).at("hours")
    );
    prepare_list(node, "meter.silent", paging)?;
    let since = now() - SignedDuration::from_hours(hours.into());
    let after = paging.after_pair().unwrap_or_default();
    let rows = node.read(|tables| tables.meters_silent_since(since, after, paging.rows()?))?;
    Ok(paging.page(rows, |last: &MeterDetail| {
        let second = last.last_heard.unwrap_or_default().as_second();
        format!("{second} {}", last.meter.ap_title)
    }))
}

/// By ApTitle, with an entry for each device or listener that saw it.
pub fn list_unregistered(node: &mut Node, paging: &Paging) -> Result<Page<UnregisteredMeter>> {
    prepare_list(node, "meter.unregistered", paging)?;
    let mut parts = paging.after.as_deref().unwrap_or_default().splitn(3, ' ');
    let [ap_title, is_device, witness] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let after = (ap_title, is_device == "true", witness);
    let hub = node.hub()?.clone();
    let rows = node.read(|tables| {
        let since = now() - UNREGISTERED_RETENTION;
        let mut rows = tables.unregistered_since(since, after, paging.rows()?)?;
        if tables.has_subtrees()? {
            for row in rows.iter_mut().filter(|row| row.registered_to.is_none()) {
                let entry = entry_of(tables, &hub, &row.ap_title.parse()?)?;
                row.registered_to = entry.map(|entry| entry.device);
            }
        }
        Ok(rows)
    })?;
    let Page { items, next } = paging.page(rows, |last: &UnregisteredRow| {
        let (is_device, witness) = last.witness.parts();
        format!("{} {is_device} {witness}", last.ap_title)
    });
    Ok(Page {
        items: items
            .into_iter()
            .filter(is_open)
            .map(UnregisteredMeter::from)
            .collect(),
        next,
    })
}

/// A title that a head-end asked for is settled once a subtree routes it. One that spoke to the
/// subtree's own device stays, since that did not adopt it.
fn is_open(row: &UnregisteredRow) -> bool {
    matches!(row.witness, SeenBy::Device(_)) || row.registered_to.is_none()
}

pub fn any_heard(node: &mut Node) -> Result<bool> {
    let ask = |node: &mut Node| {
        node.view(UserRole::Viewer, "meter.list", |tables| {
            tables.any_meter_heard()
        })
    };
    if ask(node)? {
        return Ok(true);
    }
    flush_activity(node);
    ask(node)
}

/// Stores which meters the gateway has heard. What could not be written stays in `activity`.
pub fn store_activity(node: &mut Node, activity: &mut MeterActivity) -> Result<()> {
    while !activity.heard.is_empty() {
        let written = node.write(|tables| {
            let (mut batch, mut count) = (Vec::new(), 0);
            for (device, meters) in &activity.heard {
                if count >= WRITE_BATCH {
                    break;
                }
                count += meters.len();
                batch.push(device.clone());
            }
            tables.note_heard(batch.iter().flat_map(|device| &activity.heard[device]))?;
            Ok(batch)
        })?;
        for device in written {
            activity.heard.remove(&device);
        }
    }
    if !activity.strangers.is_empty() {
        node.write(|tables| {
            for (witness, meters) in &activity.strangers {
                tables.note_unregistered(witness, meters, MAX_UNREGISTERED)?;
            }
            tables.delete_unregistered_before(now() - UNREGISTERED_RETENTION)
        })?;
        activity.strangers.clear();
    }
    Ok(())
}

/// Has a running hub store which meters it has heard. Without an answer, the registry's data must
/// do.
pub(super) fn flush_activity(node: &Node) {
    let _ = node.live.store_meter_activity();
}

fn prepare_list(node: &mut Node, action: &'static str, paging: &Paging) -> Result<()> {
    node.require(UserRole::Viewer, action, "")?;
    node.hub()?;
    if paging.after.is_none() {
        flush_activity(node);
    }
    Ok(())
}

impl From<UnregisteredRow> for UnregisteredMeter {
    fn from(row: UnregisteredRow) -> Self {
        let (device, listener) = match row.witness {
            SeenBy::Device(name) => (Some(name), None),
            SeenBy::Listener(name) => (None, Some(name)),
        };
        let is_at_home = device.is_some() && device == row.registered_to;
        Self {
            ap_title: row.ap_title,
            device,
            listener,
            from: row.stranger.from,
            listed: row.is_listed,
            registered_at: row.registered_at.filter(|_| is_at_home),
            registered_to: row.registered_to.filter(|_| !is_at_home),
            first_seen: row.stranger.first,
            last_seen: row.stranger.last,
        }
    }
}
