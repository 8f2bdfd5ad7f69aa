//! Moves devices between hubs without losing a request. A drain moves all devices and head-ends.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::{Envelope, Move};
use amphikey_model::name::Name;
use amphikey_model::status::{DrainProgress, HubState};

use super::Engine;
use crate::cluster::Presence;
use crate::relay::SESSION_GRACE;
use crate::setup::ControlError;
use crate::sockets::SocketAction;
use crate::time::Now;
use crate::wan::{Leaving, Wan};

/// LAN ports stay open at least this long, so that load balancers see the health check fail.
const NOTICE: Duration = Duration::from_secs(2);
/// How long connections that were queued at a port may still arrive after it has closed.
const LAST_ARRIVALS: Duration = Duration::from_millis(300);
/// The most devices that move at once. Each may cost another hub a handshake.
const MAX_ASKED: usize = 500;
/// The time that the other hubs get to send a device's requests elsewhere.
const ANNOUNCE_DELAY: Duration = Duration::from_millis(300);
/// How long a device may take to find another hub. One that embeds the library may never report.
const MOVE_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a ready device is kept for open requests and sessions. It waits only 15 s itself.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a released device may take to disconnect, before we do.
const HANG_UP_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a field gateway lets its hub verify the last receipt.
const LINGER: Duration = Duration::from_millis(500);
/// A gateway that makes its links afresh has no other meanwhile, so it waits only this long for
/// answers, and again for receipts.
const RELINK_PATIENCE: Duration = Duration::from_secs(5);
const NAMES_SHOWN: usize = 20;

#[derive(Debug)]
pub struct Drain {
    since: Instant,
    ports_closed: Option<Instant>,
}

/// The steps by which a device's link ends, with no request lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MoveStep {
    /// The other hubs know that it will leave. Its open requests and sessions may finish.
    Announced,
    Asked,
    /// It has a link to another hub instead.
    Ready,
    /// It gets no further request, and disconnects once its receipts are exchanged.
    Released,
}

impl Engine {
    /// Whether [`Input::Resume`](crate::Input::Resume) would be obeyed.
    pub fn check_resume(&self) -> Result<(), ControlError> {
        self.check_member()
    }

    /// How far a drain is. If it is done, the other hubs are told so first.
    pub fn drain_progress(&mut self, now: Now) -> DrainProgress {
        let is_safe_to_stop = self.step(now, Self::report_drain);
        let (Some(cluster), Some(_)) = (&self.cluster, &self.drain) else {
            return DrainProgress::default();
        };
        let devices = || self.stats.fleet.links().map(|(_, device)| device);
        let mut stranded: Vec<_> = devices()
            .filter(|it| !cluster.is_safe_elsewhere(it))
            .collect();
        stranded.sort_unstable();
        DrainProgress {
            is_draining: true,
            is_safe_to_stop,
            devices: devices().count() as u64,
            stranded: stranded.len() as u64,
            stranded_names: stranded.into_iter().take(NAMES_SHOWN).cloned().collect(),
            connections: self.relay.head_end_connections() as u64,
            open_requests: self.relay.unanswered_requests() as u64,
        }
    }

    pub(super) fn start_drain(&mut self, now: Instant) {
        if let (Some(cluster), Wan::Hub(hub), None) =
            (&mut self.cluster, &mut self.wan, &self.drain)
        {
            tracing::info!("draining: devices and head-ends go to the other hubs");
            cluster.set_state(now, HubState::Draining);
            hub.server.set_admitting(false);
            self.sockets
                .push(SocketAction::StopAccepting { lan_too: false });
            self.drain = Some(Drain {
                since: now,
                ports_closed: None,
            });
        }
    }

    pub(super) fn undo_drain(&mut self, now: Instant) {
        let (Some(cluster), Wan::Hub(hub), Some(_)) =
            (&mut self.cluster, &mut self.wan, &self.drain)
        else {
            return;
        };
        if cluster.is_removed() {
            return;
        }
        tracing::info!("the drain is undone");
        cluster.set_state(now, HubState::Ready);
        hub.server.set_admitting(true);
        self.drain = None;
        self.with_relay(|relay, cx| relay.close_head_ends(None, cx));
        let staying = self
            .moves
            .extract_if(.., |_, (step, _)| *step == MoveStep::Announced);
        for (peer, _) in staying.collect::<Vec<_>>() {
            self.announce_peer(now, &peer);
        }
    }

    /// Tells the other hubs how far a drain is, and returns whether it is done.
    fn report_drain(&mut self, now: Instant) -> bool {
        let (Some(cluster), Some(drain)) = (&mut self.cluster, &self.drain) else {
            return false;
        };
        let is_done = drain
            .ports_closed
            .is_some_and(|at| now - at >= LAST_ARRIVALS)
            && self.stats.fleet.links().next().is_none()
            && self.relay.head_end_connections() == 0
            && self.relay.unanswered_requests() == 0;
        match is_done {
            true => cluster.set_state(now, HubState::Drained),
            false => cluster.set_state(now, HubState::Draining),
        }
        is_done
    }

    /// Whether this hub holds the device on this link.
    pub(super) fn presence(&self, peer: &Fingerprint) -> Presence {
        match self.moves.get(peer) {
            _ if !self.stats.fleet.has_link(peer) => Presence::None,
            None => Presence::Held,
            Some((MoveStep::Released, _)) => Presence::None,
            Some(_) => Presence::Leaving,
        }
    }

    /// A device is ready to leave, asked or not. If it has no other hub it stays, because a
    /// draining hub would not take it back.
    pub(super) fn handle_ready(&mut self, now: Instant, peer: &Fingerprint, is_elsewhere: bool) {
        match self.presence(peer) {
            Presence::None => {}
            _ if self.drain.is_some() && !is_elsewhere => self.cancel_move(now, peer),
            _ => self.set_move_step(now, *peer, MoveStep::Ready),
        }
    }

