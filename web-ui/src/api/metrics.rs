//! Prometheus's text format. Every label's values are a fixed set of plain words, so nothing needs
//! escaping, and the number of series does not grow with the fleet.

use std::fmt::Display;

use amphikey_model::live::{ByMode, ClusterStatus, HubState, Overview};

pub const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub fn render(overview: &Overview) -> String {
    let Overview {
        totals, tunnels, ..
    } = overview;
    let mut text = Text::default();
    let version = env!("CARGO_PKG_VERSION");
    let about = format!("{{version=\"{version}\",role=\"{}\"}}", overview.role);
    text.family(
        "build_info",
        "The release and the role of this node.",
        [(about, 1)],
    );
    text.one(
        "start_time_seconds",
        "When the node started, in Unix time.",
        overview.started_at.as_second(),
    );
    text.one(
        "healthy",
        "Whether the node can forward.",
        u8::from(overview.healthy),
    );
    text.labelled(
        "alarms",
        "Alarms that are raised.",
        "kind",
        &overview.alarm_counts,
    );
    match &overview.hub {
        Some(hub) => {
            text.one(
                "hub_connected",
                "Whether a link to a hub is up.",
                u8::from(hub.connected),
            );
            let links = overview
                .hubs
                .iter()
                .map(|hub| (&hub.url, u8::from(hub.connected)));
            text.labelled(
                "hub_link_up",
                "Whether the link to this address is up.",
                "url",
                links,
            );
        }
        None => {
            let states = [("up", overview.devices_up), ("down", overview.devices_down)];
            text.labelled(
                "devices",
                "Verified devices, by the state of their link.",
                "state",
                states,
            );
        }
    }
    if let Some(ClusterStatus { hubs }) = &overview.cluster {
        let count = |state| (state, hubs.iter().filter(|hub| hub.state == state).count());
        text.labelled(
            "cluster_hubs",
            "The hubs of the cluster, by their state as this one sees it.",
            "state",
            HubState::ALL.map(count),
        );
        text.one(
            "cluster_held_devices",
            "Devices that this hub holds itself.",
            hubs.iter()
                .find(|hub| hub.is_this)
                .map_or(0, |hub| hub.devices),
        );
        text.one(
            "cluster_passed_on_total",
            "Requests passed on to other hubs.",
            overview.totals.passed_on,
        );
    }
    text.by_mode("sessions", "Open sessions.", overview.sessions);
    text.one(
        "open_requests",
        "Requests sent over a link and not answered yet.",
        overview.open_requests,
    );
    text.by_mode(
        "messages_total",
        "C12.22 messages carried, both ways.",
        totals.messages,
    );
    text.by_mode(
        "message_bytes_total",
        "The bytes of the messages carried.",
        totals.bytes,
    );
    text.by_mode(
        "handshakes_total",
        "Handshakes completed.",
        totals.handshakes,
    );
    text.labelled(
        "refusals_total",
        "Messages, handshakes and connections refused or failed.",
        "reason",
        &totals.refusals,
    );

    let blocked = tunnels
        .iter()
        .filter(|tunnel| tunnel.problem.is_some())
        .count();
    let states = [("ready", tunnels.len() - blocked), ("blocked", blocked)];
    text.labelled(
        "tunnels",
        "Tunnels, by whether they would take a connection.",
        "state",
        states,
    );
    let connections: usize = tunnels.iter().map(|tunnel| tunnel.connections).sum();
    text.one(
        "tunnel_connections",
        "Open connections through tunnels.",
        connections,
    );
    let failures: u64 = tunnels.iter().map(|tunnel| tunnel.failures).sum();
    text.one(
        "tunnel_failures_total",
        "Tunnel connections refused or broken.",
        failures,
    );
    text.0
}

#[derive(Default)]
struct Text(String);

impl Text {
    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, [(String::new(), value)]);
    }

    fn by_mode(&mut self, name: &str, help: &str, values: ByMode) {
        let modes = [
            ("deniable", values.deniable),
            ("authenticated", values.authenticated),
        ];
        self.labelled(name, help, "mode", modes);
    }

    fn labelled(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        let samples = samples
            .into_iter()
            .map(|(word, value)| (format!("{{{label}=\"{word}\"}}"), value));
        self.family(name, help, samples);
    }

    /// By Prometheus's convention, counters are those whose name ends in `_total`.
    fn family(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, impl Display)>,
    ) {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        self.0 += &format!("# HELP amphikey_{name} {help}\n# TYPE amphikey_{name} {kind}\n");
        for (labels, value) in samples {
            self.0 += &format!("amphikey_{name}{labels} {value}\n");
        }
    }
}
