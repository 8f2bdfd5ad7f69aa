//! Finds a request's meter, device and mode. Its sender and its receiver both do this.

use amphikey::Mode;
use amphikey_model::assignment::{Meter, Meters};
use amphikey_model::broadcast::{Called, Plan, Scope, may_readdress};
use amphikey_model::policy::{
    Access, Class, Content, Direction, Inspected, Policy, RuleKeys, Signing, Subject,
};
use amphikey_model::status::Reason;
use c1222::{ApTitle, Oid, Request, ResponseCode};

use super::fault::Fault;
use crate::directory::{Device, Directory};

pub struct Classified<'a> {
    pub device: &'a Device,
    /// Absolute. For a message to or from a branch, the meter that the branch is part of.
    pub meter: ApTitle,
    /// The ApTitle that the message gives, made absolute.
    pub title: ApTitle,
    /// The meter or subtree that routes it.
    pub entry: &'a Meter,
    pub classes: &'static [Class],
    pub mode: Mode,
    pub signing: Signing,
    /// Whether the answer is signed and stored. Only the hub has the rules that say so.
    pub signs_answer: bool,
}

/// `keys_of` says which rule keys the meter's device knows.
pub fn classify<'a>(
    message: &Inspected<'_>,
    direction: Direction,
    listener: &str,
    directory: &'a Directory,
    keys_of: impl FnOnce(&Device) -> RuleKeys,
) -> Result<Classified<'a>, Fault> {
    let sender = directory.own_device();
    classify_from(sender, message, direction, listener, directory, keys_of)
}

/// The same, given the device that a meter's own message has come through.
pub fn classify_from<'a>(
    sender: Option<&Device>,
    message: &Inspected<'_>,
    direction: Direction,
    listener: &str,
    directory: &'a Directory,
    keys_of: impl FnOnce(&Device) -> RuleKeys,
) -> Result<Classified<'a>, Fault> {
    check_content(message)?;
    let unknown = |cause: String| match direction {
        Direction::ToMeter => Fault::new(ResponseCode::UAT, cause),
        Direction::FromMeter => Fault::denied(cause).because(Reason::UnknownMeter),
    };
    let meter = match message.meter(direction) {
        Some(title) => Some(directory.absolute(title)),
        None if direction == Direction::FromMeter && asks_for_title(message) => {
            sender.and_then(|device| device.first_subtree.clone())
        }
        None => None,
    };
    let meter = meter.ok_or_else(|| unknown("it names no meter's ApTitle".into()))?;
    // A collector would fan it out, past the rules for each meter.
    if direction == Direction::ToMeter && directory.called(&meter) != Called::Meter {
        return Err(unknown(format!(
            "{meter} stands for many meters, and came as a request to one"
        )));
    }
    let entry = directory.entry_of(&meter).ok_or_else(|| {
        unknown(format!(
            "meter {meter} is not registered, and is in no subtree"
        ))
    })?;
    let device = entry.device;
    if direction == Direction::FromMeter {
        check_meters_message(message, device, directory)?;
    }

    let calling = calling_title(message, directory);
    let titles = (&meter, calling.as_ref());
    let subject = subject_of(message, direction, listener, device, titles);
    let classes = message.classes(direction);
    let decision = directory.policy.decide(&subject, keys_of(device));
    let mode = decision.mode.ok_or_else(|| {
        let (class, reason, name) = (classes[0], decision.reason, &device.name);
        let cause = match decision.needs_upgrade {
            true => format!(
                "gateway {name:?} needs an upgrade for the rule that this {class} message meets ({reason:?})"
            ),
            false => format!("the policy denies this {class} message ({reason:?})"),
        };
        Fault::of(Reason::Policy, cause)
    })?;
    Ok(Classified {
        device,
        meter: entry.meter_named(&meter).clone(),
        entry: entry.meter,
        title: meter,
        classes,
        mode,
        signing: decision.signing,
        signs_answer: decision.signs_answer,
    })
}

pub fn check_content(message: &Inspected<'_>) -> Result<(), Fault> {
    match &message.content {
        Content::Malformed(error) => Err(Fault::malformed(error)),
        Content::Responses => Err(Fault::denied("it holds no request")),
        Content::Requests | Content::Unreadable => Ok(()),
    }
}

/// Which of a device's meters get a broadcast. Its sender and its receiver both ask this.
pub fn plan_broadcast<'a>(
    message: &Inspected<'_>,
    listener: &str,
    device: &'a Device,
    scope: &Scope,
    directory: &Directory,
) -> Plan<'a> {
    let judged_by = (&directory.policy, directory);
    plan_among(
        message,
        listener,
        (device, &device.meters),
        scope,
        judged_by,
    )
}

/// The same for other meters, or under another policy.
pub fn plan_among<'a>(
    message: &Inspected<'_>,
    listener: &str,
    (device, meters): (&Device, &'a Meters),
    scope: &Scope,
    (policy, directory): (&Policy, &Directory),
) -> Plan<'a> {
    let calling = calling_title(message, directory);
    // The plan puts each meter's title in the place of this one.
    let titles = (&directory.base_oid.as_oid().into(), calling.as_ref());
    let subject = subject_of(message, Direction::ToMeter, listener, device, titles);
    Plan::new(
        (&device.name, meters),
        scope,
        (policy, &subject),
        may_readdress(message),
    )
}

