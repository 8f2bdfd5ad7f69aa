//! A field gateway's proof of the keys that it has had, for a hub that has lost its rotations.

use std::path::PathBuf;

use amphikey::Fingerprint;
use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Folder, Node};
use crate::enrolment::{Handover, MAX_FORMER};
use crate::files::{parse_toml, read_text, write_atomically};

#[derive(Deserialize)]
struct File {
    handovers: Vec<String>,
}

impl Node {
    /// Those that have led to `current`, the newest first. A damaged file counts as empty.
    pub(super) fn handovers(&self, current: &Fingerprint) -> Vec<Handover> {
        let path = self.folder.handovers();
        let read = || -> Result<Vec<Handover>> {
            let File { handovers } = parse_toml(&read_text(&path)?)?;
            let parse = |text| Handover::parse(&hex::decode(text)?).context("a line is cut");
            handovers.into_iter().map(parse).collect()
        };
        let found = path.exists().then(read).transpose().inspect_err(|error| {
            tracing::warn!("cannot use {}: {error:#}", path.display());
        });
        let mut handovers = found.ok().flatten().unwrap_or_default();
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
        let line = |it: Handover| format!("    \"{}\",\n", hex::encode(it.to_bytes()));
        let text = format!(
            "# How this gateway's keys followed each other.\nversion = 1\nhandovers = [\n{}]\n",
            all.take(MAX_FORMER).map(line).collect::<String>()
        );
        write_atomically(&self.folder.handovers(), &text)
    }
}

impl Folder {
    fn handovers(&self) -> PathBuf {
        self.path().join("handovers.toml")
    }
}
