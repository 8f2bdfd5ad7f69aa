//! Checks each hop from head-end to meter.

use std::time::Duration;

use amphikey_model::config::Role;
use amphikey_model::device::KeyState;
use amphikey_model::probe::{Order, Probed, Trace};
use amphikey_model::status::{AlarmKind, DeviceLink, Overview, Reason};
use c1222::ApTitle;
use jiff::{SignedDuration, Timestamp};
use strum::IntoEnumIterator;

use super::explain;
use super::report::{Check, Finding, Hop, Obstacle, Place, Subject};
use crate::lookup::entry_of;
use crate::node::{read_hold, recent_recovery};
use crate::prelude::*;

/// With the link down, a probe only tests the policy.
const TIMEOUT_WITHOUT_LINK: Duration = Duration::from_secs(1);
/// A client refused this recently may be the head-end in question.
const RECENT: SignedDuration = SignedDuration::from_mins(15);

/// What is known of a meter before anything is sent to it.
pub(super) struct Route {
    pub device: Name,
    pub ap_title: String,
    pub address: String,
    /// Where the meter has registered, if that is elsewhere.
    pub registered_at: Option<String>,
    /// On a running hub.
    pub link: Option<DeviceLink>,
    /// Why the hub gives the device no link.
    distrust: Option<Finding>,
    /// The time that the hub was recently restored or rewound to.
    recovered_to: Option<Timestamp>,
}

/// Five hops, each untested until it is given a finding.
struct Path(Vec<Hop>);

pub(super) fn walk(
    node: &mut Node,
    mut order: Order,
    overview: Option<&Overview>,
    checks: &[Check],
) -> Result<Vec<Hop>> {
    let checked = |subject| {
        let check = checks.iter().find(|check| check.subject == subject);
        check.map(|check| check.finding.clone())
    };
    let mut path = Path::new();
    path.label(Place::Meter, &order.meter);
    let here = match &node.config.role {
        Role::Hub(_) => {
            path.label(Place::HeadEnd, &order.listener);
            path.label(Place::Hub, &node.config.ap_title);
            if let Some(overview) = overview {
                path.set(
                    Place::HeadEnd,
                    check_listener(node, overview, &order.listener)?,
                );
            }
            Place::Hub
        }
        Role::Field(field) => {
            path.label(Place::Hub, &field.hub_ap_title);
            let in_use = overview.and_then(|overview| overview.hubs.first());
            let url = in_use.map_or(field.hubs[0].to_string(), |hub| hub.url.clone());
            let via = field.proxy.as_ref().map(|it| format!(" through {it}"));
            path.label(Place::Link, &(url + &via.unwrap_or_default()));
            let elsewhere = Finding::untested("Only `amphikey doctor` on the hub can test this.");
            path.set(Place::HeadEnd, elsewhere.clone());
            path.set(Place::Hub, elsewhere);
            if let Some(link) = checked(Subject::Link) {
                path.set(Place::Link, link);
            }
            Place::FieldGateway
        }
    };

    let route = match node.load_despite_disk(|node| find_route(node, &order.meter)) {
        Ok(route) => route,
        Err(error) => {
            let text = format!("The meter cannot be looked up: {error:#}.");
            return Ok(path.end_at(
                here,
                Obstacle::GatewayTrouble.found(text, "See the check of the registry."),
            ));
        }
    };
    let Some(mut route) = route else {
        return Ok(path.end_at(here, not_registered(node, &order.meter)));
    };
    path.label(Place::FieldGateway, &route.device);
    if let Some(service) = checked(Subject::Service).filter(|_| overview.is_none()) {
        if let Some(distrust) = route.distrust {
            path.set(Place::Link, distrust);
        }
        return Ok(path.end_at(here, service));
    }

    check_device_link(node, &mut route, &mut order)?;
    if let Some(address) = route.link.as_ref().and_then(|link| link.address.as_ref()) {
        path.label(Place::Link, address);
    }
    let table = order.table;
    let Probed {
        trace,
        echo,
        answer,
    } = node.ask(|live| live.probe(order))?;
    let (end, finding) = match &answer {
        Some(answer) => (Place::Meter, explain::answer(answer, &route)),
        None => route.locate(&trace, echo.is_some()),
    };

    let allowed = match &trace.mode {
        Some(mode) => {
            format!("The meter is registered, and a read of {table} goes in {mode} mode.")
        }
        None => format!("The meter is registered, and the policy allows a read of {table}."),
    };
    let passed = format!("It passes the request on to {}.", route.address);
    for place in Place::iter().filter(|place| (here..end).contains(place)) {
        let finding = match place {
            _ if place == here => Finding::ok(&allowed),
            Place::Link => explain::working_link(echo),
            _ => Finding::ok(&passed),
        };
        path.set(place, finding);
    }
    Ok(path.end_at(end, finding))
}

