//! Import and export of meters.
//!
//! An import is read and compared with the registry first, with no lock held. Applying it then
//! writes only what differs, and only if that is still what the preview said.

use std::collections::{BTreeSet, HashMap, VecDeque};

use amphikey_model::title_order::sort_key;
use amphikey_store::registry::{MeterRow, MeterText};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::adopted::with_adopted;
use super::nesting::{Move, Placement, Reserved, survey};
use super::{MAX_METERS_PER_DEVICE, MeterEntry, MeterFilter, list, openings};
use crate::inventory;
use crate::inventory::sheet::SheetError;
use crate::inventory::{LineProblem, ListOptions, Listed, MeterList, Problems};
use crate::policy::require_consent;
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
    writes: Vec<Write>,
    moves: Vec<Move>,
    touched: BTreeSet<Name>,
    revision: i64,
    /// Covers each write and what it replaces, to detect changes since the preview.
    digest: [u8; 32],
}

/// A row that adds or changes an entry.
#[derive(Debug)]
struct Write {
    index: usize,
    /// Its registered serial, if that stays.
    kept_serial: Option<Name>,
    /// The device of the entry that it replaces.
    former: Option<Name>,
    is_subtree: bool,
    is_adopted: bool,
    /// As a [`Placement`] is.
    is_placed: bool,
    has_entries_below: bool,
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
    let reserved = Reserved::of(&node.config);
    let comparison = node.read(|tables| {
        let mut comparison = compare(tables, &list, &reserved, progress)?;
        comparison.report.openings = openings(tables, &base_oid, &comparison.moves)?;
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
    let reserved = Reserved::of(&node.config);
    let audited = AuditedAction::operator("meter.import", "");
    node.change(audited, |tables, audited| {
        ensure!(
            problem_count == 0,
            Refusal::invalid(format!("nothing was imported; lines to correct: {problem_count}")).at("file")
        );
        if tables.fleet_revision()? != comparison.revision {
            let now = compare(tables, list, &reserved, progress)?;
            ensure!(
                now.digest == comparison.digest && now.moves == comparison.moves && now.report.problem_count == 0,
                Refusal::conflict(
                    "nothing was imported, since these meters or their devices have changed after the file was read; import it again"
                )
            );
        }
        let openings = openings(tables, &base_oid, &comparison.moves)?;
        ensure!(
            openings.is_empty() || openings == comparison.report.openings,
            Refusal::conflict(
                "nothing was imported, since the policy has changed after the file was read; import it again"
            )
        );
        let consent = require_consent(&openings, allow_denied)?;

        let writes = comparison.writes.iter().enumerate().map(|(done, write)| {
            progress(ImportStep::Writing, done as f32 / comparison.writes.len() as f32);
            let meter = &list.meters[write.index];
            MeterText {
                ap_title: meter.ap_title(),
                device: list.device_of(meter),
                address: meter.address(),
                serial: meter.serial().or(write.kept_serial.as_ref().map(Name::as_str)),
                is_subtree: write.is_subtree,
                is_adopted: write.is_adopted,
            }
        });
        let parents = comparison.writes.iter().filter(|it| it.has_entries_below);
        let parents = Vec::from_iter(parents.map(|it| list.meters[it.index].sort_key()));
        let followed = with_adopted(tables, &parents, || tables.put_meters(writes, &comparison.touched))?.in_words();
        let (added, changed, unchanged) = (report.added, report.changed, report.unchanged);
        audited.detail = format!("{added} added, {changed} changed, {unchanged} unchanged{followed}{consent}");
        Ok(())
    })
}

/// Where an export goes on.
#[derive(Debug)]
pub struct ExportCursor {
    after: String,
    has_subtrees: bool,
}

/// The next piece of a CSV file of meters, and the `cursor` of the piece that follows, if one does.
/// It has the column `subtree` only if the registry has a subtree.
pub fn export(
    node: &mut Node,
    filter: &MeterFilter,
    cursor: Option<ExportCursor>,
) -> Result<(Vec<u8>, Option<ExportCursor>)> {
    let (after, limit) = (cursor.as_ref().map(|it| it.after.clone()), Some(1000));
    let page = list(node, filter, &Paging { after, limit })?;
    let has_subtrees = match &cursor {
        Some(cursor) => cursor.has_subtrees,
        None if node.is_hub() => node.read(|tables| tables.has_subtrees())?,
        None => (node.assignment()?).is_some_and(|own| own.meters.iter().any(|it| it.subtree)),
    };
    let rows = page.items.iter().map(|meter| {
        let serial = meter.serial.as_ref().map_or("", Name::as_str);
        let subtree = if meter.subtree { "yes" } else { "no" };
        [
            &meter.ap_title,
            meter.device.as_str(),
            &meter.address,
            serial,
            subtree,
        ]
    });
    let piece = match has_subtrees {
        true => inventory::to_csv(cursor.is_none(), rows)?,
        false => inventory::to_csv(cursor.is_none(), rows.map(|[a, b, c, d, _]| [a, b, c, d]))?,
    };
    Ok((
        piece,
        page.next.map(|after| ExportCursor {
            after,
            has_subtrees,
        }),
    ))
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
    reserved: &Reserved,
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
                None => {
                    let has_entries_below = registered.has_entries_below(meter)?;
                    tally.count(list, index, before.map(MeterEntry::from), has_entries_below)?;
                }
            }
        } else {
            problems.add(meter.line, list.unknown_device(meter));
        }
    }
    tally.check_room(tables, &mut problems)?;
    tally.check_nesting(tables, list, reserved, &mut problems)?;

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
    fn count(
        &mut self,
        list: &MeterList,
        index: usize,
        before: Option<MeterEntry>,
        has_entries_below: bool,
    ) -> Result<()> {
        let Comparison { report, writes, .. } = &mut self.comparison;
        let (meter, device) = (&list.meters[index], list.device_of(&list.meters[index]));
        let kept_serial = before
            .as_ref()
            .and_then(|before| before.serial.clone())
            .filter(|_| !list.has_serials);
        let is_subtree = match list.has_subtrees {
            true => meter.is_subtree,
            false => before.as_ref().is_some_and(|it| it.subtree),
        };
        let is_placed = before
            .as_ref()
            .is_none_or(|it| (&it.device, it.subtree) != (device, is_subtree));
        if let Some(before) = &before {
            let has_same_serial =
                !list.has_serials || before.serial.as_ref().map(Name::as_str) == meter.serial();
            if !is_placed && before.address == meter.address() && has_same_serial {
                report.unchanged += 1;
                return Ok(());
            }
            self.digest.update(before.describe());
            self.gains.entry(before.device.clone()).or_default().0 -= 1;
        }
        self.digest.update(index.to_be_bytes());
        self.digest.update([has_entries_below.into()]);
        let (gain, line) = self.gains.entry(device.clone()).or_default();
        (*gain, *line) = (*gain + 1, meter.line.max(*line));

        report.added += usize::from(before.is_none());
        let write = Write {
            index,
            kept_serial,
            former: before.as_ref().map(|it| it.device.clone()),
            is_subtree,
            is_adopted: (before.as_ref())
                .is_some_and(|it| it.stays_adopted(device, meter.address(), is_subtree)),
            is_placed,
            has_entries_below,
        };
        let sample = if before.is_some() {
            &mut report.sample
        } else {
            &mut self.additions
        };
        if sample.len() < SAMPLE {
            let after = entry_of(meter, device, &write)?;
            sample.push(MeterChange {
                line: meter.line,
                before,
                after,
            });
        }
        writes.push(write);
        Ok(())
    }

    fn check_nesting(
        &mut self,
        tables: &Tables<'_>,
        list: &MeterList,
        reserved: &Reserved,
        problems: &mut Problems,
    ) -> Result<()> {
        let placed = Vec::from_iter(self.comparison.writes.iter().filter(|it| it.is_placed));
        let placements = placed.iter().map(|write| {
            let meter = &list.meters[write.index];
            Placement {
                key: meter.sort_key(),
                ap_title: meter.ap_title(),
                device: list.device_of(meter),
                is_subtree: write.is_subtree,
                former: write.former.as_ref(),
                has_entries_below: write.has_entries_below,
            }
        });
        let survey = survey(tables, reserved, &Vec::from_iter(placements))?;
        for (place, overlap) in survey.overlaps {
            problems.add(list.meters[placed[place].index].line, overlap);
        }
        self.comparison.moves = survey.moves;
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

fn entry_of(meter: &Listed, device: &Name, write: &Write) -> Result<MeterEntry> {
    Ok(MeterEntry {
        ap_title: meter.ap_title().into(),
        device: device.clone(),
        address: meter.address().into(),
        serial: meter
            .serial()
            .map(str::parse)
            .transpose()?
            .or(write.kept_serial.clone()),
        subtree: write.is_subtree,
        adopted: write.is_adopted,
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

    /// For the meter that was just looked for. Its entries below would come next.
    fn has_entries_below(&mut self, meter: &Listed) -> Result<bool> {
        if self.ahead.is_empty() {
            self.find(meter)?;
        }
        let rest = self
            .ahead
            .front()
            .and_then(|it| it.ap_title.strip_prefix(meter.ap_title()));
        Ok(rest.is_some_and(|rest| rest.starts_with('.')))
    }
}
