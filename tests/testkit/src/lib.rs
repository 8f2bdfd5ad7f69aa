//! Helpers that the workspace's tests share.
//!
//! A test that needs public vectors or an outside program asks for it here. When it is missing
//! the test says that it skipped, or fails under `AMPHIKEY_TEST_ALL=1`.

pub mod apdu;
mod ports;
mod postgres;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub use self::ports::{free_address, listen};
pub use self::postgres::Postgres;

/// The path of a public vector file below `AMPHIKEY_VECTORS`, such as `c1222/apdus.json`.
pub fn vector_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("AMPHIKEY_VECTORS").map(|folder| Path::new(&folder).join(name));
    path.filter(|path| path.exists())
        .or_else(|| skip(&format!("{name} is not in AMPHIKEY_VECTORS")))
}

/// A public vector file, parsed as JSON.
pub fn vector_json(name: &str) -> Option<Value> {
    let text = fs::read_to_string(vector_path(name)?).expect("the vector file is readable");
    Some(serde_json::from_str(&text).expect("the vector file is JSON"))
}

/// The path of an outside program, found on `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .or_else(|| skip(&format!("{name} is not installed")))
}

/// The path of an OpenSSL that has ML-KEM and ML-DSA.
pub fn openssl_3_5() -> Option<PathBuf> {
    let openssl = program("openssl")?;
    let output = Command::new(&openssl)
        .arg("version")
        .output()
        .expect("openssl runs");
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text
        .split([' ', '.'])
        .skip(1)
        .map(|part| part.parse::<u32>().ok());
    let version = (numbers.next().flatten(), numbers.next().flatten());
    if text.starts_with("OpenSSL ") && version >= (Some(3), Some(5)) {
        return Some(openssl);
    }
    skip("the openssl on PATH is not OpenSSL 3.5 or later")
}

/// The bytes of a JSON string of hex digits.
#[track_caller]
pub fn json_bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().expect("the field is a string")).expect("the field is hex")
}

/// The settings of a property test: the same cases in every run, unless `AMPHIKEY_SEED` is set.
pub fn seeded(cases: u32) -> Config {
    let seed = env::var("AMPHIKEY_SEED").ok();
    let seed = seed.map_or(0, |seed| seed.parse().expect("AMPHIKEY_SEED is a number"));
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Reports that the running test lacks something, and returns `None` so that it can stop.
pub fn skip<T>(reason: &str) -> Option<T> {
    let required = env::var_os("AMPHIKEY_TEST_ALL").is_some_and(|value| value == "1");
    assert!(
        !required,
        "{reason}, and AMPHIKEY_TEST_ALL=1 allows no skip"
    );

    // The test harness hides what `eprintln!` writes in a passing test.
    let test = thread::current();
    let name = test.name().unwrap_or("a test");
    let _ = writeln!(io::stderr(), "skipped {name}: {reason}");
    None
}

/// Whether `needle` occurs anywhere in `haystack`.
pub fn contains(haystack: &[u8], needle: &[u8]) -> bool {
    haystack
        .windows(needle.len())
        .any(|window| window == needle)
}
