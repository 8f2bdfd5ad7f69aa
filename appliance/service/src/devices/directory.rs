//! Listing devices, and looking at one.

use amphikey::Fingerprint;
use amphikey_model::device::{KeyState, Trust};
use amphikey_store::registry::{DeviceRow, KeyRow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::rotation::KeyStatus;
use super::vitals::DeviceVitals;
use crate::folder::Revoked;
use crate::lookup::no_such_device;
use crate::policy::readable_policy;
use crate::prelude::*;

/// Fewer digits of a fingerprint would match a good part of a large fleet.
const MIN_FINGERPRINT_DIGITS: usize = 6;

#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(as = Device)]
pub struct DeviceEntry {
    pub name: Name,
    pub trust: Trust,
    /// Of the key in force, or else of the newest. A device whose only key was rejected has none.
    pub fingerprint: Option<String>,
    #[schema(example = "Raccoon-128")]
    pub algorithm: Option<String>,
    /// When the hub was given that key.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub key_since: Option<Timestamp>,
    /// Of the key that waits behind the one in force.
    pub new_fingerprint: Option<String>,
    pub meters: usize,
    /// The release that it ran on its last link. Null if it has named none.
    pub release: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceDetail {
    #[serde(flatten)]
    pub device: DeviceEntry,
    /// Every key that it has or had, the newest first.
    pub keys: Vec<KeyOfDevice>,
    /// The age of its link key, and any rotation under way. Null if it has no key in force.
    pub rotation: Option<KeyStatus>,
    /// The policy's groups that it is in.
    pub groups: Vec<Name>,
    /// Null if it has sent none.
    pub vitals: Option<DeviceVitals>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct KeyOfDevice {
    pub fingerprint: String,
    pub algorithm: String,
    /// `pending` waits to be confirmed, and `verified` is in force. `next` is about to follow it in
    /// a rotation. `retired` and `revoked` are final.
    pub state: &'static str,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
}

#[derive(Debug, Clone, Default, Deserialize, clap::Args, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct DeviceFilter {
    /// The start of a name, or else at least six digits from the start of a fingerprint
    #[arg(long, value_name = "TEXT")]
    #[param(nullable = false)]
    pub search: Option<String>,
    /// Only the devices in this state
    #[arg(long, value_name = "STATE")]
    #[param(inline, nullable = false)]
    pub trust: Option<Trust>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct DeviceTotals {
    pub all: u32,
    pub unverified: u32,
    pub verified: u32,
    pub key_changed: u32,
    pub revoked: u32,
}

/// By name.
pub fn list(node: &mut Node, filter: &DeviceFilter, paging: &Paging) -> Result<Page<DeviceEntry>> {
    node.hub()?;
    let mut devices: Vec<DeviceEntry> = node.view(UserRole::Viewer, "device.list", |tables| {
        let rows = search(tables, filter, paging.after()?.as_ref(), paging.rows()?)?;
        let described = rows.into_iter().map(|row| {
            let keys = tables.key_rows(&row.name)?;
            summary(tables, row, &keys)
        });
        described.collect()
    })?;
    devices
        .iter_mut()
        .for_each(|it| apply_pending_revocation(node, it));
    Ok(paging.page(devices, |device: &DeviceEntry| device.name.to_string()))
}

pub fn totals(node: &mut Node) -> Result<DeviceTotals> {
    node.hub()?;
    let mut totals = DeviceTotals::default();
    for (trust, count) in node.view(UserRole::Viewer, "device.list", |tables| {
        tables.trust_totals()
    })? {
        totals.all += count;
        match trust {
            Trust::Unverified => totals.unverified = count,
            Trust::Verified => totals.verified = count,
            Trust::KeyChanged => totals.key_changed = count,
            Trust::Revoked => totals.revoked = count,
        }
    }
    Ok(totals)
}

pub fn show(node: &mut Node, name: &Name) -> Result<DeviceDetail> {
    node.hub()?;
    let own = node.fingerprint_in_use()?;
    let mut detail = node.view(UserRole::Viewer, "device.show", |tables| {
        let (policy, rows) = (readable_policy(tables)?, tables.key_rows(name)?);
        let groups = policy.iter().flat_map(|policy| policy.groups());
        let groups = groups.filter(|(_, members)| members.contains(name));
        Ok(DeviceDetail {
            device: describe(tables, name)?,
            keys: rows.iter().map(KeyOfDevice::of).collect::<Result<_>>()?,
            rotation: KeyStatus::of(&tables.keys_of(name)?, own),
            groups: groups.map(|(group, _)| group.clone()).collect(),
            vitals: DeviceVitals::of(tables, name)?,
        })
    })?;
    apply_pending_revocation(node, &mut detail.device);
    Ok(detail)
}

/// Shows a device as revoked even if the revocation is not stored yet.
fn apply_pending_revocation(node: &Node, device: &mut DeviceEntry) {
    let key = device.fingerprint.as_ref().and_then(|key| key.parse().ok());
    if key.is_some_and(|key| node.folder.is_revoked(&Revoked::Key(key))) {
        device.trust = Trust::Revoked;
    }
}

fn search(
    tables: &Tables<'_>,
    filter: &DeviceFilter,
    after: Option<&Name>,
    limit: usize,
) -> Result<Vec<DeviceRow>> {
    let text = filter.search.as_deref().unwrap_or_default().trim();
    match fingerprints_starting(text) {
        Some([first, last]) if tables.devices_by_name(text, None, None, 1)?.is_empty() => {
            let mut rows = tables.devices_by_key(&first, &last)?;
            let place = |name: &Name| (name.as_str().to_ascii_lowercase(), name.clone());
            rows.retain(|row| {
                filter.trust.is_none_or(|trust| trust == row.trust)
                    && Some(place(&row.name)) > after.map(place)
            });
            Ok(rows)
        }
        _ => tables.devices_by_name(text, filter.trust, after, limit),
    }
}

/// The lowest and highest fingerprint that start with `text`, if it can be such a prefix.
fn fingerprints_starting(text: &str) -> Option<[Fingerprint; 2]> {
    let digits = text.replace([' ', ':'], "");
    let [first, last] = [format!("{digits:0<64}"), format!("{digits:f<64}")];
    (digits.len() >= MIN_FINGERPRINT_DIGITS).then_some([first.parse().ok()?, last.parse().ok()?])
}

pub(super) fn describe(tables: &Tables<'_>, name: &Name) -> Result<DeviceEntry> {
    let row = tables
        .find_device(name)?
        .ok_or_else(|| no_such_device(name))?;
    summary(tables, row, &tables.key_rows(name)?)
}

fn summary(
    tables: &Tables<'_>,
    DeviceRow { name, trust }: DeviceRow,
    keys: &[KeyRow],
) -> Result<DeviceEntry> {
    let find = |state| keys.iter().find(|key| key.state == state);
    let (in_force, waiting) = (find(KeyState::Verified), find(KeyState::Pending));
    let key = in_force.or(waiting).or(keys.first());
    let algorithm = key.map(KeyRow::algorithm).transpose();
    Ok(DeviceEntry {
        trust,
        fingerprint: key.map(|key| key.fingerprint.to_string()),
        algorithm: algorithm
            .with_context(|| format!("the key of {name:?}"))?
            .map(|algorithm| algorithm.to_string()),
        key_since: key.map(|key| key.added_at),
        new_fingerprint: in_force.and(waiting).map(|key| key.fingerprint.to_string()),
        meters: tables.count_meters_of(&name)?,
        release: tables.release_of(&name)?,
        name,
    })
}

impl KeyOfDevice {
    fn of(key: &KeyRow) -> Result<Self> {
        Ok(Self {
            fingerprint: key.fingerprint.to_string(),
            algorithm: key.algorithm()?.to_string(),
            state: key.state.into(),
            since: key.added_at,
        })
    }
}
