//! A hub whose registry is in PostgreSQL.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Folder;
use crate::config::Role;
use crate::registry::{DatabaseUrl, Password, Postgres, Registry};

impl Folder {
    pub(super) fn open_registry(&self, role: &Role) -> Result<Registry> {
        match role.database() {
            Some(url) => Ok(Registry::open_in(self.database(url))),
            None => Registry::open(&self.registry()),
        }
    }

    /// Makes the registry if there is none.
    pub(super) fn create_registry(&self, role: &Role) -> Result<Registry> {
        match role.database() {
            Some(url) => Registry::create_in(self.database(url)),
            None => Registry::create(&self.registry()),
        }
    }

    /// A process keeps to the first database that it uses.
    fn database(&self, url: &DatabaseUrl) -> Postgres {
        let connect = || {
            // Without the connections, which would otherwise keep themselves alive.
            let folder = Self(self.0.clone(), Arc::clone(&self.1), Arc::default());
            Postgres::new(url.clone(), move || folder.database_password())
        };
        self.2.get_or_init(connect).clone()
    }

    pub(super) fn database_secret(&self) -> PathBuf {
        self.path().join("database.secret")
    }

    pub(super) fn database_password(&self) -> Result<Option<Password>> {
        let path = self.database_secret();
        if !path.exists() {
            return Ok(None);
        }
        let text = self.read_secret(&path)?;
        Ok(Some(text.trim_end_matches('\n').to_owned().into()))
    }

    pub(super) fn store_database_password(&self, password: Option<&Password>) -> Result<()> {
        password.map_or(Ok(()), |password| {
            self.write_secret(&self.database_secret(), password)
        })
    }
}
