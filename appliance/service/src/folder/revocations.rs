//! What a node refuses on a revocation's order alone, before the registry has stored that.
//!
//! A bar is in the running node's memory, which needs no disk. If the registry cannot take the
//! revocation at once, it is also a note in the state folder. A note's name says what is barred, so
//! an empty one will do, and a full disk has room for that.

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

/// An order to refuse these from now on. Who gave it goes into the audit log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bar {
    #[serde(with = "as_text::List")]
    pub barred: Vec<Barred>,
    pub actor: String,
    pub origin: String,
}

/// A revocation is final, so nothing is ever taken out.
#[derive(Debug, Default)]
pub(super) struct Bars(Mutex<Known>);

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
    /// For this process.
    pub fn bar(&self, bar: &Bar) {
        let actor = Actor {
            name: bar.actor.clone(),
            origin: bar.origin.clone(),
            ..Actor::node()
        };
        let mut known = self.bars();
        for barred in &bar.barred {
            if known.all.insert(*barred) {
                let entry = (actor.clone(), Instant::now());
                known.unstored.insert(*barred, entry);
            }
        }
    }

    /// Takes up the notes that are new to this process, and returns all keys that are barred.
    pub fn read_bars(&self) -> Result<Vec<Fingerprint>> {
        let cannot_read = cannot("read", self.path());
        // By names alone, since a key file may be a link to a disk that hangs.
        for entry in fs::read_dir(self.path()).with_context(cannot_read)? {
            let name = entry.with_context(cannot_read)?.file_name();
            let named = name.to_str().and_then(|name| name.strip_suffix(ENDING));
            let barred = named.and_then(|text| text.parse().ok());
            let Some(barred) = barred.filter(|barred| !self.bars().all.contains(barred)) else {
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
        Ok(self.barred_keys())
    }

    pub(crate) fn barred_keys(&self) -> Vec<Fingerprint> {
        self.bars().all.iter().filter_map(Barred::key).collect()
    }

    pub(crate) fn is_barred(&self, barred: &Barred) -> bool {
        let is_known = self.bars().all.contains(barred);
        is_known || self.note(barred).exists()
    }

    /// Those that have waited this long to be stored, each with who has ordered it.
    pub(crate) fn unstored_bars(&self, age: Duration) -> Vec<(Barred, Actor)> {
        let known = self.bars();
        let due = (known.unstored.iter()).filter(|(_, (_, since))| since.elapsed() >= age);
        due.map(|(barred, (actor, _))| (*barred, actor.clone()))
            .collect()
    }

    /// Returns once the notes would survive a power cut.
    pub(crate) fn write_bars(&self, bars: &[(Barred, Actor)]) -> Result<()> {
        let write = || {
            for (barred, actor) in bars {
                match create_private(&self.note(barred)) {
                    // Without room for this, the audit log may not learn who it was.
                    Ok(mut note) => drop(write!(note, "{}\n{}", actor.name, actor.origin)),
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    Err(error) => return Err(error),
                }
            }
            self.sync()
        };
        write().with_context(cannot("write to", self.path()))
    }

    /// For one that the registry has now.
    pub(crate) fn settle_bar(&self, barred: &Barred) {
        self.bars().unstored.remove(barred);
        // Most never had a note.
        let _ = fs::remove_file(self.note(barred));
    }

    fn note(&self, barred: &Barred) -> PathBuf {
        self.path().join(format!("{barred}{ENDING}"))
    }

    fn bars(&self) -> MutexGuard<'_, Known> {
        let Bars(known) = &self.shared.bars;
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
            _ => bail!("only a key or a token can be barred"),
        })
    }
}
