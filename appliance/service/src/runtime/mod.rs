//! What a running gateway loads and stores. None of it is called on the forwarding thread.

mod changes;
mod revocations;
mod rewind;
pub mod tunnels;

use amphikey_store::registry::Subscription;
use anyhow::Result;

pub(crate) use self::changes::notice_rewind;
pub use self::changes::{Revisions, changes, some_changes};
pub use self::revocations::store_revocations;
use crate::node::Node;

pub fn store_assignment(node: &mut Node, encoded: &[u8]) -> Result<()> {
    node.write(|tables| tables.store_assignment(encoded))
}

/// Has `hear` called, without blocking, whenever any hub changes the shared database.
pub fn subscribe(
    node: &Node,
    hear: impl Fn() + Send + Sync + 'static,
) -> Result<Option<Subscription>> {
    let url = node.config.role.database();
    url.map(|url| node.folder.database(url).subscribe(hear))
        .transpose()
}
