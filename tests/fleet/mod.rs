//! Gateways and their keys, from enrolment to revocation.

mod at_rest;
mod devices;
mod enrolment;
mod lifecycle;
mod long_imports;
mod revocation;
mod rotation;
