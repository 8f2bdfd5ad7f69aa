//! A field gateway's view of meters' registrations: it notes each on its way to the head-end, and
//! acts once the head-end has accepted it.
//!
//! Any encrypted message may be a registration. An encrypted answer counts as its acceptance, since
//! a head-end that cannot authenticate a message has no key to answer under.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::policy::{Content, Inspected};
use amphikey_model::registration::{StatedAddress, address_after};
use amphikey_model::status::Reason;
use amphikey_model::subtree::has_zero_arc_below;
use c1222::service::{self, ConnectionType, NodeType};
use c1222::{ApTitle, Oid, Request, Response, ResponseCode, ResponseControl, Service};

use crate::relay::answers::Answer;
use crate::relay::{Context, Relay};
use crate::sockets::ConnectionId;

/// The most registrations that may await their answers. Later ones pass, but are not followed.
const MAX_OPEN: usize = 65_536;
const SECURITY: u8 = 0x51;

/// A message's invocation id and calling ApTitle, which its answer repeats, and its flow.
type Key = (u32, Option<ApTitle>, ConnectionId);

#[derive(Debug, Default)]
pub struct OpenRegistrations {
    open: BTreeMap<Key, Open>,
    by_deadline: BTreeSet<(Instant, Key)>,
    /// The claims of all that are open.
    len: usize,
}

#[derive(Debug)]
struct Open {
    source: Option<IpAddr>,
    deadline: Instant,
    services: usize,
    starts_with_security: bool,
    /// Each with the place of its service in the APDU.
    claims: Vec<(usize, Claim)>,
}

#[derive(Debug)]
enum Claim {
    Register {
        /// The ApTitle that it asks for. The answer may grant another.
        asked: Option<ApTitle>,
        stated: Option<StatedAddress>,
        is_meter: bool,
    },
    Deregister(ApTitle),
    Encrypted(ApTitle),
}

impl OpenRegistrations {
    fn insert(&mut self, key: Key, open: Open) {
        self.remove(&key);
        if self.len + open.claims.len() <= MAX_OPEN {
            self.len += open.claims.len();
            self.by_deadline.insert((open.deadline, key.clone()));
            self.open.insert(key, open);
        }
    }

    fn remove(&mut self, key: &Key) -> Option<Open> {
        let open = self.open.remove(key)?;
        self.by_deadline.remove(&(open.deadline, key.clone()));
        self.len -= open.claims.len();
        Some(open)
    }

    pub fn expire(&mut self, now: Instant) {
        while let Some((_, key)) = self.by_deadline.first().filter(|it| it.0 <= now).cloned() {
            self.remove(&key);
        }
    }
}

impl Relay {
    /// Takes any whole APDU that goes to a hub, with its ticket's flow and where it came from.
    pub fn note_registration(
        &mut self,
        (flow, origin): (ConnectionId, &str),
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) {
        let apdu = &message.apdu;
        if apdu.called_invocation_id.is_some()
            || message.response_control() != ResponseControl::Always
        {
            return;
        }
        let calling = apdu.calling_ap_title.map(|it| cx.directory.absolute(it));
        let claims = match &calling {
            Some(title) if message.is_encrypted() => vec![(0, Claim::Encrypted(title.clone()))],
            _ if message.content == Content::Requests => cleartext_claims(message, cx),
            _ => Vec::new(),
        };
        if claims.is_empty() {
            return;
        }
        let source = origin.parse::<Endpoint>();
        let services = || {
            apdu.epsem()
                .into_iter()
                .flat_map(|it| it.services())
                .map_while(Result::ok)
        };
        let open = Open {
            services: services().count(),
            starts_with_security: services().next().is_some_and(|it| it.code() == SECURITY),
            source: source.ok().and_then(|it| it.ip()),
            deadline: cx.now + cx.config.limits.answer_timeout(),
            claims,
        };
        let key = (apdu.calling_invocation_id.value(), calling, flow);
        self.registrations.insert(key, open);
    }

