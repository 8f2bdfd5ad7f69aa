pub mod apdu;
pub mod api;
pub mod auditor;
pub mod backup;
pub mod browser;
pub mod cluster;
pub mod collector;
pub mod foreign;
pub mod keys;
pub mod manual;
pub mod node;
pub mod passphrase;
pub mod proxy;
pub mod release;
pub mod rogue;
pub mod secrets;
pub mod tools;
pub mod tunnel;

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub use amphikey_testkit::{contains, free_address};

/// Only there so that a broken build fails a test and does not hang it.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub const LOCALHOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Polls until `probe` finds something. A probe may start a process, so a long wait polls less often.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        let waited = start.elapsed();
        assert!(waited < PATIENCE, "gave up waiting for {what}");
        thread::sleep(waited.clamp(Duration::from_millis(20), Duration::from_millis(400)));
    }
}

/// Leaves out sockets.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_below(&path)
            } else {
                vec![path]
            }
        })
        .filter(|path| path.is_file())
        .collect()
}
