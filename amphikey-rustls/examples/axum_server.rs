//! An axum service that greets its one client by fingerprint. It prints its URL when it is ready.

use std::error::Error;
use std::sync::Arc;
use std::{env, fs, io};

use amphikey_rustls::{Acceptor, Endpoint, Identity, Listener, MemoryPeerStore, PublicKey, Remote};
use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::StatusCode;
use axum::routing::get;
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, key, client, address] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: axum_server SERVER.key CLIENT.pub ADDRESS".into());
    };
    // The cause of each refusal goes to the log.
    tracing_subscriber::fmt().with_writer(io::stderr).init();

    let identity = Identity::from_pem(&fs::read_to_string(key)?)?;
    let peers = MemoryPeerStore::from_iter([PublicKey::from_pem(&fs::read_to_string(client)?)?]);
    let endpoint = Endpoint::new(identity, Arc::new(peers)).with_alpn(["http/1.1"]);
    let listener = Listener::new(TcpListener::bind(address).await?, Acceptor::new(&endpoint));
    println!("https://{}/", listener.local_addr()?);

    let app = Router::new().route("/", get(greet));
    axum::serve(
        listener,
        app.into_make_service_with_connect_info::<Remote>(),
    )
    .await?;
    Ok(())
}

async fn greet(ConnectInfo(remote): ConnectInfo<Remote>) -> Result<String, StatusCode> {
    let peer = remote.peer.ok_or(StatusCode::FORBIDDEN)?;
    Ok(format!("hello, {peer}"))
}
