//! ST3, the mode and the alarms of a device.

use alloc::vec::Vec;

use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::be_u8;

use super::GeneralConfig;
use crate::flags::flags;
use crate::parse::{named, run};
use crate::{ParseError, TableId};

flags! {
    /// What the device is doing.
    DeviceMode(u8) {
        METERING = 0, "metering";
        TEST = 1, "test";
        METER_SHOP = 2, "meter shop";
        FACTORY = 3, "factory";
    }
}

flags! {
    /// The standard alarms of a device.
    StatusFlags(u16) {
        UNPROGRAMMED = 0, "unprogrammed";
        CONFIGURATION_ERROR = 1, "configuration error";
        SELF_CHECK_ERROR = 2, "self-check error";
        RAM_FAILURE = 3, "RAM failure";
        ROM_FAILURE = 4, "ROM failure";
        NONVOLATILE_MEMORY_FAILURE = 5, "non-volatile memory failure";
        CLOCK_ERROR = 6, "clock error";
        MEASUREMENT_ERROR = 7, "measurement error";
        LOW_BATTERY = 8, "low battery";
        LOW_POTENTIAL = 9, "low potential";
        DEMAND_OVERLOAD = 10, "demand overload";
        POWER_FAILURE = 11, "power failure";
        TAMPER = 12, "tamper detected";
        REVERSE_ROTATION = 13, "reverse rotation";
    }
}

/// ST3: the mode and the alarms of the device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceStatus {
    /// What the device is doing.
    pub mode: DeviceMode,
    /// The standard alarms.
    pub status: StatusFlags,
    /// The second standard status field, whose bits have no names.
    pub status2: u8,
    /// The maker's own status bits.
    pub manufacturer_status: Vec<u8>,
}

impl DeviceStatus {
    /// The id of this table.
    pub const TABLE: TableId = TableId(3);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8], config: &GeneralConfig) -> Result<Self, ParseError> {
        let fields = (
            named("ST3 mode", be_u8),
            named("ST3 status", (config.format.u16(), be_u8)),
            named(
                "ST3 manufacturer status",
                take(config.manufacturer_status_len),
            ),
        );
        let table = fields.map(|(mode, (status, status2), manufacturer_status)| Self {
            mode: DeviceMode(mode),
            status: StatusFlags(status),
            status2,
            manufacturer_status: Vec::from(manufacturer_status),
        });
        run("ST3", bytes, 0, table)
    }
}
