//! What a hub's links and a field gateway's have in common.

pub mod notices;
pub mod profile;
pub mod tasks;

use std::time::Instant;

use amphikey::Mode;
use amphikey_c1222::DownReason;

use crate::directory::Directory;
use crate::ports::Ports;
use crate::sockets::{ConnectionId, Sockets};
use crate::stats::Stats;
use crate::time::Uptime;

/// The cheaper mode comes first.
pub const MODES: [Mode; 2] = [Mode::Deniable, Mode::Authenticated];

/// What the links borrow from the engine.
pub struct WanContext<'a> {
    pub now: Instant,
    pub uptime: Uptime,
    pub sockets: &'a mut Sockets,
    pub ports: &'a Ports,
    pub directory: &'a mut Directory,
    pub stats: &'a mut Stats,
}

/// Closes the connection of a link that has ended. A closing message still goes out, but queued
/// requests must not, since their senders are being told that they failed.
pub fn hang_up(sockets: &mut Sockets, id: ConnectionId, reason: DownReason) {
    const CLOSE_MESSAGE_LEN: usize = 256;
    let is_orderly = !matches!(
        reason,
        DownReason::TimedOut | DownReason::Replaced | DownReason::Expired
    );
    if reason == DownReason::Shutdown || (is_orderly && sockets.backlog(id) <= CLOSE_MESSAGE_LEN) {
        sockets.finish(id);
    } else {
        sockets.abort(id);
    }
}
