//! The `amphikey` command: hub, field gateway and the tools around them.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod armor;
mod as_text;
mod assignment;
mod backup;
mod bench;
mod capture;
mod cli;
mod config;
mod control;
mod core_dumps;
mod demo;
mod describe;
mod endpoint;
mod enrolment;
mod evidence;
mod files;
mod gateway;
mod hashing;
mod head_end;
mod http;
mod inventory;
mod load;
mod log;
mod meter_key;
mod name;
mod policy;
mod privilege;
mod random;
mod refusal;
mod registry;
mod scratch;
mod service;
mod simulator;
mod systemd;
mod text;
mod tunnel;
mod usage;
mod vault;
mod watchdog;
mod wire;

fn main() -> std::process::ExitCode {
    cli::main()
}
