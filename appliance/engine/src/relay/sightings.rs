//! Notes which meters are heard, and which turn up without being registered.
//!
//! A field gateway refuses an unregistered meter's message, so it tells the hub of the meter instead.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Envelope;
use amphikey_model::activity::{MAX_UNREGISTERED, MeterActivity, SeenBy};
use amphikey_model::name::Name;
use amphikey_model::policy::Direction;
use c1222::ApTitle;

use super::Context;

/// A field gateway reports an unregistered meter once in this time, and [`MAX_UNREGISTERED`] at most.
const REPORT_INTERVAL: Duration = Duration::from_secs(60 * 60);

#[derive(Debug, Default)]
pub struct SightingLog {
    pub sightings: MeterActivity,
    reported: BTreeMap<ApTitle, Instant>,
}

impl SightingLog {
    /// On a hub, a message from this meter has come over the link.
    pub fn note_heard(&mut self, peer: &Fingerprint, meter: &ApTitle, cx: &Context<'_>) {
        if let (Direction::ToMeter, Some(device)) = (cx.entering, cx.directory.device_of_peer(peer))
        {
            self.sightings
                .note_heard(&device.name, meter.clone(), cx.time.wall);
        }
    }

    /// A request from the LAN was refused, perhaps because its meter is not registered.
    pub fn note_refused(
        &mut self,
        meter: ApTitle,
        listener: Name,
        from: &str,
        cx: &mut Context<'_>,
    ) {
        if meter.is_relative() || cx.directory.device_of_meter(&meter).is_some() {
            return;
        }
        match cx.entering {
            Direction::ToMeter => {
                self.note_unregistered(SeenBy::Listener(listener), meter, from, cx)
            }
            Direction::FromMeter => self.report(meter, from, cx),
        }
    }

    /// A device has reported a meter to its hub, or has sent a message in that meter's name.
    pub fn note_reported(
        &mut self,
        peer: &Fingerprint,
        meter: ApTitle,
        from: &str,
        cx: &Context<'_>,
    ) {
        let device = cx.directory.device_of_peer(peer);
        let witness = device.filter(|it| !meter.is_relative() && it.meter(&meter).is_none());
        if let (Direction::ToMeter, Some(device)) = (cx.entering, witness) {
            self.note_unregistered(SeenBy::Device(device.name.clone()), meter, from, cx);
        }
    }

    fn note_unregistered(&mut self, witness: SeenBy, meter: ApTitle, from: &str, cx: &Context<'_>) {
        let (from, at) = (from.parse().ok(), cx.time.wall);
        self.sightings.note_unregistered(witness, meter, from, at);
    }

    fn report(&mut self, meter: ApTitle, from: &str, cx: &mut Context<'_>) {
        self.reported.retain(|_, at| cx.now - *at < REPORT_INTERVAL);
        let ap_title = &meter.to_string();
        if self.reported.len() < MAX_UNREGISTERED
            && !self.reported.contains_key(&meter)
            && let Some(hub) = cx.directory.only_peer()
            && cx
                .wan
                .notify(cx.now, &hub, &Envelope::Sighting { ap_title, from })
        {
            self.reported.insert(meter, cx.now);
        }
    }
}