    /// Takes an answer from a link, before its meter sees it.
    pub fn follow_registration(&mut self, answer: Answer<'_>, cx: &mut Context<'_>) {
        if self.registrations.open.is_empty() {
            return;
        }
        let (hub, flow) = (answer.exchange.peer, answer.exchange.ticket.flow);
        let Ok(reply) = cx.inspect(answer.apdu) else {
            return;
        };
        let Some(id) = reply.apdu.called_invocation_id.map(|id| id.value()) else {
            return;
        };
        let called = (reply.apdu.called_ap_title).map(|it| cx.directory.absolute(it));
        // A meter that had no ApTitle may be answered under its new one.
        let open = self.registrations.remove(&(id, called, flow));
        let Some(open) = open.or_else(|| self.registrations.remove(&(id, None, flow))) else {
            return;
        };
        let responses = Vec::from_iter(responses(&reply));
        // A leading security service may go unanswered, and a lone error stands for all services.
        let skipped =
            usize::from(responses.len() + 1 == open.services && open.starts_with_security);
        for (place, claim) in open.claims {
            let response = place.checked_sub(skipped).and_then(|it| responses.get(it));
            let is_ok = response.and_then(Service::response_code) == Some(ResponseCode::OK);
            match claim {
                Claim::Encrypted(title) if reply.is_encrypted() => {
                    self.follow(&hub, title, (open.source, None), (true, false), cx);
                }
                Claim::Register {
                    asked,
                    stated,
                    is_meter,
                } if is_ok => {
                    let granted = response.and_then(registered_title);
                    if let Some(title) = granted.map(|it| cx.directory.absolute(it)).or(asked) {
                        self.follow(&hub, title, (open.source, stated), (is_meter, true), cx);
                    }
                }
                Claim::Deregister(title) if is_ok => self.addresses.forget(&hub, title, cx),
                _ => {}
            }
        }
    }

    /// The head-end has accepted a registration of `title`.
    fn follow(
        &mut self,
        hub: &Fingerprint,
        title: ApTitle,
        (source, stated): (Option<IpAddr>, Option<StatedAddress>),
        (is_meter, is_explicit): (bool, bool),
        cx: &mut Context<'_>,
    ) {
        let Some(entry) = cx.directory.entry_of(&title) else {
            let line = format_args!(
                "the head-end has registered a meter as {title}, which is in no subtree of this gateway"
            );
            cx.refuse(Reason::Registration.into(), Some(&title), line);
            let from = source.map(|ip| ip.to_string()).unwrap_or_default();
            return self.meters.report(title, &from, cx);
        };
        // An entry for a relay would make branches of its meters, and one for a group would let a
        // broadcast pass for a request to one meter.
        let root = &entry.meter.ap_title;
        if entry.is_subtree_above(&title) && (!is_meter || has_zero_arc_below(&title, root)) {
            return;
        }
        let meter = entry.meter_named(&title);
        let collector = (entry.device.subtree_around(meter))
            .map(|subtree| self.addresses.of(&subtree.ap_title, subtree));
        // The operator's address stands against a source that the meter does not call its own.
        let is_own = stated.zip(source).is_some_and(|(it, ip)| it.is_of(ip));
        if is_explicit && !is_own && collector.is_none() {
            return;
        }
        let current = self.addresses.of(meter, entry.meter);
        let address = address_after(source, stated, current, collector);
        // A branch with an entry of its own moves too, unless it is somewhere else.
        let has_moved = address != *current && !entry.meter.subtree;
        let branches = (entry.device.entries_below(meter))
            .take_while(|_| has_moved)
            .filter(|it| !it.subtree && self.addresses.of(&it.ap_title, it) == current);
        for branch in Vec::from_iter(branches) {
            self.addresses
                .learn(hub, &branch.ap_title, (address.clone(), false), cx);
        }
        self.addresses.learn(hub, meter, (address, is_explicit), cx);
    }
}

fn cleartext_claims(message: &Inspected<'_>, cx: &Context<'_>) -> Vec<(usize, Claim)> {
    let services = message
        .apdu
        .epsem()
        .into_iter()
        .flat_map(|it| it.services());
    let claim = |service: Service<'_>| match service.request().ok()? {
        Request::Register(registration) => {
            let is = |role| registration.node_type.contains(role);
            Some(Claim::Register {
                asked: registration.ap_title.map(|it| cx.directory.absolute(it)),
                stated: StatedAddress::of(&registration),
                is_meter: is(NodeType::END_DEVICE) || !is(NodeType::RELAY),
            })
        }
        Request::Deregister(title) => Some(Claim::Deregister(cx.directory.absolute(title))),
        _ => None,
    };
    let services = services.map_while(Result::ok).enumerate();
    services
        .filter_map(|(place, it)| Some((place, claim(it)?)))
        .collect()
}

/// The services of a cleartext answer.
pub fn responses<'a>(answer: &Inspected<'a>) -> impl Iterator<Item = Service<'a>> + use<'a> {
    let epsem = (answer.apdu.epsem()).filter(|_| answer.content == Content::Responses);
    epsem
        .into_iter()
        .flat_map(|it| it.services())
        .map_while(Result::ok)
}

/// The ApTitle that a service grants, if it is the acceptance of a registration.
pub fn registered_title<'a>(response: &Service<'a>) -> Option<Oid<'a>> {
    // How an answer is parsed depends only on the kind of its request.
    let request = Request::Register(service::Registration {
        node_type: NodeType::default(),
        connection_type: ConnectionType::default(),
        device_class: [0; 4],
        ap_title: None,
        serial_number: None,
        native_address: &[],
        period: 0,
        domain_pattern: None,
    });
    match response.response_to(&request).ok()? {
        Response::Register(registered) => Some(registered.ap_title),
        _ => None,
    }
}
