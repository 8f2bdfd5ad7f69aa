//! Import and export of meters.
//!
//! An import is read and compared with the registry first, with no lock held. Applying it then
//! writes only what differs, and only if that is still what the preview said.

use std::collections::{BTreeSet, HashMap, VecDeque};

use amphikey_model::title_order::sort_key;
use amphikey_store::registry::{MeterRow, MeterText};
use c1222::BaseOid;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{MAX_METERS_PER_DEVICE, MeterEntry, MeterFilter, list};
use crate::inventory;
use crate::inventory::sheet::SheetError;
use crate::inventory::{LineProblem, ListOptions, Listed, MeterList, Problems};
use crate::policy::{openings_of_moves, require_consent};
use crate::prelude::*;

/// The most additions, and the most changes, that a report lists.
const SAMPLE: usize = 50;
/// How many registered meters are fetched at a time to compare.
const LOOKAHEAD: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImportStep {
    Reading,
    Comparing,
    Writing,
}

/// Receives the current step, and its progress from 0 to 1.
pub type ImportProgress<'a> = &'a mut dyn FnMut(ImportStep, f32);

/// What an import does, or would do.
#[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
pub struct MeterImport {
    pub added: usize,
    pub changed: usize,
    pub unchanged: usize,
    /// Rows that repeated another.
    pub merged: usize,
    /// Up to 50 changes, then up to 50 additions.
    pub sample: Vec<MeterChange>,
    /// With any, nothing is imported.
    pub problem_count: usize,
    /// The first 100, by line.
    pub problems: Vec<LineProblem>,
    /// What moved meters let through that is denied today. With any, it takes `allow_denied`.
    pub openings: Vec<String>,
    /// The headings of columns with keys or passwords. Their content is kept nowhere.
    pub dropped_columns: Vec<String>,
    pub ignored_columns: Vec<String>,
    /// What was assumed, in sentences.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct MeterChange {
    pub line: u32,
    /// Null for a new meter.
    pub before: Option<MeterEntry>,
    pub after: MeterEntry,
}

/// A file that has been read, ready to be applied.
#[derive(Debug)]
pub struct MeterPreview {
    list: MeterList,
    comparison: Comparison,
}

#[derive(Debug, Default)]
struct Comparison {
    report: MeterImport,
    /// The index of each meter to write, and its registered serial if that stays.
    writes: Vec<(usize, Option<Name>)>,
    /// The index of each meter that moves, and its old device.
    moves: Vec<(usize, Name)>,
    touched: BTreeSet<Name>,
    revision: i64,
    /// Covers each write and what it replaces, to detect changes since the preview.
    digest: [u8; 32],
}

impl MeterPreview {
    pub fn report(&self) -> &MeterImport {
        &self.comparison.report
    }

    /// Roughly the bytes of memory that it holds.
    pub fn weight(&self) -> usize {
        self.list.weight()
            + size_of_val(&self.comparison.writes[..])
            + size_of_val(&self.comparison.moves[..])
    }
}

/// Reads the file and changes nothing. Faulty lines go into the report, and are not an error.
pub fn preview_import(
    node: &mut Node,
    file: &[u8],
    options: &ListOptions,
    progress: ImportProgress<'_>,
) -> Result<MeterPreview> {
    node.require(UserRole::Operator, "meter.import", "")?;
    if let Some(device) = &options.device {
        node.hub()?;
        ensure!(
            node.read(|tables| tables.has_device(device))?,
            Refusal::invalid(format!("there is no device {device:?}")).at("device")
        );
    }
    let mut reading = |done| progress(ImportStep::Reading, done);
    let list =
        MeterList::read(file, options, &node.hub()?.base_oid, &mut reading).map_err(refusal_of)?;
    let base_oid = node.hub()?.base_oid.clone();
    let comparison = node.read(|tables| {
        let mut comparison = compare(tables, &list, progress)?;
        comparison.report.openings = openings(tables, &base_oid, &list, &comparison.moves)?;
        Ok(comparison)
    })?;
    Ok(MeterPreview { list, comparison })
}

