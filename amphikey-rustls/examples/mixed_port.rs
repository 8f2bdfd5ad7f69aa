//! One port for a peer and for ordinary TLS clients, and what each reaches as the peer is revoked.

use std::error::Error;
use std::sync::Arc;

use amphikey::Algorithm;
use amphikey_rustls::{Acceptor, Endpoint, Identity, Listener, MemoryPeerStore, Mode};
use axum::Router;
use axum::routing::get;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let hub = Identity::generate(Algorithm::MlDsa65, &mut rand::rng())?;
    let device = Identity::generate(Algorithm::MlDsa65, &mut rand::rng())?;
    let trusting =
        |peer: &Identity| Arc::new(MemoryPeerStore::from_iter([peer.public_key().clone()]));
    let (standard_server, standard_client) = standard_configs()?;

    let peers = trusting(&device);
    let acceptor = Acceptor::new(&Endpoint::new(hub.clone(), peers.clone()))
        .with_standard_tls(Arc::new(standard_server));
    let public = Router::new().route("/health", get(async || "up"));
    let app = Router::new()
        .route("/readings", get(async || "4217 Wh"))
        .merge(public.clone());
    let socket = TcpListener::bind("127.0.0.1:0").await?;
    let listener = Listener::new(socket, acceptor).with_standard_routes(public);
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, app).into_future());

    let client = |tls: ClientConfig| {
        let builder = reqwest::Client::builder().no_proxy();
        builder.tls_backend_preconfigured(tls).build()
    };
    let endpoint = Endpoint::new(device.clone(), trusting(&hub));
    let peer = client(endpoint.client_config(Mode::Authenticated, hub.fingerprint())?)?;
    let anyone = client(standard_client)?;
    let show = async |who: &str, client: &reqwest::Client, path: &str| match client
        .get(format!("https://{address}{path}"))
        .send()
        .await
    {
        Ok(response) => println!("{who} {path}: {}", response.status()),
        Err(_) => println!("{who} {path}: no connection"),
    };

    show("anyone", &anyone, "/health").await;
    show("anyone", &anyone, "/readings").await;
    show("peer", &peer, "/readings").await;
    peers.revoke(device.fingerprint());
    show("revoked peer", &peer, "/readings").await;
    Ok(())
}

/// Ordinary TLS under a self-signed certificate.
fn standard_configs() -> Result<(ServerConfig, ClientConfig), Box<dyn Error>> {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let mut roots = RootCertStore::empty();
    roots.add(own.cert.der().clone())?;
    let provider = Arc::new(default_provider());
    let server = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.into()], own.signing_key.into())?;
    let client = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok((server, client))
}
