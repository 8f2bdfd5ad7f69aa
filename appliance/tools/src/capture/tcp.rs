//! Putting TCP segments in order, within bounds.

use std::collections::{BTreeMap, HashMap};

use super::packet::Packet;
use super::stream::{Start, Stream};
use super::{Fault, Flow, Found, Origin};

/// Past either of these, the half of the directions that have been quiet longest are closed.
const MAX_DIRECTIONS: usize = 16 * 1024;
const MAX_HELD_BYTES: usize = 32 << 20;
/// Past either of these, a direction stops waiting for a segment that is missing.
const MAX_EARLY_SEGMENTS: usize = 256;
const MAX_EARLY_BYTES: usize = 256 * 1024;
/// Roughly what it takes to keep a segment, beside its bytes.
const SEGMENT_OVERHEAD: usize = 64;

#[derive(Default)]
pub struct Streams {
    directions: HashMap<Flow, Direction>,
    held_bytes: usize,
    skipped_frames: u64,
}

impl Streams {
    pub fn push(
        &mut self,
        frame: u64,
        packet: &Packet<'_>,
        sequence: u32,
        syn: bool,
        found: &mut Found,
    ) {
        let (flow, payload) = (packet.flow, packet.payload);
        let sequence = sequence.wrapping_add(syn.into());
        let known = self.directions.get(&flow);
        if syn && known.is_some_and(|direction| direction.first_sequence != sequence) {
            self.close(flow, found);
        }
        if payload.is_empty() && !syn {
            return;
        }

        let direction = self.directions.entry(flow);
        let direction = direction.or_insert_with(|| Direction::new(flow, sequence, syn));
        self.held_bytes -= direction.held_bytes();
        direction.push(frame, sequence, payload, found);
        self.held_bytes += direction.held_bytes();

        while self.directions.len() > MAX_DIRECTIONS || self.held_bytes > MAX_HELD_BYTES {
            self.close_quietest(self.directions.len().div_ceil(2), found);
        }
    }

    /// Ends every stream, and returns how many frames carried other traffic.
    pub fn finish(mut self, found: &mut Found) -> u64 {
        self.close_quietest(self.directions.len(), found);
        self.skipped_frames
    }

    fn close_quietest(&mut self, count: usize, found: &mut Found) {
        let directions = self.directions.values();
        let mut by_age: Vec<_> = directions.map(|it| (it.last_frame, it.flow)).collect();
        by_age.sort_unstable_by_key(|&(last_frame, _)| last_frame);
        for (_, flow) in by_age.into_iter().take(count) {
            self.close(flow, found);
        }
    }

    fn close(&mut self, flow: Flow, found: &mut Found) {
        if let Some(direction) = self.directions.remove(&flow) {
            self.held_bytes -= direction.held_bytes();
            self.skipped_frames += direction.finish(found);
        }
    }
}

/// Positions count bytes from `first_sequence`, and do not wrap as sequence numbers do.
struct Direction {
    flow: Flow,
    first_sequence: u32,
    /// The positions that have gone to `stream`. Without a SYN, `None` until an APDU starts.
    delivered: Option<(i64, i64)>,
    /// The frame number and the bytes of each segment that waits for an earlier one.
    early: BTreeMap<i64, (u64, Vec<u8>)>,
    early_bytes: usize,
    stream: Stream,
    last_frame: u64,
    data_frames: u64,
}

impl Direction {
    fn new(flow: Flow, first_sequence: u32, syn: bool) -> Self {
        Self {
            flow,
            first_sequence,
            delivered: syn.then_some((0, 0)),
            early: BTreeMap::new(),
            early_bytes: 0,
            stream: Stream::new(flow.has_c1222_port()),
            last_frame: 0,
            data_frames: 0,
        }
    }

    fn held_bytes(&self) -> usize {
        self.early_bytes + self.early.len() * SEGMENT_OVERHEAD + self.stream.held_bytes()
    }

    fn push(&mut self, frame: u64, sequence: u32, payload: &[u8], found: &mut Found) {
        self.last_frame = frame;
        if payload.is_empty() {
            return;
        }
        self.data_frames += 1;
        let next = self.delivered.map_or(0, |(_, next)| next);
        let expected = self.first_sequence.wrapping_add(next as u32);
        let position = next + i64::from(sequence.wrapping_sub(expected).cast_signed());

        let starts_apdu = Start::of(payload) == Start::Apdu;
        match &mut self.delivered {
            None if starts_apdu => self.delivered = Some((position, position)),
            // A capture that began in mid-stream may show its oldest APDU after a newer one.
            Some((first, _)) if starts_apdu && position < *first => {
                let unseen = payload.len().min(first.abs_diff(position) as usize);
                *first = position;
                let (mut stream, origin) = (Stream::new(true), Origin::Frame(frame, self.flow));
                stream.push(origin, &payload[..unseen], found);
                stream.finish(origin, found);
            }
            _ => {}
        }

        let (held_frame, held) = self.early.entry(position).or_default();
        if payload.len() > held.len() {
            self.early_bytes += payload.len() - held.len();
            (*held_frame, *held) = (frame, payload.to_vec());
        }
        self.deliver(frame, found);
        while self.early.len() > MAX_EARLY_SEGMENTS || self.early_bytes > MAX_EARLY_BYTES {
            self.skip_gap(found);
        }
    }

