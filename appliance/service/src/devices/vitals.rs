//! The vitals of gateways: reading a gateway's machine, and storing and showing them on a hub.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use amphikey_model::vitals::{Heard, Machine, Vitals};
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::clock::now;
use crate::folder::Folder;
use crate::folder::installation::Installation;
use crate::prelude::*;

/// Older vitals raise no alarm: their gateway is down, or has stopped sending them.
const ALARM_MEMORY: Duration = Duration::from_secs(24 * 3600);
const THERMAL_ZONES: &str = "/sys/class/thermal";
/// Names the one file to read in place of the thermal zones.
const SENSOR_VARIABLE: &str = "AMPHIKEY_TEMPERATURE_FILE";

/// What a gateway has last reported about itself.
#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceVitals {
    /// When a hub heard it.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// How far its clock was ahead of the hub's.
    pub clock_error_seconds: Option<i64>,
    /// What needs an operator.
    #[schema(example = "reports a nearly full disk")]
    pub trouble: Option<String>,
    #[serde(flatten)]
    pub vitals: Vitals,
}

impl DeviceVitals {
    pub(super) fn of(tables: &Tables<'_>, device: &Name) -> Result<Option<Self>> {
        Ok(tables.vitals_of(device)?.map(|(at, vitals)| Self {
            at,
            clock_error_seconds: vitals.clock_error(at),
            trouble: vitals.trouble(at),
            vitals,
        }))
    }

    /// Each in words, under its name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let (vitals, machine) = (&self.vitals, &self.vitals.machine);
        let list = |items: &[String]| match items {
            [] => "none".into(),
            _ => items.join(", "),
        };
        let disk = (machine.disk_free_megabytes.zip(machine.disk_megabytes))
            .map(|(free, size)| format!("{free} MB free of {size} MB"));
        let clock = self.clock_error_seconds.map(|error| match error {
            -2..=2 => "right".into(),
            ..-2 => format!("{} behind", span(error.unsigned_abs())),
            _ => format!("{} ahead", span(error.unsigned_abs())),
        });
        let temperature = machine.temperature_celsius.map(|it| format!("{it} °C"));
        let outbox = match (vitals.outbox_messages, vitals.outbox_oldest_seconds) {
            (0, _) => "empty".into(),
            (count, age) => format!("{count} waiting, for up to {}", span(age)),
        };
        let reach = match vitals.unlisted_networks {
            0 => list(&vitals.reach),
            more => format!("{}, and {more} more", list(&vitals.reach)),
        };
        let release_key = match machine.has_release_key {
            true => "pinned",
            false => "none, so it takes no upgrade",
        };
        let facts = [
            ("uptime", Some(span(vitals.uptime_seconds))),
            ("disk", disk),
            ("clock", clock),
            ("temperature", temperature),
            ("outbox", Some(outbox)),
            ("alarms", Some(list(&vitals.alarms))),
            ("reach", Some(reach)),
            ("release key", Some(release_key.into())),
        ];
        let known = |(name, fact): (_, Option<_>)| Some((name, fact?));
        facts.into_iter().filter_map(known).collect()
    }

    /// Such as "3 h".
    pub fn age(&self) -> String {
        span(
            now()
                .duration_since(self.at)
                .as_secs()
                .max(0)
                .unsigned_abs(),
        )
    }
}

fn span(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds} s"),
        120..7200 => format!("{} min", seconds / 60),
        7200..172_800 => format!("{} h", seconds / 3600),
        _ => format!("{} d", seconds / 86_400),
    }
}

/// Has the running hub store what it has heard in the last seconds. Without an answer, the
/// registry's data must do.
pub fn freshen(node: &Node) {
    let _ = node.live.store_vitals();
}

/// On a hub, stores what it has heard.
pub fn store(node: &mut Node, heard: &BTreeMap<Name, Heard>) -> Result<()> {
    node.write(|tables| tables.store_vitals(heard, now()))
}

/// The devices whose vitals need an operator, each with the message of its alarm.
pub fn alarms(node: &mut Node) -> Result<BTreeMap<Name, String>> {
    let since = now().checked_sub(ALARM_MEMORY)?;
    let troubled = node.read(|tables| tables.troubled_devices(since))?;
    let alarm = |(device, trouble): (Name, _)| (device.clone(), format!("{device:?} {trouble}"));
    Ok(troubled.into_iter().map(alarm).collect())
}

/// On a field gateway, looks at its machine.
pub fn read_machine(folder: &Folder) -> Machine {
    let (disk, installation) = (folder.disk(), Installation::serving(folder));
    Machine {
        disk_megabytes: disk.map(|it| it.size / 1_000_000),
        disk_free_megabytes: disk.map(|it| it.free / 1_000_000),
        temperature_celsius: temperature(),
        has_release_key: installation
            .as_ref()
            .is_some_and(|it| matches!(it.pinned(), Ok(Some(_)))),
        // Not once at the start, since dpkg starts the service before it has recorded the version.
        package_version: installation.and_then(|it| Some(it.installed().ok()?.version.to_string())),
    }
}

/// That of the hottest sensor.
fn temperature() -> Option<i64> {
    let sensors: Vec<PathBuf> = match env::var_os(SENSOR_VARIABLE) {
        Some(file) => vec![file.into()],
        None => (fs::read_dir(THERMAL_ZONES).ok()?.flatten())
            .map(|zone| zone.path().join("temp"))
            .collect(),
    };
    let millidegrees = |file| fs::read_to_string(file).ok()?.trim().parse::<i64>().ok();
    let degrees = sensors.iter().filter_map(millidegrees).map(|it| it / 1000);
    // A sensor that is not connected reads far outside this.
    degrees.filter(|it| (-60..=150).contains(it)).max()
}
