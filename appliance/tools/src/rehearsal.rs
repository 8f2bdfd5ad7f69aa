//! What two policies would do to recorded traffic.

use std::collections::{BTreeMap, HashSet};

use amphikey_model::name::Name;
use amphikey_model::policy::{
    Action, Class, Content, Direction, Inspected, Outcome, Policy, RuleKeys, Subject,
    below_default_floor,
};
use anyhow::Result;
use c1222::{ApTitle, BaseOid, Oid, ParseError};
use serde::Serialize;
use utoipa::ToSchema;

use crate::capture::Capture;

/// The most unanswered conversations that are remembered.
const MAX_OPEN: usize = 100_000;
const MAX_LISTED_FAULTS: usize = 20;

/// Tells what a gateway would take each APDU for. A gateway knows the direction from the side that
/// an APDU comes in on; here it follows from which end is a registered meter.
pub struct Sorter<'a, F> {
    base_oid: &'a BaseOid,
    device_of: F,
    /// Who has asked whom, and has had no answer yet.
    open: HashSet<[Option<ApTitle>; 2]>,
}

pub enum Sorted {
    Request(Request),
    /// Not judged: it travels in the mode of its request.
    Answer,
    /// Not judged: the gateway answers it itself.
    Resolve,
    /// Refused under any policy.
    Malformed(ParseError),
}

pub struct Request {
    pub direction: Direction,
    pub meter: Option<ApTitle>,
    pub calling: Option<ApTitle>,
    /// `None` if neither end is a registered meter.
    pub device: Option<Name>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Rehearsal {
    pub requests: u64,
    /// The requests that fare otherwise under the draft.
    pub changed: u64,
    /// An answer is not judged. It travels in the mode of its request.
    pub answers: u64,
    /// Resolves for a registered meter, which a gateway answers itself.
    pub resolves: u64,
    /// The requests of which neither end is a registered meter. A gateway would refuse them; here
    /// they are judged as if their meter were behind a device that the policy does not name.
    pub unregistered: u64,
    /// The requests that the draft makes deniable, and that a field gateway's default floor refuses.
    pub below_floor: u64,
    /// How much could not be read, or would be refused as malformed.
    pub faults: u64,
    /// The first 20 of those.
    pub first_faults: Vec<String>,
    pub kinds: Vec<Kind>,
}

/// Requests that are alike to both policies.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RehearsedKind)]
pub struct Kind {
    pub count: u64,
    pub direction: Direction,
    pub class: Class,
    pub in_force: Outcome,
    pub draft: Outcome,
    /// Where in the capture the first of them is.
    pub first: String,
}

impl<'a, F: FnMut(&ApTitle) -> Result<Option<Name>>> Sorter<'a, F> {
    /// `device_of` is asked for absolute ApTitles.
    pub fn new(base_oid: &'a BaseOid, device_of: F) -> Self {
        Self {
            base_oid,
            device_of,
            open: HashSet::new(),
        }
    }

    pub fn sort(&mut self, message: &Inspected<'_>) -> Result<Sorted> {
        let request = self.as_request(message)?;
        let [from, to] = [message.apdu.calling_ap_title, message.apdu.called_ap_title]
            .map(|title| title.map(|title| self.absolute(title)));
        let (asked, asking) = ([to.clone(), from.clone()], [from, to]);

        let is_awaited = message.apdu.called_invocation_id.is_some() || self.open.contains(&asked);
        // With no meter to go by, the other end of an open conversation is taken for one.
        let direction = match request.device {
            None if is_awaited => Direction::FromMeter,
            _ => request.direction,
        };
        if message.content == Content::Responses
            || (is_awaited && !message.is_notice() && message.may_be_answer(direction))
        {
            if !message.apdu.is_segment() {
                self.open.remove(&asked);
            }
            return Ok(Sorted::Answer);
        }
        if let Content::Malformed(error) = &message.content {
            return Ok(Sorted::Malformed(error.clone()));
        }
        for title in message.resolves().unwrap_or_default() {
            let title = self.absolute(title);
            if (self.device_of)(&title)?.is_some() {
                return Ok(Sorted::Resolve);
            }
        }

        if self.open.len() == MAX_OPEN {
            self.open.clear();
        }
        self.open.insert(asking);
        Ok(Sorted::Request(request))
    }

