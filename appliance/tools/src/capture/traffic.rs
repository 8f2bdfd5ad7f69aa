//! From the frames of a capture, through whatever carries them, to the C12.22 in TCP and UDP.

use std::collections::BTreeMap;

use etherparse::{Ipv6ExtensionSlice, LaxIpSlice};
use pcap_parser::Linktype;

use super::fragments::{Fragments, Pieces, Place};
use super::layers::{Inner, Layer};
use super::packet::{Datagram, Packet, Transport};
use super::stream::Start;
use super::tcp::Streams;
use super::{CaptureError, Captured, Fault, Found, Origin, layers};

/// The most headers around one packet.
const MAX_LAYERS: usize = 32;

#[derive(Default)]
pub struct Traffic {
    streams: Streams,
    fragments: Fragments,
    skipped_frames: u64,
    /// How many frames each link type has that is not read.
    unread: BTreeMap<i32, u64>,
}

/// How far a frame has been taken apart.
#[derive(Clone, Copy)]
struct Walk {
    frame: u64,
    layers: usize,
    /// These are only the first fragments of a datagram, so they serve to say what was lost.
    is_unfinished: bool,
}

impl Traffic {
    pub fn push(&mut self, frame: u64, link: Linktype, bytes: &[u8], found: &mut Found) {
        match layers::of_link(link, bytes) {
            Some(inner) => self.take(Walk::new(frame, false), inner, found),
            None => *self.unread.entry(link.0).or_default() += 1,
        }
    }

    /// Ends all that is unfinished, and returns how many frames carried other traffic.
    pub fn finish(mut self, found: &mut Found) -> u64 {
        for pieces in std::mem::take(&mut self.fragments).into_unfinished() {
            self.give_up(&pieces, found);
        }
        let skipped = self.skipped_frames + self.streams.finish(found);
        found.extend(
            self.unread
                .into_iter()
                .map(|(link, frames)| Err(CaptureError::Link { link, frames })),
        );
        skipped
    }

    fn take(&mut self, mut walk: Walk, mut inner: Inner<'_>, found: &mut Found) {
        while let Some((layer, bytes)) = inner.filter(|_| walk.layers < MAX_LAYERS) {
            walk.layers += 1;
            if let Layer::Ip = layer
                && let Some((datagram, place)) = parse_ip(bytes)
            {
                return self.take_ip(walk, datagram, place, found);
            }
            inner = layers::peel(layer, bytes).filter(|_| !matches!(layer, Layer::Ip));
        }
        self.skipped_frames += 1;
    }

    fn take_ip(
        &mut self,
        walk: Walk,
        datagram: Datagram<'_>,
        place: Option<Place>,
        found: &mut Found,
    ) {
        match place {
            None => self.take_datagram(walk, datagram, found),
            Some(place) if datagram.is_cut => match place.offset.value() {
                0 => self.take_datagram(walk, datagram, found),
                _ => self.skipped_frames += 1,
            },
            Some(_) if walk.is_unfinished => self.skipped_frames += 1,
            Some(place) => {
                let mut lost = Vec::new();
                let whole = self.fragments.push(walk.frame, datagram, place, &mut lost);
                for pieces in &lost {
                    self.give_up(pieces, found);
                }
                if let Some(bytes) = &whole {
                    self.take_datagram(walk, Datagram { bytes, ..datagram }, found);
                }
            }
        }
    }

    fn take_datagram(&mut self, walk: Walk, datagram: Datagram<'_>, found: &mut Found) {
        let Some(packet) = Packet::parse(datagram) else {
            return self.take(
                walk,
                layers::in_ip(datagram.protocol, datagram.bytes),
                found,
            );
        };
        // A tunnel's source port may be any, and so that of C12.22.
        if let Transport::Udp = packet.transport
            && Start::of(packet.payload) != Start::Apdu
            && let inner @ Some(_) = layers::in_udp(packet.flow.destination.port(), packet.payload)
        {
            return self.take(walk, inner, found);
        }

        let origin = Origin::Frame(walk.frame, packet.flow);
        if packet.is_cut && packet.is_c1222() {
            let fault = if walk.is_unfinished {
                Fault::IpFragment
            } else {
                Fault::Cut
            };
            found.push_back(Err(CaptureError::At(origin, fault.into())));
        }
        match packet.transport {
            Transport::Tcp { sequence, syn } if !walk.is_unfinished => {
                self.streams.push(walk.frame, &packet, sequence, syn, found);
            }
            _ if !packet.is_c1222() => self.skipped_frames += 1,
            Transport::Udp if !packet.is_cut => {
                let bytes = packet.payload.to_vec();
                found.push_back(Ok(Captured { origin, bytes }));
            }
            _ => {}
        }
    }

    fn give_up(&mut self, pieces: &Pieces, found: &mut Found) {
        match pieces.start() {
            Some(start) => self.take_datagram(Walk::new(pieces.first_frame, true), start, found),
            None => self.skipped_frames += 1,
        }
    }
}

impl Walk {
    fn new(frame: u64, is_unfinished: bool) -> Self {
        Self {
            frame,
            layers: 0,
            is_unfinished,
        }
    }
}

/// The payload of an IP packet, and its place if it is a fragment.
fn parse_ip(bytes: &[u8]) -> Option<(Datagram<'_>, Option<Place>)> {
    let (ip, _) = LaxIpSlice::from_slice(bytes).ok()?;
    let place = match &ip {
        LaxIpSlice::Ipv4(ip) => Some(Place {
            id: ip.header().identification().into(),
            offset: ip.header().fragments_offset(),
            has_more: ip.header().more_fragments(),
        }),
        LaxIpSlice::Ipv6(ip) => ip.extensions().clone().into_iter().find_map(|it| match it {
            Ipv6ExtensionSlice::Fragment(header) => Some(Place {
                id: header.identification(),
                offset: header.fragment_offset(),
                has_more: header.more_fragments(),
            }),
            _ => None,
        }),
    };
    let payload = ip.payload();
    let datagram = Datagram {
        source: ip.source_addr(),
        destination: ip.destination_addr(),
        protocol: payload.ip_number,
        bytes: payload.payload,
        is_cut: payload.incomplete,
    };
    Some((datagram, place.filter(|_| payload.fragmented)))
}
