//! The REST API and the web pages, on a thread of their own so that neither can delay forwarding.

mod connection;
mod eviction;
mod guard;
mod listener;
mod tls;

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::time::Duration;

use amphikey_daemon::gateway::Handle;
use amphikey_net::socket::ACCEPT_PAUSE;
use amphikey_service::access::{Bearer, logins};
use amphikey_service::node::{Actor, Node};
use anyhow::{Context, Result};
use axum::{Router, middleware};
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use self::connection::Connections;
use self::listener::Listener;
pub use self::tls::check_certificate;
use crate::app::{App, activity};
use crate::{api, pages};

/// How often a port that could not be opened is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// Serves the web interface until it is dropped, and follows reloads of `[web]`.
#[derive(Debug)]
pub struct Server {
    /// The URL at startup, if the port could be opened.
    pub url: Option<String>,
    _stop: oneshot::Sender<()>,
}

impl Server {
    /// A port that cannot be opened is reported and tried again. It must not stop a gateway.
    pub async fn start(gateway: Handle) -> Result<Self> {
        gateway.check_reloads_with(check_certificate);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_name("web")
            .build()?;
        let ((stop, stopped), (url_sender, url)) = (oneshot::channel(), oneshot::channel());
        std::thread::Builder::new()
            .name("web".into())
            .spawn(move || {
                runtime.block_on(async {
                    tokio::select! {
                        () = serve(App::new(gateway), url_sender) => {}
                        _ = stopped => {}
                    }
                });
                runtime.shutdown_background();
            })?;
        Ok(Self {
            url: url.await.context("the web server panicked")?,
            _stop: stop,
        })
    }
}

/// The one-time link at which the first admin sets their password.
pub fn setup_url(web_url: &str, secret: &Bearer) -> String {
    format!("{web_url}/setup/{}", secret.expose())
}

/// The link makes its holder the admin, so it goes to a person at a terminal and never into a log.
async fn offer_setup(app: App, web_url: String) {
    let offer = move |node: &mut Node| {
        let mut terminal = io::stdout();
        if terminal.is_terminal() {
            if let Some(secret) = logins::issue_setup_link(node)? {
                let link = setup_url(&web_url, &secret);
                writeln!(
                    terminal,
                    "To create the first admin, open this one-time link within an hour: {link}"
                )?;
            }
        } else if !logins::has_admin(node)? {
            tracing::info!(
                "there is no admin yet; `amphikey user link` prints a link that creates one"
            );
        }
        Ok(())
    };
    if let Err(error) = app.caller(Actor::node()).run(offer).await {
        tracing::warn!("cannot make the link that creates the first admin: {error:#}");
    }
}

async fn serve(app: App, url_sender: oneshot::Sender<Option<String>>) {
    tokio::spawn(activity::sample(app.clone()));
    let router = Router::new()
        .merge(api::router(&app))
        .merge(pages::router())
        .layer(middleware::from_fn(guard::guard))
        .with_state(app.clone());
    let (mut configs, mut connections) = (app.gateway.config(), Connections::new(router));
    let (mut listener, mut problem, mut url_sender) = (None::<Listener>, None, Some(url_sender));

    loop {
        let web = configs.borrow_and_update().web.clone();
        let failure = Listener::reconfigure(&mut listener, web, app.gateway.folder()).err();
        let failure = failure.map(|error| format!("{error:#}"));
        if let Some(failure) = failure.as_ref().filter(|_| failure != problem) {
            tracing::error!("the web interface is not served as configured: {failure}");
        }
        problem = failure;
        let url = listener.as_ref().map(|listener| listener.url.clone());
        app.gateway
            .set_web(problem.clone().map(Err).or(url.clone().map(Ok)));
        if let Some(url_sender) = url_sender.take() {
            if let Some(url) = &url {
                tokio::spawn(offer_setup(app.clone(), url.clone()));
            }
            let _ = url_sender.send(url);
        }
        connections.close_disallowed(listener.as_ref());

        let mut retry = std::pin::pin!(tokio::time::sleep(RETRY_INTERVAL));
        loop {
            tokio::select! {
                _ = configs.changed() => break,
                () = &mut retry, if problem.is_some() => break,
                Some((listener, accepted)) = accept(listener.as_ref()) => {
                    match accepted {
                        Ok((stream, from)) => connections.admit(listener, stream, from.ip()),
                        Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                    }
                }
            }
        }
    }
}

async fn accept(
    listener: Option<&Listener>,
) -> Option<(&Listener, io::Result<(TcpStream, SocketAddr)>)> {
    Some((listener?, listener?.socket.accept().await))
}
