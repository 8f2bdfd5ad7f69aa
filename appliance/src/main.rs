//! The `amphikey` command: hub, field gateway and the tools around them.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod as_text;
mod assignment;
mod cli;
mod config;
mod endpoint;
mod files;
mod gateway;
mod name;
mod policy;
mod registry;
mod scratch;
mod service;

fn main() -> std::process::ExitCode {
    cli::main()
}
