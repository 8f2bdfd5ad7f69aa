//! Times pairs of inputs that nobody should be able to tell apart. Start it with `check`.

mod experiments;
mod measure;

use std::process::ExitCode;

use amphikey_side_channels::welch::{Comparison, THRESHOLD};

use self::experiments::{EXPERIMENTS, PLANTED};

fn main() -> ExitCode {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let chosen = EXPERIMENTS
        .iter()
        .filter(|(name, _)| name.contains(&filter));
    if chosen.clone().next().is_none() {
        eprintln!("no comparison has {filter:?} in its name");
        return ExitCode::FAILURE;
    }

    println!(
        "{:<44}{:>8}{:>20}{:>20}{:>9}",
        "first class / second class", "samples", "median, ns", "p99, ns", "t"
    );
    let is_blind = !tells_apart(&PLANTED);
    let leaks = chosen.filter(|experiment| tells_apart(experiment)).count();
    if is_blind {
        eprintln!("the planted leak was missed, so this run shows nothing; try an idle machine");
    }
    if leaks > 0 {
        eprintln!("|t| reached {THRESHOLD} in {leaks} of the real comparisons");
    }
    ExitCode::from(u8::from(is_blind || leaks > 0))
}

fn tells_apart((name, run): &experiments::Experiment) -> bool {
    let classes = run();
    let samples = classes[0].len();
    let comparison = Comparison::of(classes);
    let [medians, p99s] =
        [comparison.medians, comparison.p99s].map(|[a, b]| format!("{a:.0} / {b:.0}"));
    let verdict = if comparison.differs() {
        "  DIFFERS"
    } else {
        ""
    };
    println!(
        "{name:<44}{samples:>8}{medians:>20}{p99s:>20}{:>9.1}{verdict}",
        comparison.t
    );
    comparison.differs()
}
