//! A change to a gateway's `amphikey.toml` that its hub may push: TOML with only the settings to
//! change. It can take trust away from the hub, but never give it more.

use std::net::IpAddr;
use std::ops::Range;

use serde::Deserialize;
use toml_edit::{Document, DocumentMut, Item, TableLike};

use super::{Config, Field, Limits, Listener, Network, Role};
use crate::endpoint::{Endpoint, Host};
use crate::name::Name;
use crate::policy::Class;
use crate::toml_file::LineError;

/// The most bytes of a patch.
pub const MAX_PATCH_LEN: usize = 16 << 10;

/// What may be changed, by section. A setting that is not here can be changed only at the gateway.
const CHANGEABLE: [(&str, &[&str]); 3] = [
    ("field", &["hub", "learn_hubs", "deniable_classes", "reach"]),
    ("lan", &["name", "allow", "udp"]),
    (
        "limits",
        &[
            "answer_timeout_seconds",
            "session_wait_seconds",
            "command_expiry_seconds",
            "apdu_bytes",
            "wan_apdu_bytes",
            "lan_connections",
            "rekey_after_seconds",
            "rekey_after_records",
            "keep_alive_seconds",
            "dead_after_seconds",
            "outbox_megabytes",
            "outbox_hours",
            "tunnel_idle_seconds",
            "receipt_timeout_seconds",
            "evidence_days",
            "evidence_megabytes",
        ],
    ),
];

/// A patch that has passed every check that needs no gateway.
#[derive(Debug, Clone)]
pub struct Patch(DocumentMut);

/// What a gateway knows of its surroundings, besides its file.
#[expect(missing_debug_implementations, reason = "it holds a function")]
pub struct Site<'a> {
    /// The networks that its interfaces are on.
    pub networks: Vec<Network>,
    /// The addresses of a host's name.
    pub resolve: &'a dyn Fn(&Endpoint) -> Vec<IpAddr>,
}

/// Reading a patch as this checks each value.
#[derive(Deserialize)]
#[expect(dead_code, reason = "only the errors are used")]
struct Values {
    field: Option<FieldValues>,
    lan: Option<Vec<ListenerValues>>,
    limits: Option<Limits>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the errors are used")]
struct FieldValues {
    #[serde(default, deserialize_with = "super::hub_addresses")]
    hub: Vec<Endpoint>,
    learn_hubs: Option<bool>,
    deniable_classes: Option<Vec<Class>>,
    reach: Option<Vec<Network>>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the errors are used")]
struct ListenerValues {
    name: Option<Name>,
    allow: Option<Vec<Network>>,
    udp: Option<bool>,
}

impl Patch {
    /// Checks its size, its syntax, its values, and that a hub may change each of its settings.
    pub fn parse(text: &str) -> Result<Self, LineError> {
        let at = |span: Option<Range<usize>>, message: &str| {
            LineError::at(text, span.unwrap_or(0..0), message.trim())
        };
        if text.len() > MAX_PATCH_LEN {
            let message = format!("a change has at most {MAX_PATCH_LEN} bytes");
            return Err(at(None, &message));
        }
        let patch = Document::parse(text).map_err(|it| at(it.span(), it.message()))?;
        let mut settings = 0;
        for (name, item) in patch.iter() {
            let Some((_, keys)) = CHANGEABLE.iter().find(|(section, _)| *section == name) else {
                let message = format!(
                    "a hub cannot change `{name}`; it can change settings under [field], [[lan]] \
                     and [limits]"
                );
                return Err(at(patch.key(name).and_then(|it| it.span()), &message));
            };
            for section in sections(item) {
                if let Some((key, _)) = section.iter().find(|(key, _)| !keys.contains(key)) {
                    let keys = keys.iter().copied().filter(|key| *key != "name");
                    let message = format!(
                        "a hub cannot change `{key}`; in `{name}` it can change {}",
                        Vec::from_iter(keys).join(", ")
                    );
                    return Err(at(section.key(key).and_then(|it| it.span()), &message));
                }
                settings += section.iter().filter(|(key, _)| *key != "name").count();
            }
        }
        toml::from_str::<Values>(text).map_err(|it| at(it.span(), it.message()))?;
        match settings {
            0 => Err(at(None, "the file has no setting to change")),
            _ => Ok(Self(patch.into_mut())),
        }
    }

