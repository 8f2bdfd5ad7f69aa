//! A file of meters: read into checked rows, and written so that it reads back the same.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::ops::ControlFlow;

use amphikey_model::name::Name;
use c1222::{ApTitle, BaseOid};
use serde::Serialize;
use utoipa::ToSchema;

use super::address::Assumed;
use super::sheet::{Cell, Column, Damage, Row, SheetError};
use super::{address, sheet};

const COLUMNS: [Column; 7] = [
    Column::required(
        "ap_title",
        &[
            "meter ap title",
            "c12.22 ap title",
            "called ap title",
            "application process title",
            "oid",
            "meter oid",
        ],
    ),
    Column::required(
        "device",
        &[
            "device name",
            "gateway",
            "gateway name",
            "field gateway",
            "gw",
            "collector",
            "concentrator",
        ],
    ),
    Column::required(
        "address",
        &[
            "addr",
            "url",
            "endpoint",
            "meter address",
            "network address",
            "native address",
            "host",
            "host name",
            "host:port",
            "ip",
            "ip address",
            "ip addr",
            "ip:port",
            "meter ip",
        ],
    ),
    Column::optional(
        "serial",
        &[
            "serial number",
            "serial no",
            "serial nr",
            "serial num",
            "s/n",
            "meter serial",
            "meter serial number",
            "meter serial no",
            "mfg serial number",
            "seriennummer",
        ],
    ),
    Column::optional("port", &["port number", "port no", "ip port"]),
    Column::optional("protocol", &["proto", "transport", "scheme", "tcp/udp"]),
    Column::optional("subtree", &["is subtree", "subtrees", "whole subtree"]),
];
const DEVICE: usize = 1;
const SERIAL: usize = 3;
const SUBTREE: usize = 6;

/// How people tick a cell, and how spreadsheets write a truth value in their common languages.
const YES: [&str; 20] = [
    "yes",
    "y",
    "true",
    "t",
    "1",
    "-1",
    "x",
    "✓",
    "✔",
    "☑",
    "subtree",
    "ja",
    "oui",
    "si",
    "sí",
    "wahr",
    "waar",
    "vrai",
    "verdadero",
    "vero",
];
const NO: [&str; 16] = [
    "", "no", "n", "false", "f", "0", "-", "–", "☐", "nein", "nee", "non", "falsch", "onwaar",
    "faux", "falso",
];

/// The most problems that are listed.
const MAX_PROBLEMS: usize = 100;

/// Reading stops at this many wrong lines.
const MAX_WRONG_LINES: usize = 10_000;
/// Twice the largest fleet.
const MAX_DEVICES: usize = 200_000;

/// Options for reading a file of meters.
#[derive(Debug, Clone, Default)]
pub struct ListOptions {
    /// The sheet to read, where a workbook has several that list meters.
    pub sheet: Option<String>,
    /// The device of the rows that name none.
    pub device: Option<Name>,
}

/// The meters of a file. No other column's content is kept.
#[derive(Debug, Default)]
pub struct MeterList {
    /// In the registry's order, each ApTitle once.
    pub meters: Vec<Listed>,
    pub devices: Vec<Name>,
    /// Without the column, a registered meter keeps its serial.
    pub has_serials: bool,
    /// Without the column, a registered subtree stays one.
    pub has_subtrees: bool,
    /// How many rows repeated another.
    pub merged: usize,
    pub dropped_columns: Vec<String>,
    pub ignored_columns: Vec<String>,
    pub notes: Vec<String>,
    pub problems: Problems,
    /// Some serial has digits that a spreadsheet would have lost.
    has_whole_numbers: bool,
}

