//! What a gateway's error or a meter's answer means, and what an operator can do about it.

use std::time::Duration;

use amphikey_model::probe::{Answer, ProbeFailure};
use amphikey_model::status::{AlarmKind, DeviceLink, Reason};
use c1222::ResponseCode;
use jiff::Timestamp;

use super::path::Route;
use super::report::{Finding, Obstacle, Place};

const CHECK_DEVICE: &str =
    "Check the field gateway's power and network, and run `amphikey doctor` on it.";

pub(super) fn failure(failure: &ProbeFailure, route: &Route) -> (Place, Finding) {
    let address = &route.address;
    // The sentences below name the address themselves.
    let cause = failure.cause.trim_start_matches(&format!("{address}: "));
    let gateway = match failure.is_remote || route.link.is_none() {
        true => Place::FieldGateway,
        false => Place::Hub,
    };
    let refused = format!("The {} refuses the request: {cause}.", gateway.name());
    match failure.reason {
        Reason::UnknownMeter if route.link.as_ref().is_some_and(lacks_subtrees) => (gateway, Obstacle::NotRegistered.found(refused, "Upgrade the field gateway, or add this ApTitle as a meter of its own.")),
        Reason::UnknownMeter => (gateway, Obstacle::NotRegistered.found(refused, "The meter is new to this gateway. Try again in a moment.")),
        Reason::Policy if failure.is_remote => (gateway, Obstacle::PolicyDenies.found(
            refused,
            "Its copy of the policy differs from the hub's. Restart the field gateway, which makes it ask for a new one.",
        )),
        Reason::Policy => (gateway, Obstacle::PolicyDenies.found(
            refused,
            "If this meter should be read, change that rule or put one before it. `amphikey policy explain` names the rule.",
        )),
        Reason::Floor => (gateway, Obstacle::FloorRefuses.found(
            format!("The policy sends this read in Deniable Mode, in which the field gateway refuses it: {cause}."),
            "Give it Authenticated Mode in the hub's policy, or add its class to deniable_classes in the field gateway's amphikey.toml.",
        )),
        Reason::Braked => (gateway, Obstacle::PolicyDenies.found(refused, AlarmKind::Brake.remedy())),
        Reason::Evidence => (gateway, Obstacle::GatewayTrouble.found(refused, AlarmKind::Evidence.remedy())),
        Reason::DeviceUntrusted | Reason::NoLink | Reason::LinkLost => {
            (Place::Link, Obstacle::DeviceOffline.found(format!("The request was not carried: {cause}."), CHECK_DEVICE))
        }
        Reason::Unreachable => (Place::Meter, Obstacle::MeterUnreachable.found(
            format!("Nothing takes the request at {address}: {cause}."),
            "Check the meter's address, port and protocol in the registry, and that the meter is on the field gateway's network.",
        )),
        Reason::ConnectionLost => (Place::Meter, Obstacle::MeterHangsUp.found(
            format!("{address} took the connection, and ended it without an answer: {cause}."),
            "Check that this port speaks C12.22, that the meter takes requests from the field gateway's address, and that nothing else holds its only connection.",
        )),
        Reason::NoAnswer => (Place::Meter, silent_meter(route)),
        Reason::ForeignMeter => (Place::Meter, wrong_title(route, &format!("answers under another ApTitle: {cause}"))),
        Reason::BadInput | Reason::TooLarge | Reason::Stray | Reason::Loop => (Place::Meter, Obstacle::BadAnswer.found(
            format!("What came from {address} is not a usable answer: {cause}."),
            "Check that this port speaks C12.22. For a large table, raise apdu_bytes on both gateways.",
        )),
        _ => (gateway, Obstacle::GatewayTrouble.found(refused, "Try again. If it lasts, look at that gateway's log and limits.")),
    }
}

fn lacks_subtrees(link: &DeviceLink) -> bool {
    link.lacks.iter().any(|it| it.starts_with("subtrees"))
}

/// Any answer shows that the path works, unless it is from another meter.
pub(super) fn answer(answer: &Answer, route: &Route) -> Finding {
    let code = answer.code.and_then(ResponseCode::new);
    let reachable = format!("It answers in {} ms", answer.after.as_millis());
    match (code, &answer.other_title) {
        (Some(ResponseCode::UAT), _) => unknown_title(route),
        (_, Some(title)) => wrong_title(route, &format!("answers as {title}")),
        (None | Some(ResponseCode::OK), _) => Finding::ok(format!("{reachable}.")),
        (Some(code @ (ResponseCode::ISC | ResponseCode::SME | ResponseCode::ISSS)), _) => {
            Finding::ok(format!(
                "{reachable}, with {code}: it wants its key, password or a session, which this probe does not send."
            ))
        }
        (Some(code @ (ResponseCode::NETR | ResponseCode::NETT)), _) => Obstacle::MeterUnreachable
            .found(
                format!(
                    "A relay at {} answers for it with {code} ({}).",
                    route.address,
                    code.meaning()
                ),
                "Check the path from that relay to the meter.",
            ),
        (Some(code), _) => Finding::ok(format!("{reachable}, with {code} ({}).", code.meaning())),
    }
}

pub(super) fn unknown_title(route: &Route) -> Finding {
    wrong_title(route, "answers that this is not its ApTitle")
}

fn wrong_title(route: &Route, what: &str) -> Finding {
    Obstacle::WrongApTitle.found(
        format!("The meter at {} {what}.", route.address),
        "Compare the ApTitle and address in the registry with the meter's own, and the hub's base_oid with the meter's.",
    )
}

pub(super) fn silent_meter(route: &Route) -> Finding {
    Obstacle::MeterSilent.found(
        format!("The request went out to {}, and no answer came in time.", route.address),
        "Check that the meter is powered and on its network. Some meters stay silent at a wrong ApTitle or without their key, so try a test read with the key. Give a slow one a longer timeout.",
    )
}

pub(super) fn silent_link() -> Finding {
    Obstacle::LinkSilent.found(
        "The link counts as up, but nothing comes back over it.",
        "Check the network between hub and field gateway, and that both are running. The field gateway dials again by itself.",
    )
}

pub(super) fn offline(link: &DeviceLink, recovered_to: Option<Timestamp>) -> Finding {
    let name = &link.name;
    let mut text = match (&link.since, &link.last_down) {
        (Some(since), Some(why)) => format!("{name:?} has been offline since {since}: {why}."),
        _ => format!("{name:?} has not connected since the hub started."),
    };
    if let Some(refusal) = &link.last_refusal
        && Some(refusal.at) >= link.since
    {
        text += &format!(" At {} the hub {}.", refusal.at, refusal.message);
    }
    let remedy = match recovered_to.filter(|_| link.since.is_none()) {
        Some(time) => format!(
            "This hub knows only the keys of {time}. A gateway that has rotated its key since says so within a few minutes, and `amphikey recovery review` then lists it. If it does not, run `amphikey doctor` on it, and compare `amphikey key fingerprint` there with `amphikey device show` here."
        ),
        None => CHECK_DEVICE.into(),
    };
    Obstacle::DeviceOffline.found(text, remedy)
}

pub(super) fn working_link(echo: Option<Duration>) -> Finding {
    Finding::ok(match echo {
        Some(time) => format!("It is up, with a round trip of {} ms.", time.as_millis()),
        None => "It is up.".into(),
    })
}
