//! Finds a request's meter, device and mode. Its sender and its receiver both do this.

use amphikey::Mode;
use amphikey_model::policy::{Class, Content, Direction, Inspected, RuleKeys, Signing, Subject};
use amphikey_model::status::Reason;
use c1222::{ApTitle, Oid, ResponseCode};

use super::fault::Fault;
use crate::directory::{Device, Directory};

pub struct Classified<'a> {
    pub device: &'a Device,
    /// Absolute.
    pub meter: ApTitle,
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
    match &message.content {
        Content::Malformed(error) => return Err(Fault::malformed(error)),
        Content::Responses => return Err(Fault::denied("it holds no request")),
        Content::Requests | Content::Unreadable => {}
    }

    let unknown = |cause: String| match direction {
        Direction::ToMeter => Fault::new(ResponseCode::UAT, cause),
        Direction::FromMeter => Fault::denied(cause).because(Reason::UnknownMeter),
    };
    let meter = message
        .meter(direction)
        .ok_or_else(|| unknown("it names no meter's ApTitle".into()))?;
    let meter = directory.absolute(meter);
    let device = directory
        .device_of_meter(&meter)
        .ok_or_else(|| unknown(format!("meter {meter} is not registered")))?;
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
        meter,
        classes,
        mode,
        signing: decision.signing,
        signs_answer: decision.signs_answer,
    })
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
    let titles = (meter, calling.as_ref());
    let subject = subject_of(reply, Direction::ToMeter, listener, device, titles);
    let Some(reason) = directory.policy.denial_of_hidden(&subject) else {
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
    // A head-end that relays would turn this into a command, and sign it as its own.
    let called = (message.apdu.called_ap_title).map(|title| directory.absolute(title));
    if let Some(called) = called.filter(|called| directory.device_of_meter(called).is_some()) {
        let cause = format!("a meter's message is addressed to the meter {called}");
        return Err(Fault::denied(cause));
    }
    (message.registers.iter()).try_for_each(|title| require_own(device, *title, directory))
}

pub fn require_own(device: &Device, title: Oid<'_>, directory: &Directory) -> Result<(), Fault> {
    let title = directory.absolute(title);
    if device.meter(&title).is_some() {
        return Ok(());
    }
    let name = &device.name;
    let cause = format!("device {name:?} speaks for {title}, which is not its meter");
    Err(Fault::of(Reason::ForeignMeter, cause))
}

#[cfg(test)]
mod properties;
