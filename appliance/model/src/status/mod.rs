//! What a running node reports: to `amphikey status`, the pages, the API and metrics.

mod alarm_kind;
mod cluster;
mod live;
mod node;
mod outbox;
mod reason;

pub use self::alarm_kind::AlarmKind;
pub use self::cluster::*;
pub use self::live::*;
pub use self::node::*;
pub use self::outbox::*;
pub use self::reason::{Reason, Refused};
