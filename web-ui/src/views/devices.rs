//! Devices, their keys, and the ways to add one.

use askama::Template;

use super::meters::MeterRow;
use super::records::AuditEntry;
use super::usage::Months;
use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Badge, Count, Frame, Listing, Secret, Time};

/// The list, with its search and bulk actions.
#[derive(Debug, Template)]
#[template(path = "devices/list.html")]
pub struct Devices {
    pub frame: Frame,
    pub total: Count,
    pub devices: Listing<DeviceRow>,
}

/// A device, in brief.
#[derive(Debug)]
pub struct DeviceRow {
    pub name: String,
    pub trust: Badge,
    pub is_up: bool,
    /// In a cluster, the hubs that it has a link to.
    pub held_by: Vec<String>,
    /// When the link last came up or went down.
    pub since: Option<Time>,
    pub meters: Count,
    /// The key that is in force, or else the newest.
    pub key: Option<Key>,
}

/// A public key.
#[derive(Debug, Clone)]
pub struct Key {
    pub fingerprint: String,
    pub algorithm: String,
    pub added: Option<Time>,
}

impl Key {
    /// In the groups that a person reads out.
    pub(crate) fn groups(&self) -> Vec<String> {
        let letters: Vec<char> = self.fingerprint.chars().collect();
        letters.chunks(4).map(String::from_iter).collect()
    }

    pub(crate) fn short(&self) -> String {
        self.fingerprint.chars().take(12).collect()
    }
}

/// All about one device.
#[derive(Debug, Template)]
#[template(path = "devices/device.html")]
pub struct Device {
    pub frame: Frame,
    pub device: DeviceRow,
    /// What it has yet to do.
    pub rotations: Vec<String>,
    /// What is known of why it is down.
    pub trouble: Vec<String>,
    pub release: Option<String>,
    /// The optional features that it lacks, each with what follows from that.
    pub lacks: Vec<String>,
    pub groups: Vec<String>,
    pub former_keys: Vec<(Key, Badge)>,
    pub sessions: Vec<Session>,
    pub tunnels: Vec<Tunnel>,
    pub usage: Months,
    /// The first few.
    pub meters: Vec<MeterRow>,
    pub history: Vec<AuditEntry>,
}

/// A session that is open.
#[derive(Debug)]
pub struct Session {
    pub mode: Badge,
    pub address: String,
    pub messages: Count,
    pub opened: Time,
}

/// A device's use of a tunnel.
#[derive(Debug)]
pub struct Tunnel {
    pub listen: String,
    pub mode: Badge,
    pub connections: Count,
    pub problem: Option<String>,
}

/// Issues an enrolment token, and lists those that are open.
#[derive(Debug, Template)]
#[template(path = "devices/enrol.html")]
pub struct Enrol {
    pub frame: Frame,
    pub open: Listing<OpenToken>,
}

/// An enrolment token that has not been used.
#[derive(Debug)]
pub struct OpenToken {
    pub id: String,
    pub device: String,
    pub expires: Time,
}

/// Shows a new enrolment token, once.
#[derive(Debug, Template)]
#[template(path = "devices/token.html")]
pub struct TokenIssued {
    pub frame: Frame,
    pub device: String,
    pub token: Secret,
    /// Where the gateway will dial.
    pub urls: Vec<String>,
    pub needs_approval: bool,
    pub expires: Time,
}

/// Adds a device by its public key.
#[derive(Debug, Template)]
#[template(path = "devices/upload.html")]
pub struct UploadKey {
    pub frame: Frame,
}

/// Adds many devices from a factory's list.
#[derive(Debug, Template)]
#[template(path = "devices/import.html")]
pub struct ImportKeys {
    pub frame: Frame,
    /// Why the last file was refused, by line.
    pub problems: Vec<String>,
}

/// Asks whether a fingerprint is the device's own.
#[derive(Debug, Template)]
#[template(path = "devices/confirm.html")]
pub struct ConfirmKey {
    pub frame: Frame,
    pub name: String,
    pub offered: Key,
    /// After a key change, the key that it would replace.
    pub current: Option<Key>,
}

/// Asks which keys of some devices to rotate.
#[derive(Debug, Template)]
#[template(path = "devices/rotate.html")]
pub struct Rotate {
    pub frame: Frame,
    pub names: Vec<String>,
}

/// Asks before revoking some devices.
#[derive(Debug, Template)]
#[template(path = "devices/revoke.html")]
pub struct Revoke {
    pub frame: Frame,
    pub names: Vec<String>,
    /// How many meters are behind them.
    pub meters: Count,
}

/// Asks what takes a dead gateway's place.
#[derive(Debug, Template)]
#[template(path = "devices/replace.html")]
pub struct Replace {
    pub frame: Frame,
    pub name: String,
    pub meters: Count,
}

/// Asks before a device is struck from the list.
#[derive(Debug, Template)]
#[template(path = "devices/remove.html")]
pub struct Remove {
    pub frame: Frame,
    pub name: String,
}

/// One name, or how many there are.
fn some_devices(names: &[String]) -> String {
    match names {
        [name] => name.clone(),
        _ => Count::from(names.len()).of("device"),
    }
}
