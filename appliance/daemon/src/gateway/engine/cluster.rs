//! Between the links to other hubs and the relay.

use std::net::TcpListener;
use std::time::Instant;

use amphikey_model::config::Role;
use amphikey_model::name::Name;
use amphikey_model::reason::Reason;
use amphikey_net::socket::listen_tcp;
use amphikey_service::{Node, Roster};
use anyhow::{Context, Result, bail};
use c1222::ApTitle;
use tokio::sync::watch;

use super::{Engine, Phase};
use crate::gateway::alarms::Alarm;
use crate::gateway::cluster::{
    Cluster, Frame, Hold, Link, LinkId, News, Way, follow_roster, split_frame,
};
use crate::gateway::wan::End;

impl Engine {
    pub(super) fn join_cluster(&mut self, now: Instant, node: &mut Node) -> Result<()> {
        let (true, Role::Hub(hub)) = (node.is_in_cluster(), &self.config.role) else {
            return Ok(());
        };
        let bind = |address| {
            listen_tcp(address).with_context(|| {
                format!(
                    "cannot listen at {address}; free that address, or change it in amphikey.toml"
                )
            })
        };
        let listener = hub.cluster.map(bind).transpose()?;
        let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
        if let Some(address) = address {
            tracing::info!("other hubs dial in at {address}");
        }
        let key = node.member_key()?;
        let roster = node.roster(&node.link_secret()?, &node.remembered_roster()?)?;
        let own = node.as_member(key.public_key(), address, &roster)?;
        let (config, reloads) = watch::channel(self.config.clone());
        let cluster = Cluster::new(now, key, own.clone(), listener, config, self.inputs.clone())?;
        self.cluster = Some(Box::new(cluster));
        self.apply_roster(now, roster.clone());
        follow_roster(node, (own, roster), reloads, self.inputs.clone())
    }

    pub fn cluster(&mut self) -> Option<&mut Cluster> {
        self.cluster.as_deref_mut()
    }

    pub fn apply_roster(&mut self, now: Instant, roster: Roster) {
        let urls = roster.public_urls();
        if let (End::Hub(hub), true) = (&mut self.end, urls != self.directory.hubs) {
            self.directory.hubs = urls;
            hub.reassign_all(now, &self.directory);
        }
        let Some(cluster) = self.cluster() else {
            return;
        };
        let gone = cluster.admit(now, roster);
        let is_removed = cluster.is_removed();
        for link in cluster.links_where(|link| gone.contains(&link.peer)) {
            self.end_hub_link(now, link, "it is no longer a member");
        }
        for key in gone {
            self.cluster
                .iter_mut()
                .for_each(|cluster| cluster.forget(&key));
            self.alarms.set(now, Alarm::HubLost(key), None);
        }
        if is_removed {
            let message = "this hub was removed from its cluster, and lets go of its devices";
            self.alarms.set(now, Alarm::Removed, Some(message.into()));
            self.start_drain(now);
        }
    }

    pub(super) fn handle_cluster_news(&mut self, now: Instant, news: News) {
        let Some(cluster) = self.cluster() else {
            return;
        };
        match news {
            News::Up(id, link) => {
                // Ended later, an old link would take the new one's holdings with it.
                let is_replaced =
                    |old: &Link| link.is_dialled && old.is_dialled && old.peer == link.peer;
                for old in cluster.links_where(is_replaced) {
                    self.end_hub_link(now, old, "it has moved");
                }
                if let Some(cluster) = self.cluster() {
                    cluster.add_link(id, link);
                }
            }
            News::CannotDial(key, cause) => cluster.note_problem(&key, cause),
            News::Down(id, cause) => self.end_hub_link(now, id, &cause),
            News::Frames(id, frames) => {
                if let Err(error) = self.handle_frames(now, id, &frames) {
                    self.end_hub_link(now, id, &error.to_string());
                }
            }
            News::Refused(from, cause) => self.journal.refuse(
                now,
                Reason::Stranger.origin(&from.to_string()),
                format_args!("refused {from} at the cluster port: {cause}"),
            ),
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
                (frame @ (Frame::Hello { .. } | Frame::Beat(_)), true) => {
                    cluster.hear(now, link, &frame)?
                }
                (ref frame @ Frame::Device(ref device, _), true) => {
                    cluster.hear(now, link, frame)?;
                    self.follow_holders(now, device);
                }
                (Frame::Reply(id, answer), true) => cluster.handle_reply(link, id, answer),
                (Frame::Ask(id, question), false) => cluster.handle_question(link, id, question),
                (Frame::Request(request), false) => self.with_relay(now, |relay, cx| {
                    relay.handle_guest_request(link, request, cx)
                }),
                (Frame::Stamp(reading, origin), false) => self.with_relay(now, |relay, cx| {
                    relay.handle_guest_stamp(link, reading, origin, cx)
                }),
                (Frame::FlowClosed(flow), false) => {
                    self.with_relay(now, |relay, cx| relay.handle_guest_closed(link, flow, cx))
                }
                (
                    frame @ (Frame::Answer { .. } | Frame::Failure { .. } | Frame::Returned { .. }),
                    true,
                ) => self.with_relay(now, |relay, cx| relay.handle_outcome(link, frame, cx)),
                _ => bail!("it sent a frame that belongs to the other end"),
            }
        }
        Ok(())
    }

    fn end_hub_link(&mut self, now: Instant, link: LinkId, cause: &str) {
        // First, since the relay needs the hub's name, which goes with the link.
        self.with_relay(now, |relay, cx| relay.handle_hub_lost(link, cx));
        let devices = self
            .cluster()
            .map(|cluster| cluster.remove_link(now, link, cause));
        for device in devices.unwrap_or_default() {
            self.follow_holders(now, &device);
        }
    }

    /// Tells the other hubs how this one stands to a device now.
    pub(super) fn announce(&mut self, now: Instant, device: &Name) {
        let peer = self.directory.device_named(device).and_then(|it| it.peer);
        let hold = match self.phase {
            Phase::Running => peer.map_or(Hold::None, |peer| self.hold(&peer)),
            _ => Hold::None,
        };
        if let Some(cluster) = self.cluster() {
            cluster.set_hold(now, device, hold);
        }
        self.follow_holders(now, device);
    }

    /// Whatever waits for the device may have a way now.
    fn follow_holders(&mut self, now: Instant, device: &Name) {
        let Some(cluster) = &self.cluster else { return };
        let is_elsewhere = cluster.other_holders(device).next().is_some();
        self.journal.fleet.set_elsewhere(device, is_elsewhere);
        if let Some(peer) = self.directory.device_named(device).and_then(|it| it.peer) {
            self.with_relay(now, |relay, cx| relay.retry(&peer, cx));
        }
    }

    /// A stopping hub takes no more requests from the others.
    pub(super) fn leave_cluster(&mut self, now: Instant) {
        if let Some(cluster) = &mut self.cluster {
            for (_, device) in self.journal.fleet.links() {
                cluster.set_hold(now, device, Hold::None);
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
            self.end_hub_link(now, link, "it has stalled or moved");
        }
        self.tick_drain(now);
    }

    /// The hub that a request to this meter would be passed on to.
    pub fn other_hub_for(&self, meter: &ApTitle) -> Option<Name> {
        let (cluster, meter) = (
            self.cluster.as_ref()?,
            self.directory.absolute(meter.into()),
        );
        match cluster.best_way(&self.directory.device_of_meter(&meter)?.name) {
            Way::Here => None,
            Way::Via(link) => Some(cluster.name_of(link)),
        }
    }
}
