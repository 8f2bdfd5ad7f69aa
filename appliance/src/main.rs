//! The `amphikey` command.

fn main() -> std::process::ExitCode {
    amphikey_appliance::main()
}
