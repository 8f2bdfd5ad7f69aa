//! How a device leaves a hub of a cluster, and how a drain makes all of them and the head-ends leave.

use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::live::{DrainProgress, HubState};
use amphikey_model::name::Name;

use super::Engine;
use crate::cluster::Hold;
use crate::relay::SESSION_GRACE;
use crate::setup::ControlError;
use crate::sockets::SocketAction;
use crate::time::Now;
use crate::wan::End;

/// The ports for head-ends stay open at least this long, for load balancers to see the health route.
const NOTICE: Duration = Duration::from_secs(2);
/// Connections that had reached a port when it closed are all in after this time.
const LAST_ARRIVALS: Duration = Duration::from_millis(300);
/// The most devices that are on their way out at once. Each may cost another hub a handshake.
const MAX_ASKED: usize = 500;
/// The time that the other hubs get to send a device's requests elsewhere.
const WORD_SPREADS: Duration = Duration::from_millis(300);
/// How long a device may take to find another hub. One that embeds the library may never say.
const MOVE_PATIENCE: Duration = Duration::from_secs(20);
/// How long a device that has another hub is kept for its requests and sessions. It waits 15 s.
const RELEASE_PATIENCE: Duration = Duration::from_secs(10);
/// How long a device that is released may take to hang up, before we do.
const HANG_UP_PATIENCE: Duration = Duration::from_secs(5);
const NAMES_SHOWN: usize = 20;

#[derive(Debug)]
pub struct Drain {
    since: Instant,
    ports_closed: Option<Instant>,
}

/// The steps by which a device's link ends, with no request lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Parting {
    /// The other hubs know that it will leave, and its requests and sessions run out.
    Announced,
    Asked,
    /// It has another hub in this one's place.
    Ready,
    /// It gets no further request, and hangs up once its receipts are settled.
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
        if let (Some(cluster), End::Hub(hub), None) =
            (&mut self.cluster, &mut self.end, &self.drain)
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
        let (Some(cluster), End::Hub(hub), Some(_)) =
            (&mut self.cluster, &mut self.end, &self.drain)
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
        self.with_relay(now, |relay, cx| relay.see_off_head_ends(None, cx));
        let staying = self
            .partings
            .extract_if(.., |_, (step, _)| *step == Parting::Announced);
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
        cluster.set_state(
            now,
            if is_done {
                HubState::Drained
            } else {
                HubState::Draining
            },
        );
        is_done
    }

    /// How this hub stands to the device at the far end of a link.
    pub(super) fn hold(&self, peer: &Fingerprint) -> Hold {
        match self.partings.get(peer) {
            _ if !self.stats.fleet.has_link(peer) => Hold::None,
            None => Hold::Held,
            Some((Parting::Released, _)) => Hold::None,
            Some(_) => Hold::Leaving,
        }
    }

    /// A device is ready to leave, whether or not it was asked to. It may know before we do that its
    /// other hub is gone, and a draining hub would not take it back.
    pub(super) fn handle_ready(&mut self, now: Instant, peer: &Fingerprint, is_elsewhere: bool) {
        match self.hold(peer) {
            Hold::None => {}
            _ if self.drain.is_some() && !is_elsewhere => self.cancel_parting(now, peer),
            _ => self.set_parting(now, *peer, Parting::Ready),
        }
    }

    pub(super) fn tick_drain(&mut self, now: Instant) {
        self.see_off_devices(now);
        self.advance_partings(now);
        let (Some(drain), Some(cluster)) = (&mut self.drain, &self.cluster) else {
            return;
        };
        let has_devices = self.stats.fleet.links().next().is_some();
        let is_due = (!has_devices && now - drain.since >= NOTICE) || cluster.is_removed();
        // Each time, since a reload may have opened a port.
        self.sockets
            .push(SocketAction::StopAccepting { lan_too: is_due });
        if is_due {
            drain.ports_closed.get_or_insert(now);
        }
        let since = drain.ports_closed;
        self.with_relay(now, |relay, cx| relay.see_off_head_ends(since, cx));
        self.report_drain(now);
    }

    /// A device that no other hub holds stays, and is served.
    fn see_off_devices(&mut self, now: Instant) {
        let (Some(_), Some(cluster)) = (&self.drain, &self.cluster) else {
            return;
        };
        let is_due = |(peer, device): &(&Fingerprint, &Name)| {
            cluster.is_removed()
                || !self.partings.contains_key(peer) && cluster.is_safe_elsewhere(device)
        };
        let due: Vec<_> = self
            .stats
            .fleet
            .links()
            .filter(is_due)
            .map(|(peer, _)| *peer)
            .collect();
        let is_removed = cluster.is_removed();
        for peer in due {
            match is_removed {
                true => self.end.wan_mut().disconnect(now, &peer),
                false => self.set_parting(now, peer, Parting::Announced),
            }
        }
    }

    fn advance_partings(&mut self, now: Instant) {
        if self.partings.is_empty() {
            return;
        }
        let (relay, cx) = self.split_for_relay(now);
        let in_session = relay.links_in_session(&cx);
        let partings: Vec<_> = self
            .partings
            .iter()
            .map(|(peer, step)| (*peer, *step))
            .collect();
        let mut under_way = partings
            .iter()
            .filter(|(_, (step, _))| *step != Parting::Announced)
            .count();
        for (peer, (step, since)) in partings {
            let waited = now - since;
            let is_idle = self.relay.is_link_idle(&peer) && !self.relay.has_waiting_for(&peer);
            let is_unused = is_idle && waited >= WORD_SPREADS && !in_session.contains(&peer);
            match step {
                Parting::Announced | Parting::Asked if !self.has_other_hub(&peer) => {
                    self.cancel_parting(now, &peer)
                }
                Parting::Ready if self.drain.is_some() && !self.has_other_hub(&peer) => {
                    self.cancel_parting(now, &peer)
                }
                Parting::Announced
                    if under_way < MAX_ASKED && (is_unused || waited >= SESSION_GRACE) =>
                {
                    under_way += 1;
                    if let End::Hub(hub) = &mut self.end {
                        hub.ask_to_move(now, &peer);
                    }
                    self.set_parting(now, peer, Parting::Asked);
                }
                Parting::Asked if waited >= MOVE_PATIENCE => {
                    self.set_parting(now, peer, Parting::Ready)
                }
                Parting::Ready if is_unused || waited >= RELEASE_PATIENCE => {
                    if let End::Hub(hub) = &mut self.end {
                        hub.release(now, &peer);
                    }
                    self.set_parting(now, peer, Parting::Released);
                }
                Parting::Released if is_idle && waited >= HANG_UP_PATIENCE => {
                    self.receipts.close_books(now, &peer);
                    if self.receipts.is_settled_with(&peer) {
                        self.end.wan_mut().disconnect(now, &peer);
                    }
                }
                _ => {}
            }
        }
    }

    fn has_other_hub(&self, peer: &Fingerprint) -> bool {
        let device = self.cluster.as_ref().zip(self.owner_of(peer));
        device.is_some_and(|(cluster, device)| cluster.is_safe_elsewhere(device))
    }

    fn set_parting(&mut self, now: Instant, peer: Fingerprint, step: Parting) {
        self.partings.insert(peer, (step, now));
        self.announce_peer(now, &peer);
    }

    fn cancel_parting(&mut self, now: Instant, peer: &Fingerprint) {
        self.partings.remove(peer);
        self.announce_peer(now, peer);
    }

    fn announce_peer(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(device) = self.owner_of(peer).cloned() {
            self.announce(now, &device);
        }
    }
}
