//! The files that the service leaves for root. Its user may have put anything in their place.

use std::fs::File;
use std::io::{self, Read, Take};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, fstat, open, openat, unlinkat};

/// Opens `STATE/FOLDER/FILE` to read at most `limit` bytes, if it is a plain file of the folder's
/// owner. Only `STATE`, which is in a folder of root's, may be a link.
pub fn read(path: &Path, limit: u64) -> io::Result<Take<File>> {
    let (folder, name) = open_folder(path)?;
    // A pipe would block.
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(openat(&folder, name, flags, Mode::empty())?);
    let found = file.metadata()?;
    if !found.is_file() || found.uid() != fstat(&folder)?.st_uid {
        return Err(io::Error::other("it is not a plain file of the service"));
    }
    Ok(file.take(limit))
}

/// A file that is missing counts as removed.
pub fn remove(path: &Path) -> io::Result<()> {
    let remove = || {
        let (folder, name) = open_folder(path)?;
        unlinkat(&folder, name, AtFlags::empty())?;
        File::from(folder).sync_all()
    };
    match remove() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

fn open_folder(path: &Path) -> io::Result<(OwnedFd, &Path)> {
    let folder = path.parent().zip(path.file_name());
    let (folder, name) = folder.ok_or(io::ErrorKind::InvalidInput)?;
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok((open(folder, flags, Mode::empty())?, name.as_ref()))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use rustix::fs::{CWD, FileType, mknodat};

    use super::*;

    #[test]
    fn no_link_is_followed_and_no_pipe_is_read() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |name| scratch.path().join(name);
        fs::create_dir(at("real")).unwrap();
        fs::write(at("real/file"), "content").unwrap();
        symlink("real", at("linked")).unwrap();
        symlink("file", at("real/link")).unwrap();
        mknodat(CWD, at("real/pipe"), FileType::Fifo, Mode::RUSR, 0).unwrap();

        for name in ["linked/file", "real/link", "real/pipe"] {
            assert!(read(&at(name), 100).is_err(), "{name}");
        }
        assert!(remove(&at("linked/file")).is_err());
        remove(&at("real/link")).unwrap();
        let text = io::read_to_string(read(&at("real/file"), 4).unwrap());
        assert_eq!(text.unwrap(), "cont");
    }
}
