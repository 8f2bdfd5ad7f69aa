//! The link keys that a field gateway has given up. One may have leaked, and a hub that is cut off
//! from its database still delivers it.

use std::path::PathBuf;

use amphikey::{Epoch, LinkKey};
use anyhow::Result;
use hex::FromHex;
use serde::Deserialize;

use super::{Folder, Node};
use crate::files::{parse_toml, read_text, write_atomically};

const REMEMBERED: usize = 8;

#[derive(Deserialize)]
struct Replaced {
    epochs: Vec<String>,
}

impl Node {
    /// The latest first, and less that of the `stored` key, which may have come back. A damaged file
    /// counts as empty.
    pub(super) fn replaced_epochs(&self, stored: Option<&LinkKey>) -> Vec<Epoch> {
        let path = self.folder.replaced_link_keys();
        let read = || -> Result<Vec<Epoch>> {
            let Replaced { epochs } = parse_toml(&read_text(&path)?)?;
            let parse = |text| Ok(<[u8; 16]>::from_hex(text)?.into());
            epochs.into_iter().map(parse).collect()
        };
        let found = path.exists().then(read).transpose().inspect_err(|error| {
            tracing::warn!("cannot use {}: {error:#}", path.display());
        });
        let mut epochs = found.ok().flatten().unwrap_or_default();
        epochs.retain(|epoch| Some(*epoch) != stored.map(LinkKey::epoch));
        epochs
    }

    /// Stores another link key, or none. The old one is noted first, so that no crash forgets it.
    pub(super) fn replace_link_key(&self, new: Option<&LinkKey>) -> Result<()> {
        let folder = &self.folder;
        if let Ok(Some(old)) = self.link_key() {
            let epochs = [old.epoch()]
                .into_iter()
                .chain(self.replaced_epochs(Some(&old)));
            let line = |epoch: Epoch| format!("    \"{}\",\n", hex::encode(epoch.as_bytes()));
            let text = format!(
                "# Link keys that this gateway has replaced.\nversion = 1\nepochs = [\n{}]\n",
                epochs.take(REMEMBERED).map(line).collect::<String>()
            );
            write_atomically(&folder.replaced_link_keys(), &text)?;
        }
        match new {
            Some(key) => folder.write_secret(&folder.link_key(), &key.to_pem()),
            None => folder.destroy(&folder.link_key()),
        }
    }
}

impl Folder {
    fn replaced_link_keys(&self) -> PathBuf {
        self.path().join("replaced-link-keys.toml")
    }
}
