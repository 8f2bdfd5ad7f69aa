//! Carries meters' own messages from a gateway's outbox to the head-end, once and in order.

pub mod admission;
pub mod confirmation;
pub mod head_end_watch;
pub mod intake;
pub mod sender;
