//! The recovery key, and backups of a node that may be running.

pub mod recovery;
mod restore;

use std::fs;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use amphikey::{Fingerprint, Identity};
use amphikey_model::config::Role;
use amphikey_store::backup::{Entry, Kind, Manifest, NodeRole, RecoveryPublicKey, Writer};
use amphikey_store::files::{read_text, write_atomically};
use serde::Serialize;
use utoipa::ToSchema;
use zeroize::Zeroizing;

pub use self::restore::Backup;
use crate::clock::now;
use crate::evidence::{evidence_sources, open_evidence};
use crate::folder::{Folder, VAULT_FILE, cannot, read_file, unseal};
use crate::prelude::*;

/// How often the snapshot is tried while a rotation keeps changing the key files.
const ATTEMPTS: usize = 3;
/// A snapshot file older than this was left by a crash.
const ABANDONED: Duration = Duration::from_secs(3600);

/// The public key that backups are sealed to.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct RecoveryKeyInfo {
    /// Its SHA-256, which `amphikey backup keygen` printed.
    #[serde(serialize_with = "amphikey_model::as_text::serialize")]
    #[schema(value_type = String)]
    pub fingerprint: Fingerprint,
    /// The key, as PEM.
    pub public_key: String,
}

impl From<&RecoveryPublicKey> for RecoveryKeyInfo {
    fn from(key: &RecoveryPublicKey) -> Self {
        Self {
            fingerprint: key.fingerprint(),
            public_key: key.to_pem(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct BackupOptions {
    pub evidence: bool,
}

/// What a backup holds.
#[derive(Debug, Serialize)]
pub struct BackupSummary {
    /// Of the node's key, which has signed the backup.
    #[serde(serialize_with = "amphikey_model::as_text::serialize")]
    pub fingerprint: Fingerprint,
    #[serde(serialize_with = "amphikey_model::as_text::serialize")]
    pub recovery_key: Fingerprint,
    #[serde(flatten)]
    pub manifest: Manifest,
    /// Configuration and keys.
    pub files: Vec<String>,
    pub registry_bytes: u64,
    pub evidence_sessions: u64,
    pub evidence_bytes: u64,
}

impl BackupSummary {
    pub(super) fn new(node: Fingerprint, recovery_key: Fingerprint, manifest: Manifest) -> Self {
        Self {
            fingerprint: node,
            recovery_key,
            manifest,
            files: Vec::new(),
            registry_bytes: 0,
            evidence_sessions: 0,
            evidence_bytes: 0,
        }
    }

    pub(super) fn count(&mut self, entry: &Entry) {
        match entry.kind {
            Kind::Text => self.files.push(entry.name.clone()),
            Kind::Registry => self.registry_bytes = entry.len,
            Kind::Evidence => {
                self.evidence_sessions += 1;
                self.evidence_bytes = self.evidence_bytes.saturating_add(entry.len);
            }
        }
    }
}

type Texts = Vec<(PathBuf, Zeroizing<String>)>;

/// A copy of the node's state, ready to be written. It holds no lock, so writing may be slow.
pub struct Snapshot {
    node: Node,
    recipient: RecoveryPublicKey,
    identity: Identity,
    manifest: Manifest,
    texts: Texts,
    registry: File,
}

pub fn recovery_key(node: &Node) -> Result<Option<RecoveryKeyInfo>> {
    Ok(load_recovery_key(&node.folder)?.as_ref().map(Into::into))
}

/// Later backups are sealed to this key. Earlier ones still need the key of their time.
///
/// The holder of this key can read the node's private keys from a backup, so only the local command
/// line may set it.
pub fn set_recovery_key(node: &mut Node, pem: &str) -> Result<RecoveryKeyInfo> {
    let audited = AuditedAction::admin("backup.set-key", "");
    let (path, is_allowed) = (node.folder.recovery_key(), node.actor.is_local());
    node.change(audited, |_, audited| {
        ensure!(
            is_allowed,
            Refusal::new(
                RefusalKind::Forbidden,
                "a node takes its recovery key only from its own command line"
            )
            .hint("run `amphikey backup set-key FILE.pub` there")
        );
        let key = RecoveryPublicKey::from_pem(pem)
            .map_err(|error| Refusal::invalid(format!("cannot use that recovery key: {error}")))?;
        audited.detail = format!("recovery key {}", key.fingerprint());
        write_atomically(&path, &key.to_pem())?;
        Ok((&key).into())
    })
}

/// Takes a snapshot. It is audited before anything is written, since even a partial backup holds
/// the keys. The state folder's disk needs room for a copy of the registry.
pub fn create(node: &mut Node, options: BackupOptions) -> Result<Snapshot> {
    let audited = AuditedAction::new(UserRole::Backup, "backup.create", "");
    node.perform(audited, |node, audited| {
        let Some(recipient) = load_recovery_key(&node.folder)? else {
            bail!(
                Refusal::conflict("this node has no recovery key to seal a backup to").hint(
                    "run `amphikey backup keygen FILE` on another machine, and `amphikey backup set-key FILE.pub` here"
                )
            );
        };
        audited.detail = format!("sealed to the recovery key {}", recipient.fingerprint());
        take_snapshot(node, recipient, options)
    })
}

fn take_snapshot(
    node: &mut Node,
    recipient: RecoveryPublicKey,
    options: BackupOptions,
) -> Result<Snapshot> {
    let vault_key = node.folder.vault_key()?;
    let manifest = Manifest {
        made_at: now(),
        release: env!("CARGO_PKG_VERSION").into(),
        role: match node.config.role {
            Role::Hub(_) => NodeRole::Hub,
            Role::Field(_) => NodeRole::Field,
        },
        ap_title: node.config.ap_title.to_string(),
        includes_evidence: options.evidence,
        keys_were_encrypted: vault_key.is_some(),
    };
    let (stored, registry) = copy_state(node)?;
    let texts = stored
        .into_iter()
        .map(|(path, text)| unseal(&path, text, vault_key.as_ref()).map(|text| (path, text)))
        .collect::<Result<Texts>>()?;
    let own = node.folder.identity();
    let identity = texts.iter().find(|(path, _)| *path == own);
    let identity = Identity::from_pem(identity.map_or("", |(_, text)| text))
        .with_context(cannot("use", &own))?;
    Ok(Snapshot {
        node: Node::acting_for(node.actor.clone(), node.folder.clone(), node.config.clone()),
        recipient,
        identity,
        manifest,
        texts,
        registry,
    })
}

/// A consistent copy of the text files and the registry. The registry's copy is an unlinked file.
fn copy_state(node: &mut Node) -> Result<(Texts, File)> {
    node.folder.remove_abandoned_snapshots()?;
    for _ in 0..ATTEMPTS {
        let before = node.folder.texts();
        let copy = tempfile::Builder::new()
            .prefix("registry-")
            .suffix(".snapshot")
            .tempfile_in(node.folder.path())
            .context("cannot copy the registry")?;
        node.registry()?.snapshot(copy.path())?;
        match (before, node.folder.texts()) {
            (Ok(before), Ok(after)) if before == after => return Ok((after, copy.into_file())),
            (Err(_), Err(error)) => return Err(error),
            _ => {}
        }
    }
    bail!(Refusal::unavailable(
        "the node's keys keep changing; try again when the rotation is over"
    ))
}

impl Snapshot {
    /// Such as `amphikey-hub-3fa91c07-20270131T020000Z.backup`.
    pub fn file_name(&self) -> String {
        format!(
            "amphikey-{}-{}-{}.backup",
            self.manifest.role,
            hex::encode(&self.identity.fingerprint().as_bytes()[..4]),
            self.manifest.made_at.strftime("%Y%m%dT%H%M%SZ")
        )
    }

    pub fn write_to(mut self, out: impl Write) -> Result<BackupSummary> {
        let (identity, manifest) = (&self.identity, &self.manifest);
        let mut writer = Writer::new(out, &self.recipient, identity, manifest)?;
        let recipient = self.recipient.fingerprint();
        let mut summary = BackupSummary::new(identity.fingerprint(), recipient, manifest.clone());
        let mut add = |kind: Kind, path: &Path, modified, len, content: &mut dyn Read| {
            let name = path.file_name().and_then(|name| name.to_str());
            let name = name
                .filter(|name| kind.allows(name))
                .with_context(|| format!("cannot back up {path:?}; rename it, or move it away"))?;
            let entry = Entry {
                kind,
                name: name.into(),
                modified,
                len,
            };
            summary.count(&entry);
            writer.add(&entry, content)
        };

        let now = manifest.made_at;
        for (path, text) in &self.texts {
            let len = text.len() as u64;
            add(Kind::Text, path, now, len, &mut text.as_bytes())?;
        }
        let (path, len) = (self.node.folder.registry(), self.registry.metadata()?.len());
        add(Kind::Registry, &path, now, len, &mut &self.registry)?;
        if manifest.includes_evidence {
            let sources = evidence_sources(&mut self.node, None)?;
            for source in &sources {
                if Kind::Evidence.allows(&source.name)
                    && let Some((len, mut content)) = open_evidence(&mut self.node, source)?
                {
                    let (path, modified) = (Path::new(&source.name), source.written.try_into()?);
                    add(Kind::Evidence, path, modified, len, &mut content)?;
                }
            }
        }
        writer.finish()?;
        Ok(summary)
    }
}

impl Folder {
    /// The configuration and key files, still encrypted. Leaves out the vault, which would tie a
    /// restore to this passphrase, and the member key, which never leaves its hub.
    fn texts(&self) -> Result<Texts> {
        let paths = self.files_ending_in(Kind::Text.extensions())?;
        paths
            .into_iter()
            .filter(|path| !path.ends_with(VAULT_FILE) && *path != self.member_key())
            .map(|path| read_text(&path).map(|text| (path, text)))
            .collect()
    }

    fn remove_abandoned_snapshots(&self) -> Result<()> {
        for path in self.files_ending_in(&["snapshot", "snapshot-journal"])? {
            let modified = path.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED)) {
                // Another backup may be doing the same.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn load_recovery_key(folder: &Folder) -> Result<Option<RecoveryPublicKey>> {
    let path = folder.recovery_key();
    let read = || read_file(&path, RecoveryPublicKey::from_pem);
    path.exists().then(read).transpose()
}
