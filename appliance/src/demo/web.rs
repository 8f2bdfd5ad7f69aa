//! The demo's web interface, and a visit to it as a browser would make.

use std::time::Duration;

use amphikey_daemon::gateway::Handle;
use amphikey_model::name::Name;
use amphikey_model::role::UserRole;
use amphikey_service::access::{logins, users};
use amphikey_service::node::Node;
use amphikey_web_ui::Server;
use anyhow::{Context, Result, ensure};
use c1222::ApTitle;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Web {
    /// Logs in as an admin, once.
    pub link: String,
    /// The path of another such link, which the check uses up.
    checkers_link: String,
    address: String,
    _server: Server,
}

impl Web {
    pub async fn start(hub: &mut Node, gateway: Handle) -> Result<Self> {
        // Nobody learns the passwords.
        let mut link_for = |name, role| {
            let name = Name::fixed(name);
            users::add(hub, &name, role, &hex::encode(rand::random::<[u8; 16]>()))?;
            anyhow::Ok(format!(
                "/login/{}",
                logins::issue_login_link(hub, &name)?.expose()
            ))
        };
        let (link, checkers_link) = (
            link_for("demo", UserRole::Admin)?,
            link_for("self-check", UserRole::Viewer)?,
        );

        let server = Server::start(gateway).await?;
        let url = server
            .url
            .clone()
            .context("the web interface is not served")?;
        Ok(Self {
            link: format!("{url}{link}"),
            checkers_link,
            address: url.trim_start_matches("http://").into(),
            _server: server,
        })
    }

    pub async fn check(&self, device: &str, adopted: &ApTitle) -> Result<()> {
        let welcome = self.get(&self.checkers_link, "").await?;
        let cookie = welcome
            .lines()
            .find_map(|line| line.strip_prefix("set-cookie: ")?.split(';').next());
        let cookie = cookie.context("the web interface refused its one-time link")?;
        for (path, expected) in [
            ("/", "Devices up"),
            ("/devices?state=up", device),
            (&format!("/meters?search={adopted}"), "adopted"),
            ("/assets/app.css", "text/css"),
        ] {
            let page = self.get(path, cookie).await?;
            ensure!(
                page.split(' ').nth(1) == Some("200") && page.contains(expected),
                "the web page {path} does not show {expected:?}"
            );
        }
        Ok(())
    }

    /// The whole response, headers and all.
    async fn get(&self, path: &str, cookie: &str) -> Result<String> {
        let exchange = async {
            let mut stream = TcpStream::connect(&self.address).await?;
            let request = format!(
                "GET {path} HTTP/1.1\r\nHost: {}\r\nCookie: {cookie}\r\nConnection: close\r\n\r\n",
                self.address
            );
            stream.write_all(request.as_bytes()).await?;
            let mut response = String::new();
            stream.read_to_string(&mut response).await.map(|_| response)
        };
        Ok(timeout(PAGE_TIMEOUT, exchange)
            .await
            .context("the web interface does not answer")??)
    }
}
