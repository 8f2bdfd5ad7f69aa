//! The number by which a service names a table.

use core::fmt;
use core::str::FromStr;

const NUMBER: u16 = 0x07FF;
const MANUFACTURER: u16 = 0x0800;

/// A C12.19 table, as services name it: standard table *n* is *n*, and manufacturer table *n* is
/// 2048 + *n*.
///
/// As text it is `ST23` or `MT5`, or the plain 16-bit number if one of the four top bits is set.
/// Parsing takes all three forms, in either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableId(pub u16);

/// Text that does not name a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected ST0 to ST2047, MT0 to MT2047, or a number up to 65535")]
#[non_exhaustive]
pub struct ParseTableIdError;

impl TableId {
    /// The number within its kind: 5 for both ST5 and MT5.
    pub const fn number(self) -> u16 {
        self.0 & NUMBER
    }

    /// Whether the manufacturer, and not the standard, defines the table.
    pub const fn is_manufacturer(self) -> bool {
        self.0 & MANUFACTURER != 0
    }

    /// Whether this is the pending copy of the table, which is not in force yet.
    pub const fn is_pending(self) -> bool {
        self.0 & 0x1000 != 0
    }

    /// Whether the user defines the table.
    pub const fn is_user_defined(self) -> bool {
        self.0 & 0x2000 != 0
    }
}

impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 & !NUMBER {
            0 => write!(f, "ST{}", self.number()),
            MANUFACTURER => write!(f, "MT{}", self.number()),
            _ => write!(f, "{}", self.0),
        }
    }
}

impl FromStr for TableId {
    type Err = ParseTableIdError;

    fn from_str(text: &str) -> Result<Self, ParseTableIdError> {
        let (kind, digits, max) = match text.split_at_checked(2) {
            Some((prefix, digits)) if prefix.eq_ignore_ascii_case("ST") => (0, digits, NUMBER),
            Some((prefix, digits)) if prefix.eq_ignore_ascii_case("MT") => {
                (MANUFACTURER, digits, NUMBER)
            }
            _ => (0, text, u16::MAX),
        };
        match digits.parse::<u16>() {
            Ok(number) if number <= max && !digits.starts_with('+') => Ok(Self(kind | number)),
            _ => Err(ParseTableIdError),
        }
    }
}
