//! Several hubs on one database: membership, status and draining.

mod invitation;
pub mod membership;

use amphikey_model::status::{ClusterStatus, DrainProgress, HubState};

pub use self::invitation::{Invitation, invite};
use self::membership::{Membership, as_member};
use crate::prelude::*;

/// The hubs, as the running one sees them. It needs no database.
pub fn status(node: &mut Node) -> Result<ClusterStatus> {
    node.require(UserRole::Viewer, "cluster.show", "")?;
    require_cluster(node)?;
    node.ask(|live| live.cluster())
}

/// Makes the hub that has just set up a database its first member.
pub fn create(node: &mut Node, name: Option<Name>) -> Result<Name> {
    let (secret, mut membership) = (node.link_secret()?, Membership::default());
    let own = as_member(node, node.member_key()?.public_key(), None, &membership)?;
    node.write(|tables| membership.enter(tables, &secret, own, name))
}

/// Takes another hub out for good. It keeps the keys that it has.
pub fn remove_hub(node: &mut Node, name: &Name) -> Result<()> {
    node.require(UserRole::Admin, "cluster.remove", name.as_str())?;
    require_cluster(node)?;
    let (secret, own) = (node.link_secret()?, node.member_key()?);
    let known = membership::remembered(node)?.removed;
    let audited = AuditedAction::admin("cluster.remove", name).revoking();
    node.change(audited, |tables, audited| {
        let membership = Membership::read(tables, &secret, known)?;
        ensure!(
            !membership.removed.contains(&own.fingerprint()),
            Refusal::conflict("this hub was removed from its cluster")
        );
        let hub = membership.member_named(name).ok_or_else(|| {
            Refusal::not_found(format!("there is no hub {name:?}"))
                .hint("see `amphikey cluster status`")
        })?;
        ensure!(
            hub.key != *own.public_key(),
            Refusal::conflict("a hub cannot remove itself; do that on another")
        );
        audited.detail = hub.describe();
        tables.put_hub(&hub.key, &hub.to_row(&secret, true))
    })
}

/// Starts to move devices off a hub, by default this one, and returns at once.
pub fn drain(node: &mut Node, name: Option<&Name>) -> Result<DrainProgress> {
    order_drain(node, "cluster.drain", name, true)
}

/// Undoes a drain. Devices that have moved come back in their own time.
pub fn resume(node: &mut Node, name: Option<&Name>) -> Result<DrainProgress> {
    order_drain(node, "cluster.resume", name, false)
}

pub fn drain_progress(node: &mut Node, name: Option<&Name>) -> Result<DrainProgress> {
    reachable_hub(node, name)?;
    node.ask(|live| live.drain(name.cloned(), None))
}

/// Works even while the database is down, when a hub may well need stopping. The node's log records
/// the order either way.
fn order_drain(
    node: &mut Node,
    action: &'static str,
    name: Option<&Name>,
    is_on: bool,
) -> Result<DrainProgress> {
    node.require(UserRole::Operator, action, name.map_or("", Name::as_str))?;
    let hub = reachable_hub(node, name)?;
    let progress = node.ask(|live| live.drain(name.cloned(), Some(is_on)))?;
    let audited = AuditedAction::operator(action, &hub);
    if let Err(error) = node.record(audited) {
        let actor = &node.actor.name;
        tracing::error!("{action} {hub:?} by {actor:?} is missing from the audit log: {error:#}");
    }
    Ok(progress)
}

/// The running node checks this too, but its errors lose their kind on the way back.
fn reachable_hub(node: &mut Node, name: Option<&Name>) -> Result<Name> {
    let mut hubs = status(node)?.hubs.into_iter();
    let hub = hubs.find(|hub| name.map_or(hub.is_this, |name| hub.name == *name));
    let hub = hub.ok_or_else(|| {
        Refusal::not_found("the cluster has no such hub").hint("see `amphikey cluster status`")
    })?;
    ensure!(
        hub.state != HubState::Unreachable,
        Refusal::unavailable(format!(
            "hub {:?} cannot be reached from this one",
            hub.name
        ))
    );
    Ok(hub.name)
}

fn require_cluster(node: &Node) -> Result<()> {
    node.hub()?;
    ensure!(
        node.is_in_cluster(),
        Refusal::conflict("this hub keeps its registry in SQLite, so it is in no cluster")
            .hint("`amphikey migrate --to URL` moves it to PostgreSQL")
    );
    Ok(())
}
