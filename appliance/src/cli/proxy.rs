use std::path::PathBuf;

use amphikey_model::config::Proxy;
use amphikey_store::files::read_text;
use anyhow::{Context, Result};

use super::exit_with_usage_error;

#[derive(Debug, clap::Args)]
pub struct ProxyOptions {
    /// Dial through this HTTP proxy: http://HOST:PORT. HTTPS_PROXY is not read
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// A file with the proxy's USER:PASSWORD, or - for standard input
    #[arg(long, value_name = "FILE", requires = "proxy")]
    proxy_login: Option<PathBuf>,
}

impl ProxyOptions {
    pub fn reads_standard_input(&self) -> bool {
        self.proxy_login.as_ref().is_some_and(|path| path == "-")
    }

    /// Exits with a usage error for an invalid URL. Clap's own error would print a password in it.
    pub fn read(&self) -> Result<Option<Proxy>> {
        let Some(text) = &self.proxy else {
            return Ok(None);
        };
        let mut proxy: Proxy = text
            .parse()
            .unwrap_or_else(|it: String| exit_with_usage_error(it));
        if let Some(path) = &self.proxy_login {
            // Its name is left out, since the login itself may have been given in its place.
            let text = read_text(path).map_err(|error| anyhow::anyhow!("{}", error.root_cause()));
            let login = text.and_then(|text| text.parse().map_err(anyhow::Error::msg));
            proxy.login = Some(login.context("cannot use the file of --proxy-login")?);
        }
        Ok(Some(proxy))
    }
}
