//! `amphikey policy rehearse`: what two policies would do to recorded traffic.

mod brakes;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use amphikey_model::brake::Reach;
use amphikey_model::broadcast::{Forecast, may_readdress};
use amphikey_model::cost::{Carried, CostEstimate, Costs, LinkCost};
use amphikey_model::name::Name;
use amphikey_model::policy::{
    Action, Class, Content, Direction, Inspected, Outcome, Policy, RuleKeys, Subject,
    below_default_floor,
};
use anyhow::Result;
use c1222::{ApTitle, BaseOid, Oid, ParseError};
use serde::Serialize;
use utoipa::ToSchema;

use self::brakes::Brakes;
pub use self::brakes::RehearsedBrake;
use crate::capture::Capture;

/// The most unanswered conversations that are remembered.
const MAX_OPEN: usize = 100_000;
const MAX_LISTED_FAULTS: usize = 20;
/// Without times, messages count as this far apart, so that none shares a receipt.
const UNTIMED_GAP: Duration = Duration::from_secs(60);

/// Classifies APDUs as a gateway would. A gateway knows the direction from the socket. Here it is
/// inferred from which end is a registered meter.
pub struct Classifier<'a, F> {
    base_oid: &'a BaseOid,
    device_of: F,
    /// The calling and called ApTitles of unanswered requests.
    open: HashSet<[Option<ApTitle>; 2]>,
}

/// What a gateway would take an APDU for.
#[derive(Debug)]
pub enum Classified {
    Request(Request),
    /// Not judged: it travels in the mode of its request.
    Answer,
    /// Not judged: the gateway answers it itself.
    Resolve,
    /// Refused under any policy.
    Malformed(ParseError),
}

/// A request, with what the policy needs beside its content.
#[derive(Debug)]
pub struct Request {
    pub direction: Direction,
    pub meter: Option<ApTitle>,
    pub calling: Option<ApTitle>,
    /// `None` if neither end is a registered meter.
    pub device: Option<Name>,
}

/// How the policy in force and a draft would treat the requests of a capture.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Rehearsal {
    pub requests: u64,
    /// The requests that the draft treats differently.
    pub changed: u64,
    /// An answer is not judged. It travels in the mode of its request.
    pub answers: u64,
    /// Resolves for a registered meter, which a gateway answers itself.
    pub resolves: u64,
    /// The requests of which neither end is a registered meter. A gateway would refuse them; here
    /// they are judged as if their meter were behind a device that the policy does not name.
    pub unregistered: u64,
    /// The requests to a broadcast's or a group's title. Each counts under its strictest meter's rule.
    pub broadcasts: u64,
    /// How many meters the draft leaves out of those, counted once for each.
    pub left_out: u64,
    /// The requests that the draft makes deniable, and that a field gateway's default floor refuses.
    pub below_floor: u64,
    /// How much could not be read, or would be refused as malformed.
    pub faults: u64,
    /// The first 20 of those.
    pub first_faults: Vec<String>,
    pub kinds: Vec<Kind>,
    /// Each brake of the draft, from an empty count.
    pub brakes: Vec<RehearsedBrake>,
    /// The draft has rules that are only observed. They count here as enforced.
    pub draft_observes: bool,
    /// Under the policy in force, and under the draft.
    pub cost: CostEstimate,
}

/// Requests with the same direction, class and outcomes.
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

impl<'a, F: FnMut(&ApTitle) -> Result<Option<Name>>> Classifier<'a, F> {
    /// `device_of` is asked for absolute ApTitles.
    pub fn new(base_oid: &'a BaseOid, device_of: F) -> Self {
        Self {
            base_oid,
            device_of,
            open: HashSet::new(),
        }
    }

    pub fn classify(&mut self, message: &Inspected<'_>) -> Result<Classified> {
        let request = self.as_request(message)?;
        let [from, to] = [message.apdu.calling_ap_title, message.apdu.called_ap_title]
            .map(|title| title.map(|title| self.absolute(title)));
        let (asked, asking) = ([to.clone(), from.clone()], [from, to]);

        let is_awaited = message.apdu.called_invocation_id.is_some() || self.open.contains(&asked);
        // If neither end is registered, assume that whoever was asked is the meter.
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
            return Ok(Classified::Answer);
        }
        if let Content::Malformed(error) = &message.content {
            return Ok(Classified::Malformed(error.clone()));
        }
        for title in message.resolves().unwrap_or_default() {
            let title = self.absolute(title);
            if (self.device_of)(&title)?.is_some() {
                return Ok(Classified::Resolve);
            }
        }