/// Looks the meter up in the registry, or on a field gateway in its assignment.
pub(super) fn find_route(node: &mut Node, meter: &ApTitle) -> Result<Option<Route>> {
    let route = |device, ap_title, address| Route {
        device,
        ap_title,
        address,
        registered_at: None,
        link: None,
        distrust: None,
        recovered_to: None,
    };
    let Role::Hub(hub) = &node.config.role else {
        return Ok(node.assignment()?.and_then(|own| {
            let title = meter.to_absolute(&own.base_oid).ok()?;
            let above = own.meters.iter().filter(|it| title.is_within(&it.ap_title));
            let meter = above.max_by_key(|it| it.ap_title.as_bytes().len())?;
            Some(route(
                own.device,
                title.to_string(),
                meter.address.to_string(),
            ))
        }));
    };
    let Ok(title) = meter.to_absolute(&hub.base_oid) else {
        return Ok(None);
    };
    let hub = hub.clone();
    node.read(|tables| {
        let Some(row) = entry_of(tables, &hub, &title)? else {
            return Ok(None);
        };
        let keys = tables.keys_of(&row.device)?;
        let states = Vec::from_iter(keys.iter().map(|key| key.state));
        let distrust = recovery_obstacle(tables, &row.device)?.or(distrust(&row.device, &states));
        Ok(Some(Route {
            recovered_to: recent_recovery(tables)?.map(|recovery| recovery.as_of),
            distrust,
            registered_at: row.registered_at,
            ..route(row.device, title.to_string(), row.address)
        }))
    })
}

/// Fetches the state of the device's link, and shortens the timeout if it is down.
pub(super) fn check_device_link(node: &Node, route: &mut Route, order: &mut Order) -> Result<()> {
    if node.is_hub() {
        let names = vec![route.device.clone()];
        route.link = node.ask(|live| live.links(names))?.pop();
    }
    if route.link.as_ref().is_some_and(|link| !link.up) {
        order.timeout = TIMEOUT_WITHOUT_LINK;
    }
    Ok(())
}

fn not_registered(node: &Node, meter: &ApTitle) -> Finding {
    Obstacle::NotRegistered.found(
        match node.config.role {
            Role::Hub(_) => format!("{meter} is not registered."),
            Role::Field(_) => format!("{meter} is not among the meters that the hub has given this gateway."),
        },
        "Check the ApTitle. If it is right, add the meter on the hub, with its field gateway and its address.",
    )
}

fn check_listener(node: &Node, overview: &Overview, name: &Name) -> Result<Finding> {
    let Some(listener) = overview.lan.iter().find(|listener| listener.name == *name) else {
        return Ok(Obstacle::NoListener.found(
            format!("The hub has no listener {name:?} open for a head-end."),
            "Give amphikey.toml a [[lan]] section for it, and run `amphikey config reload`.",
        ));
    };
    let clients = match listener.allow.as_slice() {
        [] => "this machine only".into(),
        networks => networks.join(", "),
    };
    let transport = if listener.tcp_only {
        " on TCP only"
    } else {
        ""
    };
    let text = format!(
        "The hub takes requests at {}{transport}, from {clients}.",
        listener.address
    );
    let refusals = node.ask(|live| live.refusals())?;
    let turned_away = refusals.iter().find(|refusal| {
        refusal.reason == Reason::NotAllowed && Timestamp::now().duration_since(refusal.at) < RECENT
    });
    Ok(match turned_away {
        Some(refusal) => Finding::warning(
            format!("{text} At {} it {}.", refusal.at, refusal.message),
            "If that is the head-end, add its address to the listener's allow list. One that speaks UDP also needs `udp = true` there.",
        ),
        None => Finding::ok(text),
    })
}

