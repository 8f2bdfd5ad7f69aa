//! Requests that wait for their link, their session or the device's new assignment.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::policy::Inspected;
use c1222::ApTitle;

use super::ingress::{Entry, Goal};
use crate::hashing::FastMap;
use crate::sockets::ConnectionId;

const MAX_PER_LINK: usize = 1024;
const MAX_BYTES: usize = 32 << 20;
/// What an entry counts for beside its APDU.
const ENTRY_BYTES: usize = 128;

#[derive(Debug)]
pub struct Waiting {
    pub entry: Entry,
    /// `None` while a field gateway knows none of its meters.
    pub meter: Option<ApTitle>,
    pub apdu: Vec<u8>,
}

impl Waiting {
    pub fn new(entry: Entry, meter: Option<ApTitle>, message: &Inspected<'_>) -> Self {
        let apdu = message.bytes.to_vec();
        Self { entry, meter, apdu }
    }
}

#[derive(Debug, Default)]
pub struct WaitingRoom {
    by_peer: FastMap<Fingerprint, Vec<Waiting>>,
    by_flow: FastMap<ConnectionId, usize>,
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
        *self.by_flow.entry(waiting.entry.flow).or_default() += 1;
        self.by_peer.entry(peer).or_default().push(waiting);
        true
    }

    /// The same for a request that had left, and takes its old place.
    pub fn put_back(&mut self, peer: Fingerprint, waiting: Waiting) -> bool {
        let has_room = self.push(peer, waiting);
        if let Some(queue) = self.by_peer.get_mut(&peer) {
            queue.sort_by_key(|waiting| waiting.entry.arrived);
        }
        has_room
    }

    /// Oldest first.
    pub fn take(&mut self, peer: &Fingerprint) -> Vec<Waiting> {
        let queue = self.by_peer.remove(peer).unwrap_or_default();
        for waiting in &queue {
            self.bytes -= waiting.apdu.len() + ENTRY_BYTES;
            match self.by_flow.get_mut(&waiting.entry.flow) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(self.by_flow.remove(&waiting.entry.flow)),
            }
        }
        queue
    }

    /// Whether an earlier request to this meter waits that this one must not pass: one of its own
    /// flow or, if it is a command, of any.
    pub fn is_ahead(&self, peer: &Fingerprint, flow: ConnectionId, goal: &Goal) -> bool {
        let mut queue = self.by_peer.get(peer).into_iter().flatten();
        (goal.is_command || self.has_flow(flow))
            && queue.any(|waiting| {
                (goal.is_command || waiting.entry.flow == flow)
                    && waiting.meter.as_ref() == Some(&goal.meter)
            })
    }

    pub fn len(&self) -> usize {
        self.by_flow.values().sum()
    }

    pub fn arrivals(&self) -> impl Iterator<Item = Instant> {
        self.by_peer
            .values()
            .flatten()
            .map(|waiting| waiting.entry.arrived)
    }

    pub fn has_peer(&self, peer: &Fingerprint) -> bool {
        self.by_peer.contains_key(peer)
    }

    pub fn has_flow(&self, flow: ConnectionId) -> bool {
        self.by_flow.contains_key(&flow)
    }

    /// Each link that is waited for, and since when.
    pub fn peers(&self) -> Vec<(Fingerprint, Instant)> {
        self.by_peer
            .iter()
            .filter_map(|(peer, queue)| Some((*peer, queue.first()?.entry.arrived)))
            .collect()
    }
}
