//! Trying messages against the policy in force, or against the text of a draft. Nothing is sent.

use std::collections::HashMap;
use std::io::Read;

use amphikey_model::broadcast::may_readdress;
use amphikey_model::config::Hub;
use amphikey_model::policy::{Class, Explanation, Inspected, Message, Policy};
use amphikey_model::subtree::lineage;
use amphikey_tools::capture::Capture;
use amphikey_tools::rehearsal::{Classified, Classifier, Rehearsal};
use c1222::{ApTitle, BaseOid};

use super::forecast::Forecaster;
use super::{damaged, flawed, stored};
use crate::lookup::{entry_of, require_device};
use crate::prelude::*;

/// In bytes. An upload is held in memory, and is never stored.
pub const MAX_UPLOADED_CAPTURE: usize = 32 << 20;
/// How many ApTitles a rehearsal remembers the device of, to spare the registry.
const MAX_REMEMBERED: usize = 100_000;

pub fn explain(node: &mut Node, draft: Option<&str>, mut message: Message) -> Result<Explanation> {
    let hub = node.hub()?.clone();
    let base_oid = hub.base_oid.clone();
    node.view(UserRole::Viewer, "policy.explain", |tables| {
        let policy = policy_to_try(tables, draft, &base_oid)?;
        if let Some(flaw) = message.flaw() {
            bail!(Refusal::invalid(flaw).at("class"));
        }
        if let Some(device) = &message.device {
            require_device(tables, device)?;
        }
        let absolute = |title: &ApTitle, field| {
            title
                .to_absolute(&base_oid)
                .map_err(|error| Refusal::invalid(error.to_string()).at(field))
        };
        if let Some(calling) = &mut message.calling {
            *calling = absolute(calling, "calling")?;
        }
        let mut note = None;
        if let Some(meter) = &mut message.meter {
            *meter = absolute(meter, "meter")?;
            let device = device_of(tables, &hub, meter)?;
            note = Some(describe_meter(meter, device.as_ref()));
            message.device = message.device.take().or(device);
        }
        let is_cleartext = message.class != Class::Opaque && message.key_id.is_none();
        let mut broadcasts = Forecaster::new(tables, &base_oid);
        if let Some(it) =
            message.with_subject(|it| broadcasts.explain(&policy, it, is_cleartext))?
        {
            return Ok(it);
        }
        let mut explanation = policy.explain(&message);
        message.with_subject(|it| {
            broadcasts.note_trips(
                policy.brakes_on(it, false).map(|it| it.name),
                &mut explanation,
            )
        })?;
        explanation.notes.extend(note);
        Ok(explanation)
    })
}

/// The same for one APDU, given as hex text or as it is.
pub fn explain_apdu(
    node: &mut Node,
    draft: Option<&str>,
    apdu: Vec<u8>,
    listener: &Name,
) -> Result<Explanation> {
    let hub = node.hub()?.clone();
    let base_oid = hub.base_oid.clone();
    let invalid = |message: String| Refusal::invalid(message).at("hex");
    node.view(UserRole::Viewer, "policy.explain", |tables| {
        let policy = policy_to_try(tables, draft, &base_oid)?;
        let capture = Capture::open(std::io::Cursor::new(apdu), base_oid.clone());
        let apdus: Result<Vec<_>, _> =
            capture.and_then(|capture| capture.keeping_segments().take(2).collect());
        let [apdu] = &apdus.map_err(|error| invalid(error.to_string()))?[..] else {
            bail!(
                invalid("give exactly one APDU".into())
                    .hint("`amphikey policy rehearse` takes many")
            );
        };

        let message = Inspected::new(&apdu.bytes, apdu.bytes.len())?;
        let request = match Classifier::new(&base_oid, |meter| device_of(tables, &hub, meter))
            .classify(&message)?
        {
            Classified::Request(request) => request,
            Classified::Answer => bail!(invalid(
                "that is an answer, which no rule applies to: it travels in the mode of its request"
                    .into()
            )),
            Classified::Resolve => bail!(invalid(
                "no rule applies to that resolve: the gateway answers it itself".into()
            )),
            Classified::Malformed(error) => bail!(invalid(format!(
                "a gateway refuses that under any policy: {error}"
            ))),
        };
        let subject = request.subject(&message, listener);
        let mut broadcasts = Forecaster::new(tables, &base_oid);
        if let Some(it) = broadcasts.explain(&policy, &subject, may_readdress(&message))? {
            return Ok(it);
        }
        let mut explanation = policy.explain_subject(&subject);
        let brakes = policy.brakes_on(&subject, false).map(|it| it.name);
        broadcasts.note_trips(brakes, &mut explanation)?;
        explanation.notes.push(match &request.meter {
            Some(meter) => describe_meter(meter, request.device.as_ref()),
            None => "It names no meter, so a gateway refuses it before it checks any rule.".into(),
        });
        Ok(explanation)
    })
}

