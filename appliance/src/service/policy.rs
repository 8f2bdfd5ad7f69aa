use anyhow::{Context, Result};

use super::Node;
use super::devices::require_device;
use crate::assignment::Assignment;
use crate::config::Role;
use crate::policy::Policy;

impl Node {
    /// On a hub, the text that was imported, comments and all. On a field gateway, its own part.
    pub fn export_policy(&mut self) -> Result<String> {
        if let Role::Hub(_) = self.config.role {
            let policy = self.registry()?.read(|tables| tables.policy_since(0))?;
            return Ok(policy.context("there is no policy; import one")?.1);
        }

        #[derive(serde::Serialize)]
        struct File {
            version: u32,
            rule: Vec<crate::policy::Rule>,
        }
        let stored = self
            .stored_assignment()?
            .context("the hub has not sent a policy yet; see `amphikey status`")?;
        Ok(toml::to_string(&File {
            version: 1,
            rule: Assignment::parse(&stored)?.rules,
        })?)
    }

    /// Puts a policy in force, and returns warnings about it.
    pub fn import_policy(&mut self, text: &str) -> Result<Vec<String>> {
        let policy = Policy::parse(text, &self.hub()?.base_oid)?;
        self.registry()?.write(|tables| {
            policy
                .named_devices()
                .try_for_each(|name| require_device(tables, name))?;
            tables.insert_policy(text)
        })?;
        let listeners: Vec<_> = self
            .config
            .lan
            .iter()
            .map(|listener| listener.name.clone())
            .collect();
        Ok(policy.warnings(&listeners))
    }
}
