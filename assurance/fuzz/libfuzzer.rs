//! Runs the target that `AMPHIKEY_FUZZ_TARGET` names under libFuzzer. The script `run` builds it.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use amphikey_fuzz::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("AMPHIKEY_FUZZ_TARGET").expect("AMPHIKEY_FUZZ_TARGET is set");
    Target::named(&name).expect("AMPHIKEY_FUZZ_TARGET names a target")
});

/// Writes the seeds into the folder that `AMPHIKEY_FUZZ_SEEDS` names, if it is set.
fn write_seeds() {
    if let Some(folder) = env::var_os("AMPHIKEY_FUZZ_SEEDS") {
        for (number, seed) in TARGET.seeds().iter().enumerate() {
            let path = Path::new(&folder).join(format!("seed-{number}"));
            fs::write(path, seed).expect("the corpus is writable");
        }
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| TARGET.check(input));
