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
use crate::node::Actor;

const ENDING: &str = ".revoked";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Barred {
    Key(Fingerprint),
    /// By its digest.
    ApiToken([u8; 32]),
}

/// Tells a running node to refuse these keys and tokens. The actor goes into the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bar {
    #[serde(with = "as_text::List")]
    pub barred: Vec<Barred>,
    pub actor: String,
    pub origin: String,
}

/// What this process knows to be revoked. Revocations are final, so the set only grows.
#[derive(Debug, Default)]
pub(super) struct Revocations(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    all: HashSet<Barred>,
    /// Those that this process has not seen in the registry yet.
    unstored: HashMap<Barred, (Actor, Instant)>,
}

impl Bar {
    pub fn keys(&self) -> Vec<Fingerprint> {
        self.barred.iter().filter_map(Barred::key).collect()
    }
}

impl Barred {
    fn key(&self) -> Option<Fingerprint> {
        match self {
            Self::Key(key) => Some(*key),
            Self::ApiToken(_) => None,
        }
    }
}

impl Folder {
    /// Puts a revocation in force in this process.
    pub fn bar(&self, bar: &Bar) {
        let actor = Actor {
            name: bar.actor.clone(),
            origin: bar.origin.clone(),
            ..Actor::node()
        };
        let mut known = self.revocations();
        for barred in &bar.barred {
            if known.all.insert(*barred) {
                let entry = (actor.clone(), Instant::now());
                known.unstored.insert(*barred, entry);
            }
        }
    }

    /// Loads new notes from the folder, and returns all keys that are revoked.
    pub fn read_bars(&self) -> Result<Vec<Fingerprint>> {
        let cannot_read = cannot("read", self.path());
        // Look at names only: a key file may be a symlink to a disk that hangs.
        for entry in fs::read_dir(self.path()).with_context(cannot_read)? {
            let name = entry.with_context(cannot_read)?.file_name();
            let named = name.to_str().and_then(|name| name.strip_suffix(ENDING));
            let barred = named.and_then(|text| text.parse().ok());
            let Some(barred) = barred.filter(|barred| !self.revocations().all.contains(barred))
            else {
                continue;
            };
            let (text, node) = (fs::read_to_string(self.note(&barred)), Actor::node());
            let text = text.unwrap_or_default();
            let (actor, origin) = text.split_once('\n').unwrap_or((&node.name, &node.origin));
            self.bar(&Bar {
                barred: vec![barred],
                actor: actor.into(),
                origin: origin.into(),
            });
        }
        Ok(self.revoked_keys())
    }

    pub(crate) fn revoked_keys(&self) -> Vec<Fingerprint> {
        self.revocations()
            .all
            .iter()
            .filter_map(Barred::key)
            .collect()
    }

    pub(crate) fn is_revoked(&self, barred: &Barred) -> bool {
        let is_known = self.revocations().all.contains(barred);
        is_known || self.note(barred).exists()
    }

    /// The revocations that have been unstored for at least `age`, each with who ordered it.
    pub(crate) fn unstored_revocations(&self, age: Duration) -> Vec<(Barred, Actor)> {
        let known = self.revocations();
        let due = (known.unstored.iter()).filter(|(_, (_, since))| since.elapsed() >= age);
        due.map(|(barred, (actor, _))| (*barred, actor.clone()))
            .collect()
    }

    /// Writes a note for each, and fsyncs the folder.
    pub(crate) fn write_revocation_notes(&self, revocations: &[(Barred, Actor)]) -> Result<()> {
        let write = || {
            for (barred, actor) in revocations {
                match create_private(&self.note(barred)) {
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
    pub(crate) fn mark_stored(&self, barred: &Barred) {
        self.revocations().unstored.remove(barred);
        // Usually there is no note.
        let _ = fs::remove_file(self.note(barred));
    }

    fn note(&self, barred: &Barred) -> PathBuf {
        self.path().join(format!("{barred}{ENDING}"))
    }

    fn revocations(&self) -> MutexGuard<'_, Known> {
        let Revocations(known) = &self.shared.revocations;
        known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Barred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, "key-{key}"),
            Self::ApiToken(digest) => write!(f, "token-{}", hex::encode(digest)),
        }
    }
}

impl FromStr for Barred {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.split_once('-') {
            Some(("key", key)) => Self::Key(key.parse()?),
            Some(("token", digest)) => Self::ApiToken(hex::FromHex::from_hex(digest)?),
            _ => bail!("expected `key-` or `token-`"),
        })
    }
}
