//! What the fuzz targets do. Each module is one target, and lists its [`Case`]s.

#![forbid(unsafe_code)]

pub mod apdu;
pub mod backup;
pub mod evidence;
mod fixtures;
pub mod handshake;
pub mod inventory;
pub mod keys;
pub mod records;
mod script;
pub mod server;
pub mod settings;
pub mod streams;

use std::path::Path;
use std::{env, fs};

/// One way to read an input. An input's first byte chooses among those of its target.
pub struct Case {
    /// Panics if an invariant is broken.
    check: fn(&[u8]),
    /// Inputs that reach deep into the code.
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Case {
    const fn new(check: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { check, seeds }
    }
}

/// Checks one input.
pub fn check(cases: &[Case], input: &[u8]) {
    if let Some((&choice, rest)) = input.split_first() {
        (cases[usize::from(choice) % cases.len()].check)(rest);
    }
}

/// Writes the seeds into the folder that `AMPHIKEY_FUZZ_SEEDS` names, if it is set.
pub fn write_seeds(cases: &[Case]) {
    let Some(folder) = env::var_os("AMPHIKEY_FUZZ_SEEDS") else {
        return;
    };
    for (choice, case) in (0..).zip(cases) {
        for (number, seed) in (case.seeds)().into_iter().enumerate() {
            let path = Path::new(&folder).join(format!("seed-{choice}-{number}"));
            fs::write(path, [vec![choice], seed].concat()).expect("the corpus is writable");
        }
    }
}

/// Makes a fuzz target of a module.
#[macro_export]
macro_rules! target {
    ($module:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::write_seeds($crate::$module::CASES),
            |input: &[u8]| $crate::check($crate::$module::CASES, input)
        );
    };
}