/// Refuses a capture of this many bytes if it is too large for the web port.
pub fn check_upload(len: usize) -> Result<(), Refusal> {
    if len <= MAX_UPLOADED_CAPTURE {
        return Ok(());
    }
    Err(Refusal::too_large(format!(
        "a capture may have {} MiB at most; pack it with gzip, or give it to `amphikey policy rehearse`",
        MAX_UPLOADED_CAPTURE >> 20
    )))
}

/// What a draft would do to the traffic in a capture once all of it is enforced, beside what the
/// policy in force does. Without a draft, that policy takes its place.
pub fn rehearse(
    node: &mut Node,
    draft: Option<&str>,
    capture: impl Read + Send + 'static,
    listener: &Name,
) -> Result<Rehearsal> {
    let hub = node.hub()?.clone();
    let base_oid = hub.base_oid.clone();
    let invalid = |message: String| Refusal::invalid(message).at("capture");
    node.view(UserRole::Viewer, "policy.rehearse", |tables| {
        let draft = policy_to_try(tables, draft, &base_oid)?;
        // A damaged policy denies everything, as an empty one does.
        let in_force = Policy::parse(&stored(tables, None)?.1, &base_oid).unwrap_or_default();
        let capture = Capture::open(capture, base_oid.clone()).map_err(|error| invalid(error.to_string()))?;
        let mut known = HashMap::<ApTitle, Option<Name>>::new();
        let classifier = Classifier::new(&base_oid, |meter: &ApTitle| {
            if let Some(device) = known.get(meter) {
                return Ok(device.clone());
            }
            let device = device_of(tables, &hub, meter)?;
            if known.len() < MAX_REMEMBERED {
                known.insert(meter.clone(), device.clone());
            }
            Ok(device)
        });
        let mut broadcasts = Forecaster::new(tables, &base_oid);
        let rehearsal = classifier.rehearse(
            (capture, listener),
            [&in_force, &draft],
            |policy, subject, may_readdress| broadcasts.forecast(policy, subject, may_readdress),
            |title| counted_as(tables, title),
        )?;

        let cause = rehearsal.first_faults.first().map(|fault| format!(" ({fault})"));
        ensure!(
            rehearsal.requests + rehearsal.answers + rehearsal.resolves > 0,
            invalid(format!(
                "the capture holds no C12.22 message{}; it must be pcap or pcapng, raw APDUs or hex text",
                cause.unwrap_or_default()
            ))
        );
        Ok(rehearsal)
    })
}

fn policy_to_try(tables: &Tables<'_>, draft: Option<&str>, base_oid: &BaseOid) -> Result<Policy> {
    Ok(match draft {
        Some(text) => Policy::parse(text, base_oid).map_err(flawed)?,
        None => Policy::parse(&stored(tables, None)?.1, base_oid).map_err(damaged)?,
    })
}

fn device_of(tables: &Tables<'_>, hub: &Hub, meter: &ApTitle) -> Result<Option<Name>> {
    Ok(entry_of(tables, hub, meter)?.map(|entry| entry.device))
}

/// For a brake, a branch is part of its meter, except inside a subtree.
fn counted_as(tables: &Tables<'_>, title: &ApTitle) -> Result<ApTitle> {
    let Some(entry) = tables.entry_of(title)?.filter(|it| !it.is_subtree) else {
        return Ok(title.clone());
    };
    let meter: ApTitle = entry.ap_title.parse()?;
    let parent = lineage(&meter).nth(1).filter(|_| meter != *title);
    let above = parent.map(|it| tables.entry_of(&it)).transpose()?.flatten();
    let is_inside = above.is_some_and(|it| it.is_subtree && it.device == entry.device);
    Ok(if is_inside { title.clone() } else { meter })
}

fn describe_meter(meter: &ApTitle, device: Option<&Name>) -> String {
    match device {
        Some(device) => format!("Meter {meter} is behind {device:?}."),
        None => format!(
            "Meter {meter} is not registered, so a gateway refuses this before it checks any rule."
        ),
    }
}
