//! Where a request leaves: from a link into its lane, and its answer back onto the link.

use std::collections::VecDeque;

use amphikey::{Fingerprint, Mode};
use amphikey_c1222::{Envelope, SendError, Ticket};
use c1222::{ApTitle, Payload, ResponseCode, ResponseControl};

use super::fault::Fault;
use super::ingress::silence;
use super::judge::{Verdict, judge, require_own};
use super::lanes::{Delivery, Lane};
use super::pending::Expectation;
use super::{Context, Relay};
use crate::config::{Config, Role};
use crate::endpoint::Endpoint;
use crate::gateway::io::ConnectionId;
use crate::gateway::reason::Reason;
use crate::policy::{Class, Direction, Inspected, RuleKeys, Signing};

/// The most requests that may be unanswered on one lane.
const MAX_OPEN: usize = 1024;

/// What an envelope says about its request.
pub(super) struct Arrival<'a> {
    pub peer: Fingerprint,
    pub mode: Mode,
    pub ticket: Ticket,
    pub policy: u32,
    pub listener: &'a str,
}

impl Relay {
    pub(super) fn deliver_request(
        &mut self,
        arrival: Arrival<'_>,
        apdu: &[u8],
        cx: &mut Context<'_>,
    ) -> bool {
        let Arrival {
            peer, mode, ticket, ..
        } = arrival;
        let is_current = cx.wan.policy_version(&peer) == Some(arrival.policy);
        if !is_current {
            cx.wan.note_other_policy(cx.now, &peer);
        }

        let message = Inspected::new(apdu, cx.config.limits.apdu_len())
            .map_err(|error| Fault::malformed(&error));
        let is_one_way = message
            .as_ref()
            .is_ok_and(|message| message.response_control() == ResponseControl::Never);
        let meter = message
            .as_ref()
            .ok()
            .and_then(|message| message.meter(self.entering.reversed()));
        let Err(mut fault) = message.and_then(|message| self.admit(&arrival, &message, cx)) else {
            cx.journal.count_message(peer, mode, apdu.len());
            return true;
        };
        let meter = meter.map(|title| cx.directory.absolute(title));
        cx.refuse_from(
            &peer,
            fault.reason,
            meter.as_ref(),
            format_args!(
                "refused a request from {} with {fault}",
                cx.describe_peer(&peer)
            ),
        );
        if !is_current && matches!(fault.code, ResponseCode::ISC | ResponseCode::UAT) {
            fault = Fault::busy(format!("the policy is changing, and {}", fault.cause));
        }
        // Its sender must know that no receipt will come.
        if !is_one_way || mode == Mode::Authenticated {
            cx.report_failure(&peer, mode, ticket, &fault);
        }
        false
    }

    /// The receiver trusts nothing of the sender's judgement, but the listener's name.
    fn admit(
        &mut self,
        arrival: &Arrival<'_>,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let (direction, directory) = (self.entering.reversed(), cx.directory);
        if let (Direction::FromMeter, Some(title), Some(sender)) = (
            direction,
            message.meter(direction),
            directory.device_of_peer(&arrival.peer),
        ) {
            let meter = directory.absolute(title);
            require_own(sender, title, directory)
                .inspect_err(|_| self.note_reported(&arrival.peer, meter.clone(), "", cx))?;
            self.note_heard(&arrival.peer, &meter, cx);
        }
        let Verdict {
            device,
            meter,
            classes,
            mode,
            ..
        } = judge(
            message,
            direction,
            arrival.listener,
            directory,
            RuleKeys::All,
        )?;
        if direction == Direction::FromMeter && device.peer != Some(arrival.peer) {
            return Err(
                Fault::denied(format!("meter {meter} is behind another device"))
                    .because(Reason::ForeignMeter),
            );
        }
        if mode != arrival.mode {
            return Err(Fault::denied(format!(
                "a {} message came in {} mode, but the policy wants {mode}",
                classes[0], arrival.mode
            ))
            .because(Reason::Policy));
        }

        check_floor(cx.config, mode, classes)?;
        let address = match &cx.config.role {
            Role::Field(_) => device.meter(&meter).map(|meter| &meter.address),
            Role::Hub(hub) => hub.head_end.as_ref(),
        };
        let address = address.ok_or_else(|| {
            Fault::new(
                ResponseCode::NETR,
                "the hub has no head_end in its amphikey.toml",
            )
            .because(Reason::Unreachable)
        })?;
        cx.check_evidence(&arrival.peer, mode)?;
        if self.is_stopping {
            return Err(Fault::busy("this node is shutting down"));
        }

        let delivery = Expectation::new(message.response_control(), cx.now, &cx.config.limits).map(
            |expectation| Delivery {
                ticket: arrival.ticket,
                mode,
                invocation_id: message.apdu.calling_invocation_id.value(),
                expectation,
                answered_len: 0,
                spare: None,
            },
        );
        let id = self.lane_for(arrival.peer, arrival.ticket.flow, meter, address, cx)?;
        let is_read = direction == Direction::ToMeter && classes == [Class::Telemetry];
        self.deliver(id, message.bytes.to_vec(), delivery, is_read, cx)
    }

