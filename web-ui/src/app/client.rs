//! The connection that a request came over.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The server adds one to every request, as an extension.
#[derive(Clone)]
pub struct Client {
    pub address: IpAddr,
    /// The address of this node that the client connected to.
    pub local_address: IpAddr,
    pub is_https: bool,
    /// The names that its requests may have as `Host`.
    pub hosts: Arc<[String]>,
    pub is_authenticated: Arc<AtomicBool>,
}

impl Client {
    /// Records a valid token or login. When connections run out, anonymous ones are closed first.
    pub fn mark_authenticated(&self) {
        self.is_authenticated.store(true, Ordering::Relaxed);
    }
}
