#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]

#[cfg(feature = "tokio")]
mod acceptor;
#[cfg(feature = "tokio")]
mod admission;
mod ascon;
mod certificates;
pub mod code_points;
mod endpoint;
mod error;
mod gate;
mod group;
mod link;
#[cfg(feature = "tokio")]
mod listener;
mod peer;
mod proof;
mod provider;
#[cfg(feature = "tokio")]
mod socket;
#[cfg(feature = "axum")]
mod standard;
mod store;
mod verifier;

#[cfg(feature = "tokio")]
pub use acceptor::Acceptor;
#[doc(no_inline)]
pub use amphikey::{Fingerprint, Identity, LinkKey, Mode, PublicKey};
pub use endpoint::Endpoint;
pub use error::{ConfigError, HandshakeError, Refusal};
#[cfg(feature = "tokio")]
pub use listener::{Listener, Remote};
pub use peer::Peer;
#[cfg(feature = "tokio")]
pub use socket::Socket;
pub use store::{MemoryPeerStore, PeerStore, Trust};