    /// The gateway's `file` with these settings, and with its comments. Refused if the result is not
    /// valid, or gives the hub more than it had.
    pub fn apply(&self, file: &str, site: &Site) -> Result<String, String> {
        let old = Config::parse(file).map_err(|it| format!("its amphikey.toml is wrong: {it}"))?;
        let text = self.merge_into(file, &old)?;
        let new = Config::parse(&text).map_err(|it| it.message)?;
        let (Role::Field(was), Role::Field(is)) = (&old.role, &new.role) else {
            return Err("only a field gateway takes a change from a hub".into());
        };
        check_floor(was, is)?;
        check_networks(&old, &new)?;
        check_hubs(&old, was, is, site)?;
        check_limits(&old.limits, &new.limits)?;
        Ok(text)
    }

    fn merge_into(&self, file: &str, old: &Config) -> Result<String, String> {
        let mut file: DocumentMut = file.parse().map_err(|_| "its amphikey.toml is not TOML")?;
        for (name, item) in self.0.iter() {
            for section in sections(item) {
                let target = match name {
                    "lan" => &mut file[name][find_listener(&old.lan, section)?],
                    _ => file.entry(name).or_insert_with(toml_edit::table),
                };
                for (key, value) in section.iter().filter(|(key, _)| *key != "name") {
                    let mut value = (value.clone().into_value())
                        .map_err(|_| format!("`{key}` has no value"))?;
                    let former = target.get(key).and_then(Item::as_value);
                    *value.decor_mut() = former.map(|it| it.decor().clone()).unwrap_or_default();
                    target[key] = value.into();
                }
            }
        }
        Ok(file.to_string())
    }
}

/// The table that `item` is, or the tables that it lists.
fn sections(item: &Item) -> Vec<&dyn TableLike> {
    match item.as_table_like() {
        Some(table) => vec![table],
        None => (0..)
            .map_while(|index: usize| item.get(index))
            .filter_map(Item::as_table_like)
            .collect(),
    }
}

/// A section without a name means the gateway's only listener.
fn find_listener(listeners: &[Listener], section: &dyn TableLike) -> Result<usize, String> {
    match section.get("name").and_then(Item::as_str) {
        Some(name) => (listeners.iter().position(|it| it.name.as_str() == name))
            .ok_or_else(|| format!("it has no listener named {name:?}, and a hub cannot add one")),
        None if listeners.len() == 1 => Ok(0),
        None => Err(format!(
            "it has {} listeners, so [[lan]] needs a `name`",
            listeners.len()
        )),
    }
}

fn only_on_site(what: impl std::fmt::Display) -> Result<(), String> {
    Err(format!("{what}; that can be done only at the gateway"))
}

fn check_floor(old: &Field, new: &Field) -> Result<(), String> {
    let mut classes = new.deniable_classes.iter();
    match classes.find(|class| !old.deniable_classes.contains(class)) {
        Some(class) => only_on_site(format!("\"{class}\" would lower the gateway's floor")),
        None => Ok(()),
    }
}

fn check_networks(old: &Config, new: &Config) -> Result<(), String> {
    let outside = |networks: Vec<Network>, bounds: &[Network]| {
        (networks.into_iter()).find(|network| !bounds.iter().any(|it| it.covers(network)))
    };
    if let Some(network) = outside(new.reach(), &old.reach()) {
        return only_on_site(format!("{network} would widen the gateway's reach"));
    }
    for (was, is) in old.lan.iter().zip(&new.lan) {
        let name = &is.name;
        if let Some(network) = outside(is.networks(), &[was.networks(), old.reach()].concat()) {
            return only_on_site(format!("{network} would open the listener {name} wider"));
        }
        if is.takes_udp(&new.role) && !was.takes_udp(&old.role) {
            return only_on_site(format!("`udp` would open the listener {name} wider"));
        }
    }
    Ok(())
}

/// A new address must not lead into the gateway's own networks, unless a hub is there already.
fn check_hubs(config: &Config, old: &Field, new: &Field, site: &Site) -> Result<(), String> {
    if new.learn_hubs && !old.learn_hubs {
        return only_on_site("`learn_hubs` would let the hub name any address to dial");
    }
    let addresses = |hub: &Endpoint| match hub.host() {
        Ok(Host::Ip(ip)) => vec![*ip],
        _ => (site.resolve)(hub),
    };
    let mut own = [Network::of_this_link(), config.reach()].concat();
    own.extend(config.lan.iter().flat_map(Listener::networks));
    own.extend(&site.networks);
    for hub in new.hubs.iter().filter(|hub| !old.hubs.contains(hub)) {
        let found = addresses(hub);
        // A proxy looks names up itself.
        if found.is_empty() && new.proxy.is_none() {
            return Err(format!("the gateway finds no address for {hub}"));
        }
        let has_hub = |network: &Network| {
            (old.hubs.iter().flat_map(addresses)).any(|ip| network.contains(ip))
        };
        let is_entered = |it: &&Network| found.iter().any(|ip| it.contains(*ip)) && !has_hub(it);
        if let Some(network) = own.iter().find(is_entered) {
            return only_on_site(format!(
                "{hub} would make the gateway dial into its own network {network}"
            ));
        }
    }
    Ok(())
}

fn check_limits(old: &Limits, new: &Limits) -> Result<(), String> {
    let (was, is) = (old.retention(), new.retention());
    // Unset, the limit follows the disk, so any number may be lower.
    let has_less_room = is.bytes < was.bytes || is.bytes.is_some() != was.bytes.is_some();
    let lowered = [
        ("evidence_days", is.age < was.age),
        ("evidence_megabytes", has_less_room),
        ("outbox_hours", new.outbox_age() < old.outbox_age()),
        ("outbox_megabytes", new.outbox_bytes() < old.outbox_bytes()),
        ("apdu_bytes", new.apdu_len() < old.apdu_len()),
    ];
    match lowered.iter().find(|(_, is_lower)| *is_lower) {
        Some((key, _)) => only_on_site(format!("lowering `{key}` could erase what is kept")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\
version = 2
ap_title = \".1.2\"
[field]
# The hub.
hub = \"tcp://10.9.0.1:1154\" # By the private APN.
learn_hubs = false
hub_ap_title = \".1.1\"
deniable_classes = [\"telemetry\"]
[[lan]]
name = \"meters\"
listen = \"0.0.0.0:1153\"
allow = [\"192.168.7.0/24\"]
udp = false
";

    fn apply(file: &str, patch: &str) -> Result<String, String> {
        let resolve = |hub: &Endpoint| match hub.authority().as_str() {
            "hub.example:1" => vec![[198, 51, 100, 1].into()],
            "rtu.example:1" => vec![[198, 51, 100, 1].into(), [192, 168, 7, 9].into()],
            "any.example:1" => vec![[0; 4].into()],
            "any6.example:1" => vec![[0_u16; 8].into()],
            _ => Vec::new(),
        };
        let networks = ["172.16.0.0/24", "10.9.0.0/16"].map(|it| it.parse().unwrap());
        let site = Site {
            networks: networks.into(),
            resolve: &resolve,
        };
        let patch = Patch::parse(patch).map_err(|it| it.to_string())?;
        patch.apply(file, &site)
    }

    #[test]
    fn only_the_named_settings_change_and_comments_stay() {
        let hubs = "[\"tcp://10.9.0.2:1154\", \"udp://hub.example:1\"]";
        let expected = FILE
            .replace("\"tcp://10.9.0.1:1154\"", hubs)
            .replace("7.0/24", "7.0/25")
            + "\n[limits]\noutbox_hours = 200\n";
        for patch in [
            format!(
                "[field]\nhub = {hubs} # New.\n[[lan]]\nallow = [\"192.168.7.0/25\"]\n\
                 [limits]\noutbox_hours = 200"
            ),
            format!(
                "\u{feff}field.hub = {hubs}\r\nlimits = {{ outbox_hours = 200 }}\r\n\
                 lan = [{{ name = \"meters\", allow = [\"192.168.7.0/25\"] }}]\r\n"
            ),
        ] {
            assert_eq!(apply(FILE, &patch).unwrap(), expected);
        }
    }

    #[test]
    fn a_hub_finds_each_mistake_with_its_line() {
        let long = "#".repeat(MAX_PATCH_LEN + 1);
        for (patch, expected) in [
            ("\n[limits", "line 2: "),
            (long.as_str(), "line 1: a change has at most 16384 bytes"),
            ("[limits]", "line 1: the file has no setting"),
            ("\n[limits]\nkeep_alive_seconds = 0", "line 3: must be from"),
            ("[field]\nhub = \"hub:1\"", "line 2: an address starts with"),
            ("[lan]\nudp = false", "line 1: invalid type"),
            ("\nversion = 1", "line 2: a hub cannot change `version`"),
            ("\n[web]\nlisten = 1", "line 2: a hub cannot change `web`"),
            ("[[tunnel]]", "line 1: a hub cannot change `tunnel`"),
            ("[field]\nproxy = 1", "line 2: a hub cannot change `proxy`"),
            (
                "[[lan]]\nlisten = 1",
                "line 2: a hub cannot change `listen`",
            ),
            ("lan = [{ listen = 1 }]", "line 1: a hub cannot change"),
            ("limits.evidence_when_full = 1", "line 1: a hub cannot"),
        ] {
            let error = Patch::parse(patch).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{patch}: {error}");
        }
    }

    #[test]
    fn a_gateway_gives_its_hub_no_more_than_it_had() {
        for (patch, expected) in [
            ("field.deniable_classes = ['opaque']", "floor"),
            ("field.reach = ['192.168.6.0/23']", "reach"),
            ("[[lan]]\nallow = ['192.168.8.0/24']", "reach"),
            ("[[lan]]\nudp = true", "wider"),
            ("[[lan]]\nname = 'new'\nudp = false", "cannot add one"),
            ("field.learn_hubs = true", "any address"),
            ("field.hub = 'tcp://192.168.7.9:502'", "its own network"),
            ("field.hub = 'tcp://172.16.0.9:502'", "its own network"),
            ("field.hub = 'tcp://127.0.0.1:22'", "its own network"),
            ("field.hub = 'tcp://169.254.0.9:80'", "its own network"),
            ("field.hub = 'tcp://rtu.example:1'", "its own network"),
            ("field.hub = 'tcp://any.example:1'", "its own network"),
            ("field.hub = 'tcp://any6.example:1'", "its own network"),
            ("field.hub = 'tcp://typo.example:1'", "no address"),
            ("limits.evidence_days = 89", "erase"),
            ("limits.evidence_megabytes = 1000", "erase"),
            ("limits.outbox_hours = 1", "erase"),
            ("limits.outbox_megabytes = 1", "erase"),
            ("limits.apdu_bytes = 512", "erase"),
            ("limits.dead_after_seconds = 4", "four times"),
        ] {
            let error = apply(FILE, patch).unwrap_err();
            assert!(error.contains(expected), "{patch}: {error}");
        }
    }

    #[test]
    fn what_was_narrowed_stays_narrow() {
        let narrow = apply(FILE, "field.reach = []").unwrap();
        assert_eq!(Config::parse(&narrow).unwrap().reach(), []);
        for patch in [
            "field.reach = ['192.168.7.0/24']",
            "[[lan]]\nallow = ['0.0.0.0/0']",
        ] {
            let error = apply(&narrow, patch).unwrap_err();
            assert!(error.ends_with("only at the gateway"), "{error}");
        }
    }
}
