//! The crate through its public API: in memory, on loopback, and against OpenSSL and curl.

#[cfg(feature = "tokio")]
mod acceptor;
mod certificates;
mod handshakes;
#[cfg(feature = "axum")]
mod other_clients;
mod refusals;
#[cfg(feature = "tokio")]
mod revocation;
mod support;
