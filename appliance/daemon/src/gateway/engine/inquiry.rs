//! What the engine tells about itself. Only [`Engine::status`] takes longer with a larger fleet.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::live::{
    DeviceLink, HubLink, LinkState, MAX_DEVICES, OVERVIEW_ALARMS, OpenListener, Overview,
    RaisedAlarm, RecentRefusal, time_of,
};
use amphikey_model::name::Name;
use amphikey_model::status;
use amphikey_model::status::{Session, Status};

use super::{Engine, Phase};
use crate::gateway::alarms::Alarm;
use crate::gateway::wan::{End, PeerProfile};

impl Engine {
    pub fn can_forward(&self) -> bool {
        let has_link = match &self.end {
            End::Hub(hub) => !hub.is_held(),
            End::Field(field) => field.peer_at(None).is_some(),
        };
        has_link
            && matches!(self.phase, Phase::Running)
            && self.drain.is_none()
            && self.directory.awaited.is_none()
            && !self.alarms.is_raised(&Alarm::Policy)
    }

    pub fn status(&self, now: Instant) -> Status {
        let lan = self
            .listeners
            .lan()
            .map(|(listener, port)| status::Listener {
                name: listener.name.clone(),
                address: port.address,
                tcp_only: !listener.takes_udp(&self.config.role),
            });
        let alarms = self.alarms.list(|_| None);
        Status {
            running: true,
            healthy: self.can_forward(),
            role: self.config.role.name().into(),
            ap_title: self.config.ap_title.to_string(),
            fingerprint: self.fingerprint.to_string(),
            alarms: alarms
                .map(|alarm| format!("{}. {}", alarm.message, alarm.remedy))
                .collect(),
            wan: self.listeners.wan().map(|port| port.address),
            lan: lan.collect(),
            hub: self.hub_status().into_iter().next(),
            hubs: self.hub_status(),
            cluster: self.cluster.as_ref().map(|cluster| cluster.status()),
            refusals: self.journal.totals.refusals.values().sum(),
            sessions: self.sessions(now, None),
        }
    }

    pub fn overview(&self, now: Instant) -> Overview {
        let lan = self.listeners.lan().map(|(listener, port)| OpenListener {
            name: listener.name.clone(),
            address: port.address,
            allow: listener.allow.iter().map(ToString::to_string).collect(),
            tcp_only: !listener.takes_udp(&self.config.role),
        });
        let hub = self.hub_status().into_iter().next().map(|hub| HubLink {
            url: hub.url,
            connected: hub.connected,
            since: hub.since,
            problem: hub.problem,
            assigned: self.directory.awaited.is_none(),
            sessions: self.sessions(now, None),
        });
        let count = |state| self.journal.fleet.in_state(state).len() as u64;
        Overview {
            healthy: self.can_forward(),
            role: self.config.role.name().into(),
            ap_title: self.config.ap_title.to_string(),
            fingerprint: self.fingerprint.to_string(),
            started_at: time_of(self.started),
            alarms: self.raised_alarms(OVERVIEW_ALARMS),
            alarm_counts: self.alarms.counts(),
            wan: self.listeners.wan().map(|port| port.address),
            lan: lan.collect(),
            hub,
            hubs: self.hub_status(),
            cluster: self.cluster.as_ref().map(|cluster| cluster.status()),
            devices_up: count(LinkState::Up),
            devices_down: count(LinkState::Down),
            sessions: self.journal.open_sessions,
            open_requests: self.relay.open_requests() as u64,
            totals: self.journal.totals.clone(),
            web_problem: None,
            tunnels: Vec::new(),
        }
    }

    pub fn raised_alarms(&self, limit: usize) -> Vec<RaisedAlarm> {
        let alarms = self.alarms.list(|peer| self.owner_of(peer).cloned());
        alarms.take(limit).collect()
    }

    pub fn recent_refusals(&self) -> Vec<RecentRefusal> {
        self.journal.recent_refusals()
    }

    pub fn device_link(&self, now: Instant, name: &Name) -> DeviceLink {
        let sessions_of = |peer: &Fingerprint| self.sessions(now, Some(*peer));
        let holders = self.cluster.as_ref().map(|cluster| cluster.holders(name));
        let peer = self.directory.device_named(name).and_then(|it| it.peer);
        let profile = peer.and_then(|peer| self.end.wan().profile(&peer));
        DeviceLink {
            release: profile.and_then(|it| it.release.as_deref().map(Into::into)),
            lacks: profile.map(PeerProfile::lacks).unwrap_or_default(),
            held_by: holders.unwrap_or_default(),
            ..self.journal.fleet.describe(name, sessions_of)
        }
    }

    pub fn devices_in_state(
        &self,
        state: LinkState,
        prefix: Option<&Name>,
        after: Option<&Name>,
        limit: usize,
    ) -> Vec<Name> {
        let names = self.journal.fleet.names(state, prefix, after);
        names.take(limit.min(MAX_DEVICES + 1)).cloned().collect()
    }

    /// On a hub, the device whose key this is, even if that is revoked.
    pub(super) fn owner_of(&self, key: &Fingerprint) -> Option<&Name> {
        match &self.end {
            // After a rotation, a link still goes by the key that the device had before.
            End::Hub(hub) => match self.directory.device_of_peer(key) {
                Some(device) => Some(&device.name),
                None => hub.name_of(key),
            },
            End::Field(_) => None,
        }
    }

    fn hub_status(&self) -> Vec<status::Hub> {
        match &self.end {
            End::Hub(_) => Vec::new(),
            End::Field(field) => field.status(),
        }
    }

    fn sessions(&self, now: Instant, of: Option<Fingerprint>) -> Vec<Session> {
        self.journal.sessions(now, of, |peer| {
            (self.device_name(peer), self.end.wan().address_of(peer))
        })
    }
}
