//! Notes which meters are heard, and which turn up without being registered.
//!
//! A field gateway refuses an unregistered meter's message, so it tells the hub of the meter instead.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_c1222::Envelope;
use amphikey_model::activity::{MAX_UNREGISTERED, MeterActivity, SeenBy};
use amphikey_model::name::Name;
use amphikey_model::policy::{Direction, Inspected};
use c1222::ApTitle;

use super::Context;
use super::classify::require_own;
use super::fault::Fault;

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
        let (Direction::ToMeter, Some(device)) = (cx.entering, cx.directory.device_of_peer(peer))
        else {
            return;
        };
        let Some(entry) = device.entries_above(meter).next() else {
            return;
        };
        // Only entries are noted, since a subtree holds any number of titles.
        let subtree = device.subtree_around(&entry.ap_title);
        for entry in [entry].into_iter().chain(subtree) {
            (self.sightings).note_heard(&device.name, entry.ap_title.clone(), cx.time.wall);
        }
    }

    /// On a hub, refuses a device's message in the name of a meter that is not its own.
    pub fn check_sender(
        &mut self,
        peer: &Fingerprint,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Result<(), Fault> {
        let directory = cx.directory;
        let title = message.meter(Direction::FromMeter);
        let Some((title, sender)) = title.zip(directory.device_of_peer(peer)) else {
            return Ok(());
        };
        for title in [&title].into_iter().chain(&message.registers) {
            require_own(sender, *title, directory)
                .inspect_err(|_| self.note_reported(peer, directory.absolute(*title), "", cx))?;
        }
        self.note_heard(peer, &directory.absolute(title), cx);
        Ok(())
    }

    /// A request from the LAN was refused, perhaps because a meter that it names is not registered.
    pub fn note_refused(
        &mut self,
        message: &Inspected<'_>,
        listener: Name,
        from: &str,
        cx: &mut Context<'_>,
    ) {
        let (directory, title) = (cx.directory, message.meter(cx.entering));
        let is_from_meter = cx.entering == Direction::FromMeter;
        let registered = message.registers.iter().filter(|_| is_from_meter);
        for title in title.iter().chain(registered) {
            let meter = directory.absolute(*title);
            if meter.is_relative() || directory.device_of_meter(&meter).is_some() {
                continue;
            }
            match is_from_meter {
                true => self.report(meter, from, cx),
                false => {
                    self.note_unregistered(SeenBy::Listener(listener.clone()), meter, from, cx)
                }
            }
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

    /// On a field gateway, tells the hub of a meter outside its assignment.
    pub fn report(&mut self, meter: ApTitle, from: &str, cx: &mut Context<'_>) {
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
