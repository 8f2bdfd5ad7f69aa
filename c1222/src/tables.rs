//! ANSI C12.19 tables: the data that reads and writes carry.
//!
//! A device chooses its own byte order and its own formats for text, numbers and times, and states
//! them in ST0. Read that table first.
//!
//! | Table | Type | Needs |
//! |---|---|---|
//! | ST0 | [`GeneralConfig`] | |
//! | ST1 | [`ManufacturerId`] | ST0 |
//! | ST3 | [`DeviceStatus`] | ST0 |
//! | ST5 | [`DeviceId`] | ST0 |
//! | ST7 | [`ProcedureCall`] | ST0 |
//! | ST8 | [`ProcedureResponse`] | ST0 |
//! | ST21 | [`RegisterLayout`] | |
//! | ST23 | [`CurrentRegisters`] | ST0, ST21 |
//! | ST52 | [`Clock`] | ST0 |
//!
//! Each parser takes a whole table. One that is longer than its layout is refused, because that is
//! the only sign of having been given the wrong ST0 or ST21.
//!
//! ```
//! use c1222::tables::{Clock, Format};
//!
//! let format = Format::from_bytes([0x03, 0x0A, 0x88]); // How ST0 starts.
//! let clock = Clock::parse(&[26, 3, 14, 15, 9, 26, 0x0E], format)?;
//! assert_eq!(clock.time.unwrap().to_string(), "2026-03-14 15:09:26");
//! assert_eq!(clock.flags.to_string(), "daylight saving time");
//! # Ok::<(), c1222::ParseError>(())
//! ```

mod clock;
mod config;
mod format;
mod identity;
mod number;
mod procedure;
mod registers;
mod status;
mod text;
mod time;

pub use clock::{Clock, ClockFlags};
pub use config::{GeneralConfig, Set};
pub use format::{ByteOrder, CharacterSet, Format, NumberFormat, SignedForm, TimeFormat};
pub use identity::{DeviceId, ManufacturerId};
pub use number::Number;
pub use procedure::{ProcedureCall, ProcedureId, ProcedureResponse, ProcedureResult, Selector};
pub use registers::{CurrentRegisters, Demand, Peak, RegisterBlock, RegisterFlags, RegisterLayout};
pub use status::{DeviceMode, DeviceStatus, StatusFlags};
pub use text::Text;
pub use time::DateTime;
