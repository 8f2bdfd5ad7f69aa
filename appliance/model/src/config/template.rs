//! The commented file that `init` writes.

use std::fmt::Display;
use std::net::SocketAddr;

use super::tunnel::DEFAULT_MAX_CONNECTIONS;
use super::{Config, Field, Hub, Limits, Listener, Network, Role, VERSION, Web};

pub const DATABASE_COMMENT: &str =
    "# Where the registry is. The password is in database.secret. A change needs a restart.\n";

impl Config {
    /// The configuration as a file. Limits are shown at their defaults and tunnels by example, as
    /// comments.
    pub fn to_commented_toml(&self) -> String {
        let role = match &self.role {
            Role::Hub(hub) => hub_section(hub),
            Role::Field(field) => field_section(field),
        };
        let lan: String = self
            .lan
            .iter()
            .map(|listener| lan_section(listener, &self.role))
            .collect();
        let web = self.web.iter().map(web_section);
        format!(
            "\
# AmphiKey. After a change, run `amphikey config check` and then `amphikey config reload`.
version = {VERSION}

# This node's address between gateways. A change needs a restart.
ap_title = {ap_title}

{role}
# Plain C12.22. Whoever reaches a listener can command meters, so `allow` names the networks that
# may; empty means loopback alone. Repeat the section for more listeners: policy rules can tell
# them apart by name.
{lan}{web}{tunnels}
{limits}",
            ap_title = quoted(&self.ap_title),
            web = web.collect::<String>(),
            tunnels = tunnel_examples(&self.role),
            limits = limits_section(&Limits::default()),
        )
    }
}

fn hub_section(hub: &Hub) -> String {
    let head_end = match &hub.head_end {
        Some(head_end) => format!("head_end = {}", quoted(head_end)),
        None => "# head_end = \"tcp://192.0.2.10:1153\"".into(),
    };
    let head_end_ap_titles = match hub.head_end_ap_titles.as_slice() {
        [] => "# head_end_ap_titles = [\".123.4\"]".into(),
        titles => format!("head_end_ap_titles = {}", list(titles)),
    };
    let public_urls = match hub.public_urls.as_slice() {
        [] => "# public_urls = [\"tcp://hub.example:1154\"]".into(),
        urls => format!("public_urls = {}", list(urls)),
    };
    let database = hub.database.as_ref().map_or(String::new(), |url| {
        format!(
            "{DATABASE_COMMENT}database = {}\n{}",
            quoted(url),
            cluster_lines(hub)
        )
    });
    format!(
        "\
[hub]
# Where devices dial in, on TCP and UDP.
wan = {wan}
# Where enrolment tokens tell a new gateway to dial, if not at `wan` itself.
{public_urls}
# Where meters' own messages go.
{head_end}
# The head-end's own ApTitles. No subtree that lies around one takes it in.
{head_end_ap_titles}
# What an ApTitle with a leading dot is relative to. A change needs a restart.
base_oid = {base_oid}
{database}",
        wan = quoted(&hub.wan),
        base_oid = quoted(&hub.base_oid),
    )
}

fn cluster_lines(hub: &Hub) -> String {
    let cluster = match &hub.cluster {
        Some(address) => format!("cluster = {}", quoted(address)),
        None => "# cluster = \"0.0.0.0:1155\"".into(),
    };
    let url = match &hub.cluster_url {
        Some(url) => format!("cluster_url = {}", quoted(url)),
        None => "# cluster_url = \"tcp://hub-a.internal:1155\"".into(),
    };
    format!(
        "\
# Where other hubs dial in, and what they dial if not that address. A change needs a restart.
{cluster}
{url}
"
    )
}