        if self.open.len() == MAX_OPEN {
            self.open.clear();
        }
        self.open.insert(asking);
        Ok(Classified::Request(request))
    }

    fn as_request(&mut self, message: &Inspected<'_>) -> Result<Request> {
        let to_meter = self.going(message, Direction::ToMeter)?;
        if to_meter.device.is_some() {
            return Ok(to_meter);
        }
        let from_meter = self.going(message, Direction::FromMeter)?;
        let is_from_meter =
            from_meter.device.is_some() || message.is_notice() || !message.registers.is_empty();
        Ok(if is_from_meter { from_meter } else { to_meter })
    }

    fn going(&mut self, message: &Inspected<'_>, direction: Direction) -> Result<Request> {
        let meter = message.meter(direction).map(|title| self.absolute(title));
        Ok(Request {
            direction,
            calling: message.apdu.calling_ap_title.map(|it| self.absolute(it)),
            device: meter
                .as_ref()
                .map(&mut self.device_of)
                .transpose()?
                .flatten(),
            meter,
        })
    }

    fn absolute(&self, title: Oid<'_>) -> ApTitle {
        let title = ApTitle::from(title);
        title.to_absolute(self.base_oid).unwrap_or(title)
    }

    /// Judges each request of `capture` as if it had come in on `listener`. `forecast` says whom one
    /// would reach if it is a broadcast, given whether it may be readdressed. `counted_as` gives the
    /// title under which a brake counts a meter.
    pub fn rehearse(
        mut self,
        (capture, listener): (Capture, &Name),
        [in_force, draft]: [&Policy; 2],
        mut forecast: impl FnMut(&Policy, &Subject<'_>, bool) -> Result<Option<Forecast>>,
        mut counted_as: impl FnMut(&ApTitle) -> Result<ApTitle>,
    ) -> Result<Rehearsal> {
        let (mut rehearsal, mut kinds) = (Rehearsal::default(), BTreeMap::new());
        let (mut capture, mut costs) = (capture.keeping_segments(), Costs::default());
        let mut untimed = Duration::ZERO;
        rehearsal.draft_observes = draft.is_observing();
        let draft = draft.as_enforced();
        let mut brakes = Brakes::of(draft);
        while let Some(captured) = capture.next() {
            let captured = match captured {
                Ok(captured) => captured,
                Err(fault) => {
                    rehearsal.note_fault(fault.to_string());
                    continue;
                }
            };
            let message = Inspected::new(&captured.bytes, captured.bytes.len())?;
            let (at, len) = (capture.elapsed(), message.bytes.len());
            match self.classify(&message)? {
                Classified::Answer => {
                    rehearsal.answers += 1;
                    // Only the end that is a meter has a request open.
                    for direction in [Direction::FromMeter, Direction::ToMeter] {
                        let answer = self.going(&message, direction)?;
                        costs.add_answer(answer.carried(at.unwrap_or(untimed), len));
                    }
                }
                Classified::Resolve => rehearsal.resolves += 1,
                Classified::Malformed(error) => {
                    rehearsal.note_fault(format!("{}: {error}", captured.origin))
                }
                Classified::Request(request) => {
                    let subject = request.subject(&message, listener);
                    let (direction, class) = (subject.direction, subject.classes[0]);
                    let policies = [in_force, draft];
                    let [now, then] =
                        policies.map(|it| forecast(it, &subject, may_readdress(&message)));
                    let forecasts = [now?, then?];
                    let [in_force, draft] = [0, 1].map(|at| match &forecasts[at] {
                        Some(forecast) => forecast.outcome(policies[at], &subject),
                        None => Outcome::of(&policies[at].rule_on(&subject, RuleKeys::All)),
                    });
                    rehearsal.note_request(&subject, [in_force, draft], &forecasts);
                    let mut single = BTreeMap::new();
                    if let (None, Some(_), Some(meter)) =
                        (&forecasts[1], subject.device, subject.meter)
                        && draft.action != Action::Deny
                        && policies[1].brakes_on(&subject, false).next().is_some()
                    {
                        Reach::add(
                            &mut single,
                            (policies[1], &subject),
                            &counted_as(meter)?,
                            false,
                        );
                    }
                    let reaches = forecasts[1].as_ref().map_or(&single, |it| &it.brakes);
                    brakes.count(reaches, at.unwrap_or_default(), &captured.origin);
                    untimed += UNTIMED_GAP;
                    let carried = request.carried(at.unwrap_or(untimed), len);
                    match &forecasts {
                        [None, None] => costs.add_request(carried, [in_force, draft]),
                        _ => {
                            for (device, outcomes) in copies_of(&forecasts) {
                                let device = Some(device);
                                costs.add_request(Carried { device, ..carried }, outcomes);
                            }
                        }
                    }
                    let new = || Kind {
                        count: 0,
                        direction,
                        class,
                        in_force,
                        draft,
                        first: captured.origin.to_string(),
                    };
                    let kind = kinds.entry((direction, class, in_force, draft));
                    kind.or_insert_with(new).count += 1;
                }
            }
        }
        rehearsal.kinds = kinds.into_values().collect();
        rehearsal.brakes = brakes.finish();
        let seconds = capture.elapsed().unwrap_or_default().as_secs();
        let links = costs
            .take()
            .map(|(device, counted)| LinkCost::new(device, counted, seconds));
        rehearsal.cost = CostEstimate::new(seconds, links.collect());
        Ok(rehearsal)
    }
}