/// Does all that the preview said, or nothing.
pub fn import(
    node: &mut Node,
    preview: &MeterPreview,
    allow_denied: bool,
    progress: ImportProgress<'_>,
) -> Result<()> {
    let MeterPreview { list, comparison } = preview;
    let (report, problem_count) = (&comparison.report, comparison.report.problem_count);
    let base_oid = node.hub()?.base_oid.clone();
    let audited = AuditedAction::operator("meter.import", "");
    node.change(audited, |tables, audited| {
        ensure!(
            problem_count == 0,
            Refusal::invalid(format!("nothing was imported; lines to correct: {problem_count}")).at("file")
        );
        if tables.fleet_revision()? != comparison.revision {
            let now = compare(tables, list, progress)?;
            ensure!(
                now.digest == comparison.digest && now.report.problem_count == 0,
                Refusal::conflict(
                    "nothing was imported, since these meters or their devices have changed after the file was read; import it again"
                )
            );
        }
        let openings = openings(tables, &base_oid, list, &comparison.moves)?;
        ensure!(
            openings.is_empty() || openings == comparison.report.openings,
            Refusal::conflict(
                "nothing was imported, since the policy has changed after the file was read; import it again"
            )
        );
        let consent = require_consent(&openings, allow_denied)?;

        let writes = comparison.writes.iter().enumerate().map(|(done, (index, kept_serial))| {
            progress(ImportStep::Writing, done as f32 / comparison.writes.len() as f32);
            let meter = &list.meters[*index];
            MeterText {
                ap_title: meter.ap_title(),
                device: list.device_of(meter),
                address: meter.address(),
                serial: meter.serial().or(kept_serial.as_ref().map(Name::as_str)),
            }
        });
        tables.put_meters(writes, &comparison.touched)?;
        let (added, changed, unchanged) = (report.added, report.changed, report.unchanged);
audited.detail = format!("{added} added, {changed} changed, {unchanged} unchanged{consent}");
        Ok(())
    })
}

/// The next piece of a CSV file of meters, and the `after` of the piece that follows, if one does.
pub fn export(
    node: &mut Node,
    filter: &MeterFilter,
    after: Option<String>,
) -> Result<(Vec<u8>, Option<String>)> {
    let has_header = after.is_none();
    let limit = Some(1000);
    let page = list(node, filter, &Paging { after, limit })?;
    let rows = page.items.iter().map(|meter| {
        let serial = meter.serial.as_ref().map_or("", Name::as_str);
        [
            &meter.ap_title,
            meter.device.as_str(),
            &meter.address,
            serial,
        ]
    });
    Ok((inventory::to_csv(has_header, rows)?, page.next))
}

/// What moved meters would newly be allowed. A removed meter that returns counts as moved.
fn openings(
    tables: &Tables<'_>,
    base_oid: &BaseOid,
    list: &MeterList,
    moves: &[(usize, Name)],
) -> Result<Vec<String>> {
    let removed = tables.removed_meters()?;
    let returning = removed.iter().filter_map(|(ap_title, from)| {
        let key = sort_key(ap_title);
        let place = list
            .meters
            .binary_search_by(|meter| (*meter.sort_key()).cmp(&*key));
        Some((place.ok()?, from))
    });
    let moves = moves.iter().map(|(index, from)| (*index, from));
    let moves = moves.chain(returning).map(|(index, from)| {
        let meter = &list.meters[index];
        (meter.ap_title(), from, list.device_of(meter))
    });
    openings_of_moves(tables, base_oid, moves)
}

fn refusal_of(error: SheetError) -> Refusal {
    let message = error.to_string();
    match error {
        SheetError::TooLarge | SheetError::NoMemory | SheetError::Past(_) => {
            Refusal::too_large(message).at("file")
        }
        SheetError::SeveralSheets(_) | SheetError::NoSuchSheet(_) => Refusal::invalid(message)
            .at("sheet")
            .hint("use --sheet NAME"),
        SheetError::MissingColumn { missing, .. } if missing == "device" => Refusal::invalid(
            format!("{message}; name the device that these meters are behind"),
        )
        .at("device")
        .hint("use --device NAME"),
        _ => Refusal::invalid(message).at("file"),
    }
}

fn compare(
    tables: &Tables<'_>,
    list: &MeterList,
    progress: ImportProgress<'_>,
) -> Result<Comparison> {
    let is_known = list.devices.iter().map(|name| tables.has_device(name));
    let is_known = is_known.collect::<Result<Vec<_>>>()?;
    let mut registered = Registered {
        tables,
        ahead: VecDeque::new(),
        is_at_end: false,
    };
    let mut problems = list.problems.clone();
    let mut tally = Tally::default();

    for (index, meter) in list.meters.iter().enumerate() {
        progress(
            ImportStep::Comparing,
            index as f32 / list.meters.len() as f32,
        );
        if is_known[meter.device as usize] {
            let before = registered.find(meter)?;
            let device = before.as_ref().map(|row| &row.device);
            let serial = before.as_ref().and_then(|row| row.serial.as_ref());
            match list.damage(meter, device, serial) {
                Some(message) => problems.add(meter.line, message),
                None => tally.count(list, index, before.map(MeterEntry::from))?,
            }
        } else {
            problems.add(meter.line, list.unknown_device(meter));
        }
    }
    tally.check_room(tables, &mut problems)?;

    let mut comparison = tally.comparison;
    let report = &mut comparison.report;
    report.changed = comparison.writes.len() - report.added;
    report.merged = list.merged;
    report.sample.extend(tally.additions);
    (report.problem_count, report.problems) = (problems.count, problems.first);
    report.dropped_columns.clone_from(&list.dropped_columns);
    report.ignored_columns.clone_from(&list.ignored_columns);
    report.notes.clone_from(&list.notes);
    comparison.touched = tally.gains.into_keys().collect();
    comparison.revision = tables.fleet_revision()?;
    comparison.digest = tally.digest.finalize().into();
    Ok(comparison)
}

