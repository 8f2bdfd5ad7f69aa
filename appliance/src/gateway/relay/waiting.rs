//! Requests that wait for their link, their session or the device's new assignment.

use std::collections::HashMap;
use std::time::Instant;

use amphikey::Fingerprint;
use c1222::ApTitle;

use crate::gateway::io::ConnectionId;

const MAX_PER_LINK: usize = 1024;
const MAX_BYTES: usize = 32 << 20;
/// What an entry counts for beside its APDU.
const ENTRY_BYTES: usize = 128;

#[derive(Debug)]
pub struct Waiting {
    pub flow: ConnectionId,
    /// `None` while a field gateway knows none of its meters.
    pub meter: Option<ApTitle>,
    pub apdu: Vec<u8>,
    pub arrived: Instant,
}

#[derive(Debug, Default)]
pub struct WaitingRoom {
    by_peer: HashMap<Fingerprint, Vec<Waiting>>,
    by_flow: HashMap<ConnectionId, usize>,
    bytes: usize,
}

impl WaitingRoom {
    /// Returns whether there was room.
    pub fn push(&mut self, peer: Fingerprint, waiting: Waiting) -> bool {
        if self.bytes > MAX_BYTES
            || self
                .by_peer
                .get(&peer)
                .is_some_and(|queue| queue.len() >= MAX_PER_LINK)
        {
            return false;
        }
        self.bytes += waiting.apdu.len() + ENTRY_BYTES;
        *self.by_flow.entry(waiting.flow).or_default() += 1;
        self.by_peer.entry(peer).or_default().push(waiting);
        true
    }

    /// Oldest first.
    pub fn take(&mut self, peer: &Fingerprint) -> Vec<Waiting> {
        let queue = self.by_peer.remove(peer).unwrap_or_default();
        for waiting in &queue {
            self.bytes -= waiting.apdu.len() + ENTRY_BYTES;
            match self.by_flow.get_mut(&waiting.flow) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.by_flow.remove(&waiting.flow)),
            }
        }
        queue
    }

    /// Whether an earlier request of this flow to this meter waits, which no later one may pass.
    pub fn is_ahead(&self, peer: &Fingerprint, flow: ConnectionId, meter: &ApTitle) -> bool {
        let mut queue = self.by_peer.get(peer).into_iter().flatten();
        self.has_flow(flow)
            && queue.any(|waiting| waiting.flow == flow && waiting.meter.as_ref() == Some(meter))
    }

    pub fn has_flow(&self, flow: ConnectionId) -> bool {
        self.by_flow.contains_key(&flow)
    }

    /// Each link that is waited for, and since when.
    pub fn peers(&self) -> Vec<(Fingerprint, Instant)> {
        self.by_peer
            .iter()
            .filter_map(|(peer, queue)| Some((*peer, queue.first()?.arrived)))
            .collect()
    }
}
