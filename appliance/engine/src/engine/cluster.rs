//! Handles the frames and events on links to other hubs.

use std::time::Instant;

use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::status::{ClusterStatus, Reason};
use anyhow::{Result, bail};
use c1222::ApTitle;

use super::{Engine, Phase};
use crate::alarms::Alarm;
use crate::cluster::{
    Cluster, ClusterAction, ClusterEvent, Frame, LinkId, Membership, PeerLink, Presence, Route,
    split_frame,
};
use crate::setup::ControlError;
use crate::time::Now;
use crate::wan::Wan;

impl Engine {
    /// This hub's name in its cluster, or `None` if it is in none.
    pub fn hub_name(&self) -> Option<&Name> {
        self.cluster.as_deref().map(Cluster::name)
    }

    /// The hubs of the cluster, as this one sees them.
    pub fn cluster_status(&self, now: Now) -> Option<ClusterStatus> {
        self.cluster.as_ref().map(|cluster| cluster.status(now))
    }

    /// The names of the other hubs. There are none outside a cluster.
    pub fn other_hubs(&self) -> Result<Vec<Name>, ControlError> {
        self.check_member()?;
        let others = self.cluster.iter().flat_map(|cluster| cluster.others());
        Ok(others.map(|(name, _)| name.clone()).collect())
    }

    /// The link on which another hub can be [asked](ClusterEvent::Ask), if that is up.
    pub fn link_to_hub(&self, name: &Name) -> Result<Option<LinkId>, Refusal> {
        let mut others = self.cluster.iter().flat_map(|cluster| cluster.others());
        let link = others.find_map(|(other, link)| (other == name).then_some(link));
        link.ok_or_else(|| Refusal::not_found(format!("there is no hub {name:?}")))
    }

    pub(super) fn check_member(&self) -> Result<(), ControlError> {
        match self.cluster.as_deref().is_some_and(Cluster::is_removed) {
            true => Err(ControlError::Removed),
            false => Ok(()),
        }
    }

    fn cluster(&mut self) -> Option<&mut Cluster> {
        self.cluster.as_deref_mut()
    }

    pub(super) fn apply_membership(&mut self, now: Instant, mut membership: Membership) {
        let urls = std::mem::take(&mut membership.public_urls);
        if let (Wan::Hub(hub), true) = (&mut self.wan, urls != self.directory.hubs) {
            self.directory.hubs = urls;
            hub.reassign_all(now, &self.directory);
        }
        let Some(cluster) = self.cluster() else {
            return;
        };
        let gone = cluster.admit(now, membership);
        let is_removed = cluster.is_removed();
        for link in cluster.links_where(|link| gone.contains(&link.peer)) {
            self.end_hub_link(now, link, "it is no longer a member");
        }
        for key in gone {
            self.cluster.iter_mut().for_each(|it| it.forget(&key));
            self.alarms.set(now, Alarm::HubLost(key), None);
        }
        if is_removed {
            let message = "this hub was removed from its cluster, and disconnects its devices";
            self.alarms.set(now, Alarm::Removed, Some(message.into()));
            self.start_drain(now);
        }
    }

    pub(super) fn handle_cluster_event(&mut self, now: Instant, event: ClusterEvent) {
        let Some(cluster) = self.cluster() else {
            return;
        };
        match event {
            ClusterEvent::Up {
                link,
                peer,
                is_dialled,
            } => {
                // End the old link now. Ending it later would erase the devices that the new one
                // reports.
                let is_replaced = |old: &PeerLink| is_dialled && old.is_dialled && old.peer == peer;
                for old in cluster.links_where(is_replaced) {
                    self.end_hub_link(now, old, "it has moved");
                }
                if let Some(cluster) = &mut self.cluster {
                    cluster.add_link(link, peer, is_dialled, self.time.uptime);
                }
            }
            ClusterEvent::CannotDial(key, cause) => cluster.note_problem(&key, cause),
            ClusterEvent::Down(id, cause) => self.end_hub_link(now, id, &cause),
            ClusterEvent::Frames(id, frames) => {
                if let Err(error) = self.handle_frames(now, id, &frames) {
                    self.end_hub_link(now, id, &error.to_string());
                }
            }
            ClusterEvent::Ask(link, id, question) => cluster.send(link, &Frame::Ask(id, &question)),
            ClusterEvent::Answer(link, id, answer) => {
                cluster.send(link, &Frame::Reply(id, &answer))
            }
            ClusterEvent::Refused(from, cause) => {
                let line = format_args!("refused {from} at the cluster port: {cause}");
                (self.stats).refuse(now, Reason::Stranger.origin(&from.to_string()), line);
            }
        }
    }

