//! Rotating the key that the hubs of a cluster share. Its private half goes from hub to hub, and the
//! database only says who has it.
//!
//! A new key is first the *next* one: a hub that has it answers under it, but tells no device. Once
//! every hub has reported it, each puts it in force. Any step may be repeated after a crash.

use std::iter;

use amphikey::{Fingerprint, Identity, PublicKey};
use amphikey_model::keys::{Keys, RoleKeys};
use amphikey_model::random;
use amphikey_store::registry::Holding;
use zeroize::Zeroizing;

use super::NodeKeyState;
use super::key_map::KeyMap;
use super::load::load_keys;
use crate::prelude::*;

/// This hub, by its member key, as one of those that hold the cluster's keys.
#[derive(Debug)]
pub struct KeyHolder(Fingerprint);

/// The outcome of one [`step`].
#[derive(Debug)]
pub enum SyncStep {
    /// Something has changed, so take another step.
    Changed,
    /// The keys that this hub lacks, the most urgent first.
    Missing(Vec<MissingKey>),
}

#[derive(Debug)]
pub struct MissingKey {
    pub key: PublicKey,
    pub holders: Vec<Name>,
    state: NodeKeyState,
}

impl KeyHolder {
    fn holding(&self, key: &Identity, was_in_force: bool) -> Holding {
        Holding {
            hub: self.0,
            key: key.fingerprint(),
            was_in_force,
        }
    }
}

pub fn identify(node: &Node) -> Result<KeyHolder> {
    Ok(KeyHolder(node.member_key()?.fingerprint()))
}

/// Makes `new` the cluster's next key, or its current one if there is no other hub. The caller
/// holds the lock on the key files.
pub(super) fn propose_hub_key(
    node: &mut Node,
    holder: &KeyHolder,
    old: &Identity,
    new: &Identity,
) -> Result<()> {
    let folder = node.folder.clone();
    let is_alone = node.write(|tables| {
        tables.note_node_key(old.public_key(), true)?;
        tables.put_holding(&holder.holding(old, true))?;
        let map = KeyMap::read(tables, &old.fingerprint())?;
        if let Some(next) = map.in_state(NodeKeyState::Next).next() {
            bail!(Refusal::conflict(format!("the hubs are changing to {next:?} already"))
                .hint("wait until `amphikey key list` shows it as current, or give it up with `amphikey key retire`"));
        }
        ensure!(
            map.current() == Some(old.public_key()),
            Refusal::conflict("this hub has not yet changed to the key of the last rotation")
                .hint("let it run for a moment, or rotate on another hub")
        );
        ensure!(
            map.has_member(&holder.0),
            Refusal::conflict("this hub is not a member of the cluster, so no other hub could fetch its key")
        );
        // Write the file before the transaction makes the key visible to other hubs.
        folder.write_identity(&folder.next_identity(), new)?;
        tables.note_node_key(new.public_key(), true)?;
        let is_alone = map.hubs_without(&new.fingerprint()).len() == 1;
        tables.put_holding(&holder.holding(new, is_alone))?;
        Ok(is_alone)
    })?;
    if is_alone {
        folder.replace_hub_key(old, new)?;
        folder.destroy(&folder.next_identity())?;
    }
    Ok(())
}

/// The key that new tokens name. This hub may have yet to fetch it.
pub(crate) fn current_hub_key(node: &mut Node) -> Result<Fingerprint> {
    let own = node.public_key()?.fingerprint();
    if !node.is_in_cluster() {
        return Ok(own);
    }
    let map = node.read(|tables| KeyMap::read(tables, &own))?;
    Ok(map.current().map_or(own, PublicKey::fingerprint))
}

/// Takes one step towards holding the cluster's keys. `keys` are those that this hub serves with,
/// and only they are reported as held.
pub fn step(node: &mut Node, holder: &KeyHolder, keys: &Keys) -> Result<SyncStep> {
    let RoleKeys::Hub { former, next } = &keys.role else {
        bail!("only a hub shares its keys");
    };
    let own = keys.identity.fingerprint();
    let map = node.read(|tables| KeyMap::read(tables, &own))?;
    // A next key that the registry lacks is left over from a rotation that failed.
    let spare = former
        .iter()
        .filter(|key| Some(key.fingerprint()) != *next || map.knows(&key.fingerprint()));
    let held: Vec<_> = spare.chain(iter::once(&keys.identity)).collect();
    let find = |key: &PublicKey| held.iter().copied().find(|held| held.public_key() == key);

    // If a restored registry lacks our key, reporting it now would rank it after its successor.
    let is_overtaken =
        !map.knows(&own) && next.is_some() && *next == map.current().map(PublicKey::fingerprint);
    if !is_overtaken && report_holdings(node, holder, &map, &held, &own)? {
        return Ok(SyncStep::Changed);
    }
    if let Some(current) = map.current().and_then(find)
        && current.fingerprint() != own
    {
        put_hub_key_in_force(node, current)?;
        return Ok(SyncStep::Changed);
    }
    if let Some(key) = former.iter().find(|key| map.is_retired(&key.fingerprint())) {
        destroy_hub_key(node, &key.fingerprint())?;
        return Ok(SyncStep::Changed);
    }
    let is_due = |map: &KeyMap, key: &Fingerprint| {
        map.state_of(key) == NodeKeyState::Next && map.hubs_without(key).is_empty()
    };
    if let Some(key) = held.iter().find(|key| is_due(&map, &key.fingerprint())) {
        // Check again under the write lock: a hub may be joining, or the key being retired.
        node.write(
            |tables| match is_due(&KeyMap::read(tables, &own)?, &key.fingerprint()) {
                true => tables.put_holding(&holder.holding(key, true)),
                false => Ok(()),
            },
        )?;
        return Ok(SyncStep::Changed);
    }

    // Fetch the current key first, or this hub would move devices back to an older one.
    let is_behind = map.current().is_some_and(|key| key.fingerprint() != own);
    let mut wanted = Vec::from_iter(map.in_state(NodeKeyState::Current));
    if !is_behind {
        wanted.extend(map.in_state(NodeKeyState::Next).take(1));
        wanted.extend(map.in_state(NodeKeyState::Former));
    }
    wanted.retain(|key| find(key).is_none());
    let missing = wanted.into_iter().map(|key| MissingKey {
        key: key.clone(),
        holders: map.holders(&key.fingerprint()),
        state: map.state_of(&key.fingerprint()),
    });
    Ok(SyncStep::Missing(missing.collect()))
}