    /// Delivers the segments that are now in order, skipping retransmitted bytes. `since` is the
    /// frame that filled the gap.
    fn deliver(&mut self, since: u64, found: &mut Found) {
        while let Some((_, next)) = &mut self.delivered
            && let Some(entry) = self.early.first_entry()
            && *entry.key() <= *next
        {
            let (position, (frame, bytes)) = entry.remove_entry();
            self.early_bytes -= bytes.len();
            let fresh = bytes.get(next.abs_diff(position) as usize..);
            let fresh = fresh.unwrap_or_default();
            *next += fresh.len() as i64;
            let origin = Origin::Frame(frame.max(since), self.flow);
            self.stream.push(origin, fresh, found);
        }
    }

    /// Goes on with the earliest segment that is waiting.
    fn skip_gap(&mut self, found: &mut Found) {
        let Some((&position, &(frame, _))) = self.early.first_key_value() else {
            return;
        };
        let (first, next) = self.delivered.unwrap_or((position, position));
        if position > next {
            let gap = Fault::Gap(position.abs_diff(next));
            let origin = Origin::Frame(frame, self.flow);
            self.stream.interrupt(origin, gap, found);
        }
        self.delivered = Some((first, position));
        self.deliver(frame, found);
    }

    /// Returns how many frames carried other traffic.
    fn finish(mut self, found: &mut Found) -> u64 {
        while !self.early.is_empty() {
            self.skip_gap(found);
        }
        let origin = Origin::Frame(self.last_frame, self.flow);
        self.stream.finish(origin, found);
        if self.stream.is_c1222() {
            0
        } else {
            self.data_frames
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::packet::Transport;
    use super::*;

    const IDENTIFY: &[u8] = b"\x60\x0E\xA8\x03\x02\x01\x07\xBE\x07\x28\x05\x81\x03\x80\x01\x20";

    fn push(streams: &mut Streams, port: u16, sequence: u32, payload: &[u8], found: &mut Found) {
        let syn = payload.is_empty();
        let packet = Packet {
            flow: Flow {
                source: ([192, 0, 2, 1], port).into(),
                destination: ([192, 0, 2, 2], 9).into(),
            },
            transport: Transport::Tcp { sequence, syn },
            payload,
            is_cut: false,
        };
        streams.push(1, &packet, sequence, syn, found);
    }

    /// Each outcome of these segments, as `APDU` or a fault. An empty segment is a SYN.
    fn outcomes(segments: &[(u32, &[u8])]) -> Vec<String> {
        let (mut streams, mut found) = (Streams::default(), Found::new());
        for &(sequence, payload) in segments {
            push(&mut streams, 5000, sequence, payload, &mut found);
        }
        streams.finish(&mut found);
        let outcomes = found.into_iter().map(|outcome| match outcome {
            Ok(apdu) => {
                assert_eq!(apdu.bytes, IDENTIFY);
                "APDU".into()
            }
            Err(error) => error.to_string(),
        });
        outcomes.collect()
    }

    #[test]
    fn single_bytes_in_reverse_are_ordered_across_the_sequence_wrap() {
        let start = u32::MAX - 5;
        let bytes = IDENTIFY.chunks(1).enumerate().rev();
        let mut segments = vec![(start - 1, &[][..])];
        segments.extend(bytes.map(|(at, byte)| (start.wrapping_add(at as u32), byte)));
        assert_eq!(outcomes(&segments), ["APDU"]);
    }

    #[test]
    fn a_capture_may_begin_out_of_order() {
        let (front, back) = IDENTIFY.split_at(9);
        assert_eq!(outcomes(&[(109, back), (100, front)]), ["APDU"]);
        let swapped = [(116, IDENTIFY), (100, IDENTIFY), (100, IDENTIFY)];
        assert_eq!(outcomes(&swapped), ["APDU", "APDU"]);
    }

    #[test]
    fn a_new_connection_may_reuse_the_ports() {
        let segments = [(500, &[][..]), (501, IDENTIFY), (7, &[]), (8, IDENTIFY)];
        assert_eq!(outcomes(&segments), ["APDU", "APDU"]);
    }

    #[test]
    fn a_lost_segment_costs_only_its_own_apdu() {
        let after_gap = [&IDENTIFY[12..], IDENTIFY].concat();
        let outcomes = outcomes(&[(0, &IDENTIFY[..9]), (12, &after_gap)]);
        assert!(outcomes[0].contains("the 3 byte(s)"), "{outcomes:?}");
        assert_eq!(outcomes[1..], ["APDU"]);
    }

    #[test]
    fn other_traffic_stays_within_the_limits_and_is_counted() {
        let (mut streams, mut found) = (Streams::default(), Found::new());
        for port in 2000..42_000 {
            let len = if port < 4000 { 60_000 } else { 10 };
            push(&mut streams, port, 0, &vec![b'x'; len], &mut found);
            assert!(streams.directions.len() <= MAX_DIRECTIONS);
            assert!(streams.held_bytes <= MAX_HELD_BYTES);
        }
        assert_eq!(streams.finish(&mut found), 40_000);
        assert!(found.is_empty());
    }
}
