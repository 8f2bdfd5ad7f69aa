//! The `amphikey` command: hub, field gateway and the tools around them.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

mod bench;
mod cli;
mod demo;
mod installer;

fn main() -> std::process::ExitCode {
    cli::main()
}
