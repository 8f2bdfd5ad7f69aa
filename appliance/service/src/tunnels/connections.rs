//! The record of each connection through a tunnel, whether that is managed or in a hub's file.

use std::collections::BTreeSet;

use amphikey_model::tunnel::ConnectionRecord;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::prelude::*;

const MAX_KEPT: usize = 1_000_000;
/// So that one busy tunnel does not push out the records of the others.
const MAX_KEPT_PER_TUNNEL: usize = 100_000;
/// The records in one transaction. On SQLite, every other change waits for it.
pub const BATCH: usize = 2000;
/// A hub brings the record of an open connection up to date every minute.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(3);

#[derive(Debug, Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConnectionFilter {
    /// Only those through this tunnel, even if it has been removed.
    #[param(value_type = Option<String>, nullable = false)]
    pub tunnel: Option<Name>,
}

/// Those of all hubs, the newest first.
pub fn list(
    node: &mut Node,
    filter: &ConnectionFilter,
    paging: &Paging,
) -> Result<Page<ConnectionRecord>> {
    node.hub()?;
    node.require(UserRole::Viewer, "tunnel.connections", "")?;
    let before = paging.after_pair::<i64>();
    let before = before.and_then(|(started_at, id)| Some((started_at, id.parse().ok()?)));
    let (before, rows) = (before.unwrap_or((i64::MAX, i64::MAX)), paging.rows()?);

    let recently = Timestamp::now() - ABANDONED_AFTER;
    let open_since = match node.live.store_connections() {
        Ok(Some(started_at)) if !node.is_in_cluster() => recently.max(started_at),
        Ok(None) if !node.is_in_cluster() => Timestamp::MAX,
        _ => recently,
    };
    let mut found = node.read(|it| it.connections_before(filter.tunnel.as_ref(), before, rows))?;
    for record in found
        .iter_mut()
        .filter(|it| it.is_open && it.counted_at < open_since)
    {
        record.is_open = false;
        record.failure = Some("the hub was lost, so later bytes are not counted".into());
    }
    Ok(paging.page(found, |it: &ConnectionRecord| {
        format!("{} {}", it.started_at.as_microsecond(), it.id)
    }))
}

/// Stores at most a [`BATCH`] of a running hub's records.
pub fn store(node: &mut Node, records: &[ConnectionRecord]) -> Result<()> {
    (node.registry()?).write_unlocked(|tables| tables.put_connections(records))
}

/// Deletes the records that are older than evidence is kept, and those beyond the limits. `grown`
/// are the tunnels that have had new ones. An open connection's record comes back within a minute.
pub fn expire(node: &mut Node, grown: &BTreeSet<Name>) -> Result<()> {
    let oldest = Timestamp::now().saturating_sub(node.config.limits.retention().age)?;
    for tunnel in grown.iter().map(Some) {
        let last = node.read(|it| it.connection_start_beyond(tunnel, MAX_KEPT_PER_TUNNEL))?;
        last.map_or(Ok(()), |last| delete_until(node, tunnel, last))?;
    }
    let last = node.read(|tables| tables.connection_start_beyond(None, MAX_KEPT))?;
    delete_until(node, None, last.map_or(oldest, |last| last.max(oldest)))
}

fn delete_until(node: &mut Node, tunnel: Option<&Name>, last: Timestamp) -> Result<()> {
    let delete = |tables: &Tables<'_>| tables.delete_connections_until(tunnel, last, BATCH);
    while node.registry()?.write_unlocked(delete)? == BATCH {}
    Ok(())
}