/// One valid row, in one allocation: there may be millions.
#[derive(Debug)]
pub struct Listed {
    /// Sort key, ApTitle, address and serial, end to end, each as the registry spells it.
    text: Box<str>,
    title_at: u16,
    address_at: u16,
    serial_at: u16,
    /// Its place in [`MeterList::devices`].
    pub device: u32,
    pub line: u32,
    pub is_subtree: bool,
    /// How a spreadsheet may have damaged the serial.
    damage: Option<Damage>,
    /// Whether the file marks the device, and the serial, as literal text.
    is_guarded: [bool; 2],
}

/// The first problems by line, and how many there are in all.
#[derive(Debug, Default, Clone)]
pub struct Problems {
    pub first: Vec<LineProblem>,
    pub count: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct LineProblem {
    pub line: u32,
    pub message: String,
}

impl MeterList {
    /// A row that is wrong becomes a problem, and reading goes on. `progress` is told how far it is.
    pub fn read(
        bytes: &[u8],
        options: &ListOptions,
        base_oid: &BaseOid,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Self, SheetError> {
        let mut reading = Reading {
            base_oid,
            given_device: options.device.as_ref(),
            list: Self::default(),
            devices: HashMap::new(),
            assumed: Assumed::default(),
            numeric_serials: 0,
            stopped_at: None,
        };
        let mut columns = COLUMNS;
        if options.device.is_some() {
            columns[DEVICE] = columns[DEVICE].not_required();
        }
        let layout = sheet::read(bytes, options.sheet.as_deref(), &columns, |line, row| {
            let taken = row.map_err(|error| error.to_string()).and_then(|row| {
                progress(row.progress);
                reading.take(line, &row)
            });
            if let Err(message) = taken {
                reading.list.problems.add(line, message);
            }
            if reading.list.problems.count < MAX_WRONG_LINES {
                return ControlFlow::Continue(());
            }
            reading.stopped_at = Some(line);
            ControlFlow::Break(())
        })?;

        let mut list = Self {
            has_serials: layout.has[SERIAL],
            has_subtrees: layout.has[SUBTREE],
            dropped_columns: layout.dropped,
            ignored_columns: layout.ignored,
            notes: reading.notes(),
            ..reading.list
        };
        list.merge();
        Ok(list)
    }

    /// Roughly the bytes of memory that it holds.
    pub fn weight(&self) -> usize {
        let texts: usize = self.meters.iter().map(|meter| meter.text.len()).sum();
        texts + size_of_val(&self.meters[..])
    }

    pub fn device_of(&self, meter: &Listed) -> &Name {
        &self.devices[meter.device as usize]
    }

    /// The message for a row whose device is not registered.
    pub fn unknown_device(&self, meter: &Listed) -> String {
        match self.dropped_columns.is_empty() {
            true => format!("unknown device {:?}", self.device_of(meter)),
            false => "unknown device".into(),
        }
    }

    /// The message for a row that a spreadsheet seems to have damaged. A value that equals the
    /// registered `device` or `serial` is always accepted.
    pub fn damage(
        &self,
        meter: &Listed,
        device: Option<&Name>,
        serial: Option<&Name>,
    ) -> Option<String> {
        let values = [
            ("device", device, Some(self.device_of(meter).as_str())),
            ("serial", serial, meter.serial()),
        ];
        for ((what, before, now), is_guarded) in values.into_iter().zip(meter.is_guarded) {
            if let (Some(before), Some(now), false) = (before, now, is_guarded)
                && sheet::is_reshaped(before.as_str(), now)
            {
                return Some(format!(
                    "its {what} is {before:?}, and a spreadsheet has made a number of that; open \
                     the file with the column formatted as text, or leave the column out"
                ));
            }
        }
        let is_registered = serial.map(Name::as_str) == meter.serial();
        let damage = meter.damage.filter(|_| !is_registered)?;
        (damage != Damage::Rounded || !self.has_whole_numbers)
            .then(|| format!("its serial {}", damage.advice()))
    }

    fn merge(&mut self) {
        self.meters
            .sort_unstable_by(|a, b| a.sort_key().cmp(b.sort_key()).then(a.line.cmp(&b.line)));
        self.meters.dedup_by(|again, first| {
            if again.ap_title() != first.ap_title() {
                return false;
            }
            let differences = [
                ("device", again.device != first.device),
                ("address", again.address() != first.address()),
                ("serial", again.serial() != first.serial()),
                ("value for subtree", again.is_subtree != first.is_subtree),
            ];
            let differing = differences.map(|(name, differs)| differs.then_some(name));
            let differing = Vec::from_iter(differing.into_iter().flatten());
            if differing.is_empty() {
                self.merged += 1;
            } else {
                let message = format!(
                    "meter {} is on line {} too, with another {}",
                    first.ap_title(),
                    first.line,
                    differing.join(" and ")
                );
                self.problems.add(again.line, message);
            }
            true
        });
    }
}

impl Listed {
    pub fn sort_key(&self) -> &str {
        &self.text[..self.title_at.into()]
    }

