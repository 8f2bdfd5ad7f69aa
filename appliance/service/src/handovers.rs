//! A field gateway's proof of the keys that it has had, for a hub that has lost its rotations.

use std::path::PathBuf;

use amphikey::Fingerprint;
use amphikey_model::enrolment::{Handover, MAX_FORMER};
use anyhow::Result;

use super::{Folder, Node, hex_list};

const LIST: &str = "handovers";

impl Node {
    /// Those that have led to `current`, the newest first. A damaged file counts as empty.
    pub(super) fn handovers(&self, current: &Fingerprint) -> Vec<Handover> {
        let mut handovers = hex_list::read(&self.folder.handovers(), LIST, Handover::parse);
        // That of a rotation which a crash has cut short.
        handovers.retain(|handover| handover.key != *current);
        handovers
    }

    /// It takes the link key of `old`, and so comes before that is dropped.
    pub(super) fn note_handover(&self, old: Fingerprint, new: &Fingerprint) -> Result<()> {
        let Ok(Some(link_key)) = self.link_key() else {
            return Ok(());
        };
        let all = [Handover::new(old, &link_key, new)]
            .into_iter()
            .chain(self.handovers(&old));
        let comment = "How this gateway's keys followed each other.";
        let items = all.take(MAX_FORMER).map(Handover::to_bytes);
        hex_list::write(&self.folder.handovers(), comment, LIST, items)
    }
}

impl Folder {
    fn handovers(&self) -> PathBuf {
        self.path().join("handovers.toml")
    }
}
