//! A copy of the whole registry as it was at one moment.

use std::path::Path;

use anyhow::{Context, Result};

use super::Registry;

impl Registry {
    /// Fills the empty file at `path`. This is one long read, so no writer waits for it, and the
    /// copy has none of the deleted rows that the original's free pages may still hold.
    pub fn snapshot(&mut self, path: &Path) -> Result<()> {
        // SQLite would take a relative name that starts with "file:" for a URI.
        let path = std::path::absolute(path)?;
        self.0
            .execute(
                "VACUUM INTO CAST(? AS TEXT)",
                [path.as_os_str().as_encoded_bytes()],
            )
            .context("cannot copy the registry")?;
        Ok(())
    }
}
