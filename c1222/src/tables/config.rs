//! ST0, the general configuration.

use alloc::vec::Vec;
use core::fmt;

use nom::Parser;
use nom::bytes::complete::take;

use super::Format;
use crate::parse::{Parse, Parsed, array, named, run};
use crate::{ParseError, TableId};

/// ST0: how the device writes its data, and which tables and procedures it has.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneralConfig {
    /// The byte order and the data formats.
    pub format: Format,
    /// The device class. Older devices have the maker's code here.
    pub device_class: [u8; 4],
    /// What the device measures: 0 gas, 1 water, 2 electricity.
    pub nameplate: u8,
    /// Which set of default tables applies.
    pub default_set: u8,
    /// The most bytes of parameters in ST7.
    pub max_procedure_parameters: u8,
    /// The most bytes of data in ST8.
    pub max_procedure_response: u8,
    /// The version of C12.19.
    pub version: u8,
    /// The revision of that version.
    pub revision: u8,
    /// The size of the manufacturer's part of ST3.
    pub manufacturer_status_len: u8,
    /// How many pending tables the device can hold.
    pub pending_tables: u8,
    /// The standard tables that the device has.
    pub standard_tables: Set,
    /// The manufacturer tables that the device has.
    pub manufacturer_tables: Set,
    /// The standard procedures that the device has.
    pub standard_procedures: Set,
    /// The manufacturer procedures that the device has.
    pub manufacturer_procedures: Set,
    /// The standard tables that can be written.
    pub writable_standard_tables: Set,
    /// The manufacturer tables that can be written.
    pub writable_manufacturer_tables: Set,
}

impl GeneralConfig {
    /// The id of this table.
    pub const TABLE: TableId = TableId(0);

    /// Parses the whole table.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        run("ST0", bytes, 0, Self::fields)
    }

    fn fields(input: &[u8]) -> Parsed<'_, Self> {
        let (input, format) = named("ST0 format", array).parse(input)?;
        let (input, device_class) = named("ST0 device class", array).parse(input)?;
        let (input, [nameplate, default_set]) = array(input)?;
        let (input, [max_procedure_parameters, max_procedure_response]) = array(input)?;
        let (input, [version, revision]) = array(input)?;
        let (input, [st, mt, sp, mp]) = named("ST0 set sizes", array).parse(input)?;
        let (input, [manufacturer_status_len, pending_tables]) = array(input)?;
        let (input, (standard_tables, manufacturer_tables)) =
            named("ST0 tables used", (set(st), set(mt))).parse(input)?;
        let (input, (standard_procedures, manufacturer_procedures)) =
            named("ST0 procedures used", (set(sp), set(mp))).parse(input)?;
        let (input, (writable_standard_tables, writable_manufacturer_tables)) =
            named("ST0 writable tables", (set(st), set(mt))).parse(input)?;
        let config = Self {
            format: Format::from_bytes(format),
            device_class,
            nameplate,
            default_set,
            max_procedure_parameters,
            max_procedure_response,
            version,
            revision,
            manufacturer_status_len,
            pending_tables,
            standard_tables,
            manufacturer_tables,
            standard_procedures,
            manufacturer_procedures,
            writable_standard_tables,
            writable_manufacturer_tables,
        };
        Ok((input, config))
    }
}

/// A set of table or procedure numbers.
#[derive(Clone, PartialEq, Eq)]
pub struct Set(Vec<u8>);

impl Set {
    /// Whether `number` is in the set.
    pub fn contains(&self, number: u16) -> bool {
        let byte = self.0.get(usize::from(number / 8));
        byte.is_some_and(|byte| byte >> (number % 8) & 1 != 0)
    }

    /// The numbers in the set, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        (0..8 * self.0.len() as u16).filter(|&number| self.contains(number))
    }

    /// The bitmap, at the size that ST0 gives it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

fn set<'a>(len: u8) -> impl Parse<'a, Set> {
    take(len).map(|bytes: &[u8]| Set(bytes.to_vec()))
}
