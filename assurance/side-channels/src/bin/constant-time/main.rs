//! Runs the libraries on secrets that Valgrind's memcheck follows. Start it with `check`.
//!
//! Each case also asserts that its results are still secret, or it could pass by having lost them.

mod planted;
mod raccoon;
mod secrets;
mod tags;

use std::process::ExitCode;

use amphikey_side_channels::memcheck;

/// A name, and work during which memcheck must report nothing.
type Case = (String, Box<dyn Fn()>);

fn case(name: impl Into<String>, work: impl Fn() + 'static) -> Case {
    (name.into(), Box::new(work))
}

fn main() -> ExitCode {
    if !cfg!(amphikey_memcheck) || !memcheck::is_running() {
        eprintln!("run this through `assurance/side-channels/check constant-time`");
        return ExitCode::FAILURE;
    }
    let filter = std::env::args().nth(1).unwrap_or_default();
    let cases: Vec<_> = if filter == "--planted" {
        planted::cases()
    } else {
        let all = tags::cases().into_iter().chain(raccoon::cases());
        all.filter(|(name, _)| name.contains(&filter)).collect()
    };
    if cases.is_empty() {
        eprintln!("no case has {filter:?} in its name");
        return ExitCode::FAILURE;
    }

    // After any report, Valgrind replaces the exit status.
    for (name, work) in cases {
        let before = memcheck::reports();
        let finished = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_ok();
        match memcheck::reports() - before {
            _ if !finished => {
                println!("BROKE  {name}");
                return ExitCode::FAILURE;
            }
            0 => println!("ok     {name}"),
            reports => println!("LEAKS  {name} (reports: {reports})"),
        }
    }
    ExitCode::SUCCESS
}