    fn as_request(&mut self, message: &Inspected<'_>) -> Result<Request> {
        let calling = message
            .apdu
            .calling_ap_title
            .map(|title| self.absolute(title));
        for direction in [Direction::ToMeter, Direction::FromMeter] {
            let meter = message.meter(direction).map(|title| self.absolute(title));
            let device = meter
                .as_ref()
                .map(&mut self.device_of)
                .transpose()?
                .flatten();
            if device.is_some() {
                return Ok(Request {
                    direction,
                    meter,
                    calling,
                    device,
                });
            }
        }
        let direction = if message.is_notice() || !message.registers.is_empty() {
            Direction::FromMeter
        } else {
            Direction::ToMeter
        };
        let meter = message.meter(direction).map(|title| self.absolute(title));
        Ok(Request {
            direction,
            meter,
            calling,
            device: None,
        })
    }

    fn absolute(&self, title: Oid<'_>) -> ApTitle {
        let title = ApTitle::from(title);
        title.to_absolute(self.base_oid).unwrap_or(title)
    }

    /// Judges each request of `capture` as if it had come in on `listener`.
    pub fn rehearse(
        mut self,
        capture: Capture,
        listener: &Name,
        in_force: &Policy,
        draft: &Policy,
    ) -> Result<Rehearsal> {
        let (mut rehearsal, mut kinds) = (Rehearsal::default(), BTreeMap::new());
        for captured in capture.keeping_segments() {
            let captured = match captured {
                Ok(captured) => captured,
                Err(fault) => {
                    rehearsal.note_fault(fault.to_string());
                    continue;
                }
            };
            let message = Inspected::new(&captured.bytes, captured.bytes.len())?;
            match self.sort(&message)? {
                Sorted::Answer => rehearsal.answers += 1,
                Sorted::Resolve => rehearsal.resolves += 1,
                Sorted::Malformed(error) => {
                    rehearsal.note_fault(format!("{}: {error}", captured.origin))
                }
                Sorted::Request(request) => {
                    let subject = request.subject(&message, listener);
                    let (direction, class) = (subject.direction, subject.classes[0]);
                    let [in_force, draft] = [in_force, draft]
                        .map(|policy| Outcome::of(&policy.rule_on(&subject, RuleKeys::All)));
                    rehearsal.note_request(&subject, &in_force, &draft);
                    let new = || Kind {
                        count: 0,
                        direction,
                        class,
                        in_force,
                        draft,
                        first: captured.origin.to_string(),
                    };
                    kinds
                        .entry((direction, class, in_force, draft))
                        .or_insert_with(new)
                        .count += 1;
                }
            }
        }
        rehearsal.kinds = kinds.into_values().collect();
        Ok(rehearsal)
    }
}

impl Request {
    pub fn subject<'a>(&'a self, message: &'a Inspected<'_>, listener: &'a Name) -> Subject<'a> {
        Subject {
            device: self.device.as_ref(),
            meter: self.meter.as_ref(),
            calling: self.calling.as_ref(),
            key_id: message.key_id(),
            hides_key: message.hides_key(),
            direction: self.direction,
            listener: listener.as_str(),
            classes: message.classes(self.direction),
            tables: &message.tables,
        }
    }
}

impl Rehearsal {
    fn note_request(&mut self, subject: &Subject<'_>, in_force: &Outcome, draft: &Outcome) {
        self.requests += 1;
        self.changed += u64::from(!in_force.is_like(draft));
        self.unregistered += u64::from(subject.device.is_none());
        self.below_floor += u64::from(
            draft.action == Action::Deniable && below_default_floor(subject.classes).is_some(),
        );
    }

    fn note_fault(&mut self, fault: String) {
        self.faults += 1;
        if self.first_faults.len() < MAX_LISTED_FAULTS {
            self.first_faults.push(fault);
        }
    }
}
