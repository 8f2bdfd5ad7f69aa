//! Revocations that are in force before the registry has stored them.
//!
//! The running node keeps them in memory. If the registry cannot store one at once, it is also
//! written as a note in the state folder. The note's file name says what is revoked, so an empty
//! file is enough, and fits on a full disk.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, fs, io};

use amphikey::Fingerprint;
use amphikey_model::as_text;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{Folder, cannot, create_private};
use crate::actor::Actor;

const ENDING: &str = ".revoked";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Revoked {
    Key(Fingerprint),
    /// By its digest.
    ApiToken([u8; 32]),
}

/// Tells a running node to refuse these keys and tokens. The actor goes into the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RevocationOrder {
    #[serde(with = "as_text::List", rename = "barred")]
    pub revoked: Vec<Revoked>,
    pub actor: String,
    pub origin: String,
}

/// What this process knows to be revoked. Revocations are final, so the set only grows.
#[derive(Debug, Default)]
pub(super) struct Revocations(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    all: HashSet<Revoked>,
    /// Those that this process has not seen in the registry yet.
    unstored: HashMap<Revoked, (Actor, Instant)>,
}

impl RevocationOrder {
    pub fn keys(&self) -> Vec<Fingerprint> {
        self.revoked.iter().filter_map(Revoked::key).collect()
    }
}

impl Revoked {
    fn key(&self) -> Option<Fingerprint> {
        match self {
            Self::Key(key) => Some(*key),
            Self::ApiToken(_) => None,
        }
    }
}

impl Folder {
    /// Puts a revocation in force in this process.
    pub fn apply_revocation(&self, order: &RevocationOrder) {
        let actor = Actor {
            name: order.actor.clone(),
            origin: order.origin.clone(),
            ..Actor::node()
        };
        let mut known = self.revocations();
        for revoked in &order.revoked {
            if known.all.insert(*revoked) {
                let entry = (actor.clone(), Instant::now());
                known.unstored.insert(*revoked, entry);
            }
        }
    }

    /// Loads new notes from the folder, and returns all keys that are revoked.
    pub fn load_revocations(&self) -> Result<Vec<Fingerprint>> {
        let cannot_read = cannot("read", self.path());
        // Look at names only: a key file may be a symlink to a disk that hangs.
        for entry in fs::read_dir(self.path()).with_context(cannot_read)? {
            let name = entry.with_context(cannot_read)?.file_name();
            let named = name.to_str().and_then(|name| name.strip_suffix(ENDING));
            let revoked = named.and_then(|text| text.parse().ok());
            let Some(revoked) = revoked.filter(|revoked| !self.revocations().all.contains(revoked))
            else {
                continue;
            };
            let (text, node) = (fs::read_to_string(self.note(&revoked)), Actor::node());
            let text = text.unwrap_or_default();
            let (actor, origin) = text.split_once('\n').unwrap_or((&node.name, &node.origin));
            self.apply_revocation(&RevocationOrder {
                revoked: vec![revoked],
                actor: actor.into(),
                origin: origin.into(),
            });
        }
        Ok(self.revoked_keys())
    }

    pub(crate) fn revoked_keys(&self) -> Vec<Fingerprint> {
        let known = self.revocations();
        known.all.iter().filter_map(Revoked::key).collect()
    }

    pub(crate) fn is_revoked(&self, revoked: &Revoked) -> bool {
        let is_known = self.revocations().all.contains(revoked);
        is_known || self.note(revoked).exists()
    }

    /// The revocations that have been unstored for at least `age`, each with who ordered it.
    pub(crate) fn unstored_revocations(&self, age: Duration) -> Vec<(Revoked, Actor)> {
        let known = self.revocations();
        let due = (known.unstored.iter()).filter(|(_, (_, since))| since.elapsed() >= age);
        due.map(|(revoked, (actor, _))| (*revoked, actor.clone()))
            .collect()
    }

    /// Writes a note for each, and fsyncs the folder.
    pub(crate) fn write_revocation_notes(&self, revocations: &[(Revoked, Actor)]) -> Result<()> {
        let write = || {
            for (revoked, actor) in revocations {
                match create_private(&self.note(revoked)) {
                    // On a full disk the note stays empty, and only the actor's name is lost.
                    Ok(mut note) => drop(write!(note, "{}\n{}", actor.name, actor.origin)),
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    Err(error) => return Err(error),
                }
            }
            self.sync()
        };
        write().with_context(cannot("write to", self.path()))
    }

    /// Call once the registry has stored the revocation.
    pub(crate) fn mark_stored(&self, revoked: &Revoked) {
        self.revocations().unstored.remove(revoked);
        // Usually there is no note.
        let _ = fs::remove_file(self.note(revoked));
    }

    fn note(&self, revoked: &Revoked) -> PathBuf {
        self.path().join(format!("{revoked}{ENDING}"))
    }

    fn revocations(&self) -> MutexGuard<'_, Known> {
        let Revocations(known) = &self.shared.revocations;
        known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Revoked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, "key-{key}"),
            Self::ApiToken(digest) => write!(f, "token-{}", hex::encode(digest)),
        }
    }
}

impl FromStr for Revoked {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once('-') {
            Some(("key", key)) => Self::Key(key.parse()?),
            Some(("token", digest)) => Self::ApiToken(hex::FromHex::from_hex(digest)?),
            _ => bail!("expected `key-` or `token-`"),
        })
    }
}
