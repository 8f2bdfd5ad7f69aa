//! What finds APDUs in other bytes: the framer, segments, capture files and hubs' links.

use std::io::Cursor;
use std::time::Duration;

use amphikey_engine::{Frame as HubFrame, split_frame};
use amphikey_model::meter_key::MeterKey;
use amphikey_model::policy::{Direction, Inspected};
use amphikey_tools::capture::Capture;
use amphikey_tools::describe::{self, Decoder};
use c1222::security::Key;
use c1222::segment::{Limits, Reassembler, split};
use c1222::{Apdu, BaseOid, EpsemBuf, Framer, PORT, Payload, Request, SecurityMode};
use etherparse::PacketBuilder;

use crate::Case;
use crate::apdu::samples;
use crate::script::{Script, field};

pub const CASES: &[Case] = &[
    Case::new(framer, || {
        vec![[vec![7], samples::apdus().concat()].concat()]
    }),
    Case::new(segments, segment_seeds),
    Case::new(cut_and_join, cut_and_join_seeds),
    Case::new(capture, capture_seeds),
    Case::new(hub_frames, hub_frame_seeds),
];

const LIMIT: usize = 200;

/// How the reads fall makes no difference, and nothing is invented or held past the limit.
fn framer(input: &[u8]) {
    let mut script = Script(input);
    let (read_len, stream) = (1 + script.below(64), script.rest());
    let frame = |read_len| {
        let (mut framer, mut apdus) = (Framer::with_limit(LIMIT), Vec::new());
        for mut read in stream.chunks(read_len) {
            while let Some(apdu) = framer.next_apdu(&mut read).transpose() {
                let Ok(apdu) = apdu else {
                    return (apdus, false);
                };
                assert!(apdu.len() <= LIMIT);
                apdus.push(apdu.to_vec());
            }
            assert!(framer.pending() < LIMIT);
        }
        (apdus, framer.finish().is_ok())
    };
    let (apdus, is_whole) = frame(read_len);
    assert!(stream.starts_with(&apdus.concat()));
    assert_eq!(is_whole, apdus.concat() == stream);
    assert_eq!(frame(usize::MAX), (apdus, is_whole));
}

/// Any segments at any times. Each byte of a joined APDU came in one of them, at that offset.
fn segments(input: &[u8]) {
    let mut limits = Limits::default();
    (limits.max_apdu_len, limits.max_bytes) = (LIMIT, 2 * LIMIT);
    let (most, timeout) = (limits.max_messages.get(), limits.timeout);
    let (mut script, mut reassembler) = (Script(input), Reassembler::new(limits));
    let (mut now, mut arrived) = (Duration::ZERO, std::collections::HashSet::new());
    while !script.is_over() {
        now += Duration::from_secs(script.byte().into());
        let Ok(apdu) = Apdu::parse(script.bytes()) else {
            continue;
        };
        if let Payload::Segment(segment) = apdu.payload {
            arrived.extend((u64::from(segment.offset)..).zip(segment.bytes.iter().copied()));
        }
        if let Ok(Some(joined)) = reassembler.push(&apdu, now) {
            assert!(joined.len() <= LIMIT);
            assert!((0..).zip(joined).all(|byte| arrived.contains(&byte)));
        }
        assert!(reassembler.pending() <= most);
    }
    reassembler.expire(now + timeout);
    assert_eq!(reassembler.pending(), 0);
}

fn segment_seeds() -> Vec<Vec<u8>> {
    let timed = |apdu: &Vec<u8>| {
        let pieces = split(apdu, 44).ok()?;
        Some(
            pieces
                .flat_map(|piece| [vec![1], field(&piece)].concat())
                .collect(),
        )
    };
    samples::apdus().iter().filter_map(timed).collect()
}

/// Any APDU that can be cut comes together again, in any order.
fn cut_and_join(input: &[u8]) {
    let mut script = Script(input);
    let (max_len, apdu) = (usize::from(script.byte()), script.bytes());
    let Ok(pieces) = split(apdu, max_len) else {
        return;
    };
    let mut pieces: Vec<_> = pieces.collect();
    assert!(pieces.iter().all(|piece| piece.len() <= max_len));
    if apdu.len() <= max_len || Apdu::parse(apdu).unwrap().is_segment() {
        return;
    }
    let mut reassembler = Reassembler::default();
    while !pieces.is_empty() {
        let piece = pieces.swap_remove(script.below(pieces.len()));
        let joined = reassembler
            .push(&Apdu::parse(&piece).unwrap(), Duration::ZERO)
            .unwrap();
        assert_eq!(joined.as_deref(), pieces.is_empty().then_some(apdu));
    }
}

fn cut_and_join_seeds() -> Vec<Vec<u8>> {
    samples::apdus()
        .iter()
        .map(|apdu| [vec![44], field(apdu), vec![1, 2]].concat())
        .collect()
}

/// What one hub of a cluster reads from another, it can write and read again.
fn hub_frames(mut input: &[u8]) {
    while let Ok(Some(bytes)) = split_frame(&mut input) {
        if let Ok(frame) = HubFrame::parse(bytes) {
            let encoded = frame.to_bytes();
            let again = split_frame(&mut encoded.as_slice()).unwrap().unwrap();
            assert_eq!(HubFrame::parse(again).unwrap().to_bytes(), encoded);
        }
    }
}

