//! What a running gateway or tunnel loads and stores. All of it may block on the disk.

mod changes;
mod revocations;
mod rewind;
pub mod tunnels;

use amphikey_store::registry::Subscription;

pub(crate) use self::changes::check_for_rewind;
pub use self::changes::{RegistryCursor, changes};
pub use self::revocations::store_revocations;
use crate::prelude::*;

pub fn store_assignment(node: &mut Node, encoded: &[u8]) -> Result<()> {
    node.write(|tables| tables.store_assignment(encoded))
}

/// Calls `hear` whenever any hub changes the shared database. `hear` must not block.
pub fn subscribe(
    node: &Node,
    hear: impl Fn() + Send + Sync + 'static,
) -> Result<Option<Subscription>> {
    let url = node.config.role.database();
    url.map(|url| node.folder.database(url).subscribe(hear))
        .transpose()
}
