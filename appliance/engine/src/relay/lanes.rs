//! Lanes: the connections that a gateway dials, each for one flow and one meter.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;
use c1222::ApTitle;

use super::Exchange;
use super::pending::Expectation;
use super::queue::Queued;
use super::stamping::AnswerProof;
use crate::hashing::FastMap;
use crate::sockets::ConnectionId;

#[derive(Debug)]
pub struct Lane {
    pub peer: Fingerprint,
    pub flow: u64,
    pub meter: ApTitle,
    pub address: Endpoint,
    /// Not written yet, oldest first.
    pub queue: VecDeque<Queued>,
    /// Delivered and not answered yet, oldest first.
    pub open: VecDeque<Delivery>,
    pub has_written: bool,
    pub has_answered: bool,
    /// It has carried a request whose answer must not be stored, so a stray answer must not be
    /// signed.
    pub has_carried_private: bool,
    /// Its flow has closed, so it ends once its queue is written.
    pub is_retired: bool,
}

impl Lane {
    pub fn is_idle(&self) -> bool {
        self.open.is_empty() && self.queue.is_empty()
    }
}

#[derive(Debug)]
pub struct Delivery {
    pub exchange: Exchange,
    pub answer: AnswerProof,
    pub invocation_id: u32,
    pub is_encrypted: bool,
    pub expectation: Expectation,
    /// A copy of a read, to resend if the meter was just closing the connection.
    pub spare: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Lanes {
    by_id: FastMap<ConnectionId, Lane>,
    by_flow: BTreeSet<(Fingerprint, u64, ConnectionId)>,
    by_meter: FastMap<ApTitle, BTreeMap<(Fingerprint, u64), ConnectionId>>,
}

impl Lanes {
    pub fn insert(&mut self, id: ConnectionId, lane: Lane) {
        self.by_flow.insert((lane.peer, lane.flow, id));
        let of_meter = self.by_meter.entry(lane.meter.clone()).or_default();
        of_meter.insert((lane.peer, lane.flow), id);
        self.by_id.insert(id, lane);
    }

    pub fn remove(&mut self, id: ConnectionId) -> Option<Lane> {
        let lane = self.by_id.remove(&id)?;
        self.by_flow.remove(&(lane.peer, lane.flow, id));
        if let Some(ids) = self.by_meter.get_mut(&lane.meter) {
            ids.remove(&(lane.peer, lane.flow));
            if ids.is_empty() {
                self.by_meter.remove(&lane.meter);
            }
        }
        Some(lane)
    }

    pub fn get(&self, id: ConnectionId) -> Option<&Lane> {
        self.by_id.get(&id)
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Lane> {
        self.by_id.get_mut(&id)
    }

    pub fn find(&self, peer: &Fingerprint, flow: u64, meter: &ApTitle) -> Option<ConnectionId> {
        self.by_meter.get(meter)?.get(&(*peer, flow)).copied()
    }

    pub fn of_meter(&self, meter: &ApTitle) -> impl Iterator<Item = (ConnectionId, &Lane)> {
        let ids = self.by_meter.get(meter).into_iter().flatten();
        ids.filter_map(|(_, id)| Some((*id, self.get(*id)?)))
    }

    pub fn of_flow(&self, peer: &Fingerprint, flow: u64) -> Vec<ConnectionId> {
        let range = (*peer, flow, 0)..=(*peer, flow, u64::MAX);
        self.by_flow.range(range).map(|(.., id)| *id).collect()
    }

    pub fn of_peer(&self, peer: &Fingerprint) -> Vec<ConnectionId> {
        let range = (*peer, 0, 0)..=(*peer, u64::MAX, u64::MAX);
        self.by_flow.range(range).map(|(.., id)| *id).collect()
    }

    pub fn are_idle(&self) -> bool {
        self.by_id.values().all(Lane::is_idle)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Lane> {
        self.by_id.values_mut()
    }
}
