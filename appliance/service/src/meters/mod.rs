//! Single meters, and lists of them. A field gateway lists what its hub has pushed.

mod activity;
mod adopted;
mod assigned;
mod files;
mod nesting;
mod registrations;

use std::collections::BTreeSet;

use amphikey_model::assignment::Meter;
use amphikey_model::config::Role;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::title_order::sort_key;
use amphikey_store::registry::{MeterRow, MeterText};
use c1222::{ApTitle, BaseOid};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::activity::flush_activity;
pub use self::activity::{
    DEFAULT_SILENT_HOURS, UnregisteredMeter, any_heard, list_silent, list_unregistered,
    store_activity,
};
use self::adopted::with_adopted;
pub use self::files::{
    ExportCursor, ImportProgress, ImportStep, MeterChange, MeterImport, MeterPreview, export,
    import, preview_import,
};
use self::nesting::{Move, Placement, Reserved, survey};
pub use self::registrations::{Registrations, store_registrations};
use crate::lookup::require_device;
use crate::policy::{check_removal, openings_of_moves, require_consent};
use crate::prelude::*;

pub(crate) const MAX_METERS_PER_DEVICE: usize = amphikey_model::assignment::MAX_METERS;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct MeterEntry {
    /// Absolute.
    #[schema(example = "2.16.124.113620.1.22.0.123.8437")]
    pub ap_title: String,
    pub device: Name,
    #[schema(example = "tcp://192.0.2.7:1153")]
    pub address: String,
    pub serial: Option<Name>,
    /// It routes all the meters below its ApTitle. Left out if false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub subtree: bool,
    /// It has registered inside a subtree, and no operator has placed it. Left out if false, and on
    /// a field gateway.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct MeterDetail {
    #[serde(flatten)]
    pub meter: MeterEntry,
    /// When it last answered or spoke through the hub. Null on a field gateway, and for never.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_heard: Option<Timestamp>,
    /// Outside any subtree, the address at which it has registered, if it is read at another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registered_at: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MeterFilter {
    /// The start of an ApTitle, absolute or relative, or of a serial.
    pub search: Option<String>,
    /// Only the meters behind this device.
    pub device: Option<Name>,
}

/// What is `None` stays as it is.
#[derive(Debug, Default)]
pub struct MeterUpdate {
    pub device: Option<Name>,
    pub address: Option<Endpoint>,
    pub serial: Option<Option<Name>>,
    pub subtree: Option<bool>,
    pub base: MeterBase,
    /// Confirms a move that lets through what is denied today.
    pub allow_denied: bool,
}

/// The meter as its editor saw it. The update is refused if a value given here has changed since.
#[derive(Debug, Default)]
pub struct MeterBase {
    pub device: Option<Name>,
    pub address: Option<String>,
    pub serial: Option<Option<Name>>,
    pub subtree: Option<bool>,
}

impl MeterBase {
    fn is_still(&self, meter: &MeterEntry) -> bool {
        self.device.as_ref().is_none_or(|it| *it == meter.device)
            && self.address.as_ref().is_none_or(|it| *it == meter.address)
            && self.serial.as_ref().is_none_or(|it| *it == meter.serial)
            && self.subtree.is_none_or(|it| it == meter.subtree)
    }
}

/// Adding the very same meter again changes nothing. One that was removed from another device, or
/// lies in another's subtree, counts as moved. An adopted one becomes the operator's.
pub fn add(node: &mut Node, device: &Name, meter: Meter, allow_denied: bool) -> Result<MeterEntry> {
    let base_oid = node.hub()?.base_oid.clone();
    let ap_title = absolute(&meter.ap_title, &base_oid)?;
    let entry = MeterEntry::new(
        device.clone(),
        Meter {
            ap_title: ap_title.clone(),
            ..meter
        },
    );
    let reserved = Reserved::of(&node.config);
    let audited = AuditedAction::operator("meter.add", &ap_title);
    node.change(audited, |tables, audited| {
        audited.detail = entry.describe();
        match tables.find_meter(&ap_title)?.map(MeterEntry::from) {
            Some(known) if known == entry => {}
            Some(known) if !known.adopted || known.device != *device => bail!(
                Refusal::conflict(format!(
                    "{ap_title} is registered already, {}behind {:?} at {}",
                    if known.subtree {
                        "as a subtree that this would overlap, "
                    } else {
                        ""
                    },
                    known.device,
                    known.address
                ))
                .at("ap_title")
                .hint("to change it, run `amphikey meter update`")
            ),
            old => {
                let (moves, followed) = put(tables, &reserved, &entry, old.as_ref())?;
                audited.detail +=
                    &(followed + &consent_to(tables, &base_oid, &moves, allow_denied)?);
            }
        }
        Ok(entry)
    })
}

