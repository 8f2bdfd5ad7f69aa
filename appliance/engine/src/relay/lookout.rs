//! Notes which meters are heard, and which turn up without being registered.
//!
//! A field gateway refuses an unregistered meter's message, so it tells the hub of the meter instead.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Envelope;
use amphikey_model::config::Role;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::sightings::{MAX_STRANGERS, Sightings, Witness};
use c1222::ApTitle;

use super::{Context, Relay};
use crate::sockets::ConnectionId;

/// A field gateway reports each stranger once in this time, and at most [`MAX_STRANGERS`] of them.
const REPORT_INTERVAL: Duration = Duration::from_secs(60 * 60);

#[derive(Debug, Default)]
pub(super) struct Lookout {
    sightings: Sightings,
    reported: BTreeMap<ApTitle, Instant>,
}

impl Relay {
    pub fn take_sightings(&mut self) -> Sightings {
        std::mem::take(&mut self.lookout.sightings)
    }

    /// A request from the LAN was refused, perhaps because its meter is not registered.
    pub(super) fn note_refused(
        &mut self,
        flow: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) {
        let meter = message
            .meter(self.entering)
            .map(|title| cx.directory.absolute(title));
        let is_stranger =
            |meter: &ApTitle| !meter.is_relative() && cx.directory.device_of_meter(meter).is_none();
        let (Some(meter), Some(listener)) = (
            meter.filter(is_stranger),
            self.connections.listener_of(flow),
        ) else {
            return;
        };
        let from = self.connections.address_of(flow);
        match self.entering {
            Direction::ToMeter => {
                self.lookout.sightings.note_stranger(
                    Witness::Listener(listener),
                    meter,
                    from.parse().ok(),
                    cx.time.wall,
                );
            }
            Direction::FromMeter => self.lookout.report(meter, &from, cx),
        }
    }

    /// A device has told its hub of a meter, or has spoken for one.
    pub(super) fn note_reported(
        &mut self,
        peer: &Fingerprint,
        meter: ApTitle,
        from: &str,
        cx: &Context<'_>,
    ) {
        let device = cx.directory.device_of_peer(peer);
        let witness =
            device.filter(|device| !meter.is_relative() && device.meter(&meter).is_none());
        if let (Direction::ToMeter, Some(device)) = (self.entering, witness) {
            let witness = Witness::Device(device.name.clone());
            self.lookout
                .sightings
                .note_stranger(witness, meter, from.parse().ok(), cx.time.wall);
        }
    }
}

impl Lookout {
    /// A message has come over the link from a meter. Only a hub keeps note.
    pub(super) fn note_heard(&mut self, peer: &Fingerprint, meter: &ApTitle, cx: &Context<'_>) {
        if let (Role::Hub(_), Some(device)) = (&cx.config.role, cx.directory.device_of_peer(peer)) {
            self.sightings
                .note_heard(&device.name, meter.clone(), cx.time.wall);
        }
    }

    fn report(&mut self, meter: ApTitle, from: &str, cx: &mut Context<'_>) {
        self.reported.retain(|_, at| cx.now - *at < REPORT_INTERVAL);
        if self.reported.len() >= MAX_STRANGERS || self.reported.contains_key(&meter) {
            return;
        }
        let Some(hub) = cx.directory.only_peer() else {
            return;
        };
        let sighting = Envelope::Sighting {
            ap_title: &meter.to_string(),
            from,
        };
        let mode = cx.wan.any_mode(&hub);
        if mode.is_some_and(|mode| cx.wan.send(cx.now, &hub, mode, &sighting).is_ok()) {
            self.reported.insert(meter, cx.now);
        }
    }
}
