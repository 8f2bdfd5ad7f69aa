//! Keeps a command from running late or out of order.

mod order;
mod peer_clock;
mod stall;

pub use self::order::{CommandOrder, Place, Turn};
pub use self::peer_clock::PeerClock;
pub use self::stall::{MAX_TIE_BREAK, StallDetector};
