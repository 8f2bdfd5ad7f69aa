//! What a field gateway writes when its hub rotates a key. Each step can be repeated, and a crash
//! between two leaves keys that the hub still takes.

use amphikey::{Algorithm, Fingerprint, Identity, PublicKey};
use amphikey_model::keys::{Proved, Successor};
use amphikey_model::random;
use amphikey_model::role::UserRole;
use amphikey_store::files::write_atomically;
use anyhow::Result;

use super::{AuditedAction, Node};

impl Node {
    /// Keeps a key of an earlier attempt, since the hub may have accepted it.
    pub fn prepare_successor(&mut self, algorithm: Algorithm) -> Result<Successor> {
        let (current, path) = (self.public_key()?, self.folder.next_identity());
        let earlier = self.folder.read_secret_key(&path, Identity::from_pem).ok();
        let fits = |key: &PublicKey| key.algorithm() == algorithm && *key != current;
        let identity = match earlier.filter(|earlier| fits(earlier.public_key())) {
            Some(earlier) => earlier,
            None => Identity::generate(algorithm, &mut random::system())?,
        };
        self.folder.write_identity(&path, &identity)?;
        let claim = identity.claim_succession(&current.fingerprint(), &mut random::system())?;
        Ok(Successor { identity, claim })
    }

    /// Stores a key that the hub has announced. `hub.pem` stays until a handshake has proved it.
    pub fn note_hub_key(&mut self, key: &PublicKey) -> Result<()> {
        self.registry()?
            .write(|tables| tables.note_node_key(key, false))
    }

    pub fn adopt_keys(&mut self, proved: &Proved) -> Result<()> {
        let current = self.public_key()?;
        if proved.identity != current.fingerprint() && !self.adopt_successor(&proved.identity)? {
            return Ok(());
        }
        let old_hub = self.hub_key()?;
        if proved.hub != old_hub {
            write_atomically(&self.folder.hub_key(), &proved.hub.to_pem())?;
            self.record_succession("key.hub-rotated", &old_hub, &proved.hub, false)?;
        }
        let old_link_key = self.link_key().ok().flatten();
        if let Some(key) = proved
            .link_key
            .as_ref()
            .filter(|key| Some(*key) != old_link_key.as_ref())
        {
            self.replace_link_key(Some(key))?;
            if old_link_key.is_some() {
                tracing::info!("the hub has sent a new link key");
                self.change(
                    AuditedAction::new(UserRole::Admin, "key.link-rotated", ""),
                    |_, _| Ok(()),
                )?;
            }
        }
        Ok(())
    }

    /// Returns whether that is the key which waits.
    fn adopt_successor(&mut self, key: &Fingerprint) -> Result<bool> {
        let folder = self.folder.clone();
        let _turn = folder.lock_identities()?;
        let (old, path) = (self.public_key()?, folder.next_identity());
        let waiting = path
            .exists()
            .then(|| folder.read_secret_key(&path, Identity::from_pem));
        let Some(new) = waiting.transpose()?.filter(|new| new.fingerprint() == *key) else {
            return Ok(false);
        };
        self.note_handover(old.fingerprint(), key)?;
        // It is the old key's. Without one, a restart fetches the right one at once.
        self.replace_link_key(None)?;
        folder.write_identity(&folder.identity(), &new)?;
        folder.destroy(&path)?;
        self.record_succession("key.rotated", &old, new.public_key(), true)?;
        Ok(true)
    }

    fn record_succession(
        &mut self,
        action: &'static str,
        old: &PublicKey,
        new: &PublicKey,
        is_own: bool,
    ) -> Result<()> {
        let whose = if is_own {
            "this gateway's"
        } else {
            "the hub's"
        };
        tracing::info!("{whose} key is now {new:?}");
        self.change(
            AuditedAction::new(UserRole::Admin, action, ""),
            |tables, audited| {
                audited.detail = format!("{new:?} follows {}", old.fingerprint());
                tables.note_node_key(old, is_own)?;
                tables.note_node_key(new, is_own)?;
                tables.retire_node_key(&old.fingerprint())
            },
        )
    }
}
