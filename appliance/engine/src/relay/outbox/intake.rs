//! On a field gateway, takes meters' own messages into the outbox, and gives them their answers.
//!
//! A meter hears nothing while its message waits: an error would deny a delivery that will happen.

use amphikey_c1222::{Features, Ticket};
use amphikey_model::policy::{Direction, Inspected};
use amphikey_model::status::Reason;
use c1222::ResponseCode;

use crate::outbox::{Likeness, Loss, Message, Place, Stage, Waiter};
use crate::relay::classify::classify;
use crate::relay::connections::Origin;
use crate::relay::fault::{Fault, ReturnAddress};
use crate::relay::lan::Closing;
use crate::relay::{Context, Exchange, Relay};
use crate::sockets::{ConnectionId, SocketAction};

/// The most messages that expire in one tick.
const EXPIRE_AT_ONCE: usize = 2000;

impl Relay {
    /// Takes a message, merges it with the one that it repeats, or refuses it. `pieces` is `whole`
    /// as it came.
    pub fn keep_message(
        &mut self,
        id: ConnectionId,
        whole: &Inspected<'_>,
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) {
        if let Some(meter) = cx.meter_of(whole) {
            self.offer_line(id, &meter, cx);
        }
        if let Err(fault) = self.try_keep(id, whole, pieces, cx) {
            self.refuse_request(self.intake_of(id, None, None, cx), whole, &fault, cx);
        } else if cx.outbox.waiters.contains(id) {
            self.awaiting.insert(id);
        }
    }

    fn try_keep(
        &mut self,
        id: ConnectionId,
        whole: &Inspected<'_>,
        pieces: &[&[u8]],
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let (Some(listener), Some(first)) = (self.connections.listener_of(id), pieces.first())
        else {
            return Ok(());
        };
        let first = cx.inspect(first)?;
        // Without its entry, it is judged only when it is sent. Strangers must leave room for others.
        let is_unlisted = cx.directory.awaited.is_none() && cx.awaits_entry(&first);
        if !cx.awaits_entry(&first) || (is_unlisted && cx.outbox.is_half_full(&cx.config.limits)) {
            let (name, keys) = (listener.as_str(), |it: &_| cx.rule_keys(it));
            classify(&first, cx.entering, name, cx.directory, keys)?;
        }
        let likeness = Likeness::of(cx.meter_of(&first).as_ref(), whole);
        let waiter =
            (likeness.control != c1222::ResponseControl::Never).then(|| self.waiter_on(id));
        let origin = self.connections.address_of(id);
        if let Some(answer) = cx.outbox.merge(cx.time, &likeness, (waiter, &origin)) {
            let fault = Fault::of(Reason::Duplicate, "it is merged with its first copy");
            self.count_drop(id, "a retry", &first, &fault, cx);
            for piece in answer {
                self.write_to(waiter, piece, cx);
            }
            return Ok(());
        }

        let mut message = cx
            .outbox
            .draft(cx.time, (listener, origin), pieces, likeness, waiter);
        message.is_unlisted = is_unlisted;
        while !cx.outbox.has_room_for(&message, &cx.config.limits) {
            let cause = "the outbox is full (outbox_megabytes), and this meter has its share of it";
            let fault = Fault::busy(cause).because(Reason::OutboxFull);
            let Some(victim) = cx.outbox.victim_for(&message) else {
                cx.outbox.count_losses(Loss::Full, 1);
                return Err(fault);
            };
            self.lose(victim, Loss::Full, &fault, cx);
        }
        cx.outbox.add(message);
        Ok(())
    }

    fn waiter_on(&self, id: ConnectionId) -> Waiter {
        match self.connections.all.get(&id).map(|it| &it.origin) {
            Some(Origin::Udp { port, ends, .. }) => Waiter::Datagram(*port, *ends),
            _ if self.connections.is_datagram(id) => Waiter::Dialled(id),
            _ => Waiter::Stream(id),
        }
    }

    fn write_to(&mut self, waiter: Option<Waiter>, apdu: Vec<u8>, cx: &mut Context<'_>) {
        match waiter {
            Some(Waiter::Stream(id) | Waiter::Dialled(id)) => self.write(id, apdu, cx),
            Some(Waiter::Datagram(port, ends)) => cx.sockets.push(SocketAction::SendDatagram {
                port,
                ends,
                apdu,
                client: None,
            }),
            None => {}
        }
    }

    /// Closes the connection whose meter has waited longest, so that a new alarm can come in. Its
    /// message stays. Returns whether there was one.
    pub fn close_quietest_waiter(&mut self, cx: &mut Context<'_>) -> bool {
        while let Some(id) = cx.outbox.waiters.take_quietest() {
            self.awaiting.remove(&id);
            if self.connections.is_stream(id) && self.is_idle(id) {
                self.close(id, Closing::Finish, cx);
                return true;
            }
        }
        false
    }