    pub fn ap_title(&self) -> &str {
        &self.text[self.title_at.into()..self.address_at.into()]
    }

    pub fn address(&self) -> &str {
        &self.text[self.address_at.into()..self.serial_at.into()]
    }

    pub fn serial(&self) -> Option<&str> {
        Some(&self.text[self.serial_at.into()..]).filter(|serial| !serial.is_empty())
    }
}

impl Display for LineProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl Problems {
    pub fn add(&mut self, line: u32, message: String) {
        self.count += 1;
        let place = self.first.partition_point(|problem| problem.line <= line);
        self.first.insert(place, LineProblem { line, message });
        self.first.truncate(MAX_PROBLEMS);
    }
}

struct Reading<'a> {
    base_oid: &'a BaseOid,
    given_device: Option<&'a Name>,
    list: MeterList,
    devices: HashMap<Name, u32>,
    assumed: Assumed,
    numeric_serials: usize,
    stopped_at: Option<u32>,
}

impl Reading<'_> {
    fn take(&mut self, line: u32, row: &Row<'_, 7>) -> Result<(), String> {
        let [ap_title, device, address, serial, port, protocol, subtree] = &row.cells;
        let bad = |what: &str, cell: &Cell<'_>, cause: &dyn Display| match &*cell.text {
            "" => format!("the {what} is missing"),
            _ if row.is_beside_secrets => format!("bad {what}: {cause}"),
            text => format!(
                "bad {what} {:?}: {cause}",
                &text[..text.floor_char_boundary(80)]
            ),
        };
        let reshaped =
            "a spreadsheet has made a number of it; format the column as text, and enter it again";

        if ap_title.is_number || ap_title.is_decimal() || ap_title.is_scientific() {
            return Err(bad("ApTitle", ap_title, &reshaped));
        }
        for (what, cell) in [("ApTitle", ap_title), ("address", address)] {
            if let Some(damage) = cell.damage() {
                return Err(bad(what, cell, &format_args!("it {}", damage.advice())));
            }
        }
        let absolute = ap_title
            .text
            .parse::<ApTitle>()
            .and_then(|title| title.to_absolute(self.base_oid));
        let dotted = absolute
            .map_err(|error| bad("ApTitle", ap_title, &error))?
            .to_string();
        let name = match self.given_device {
            Some(given) if device.text.is_empty() || device.text == given.as_str() => given.clone(),
            Some(given) => {
                let cause = format_args!("the import was given the device {given:?}");
                return Err(bad("device", device, &cause));
            }
            None => device
                .text
                .parse()
                .map_err(|error| bad("device", device, &error))?,
        };
        if self.devices.len() == MAX_DEVICES && !self.devices.contains_key(&name) {
            return Err(format!(
                "the file names more devices than the limit of {MAX_DEVICES}"
            ));
        }

        let is_subtree = truth_of(&subtree.text)
            .ok_or_else(|| bad("value for subtree", subtree, &"write yes or no"))?;

