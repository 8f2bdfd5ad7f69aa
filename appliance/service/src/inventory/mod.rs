//! Lists of meters as people keep them in spreadsheets, and what the traffic says of them.

mod address;
pub mod key_list;
mod list;
pub mod sheet;

pub use self::list::{LineProblem, ListOptions, Listed, MeterList, Problems, to_csv};