/// Applies the policy to an encrypted reply to a meter, since that could hide a command.
pub fn check_reply(
    reply: &Inspected<'_>,
    listener: &str,
    meter: &ApTitle,
    directory: &Directory,
) -> Result<(), Fault> {
    let device = directory.device_of_meter(meter);
    let Some(device) = device.filter(|_| reply.content == Content::Unreadable) else {
        return Ok(());
    };
    let calling = calling_title(reply, directory);
    // A rule may name only the branch that the reply is for.
    let called = (reply.apdu.called_ap_title).map(|title| directory.absolute(title));
    let title = called.as_ref().unwrap_or(meter);
    // A collector passes it on by its title, whoever has asked.
    let is_own = title == meter || directory.meter_named(title.clone()) == *meter;
    if !is_own || directory.called(title) != Called::Meter {
        let cause =
            format!("this encrypted reply is addressed to {title}, and not to {meter} alone");
        return Err(Fault::of(Reason::ForeignMeter, cause));
    }
    let [subject, whole] = [title, meter].map(|it| {
        subject_of(
            reply,
            Direction::ToMeter,
            listener,
            device,
            (it, calling.as_ref()),
        )
    });
    let policy = &directory.policy;
    let denial_of_branch = || {
        let [own, whole] = [&subject, &whole].map(|it| policy.decide(it, RuleKeys::All));
        (own.mode.is_none() && whole.mode.is_some()).then_some(own.reason)
    };
    let Some(reason) = policy.denial_of_hidden(&subject).or_else(denial_of_branch) else {
        return Ok(());
    };
    let cause = format!("the policy denies what this encrypted reply may hold ({reason:?})");
    Err(Fault::of(Reason::Policy, cause))
}

pub fn calling_title(message: &Inspected<'_>, directory: &Directory) -> Option<ApTitle> {
    (message.apdu.calling_ap_title).map(|title| directory.absolute(title))
}

pub fn subject_of<'a>(
    message: &'a Inspected<'_>,
    direction: Direction,
    listener: &'a str,
    device: &'a Device,
    (meter, calling): (&'a ApTitle, Option<&'a ApTitle>),
) -> Subject<'a> {
    Subject {
        device: Some(&device.name),
        meter: Some(meter),
        calling,
        key_id: message.key_id(),
        hides_key: message.hides_key(),
        direction,
        listener,
        classes: message.classes(direction),
        tables: &message.tables,
    }
}

pub fn check_meters_message(
    message: &Inspected<'_>,
    device: &Device,
    directory: &Directory,
) -> Result<(), Fault> {
    if message.registers_unknown {
        return Err(Fault::denied("it holds a registration that cannot be read"));
    }
    if let Some(called) = message.apdu.called_ap_title {
        check_addressee(&directory.absolute(called), device, directory)?;
    }
    (message.registers.iter()).try_for_each(|title| require_own(device, *title, directory))
}

/// A head-end that relays would turn a message to a meter into a command, and sign it as its own.
fn check_addressee(called: &ApTitle, sender: &Device, directory: &Directory) -> Result<(), Fault> {
    if directory.own_device().is_none() && directory.reaches_many(called) {
        let cause = format!(
            "a meter's message is addressed to {called}, which stands for many meters; if that is a head-end, add it to the hub's head_end_ap_titles"
        );
        return Err(Fault::of(Reason::Loop, cause));
    }
    // Only the hub can know the head-ends' titles, so a gateway leaves the rest to it.
    let entry = match directory.own_device() {
        Some(_) => directory.entry_at(called),
        None => directory.entry_of(called),
    };
    let Some(entry) = entry else { return Ok(()) };
    let mut cause = format!("a meter's message is addressed to the meter {called}");
    if entry.meter.ap_title != *called {
        // It may be the head-end's. If not, the hub refuses the message when it comes back.
        if entry.meter.subtree && entry.is_of(sender) && directory.head_ends.is_empty() {
            return Ok(());
        }
        cause += "; if that is a head-end, add it to the hub's head_end_ap_titles";
    }
    Err(Fault::denied(cause))
}

/// Whether it holds nothing but registrations that leave the ApTitle to the master relay.
fn asks_for_title(message: &Inspected<'_>) -> bool {
    let services = message
        .apdu
        .epsem()
        .into_iter()
        .flat_map(|it| it.services());
    let mut requests = services.map_while(Result::ok).map(|it| it.request());
    message.content == Content::Requests
        && requests.all(|it| matches!(it, Ok(Request::Register(it)) if it.ap_title.is_none()))
        && message.tables == [Access::NoTable]
}

pub fn require_own(device: &Device, title: Oid<'_>, directory: &Directory) -> Result<(), Fault> {
    let title = directory.absolute(title);
    if (directory.entry_of(&title)).is_some_and(|entry| entry.is_of(device)) {
        return Ok(());
    }
    let name = &device.name;
    let cause = format!("device {name:?} speaks for {title}, which is not its meter");
    Err(Fault::of(Reason::ForeignMeter, cause))
}

#[cfg(test)]
mod properties;