    /// Takes the head-end's answer to a kept message. With `last`, `pieces` is all of it.
    pub fn answer_meter(
        &mut self,
        Exchange { peer, ticket, .. }: Exchange,
        (pieces, last): (Vec<Vec<u8>>, bool),
        cx: &mut Context<'_>,
    ) {
        let is_certain = cx.wan.features(&peer).contains(Features::OUTBOX);
        self.note_passed(ticket, is_certain, cx);
        let Some((place, waiter)) = cx.outbox.find(ticket).map(|(at, it)| (at, it.waiter)) else {
            return;
        };
        if matches!(waiter, Some(Waiter::Stream(id)) if !self.connections.all.contains_key(&id)) {
            cx.outbox.take_waiter(place);
        }
        for piece in &pieces {
            self.write_to(waiter, piece.clone(), cx);
        }
        if last {
            // After an error from the head-end, a retry must reach it.
            let is_kept = !pieces.iter().any(|piece| is_error(piece));
            let answer = if is_kept { pieces } else { Vec::new() };
            cx.outbox.note_answer(cx.time, place, answer);
        }
    }

    /// No answer will come to this sending of a kept message. With a `fault`, that is a failure.
    pub fn end_waiting(&mut self, ticket: Ticket, fault: Option<&Fault>, cx: &mut Context<'_>) {
        let found = cx.outbox.find(ticket);
        let Some((place, message)) = found.filter(|it| matches!(it.1.stage, Stage::Passed { .. }))
        else {
            return;
        };
        // For one that wants only errors, silence is right: it has been delivered.
        let Some(fault) = fault.filter(|_| message.likeness.wants_answer()) else {
            cx.outbox.take_waiter(place);
            return;
        };
        let (first, origin) = (message.pieces[0].clone(), message.origin.clone());
        let waiter = cx.outbox.give_up_answer(cx.time, place);
        let what = ("was delivered, but its answer failed with", fault.reason);
        self.report_to_meter((&first, &origin, waiter), what, fault, cx);
    }

    /// Gives a message up for good, and counts that as a loss unless it never was a known meter's.
    pub fn lose(&mut self, place: Place, loss: Loss, fault: &Fault, cx: &mut Context<'_>) {
        let Some(message) = cx.outbox.remove(place) else {
            return;
        };
        let Message {
            ticket,
            pieces,
            origin,
            waiter,
            is_unlisted,
            ..
        } = *message;
        self.pending.remove(ticket);
        let what = if is_unlisted && fault.reason == Reason::UnknownMeter {
            ("is refused, with", fault.reason)
        } else {
            cx.outbox.count_losses(loss, 1);
            ("is lost, with", Reason::Lost)
        };
        self.report_to_meter((&pieces[0], &origin, waiter), what, fault, cx);
    }

    fn report_to_meter(
        &mut self,
        (apdu, origin, waiter): (&[u8], &str, Option<Waiter>),
        (what, reason): (&str, Reason),
        fault: &Fault,
        cx: &mut Context<'_>,
    ) {
        let message = Inspected::new(apdu, apdu.len()).ok();
        let meter = message.as_ref().and_then(|it| cx.meter_of(it));
        let line = format_args!("a meter's own message from {origin} {what} {fault}");
        cx.refuse(reason.origin(origin), meter.as_ref(), line);
        if let Some(message) = message {
            let error = ReturnAddress::of(&message.apdu);
            self.write_to(
                waiter,
                error.error(fault.code, cx.config.limits.apdu_len()),
                cx,
            );
        }
    }

    pub fn expire_messages(&mut self, cx: &mut Context<'_>) {
        let limits = &cx.config.limits;
        cx.outbox.forget_passed(cx.time, limits);
        for _ in 0..EXPIRE_AT_ONCE {
            let Some(place) = cx.outbox.next_expired(cx.time, limits) else {
                return;
            };
            let fault = Fault::of(Reason::Expired, "no hub took it within outbox_hours");
            self.lose(place, Loss::Expired, &fault, cx);
        }
    }
}

impl Context<'_> {
    /// Whether this is a field gateway, and the ticket is from its outbox.
    pub fn is_from_outbox(&self, ticket: Ticket) -> bool {
        self.entering == Direction::FromMeter && ticket.flow & Ticket::KEPT != 0
    }
}

fn is_error(answer: &[u8]) -> bool {
    let epsem = c1222::Apdu::parse(answer).ok().and_then(|it| it.epsem());
    let services = epsem.into_iter().flat_map(|epsem| epsem.services());
    let mut codes = services.filter_map(|service| service.ok()?.response_code());
    codes.any(|code| code != ResponseCode::OK)
}
