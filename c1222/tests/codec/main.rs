//! Tests of the public API, in one binary so that they link once.

mod apdu;
mod framer;
mod mutation;
mod properties;
mod samples;
mod security;
mod segments;
mod services;
mod support;
mod tables;
mod titles;
mod tshark;
mod vectors;
