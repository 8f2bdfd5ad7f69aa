//! A meter sends a reading to its hub in Deniable Mode, over plain tokio-rustls on loopback.

use std::error::Error;
use std::sync::Arc;

use amphikey::{Algorithm, Epoch, LinkSecret};
use amphikey_rustls::{Endpoint, Identity, MemoryPeerStore, Mode, Peer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, TlsConnector};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let rng = &mut rand::rng();
    let hub = Identity::generate(Algorithm::Raccoon, rng)?;
    let meter = Identity::generate(Algorithm::MlDsa65, rng)?;
    let link = LinkSecret::generate(rng).derive(&meter.fingerprint(), Epoch::generate(rng));

    let endpoint = |own: &Identity, peer: &Identity| {
        let peers = MemoryPeerStore::new();
        peers.insert(peer.public_key().clone(), [link.clone()]);
        Endpoint::new(own.clone(), Arc::new(peers))
    };
    let server = endpoint(&hub, &meter).server_config(Mode::Deniable);
    let client = endpoint(&meter, &hub).client_config(Mode::Deniable, hub.fingerprint())?;

    let socket = TcpListener::bind("127.0.0.1:0").await?;
    let address = socket.local_addr()?;
    let receive = async {
        let (stream, _) = socket.accept().await?;
        let mut stream = TlsAcceptor::from(Arc::new(server)).accept(stream).await?;
        let peer = Peer::of(stream.get_ref().1).ok_or("not an AmphiKey connection")?;
        let reading = stream.read_u32().await?;
        println!("{reading} Wh from {peer}");
        Ok::<_, Box<dyn Error>>(())
    };
    let send = async {
        let stream = TcpStream::connect(address).await?;
        let connector = TlsConnector::from(Arc::new(client));
        let mut stream = connector.connect(address.ip().into(), stream).await?;
        stream.write_u32(4217).await?;
        Ok(stream.flush().await?)
    };
    tokio::try_join!(receive, send)?;
    Ok(())
}
