//! Follows meters' registrations: a gateway learns their addresses, and a hub adopts them.

pub mod addresses;
pub mod adoption;
pub mod tracking;
