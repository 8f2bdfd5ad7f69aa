//! A field gateway's own test reads. They are judged as if the hub had sent them, and share their
//! meter's line, since it may have no second slot.

use amphikey::{Fingerprint, Mode};
use amphikey_model::policy::{Class, Direction, Inspected, RuleKeys};

use super::classify::classify;
use super::egress::check_floor;
use super::fault::Fault;
use super::lanes::Delivery;
use super::lines::heading::Heading;
use super::pending::Expectation;
use super::queue::Queued;
use super::stamping::AnswerProof;
use super::{Context, Exchange, Relay};
use crate::sockets::{ConnectionId, ProbeEvent, SocketAction};

/// Stands for this node, as the peer of a request that came over no link. It is no key's hash.
pub fn this_node() -> Fingerprint {
    [0; 32].into()
}

impl Exchange {
    pub fn is_local(&self) -> bool {
        self.peer == this_node()
    }
}

impl Relay {
    pub fn probe_meter(
        &mut self,
        flow: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) {
        if let Err(fault) = self.send_probe(flow, message, cx) {
            self.connections.note_fault(flow, &fault, cx.sockets);
        }
    }

    fn send_probe(
        &mut self,
        flow: ConnectionId,
        message: &Inspected<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Fault> {
        let Some(listener) = self.connections.listener_of(flow) else {
            return Ok(());
        };
        let (listener, directory) = (listener.as_str(), cx.directory);
        let keys = |_: &_| RuleKeys::All;
        let classified = classify(message, Direction::ToMeter, listener, directory, keys)?;
        let (meter, mode) = (&classified.meter, classified.mode);
        check_floor(cx.config, mode, classified.classes)?;
        let address = self.addresses.of(meter, classified.entry).clone();
        (cx.sockets).push(SocketAction::Probe(flow, ProbeEvent::Sent(mode)));

        let ticket = self.connections.next_ticket(flow);
        let (peer, mode) = (this_node(), Mode::Deniable);
        let exchange = Exchange { peer, mode, ticket };
        let heading = Heading::of(message, (meter, listener), Direction::ToMeter, directory);
        let mut request = Queued::plain(message.bytes.to_vec(), exchange, heading, cx.now);
        let expectation = Expectation::new(message.response_control(), cx.now, &cx.config.limits);
        request.is_read = classified.classes == [Class::Telemetry];
        request.delivery = expectation.map(|expectation| Delivery {
            exchange,
            answer: AnswerProof::NONE,
            is_encrypted: message.is_encrypted(),
            expectation,
            spare: None,
        });
        let lane = self.lane_for(exchange, meter, &address, cx)?;
        self.enqueue(lane, request, cx)
    }
}