        // Every part is checked, so all are far shorter than `u16::MAX`.
        let mut text = amphikey_model::title_order::sort_key(&dotted);
        let title_at = text.len() as u16;
        text += &dotted;
        let address_at = text.len() as u16;
        text += &address::join(&address.text, &port.text, &protocol.text, &mut self.assumed)
            .map_err(|error| bad("address", address, &error))?
            .to_string();
        let serial_at = text.len() as u16;
        if serial.is_scientific() {
            return Err(bad("serial", serial, &reshaped));
        } else if !serial.text.is_empty() {
            let name = serial.text.parse::<Name>();
            text += name
                .map_err(|error| bad("serial", serial, &error))?
                .as_str();
            self.numeric_serials += usize::from(serial.is_number && !serial.text.starts_with('0'));
        }

        self.list.has_whole_numbers |= serial.is_long_and_whole();
        let is_guarded = [
            device.is_guarded || self.given_device.is_some(),
            serial.is_guarded,
        ];

        let device = *self.devices.entry(name).or_insert_with_key(|name| {
            self.list.devices.push(name.clone());
            self.list.devices.len() as u32 - 1
        });
        self.list.meters.push(Listed {
            text: text.as_str().into(),
            title_at,
            address_at,
            serial_at,
            device,
            line,
            is_subtree,
            damage: serial.damage(),
            is_guarded,
        });
        Ok(())
    }

    fn notes(&self) -> Vec<String> {
        [
            (
                self.assumed.protocols,
                "Addresses with no protocol, taken as TCP",
            ),
            (self.assumed.ports, "Addresses with no port, taken as 1153"),
            (
                self.numeric_serials,
                "Serials stored as numbers, which keep no leading zeros",
            ),
        ]
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, note)| format!("{note}: {count}."))
        .chain(self.stopped_at.map(|line| {
            format!(
                "Reading stopped at line {line}, at the limit of {MAX_WRONG_LINES} wrong lines."
            )
        }))
        .collect()
    }
}

fn truth_of(cell: &str) -> Option<bool> {
    let lower = cell.to_lowercase();
    // As in `=TRUE()`, and in `1.00` from a column that is formatted as numbers.
    let word = lower.trim_start_matches('=').trim_end_matches("()");
    let word = match word.split_once(['.', ',']) {
        Some((whole, zeros)) if !whole.is_empty() && zeros.bytes().all(|it| it == b'0') => whole,
        _ => word,
    };
    (YES.contains(&word) || NO.contains(&word)).then(|| YES.contains(&word))
}

/// Each row is an ApTitle, a device, an address, a serial and, if it has five cells, `yes` or `no`
/// for a subtree.
pub fn to_csv<'a, const N: usize>(
    has_header: bool,
    rows: impl Iterator<Item = [&'a str; N]>,
) -> anyhow::Result<Vec<u8>> {
    const HEADER: [&str; 5] = ["ap_title", "device", "address", "serial", "subtree"];
    let header = has_header.then(|| std::array::from_fn(|column| HEADER[column]));
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in header.into_iter().chain(rows) {
        csv.write_record(row.map(sheet::guard).iter().map(|cell| cell.as_bytes()))?;
    }
    Ok(csv.into_inner()?)
}

#[cfg(test)]
mod tests {
    use super::truth_of;

    #[test]
    fn a_subtree_cell_is_read_as_people_and_spreadsheets_write_it() {
        for cell in [
            "yes", "Y", "TRUE", "=TRUE()", "WAHR", "1", "1.0", "1,00", "X", "✓",
        ] {
            assert_eq!(truth_of(cell), Some(true), "{cell}");
        }
        for cell in ["", "No", "FALSE", "FAUX", "0", "0.00", "-"] {
            assert_eq!(truth_of(cell), Some(false), "{cell}");
        }
        for cell in ["maybe", "2", "10", "0.5", "1.5", ".123", ".0", "#N/A"] {
            assert_eq!(truth_of(cell), None, "{cell}");
        }
    }
}
