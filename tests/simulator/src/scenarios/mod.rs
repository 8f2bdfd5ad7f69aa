//! Runs that are written by hand. The promises are checked in these too.

mod brakes;
mod broadcasts;
mod bursts;
mod carriage;
mod cluster;
mod collectors;
mod draining;
mod expiry;
mod modes;
mod observe;
mod outbox;
mod receipts;
mod registration;
mod retries;
mod segments;
mod several_hubs;
mod site;
mod subtrees;
mod updates;
mod vitals;
