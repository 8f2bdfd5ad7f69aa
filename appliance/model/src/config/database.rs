//! Switching a hub's file from one database to the other.

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, value};

use super::template::DATABASE_COMMENT;
use crate::config::database_url::DatabaseUrl;

/// The keys that apply only with a shared database.
const SHARED_ONLY: [&str; 3] = ["database", "cluster", "cluster_url"];

/// The same text, comments included, for a hub with that database or else with SQLite.
pub fn with_database(text: &str, url: Option<&DatabaseUrl>) -> Result<String> {
    let mut file: DocumentMut = text.parse().ok().context("amphikey.toml is not TOML")?;
    let is_section = file.get("hub").is_some_and(|hub| hub.is_table());
    let hub = file.get_mut("hub").and_then(|hub| hub.as_table_like_mut());
    let hub = hub.context("amphikey.toml has no [hub] section")?;
    match url {
        Some(url) => {
            hub.insert("database", value(url.to_string()));
            if let Some(mut key) = hub.key_mut("database").filter(|_| is_section) {
                key.leaf_decor_mut().set_prefix(DATABASE_COMMENT);
            }
        }
        None => SHARED_ONLY
            .into_iter()
            .for_each(|key| drop(hub.remove(key))),
    }
    Ok(file.to_string())
}
