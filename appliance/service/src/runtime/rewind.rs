//! Repairs a shared database that was rewound, from what a running hub remembers of it.

use std::collections::{BTreeSet, HashMap, HashSet};

use amphikey::{Epoch, Fingerprint};
use amphikey_model::changes::{DeviceRecord, RecoveryCause};
use amphikey_model::device::KeyState;
use amphikey_model::name::Name;
use amphikey_model::random;
use amphikey_model::tunnel::ManagedTunnel;
use amphikey_store::registry::{Recovery, Tables, UserRow};
use anyhow::Result;
use jiff::Timestamp;

use crate::brake_ledger;
use crate::clock::now;
use crate::lookup::NO_LIMIT;
use crate::node::{Actor, AuditedAction, audit_chain};

/// The most that an alarm names in one list.
const NAMED: usize = 10;

#[derive(Debug, Clone, Default)]
pub(super) struct LastKnownState {
    pub head: i64,
    pub devices: HashSet<Name>,
    /// The keys that were revoked or retired. Each with its DER, since an earlier database may lack
    /// the key altogether.
    ended: HashMap<Fingerprint, (KeyState, Vec<u8>)>,
    /// Keys revoked by direct order, which the hub may never have read from the database.
    pub revoked: Vec<Fingerprint>,
    /// The valid link keys of each key in force. Any other was withdrawn.
    epochs: HashMap<Fingerprint, Vec<Epoch>>,
    /// Of each device that has any.
    tunnels: HashMap<Name, Vec<ManagedTunnel>>,
    pub policy: Option<(i64, String)>,
    pub access: Access,
}

/// Who could use the pages and the API.
#[derive(Debug, Clone, Default)]
pub(super) struct Access {
    tokens: HashSet<[u8; 32]>,
    users: Vec<UserRow>,
}

impl Access {
    pub fn read(tables: &Tables<'_>) -> Result<Self> {
        let tokens = tables.api_token_digests()?.into_iter();
        Ok(Self {
            tokens: tokens.map(|(_, digest)| digest).collect(),
            users: tables.users_after("", NO_LIMIT)?,
        })
    }
}

/// Repairs the loss of the mark `lost` from `memory`. Changes that no hub saw cannot be repaired,
/// so all hubs refuse links until an admin confirms.
pub(super) fn repair(
    tables: &Tables<'_>,
    lost: i64,
    memory: Option<&LastKnownState>,
) -> Result<()> {
    let last = tables.audit_head(false)?.map_or(0, |entry| entry.at / 1000);
    let as_of = Timestamp::from_second(last)?;
    let is_confirmed = tables.is_loss_confirmed(lost)?;
    let mut done = Vec::new();
    if let Some(memory) = memory {
        done.push(memory.revoke_keys_again(tables)?);
    }
    // After a confirmation, the admin may have made newer changes. Leave those alone.
    if !is_confirmed {
        if let Some(memory) = memory {
            done.extend(memory.put_back(tables)?);
        }
        brake_ledger::put_all_on(tables)?;
        // The lost changes may have used or revoked some of these.
        let tokens = tables.revoke_open_tokens(None)?;
        tables.delete_all_logins()?;
        done.push(format!(
            "has ended all logins and {tokens} open enrolment token(s)"
        ));
    }
    tables.move_history_past(lost)?;

    let audited = AuditedAction::admin("database.rewind", "").with_detail(format!(
        "the database has gone back to an earlier state, and later changes are lost; a hub {}",
        done.join("; ")
    ));
    if !is_confirmed {
        tables.insert_recovery(&Recovery {
            cause: RecoveryCause::Rewind,
            as_of,
            began_at: now(),
            detail: audited.detail.clone(),
        })?;
    }
    audit_chain::append(tables, &Actor::node(), &audited)
}

impl LastKnownState {
    pub fn note(&mut self, head: i64, records: &[DeviceRecord]) {
        self.head = head;
        for DeviceRecord {
            name,
            keys,
            tunnels,
            ..
        } in records
        {
            match tunnels.is_empty() {
                true => self.tunnels.remove(name),
                false => self.tunnels.insert(name.clone(), tunnels.clone()),
            };
            match keys.is_empty() {
                true => self.devices.remove(name),
                false => self.devices.insert(name.clone()),
            };
            for key in keys {
                let fingerprint = key.key.fingerprint();
                if key.state.is_final() {
                    self.epochs.remove(&fingerprint);
                    self.ended
                        .insert(fingerprint, (key.state, key.key.to_der()));
                } else {
                    self.epochs.insert(fingerprint, key.epochs().collect());
                }
            }
        }
    }

