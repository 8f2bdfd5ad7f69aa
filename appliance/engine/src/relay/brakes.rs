//! Holds a command until the registry has counted its meters, if a brake matches it.
//!
//! The hub that has the meter's link does this last of all, so that what is refused for another
//! reason does not count. A held request is then routed again, together with its verdict.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Instant;

use amphikey_model::brake::{Claim, Reach, TICK, Trips, Verdict};
use amphikey_model::name::Name;
use amphikey_model::observation::{Cause, Effect, Example};
use amphikey_model::policy::{Class, Direction, Inspected, MAX_BRAKE_METERS, Policy, Subject};
use amphikey_model::status::Reason;
use c1222::{ApTitle, ResponseCode};

use super::fault::Fault;
use super::ingress::{Intake, Routed};
use super::waiting::Waiting;
use super::{Context, Relay};
use crate::hashing::FastMap;

/// The most claims that await a verdict, and the most meters in them together.
pub const MAX_CLAIMS: usize = 100_000;
const MAX_CLAIMED_METERS: usize = MAX_BRAKE_METERS as usize;
const MAX_HELD_PER_TITLE: usize = 1024;

/// Work for [`settle`](amphikey_model::brake::settle), on the registry that all hubs share.
#[derive(Debug)]
pub enum BrakeTask {
    /// Settle this claim, and return its verdict as [`Input::Verdicts`](crate::Input::Verdicts).
    /// It is gone once its command has been refused for want of one.
    Count(Weak<Claim>),
    /// Settle no claim, so that time passes in the counts.
    Tick,
}

/// One of the meters that a command would reach.
#[derive(Debug, Clone, Copy)]
pub struct Recipient<'a> {
    pub device: &'a Name,
    /// Absolute. For a meter's branch, the meter's own.
    pub meter: &'a ApTitle,
    /// It stands for all that lies below `meter`, and nobody knows how many meters that is.
    pub is_unknown_subtree: bool,
}

#[derive(Debug, Default)]
pub struct Brakes {
    /// As the registry last had them.
    pub trips: Trips,
    pub tasks: VecDeque<BrakeTask>,
    /// By id, which is also by age.
    claims: BTreeMap<u64, OpenClaim>,
    last_id: u64,
    claimed_meters: usize,
    /// By called ApTitle, a command that awaits its verdict, and the requests that must follow it.
    held: FastMap<ApTitle, Vec<Waiting>>,
    /// While the requests that it held are routed again.
    settled: Option<(Arc<Claim>, Verdict)>,
    next_tick: Option<Instant>,
}

#[derive(Debug)]
struct OpenClaim {
    claim: Arc<Claim>,
    deadline: Instant,
    /// The key of what it holds. A claim on observed brakes alone holds nothing.
    called: Option<ApTitle>,
    /// For the report, while anything is observed.
    example: Option<Example>,
}

impl Relay {
    /// The last step before a request leaves on this hub's own links, for one meter or for many.
    ///
    /// `Ok(true)` lets it go to all of `recipients`, and an error to none. `Ok(false)` means that it
    /// is held: do nothing more, since it will come to `forward_request` again. A meter counts once,
    /// however often and on however many hubs this is called for it.
    pub fn pass_brakes<'a>(
        &mut self,
        (intake, message): (Intake, &Inspected<'_>),
        listener: &str,
        recipients: impl IntoIterator<Item = Recipient<'a>>,
        cx: &Context<'_>,
    ) -> Result<bool, Fault> {
        if self.hold_behind_others(intake, message, cx)? {
            return Ok(false);
        }
        let (policy, reach) = (
            &cx.directory.policy,
            reach_of(message, listener, recipients, cx),
        );
        if reach.is_empty() {
            return Ok(true);
        }
        if let Some((claim, verdict)) = &self.brakes.settled
            && (reach.iter())
                .all(|(name, it)| claim.reach.get(name).is_some_and(|of| it.is_within(of)))
        {
            match verdict {
                Verdict::Counted(_) => return Ok(true),
                Verdict::Stopped(name) if reach.contains_key(name) => return Err(stopped_by(name)),
                Verdict::Failed(cause) if is_enforced(policy, &reach) => {
                    return Err(uncounted(cause));
                }
                _ => {}
            }
        }
        self.brakes.require_off(&reach)?;

        let must_wait = is_enforced(policy, &reach);
        if self.brakes.claims.len() >= MAX_CLAIMS
            || self.brakes.claimed_meters >= MAX_CLAIMED_METERS
        {
            return match must_wait {
                true => Err(uncounted("too many commands wait for that")),
                false => Ok(true),
            };
        }
        let called = must_wait.then(|| cx.meter_of(message)).flatten();
        if must_wait {
            let called = called
                .clone()
                .ok_or_else(|| uncounted("it names no meter"))?;
            self.hold(called, intake, message)?;
        }
        let sender = self.connections.sender_of(intake.flow);
        let origin = format!("{} on listener {listener:?}", without_port(&sender));
        let example = policy.is_observing().then(|| Example {
            at: cx.time.wall,
            meter: cx.meter_of(message).map(|title| title.to_string()),
            device: None,
            class: message.classes(cx.entering).first().copied(),
            listener: listener.parse().ok(),
            sender: sender.parse().ok(),
        });
        let brakes = &mut self.brakes;
        brakes.last_id += 1;
        brakes.claimed_meters += meters_in(&reach);
        let id = brakes.last_id;
        let claim = Arc::new(Claim { id, origin, reach });
        (brakes.tasks).push_back(BrakeTask::Count(Arc::downgrade(&claim)));
        let deadline = cx.now + cx.config.limits.session_wait();
        brakes.claims.insert(
            id,
            OpenClaim {
                claim,
                deadline,
                called,
                example,
            },
        );
        Ok(!must_wait)
    }

