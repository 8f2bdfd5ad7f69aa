use anyhow::{Context, Result, bail, ensure};
use c1222::ApTitle;

use super::Node;
use super::devices::require_device;
use crate::assignment::{Assignment, Meter};
use crate::config::Role;
use crate::name::Name;

/// A device is sent all of its meters at once.
const MAX_METERS_PER_DEVICE: usize = 10_000;

impl Node {
    /// Returns the meter's absolute ApTitle. Adding the very same meter again changes nothing.
    pub fn add_meter(&mut self, device: &Name, mut meter: Meter) -> Result<ApTitle> {
        meter.ap_title = meter.ap_title.to_absolute(&self.hub()?.base_oid)?;
        self.registry()?.write(|tables| {
            require_device(tables, device)?;
            match tables.find_meter(&meter.ap_title)? {
                Some((owner, known)) if owner == *device && known == meter => return Ok(()),
                Some((owner, known)) => bail!(
                    "{} is registered already, behind {owner:?} at {}; to change it, first run `amphikey meter remove`",
                    known.ap_title,
                    known.address
                ),
                None => {}
            }
            ensure!(
                tables.count_meters_of(device)? < MAX_METERS_PER_DEVICE,
                "{device:?} has {MAX_METERS_PER_DEVICE} meters, which is the limit for one device"
            );
            tables.insert_meter(device, &meter)
        })?;
        Ok(meter.ap_title)
    }

    pub fn remove_meter(&mut self, ap_title: &ApTitle) -> Result<()> {
        let ap_title = ap_title.to_absolute(&self.hub()?.base_oid)?;
        self.registry()?.write(|tables| {
            let found = tables.find_meter(&ap_title)?;
            let (device, _) = found.with_context(|| {
                format!("there is no meter {ap_title}; see `amphikey meter list`")
            })?;
            tables.delete_meter(&device, &ap_title)
        })
    }

    /// Each meter with its device. A field gateway lists what its hub has pushed.
    pub fn meters(&mut self) -> Result<Vec<(Name, Meter)>> {
        let mut meters = match self.config.role {
            Role::Hub(_) => self.registry()?.read(|tables| tables.meters())?,
            Role::Field(_) => match self
                .stored_assignment()?
                .as_deref()
                .map(Assignment::parse)
                .transpose()?
            {
                Some(Assignment { device, meters, .. }) => meters
                    .into_iter()
                    .map(|meter| (device.clone(), meter))
                    .collect(),
                None => Vec::new(),
            },
        };
        meters.sort_by(|(_, a), (_, b)| a.ap_title.cmp(&b.ap_title));
        Ok(meters)
    }
}