/// For each device that gets a copy of a broadcast under either policy, its outcome under both.
fn copies_of(forecasts: &[Option<Forecast>; 2]) -> BTreeMap<&Name, [Outcome; 2]> {
    let mut copies = BTreeMap::new();
    for (at, forecast) in forecasts.iter().enumerate() {
        for (device, _, outcome) in forecast.iter().flat_map(|it| &it.copies) {
            copies.entry(device).or_insert([Forecast::NOBODY; 2])[at] = *outcome;
        }
    }
    copies
}

impl Request {
    fn carried(&self, at: Duration, len: usize) -> Carried<'_> {
        Carried {
            at,
            device: self.device.as_ref(),
            meter: self.meter.as_ref(),
            direction: self.direction,
            len,
        }
    }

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
    /// What else a reader should know, in sentences.
    pub fn remarks(&self) -> Vec<String> {
        let counted = [
            (
                self.answers,
                "answer(s) travel in the mode of their requests.",
            ),
            (
                self.resolves,
                "resolve(s) are answered by the gateway itself.",
            ),
            (
                self.broadcasts,
                "request(s) are broadcasts, and are judged for each meter.",
            ),
            (
                self.left_out,
                "meter(s) in all would be left out of those; `policy explain` names them.",
            ),
            (
                self.unregistered,
                "request(s) concern no registered meter. A gateway refuses those; they are judged here as if it did not.",
            ),
            (
                self.below_floor,
                "command(s) would go deniable, which a field gateway refuses unless its own deniable_classes allow it.",
            ),
            (
                self.faults,
                "part(s) of the capture are malformed or incomplete, and were left out:",
            ),
        ];
        let counted = counted.into_iter().filter(|(count, _)| *count > 0);
        let observed = "What is only observed counts here as enforced.";
        let observed = self.draft_observes.then(|| observed.into());
        (observed.into_iter())
            .chain(self.brakes.iter().map(RehearsedBrake::to_string))
            .chain(counted.map(|(count, remark)| format!("{count} {remark}")))
            .collect()
    }

    fn note_request(
        &mut self,
        subject: &Subject<'_>,
        [in_force, draft]: [Outcome; 2],
        forecasts: &[Option<Forecast>; 2],
    ) {
        let [reached, then] = forecasts.each_ref().map(|it| Some(it.as_ref()?.reached));
        self.requests += 1;
        self.changed += u64::from(!in_force.is_like(&draft) || reached != then);
        self.broadcasts += u64::from(then.is_some());
        self.left_out += forecasts[1].as_ref().map_or(0, Forecast::left_out_count);
        self.unregistered += u64::from(subject.device.is_none() && then.is_none());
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