    /// A revocation or a rotation is final, even if the database has forgotten it.
    fn revoke_keys_again(&self, tables: &Tables<'_>) -> Result<String> {
        use KeyState::{Next, Pending, Retired, Revoked, Verified};
        let (mut devices, mut unknown) = (BTreeSet::new(), 0);
        let revoked = self.revoked.iter().map(|key| (key, &Revoked, None));
        let ended = (self.ended.iter()).map(|(key, (ending, spki))| (key, ending, Some(spki)));
        for (key, ending, spki) in revoked.chain(ended) {
            match tables.find_registered_key(key)? {
                Some((state @ (Pending | Verified | Next), Some(name))) => {
                    tables.change_key_state(&name, state, *ending)?;
                    match (state, ending) {
                        (Verified, Retired) => tables.change_key_state(&name, Next, Verified)?,
                        (Verified, _) => tables.change_key_state(&name, Next, Revoked)?,
                        _ => {}
                    }
                    devices.insert(name);
                }
                Some(_) => {}
                None => {
                    if let Some(spki) = spki {
                        tables.insert_revoked_key(key, spki)?;
                        unknown += 1;
                    }
                }
            }
        }
        let relinked = self.withdraw_link_keys(tables)?;
        let lost = "since the database had lost the revocation or retirement of its key";
        audit_each(tables, "device.revoke", &devices, lost)?;
        let withdrawn = "a new link key, since the database had gone back to a withdrawn one";
        audit_each(tables, "device.rotate", &relinked, withdrawn)?;
        Ok(format!(
            "has revoked {} device(s) again{}, and {unknown} key(s) that the database no longer had; \
             has replaced the link key of {} device(s){}",
            devices.len(),
            named(&devices),
            relinked.len(),
            named(&relinked)
        ))
    }

    /// Replaces link keys that had been withdrawn with fresh ones. The remembered ones may have
    /// been withdrawn too.
    fn withdraw_link_keys(&self, tables: &Tables<'_>) -> Result<BTreeSet<Name>> {
        let mut devices = BTreeSet::new();
        for (fingerprint, epoch, name) in tables.epochs_in_force()? {
            let held = self.epochs.get(&fingerprint);
            if held.is_none_or(|held| held.contains(&epoch)) {
                continue;
            }
            let mut keys = tables.keys_of(&name)?.into_iter();
            if let Some(mut key) = keys.find(|key| key.key.fingerprint() == fingerprint) {
                key.enter_epoch(
                    Epoch::generate(&mut random::system()),
                    jiff::Timestamp::now(),
                );
                tables.update_key(&name, &key)?;
                devices.insert(name);
            }
        }
        Ok(devices)
    }

    /// Removes the tunnels that had been removed. Returns their names, and those of the lost ones.
    fn remove_tunnels_again(&self, tables: &Tables<'_>) -> Result<[BTreeSet<Name>; 2]> {
        let known = self.tunnels.values().flatten();
        let mut lost: BTreeSet<_> = known.map(|it| it.name.clone()).collect();
        let mut removed = BTreeSet::new();
        for tunnel in tables.tunnels_after("", NO_LIMIT)? {
            if (self.tunnels.get(&tunnel.device)).is_some_and(|own| own.contains(&tunnel)) {
                lost.remove(&tunnel.name);
            } else {
                tables.delete_tunnel(&tunnel)?;
                removed.insert(tunnel.name);
            }
        }
        let cause = "since the database had lost its removal";
        audit_each(tables, "tunnel.remove", &removed, cause)?;
        Ok([removed, lost])
    }

    /// Restores the policy and the removals of API tokens and tunnels, and lists what an admin must check.
    fn put_back(&self, tables: &Tables<'_>) -> Result<Vec<String>> {
        let mut done = Vec::new();
        if let Some((revision, text)) = &self.policy
            && tables.put_policy_back(*revision, text)?
        {
            done.push(format!("has put revision {revision} of the policy back"));
        }

        let tokens = tables.api_token_digests()?.into_iter();
        let tokens = tokens.filter(|(_, digest)| !self.access.tokens.contains(digest));
        let tokens = BTreeSet::from_iter(tokens.map(|(name, _)| name));
        for name in &tokens {
            tables.delete_api_token(name)?;
        }
        let lost = "since the database had lost its revocation";
        audit_each(tables, "api-token.revoke", &tokens, lost)?;

        let is_as_it_was = |user: &UserRow| {
            self.access.users.iter().any(|known| {
                (&known.name, &known.password_hash) == (&user.name, &user.password_hash)
                    && (known.role, known.totp_salt) == (user.role, user.totp_salt)
            })
        };
        let users = tables.users_after("", NO_LIMIT)?.into_iter();
        let users = users.filter(|user| !is_as_it_was(user));
        let users = users.map(|user| user.name).collect();
        let devices = tables.trusted_devices()?.into_iter();
        let devices = devices.filter(|it| !self.devices.contains(it)).collect();
        let [removed_tunnels, lost_tunnels] = self.remove_tunnels_again(tables)?;
        for (names, verb, what) in [
            (removed_tunnels, "has removed", "tunnel(s) again"),
            (lost_tunnels, "misses", "tunnel(s) that had been added"),
            (tokens, "has revoked", "API token(s) again"),
            (users, "finds", "user(s) that had been changed or removed"),
            (devices, "finds", "device(s) that had been removed"),
        ] {
            if !names.is_empty() {
                done.push(format!("{verb} {} {what}{}", names.len(), named(&names)));
            }
        }
        Ok(done)
    }
}

fn audit_each(
    tables: &Tables<'_>,
    action: &'static str,
    subjects: &BTreeSet<Name>,
    detail: &str,
) -> Result<()> {
    subjects.iter().try_for_each(|subject| {
        let audited = AuditedAction::admin(action, subject).with_detail(detail);
        audit_chain::append(tables, &Actor::node(), &audited)
    })
}

/// The first few in brackets, or nothing.
fn named(all: &BTreeSet<Name>) -> String {
    let names = Vec::from_iter(all.iter().take(NAMED).map(Name::as_str)).join(", ");
    match all.len() {
        0 => names,
        1..=NAMED => format!(" ({names})"),
        _ => format!(" ({names} and more)"),
    }
}