/// Whether a restore or a rewind keeps the device from connecting.
fn recovery_obstacle(tables: &Tables<'_>, device: &Name) -> Result<Option<Finding>> {
    let mut rotated = tables.rotated_keys()?.into_iter();
    if let Some(key) = rotated.find(|key| key.device == *device) {
        return Ok(Some(Obstacle::DeviceRotated.found(
            format!(
                "{device:?} has made a key rotation that this hub has lost, and dials from {} with the key {}.",
                key.origin, key.fingerprint
            ),
            format!("Unless you had revoked it, run `amphikey recovery accept {device:?}`."),
        )));
    }
    Ok(read_hold(tables)?.map(|hold| {
        let text = format!("The hub links with nobody, since {}.", hold.message);
        Obstacle::RecoveryUnconfirmed.found(text, AlarmKind::Restored.remedy())
    }))
}

fn distrust(device: &Name, states: &[KeyState]) -> Option<Finding> {
    if states.contains(&KeyState::Verified) {
        return None;
    }
    Some(match states.is_empty() || states.contains(&KeyState::Pending) {
        true => Obstacle::DeviceUnverified.found(
            format!("Nobody has confirmed a key of {device:?}, so the hub gives it no link."),
            "Compare its fingerprint with `amphikey key fingerprint` on the field gateway and confirm it, or enrol the gateway with a token.",
        ),
        false => Obstacle::DeviceRevoked.found(
            format!("{device:?} is revoked, so the hub gives it no link."),
            "Enrol the gateway afresh with a new key, or replace it so that its meters move to another.",
        ),
    })
}

impl Route {
    /// The hop at which an unanswered request stopped, and why.
    pub fn locate(&self, trace: &Trace, has_echoed: bool) -> (Place, Finding) {
        let (place, mut finding) = self.find_obstacle(trace, has_echoed);
        if let (Place::Meter, Some(address)) = (place, &self.registered_at) {
            finding.remedy = Some(format!(
                "The meter has since registered at {address}. If that is right, give it that address with `amphikey meter update`."
            ));
        }
        (place, finding)
    }

    fn find_obstacle(&self, trace: &Trace, has_echoed: bool) -> (Place, Finding) {
        let failure = trace.failure.as_ref();
        let is_telling = |reason| {
            !matches!(
                reason,
                Reason::DeviceUntrusted | Reason::NoLink | Reason::NoAnswer
            )
        };
        if let Some(failure) =
            failure.filter(|failure| failure.is_remote || is_telling(failure.reason))
        {
            return explain::failure(failure, self);
        }
        match (&self.distrust, &self.link) {
            (Some(distrust), _) => (Place::Link, distrust.clone()),
            (_, Some(link)) if !link.up => (Place::Link, explain::offline(link, self.recovered_to)),
            (_, Some(_)) if !has_echoed || trace.mode.is_none() => {
                (Place::Link, explain::silent_link())
            }
            _ => (Place::Meter, explain::silent_meter(self)),
        }
    }
}

impl Path {
    fn new() -> Self {
        let hop = |place| Hop {
            place,
            label: String::new(),
            finding: Finding::untested("The probe did not get here."),
        };
        Self(Place::iter().map(hop).collect())
    }

    fn label(&mut self, place: Place, label: &impl ToString) {
        self.0[place as usize].label = label.to_string();
    }

    fn set(&mut self, place: Place, finding: Finding) {
        self.0[place as usize].finding = finding;
    }

    fn end_at(mut self, place: Place, finding: Finding) -> Vec<Hop> {
        self.set(place, finding);
        self.0
    }
}
