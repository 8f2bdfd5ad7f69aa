//! The login for a gateway's proxy, which is a private file of its own.

use amphikey_model::config::{Config, Proxy, Role};
use anyhow::{Context, Result};

use super::{Folder, cannot};

impl Folder {
    /// Gives the configured proxy its login, for the links and the tunnels. It may ask for the
    /// passphrase.
    pub fn add_proxy_login(&self, config: &mut Config) -> Result<()> {
        let path = self.proxy_secret();
        if let Role::Field(field) = &mut config.role
            && let Some(proxy) = &mut field.proxy
            && path.try_exists().with_context(cannot("use", &path))?
        {
            let login = self.read_secret(&path)?.parse().map_err(anyhow::Error::msg);
            proxy.login = Some(login.with_context(cannot("use", &path))?);
            for own in config.tunnels.iter_mut().filter_map(|it| it.proxy.as_mut()) {
                own.clone_from(proxy);
            }
        }
        Ok(())
    }

    pub(crate) fn store_proxy_login(&self, proxy: Option<&Proxy>) -> Result<()> {
        match proxy.and_then(|proxy| proxy.login.as_ref()) {
            Some(login) => self.write_secret(&self.proxy_secret(), login.as_str()),
            None => Ok(()),
        }
    }
}
