//! Broadcasts and multicasts: one copy to each gateway, and from there one to each address.

pub mod gateway;
pub mod handouts;
pub mod hub;
pub mod loops;
pub mod parts;
