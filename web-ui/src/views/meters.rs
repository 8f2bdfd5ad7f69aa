//! The inventory, and a test of one meter.

use askama::Template;

use super::diagnosis::Diagnosis;
use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Badge, Count, Frame, Listing, Time};

/// The list, with its search.
#[derive(Debug, Template)]
#[template(path = "meters/list.html")]
pub struct Meters {
    pub frame: Frame,
    pub total: Count,
    pub meters: Listing<MeterRow>,
}

/// A registered meter.
#[derive(Debug)]
pub struct MeterRow {
    pub ap_title: String,
    pub serial: Option<String>,
    pub device: String,
    pub address: String,
    pub heard: Option<Time>,
}

/// Meters that are registered, and have not been heard.
#[derive(Debug, Template)]
#[template(path = "meters/silent.html")]
pub struct Silent {
    pub frame: Frame,
    pub meters: Listing<MeterRow>,
}

/// Meters that have been seen, and are not registered.
#[derive(Debug, Template)]
#[template(path = "meters/unregistered.html")]
pub struct Unregistered {
    pub frame: Frame,
    pub sightings: Listing<Sighting>,
}

/// An ApTitle that was seen in traffic.
#[derive(Debug)]
pub struct Sighting {
    pub ap_title: String,
    pub device: Option<String>,
    /// The device that it should be behind, if it has spoken to another.
    pub registered_to: Option<String>,
    pub seen: Time,
}

/// One meter, with the path to it and a test read.
#[derive(Debug, Template)]
#[template(path = "meters/meter.html")]
pub struct Meter {
    pub frame: Frame,
    pub meter: MeterRow,
    pub diagnosis: Diagnosis,
    pub reading: Option<Reading>,
}

/// A table that a meter has just given.
#[derive(Debug)]
pub struct Reading {
    /// Its number and name.
    pub table: String,
    pub mode: Option<Badge>,
    /// Each decoded field's name and value.
    pub fields: Vec<(String, String)>,
    pub bytes: Vec<u8>,
}

impl Reading {
    fn hex(&self) -> String {
        let pairs: Vec<_> = self
            .bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        pairs.join(" ")
    }
}

/// Adds or changes one meter.
#[derive(Debug, Template)]
#[template(path = "meters/edit.html")]
pub struct EditMeter {
    pub frame: Frame,
    pub is_new: bool,
}

/// Asks before removing a meter.
#[derive(Debug, Template)]
#[template(path = "meters/remove.html")]
pub struct RemoveMeter {
    pub frame: Frame,
    pub meter: MeterRow,
}

/// Asks for a file of meters.
#[derive(Debug, Template)]
#[template(path = "meters/import.html")]
pub struct Import {
    pub frame: Frame,
    /// Why the last file was refused, by line.
    pub problems: Vec<String>,
}

/// What an import would change.
#[derive(Debug, Template)]
#[template(path = "meters/preview.html")]
pub struct Preview {
    pub frame: Frame,
    pub file_name: String,
    /// Names the uploaded file to the server.
    pub upload: String,
    pub added: Count,
    pub changed: Count,
    pub unchanged: Count,
    /// Rows that repeat another.
    pub merged: Count,
    pub notes: Vec<String>,
    /// What moved meters let through that is denied today.
    pub openings: Vec<String>,
    /// The first few changes: each meter as it would be, and as it is.
    pub sample: Vec<(MeterRow, Option<MeterRow>)>,
}

impl Preview {
    fn changes(&self) -> Count {
        Count(self.added.0 + self.changed.0)
    }
}
