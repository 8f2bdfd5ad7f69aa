//! What each device's links carry, as a carrier would bill it.

use std::mem;
use std::ops::AddAssign;

use amphikey::Fingerprint;

use super::Server;
use super::peers::Peer;
use crate::{Path, Transport};

/// Bytes on a link: its APDUs, and an estimate of the headers around them.
///
/// Each APDU counts as one packet, with 28 bytes of headers on UDP over IPv4 and 48 over IPv6. On
/// TCP it has 52, as over IPv4, and causes an acknowledgement of 52 the other way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    /// What the device has sent.
    pub from_device: u64,
    /// What was sent to the device.
    pub to_device: u64,
}

impl Traffic {
    /// Both directions together.
    pub fn total(self) -> u64 {
        self.from_device + self.to_device
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.from_device += other.from_device;
        self.to_device += other.to_device;
    }
}

/// The bytes that an APDU costs in its own direction, and in the other.
fn cost(path: Path, apdu_len: usize) -> (u64, u64) {
    let (headers, acknowledgement) = match path.transport() {
        Transport::Tcp => (52, 52),
        Transport::UdpV4 => (28, 0),
        Transport::UdpV6 => (48, 0),
    };
    (apdu_len as u64 + headers, acknowledgement)
}

impl Peer {
    /// Anyone who has seen a channel's name can write to it on UDP, so other paths do not count.
    pub(super) fn count_received(&mut self, path: Path, apdu_len: usize) {
        if path == self.path {
            let (from_device, to_device) = cost(path, apdu_len);
            self.traffic += Traffic {
                from_device,
                to_device,
            };
        }
    }

    pub(super) fn count_sent(&mut self, path: Path, apdu_len: usize) {
        if path == self.path {
            let (to_device, from_device) = cost(path, apdu_len);
            self.traffic += Traffic {
                from_device,
                to_device,
            };
        }
    }

    /// Until a link is up, its channel only claims to be a device's.
    pub(super) fn take_traffic(&mut self) -> Option<(Fingerprint, Traffic)> {
        let is_proved = self.link.is_up() && self.enrolment.is_none();
        let device = self
            .device
            .filter(|_| is_proved && self.traffic.total() > 0)?;
        Some((device, mem::take(&mut self.traffic)))
    }
}

impl Server {
    /// What each device's links have carried since the last call, those that have ended included.
    /// A device may be listed twice. This visits every link, so call it rarely.
    ///
    /// A first handshake counts once its link is up. One that fails counts for nobody, and neither
    /// does an enrolment, nor the exchange of a cookie.
    pub fn take_traffic(&mut self) -> Vec<(Fingerprint, Traffic)> {
        let live = self.peers.iter_mut().filter_map(Peer::take_traffic);
        self.ended_traffic.drain().chain(live).collect()
    }
}