    fn lane_for(
        &mut self,
        peer: Fingerprint,
        flow: u64,
        meter: ApTitle,
        address: &Endpoint,
        cx: &mut Context<'_>,
    ) -> Result<ConnectionId, Fault> {
        if let Some(id) = self.lanes.find(&peer, flow, &meter) {
            if self
                .lanes
                .get(id)
                .is_some_and(|lane| lane.address == *address)
            {
                return Ok(id);
            }
            self.fail_lane(
                id,
                &Fault::new(
                    ResponseCode::NETR,
                    "its address has changed, so delivery is unknown",
                ),
                false,
                cx,
            );
            self.release(id, cx);
        }
        // One device must not take the hub's every connection to the head-end.
        let share = cx.config.limits.lan_connections().div_ceil(4);
        if self.entering == Direction::ToMeter && self.lanes.of_peer(&peer).len() >= share {
            let mut lanes = self.lanes.of_peer(&peer).into_iter();
            let idle =
                lanes.find(|id| self.lanes.get(*id).is_some_and(|lane| lane.open.is_empty()));
            self.retire_lane(
                idle.ok_or_else(|| {
                    Fault::busy(format!("{share} of its flows await the head-end"))
                })?,
                cx,
            );
        }
        let id = self.dial(address, cx)?;
        self.lanes.insert(
            id,
            Lane {
                peer,
                flow,
                meter,
                address: address.clone(),
                open: VecDeque::new(),
                has_answered: false,
                has_carried_deniable: false,
            },
        );
        Ok(id)
    }

    fn deliver(
        &mut self,
        id: ConnectionId,
        apdu: Vec<u8>,
        delivery: Option<Delivery>,
        is_read: bool,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let Some(lane) = self.lanes.get_mut(id) else {
            return Ok(());
        };
        if lane.open.len() >= MAX_OPEN {
            return Err(Fault::busy(format!(
                "{MAX_OPEN} requests to {} are unanswered",
                lane.address
            )));
        }
        let spare = (is_read && lane.has_answered && lane.open.is_empty()).then(|| apdu.clone());
        cx.sockets
            .send(id, apdu)
            .map_err(|trouble| Fault::busy(format!("{}: {trouble}", lane.address)))?;
        self.connections.touch(id, cx.now);

        if let Some(delivery) = delivery {
            lane.has_carried_deniable |= delivery.mode == Mode::Deniable;
            lane.open
                .retain(|earlier| earlier.ticket != delivery.ticket);
            lane.open.push_back(Delivery { spare, ..delivery });
        }
        Ok(())
    }

    /// The lane whose request an APDU on connection `id` answers, if it is an answer.
    pub(super) fn lane_answered_by(
        &self,
        id: ConnectionId,
        message: &Inspected<'_>,
        cx: &Context<'_>,
    ) -> Option<ConnectionId> {
        let apdu = &message.apdu;
        if message.is_notice() || !message.may_be_answer(self.entering) {
            return None;
        }
        if let Some(lane) = self.lanes.get(id) {
            // Ciphertext that names no request, with none open, is the meter's own message.
            let is_late = apdu.called_invocation_id.is_some();
            return (is_late || !lane.open.is_empty()).then_some(id);
        }

        // Some products answer only on connections that they opened. That must be unambiguous.
        let answered = apdu.called_invocation_id?.value();
        let meter = cx.directory.absolute(message.meter(self.entering)?);
        let asked = |lane: &Lane| {
            lane.open
                .iter()
                .any(|delivery| delivery.invocation_id == answered)
        };
        let mut lanes = self.lanes.of_meter(&meter).filter(|(_, lane)| asked(lane));
        lanes
            .next()
            .filter(|_| lanes.next().is_none())
            .map(|(id, _)| id)
    }

