//! Setting up, running and watching a node.

mod addresses;
mod commands;
mod diagnosis;
mod monitoring;
mod process;
mod system_service;
mod usage;
