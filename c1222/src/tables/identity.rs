//! ST1 and ST5, which say what a device is and which one.

use nom::Parser;

use super::{Format, Text};
use crate::parse::{array, named, run};
use crate::{ParseError, TableId};

/// ST1: the maker's description of the device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ManufacturerId {
    /// The maker's four-letter code.
    pub manufacturer: Text,
    /// The model.
    pub model: Text,
    /// The version of the hardware.
    pub hardware_version: u8,
    /// The revision of that version.
    pub hardware_revision: u8,
    /// The version of the firmware.
    pub firmware_version: u8,
    /// The revision of that version.
    pub firmware_revision: u8,
    /// The maker's serial number.
    pub serial_number: Text,
}

impl ManufacturerId {
    /// The id of this table.
    pub const TABLE: TableId = TableId(1);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8], format: Format) -> Result<Self, ParseError> {
        let fields = (
            named("ST1 manufacturer", Text::characters(format, 4)),
            named("ST1 model", Text::characters(format, 8)),
            named("ST1 hardware version", array::<2>),
            named("ST1 firmware version", array::<2>),
            named("ST1 serial number", Text::id(format, 16)),
        );
        let table = fields.map(
            |(manufacturer, model, hardware, firmware, serial_number)| Self {
                manufacturer,
                model,
                hardware_version: hardware[0],
                hardware_revision: hardware[1],
                firmware_version: firmware[0],
                firmware_revision: firmware[1],
                serial_number,
            },
        );
        run("ST1", bytes, 0, table)
    }
}

/// ST5: the utility's name for the device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceId {
    /// Up to 20 characters or digits.
    pub id: Text,
}

impl DeviceId {
    /// The id of this table.
    pub const TABLE: TableId = TableId(5);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8], format: Format) -> Result<Self, ParseError> {
        run("ST5", bytes, 0, Text::id(format, 20).map(|id| Self { id }))
    }
}