/// Changes a meter or a subtree, or moves it to another device. An adopted meter stays so only if
/// nothing but its serial changes.
pub fn update(node: &mut Node, ap_title: &ApTitle, update: MeterUpdate) -> Result<MeterEntry> {
    let base_oid = node.hub()?.base_oid.clone();
    let ap_title = absolute(ap_title, &base_oid)?;
    let reserved = Reserved::of(&node.config);
    let audited = AuditedAction::operator("meter.update", &ap_title);
    node.change(audited, |tables, audited| {
        let old = MeterEntry::from(require_meter(tables, &ap_title)?);
        ensure!(
            update.base.is_still(&old),
            Refusal::conflict(format!(
                "nothing was changed, since someone else has changed this meter meanwhile: it \
                 is now {}",
                old.describe()
            ))
            .at("base")
        );
        let mut new = MeterEntry {
            ap_title: old.ap_title.clone(),
            device: update.device.unwrap_or_else(|| old.device.clone()),
            address: update
                .address
                .map_or_else(|| old.address.clone(), |new| new.to_string()),
            serial: update.serial.unwrap_or_else(|| old.serial.clone()),
            subtree: update.subtree.unwrap_or(old.subtree),
            adopted: false,
        };
        new.adopted = old.stays_adopted(&new.device, &new.address, new.subtree);
        let (moves, followed) = put(tables, &reserved, &new, Some(&old))?;
        let consent = consent_to(tables, &base_oid, &moves, update.allow_denied)?;
        audited.detail = format!(
            "{}; was {}{followed}{consent}",
            new.describe(),
            old.describe()
        );
        Ok(new)
    })
}

/// A subtree takes its adopted meters with it. Returns the entry that routes the ApTitle from now
/// on, if any. If that is another device's, the removal counts as a move.
pub fn remove(
    node: &mut Node,
    ap_title: &ApTitle,
    allow_denied: bool,
) -> Result<Option<MeterEntry>> {
    let base_oid = node.hub()?.base_oid.clone();
    let ap_title = absolute(ap_title, &base_oid)?;
    let audited = AuditedAction::operator("meter.remove", &ap_title);
    node.change(audited, |tables, audited| {
        let meter = require_meter(tables, &ap_title)?;
        let key = sort_key(&meter.ap_title);
        let followed = with_adopted(tables, &[&key], || tables.delete_meter(&meter))?.in_words();
        let heir = tables.entry_of(&ap_title)?;
        if heir.is_none() {
            check_removal(tables, &base_oid, (&ap_title, &meter.device))?;
        }
        let moves = heir.iter().map(|heir| {
            (
                meter.ap_title.clone(),
                meter.device.clone(),
                heir.device.clone(),
            )
        });
        let consent = consent_to(tables, &base_oid, &Vec::from_iter(moves), allow_denied)?;
        audited.detail = format!(
            "was {}{followed}{consent}",
            MeterEntry::from(meter).describe()
        );
        Ok(heir.map(MeterEntry::from))
    })
}

pub fn show(node: &mut Node, ap_title: &ApTitle) -> Result<MeterDetail> {
    node.require(UserRole::Viewer, "meter.show", "")?;
    let Role::Hub(hub) = &node.config.role else {
        let ap_title = absolute(ap_title, &assigned::base_oid(node)?)?;
        let text = ap_title.to_string();
        let meters = assigned::find(node, &text, 1, |_| true)?;
        let meter = meters.into_iter().find(|meter| meter.ap_title == text);
        return Ok(MeterDetail {
            meter: meter.ok_or_else(|| no_such_meter(&ap_title))?,
            last_heard: None,
            registered_at: None,
        });
    };
    let ap_title = absolute(ap_title, &hub.base_oid)?;
    flush_activity(node);
    node.read(|tables| Ok(require_meter(tables, &ap_title)?.into()))
}

pub fn count(node: &mut Node) -> Result<usize> {
    node.require(UserRole::Viewer, "meter.list", "")?;
    match node.config.role {
        Role::Hub(_) => node.read(|tables| tables.count_meters()),
        Role::Field(_) => assigned::count(node),
    }
}

