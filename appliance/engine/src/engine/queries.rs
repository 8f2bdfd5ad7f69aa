//! Status and counters. Only [`Engine::status`] takes longer with a larger fleet.

use amphikey::Fingerprint;
use amphikey_c1222::Traffic;
use amphikey_model::activity::MeterActivity;
use amphikey_model::broadcast::BroadcastRecord;
use amphikey_model::name::Name;
use amphikey_model::observation::Observations;
use amphikey_model::status;
use amphikey_model::status::{
    DeviceLink, HubLink, LinkState, MAX_DEVICES, OVERVIEW_ALARMS, OpenListener, Overview,
    RaisedAlarm, RecentRefusal, Session, Status,
};

use super::{Engine, Phase};
use crate::alarms::Alarm;
use crate::stats::RefusalSummary;
use crate::time::Now;
use crate::wan::{PeerProfile, Wan};

impl Engine {
    /// Whether a load balancer should send requests to this node.
    pub fn can_forward(&self) -> bool {
        let has_link = match &self.wan {
            Wan::Hub(hub) => !hub.is_held,
            Wan::Field(field) => field.peer_at(None).is_some(),
        };
        has_link
            && matches!(self.phase, Phase::Running)
            && self.drain.is_none()
            && self.directory.awaited.is_none()
            && !self.alarms.is_raised(&Alarm::Policy)
    }

    /// What `amphikey status` shows, with every session.
    pub fn status(&self, now: Now) -> Status {
        let lan = self.ports.lan().map(|(listener, port)| status::Listener {
            name: listener.name.clone(),
            address: port.address,
            tcp_only: !listener.takes_udp(&self.config.role),
        });
        let alarms = self.alarms.list(now, |_| None);
        Status {
            running: true,
            healthy: self.can_forward(),
            role: self.config.role.name().into(),
            ap_title: self.config.ap_title.to_string(),
            fingerprint: self.fingerprint.to_string(),
            alarms: alarms
                .map(|alarm| format!("{}. {}", alarm.message, alarm.remedy))
                .collect(),
            wan: self.ports.wan().map(|port| port.address),
            lan: lan.collect(),
            hub: self.hub_status(now).into_iter().next(),
            hubs: self.hub_status(now),
            cluster: self.cluster_status(now),
            refusals: self.stats.totals.refusals.values().sum(),
            outgoing: self.relay.outgoing(),
            outbox: self.outbox_status(now),
            lost_messages: self.lost_messages(),
            sessions: self.sessions(now, None),
        }
    }

    /// What the dashboard and the metrics show. The web server and the tunnels are left empty.
    pub fn overview(&self, now: Now) -> Overview {
        let lan = self.ports.lan().map(|(listener, port)| OpenListener {
            name: listener.name.clone(),
            address: port.address,
            allow: listener.allow.iter().map(ToString::to_string).collect(),
            tcp_only: !listener.takes_udp(&self.config.role),
        });
        let hub = self.hub_status(now).into_iter().next().map(|hub| HubLink {
            url: hub.url,
            connected: hub.connected,
            since: hub.since,
            problem: hub.problem,
            assigned: self.directory.awaited.is_none(),
            sessions: self.sessions(now, None),
        });
        let count = |state| self.stats.fleet.in_state(state).len() as u64;
        Overview {
            healthy: self.can_forward(),
            role: self.config.role.name().into(),
            ap_title: self.config.ap_title.to_string(),
            fingerprint: self.fingerprint.to_string(),
            started_at: now.time_of(self.started),
            alarms: self.raised_alarms(now, OVERVIEW_ALARMS),
            alarm_counts: self.alarms.counts(),
            wan: self.ports.wan().map(|port| port.address),
            lan: lan.collect(),
            hub,
            hubs: self.hub_status(now),
            cluster: self.cluster_status(now),
            devices_up: count(LinkState::Up),
            devices_down: count(LinkState::Down),
            sessions: self.stats.open_sessions,
            open_requests: self.relay.open_requests() as u64,
            outgoing: self.relay.outgoing(),
            outbox: self.outbox_status(now),
            lost_messages: self.lost_messages(),
            totals: self.stats.totals.clone(),
            rollout_gateways: Default::default(),
            web_problem: None,
            tunnels: Vec::new(),
            tunnel_totals: status::TunnelTotals::default(),
        }
    }

