//! A hub's check of what devices report about registrations.
//!
//! A device is believed about the addresses of its own meters, since only it dials them. But a new
//! meter enters the registry only if this hub has seen the head-end accept it.

use amphikey::Fingerprint;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::registration::Registration;
use amphikey_model::status::Reason;
use amphikey_model::subtree::has_zero_arc_below;
use c1222::{ApTitle, ResponseCode};

use super::tracking::{registered_title, responses};
use crate::relay::classify::require_own;
use crate::relay::fault::Fault;
use crate::relay::recent::RecentSet;
use crate::relay::{Context, Relay};

#[derive(Debug, Default)]
pub struct Adoptions {
    /// The titles in subtrees that the head-end has answered with no error.
    accepted: RecentSet,
    /// The meters that it has granted their titles in cleartext, and those that it has answered
    /// under encryption.
    granted: RecentSet,
    encrypted: RecentSet,
}

impl Adoptions {
    /// Takes any whole APDU from a hub's LAN.
    pub fn note_answer(&mut self, message: &Inspected<'_>, cx: &Context<'_>) {
        if message.apdu.called_invocation_id.is_none() {
            return;
        }
        let is_accepted = message.is_encrypted()
            || responses(message).any(|it| it.response_code() == Some(ResponseCode::OK));
        let called = message.apdu.called_ap_title.filter(|_| is_accepted);
        let granted = Vec::from_iter(responses(message).filter_map(|it| registered_title(&it)));
        let meter = |title| cx.directory.meter_named(cx.directory.absolute(title));
        for title in &granted {
            self.granted.insert(cx.now, meter(*title));
        }
        if let Some(title) = called.filter(|_| message.is_encrypted()) {
            self.encrypted.insert(cx.now, meter(title));
        }
        for title in called.into_iter().chain(granted) {
            let title = cx.directory.absolute(title);
            if (cx.directory.entry_of(&title)).is_some_and(|it| it.is_subtree_above(&title)) {
                self.accepted.insert(cx.now, title);
            }
        }
    }
}

impl Relay {
    /// Returns what the registry must take note of.
    pub fn handle_registered(
        &mut self,
        peer: &Fingerprint,
        (ap_title, address): (&str, &str),
        cx: &mut Context<'_>,
    ) -> Option<Registration> {
        let device =
            (cx.directory.device_of_peer(peer)).filter(|_| cx.entering == Direction::ToMeter)?;
        let title = ap_title
            .parse()
            .ok()
            .filter(|it: &ApTitle| !it.is_relative());
        let parsed = match address {
            "" => Some(None),
            url => url.parse::<Endpoint>().ok().map(Some),
        };
        let Some((title, parsed)) = title.zip(parsed) else {
            let line = format_args!(
                "device {:?} reports a registration of {ap_title:?} at {address:?}, which is malformed",
                device.name
            );
            cx.refuse_from(peer, Reason::Registration, None, line);
            return None;
        };
        let checked = require_own(device, title.as_oid(), cx.directory)
            .inspect_err(|_| self.meters.note_reported(peer, title.clone(), address, cx))
            .and_then(|()| self.check_new(&title, parsed.is_some(), cx));
        if let Err(fault) = checked {
            let line = format_args!(
                "did not adopt {title} for device {:?}: {}",
                device.name, fault.cause
            );
            cx.refuse_from(peer, fault.reason, Some(&title), line);
            return None;
        }
        // Some head-ends accept with a bare `ok`, which grants no title.
        let is_explicit = self.adoptions.granted.contains(cx.now, &title)
            || !self.adoptions.encrypted.contains(cx.now, &title);
        if let (Some(listed), Some(new)) = (device.meter(&title), &parsed)
            && listed.address != *new
            && !is_explicit
            && device.subtree_around(&title).is_none()
        {
            let line = format_args!(
                "meter {title} has registered at {new}, and is still read at {} since it is in no subtree; see `amphikey meter unregistered`",
                listed.address
            );
            cx.refuse_from(peer, Reason::Registration, Some(&title), line);
        }
        Some(Registration {
            device: device.name.clone(),
            ap_title: title,
            address: parsed,
            is_explicit,
        })
    }

    fn check_new(
        &self,
        title: &ApTitle,
        is_registered: bool,
        cx: &Context<'_>,
    ) -> Result<(), Fault> {
        let entry = cx.directory.entry_of(title);
        let Some(entry) = entry.filter(|it| is_registered && it.is_subtree_above(title)) else {
            return Ok(());
        };
        let cause = if has_zero_arc_below(title, &entry.meter.ap_title) {
            "an arc of 0 marks a broadcast or a group"
        } else if !self.adoptions.accepted.contains(cx.now, title) {
            "this hub has not seen the head-end accept its registration"
        } else {
            return Ok(());
        };
        Err(Fault::of(Reason::Registration, cause))
    }
}
