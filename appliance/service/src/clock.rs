//! The current time.

use jiff::Timestamp;

/// The time in whole seconds, which is how the registry keeps it.
pub(crate) fn now() -> Timestamp {
    Timestamp::constant(Timestamp::now().as_second(), 0)
}
