//! What the sockets report.

use amphikey_engine::{Incoming, Input};
use tokio::net::TcpStream;

#[derive(Debug)]
pub enum IoEvent {
    /// The engine must decide whether to take it.
    Accepted(Incoming, TcpStream),
    Input(Input),
}
