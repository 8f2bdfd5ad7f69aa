//! Lanes: the queues in which requests leave a node, each for one flow and one meter.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;
use c1222::ApTitle;

use super::Exchange;
use super::lines::destination::{DestinationId, Rank};
use super::pending::Expectation;
use super::queue::Queued;
use super::stamping::AnswerProof;
use crate::hashing::FastMap;
use crate::sockets::ConnectionId;

/// How long a lane is kept after it was last needed.
const IDLE: Duration = Duration::from_secs(30);

/// Never reused.
pub type LaneId = u64;

#[derive(Debug)]
pub struct Lane {
    pub peer: Fingerprint,
    pub flow: u64,
    pub meter: ApTitle,
    pub address: Endpoint,
    pub destination: DestinationId,
    /// The line that it last wrote to.
    pub line: Option<ConnectionId>,
    /// Not written yet, oldest first.
    pub queue: VecDeque<Queued>,
    /// Delivered and not answered yet, oldest first.
    pub open: VecDeque<Delivery>,
    pub parked: Option<Parked>,
    /// The serial of the latest request that was written and is no read.
    pub last_command: u64,
    pub needed_until: Instant,
    /// Its flow has closed, so it ends once its queue is written.
    pub is_retired: bool,
}

/// Where in its [`Destination`](super::lines::destination::Destination) a lane waits.
#[derive(Debug, Clone, Copy)]
pub enum Parked {
    Waiting(Rank),
    Held {
        rank: Rank,
        claim: Option<u64>,
        is_for_session: bool,
    },
}

impl Lane {
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.queue.is_empty()
    }

    pub fn keep_for(&mut self, until: Instant) {
        self.needed_until = self.needed_until.max(until);
    }
}

#[derive(Debug)]
pub struct Delivery {
    pub exchange: Exchange,
    pub answer: AnswerProof,
    pub is_encrypted: bool,
    pub expectation: Expectation,
    /// A copy of a read, to repeat if the peer loses it.
    pub spare: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Lanes {
    by_id: FastMap<LaneId, Box<Lane>>,
    by_flow: BTreeSet<(Fingerprint, u64, LaneId)>,
    by_meter: FastMap<ApTitle, BTreeMap<(Fingerprint, u64), LaneId>>,
    /// How many each peer has.
    counts: FastMap<Fingerprint, usize>,
    last_id: LaneId,
}

impl Lanes {
    pub fn insert(&mut self, lane: Lane) -> LaneId {
        self.last_id += 1;
        let id = self.last_id;
        *self.counts.entry(lane.peer).or_default() += 1;
        self.by_flow.insert((lane.peer, lane.flow, id));
        let of_meter = self.by_meter.entry(lane.meter.clone()).or_default();
        of_meter.insert((lane.peer, lane.flow), id);
        self.by_id.insert(id, Box::new(lane));
        id
    }

    pub fn remove(&mut self, id: LaneId) -> Option<Box<Lane>> {
        let lane = self.by_id.remove(&id)?;
        match self.counts.get_mut(&lane.peer) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.counts.remove(&lane.peer)),
        }
        self.by_flow.remove(&(lane.peer, lane.flow, id));
        if let Some(ids) = self.by_meter.get_mut(&lane.meter) {
            ids.remove(&(lane.peer, lane.flow));
            if ids.is_empty() {
                self.by_meter.remove(&lane.meter);
            }
        }
        Some(lane)
    }

    pub fn get(&self, id: LaneId) -> Option<&Lane> {
        self.by_id.get(&id).map(Box::as_ref)
    }

    pub fn get_mut(&mut self, id: LaneId) -> Option<&mut Lane> {
        self.by_id.get_mut(&id).map(Box::as_mut)
    }

    pub fn find(&self, peer: &Fingerprint, flow: u64, meter: &ApTitle) -> Option<LaneId> {
        self.by_meter.get(meter)?.get(&(*peer, flow)).copied()
    }

    pub fn of_meter(&self, meter: &ApTitle) -> impl Iterator<Item = (LaneId, &Lane)> {
        let ids = self.by_meter.get(meter).into_iter().flatten();
        ids.filter_map(|(_, id)| Some((*id, self.get(*id)?)))
    }

    pub fn of_flow(&self, peer: &Fingerprint, flow: u64) -> Vec<LaneId> {
        let range = (*peer, flow, 0)..=(*peer, flow, u64::MAX);
        self.by_flow.range(range).map(|(.., id)| *id).collect()
    }

    pub fn of_peer(&self, peer: &Fingerprint) -> Vec<LaneId> {
        let range = (*peer, 0, 0)..=(*peer, u64::MAX, u64::MAX);
        self.by_flow.range(range).map(|(.., id)| *id).collect()
    }

    pub fn are_idle(&self) -> bool {
        self.by_id.values().all(|lane| lane.is_idle())
    }

    pub fn count_of(&self, peer: &Fingerprint) -> usize {
        self.counts.get(peer).copied().unwrap_or(0)
    }

    pub fn unneeded(&self, now: Instant) -> Vec<LaneId> {
        let lanes = self.by_id.iter();
        let idle = lanes.filter(|(_, lane)| lane.is_idle() && now >= lane.needed_until + IDLE);
        idle.map(|(id, _)| *id).collect()
    }
}