/// In the order of their ApTitles. On a hub, those found by serial follow, in its order.
pub fn list(node: &mut Node, filter: &MeterFilter, paging: &Paging) -> Result<Page<MeterEntry>> {
    node.require(UserRole::Viewer, "meter.list", "")?;
    let (limit, after) = (paging.rows()?, paging.after.as_deref().unwrap_or_default());
    let device = filter.device.as_ref();

    let Role::Hub(hub) = &node.config.role else {
        let search = Search::new(filter, &assigned::base_oid(node)?);
        let is_wanted = |meter: &MeterEntry| {
            meter.ap_title != after
                && device.is_none_or(|device| *device == meter.device)
                && (search.fits_title(meter) || search.fits_serial(meter))
        };
        let meters = assigned::find(node, after, limit, is_wanted)?;
        return Ok(paging.page(meters, |meter: &MeterEntry| meter.ap_title.clone()));
    };
    let search = Search::new(filter, &hub.base_oid);
    let meters = node.read(|tables| search.run(tables, device, after, limit))?;
    Ok(paging.page(meters, |meter: &MeterEntry| search.cursor(meter)))
}

/// A search text, as a prefix of an ApTitle and as a prefix of a serial.
struct Search<'a> {
    title: Option<String>,
    serial: Option<&'a str>,
}

impl<'a> Search<'a> {
    fn new(filter: &'a MeterFilter, base_oid: &BaseOid) -> Self {
        let text = filter.search.as_deref().unwrap_or_default().trim();
        let title = match text.split_once('.') {
            None => text.is_empty().then(String::new),
            Some(("", _)) => Some(format!("{base_oid}{text}")),
            Some(("0" | "1" | "2", _)) => Some(text.into()),
            // No absolute ApTitle starts like this, so the leading dot was left out.
            Some(_) => Some(format!("{base_oid}.{text}")),
        };
        Self {
            title,
            serial: Some(text).filter(|text| !text.is_empty()),
        }
    }

    fn fits_title(&self, meter: &MeterEntry) -> bool {
        self.title
            .as_ref()
            .is_some_and(|start| meter.ap_title.starts_with(start))
    }

    fn fits_serial(&self, meter: &MeterEntry) -> bool {
        let (Some(start), Some(serial)) = (self.serial, &meter.serial) else {
            return false;
        };
        let own = serial.as_str().get(..start.len());
        own.is_some_and(|own| own.eq_ignore_ascii_case(start))
    }

    /// The ApTitle, followed by a space and the serial if the meter was found by its serial.
    fn cursor(&self, meter: &MeterEntry) -> String {
        match &meter.serial {
            Some(serial) if !self.fits_title(meter) => format!("{} {serial}", meter.ap_title),
            _ => meter.ap_title.clone(),
        }
    }

    fn run(
        &self,
        tables: &Tables<'_>,
        device: Option<&Name>,
        after: &str,
        limit: usize,
    ) -> Result<Vec<MeterEntry>> {
        let mut after_serial = after
            .split_once(' ')
            .map(|(title, serial)| (serial.to_owned(), title.to_owned()));
        let mut found = Vec::new();
        if let (Some(start), None) = (&self.title, &after_serial) {
            let rows = tables.meters_by_title(start, device, after, limit)?;
            found.extend(rows.into_iter().map(MeterEntry::from));
        }
        // Repeats only if some rows were already found by ApTitle.
        while let Some(start) = self.serial.filter(|_| found.len() < limit) {
            let after = after_serial
                .as_ref()
                .map(|(serial, title)| (&**serial, &**title));
            let rows = tables.meters_by_serial(start, device, after, limit)?;
            let last = rows.get(limit - 1);
            after_serial =
                last.and_then(|row| Some((row.serial.as_ref()?.to_string(), row.ap_title.clone())));
            let meters = rows.into_iter().map(MeterEntry::from);
            found.extend(meters.filter(|meter| !self.fits_title(meter)));
            if after_serial.is_none() {
                break;
            }
        }
        Ok(found)
    }
}

