//! The `outbox` folder: one private file for each page, named by its number.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use amphikey_model::status::OUTBOX_MAGIC;

use crate::files::replace;

/// Nothing past this in a file can be a record of ours.
const MAX_PAGE_LEN: u64 = 32 << 20;

/// Whether a page is in this release's format, by its first record.
pub fn is_readable_page(path: &Path) -> bool {
    let mut start = [0; OUTBOX_MAGIC.len()];
    let read = File::open(path).and_then(|mut page| page.read_exact(&mut start));
    read.is_ok() && start == *OUTBOX_MAGIC
}

#[derive(Debug)]
pub struct OutboxFolder(pub PathBuf);

impl OutboxFolder {
    /// Each page with its number. One that cannot be read to its end is cut short.
    pub fn read(&self) -> io::Result<Vec<(u64, Vec<u8>)>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut pages = Vec::new();
        for path in entries.flatten().map(|entry| entry.path()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Ok(number) = name.parse() {
                let mut bytes = Vec::new();
                let read = |file: File| file.take(MAX_PAGE_LEN).read_to_end(&mut bytes);
                match File::open(&path).and_then(read) {
                    // That is no damage, and the page must not be replaced.
                    Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                        return Err(error);
                    }
                    _ => pages.push((number, bytes)),
                }
            } else if name.ends_with(".new") {
                // A crash has left it, and nothing would erase it later.
                let _ = fs::remove_file(&path);
            }
        }
        Ok(pages)
    }

    /// Replaces each page in one step, or deletes it if it is empty. It goes on after an error,
    /// since a deletion frees a full disk.
    pub fn write<'a>(&self, pages: impl Iterator<Item = (u64, &'a [u8])>) -> io::Result<()> {
        if !self.0.is_dir() {
            DirBuilder::new().mode(0o700).create(&self.0)?;
            File::open(self.0.join(".."))?.sync_all()?;
        }
        let mut outcome = Ok(());
        for (number, bytes) in pages {
            let path = self.0.join(number.to_string());
            outcome = outcome.and(match bytes {
                [] if !path.exists() => Ok(()),
                [] => fs::remove_file(path),
                _ => replace(&path, |file| file.write_all(bytes)),
            });
        }
        outcome.and(File::open(&self.0)?.sync_all())
    }
}
