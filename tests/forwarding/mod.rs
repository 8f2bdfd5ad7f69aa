//! C12.22 traffic between head-ends and meters, through a hub and a field gateway.

mod carriage;
mod errors;
mod expiry;
mod modes;
mod receipts;
mod refusals;
mod resilience;
mod retries;
mod several_hubs;
mod wireshark;
