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
