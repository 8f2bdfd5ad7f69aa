//! Clients against a server, on a virtual network and clock.
//!
//! A failure prints its seed. `AMPHIKEY_SEED=<seed>` runs that one alone.

mod admission;
mod bad_networks;
mod enrolment;
mod forgeries;
mod harness;
mod outages;
mod overhead;
mod rekeying;
mod rotation;
mod siblings;
mod traffic;