fn field_section(field: &Field) -> String {
    format!(
        "\
[field]
# The hub to dial, over tcp:// or udp://. Its key is in hub.pem. For a cluster, give a list: the
# gateway keeps links to two of them.
hub = {hub}
# Whether to dial also the public_urls that a cluster's hubs announce.
learn_hubs = {learn_hubs}
# The HTTP proxy to dial hubs through. Its USER:PASSWORD, if any, is in proxy.secret.
{proxy}
# A change needs a restart.
hub_ap_title = {hub_ap_title}
# What may reach a meter in Deniable Mode, whatever the hub's policy says. The classes are
# \"telemetry\", \"opaque\" (encrypted by the head-end) and \"control\".
deniable_classes = {classes}
# The networks that the hub's tunnels may use here. The hub cannot widen them. Unset, they are
# those that the listeners allow. With [], there are none.
{reach}
",
        hub = match field.hubs.as_slice() {
            [only] => quoted(only),
            several => list(several),
        },
        proxy = match &field.proxy {
            Some(proxy) => format!("proxy = {}", quoted(proxy)),
            None => "# proxy = \"http://proxy.example:3128\"".into(),
        },
        reach = match &field.reach {
            Some(reach) => format!("reach = {}", list(reach)),
            None => "# reach = [\"192.168.7.0/24\"]".into(),
        },
        learn_hubs = field.learn_hubs,
        hub_ap_title = quoted(&field.hub_ap_title),
        classes = list(&field.deniable_classes),
    )
}

fn lan_section(listener: &Listener, role: &Role) -> String {
    let (default, example) = match role {
        Role::Hub(_) => ("Unset, only a listener on loopback does.", true),
        Role::Field(_) => ("Unset, it does.", false),
    };
    let udp = match listener.udp {
        Some(udp) => format!("udp = {udp}"),
        None => format!("# udp = {example}"),
    };
    format!(
        "\
[[lan]]
name = {name}
{access}\
# Whether it takes UDP beside TCP, although a datagram's source can be forged to get past `allow`.
# {default}
{udp}

",
        name = quoted(&listener.name),
        access = access(listener.listen, &listener.allow),
    )
}

fn web_section(web: &Web) -> String {
    format!(
        "\
# The web interface, the REST API and /metrics. Remove the section to turn them off. Any address but
# loopback is HTTPS only, and needs `allow`: the networks that may connect, besides this machine.
[web]
{access}\
# The names that browsers may use, besides this machine's own name and addresses.
# hosts = [\"amphikey.utility.example\"]
# Your own certificate chain and its key, as PEM files in this folder. Without them, the node makes a
# certificate itself. A reload takes a renewed one.
# certificate = \"chain.crt\"
# private_key = \"chain.key\"

",
        access = access(web.listen, &web.allow),
    )
}

fn tunnel_examples(role: &Role) -> String {
    let (guests, peer) = match role {
        Role::Hub(_) => (
            "# peer = [\"pole-7\", \"pole-8\"]\n",
            "# peer = \"pole-7\"\n",
        ),
        Role::Field(_) => ("", ""),
    };
    format!(
        "\
# Most tunnels are made with `amphikey tunnel add` on the hub, and need nothing here. A direct one,
# on TCP, has a section at each end. The mode is \"authenticated\" or \"deniable\", and the same at both.
# So is the name, which by default is the serving end's port. The end beside the server:
# [[tunnel]]
# name = \"rtu\"
# listen = \"0.0.0.0:8502\"
# target = \"192.0.2.20:502\"
# mode = \"authenticated\"
{guests}# max_connections = {DEFAULT_MAX_CONNECTIONS}
#
# The end beside the clients, which takes plain TCP. Any address but loopback needs `allow`.
# [[tunnel]]
# name = \"rtu\"
# listen = \"127.0.0.1:5020\"
# to = \"198.51.100.7:8502\"
# mode = \"authenticated\"
{peer}"
    )
}

