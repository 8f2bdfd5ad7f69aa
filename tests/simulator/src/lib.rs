//! A deterministic simulator: real engines, with real cryptography, on a virtual network, disk and
//! clock.
//!
//! `world` is the simulator itself, and checks the promises about commands in every test. `random`
//! makes runs from seeds, and `scenarios` are written by hand. `plant-faults`, beside the manifest,
//! shows that a broken engine is caught. `rollouts` drives the planner of upgrades, with no engine.

#![cfg(test)]

mod random;
mod rollouts;
mod scenarios;
mod world;
