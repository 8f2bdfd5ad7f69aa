//! Turning encryption of the private keys on and off, and changing its passphrase.

use amphikey_store::vault::Passphrase;

use crate::prelude::*;

/// Returns how many files were plain.
pub fn encrypt(node: &mut Node, ask: impl FnOnce() -> Result<Passphrase>) -> Result<usize> {
    node.perform(AuditedAction::admin("key.encrypt", ""), |node, _| {
        let _stopped = node.folder.prevent_start()?;
        node.folder.encrypt(&ask()?)
    })
}

/// Returns how many files were encrypted.
pub fn decrypt(node: &mut Node) -> Result<usize> {
    node.perform(AuditedAction::admin("key.decrypt", ""), |node, _| {
        require_encryption(node)?;
        let _stopped = node.folder.prevent_start()?;
        node.folder.decrypt()
    })
}

/// `ask` supplies the new passphrase, once the old one has proved right.
pub fn change_passphrase(node: &mut Node, ask: impl FnOnce() -> Result<Passphrase>) -> Result<()> {
    node.perform(AuditedAction::admin("key.passphrase", ""), |node, _| {
        require_encryption(node)?;
        node.folder.unlock()?;
        node.folder.rewrap(&ask()?)
    })
}

fn require_encryption(node: &Node) -> Result<()> {
    if !node.folder.is_encrypted() {
        bail!(
            Refusal::conflict("this node's keys are not encrypted")
                .hint("`amphikey key encrypt` gives them a passphrase")
        );
    }
    Ok(())
}
