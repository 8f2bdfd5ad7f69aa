//! The files that are named on the command line.

use std::io::{self, Read, Write};
use std::path::Path;

use amphikey_store::files::{Output, open};
use anyhow::{Context, Result};

/// Opens a file, or standard input for `-`.
pub fn open_input(path: &Path) -> Result<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    let file = open(path).with_context(|| format!("cannot open {}", path.display()))?;
    Ok(Box::new(file))
}

/// Creates a private file, which appears only if `fill` succeeds.
pub fn write_file<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let cannot_write = || format!("cannot write {}", path.display());
    let mut file = Output::create(path).with_context(cannot_write)?;
    let filled = fill(&mut file)?;
    file.finish().with_context(cannot_write)?;
    Ok(filled)
}

/// Reads text in any usual encoding. Of a file with more than `limit` bytes of text, it reads only
/// enough for the caller to see that.
pub fn read_typed_text(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = open_input(path)?
        .take(4 * limit as u64)
        .read_to_end(&mut bytes);
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(amphikey_model::text::decode(&bytes).into_owned())
}
