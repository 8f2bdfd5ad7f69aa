//! Turning encryption of the private keys on and off, and changing its passphrase.

use std::fs::{File, TryLockError};

use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use amphikey_store::vault::Passphrase;
use anyhow::{Context, Result, bail};

use super::{AuditedAction, Folder, Node};

impl Node {
    /// Returns how many files were plain.
    pub fn encrypt_keys(&mut self, ask: impl FnOnce() -> Result<Passphrase>) -> Result<usize> {
        self.perform(audited("key.encrypt"), |node, _| {
            let _stopped = node.folder.keep_stopped()?;
            node.folder.encrypt(&ask()?)
        })
    }

    /// Returns how many files were encrypted.
    pub fn decrypt_keys(&mut self) -> Result<usize> {
        self.perform(audited("key.decrypt"), |node, _| {
            node.require_encryption()?;
            let _stopped = node.folder.keep_stopped()?;
            node.folder.decrypt()
        })
    }

    /// `ask` supplies the new passphrase, once the old one has proved right.
    pub fn change_passphrase(&mut self, ask: impl FnOnce() -> Result<Passphrase>) -> Result<()> {
        self.perform(audited("key.passphrase"), |node, _| {
            node.require_encryption()?;
            node.folder.unlock()?;
            node.folder.rewrap(&ask()?)
        })
    }

    fn require_encryption(&self) -> Result<()> {
        if !self.folder.is_encrypted() {
            bail!(
                Refusal::conflict("this node's keys are not encrypted")
                    .hint("`amphikey key encrypt` gives them a passphrase")
            );
        }
        Ok(())
    }
}

impl Folder {
    /// Takes the lock that a running node holds, so that none starts until this is dropped.
    /// A node that had started on plain keys could neither read nor store encrypted ones.
    pub(super) fn keep_stopped(&self) -> Result<File> {
        let cannot_open = || format!("cannot open {}", self.path().display());
        let folder = File::open(self.path()).with_context(cannot_open)?;
        match folder.try_lock() {
            Ok(()) => Ok(folder),
            Err(TryLockError::WouldBlock) => bail!(
                Refusal::conflict("the node is running")
                    .hint("stop it first, for instance with `systemctl stop amphikey`")
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot_open),
        }
    }
}

fn audited(action: &'static str) -> AuditedAction {
    AuditedAction::new(UserRole::Admin, action, "")
}
