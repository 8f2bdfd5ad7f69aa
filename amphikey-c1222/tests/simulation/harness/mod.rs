//! The virtual world that the scenarios play in.

mod heap;
mod log;
mod network;
mod setup;
mod wire;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use amphikey::Mode;
use amphikey_c1222::Transport;

pub use self::log::Log;
pub use self::network::Network;
pub use self::setup::Setup;
pub use self::wire::{Kind, Write};
pub use self::world::{End, World, address};

pub const MODES: [Mode; 2] = [Mode::Deniable, Mode::Authenticated];
pub const TRANSPORTS: [Transport; 2] = [Transport::Tcp, Transport::UdpV4];

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn secs(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Plays `scenario` once per seed, and names the seed that fails.
pub fn for_seeds(seeds: impl IntoIterator<Item = u64>, mut scenario: impl FnMut(u64)) {
    let only = std::env::var("AMPHIKEY_SEED").ok();
    let only = only.map(|seed| seed.parse().expect("AMPHIKEY_SEED is a number"));
    for seed in seeds {
        if only.is_none_or(|only: u64| only == seed)
            && let Err(panic) = catch_unwind(AssertUnwindSafe(|| scenario(seed)))
        {
            eprintln!("to run this again, set AMPHIKEY_SEED={seed}");
            resume_unwind(panic);
        }
    }
}

/// Plays `scenario` on streams and on datagrams, with `rounds` seeds each.
pub fn for_transports(rounds: u64, mut scenario: impl FnMut(Setup)) {
    for_seeds(0..2 * rounds, |seed| {
        scenario(Setup::new(seed, TRANSPORTS[seed as usize % 2]));
    });
}