    pub(super) fn tick_drain(&mut self, now: Instant) {
        self.announce_moves(now);
        self.advance_moves(now);
        let (Some(drain), Some(cluster)) = (&mut self.drain, &self.cluster) else {
            return;
        };
        let has_devices = self.stats.fleet.links().next().is_some();
        let is_due = (!has_devices && now - drain.since >= NOTICE) || cluster.is_removed();
        // Repeated, since a reload may have opened a port.
        self.sockets
            .push(SocketAction::StopAccepting { lan_too: is_due });
        if is_due {
            drain.ports_closed.get_or_insert(now);
        }
        let since = drain.ports_closed;
        self.with_relay(|relay, cx| relay.close_head_ends(since, cx));
        self.report_drain(now);
    }

    /// Starts to move each device that another hub holds too. The others stay, and are served.
    fn announce_moves(&mut self, now: Instant) {
        let (Some(_), Some(cluster)) = (&self.drain, &self.cluster) else {
            return;
        };
        let is_due = |(peer, device): &(&Fingerprint, &Name)| {
            cluster.is_removed()
                || !self.moves.contains_key(peer) && cluster.is_safe_elsewhere(device)
        };
        let due = self.stats.fleet.links().filter(is_due);
        let due: Vec<_> = due.map(|(peer, _)| *peer).collect();
        let is_removed = cluster.is_removed();
        for peer in due {
            match is_removed {
                true => self.wan.disconnect(now, &peer),
                false => self.set_move_step(now, peer, MoveStep::Announced),
            }
        }
    }

    fn advance_moves(&mut self, now: Instant) {
        if self.moves.is_empty() {
            return;
        }
        let in_session = self.with_relay(|relay, cx| relay.links_in_session(cx));
        let steps = self.moves.values();
        let mut under_way = steps.filter(|it| it.0 != MoveStep::Announced).count();
        for (peer, (step, since)) in self.moves.clone() {
            let waited = now - since;
            let is_idle = self.relay.is_link_idle(&peer) && !self.relay.has_waiting_for(&peer);
            let is_unused = is_idle && waited >= ANNOUNCE_DELAY && !in_session.contains(&peer);
            match step {
                MoveStep::Announced | MoveStep::Asked if !self.has_other_hub(&peer) => {
                    self.cancel_move(now, &peer)
                }
                MoveStep::Ready if self.drain.is_some() && !self.has_other_hub(&peer) => {
                    self.cancel_move(now, &peer)
                }
                MoveStep::Announced
                    if under_way < MAX_ASKED && (is_unused || waited >= SESSION_GRACE) =>
                {
                    under_way += 1;
                    // If this cannot be sent, the step times out.
                    self.wan.notify(now, &peer, &Envelope::Move(Move::Asked));
                    self.set_move_step(now, peer, MoveStep::Asked);
                }
                MoveStep::Asked if waited >= MOVE_TIMEOUT => {
                    self.set_move_step(now, peer, MoveStep::Ready)
                }
                MoveStep::Ready if is_unused || waited >= RELEASE_TIMEOUT => {
                    if let Wan::Hub(hub) = &mut self.wan {
                        hub.release(now, &peer);
                    }
                    self.set_move_step(now, peer, MoveStep::Released);
                }
                MoveStep::Released if is_idle && waited >= HANG_UP_TIMEOUT => {
                    self.receipts.close_sessions(now, &peer);
                    if self.receipts.is_settled_with(&peer) {
                        self.wan.disconnect(now, &peer);
                    }
                }
                _ => {}
            }
        }
    }

    /// On a field gateway, ends the links that their hubs have released: it waits for answers, and then for receipts.
    pub(super) fn leave_hubs(&mut self, now: Instant) {
        let Wan::Field(field) = &mut self.wan else {
            return;
        };
        for (peer, step, since) in field.leaving() {
            let (waited, limits) = (now - since, &self.config.limits);
            let is_overdue =
                |limit| waited >= limit || waited >= RELINK_PATIENCE && field.is_superseded(&peer);
            match step {
                Leaving::AwaitingAnswers
                    if self.relay.is_link_idle(&peer) || is_overdue(limits.answer_timeout()) =>
                {
                    self.receipts.close_sessions(now, &peer);
                    field.set_leaving(now, &peer, Leaving::AwaitingReceipts);
                }
                Leaving::AwaitingReceipts
                    if (self.receipts.is_settled_with(&peer)
                        && field.backlog(&peer, &self.sockets) == 0)
                        || is_overdue(limits.receipt_timeout()) =>
                {
                    field.set_leaving(now, &peer, Leaving::Lingering);
                }
                Leaving::Lingering if waited >= LINGER => field.disconnect(now, &peer),
                _ => {}
            }
        }
    }

    fn has_other_hub(&self, peer: &Fingerprint) -> bool {
        let device = self.cluster.as_ref().zip(self.owner_of(peer));
        device.is_some_and(|(cluster, device)| cluster.is_safe_elsewhere(device))
    }

    fn set_move_step(&mut self, now: Instant, peer: Fingerprint, step: MoveStep) {
        self.moves.insert(peer, (step, now));
        self.announce_peer(now, &peer);
    }

    fn cancel_move(&mut self, now: Instant, peer: &Fingerprint) {
        self.moves.remove(peer);
        self.announce_peer(now, peer);
    }

    fn announce_peer(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(device) = self.owner_of(peer).cloned() {
            self.announce(now, &device);
        }
    }
}