/// Records which keys this hub holds, and returns whether that changed. After a restore the
/// registry may lack keys in use.
fn report_holdings(
    node: &mut Node,
    holder: &KeyHolder,
    map: &KeyMap,
    held: &[&Identity],
    own: &Fingerprint,
) -> Result<bool> {
    let reported = || map.holdings.iter().filter(|it| it.hub == holder.0);
    let gone =
        || reported().filter(|holding| held.iter().all(|key| key.fingerprint() != holding.key));
    let is_reported = |key: &Identity| {
        reported().any(|holding| {
            holding.key == key.fingerprint() && (holding.was_in_force || holding.key != *own)
        })
    };
    if gone().next().is_none() && held.iter().all(|key| is_reported(key)) {
        return Ok(false);
    }
    node.write(|tables| {
        gone().try_for_each(|holding| tables.delete_holding(holding))?;
        let before = KeyMap::read(tables, own)?;
        for key in held {
            tables.note_node_key(key.public_key(), true)?;
            // The hub that re-registered our key had destroyed this older one, so it was retired.
            // As the latest row it would otherwise count as the next key.
            if before.knows(own) && !before.knows(&key.fingerprint()) {
                tables.retire_node_key(&key.fingerprint())?;
            }
            tables.put_holding(&holder.holding(key, key.fingerprint() == *own))?;
        }
        Ok(true)
    })
}

/// The private key, for another hub that has proved its member key.
pub fn lend_hub_key(node: &Node, key: &Fingerprint) -> Result<Zeroizing<String>> {
    let Keys { identity, role } = load_keys(node)?;
    let RoleKeys::Hub { former, .. } = role else {
        bail!("only a hub shares its keys");
    };
    let mut held = former.iter().chain([&identity]);
    let found = held
        .find(|held| held.fingerprint() == *key)
        .context("this hub does not hold that key")?;
    Ok(found.to_pem(&mut random::system())?)
}

/// Stores what the hub `from` has sent, if that is the private half of the registry's key.
pub fn store_hub_key(node: &mut Node, missing: &MissingKey, from: &Name, pem: &str) -> Result<()> {
    let (key, wanted) = (Identity::from_pem(pem)?, missing.key.fingerprint());
    // A Raccoon key file carries its public half, so only a signature shows that the two fit.
    let claim = key.claim_succession(&wanted, &mut random::system())?;
    ensure!(
        key.fingerprint() == wanted && missing.key.verify_succession(&wanted, &claim).is_ok(),
        "the key that was sent is not the one in the registry"
    );
    let folder = node.folder.clone();
    match missing.state {
        NodeKeyState::Current => put_hub_key_in_force(node, &key)?,
        NodeKeyState::Next => {
            let _lock = folder.lock_identities()?;
            folder.write_identity(&folder.next_identity(), &key)?;
        }
        _ => folder.write_identity(&folder.former_identity(&wanted), &key)?,
    }
    let audited =
        AuditedAction::admin("key.fetched", wanted).with_detail(format!("from hub {from:?}"));
    node.record(audited)
}

fn put_hub_key_in_force(node: &Node, new: &Identity) -> Result<()> {
    let _lock = node.folder.lock_identities()?;
    node.folder.replace_hub_key(&node.identity()?, new)?;
    node.folder.destroy_next_if(&new.fingerprint())?;
    tracing::info!("the hub's key is now {:?}", new.public_key());
    Ok(())
}

fn destroy_hub_key(node: &Node, key: &Fingerprint) -> Result<()> {
    let _lock = node.folder.lock_identities()?;
    node.folder.destroy(&node.folder.former_identity(key))?;
    node.folder.destroy_next_if(key)?;
    tracing::info!("the retired key {key} is destroyed");
    Ok(())
}