fn limits_section(limits: &Limits) -> String {
    format!(
        "\
[limits]
# How long a meter or head-end may take to answer, before the requester gets `nett`. Hub and field
# gateway each keep this timer, so raise it on both.
# answer_timeout_seconds = {}
# How long a request waits for an absent link, before the requester gets `netr`.
# session_wait_seconds = {}
# A command that is not written to its meter this long after the hub sent it never is. The hub's
# setting holds. Raise it for links below 20 kbit/s.
# command_expiry_seconds = {}
# The largest plain APDU.
# apdu_bytes = {}
# The largest APDU between gateways, from 128. Unset, it is 1500 on TCP, 548 on UDP and 1232 on UDP
# over IPv6.
# wan_apdu_bytes = 1500
# The most plain connections and UDP peers coming in, and as many again going out.
# lan_connections = {}
# The most TCP connections from devices.
# wan_connections = {}
# The most handshakes under way at once.
# half_open_handshakes = {}
# A session is replaced before this age or this many records.
# rekey_after_seconds = {}
# rekey_after_records = {}
# How often an idle field gateway sends on UDP, to hold its NAT mapping. On TCP, a third as often.
# keep_alive_seconds = {}
# The silence after which a link counts as down. Keep it the same on hub and field gateway.
# dead_after_seconds = {}
# On a hub: the data that a device may use in a month before an alarm is raised. 0 is no limit.
# monthly_megabytes = {}
# How much of its meters' own messages a field gateway keeps for the head-end, and for how long.
# outbox_megabytes = {}
# outbox_hours = {}
# How long a connection for tunnels stays open unused. A new one costs a handshake of up to 30 KB.
# tunnel_idle_seconds = {}
# How long the peer may owe a receipt, before the link is ended with an alarm.
# receipt_timeout_seconds = {}
# How long evidence of commands is kept.
# evidence_days = {}
# Its room. Unset, that is half of a hub's disk, and a tenth of a field gateway's.
# evidence_megabytes = 20000
# Once that is full, \"refuse\" what would go unproved, or \"delete-oldest\".
# evidence_when_full = \"refuse\"
",
        limits.answer_timeout_seconds.0,
        limits.session_wait_seconds.0,
        limits.command_expiry_seconds.0,
        limits.apdu_bytes.0,
        limits.lan_connections.0,
        limits.wan_connections.0,
        limits.half_open_handshakes.0,
        limits.rekey_after_seconds.0,
        limits.rekey_after_records.0,
        limits.keep_alive_seconds.0,
        limits.dead_after_seconds.0,
        limits.monthly_megabytes.0,
        limits.outbox_megabytes.0,
        limits.outbox_hours.0,
        limits.tunnel_idle_seconds.0,
        limits.receipt_timeout_seconds.0,
        limits.evidence_days.0,
    )
}

fn access(listen: SocketAddr, allow: &[Network]) -> String {
    format!("listen = {}\nallow = {}\n", quoted(&listen), list(allow))
}

fn quoted(value: &impl Display) -> toml::Value {
    value.to_string().into()
}

fn list(values: &[impl Display]) -> toml::Value {
    toml::Value::Array(values.iter().map(quoted).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_written_file_reads_back_as_the_same_configuration() {
        let hub = Role::Hub(Hub {
            wan: "[::]:1154".parse().unwrap(),
            public_urls: vec!["tcp://hub.example:1154".parse().unwrap()],
            head_end: Some("udp://head-end.example:1153".parse().unwrap()),
            head_end_ap_titles: vec![".123.4".parse().unwrap()],
            base_oid: "1.3.6.1.4".parse().unwrap(),
            database: Some("postgres://hub@db.example/grid".parse().unwrap()),
            cluster: Some("[::]:1155".parse().unwrap()),
            cluster_url: Some("tcp://hub.internal:1155".parse().unwrap()),
        });
        let field = Role::Field(Field {
            hubs: vec![
                "tcp://[::1]:1154".parse().unwrap(),
                "udp://hub:1".parse().unwrap(),
            ],
            learn_hubs: false,
            proxy: None,
            hub_ap_title: ".9.9".parse().unwrap(),
            deniable_classes: Field::default_floor(),
            reach: Some(vec!["192.0.2.0/25".parse().unwrap()]),
        });
        for (role, udp) in [(hub, Some(true)), (field, None)] {
            let listener = Listener {
                name: "bill\"ing".parse().unwrap(),
                listen: "192.0.2.1:1153".parse().unwrap(),
                allow: vec!["192.0.2.0/24".parse().unwrap()],
                udp,
            };
            let office = vec!["198.51.100.0/24".parse().unwrap()];
            let web = Some(Web::at("192.0.2.1:8153".parse().unwrap(), office));
            let config = Config {
                ap_title: ".1.2".parse().unwrap(),
                role,
                lan: vec![listener],
                web,
                tunnels: Vec::new(),
                limits: Limits::default(),
            };
            assert_eq!(Config::parse(&config.to_commented_toml()), Ok(config));
        }
    }
}
