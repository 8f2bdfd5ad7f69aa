//! Metrics in Prometheus's text format.
//!
//! Label values are fixed words or the URLs of a gateway's hubs, so none needs escaping, and the
//! number of series does not grow with the fleet.

use std::fmt::Display;

use amphikey_model::status::{ByMode, ClusterStatus, HubState, Overview};
use strum::VariantArray;

pub const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub fn render(overview: &Overview) -> String {
    let mut text = Text::default();
    node(&mut text, overview);
    links(&mut text, overview);
    if let Some(status) = &overview.cluster {
        cluster(&mut text, status, overview.totals.passed_on);
    }
    traffic(&mut text, overview);
    outbox(&mut text, overview);
    tunnels(&mut text, overview);
    text.0
}

fn node(text: &mut Text, overview: &Overview) {
    let (version, role) = (env!("CARGO_PKG_VERSION"), &overview.role);
    text.metric("build_info", "The release and the role of this node.")
        .sample(&format!(r#"{{version="{version}",role="{role}"}}"#), 1);
    text.metric("start_time_seconds", "When the node started, in Unix time.")
        .value(overview.started_at.as_second());
    text.metric("healthy", "Whether the node can forward.")
        .value(u8::from(overview.healthy));
    text.metric("alarms", "Alarms that are raised.")
        .by("kind", &overview.alarm_counts);
}

fn links(text: &mut Text, overview: &Overview) {
    if let Some(hub) = &overview.hub {
        text.metric("hub_connected", "Whether a link to a hub is up.")
            .value(u8::from(hub.connected));
        let hubs = overview.hubs.iter();
        text.metric("hub_link_up", "Whether the link to this address is up.")
            .by("url", hubs.map(|hub| (&hub.url, u8::from(hub.connected))));
    } else {
        let states = [("up", overview.devices_up), ("down", overview.devices_down)];
        text.metric("devices", "Verified devices, by the state of their link.")
            .by("state", states);
        text.metric("rollout_gateways", "Gateways of open rollouts, by state.")
            .by("state", &overview.rollout_gateways);
    }
}

fn cluster(text: &mut Text, ClusterStatus { hubs }: &ClusterStatus, passed_on: u64) {
    let count = |state| (state, hubs.iter().filter(|hub| hub.state == state).count());
    text.metric("cluster_hubs", "Hubs, by their state as this one sees it.")
        .by("state", HubState::VARIANTS.iter().copied().map(count));
    let this = hubs.iter().find(|hub| hub.is_this);
    text.metric("cluster_held_devices", "Devices connected to this hub.")
        .value(this.map_or(0, |hub| hub.devices));
    text.metric("cluster_passed_on_total", "Requests sent to other hubs.")
        .value(passed_on);
}

fn traffic(text: &mut Text, overview: &Overview) {
    let totals = &overview.totals;
    text.metric("sessions", "Open sessions.")
        .by_mode(overview.sessions);
    text.metric("open_requests", "Requests sent and not answered yet.")
        .value(overview.open_requests);
    text.metric(
        "outgoing_connections",
        "Connections to meters or head-ends.",
    )
    .value(overview.outgoing.connections);
    text.metric("outgoing_addresses", "Their addresses that are in use.")
        .value(overview.outgoing.addresses);
    text.metric("unreachable_addresses", "Addresses whose last try failed.")
        .value(overview.outgoing.unreachable);
    text.metric("messages_total", "C12.22 messages carried, both ways.")
        .by_mode(totals.messages);
    text.metric("message_bytes_total", "The bytes of the messages carried.")
        .by_mode(totals.bytes);
    text.metric("handshakes_total", "Handshakes completed.")
        .by_mode(totals.handshakes);
    text.metric("broadcasts_total", "Broadcasts from head-ends.")
        .value(totals.broadcasts);
    text.metric(
        "broadcast_meters_total",
        "Their meters, by whether they were reached.",
    )
    .by("result", totals.broadcast_meters.by_reach());
    text.metric(
        "refusals_total",
        "Messages, handshakes and connections refused or failed.",
    )
    .by("reason", &totals.refusals);
    text.metric(
        "observed_refusals_total",
        "Messages that only observe mode let through.",
    )
    .value(totals.observed_refusals);
}

fn outbox(text: &mut Text, overview: &Overview) {
    text.metric(
        "lost_messages_total",
        "Meters' own messages that were lost.",
    )
    .value(overview.lost_messages);
    if let Some(outbox) = overview.outbox {
        text.metric("outbox_messages", "Meters' own messages that wait.")
            .value(outbox.messages);
        text.metric("outbox_bytes", "The room that they take.")
            .value(outbox.bytes);
        text.metric("outbox_oldest_seconds", "How long the oldest has waited.")
            .value(outbox.oldest_seconds);
    }
}

fn tunnels(text: &mut Text, overview: &Overview) {
    let totals = overview.tunnel_totals;
    let states = [("ready", totals.ready), ("blocked", totals.blocked)];
    text.metric("tunnels", "Tunnels, by whether they accept connections.")
        .by("state", states);
    text.metric("tunnel_connections", "Open connections through tunnels.")
        .value(totals.connections);
    text.metric(
        "tunnel_failures_total",
        "Tunnel connections refused or broken.",
    )
    .value(totals.failures);
}

#[derive(Default)]
struct Text(String);

impl Text {
    /// Declares a metric. By Prometheus's convention, it is a counter if its name ends in `_total`.
    fn metric(&mut self, name: &'static str, help: &str) -> Metric<'_> {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        let text = &mut self.0;
        *text += &format!("# HELP amphikey_{name} {help}\n# TYPE amphikey_{name} {kind}\n");
        Metric { text, name }
    }
}

struct Metric<'a> {
    text: &'a mut String,
    name: &'static str,
}

impl Metric<'_> {
    fn value(mut self, value: impl Display) {
        self.sample("", value);
    }

    fn by(mut self, label: &str, samples: impl IntoIterator<Item = (impl Display, impl Display)>) {
        for (word, value) in samples {
            self.sample(&format!(r#"{{{label}="{word}"}}"#), value);
        }
    }

    fn by_mode(self, values: ByMode) {
        let deniable = ("deniable", values.deniable);
        self.by("mode", [deniable, ("authenticated", values.authenticated)]);
    }

    fn sample(&mut self, labels: &str, value: impl Display) {
        *self.text += &format!("amphikey_{}{labels} {value}\n", self.name);
    }
}
