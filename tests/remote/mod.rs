//! Reaching a gateway that only dials out: tunnels, upgrades, configuration and sight.

mod config;
mod install;
mod rollouts;
mod sight;
mod streams;
mod tunnels;