/// Each kind, with a body that makes a request: a ticket, a turn, a flag, a name and an APDU.
fn hub_frame_seeds() -> Vec<Vec<u8>> {
    let body = [&[1; 17][..], &field(b"lan"), b"apdu"].concat();
    let frame = |kind| [&(1 + body.len() as u32).to_be_bytes()[..], &[kind], &body].concat();
    (1..=10).map(frame).collect()
}

/// All that `amphikey decode` does, and the relay's look at each APDU.
fn capture(input: &[u8]) {
    let Ok(capture) = Capture::open(Cursor::new(input.to_vec()), BaseOid::default()) else {
        return;
    };
    let mut decoder = Decoder::new(&[meter_key()], BaseOid::default());
    for (count, captured) in capture.enumerate() {
        assert!(count <= input.len(), "the capture never ends");
        let Ok(captured) = captured else { continue };
        if let Ok(inspected) = Inspected::new(&captured.bytes, usize::MAX) {
            assert!(!inspected.classes(Direction::ToMeter).is_empty());
            drop(inspected.resolves());
        }
        let Ok(decoded) = decoder.decode(&captured.bytes) else {
            continue;
        };
        assert!(describe::json::apdu(captured.origin, &decoded).is_object());
        let mut text = Vec::new();
        describe::text::apdu(&mut text, captured.origin, &decoded).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?} steers a terminal"
        );
    }
}

fn meter_key() -> MeterKey {
    MeterKey {
        id: 1,
        key: Key::new(samples::KEY),
    }
}

/// Requests and their answers. The reads of tables come first, so that a layout is known.
fn conversations() -> Vec<[Vec<u8>; 2]> {
    let read = |(table, data): (u16, &[u8])| {
        let data = c1222::service::TableData::new(data.to_vec());
        (
            Request::FullRead {
                table: c1222::TableId(table),
            },
            c1222::Response::Read(data),
        )
    };
    let config = [&[2, 0x0A, 0x88][..], &[0; 16]].concat();
    let layout = [0, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    let tables = [
        (0, &config[..]),
        (21, &layout),
        (23, &[1; 4]),
        (1, &[b'1'; 32]),
        (3, &[1; 4]),
        (52, &[1; 7]),
    ];
    let exchanges = tables.map(read).into_iter().chain(samples::exchanges());
    let talk = |(id, (request, response))| {
        let (asked, mut epsem) = (samples::request_apdu(id, request), EpsemBuf::new());
        epsem.push_response(&response).unwrap();
        let answered = Apdu::parse(&asked)
            .unwrap()
            .reply(id.into(), epsem.as_epsem())
            .to_vec();
        [asked, answered]
    };
    (1..).zip(exchanges).map(talk).collect()
}

fn capture_seeds() -> Vec<Vec<u8>> {
    let talks = conversations();
    let first = Apdu::parse(&talks[0][0]).unwrap();
    let sealed = meter_key()
        .context(&BaseOid::default())
        .seal(&first, SecurityMode::Encrypted, 1);
    let mut seeds = vec![sealed.unwrap(), talks[..6].concat().concat()];
    seeds.extend(talks[6..].iter().map(|talk| talk.concat()));
    seeds.push(format!("# a read\n{:02x?}\n", talks[0][0]).into());

    let (start, end) = talks[0][0].split_at(9);
    let tcp = |sequence, payload: &[u8]| {
        let ip = PacketBuilder::ethernet2([1; 6], [2; 6]).ipv4([192, 0, 2, 1], [192, 0, 2, 7], 64);
        let mut frame = Vec::new();
        ip.tcp(40_000, PORT, sequence, 1000)
            .write(&mut frame, payload)
            .unwrap();
        frame
    };
    let mut udp = Vec::new();
    let ip = PacketBuilder::ethernet2([1; 6], [2; 6]).ipv6([1; 16], [2; 16], 64);
    ip.udp(PORT, 40_000).write(&mut udp, &talks[0][1]).unwrap();
    let frames = [tcp(100, start), tcp(112, &end[3..]), tcp(109, end), udp];
    seeds.extend([pcap(&frames), pcapng(&frames)]);
    seeds
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pcap(frames: &[Vec<u8>]) -> Vec<u8> {
    let mut file = words(&[0xA1B2_C3D4, 0x0004_0002, 0, 0, 65_535, 1]);
    for frame in frames {
        let len = frame.len() as u32;
        file.extend(words(&[0, 0, len, len]).iter().chain(frame));
    }
    file
}

fn pcapng(frames: &[Vec<u8>]) -> Vec<u8> {
    let block = |kind, mut body: Vec<u8>| {
        body.resize(body.len().next_multiple_of(4), 0);
        let len = body.len() as u32 + 12;
        [words(&[kind, len]), body, words(&[len])].concat()
    };
    let mut file = block(0x0A0D_0D0A, words(&[0x1A2B_3C4D, 1, !0, !0]));
    file.extend(block(1, words(&[1, 65_535])));
    for frame in frames {
        let len = frame.len() as u32;
        file.extend(block(6, [&words(&[0, 0, 0, len, len])[..], frame].concat()));
    }
    file
}
