//! The promise that no gateway speaks for, or is sent requests to, another's meter. It is judged
//! by what the operator gave to whom, and by what stations send and receive.

use std::collections::HashMap;
use std::time::Duration;

use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::Endpoint;
use amphikey_testkit::apdu;

use super::network::Host;
use super::trace::{self, Seen};
use super::{World, device};

#[derive(Default)]
pub struct Territories {
    /// Each relative ApTitle that was given to a gateway. Its arcs are below 128.
    owners: Vec<(Vec<u8>, Host)>,
    /// The gateway that each message of a meter was handed to.
    handed_to: HashMap<Vec<u8>, Host>,
}

impl Territories {
    /// The gateway that the ApTitle in this element was given to, and whether it was by name.
    fn owner_of(&self, apdu: &[u8], tag: u8) -> Option<(Host, bool)> {
        if self.owners.is_empty() {
            return None;
        }
        let title = apdu::content(apdu::element(apdu, tag)?);
        let above = self
            .owners
            .iter()
            .filter(|(root, _)| title.starts_with(root));
        let (root, owner) = above.max_by_key(|(root, _)| root.len())?;
        Some((*owner, root == title))
    }

    /// Whether a message is in the name of another gateway's meter, and so must not arrive.
    pub fn is_foreign(&self, gateway: Host, apdu: &[u8]) -> bool {
        (self.owner_of(apdu, 0xa6)).is_some_and(|(owner, _)| owner != gateway)
    }

    pub fn meter_sent(&mut self, gateway: Host, apdu: &[u8]) {
        if let Some((owner, _)) = self.owner_of(apdu, 0xa6) {
            self.handed_to.insert(apdu.to_vec(), gateway);
            if owner != gateway {
                trace::count(Seen::ForeignTitleUsed);
            }
        }
    }

    /// `gateway` is the one in front of the receiver, or `None` for the head-end.
    pub fn received(&self, gateway: Option<Host>, apdu: &[u8]) {
        let (carrier, tag) = match gateway {
            // Its own refusal goes back to whoever spoke.
            Some(_) if apdu::element(apdu, 0xa4).is_some() => return,
            Some(gateway) => (Some(gateway), 0xa2),
            None => (self.handed_to.get(apdu).copied(), 0xa6),
        };
        if let Some((carrier, (owner, is_named))) = carrier.zip(self.owner_of(apdu, tag)) {
            assert!(
                carrier == owner,
                "the promise OwnMeters is broken: {carrier:?} carried {apdu:02x?}, which is for {owner:?}"
            );
            if !is_named {
                trace::count(Seen::TitleBelowEntryRouted);
            }
        }
    }
}

impl World {
    /// Tells every hub of a meter or a subtree, by the arcs of its relative ApTitle.
    pub fn give(&mut self, gateway: Host, arcs: &[u8], subtree: bool, address: Endpoint) {
        let dotted: String = arcs.iter().map(|arc| format!(".{arc}")).collect();
        let meter = Meter {
            ap_title: format!("2.16.124.113620.1.22.0{dotted}").parse().unwrap(),
            address,
            serial: None,
            subtree,
        };
        self.change_registries(&self.hubs(), Duration::ZERO, |registry| {
            let meters = &mut device(registry, gateway).meters;
            meters.retain(|it| it.ap_title != meter.ap_title);
            meters.push(meter.clone());
        });
        self.territories.owners.push((arcs.to_vec(), gateway));
    }
}
