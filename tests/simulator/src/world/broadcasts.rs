//! Works out which meters a broadcast reaches when it comes to a station, for the promises.

use std::time::Duration;

use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_model::policy::DEFAULT_POLICY;
use amphikey_testkit::apdu;

use super::network::Host;
use super::{World, lan, setup};

/// The last arc of the ApTitle of the meter that the policy protects.
const HOSPITAL: u8 = 99;

/// Whether the APDU's called ApTitle is relative, and has an arc of 0.
pub fn is_broadcast(apdu: &[u8]) -> bool {
    let title = apdu::element(apdu, 0xa2).unwrap_or_default();
    title.first() == Some(&0x80) && (title[1..].windows(2)).any(|it| it[0] < 0x80 && it[1] == 0)
}

impl World {
    /// Registers a meter at this station, has the policy deny it everything, and promises that.
    pub fn add_hospital(&mut self, gateway: Host, station: Host) {
        let (hubs, address) = (
            self.hubs(),
            Endpoint::new(Scheme::Tcp, station.port(lan::PORT)),
        );
        self.register_meter(&hubs, gateway, HOSPITAL, address);
        let rule = format!("\n[[rule]]\nmeter = '.123.{HOSPITAL}'\naction = 'deny'\n[[rule]]");
        let policy = setup::policy(&DEFAULT_POLICY.replacen("\n[[rule]]", &rule, 1));
        self.change_registries(&hubs, Duration::ZERO, |it| it.policy = policy.clone());
        if let Some(promises) = &mut self.promises {
            promises.denied = Some(title_of(HOSPITAL));
        }
    }

    /// The called ApTitle of each meter that gets this copy. A collector passes it to all of its
    /// own below `.123`.
    pub(super) fn meters_reached(&self, station: Host, copy: &[u8]) -> Vec<Vec<u8>> {
        if !is_broadcast(copy) {
            return vec![apdu::element(copy, 0xa2).unwrap_or_default().to_vec()];
        }
        let address = Endpoint::new(Scheme::Tcp, station.port(lan::PORT));
        let devices = self.nodes[0].disk.registry.devices.iter();
        let meters = devices
            .flat_map(|it| &it.meters)
            .filter(|it| it.address.has_address_of(&address));
        let below = meters.filter_map(|it| match it.ap_title.as_bytes() {
            [.., 0, 0x7b, number] => Some(title_of(*number)),
            _ => None,
        });
        below.collect()
    }
}

fn title_of(number: u8) -> Vec<u8> {
    apdu::tlv(0x80, &[0x7b, number])
}
