//! Requests that wait for their link, their session or the device's new assignment.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::policy::Inspected;
use c1222::ApTitle;

use super::ingress::{Intake, Routed};
use crate::hashing::FastMap;
use crate::sockets::ConnectionId;

const MAX_PER_LINK: usize = 1024;
const MAX_BYTES: usize = 32 << 20;
/// The memory overhead that is charged for each request.
const ENTRY_BYTES: usize = 128;

#[derive(Debug)]
pub struct Waiting {
    pub intake: Intake,
    /// `None` where no other request is ordered by it.
    pub meter: Option<ApTitle>,
    pub apdu: Vec<u8>,
}

impl Waiting {
    pub fn new(intake: Intake, meter: Option<ApTitle>, message: &Inspected<'_>) -> Self {
        let apdu = message.bytes.to_vec();
        Self {
            intake,
            meter,
            apdu,
        }
    }
}

#[derive(Debug, Default)]
pub struct WaitingRequests {
    by_peer: FastMap<Fingerprint, Vec<Waiting>>,
    by_flow: FastMap<ConnectionId, usize>,
    bytes: usize,
}

impl WaitingRequests {
    /// Returns false if a limit is reached.
    pub fn push(&mut self, peer: Fingerprint, waiting: Waiting) -> bool {
        if self.count_for(&peer) >= MAX_PER_LINK || !self.charge(&waiting) {
            return false;
        }
        self.by_peer.entry(peer).or_default().push(waiting);
        true
    }

    /// Accounts for a request that waits, here or at a brake. Returns false if there is no room.
    pub fn charge(&mut self, waiting: &Waiting) -> bool {
        if self.bytes > MAX_BYTES {
            return false;
        }
        self.bytes += waiting.apdu.len() + ENTRY_BYTES;
        *self.by_flow.entry(waiting.intake.flow).or_default() += 1;
        true
    }

    /// Undoes [`charge`](Self::charge).
    pub fn refund(&mut self, waiting: &Waiting) {
        self.bytes -= waiting.apdu.len() + ENTRY_BYTES;
        match self.by_flow.get_mut(&waiting.intake.flow) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.by_flow.remove(&waiting.intake.flow)),
        }
    }

    /// The same for a request that was handed back, which regains its place.
    pub fn put_back(&mut self, peer: Fingerprint, waiting: Waiting) -> bool {
        let has_space = self.push(peer, waiting);
        if let Some(queue) = self.by_peer.get_mut(&peer) {
            queue.sort_by_key(|waiting| waiting.intake.arrived);
        }
        has_space
    }

    /// Oldest first.
    pub fn take(&mut self, peer: &Fingerprint) -> Vec<Waiting> {
        let queue = self.by_peer.remove(peer).unwrap_or_default();
        queue.iter().for_each(|waiting| self.refund(waiting));
        queue
    }

    /// Whether an earlier request to this meter must go first: one of this flow or, for a command, any.
    pub fn is_ahead(&self, peer: &Fingerprint, request: &Routed<'_>) -> bool {
        let (flow, meter) = (request.intake.flow, Some(&request.meter));
        let blocks = |it: &Waiting| {
            (request.is_command || it.intake.flow == flow) && it.meter.as_ref() == meter
        };
        (request.is_command || self.has_flow(flow))
            && self.by_peer.get(peer).into_iter().flatten().any(blocks)
    }

    pub fn len(&self) -> usize {
        self.by_flow.values().sum()
    }

    pub fn arrivals(&self) -> impl Iterator<Item = Instant> {
        self.by_peer.values().flatten().map(|it| it.intake.arrived)
    }

    pub fn has_peer(&self, peer: &Fingerprint) -> bool {
        self.by_peer.contains_key(peer)
    }

    pub fn count_for(&self, peer: &Fingerprint) -> usize {
        self.by_peer.get(peer).map_or(0, Vec::len)
    }

    pub fn count_of(&self, flow: ConnectionId) -> usize {
        self.by_flow.get(&flow).copied().unwrap_or(0)
    }

    pub fn has_flow(&self, flow: ConnectionId) -> bool {
        self.by_flow.contains_key(&flow)
    }

    /// Each link that is waited for, and since when.
    pub fn peers(&self) -> Vec<(Fingerprint, Instant)> {
        self.by_peer
            .iter()
            .filter_map(|(peer, queue)| Some((*peer, queue.first()?.intake.arrived)))
            .collect()
    }
}
