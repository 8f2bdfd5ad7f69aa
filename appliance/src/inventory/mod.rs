//! Lists that people keep in spreadsheets.

pub mod sheet;
