//! Reaching a gateway that only dials out: tunnels, upgrades, configuration and sight.

mod install;
mod rollouts;
mod streams;
mod tunnels;