    /// [`pass_brakes`](Self::pass_brakes) for a request to one meter.
    pub fn count_request(&mut self, it: &Routed<'_>, cx: &Context<'_>) -> Result<bool, Fault> {
        if !self.may_be_braked(it, cx) {
            return Ok(true);
        }
        self.pass_brakes(
            (it.intake, it.message),
            it.listener.as_str(),
            [recipient(it)],
            cx,
        )
    }

    /// The first step for a request to one meter, which refuses it at once under a brake that is
    /// known to be on. Returns false if it is held behind a command.
    pub fn approach_brakes(&mut self, it: &Routed<'_>, cx: &Context<'_>) -> Result<bool, Fault> {
        // A command that was counted within the limit goes, even if a later one has gone past it.
        let is_counted = matches!(self.brakes.settled, Some((_, Verdict::Counted(_))));
        if !self.brakes.trips.is_empty() && !is_counted && self.may_be_braked(it, cx) {
            self.require_brakes_off(it.message, it.listener.as_str(), [recipient(it)], cx)?;
        }
        Ok(!self.hold_behind_others(it.intake, it.message, cx)?)
    }

    /// Fails if a brake that is known to be on matches the message for any of `recipients`.
    pub fn require_brakes_off<'a>(
        &self,
        message: &Inspected<'_>,
        listener: &str,
        recipients: impl IntoIterator<Item = Recipient<'a>>,
        cx: &Context<'_>,
    ) -> Result<(), Fault> {
        (self.brakes).require_off(&reach_of(message, listener, recipients, cx))
    }

    /// A later segment or a retry belongs to a command that has been counted.
    fn may_be_braked(&self, it: &Routed<'_>, cx: &Context<'_>) -> bool {
        it.is_command && cx.directory.policy.has_brakes() && self.shared_ticket(it).is_none()
    }

    /// A command must overtake no held request to its meter, and a read none of its own flow.
    fn hold_behind_others(
        &mut self,
        intake: Intake,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Result<bool, Fault> {
        if self.brakes.held.is_empty() {
            return Ok(false);
        }
        let is_read = message.classes(Direction::ToMeter) == [Class::Telemetry];
        let is_ahead = |it: &Waiting| !is_read || it.intake.flow == intake.flow;
        let held = |called: &ApTitle| self.brakes.held.get(called).into_iter().flatten();
        match cx.meter_of(message).filter(|it| held(it).any(is_ahead)) {
            Some(called) => self.hold(called, intake, message).map(|()| true),
            None => Ok(false),
        }
    }

    fn hold(
        &mut self,
        called: ApTitle,
        intake: Intake,
        message: &Inspected<'_>,
    ) -> Result<(), Fault> {
        let request = Waiting::new(intake, None, message);
        let ahead = self.brakes.held.get(&called).map_or(0, Vec::len);
        if ahead >= MAX_HELD_PER_TITLE || !self.waiting.charge(&request) {
            return Err(uncounted("too many commands wait for that"));
        }
        self.brakes.held.entry(called).or_default().push(request);
        Ok(())
    }

    pub fn handle_verdict(&mut self, id: u64, verdict: Verdict, cx: &mut Context<'_>) {
        let Some(OpenClaim {
            claim,
            called,
            example,
            ..
        }) = self.brakes.claims.remove(&id)
        else {
            return;
        };
        self.brakes.claimed_meters -= meters_in(&claim.reach);
        if let (Verdict::Counted(exceeded), Some(example)) = (&verdict, example) {
            report(exceeded, &claim, &example, cx);
        }
        let held = called.and_then(|called| self.brakes.held.remove(&called));
        let held = held.unwrap_or_default();
        held.iter().for_each(|it| self.waiting.refund(it));

        self.brakes.settled = Some((claim, verdict));
        for request in &held {
            if let Ok(message) = Inspected::new(&request.apdu, request.apdu.len()) {
                self.forward_request(request.intake, &message, cx);
            }
        }
        self.brakes.settled = None;
        for request in held {
            self.release(request.intake.flow, cx);
        }
    }

    /// Gives up on the claims that are overdue, and on all once the node is stopping.
    pub fn tick_brakes(&mut self, cx: &mut Context<'_>) {
        let (now, is_stopping) = (cx.now, self.is_stopping);
        let claims = self.brakes.claims.iter();
        let overdue = claims.take_while(|(_, open)| is_stopping || open.deadline <= now);
        for id in Vec::from_iter(overdue.map(|(id, _)| *id)) {
            self.handle_verdict(
                id,
                Verdict::Failed("the registry does not answer".into()),
                cx,
            );
        }
        if cx.directory.policy.has_brakes() && self.brakes.next_tick.is_none_or(|at| at <= now) {
            self.brakes.next_tick = Some(now + TICK);
            self.brakes.tasks.push_back(BrakeTask::Tick);
        }
    }
}