    pub(super) fn return_answer(
        &mut self,
        id: ConnectionId,
        answer: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) {
        let Some(lane) = self.lanes.get_mut(id) else {
            return;
        };
        let answered = answer.apdu.called_invocation_id.map(|id| id.value());
        let matched = match answered {
            Some(answered) => lane
                .open
                .iter()
                .position(|delivery| delivery.invocation_id == answered),
            None => lane
                .open
                .iter()
                .position(|delivery| delivery.expectation.wants_answer)
                .or(Some(0)),
        };
        // An answer under an id that we do not know is still this flow's, but settles nothing.
        let has_one_mode = || {
            !lane.has_carried_deniable
                || lane
                    .open
                    .iter()
                    .all(|delivery| delivery.mode == Mode::Deniable)
        };
        let index = matched.or_else(|| has_one_mode().then_some(0));
        let Some((index, delivery)) =
            index.and_then(|index| Some((index, lane.open.get_mut(index)?)))
        else {
            return cx.refuse(
                Reason::Stray.into(),
                Some(&lane.meter),
                format_args!(
                    "dropped an answer from {}: no request is waiting for it",
                    lane.address
                ),
            );
        };
        let is_whole = match answer.apdu.payload {
            Payload::Epsem(_) => true,
            Payload::Segment(segment) => {
                delivery.answered_len += segment.bytes.len();
                delivery.answered_len >= segment.total as usize
            }
        };
        delivery.spare = None;
        lane.has_answered = true;

        let (peer, ticket, mode, last) = (
            lane.peer,
            delivery.ticket,
            delivery.mode,
            matched.is_some() && is_whole,
        );
        let carried = cx.carry(
            &peer,
            mode,
            &Envelope::Answer {
                ticket,
                last,
                apdu: answer.bytes,
            },
            Signing::WithinASecond,
        );
        if last || carried.is_err() {
            lane.open.remove(index);
        }
        if let Err(error) = carried {
            // Not `bsy`: that would invite a retry of a command which has been carried out.
            let code = if error == SendError::TooLarge {
                ResponseCode::RSTL
            } else {
                ResponseCode::NETR
            };
            cx.fail_delivery(
                lane,
                mode,
                ticket,
                &Fault::new(code, format!("its answer was dropped: {error}")),
            );
        }
    }

    /// Ends a lane whose connection is lost, and answers what is open on it.
    ///
    /// Some meters close after every answer, so a request can cross their close on the wire. With
    /// `may_repeat`, a plain read is then sent again. Nothing else ever is.
    pub(super) fn fail_lane(
        &mut self,
        id: ConnectionId,
        fault: &Fault,
        may_repeat: bool,
        cx: &mut Context<'_>,
    ) {
        let Some(mut lane) = self.lanes.remove(id) else {
            return;
        };
        for mut delivery in std::mem::take(&mut lane.open) {
            let (mode, ticket) = (delivery.mode, delivery.ticket);
            match delivery.spare.take().filter(|_| may_repeat) {
                Some(apdu) => {
                    let fresh =
                        self.lane_for(lane.peer, lane.flow, lane.meter.clone(), &lane.address, cx);
                    if let Err(fault) =
                        fresh.and_then(|fresh| self.deliver(fresh, apdu, Some(delivery), false, cx))
                    {
                        cx.fail_delivery(&lane, mode, ticket, &fault);
                    }
                }
                None => cx.fail_delivery(&lane, mode, ticket, fault),
            }
        }
    }

    /// Ends a lane whose answers nobody waits for any more. What is queued on it still goes out.
    pub(super) fn retire_lane(&mut self, id: ConnectionId, cx: &mut Context<'_>) {
        self.lanes.remove(id);
        self.release(id, cx);
    }

    pub(super) fn expire_deliveries(&mut self, cx: &mut Context<'_>) {
        for lane in self.lanes.iter_mut() {
            while let Some(index) = lane
                .open
                .iter()
                .position(|delivery| cx.now >= delivery.expectation.deadline)
            {
                if let Some(delivery) = lane
                    .open
                    .remove(index)
                    .filter(|delivery| delivery.expectation.wants_answer)
                {
                    cx.fail_delivery(lane, delivery.mode, delivery.ticket, &silence(cx));
                }
            }
        }
    }
}

/// A field gateway's own limit on Deniable Mode, which its hub cannot lower.
pub(super) fn check_floor(config: &Config, mode: Mode, classes: &[Class]) -> Result<(), Fault> {
    let (Role::Field(field), Mode::Deniable) = (&config.role, mode) else {
        return Ok(());
    };
    match classes
        .iter()
        .find(|class| !field.deniable_classes.contains(class))
    {
        Some(class) => Err(Fault::denied(format!(
            "this gateway's deniable_classes leave out {class}"
        ))
        .because(Reason::Floor)),
        None => Ok(()),
    }
}

impl Context<'_> {
    fn fail_delivery(&mut self, lane: &Lane, mode: Mode, ticket: Ticket, fault: &Fault) {
        let fault = Fault::new(fault.code, format!("{}: {}", lane.address, fault.cause))
            .because(fault.reason);
        self.refuse(
            fault.reason.into(),
            Some(&lane.meter),
            format_args!("a request about meter {} failed with {fault}", lane.meter),
        );
        self.report_failure(&lane.peer, mode, ticket, &fault);
    }

    fn report_failure(&mut self, peer: &Fingerprint, mode: Mode, ticket: Ticket, fault: &Fault) {
        // If even this cannot be sent, the other end's own timer answers.
        let _ = self.wan.send(
            self.now,
            peer,
            mode,
            &Envelope::Failure {
                ticket,
                code: fault.code,
                cause: &fault.to_report(),
            },
        );
    }
}