    /// The first `limit` alarms, the most urgent first.
    pub fn raised_alarms(&self, now: Now, limit: usize) -> Vec<RaisedAlarm> {
        let alarms = self.alarms.list(now, |peer| self.owner_of(peer).cloned());
        alarms.take(limit).collect()
    }

    /// The last few refusals for each reason, the newest first.
    pub fn recent_refusals(&self, now: Now) -> Vec<RecentRefusal> {
        self.stats.recent_refusals(now)
    }

    /// The state of one device's link. An unknown device is down.
    pub fn device_link(&self, now: Now, name: &Name) -> DeviceLink {
        let sessions_of = |peer: &Fingerprint| self.sessions(now, Some(*peer));
        let holders = self.cluster.as_ref().map(|cluster| cluster.holders(name));
        let peer = self.directory.peer_of(name);
        let profile = peer.and_then(|peer| self.wan.profile(&peer));
        DeviceLink {
            release: peer.and_then(|peer| self.release_of(&peer)),
            lacks: profile.map(PeerProfile::lacks).unwrap_or_default(),
            lost_messages: self.passing.accounts.losses_of(name),
            held_by: holders.unwrap_or_default(),
            ..self.stats.fleet.describe(now, name, sessions_of)
        }
    }

    /// One page of the devices that are up or down, by name.
    pub fn devices_in_state(
        &self,
        state: LinkState,
        prefix: Option<&Name>,
        after: Option<&Name>,
        limit: usize,
    ) -> Vec<Name> {
        let names = self.stats.fleet.names(state, prefix, after);
        names.take(limit.min(MAX_DEVICES + 1)).cloned().collect()
    }

    /// What each device's links have carried since the last call. A field gateway counts nothing.
    pub fn take_traffic(&mut self) -> Vec<(Name, Traffic)> {
        let Wan::Hub(hub) = &mut self.wan else {
            return Vec::new();
        };
        let counted = hub.server.take_traffic().into_iter();
        counted
            .filter_map(|(peer, traffic)| Some((self.owner_of(&peer)?.clone(), traffic)))
            .collect()
    }

    /// The meters that a hub has heard from, and the unregistered ones, since the last call.
    pub fn take_sightings(&mut self) -> MeterActivity {
        std::mem::take(&mut self.relay.meters.sightings)
    }

    /// What a hub has found in observe mode since the last call.
    pub fn take_observations(&mut self) -> Observations {
        (self.stats.observer).take(self.time.wall, &self.directory.policy)
    }

    /// The broadcasts that a hub has finished since the last call. If `is_last`, it waits no longer
    /// for any report.
    pub fn take_broadcasts(&mut self, is_last: bool) -> Vec<BroadcastRecord> {
        if is_last {
            self.with_relay(|relay, cx| relay.expire_broadcasts(true, cx));
        }
        self.relay.broadcasts.take_unlisted()
    }

    /// The entries that are due for the audit log or, if `is_last`, all that are left.
    pub fn take_refusals(&mut self, now: Now, is_last: bool) -> Vec<RefusalSummary> {
        match is_last {
            true => self.stats.audit.take_rest(),
            false => self.stats.audit.take_due(now.instant),
        }
    }

    /// On a hub, the device whose key this is, even if that is revoked.
    pub(super) fn owner_of(&self, key: &Fingerprint) -> Option<&Name> {
        match &self.wan {
            // After a rotation, a link is still named by the device's earlier key.
            Wan::Hub(hub) => match self.directory.device_of_peer(key) {
                Some(device) => Some(&device.name),
                None => hub.name_of(key),
            },
            Wan::Field(_) => None,
        }
    }

    fn hub_status(&self, now: Now) -> Vec<status::Hub> {
        match &self.wan {
            Wan::Hub(_) => Vec::new(),
            Wan::Field(field) => field.status(now),
        }
    }

    fn sessions(&self, now: Now, of: Option<Fingerprint>) -> Vec<Session> {
        self.stats.sessions(now.instant, of, |peer| {
            (self.device_name(peer), self.wan.address_of(peer))
        })
    }
}
