//! From an APDU to its channel, and from that channel's messages to events.

use std::time::Instant;

use c1222::ResponseCode;

use super::peers::Peer;
use super::{Server, absolute};
use crate::channel::{Channel, Message};
use crate::link::{Frame, Link, Received};
use crate::wire::{Body, Fragment, Kind, Packet};
use crate::{DownReason, Event, Path, Refusal, Transmit};

/// The most channels that hold a part of their first Open. The oldest makes room.
const MAX_UNADMITTED: usize = 1024;

/// The APDU that is being handled.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) path: Path,
    id: u32,
}

impl Server {
    /// Takes in one APDU: a datagram, or what a [`c1222::Framer`] cut from a stream.
    pub fn handle_apdu(&mut self, now: Instant, path: Path, apdu: &[u8]) {
        if let Err(refusal) = Packet::parse(apdu)
            .and_then(|packet| self.handle_packet(now, path, &packet, apdu.len()))
        {
            self.refuse(path, None, refusal);
        }
    }

    fn handle_packet(
        &mut self,
        now: Instant,
        path: Path,
        packet: &Packet<'_>,
        apdu_len: usize,
    ) -> Result<(), Refusal> {
        if absolute(packet.to, &self.base_oid) != self.ap_title {
            return Err(Refusal::WrongApTitle(packet.to.into()));
        }
        let name = (absolute(packet.from, &self.base_oid), packet.channel);
        let known = self
            .peers
            .find(&name)
            .filter(|id| self.peers.get(*id).is_some_and(|peer| accepts(peer, path)));

        let fragment = match packet.body {
            Body::Fragment(ref fragment) => fragment,
            Body::Status { id, code } => {
                // A late acknowledgement on a closed channel is no news.
                if code == ResponseCode::OK
                    && let Some(mut peer) = known.and_then(|id| self.peers.take(id))
                {
                    peer.count_received(path, apdu_len);
                    peer.link.channel.handle_acknowledgement(now, id);
                    self.settle(peer);
                }
                return Ok(());
            }
        };
        if fragment.kind == Kind::Probe {
            if self.is_admitting {
                self.answer_probe(now, path, packet, fragment);
            }
            return Ok(());
        }

        let mut peer = match (known.and_then(|id| self.peers.take(id)), fragment.cookie) {
            (Some(peer), _) => peer,
            (None, Some(cookie)) if self.peers.find(&name).is_none() => {
                if !self.cookies.is_valid(now, path, packet, &cookie) {
                    return Err(Refusal::Cookie);
                }
                let limit = self.limits.apdu_for(path.transport());
                let lossy = matches!(path, Path::Datagram(_));
                let channel = Channel::new(now, packet.return_route(), cookie, lossy, limit)?;
                self.make_room(now);
                let peer = self.peers.create(now, name, path, Link::new(now, channel));
                self.unadmitted.insert(peer.id);
                peer
            }
            (None, _) => {
                // Lets a device notice a restart at once. It is shorter than what it answers.
                let apdu = packet
                    .return_route()
                    .status(fragment.id, ResponseCode::ISSS);
                self.transmits.push_back(Transmit { path, apdu });
                return Err(Refusal::UnknownChannel);
            }
        };

        let acknowledge = peer.link.channel.handle_fragment(now, fragment);
        let acknowledgement = acknowledge.then(|| {
            peer.link
                .channel
                .route()
                .status(fragment.id, ResponseCode::OK)
        });
        peer.count_received(path, apdu_len);
        if let Some(apdu) = &acknowledgement {
            peer.count_sent(path, apdu.len());
        }
        let queued = self.transmits.len();
        // A refused Open gets silence, not even this.
        if self.advance(
            now,
            peer,
            Some(Arrival {
                path,
                id: fragment.id,
            }),
        ) && let Some(apdu) = acknowledgement
        {
            self.transmits.insert(queued, Transmit { path, apdu });
        }
        Ok(())
    }