/// A [`Comparison`] in the making.
#[derive(Default)]
struct Tally {
    comparison: Comparison,
    /// Samples of new meters. They follow those of changed ones in the report.
    additions: Vec<MeterChange>,
    /// For each device that is touched, how many meters it gains, and the last line that gives it one.
    gains: HashMap<Name, (isize, u32)>,
    digest: Sha256,
}

impl Tally {
    fn count(&mut self, list: &MeterList, index: usize, before: Option<MeterEntry>) -> Result<()> {
        let Comparison {
            report,
            writes,
            moves,
            ..
        } = &mut self.comparison;
        let (meter, device) = (&list.meters[index], list.device_of(&list.meters[index]));
        let kept_serial = before
            .as_ref()
            .and_then(|before| before.serial.clone())
            .filter(|_| !list.has_serials);
        if let Some(before) = &before {
            let has_same_serial =
                !list.has_serials || before.serial.as_ref().map(Name::as_str) == meter.serial();
            if before.device == *device && before.address == meter.address() && has_same_serial {
                report.unchanged += 1;
                return Ok(());
            }
            self.digest.update(before.describe());
            if before.device != *device {
                moves.push((index, before.device.clone()));
            }
            self.gains.entry(before.device.clone()).or_default().0 -= 1;
        }
        self.digest.update(index.to_be_bytes());
        let (gain, line) = self.gains.entry(device.clone()).or_default();
        (*gain, *line) = (*gain + 1, meter.line.max(*line));

        report.added += usize::from(before.is_none());
        let sample = if before.is_some() {
            &mut report.sample
        } else {
            &mut self.additions
        };
        if sample.len() < SAMPLE {
            let after = entry_of(meter, device, kept_serial.clone())?;
            sample.push(MeterChange {
                line: meter.line,
                before,
                after,
            });
        }
        writes.push((index, kept_serial));
        Ok(())
    }

    fn check_room(&self, tables: &Tables<'_>, problems: &mut Problems) -> Result<()> {
        for (device, (gain, line)) in self.gains.iter().filter(|(_, (gain, _))| *gain > 0) {
            let total = tables.count_meters_of(device)?.saturating_add_signed(*gain);
            if total > MAX_METERS_PER_DEVICE {
                let message = format!(
                    "{device:?} would have {total} meters, and the limit for one device is {MAX_METERS_PER_DEVICE}"
                );
                problems.add(*line, message);
            }
        }
        Ok(())
    }
}

fn entry_of(meter: &Listed, device: &Name, kept_serial: Option<Name>) -> Result<MeterEntry> {
    Ok(MeterEntry {
        ap_title: meter.ap_title().into(),
        device: device.clone(),
        address: meter.address().into(),
        serial: meter.serial().map(str::parse).transpose()?.or(kept_serial),
    })
}

/// Reads the registry in step with a sorted list, which is cheaper than a query per row.
struct Registered<'a> {
    tables: &'a Tables<'a>,
    ahead: VecDeque<MeterRow>,
    is_at_end: bool,
}

impl Registered<'_> {
    fn find(&mut self, meter: &Listed) -> Result<Option<MeterRow>> {
        let ap_title = meter.ap_title();
        let is_passed = |row: &mut MeterRow| {
            row.ap_title != ap_title && *sort_key(&row.ap_title) < *meter.sort_key()
        };
        while self.ahead.pop_front_if(is_passed).is_some() {}
        if self.ahead.is_empty() && !self.is_at_end {
            self.ahead = self.tables.meters_from(ap_title, LOOKAHEAD)?.into();
            self.is_at_end = self.ahead.len() < LOOKAHEAD;
        }
        Ok(self.ahead.pop_front_if(|row| row.ap_title == ap_title))
    }
}