/// Returns the traffic that changes its device, and what became of adopted meters, in words.
fn put(
    tables: &Tables<'_>,
    reserved: &Reserved,
    meter: &MeterEntry,
    old: Option<&MeterEntry>,
) -> Result<(Vec<Move>, String)> {
    let (device, former) = (&meter.device, old.map(|old| &old.device));
    require_device(tables, device)?;
    ensure!(
        former == Some(device) || tables.count_meters_of(device)? < MAX_METERS_PER_DEVICE,
        Refusal::conflict(format!(
            "{device:?} has {MAX_METERS_PER_DEVICE} meters, which is the limit for one device"
        ))
        .at("device")
    );
    let key = sort_key(&meter.ap_title);
    let is_placed = old.is_none_or(|old| (&old.device, old.subtree) != (device, meter.subtree));
    let placement = is_placed.then(|| Placement {
        key: &key,
        ap_title: &meter.ap_title,
        device,
        is_subtree: meter.subtree,
        former,
        has_entries_below: true,
    });
    let mut survey = survey(tables, reserved, placement.as_slice())?;
    if let Some((_, overlap)) = survey.overlaps.pop() {
        bail!(Refusal::conflict(overlap).at(if old.is_some() { "device" } else { "ap_title" }));
    }
    let text = MeterText {
        ap_title: &meter.ap_title,
        device,
        address: &meter.address,
        serial: meter.serial.as_ref().map(Name::as_str),
        is_subtree: meter.subtree,
        is_adopted: meter.adopted,
    };
    let touched: BTreeSet<_> = former.into_iter().chain([device]).cloned().collect();
    let followed = with_adopted(tables, &[&key], || tables.put_meters([text], &touched))?;
    Ok((survey.moves, followed.in_words()))
}

fn openings(tables: &Tables<'_>, base_oid: &BaseOid, moves: &[Move]) -> Result<Vec<String>> {
    let moves = moves.iter().map(|(title, from, to)| (&**title, from, to));
    openings_of_moves(tables, base_oid, moves)
}

/// Returns what to add to the audit entry.
fn consent_to(
    tables: &Tables<'_>,
    base_oid: &BaseOid,
    moves: &[Move],
    is_given: bool,
) -> Result<String> {
    require_consent(&openings(tables, base_oid, moves)?, is_given)
}

fn absolute(ap_title: &ApTitle, base_oid: &BaseOid) -> Result<ApTitle, Refusal> {
    let refuse = |error| Refusal::invalid(format!("with the base OID, {error}")).at("ap_title");
    ap_title.to_absolute(base_oid).map_err(refuse)
}

fn require_meter(tables: &Tables<'_>, ap_title: &ApTitle) -> Result<MeterRow> {
    match tables.entry_of(ap_title)? {
        Some(entry) if entry.ap_title == ap_title.to_string() => Ok(entry),
        Some(MeterRow {
            ap_title: root,
            device,
            ..
        }) => bail!(Refusal::not_found(format!(
            "there is no meter {ap_title} in the list; it is routed as part of {root}, behind {device:?}"
        ))),
        None => bail!(no_such_meter(ap_title)),
    }
}

fn no_such_meter(ap_title: &ApTitle) -> Refusal {
    Refusal::not_found(format!("there is no meter {ap_title}")).hint("see `amphikey meter list`")
}

impl MeterEntry {
    fn new(device: Name, meter: Meter) -> Self {
        Self {
            ap_title: meter.ap_title.to_string(),
            device,
            address: meter.address.to_string(),
            serial: meter.serial,
            subtree: meter.subtree,
            adopted: false,
        }
    }

    fn stays_adopted(&self, device: &Name, address: &str, subtree: bool) -> bool {
        self.adopted && self.device == *device && self.address == address && !subtree
    }

    /// `subtree`, `adopted` or `meter`.
    pub fn kind(&self) -> &'static str {
        match (self.subtree, self.adopted) {
            (true, _) => "subtree",
            (_, true) => "adopted",
            _ => "meter",
        }
    }

    /// All but the ApTitle, in words.
    pub fn describe(&self) -> String {
        let kind = match (self.subtree, self.adopted) {
            (true, _) => "a subtree ",
            (_, true) => "adopted ",
            _ => "",
        };
        let place = format!("{kind}behind {:?} at {}", self.device, self.address);
        match &self.serial {
            Some(serial) => format!("{place}, serial {serial:?}"),
            None => place,
        }
    }
}

impl From<MeterRow> for MeterEntry {
    fn from(row: MeterRow) -> Self {
        Self {
            ap_title: row.ap_title,
            device: row.device,
            address: row.address,
            serial: row.serial,
            subtree: row.is_subtree,
            adopted: row.is_adopted,
        }
    }
}

impl From<MeterRow> for MeterDetail {
    fn from(row: MeterRow) -> Self {
        Self {
            last_heard: row.heard_at,
            registered_at: row.registered_at.clone(),
            meter: row.into(),
        }
    }
}
