//! Fetches a URL in Authenticated Mode, from the one server whose key it is given.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use amphikey_rustls::{Endpoint, Identity, MemoryPeerStore, Mode, PublicKey};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, key, server, url] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: reqwest_client CLIENT.key SERVER.pub URL".into());
    };
    let server = PublicKey::from_pem(&fs::read_to_string(server)?)?;
    let peers = Arc::new(MemoryPeerStore::from_iter([server.clone()]));
    let tls = Endpoint::new(Identity::from_pem(&fs::read_to_string(key)?)?, peers)
        .with_alpn(["http/1.1"])
        .client_config(Mode::Authenticated, server.fingerprint())?;

    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .https_only(true)
        .no_proxy()
        .timeout(Duration::from_secs(30))
        .build()?;
    let response = client.get(url).send().await?.error_for_status()?;
    println!("{}", response.text().await?);
    Ok(())
}
