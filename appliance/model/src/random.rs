//! Where keys and other secrets come from.

use rand::CryptoRng;
use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;

/// The operating system's generator. One in this process, such as `rand::rng()`, keeps a state from
/// which a copy of memory would give back ephemeral keys that were erased.
pub fn system() -> impl CryptoRng + Send {
    UnwrapErr(SysRng)
}
