//! What a running gateway or tunnel loads and stores. All of it may block on the disk.

mod changes;
mod revocations;
mod rewind;
pub mod tunnels;

use amphikey_model::assignment::Replica;
use amphikey_store::registry::Subscription;

pub(crate) use self::changes::check_for_rewind;
pub use self::changes::{RegistryCursor, changes};
pub use self::revocations::store_revocations;
use crate::prelude::*;

pub fn load_assignment(node: &mut Node) -> Result<Option<Replica>> {
    node.read(|tables| tables.replica())
}

/// In one transaction. `stored` is what the last call stored.
pub fn store_assignment(node: &mut Node, new: &Replica, stored: Option<&Replica>) -> Result<()> {
    node.write(|tables| tables.store_replica(new, stored))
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
