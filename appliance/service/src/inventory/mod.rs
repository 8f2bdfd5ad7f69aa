//! Reads lists of meters and of device keys, as people keep them in spreadsheets.

mod address;
pub mod key_list;
mod list;
pub mod sheet;

pub use self::list::{LineProblem, ListOptions, Listed, MeterList, Problems, to_csv};