    /// The answer is 18 bytes longer than the probe, and leaves no state.
    fn answer_probe(
        &mut self,
        now: Instant,
        path: Path,
        packet: &Packet<'_>,
        probe: &Fragment<'_>,
    ) {
        let limit = self.limits.apdu_for(path.transport()).to_be_bytes();
        let data = [self.cookies.issue(now, path, packet).as_slice(), &limit].concat();
        let apdu = packet
            .return_route()
            .write(&Fragment::lone(probe.id, Kind::Cookie, &data));
        self.transmits.push_back(Transmit { path, apdu });
    }

    fn make_room(&mut self, now: Instant) {
        if self.unadmitted.len() >= MAX_UNADMITTED
            && let Some(oldest) = self
                .unadmitted
                .pop_first()
                .and_then(|id| self.peers.take(id))
        {
            self.discard(now, oldest, DownReason::Busy);
        }
    }

    /// Acts on a channel's messages, and then settles or discards it. Returns whether it lives.
    pub(super) fn advance(
        &mut self,
        now: Instant,
        mut peer: Box<Peer>,
        arrival: Option<Arrival>,
    ) -> bool {
        let path = arrival.map_or(peer.path, |arrival| arrival.path);
        while let Some(message) = peer.link.poll_message(peer.is_busy()) {
            let mut claimed = peer.device;
            let result = message.and_then(|message| match message.kind {
                Kind::Open => self
                    .handle_open(now, &mut peer, &message, &mut claimed)
                    .map(|()| None),
                Kind::Reply => self.handle_reply(&mut peer, message).map(|()| None),
                Kind::Record => self.handle_record(now, &mut peer, &message, path),
                Kind::Probe | Kind::Cookie | Kind::Hello => {
                    Err(Refusal::Unexpected("handshake message"))
                }
            });

            let ending = match result {
                Ok(ending) => ending,
                Err(refusal) => {
                    if let (Refusal::Busy, Some(Arrival { path, id })) = (&refusal, arrival) {
                        let apdu = peer.link.channel.route().status(id, ResponseCode::BSY);
                        self.transmits.push_back(Transmit { path, apdu });
                    }
                    self.refuse(path, claimed, refusal);
                    peer.device.is_none().then_some(DownReason::NotAccepted)
                }
            };
            if let Some(reason) = ending {
                self.discard(now, peer, reason);
                return false;
            }
        }
        self.settle(peer);
        true
    }

    /// Returns a reason if the device has closed the link.
    fn handle_record(
        &mut self,
        now: Instant,
        peer: &mut Peer,
        record: &Message,
        path: Path,
    ) -> Result<Option<DownReason>, Refusal> {
        let received = peer.link.receive(now, record, &self.limits)?;
        let (
            Some(Received {
                mode,
                frame,
                confirmed,
            }),
            Some(device),
        ) = (received, peer.device)
        else {
            return Ok(None);
        };
        // Only a fresh, valid record moves a link to another address.
        peer.path = path;
        if confirmed {
            self.establish(now, peer, device, mode);
        }
        match frame {
            Frame::Close(_) => return Ok(Some(DownReason::Shutdown)),
            Frame::PublicKey(key) => self.handle_introduction(now, peer, key)?,
            Frame::Message { .. } if peer.enrolment.is_some() => {
                return Err(Refusal::Unexpected("message during an enrolment"));
            }
            Frame::Message { order, payload } => self.events.push_back(Event::Message {
                peer: device,
                mode,
                order,
                payload,
            }),
            Frame::Pong(Some(token)) => self.lose_challenge(now, device, token, None),
            Frame::Claim(token, proof) => {
                self.lose_challenge(now, device, token, Some((&peer.link, proof)))
            }
            Frame::LinkKey(_) | Frame::Wake(_) | Frame::Ping(Some(_)) => {
                return Err(Refusal::Unexpected("server's frame from a device"));
            }
            Frame::Confirm | Frame::Ping(None) | Frame::Pong(None) | Frame::Unknown => {}
        }
        Ok(None)
    }
}

/// A UDP link that is up listens on any address, since a NAT may give its device a new one.
fn accepts(peer: &Peer, path: Path) -> bool {
    let both_udp = matches!((peer.path, path), (Path::Datagram(_), Path::Datagram(_)));
    peer.path == path || (both_udp && peer.link.is_up())
}
