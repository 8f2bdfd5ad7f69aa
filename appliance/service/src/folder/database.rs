//! A hub whose registry is in PostgreSQL.

use std::fs;
use std::sync::Arc;

use amphikey_model::config;
use amphikey_model::config::Role;
use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_store::files::{read_text, write_atomically};
use amphikey_store::registry::{Postgres, Registry};
use anyhow::Result;

use super::Folder;

impl Folder {
    pub(crate) fn open_registry(&self, role: &Role) -> Result<Registry> {
        match role.database() {
            Some(url) => Ok(Registry::open_in(self.database(url))),
            None => Registry::open(&self.registry()),
        }
    }

    /// Makes the schema if there is none. It writes nothing to the folder.
    pub(crate) fn create_registry_in(
        &self,
        url: &DatabaseUrl,
        password: Option<Password>,
    ) -> Result<Registry> {
        let password =
            password.map_or_else(|| self.database_password(), |given| Ok(Some(given)))?;
        Registry::create_in(Postgres::new(url.clone(), move || Ok(password.clone())))
    }

    /// The connection pool. A process stays with the first URL that it uses.
    pub(crate) fn database(&self, url: &DatabaseUrl) -> Postgres {
        let connect = || {
            // Leave out the pool, or it would hold a reference to itself.
            let folder = Self {
                shared: Arc::default(),
                ..self.clone()
            };
            Postgres::new(url.clone(), move || folder.database_password())
        };
        self.shared.database.get_or_init(connect).clone()
    }

    /// Switches a restored configuration to SQLite, which is how a backup holds the registry.
    pub(crate) fn leave_database(&self) -> Result<()> {
        if self.load_config()?.role.database().is_some() {
            let text = config::with_database(&read_text(&self.config())?, None)?;
            write_atomically(&self.config(), &text)?;
            // There is none if the database asked for no password.
            let _ = fs::remove_file(self.database_secret());
        }
        Ok(())
    }

    pub(crate) fn database_password(&self) -> Result<Option<Password>> {
        let path = self.database_secret();
        if !path.exists() {
            return Ok(None);
        }
        let text = self.read_secret(&path)?;
        Ok(Some(text.trim_end_matches('\n').to_owned().into()))
    }

    /// Stores a configuration with the password of the database that it names, or neither.
    pub(crate) fn write_config(&self, text: &str, password: Option<&Password>) -> Result<()> {
        let Some(password) = password else {
            return write_atomically(&self.config(), text);
        };
        self.write_secret(&self.database_secret(), password)?;
        write_atomically(&self.config(), text).inspect_err(|_| {
            let _ = fs::remove_file(self.database_secret());
        })
    }
}
