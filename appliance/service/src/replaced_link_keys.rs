//! The link keys that a field gateway has given up. One may have leaked, and a hub that is cut off
//! from its database still delivers it.

use std::path::PathBuf;

use amphikey::{Epoch, LinkKey};
use anyhow::Result;

use super::{Folder, Node, hex_list};

const REMEMBERED: usize = 8;
const LIST: &str = "epochs";

impl Node {
    /// The latest first, and less that of the `stored` key, which may have come back. A damaged file
    /// counts as empty.
    pub(super) fn replaced_epochs(&self, stored: Option<&LinkKey>) -> Vec<Epoch> {
        let parse = |bytes: &[u8]| <[u8; 16]>::try_from(bytes).ok().map(Epoch::from);
        let mut epochs = hex_list::read(&self.folder.replaced_link_keys(), LIST, parse);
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
            let comment = "Link keys that this gateway has replaced.";
            let items = epochs.take(REMEMBERED).map(|epoch| *epoch.as_bytes());
            hex_list::write(&folder.replaced_link_keys(), comment, LIST, items)?;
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