    fn handle_frames(&mut self, now: Instant, link: LinkId, mut frames: &[u8]) -> Result<()> {
        while let Some(bytes) = split_frame(&mut frames)? {
            let Some(cluster) = self.cluster() else { break };
            let Some(is_dialled) = cluster.is_dialled(link) else {
                break;
            };
            match (Frame::parse(bytes)?, is_dialled) {
                (Frame::Unknown, _) | (Frame::Hello { .. } | Frame::Beat(_), false) => {}
                (frame @ (Frame::Hello { .. } | Frame::Beat(_) | Frame::Device(..)), true) => {
                    cluster.handle_status(now, link, &frame)?;
                    if let Frame::Device(device, _) = frame {
                        self.follow_holders(&device);
                    }
                }
                (Frame::Passed(device, ticket), true) => {
                    if self.directory.device_named(&device).is_some() {
                        self.passing.accounts.note_passed(&device, ticket);
                    }
                }
                (Frame::Reply(id, answer), true) => {
                    let reply = ClusterAction::Reply(link, id, answer.to_vec().into());
                    cluster.actions.push_back(reply);
                }
                (Frame::Ask(id, question), false) => {
                    let question = ClusterAction::Question(link, id, question.to_vec());
                    cluster.actions.push_back(question);
                }
                (frame, _) if frame.is_for_caller() == Some(is_dialled) => {
                    self.with_relay(|relay, cx| relay.handle_frame(link, frame, cx))
                }
                _ => bail!("it sent a frame that only the other end may send"),
            }
        }
        Ok(())
    }

    fn end_hub_link(&mut self, now: Instant, link: LinkId, cause: &str) {
        // This comes first, because the hub's name is forgotten with the link.
        self.with_relay(|relay, cx| relay.handle_hub_lost(link, cx));
        let devices = self.cluster().map(|it| it.remove_link(now, link, cause));
        for device in devices.unwrap_or_default() {
            self.follow_holders(&device);
        }
    }

    /// Tells the other hubs whether this one holds a device.
    pub(super) fn announce(&mut self, now: Instant, device: &Name) {
        let peer = self.directory.peer_of(device);
        let presence = match self.phase {
            Phase::Running => peer.map_or(Presence::None, |peer| self.presence(&peer)),
            _ => Presence::None,
        };
        if let Some(cluster) = self.cluster() {
            cluster.set_presence(now, device, presence);
        }
        self.follow_holders(device);
    }

    /// The hubs that hold a device have changed, so its waiting requests may have a route now.
    fn follow_holders(&mut self, device: &Name) {
        let Some(cluster) = &self.cluster else { return };
        let is_elsewhere = cluster.other_holders(device).next().is_some();
        self.stats.fleet.set_elsewhere(device, is_elsewhere);
        if let Some(peer) = self.directory.peer_of(device) {
            self.with_relay(|relay, cx| relay.retry(&peer, cx));
        }
    }

    /// A stopping hub takes no more requests from the others.
    pub(super) fn leave_cluster(&mut self, now: Instant) {
        if let Some(cluster) = &mut self.cluster {
            for (_, device) in self.stats.fleet.links() {
                cluster.set_presence(now, device, Presence::None);
            }
        }
    }

    pub(super) fn tick_cluster(&mut self, now: Instant) {
        let Some(cluster) = &mut self.cluster else {
            return;
        };
        for (key, loss) in cluster.losses(now) {
            self.alarms.set(now, Alarm::HubLost(key), loss);
        }
        for link in cluster.beat(now, self.time.uptime) {
            self.end_hub_link(now, link, "it has stalled");
        }
        self.tick_drain(now);
    }

    /// The other hub that a request to this meter would be forwarded to.
    pub fn other_hub_for(&self, meter: &ApTitle) -> Option<Name> {
        let (cluster, directory) = (self.cluster.as_ref()?, &self.directory);
        let device = directory.device_of_meter(&directory.absolute(meter.into()))?;
        match cluster.best_route(&device.name) {
            Route::Here => None,
            Route::Via(link) => Some(cluster.name_of(link)),
        }
    }
}
