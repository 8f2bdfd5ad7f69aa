//! The fuzz targets. `cargo test` replays each target's seed corpus, and the script `run` searches
//! from that corpus with libFuzzer.

#![forbid(unsafe_code)]

mod apdu;
mod backup;
mod evidence;
mod fixtures;
mod handshake;
mod inventory;
mod keys;
mod management;
mod records;
mod script;
mod server;
mod settings;
mod streams;

/// One way to read an input.
#[derive(Debug)]
struct Case {
    /// Panics if an invariant is broken.
    check: fn(&[u8]),
    /// Inputs that reach deep into the code. When libFuzzer finds a fault, add its input here.
    seeds: fn() -> Vec<Vec<u8>>,
}

impl Case {
    const fn new(check: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { check, seeds }
    }
}

/// A family of parsers. An input's first byte chooses one of them.
#[derive(Debug)]
pub struct Target(&'static [Case]);

impl Target {
    /// Checks one input.
    ///
    /// # Panics
    ///
    /// If the input breaks an invariant.
    pub fn check(&self, input: &[u8]) {
        if let Some((&choice, rest)) = input.split_first() {
            (self.0[usize::from(choice) % self.0.len()].check)(rest);
        }
    }

    /// The seed corpus, made with the project's own encoders.
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let mut corpus = Vec::new();
        for (choice, case) in (0..).zip(self.0) {
            let seeds = (case.seeds)();
            assert!(!seeds.is_empty(), "case {choice} has no seeds");
            corpus.extend(seeds.iter().map(|seed| [&[choice], &seed[..]].concat()));
        }
        corpus
    }
}

/// Makes a target, and a test of its corpus, from each module's `CASES`.
macro_rules! targets {
    ($($module:ident)*) => {
        impl Target {
            /// The target with this name, if there is one.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($module) => Some(Self($module::CASES)),)*
                    _ => None,
                }
            }
        }

        #[cfg(test)]
        mod corpus_keeps_the_invariants {
            $(#[test]
            fn $module() {
                super::replay(&super::Target(super::$module::CASES));
            })*
        }
    };
}

// The script `run` reads this line.
targets!(apdu backup evidence handshake inventory keys management records server settings streams);

/// Checks each seed whole, and cut in half.
#[cfg(test)]
fn replay(target: &Target) {
    for (number, seed) in target.seeds().iter().enumerate() {
        println!("seed {number}");
        target.check(seed);
        target.check(&seed[..seed.len().div_ceil(2)]);
    }
}
