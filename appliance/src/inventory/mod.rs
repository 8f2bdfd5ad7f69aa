//! Lists of meters as people keep them in spreadsheets, and what the traffic says of them.

mod address;
pub mod key_list;
mod list;
mod order;
pub mod sheet;
mod sightings;

pub use self::list::{LineProblem, ListOptions, Listed, MeterList, Problems, to_csv};
pub use self::order::{key_starts, sort_key};
pub use self::sightings::{MAX_STRANGERS, Sightings, Stranger, Witness};
