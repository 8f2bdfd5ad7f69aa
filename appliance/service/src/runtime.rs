//! What a running gateway loads and stores. None of it is called on the forwarding thread.

use amphikey_store::registry::Registry;
use anyhow::Result;

use super::Node;

impl Node {
    pub fn stored_assignment(&mut self) -> Result<Option<Vec<u8>>> {
        self.registry()?.read(|tables| tables.assignment())
    }

    pub fn store_assignment(&mut self, encoded: &[u8]) -> Result<()> {
        self.registry()?
            .write(|tables| tables.store_assignment(encoded))
    }

    /// Runs `load`, on a scratch copy of the registry if a full or read-only disk keeps SQLite from
    /// opening the original. A gateway must come up after a power cut even then.
    pub fn load_despite_disk<T>(
        &mut self,
        mut load: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.config.role.database().is_some() {
            return load(self);
        }
        load(self).or_else(|error| {
            let copied = tempfile::tempdir()
                .map_err(anyhow::Error::from)
                .and_then(|scratch| {
                    self.registry = Some(Registry::open_copy(
                        &self.folder.registry(),
                        scratch.path(),
                    )?);
                    load(self)
                });
            self.registry = None;
            copied.map_err(|_| error)
        })
    }

    /// Why nothing could be stored now, if that is so.
    pub fn disk_trouble(&self) -> Option<&'static str> {
        const LOW: u64 = 1 << 20;
        let disk = rustix::fs::statvfs(self.folder.path()).ok()?;
        if disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY) {
            Some("the state folder's disk is read-only")
        } else if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LOW {
            Some("the state folder's disk is full")
        } else {
            None
        }
    }
}
