//! Checking a backup, and making a node of it again.

use std::fs::File;
use std::io;
use std::io::Read;

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::changes::RecoveryCause;
use amphikey_model::random;
use amphikey_store::backup::{Entry, Kind, Reader, RecoveryKey};
use amphikey_store::files::MAX_TEXT_LEN;
use amphikey_store::registry::Recovery;
use amphikey_store::vault::Passphrase;
use zeroize::Zeroizing;

use super::BackupSummary;
use crate::brake_ledger;
use crate::clock::now;
use crate::devices::rotation::withdraw_all_link_keys;
use crate::folder::{Folder, VAULT_FILE, cannot, create_private, fill_empty_folder, make_folder};
use crate::prelude::*;

/// The most configuration and key files in a backup. A node has about ten.
const MAX_TEXTS: usize = 10_000;

/// A backup whose first chunk the recovery key has opened.
pub struct Backup<R> {
    reader: Reader<R>,
    recovery_key: Fingerprint,
}

impl<R: Read> Backup<R> {
    /// With `node`, the backup must be signed by that key.
    pub fn open(input: R, key: &RecoveryKey, node: Option<Fingerprint>) -> Result<Self> {
        let reader = Reader::new(input, key)?;
        let signer = reader.signer.fingerprint();
        ensure!(
            node.is_none_or(|node| node == signer),
            "the backup is from another node, or is signed by another key of this one: {signer}"
        );
        Ok(Self {
            reader,
            recovery_key: key.public_key().fingerprint(),
        })
    }

    /// If so, a restore needs a passphrase.
    pub fn has_encrypted_keys(&self) -> bool {
        self.reader.manifest.keys_were_encrypted
    }

    /// Reads all of it, and writes nothing.
    pub fn verify(self) -> Result<BackupSummary> {
        self.read(|_, _| Ok(()))
    }

    /// Makes a node in an empty folder, or leaves it empty. With a passphrase, no private key
    /// reaches the disk unencrypted.
    pub fn restore(
        self,
        folder: &Folder,
        passphrase: Option<&Passphrase>,
    ) -> Result<BackupSummary> {
        ensure!(
            passphrase.is_some() || !self.has_encrypted_keys(),
            "the backup's keys were encrypted, so restoring it needs a passphrase"
        );
        fill_empty_folder(folder, passphrase, |stage| self.stage(stage))
    }

    fn stage(self, stage: &Folder) -> Result<BackupSummary> {
        let summary = self.read(|entry, content| unpack(stage, entry, content))?;
        #[cfg(target_os = "linux")]
        if summary.evidence_sessions > 0 {
            rustix::fs::syncfs(File::open(stage.path())?)?;
        }
        stage.leave_database()?;
        return_to_service(&mut Node::open(stage.clone())?, &summary)?;
        Ok(summary)
    }

    fn read(
        mut self,
        mut take: impl FnMut(&Entry, &mut dyn Read) -> Result<()>,
    ) -> Result<BackupSummary> {
        let signer = self.reader.signer.fingerprint();
        let manifest = self.reader.manifest.clone();
        let mut summary = BackupSummary::new(signer, self.recovery_key, manifest);
        self.reader.read_all(|entry, content| {
            summary.count(entry);
            ensure!(
                entry.kind != Kind::Text
                    || entry.len <= MAX_TEXT_LEN && summary.files.len() <= MAX_TEXTS,
                "the backup holds too many or too large configuration files"
            );
            take(entry, content)
        })?;
        Ok(summary)
    }
}

/// Invalidates the link keys, enrolment tokens and logins that the lost machine knew, and refuses
/// access until an admin confirms the restore.
fn return_to_service(node: &mut Node, backup: &BackupSummary) -> Result<()> {
    ensure!(
        node.identity()?.fingerprint() == backup.fingerprint,
        "the backup is not signed by the key that it holds"
    );
    let is_hub = node.is_hub();
    if is_hub {
        let lost = node.link_secret()?.to_pem();
        node.folder
            .write_secret(&node.folder.lost_link_secret(), &lost)?;
        let secret = LinkSecret::generate(&mut random::system());
        node.folder
            .write_secret(&node.folder.link_secret(), &secret.to_pem())?;
    }
    let audited = AuditedAction::admin("backup.restore", "");
    node.change(audited, |tables, audited| {
        audited.detail = format!(
            "the backup of {}, signed by {}; later changes and revocations are missing",
            backup.manifest.made_at, backup.fingerprint
        );
        // A field gateway with no users or tokens has nothing to confirm: its hub decides on its
        // link.
        let has_access = !tables.users_after("", 1)?.is_empty()
            || !tables.api_token_digests()?.is_empty();
        if is_hub || has_access {
            let as_of = backup.manifest.made_at;
            tables.insert_recovery(&Recovery {
                cause: RecoveryCause::Restore,
                as_of,
                began_at: now(),
                detail: format!(
                    "this node was restored from the backup of {as_of}, and knows of no later revocation"
                ),
            })?;
        }
        brake_ledger::put_all_on(tables)?;
        withdraw_all_link_keys(tables)?;
        tables.revoke_open_tokens(None)?;
        tables.delete_all_logins()
    })
}

fn unpack(stage: &Folder, entry: &Entry, content: &mut dyn Read) -> Result<()> {
    let path = match entry.kind {
        Kind::Text => return unpack_text(stage, entry, content),
        Kind::Registry => stage.registry(),
        Kind::Evidence => {
            make_folder(&stage.evidence())?;
            stage.evidence().join(&entry.name)
        }
    };
    let mut file = create_private(&path).with_context(cannot("create", &path))?;
    io::copy(content, &mut file)?;
    file.set_modified(entry.modified.try_into()?)?;
    // Evidence may be a hundred thousand files, which Linux flushes far faster all at once.
    if entry.kind == Kind::Registry || !cfg!(target_os = "linux") {
        file.sync_all()?;
    }
    Ok(())
}

fn unpack_text(stage: &Folder, entry: &Entry, content: &mut dyn Read) -> Result<()> {
    let path = stage.path().join(&entry.name);
    ensure!(
        entry.name != VAULT_FILE && !path.exists(),
        "the backup holds an unexpected file, {}",
        entry.name
    );
    let mut bytes = Zeroizing::new(vec![0; entry.len.try_into()?]);
    content.read_exact(&mut bytes)?;
    stage.write_text(&path, str::from_utf8(&bytes)?)
}
