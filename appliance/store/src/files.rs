//! Reading users' text files, and writing files atomically.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::{NamedTempFile, TempPath};
use zeroize::Zeroizing;

use crate::privilege::with_access_to;

/// No key, policy or configuration is longer.
pub const MAX_TEXT_LEN: u64 = 1 << 20;

pub const OWNER_ONLY: u32 = 0o600;

/// Opens a file to read. Under `sudo`, one named on the command line is opened with root's rights.
pub fn open(path: &Path) -> io::Result<File> {
    with_access_to(path, || File::open(path))
}

/// Reads UTF-8, UTF-16 or Windows-1252, and ends every line with a line feed.
/// The path `-` is standard input.
pub fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    // Large enough for any key, so that growing leaves no copy of one behind.
    let mut bytes = Zeroizing::new(Vec::with_capacity(32 * 1024));
    let read = if path == Path::new("-") {
        io::stdin().take(MAX_TEXT_LEN + 1).read_to_end(&mut bytes)
    } else {
        open(path).and_then(|file| file.take(MAX_TEXT_LEN + 1).read_to_end(&mut bytes))
    };
    read.with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > MAX_TEXT_LEN {
        bail!("{} is larger than the limit of 1 MiB", path.display());
    }
    decode(&bytes).with_context(|| format!("{} is not a text file", path.display()))
}

fn decode(bytes: &[u8]) -> Option<Zeroizing<String>> {
    let text = Zeroizing::new(amphikey_model::text::decode(bytes).into_owned());
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return None;
    }
    Some(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

/// Replaces a file in one step, and returns once the new content would survive a power cut.
pub fn write_atomically(path: &Path, content: &str) -> Result<()> {
    replace(path, |file| file.write_all(content.as_bytes()))
        .and_then(|()| File::open(path.parent().unwrap_or(Path::new(".")))?.sync_all())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Fills a private file beside `path`, fsyncs it and renames it over `path`.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let draft = path.with_extension("new");
    // A crash may have left one, with any permissions.
    let _ = fs::remove_file(&draft);
    let write = || {
        let mut file = create_private(&draft)?;
        fill(&mut file)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Creates a file that only its owner can read. It fails if the file exists.
pub(crate) fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(OWNER_ONLY);
    options.open(path)
}

/// A file that a command was asked to write. It appears whole or not at all, and only the caller
/// can read it.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    file: File,
    /// The temporary file, until it is renamed into place.
    draft: Option<TempPath>,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let create = || NamedTempFile::new_in(folder.unwrap_or(Path::new(".")));
        let (file, draft) = with_access_to(path, create)?.into_parts();
        Ok(Self {
            path: path.into(),
            file,
            draft: Some(draft),
        })
    }

    /// Puts the file in place, over any that is there.
    pub fn finish(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        with_access_to(&self.path, || {
            let persist = |draft: TempPath| draft.persist(&self.path).map_err(io::Error::from);
            self.draft.take().map_or(Ok(()), persist)
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Some(draft) = self.draft.take() {
            let _ = with_access_to(&self.path, || draft.close());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_windows_saved_it() {
        let text = "é = 1\r\nb = 2\r\n";
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(unit)
                .collect()
        };
        for bytes in [
            text.into(),
            format!("\u{feff}{text}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            b"\xe9 = 1\rb = 2\r".to_vec(),
        ] {
            assert_eq!(*decode(&bytes).unwrap(), "é = 1\nb = 2\n");
        }
        assert_eq!(decode(b"\x30\x82\x00\x01"), None);
    }
}