impl Brakes {
    /// The alarm of each brake that is on.
    pub fn alarms(&self, policy: &Policy) -> BTreeMap<Name, String> {
        let alarms = policy.brakes().filter_map(|brake| {
            let (name, number, trip) = (brake.name, brake.number, self.trips.get(brake.name)?);
            let message = format!(
                "the brake {name:?} (rule {number}) has refused commands since {}: {}",
                trip.since, trip.cause
            );
            Some((name.clone(), message))
        });
        alarms.collect()
    }

    fn require_off(&self, reach: &BTreeMap<Name, Reach>) -> Result<(), Fault> {
        let on = reach.keys().find(|name| self.trips.contains_key(name));
        on.map_or(Ok(()), |name| Err(stopped_by(name)))
    }
}

fn recipient<'a>(request: &'a Routed<'_>) -> Recipient<'a> {
    Recipient {
        device: &request.device.name,
        meter: &request.meter,
        is_unknown_subtree: false,
    }
}

/// For each brake that matches the message, the meters that it would have to count.
fn reach_of<'a>(
    message: &Inspected<'_>,
    listener: &str,
    recipients: impl IntoIterator<Item = Recipient<'a>>,
    cx: &Context<'_>,
) -> BTreeMap<Name, Reach> {
    let (policy, mut reaches) = (&cx.directory.policy, BTreeMap::<Name, Reach>::new());
    if !policy.has_brakes() {
        return reaches;
    }
    let calling = (message.apdu.calling_ap_title).map(|title| cx.directory.absolute(title));
    let called = (message.apdu.called_ap_title).map(|title| cx.directory.absolute(title));
    for recipient in recipients {
        // A rule may name only the branch of a meter that the message is for.
        let is_branch =
            |it: &&ApTitle| !recipient.is_unknown_subtree && it.is_within(recipient.meter);
        let title = called.as_ref().filter(is_branch).unwrap_or(recipient.meter);
        // What was adopted on an encrypted message may be a relay, and its branches meters.
        let device = cx.directory.device_named(recipient.device);
        let counted = match device.and_then(|it| it.subtree_around(title)) {
            Some(_) => title,
            None => recipient.meter,
        };
        let subject = Subject {
            device: Some(recipient.device),
            meter: Some(title),
            calling: calling.as_ref(),
            key_id: message.key_id(),
            hides_key: message.hides_key(),
            direction: cx.entering,
            listener,
            classes: message.classes(cx.entering),
            tables: &message.tables,
        };
        Reach::add(
            &mut reaches,
            (policy, &subject),
            counted,
            recipient.is_unknown_subtree,
        );
    }
    reaches
}

/// Notes in observe mode's report that these brakes would have refused a command.
fn report(exceeded: &[Name], claim: &Claim, example: &Example, cx: &mut Context<'_>) {
    let policy = &cx.directory.policy;
    cx.stats.totals.observed_refusals += u64::from(!exceeded.is_empty());
    for brake in exceeded.iter().filter_map(|name| policy.brake(name)) {
        let meters = claim
            .reach
            .get(brake.name)
            .into_iter()
            .flat_map(|it| &it.meters);
        let cause = Cause::Rule(Some(brake.number), Effect::Braked);
        (cx.stats.observer.findings(policy)).note(cause, meters, example.clone());
    }
}

fn is_enforced(policy: &Policy, reach: &BTreeMap<Name, Reach>) -> bool {
    (policy.brakes()).any(|brake| !brake.is_observed && reach.contains_key(brake.name))
}

fn meters_in(reach: &BTreeMap<Name, Reach>) -> usize {
    reach.values().map(|it| it.meters.len()).sum()
}

/// A head-end may use a new port for each command.
fn without_port(sender: &str) -> &str {
    let address = sender
        .strip_prefix("tcp://")
        .or(sender.strip_prefix("udp://"));
    (address.and_then(|it| it.rsplit_once(':'))).map_or(sender, |(host, _)| host)
}

/// `isc` is final, so no head-end tries again by itself.
fn stopped_by(brake: &Name) -> Fault {
    let cause = format!("the brake {brake:?} is on, until two operators lift it");
    Fault::new(ResponseCode::ISC, cause).because(Reason::Braked)
}

fn uncounted(cause: &str) -> Fault {
    Fault::busy(format!(
        "a brake must count this command, and cannot: {cause}"
    ))
}
