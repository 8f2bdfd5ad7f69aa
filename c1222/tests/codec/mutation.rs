//! Every parser, fed damaged input from a fixed seed.
//!
//! None may panic or hang. An error must point into the input, and whatever is accepted must come
//! back the same after encoding. `C1222_MUTATIONS` sets the number of inputs for a longer run.

use std::fmt::Debug;
use std::time::Duration;

use c1222::security::Session;
use c1222::segment::{Reassembler, split};
use c1222::service::pair;
use c1222::tables::{
    Clock, CurrentRegisters, DeviceId, DeviceStatus, Format, GeneralConfig, ManufacturerId,
    ProcedureCall, ProcedureResponse, RegisterLayout,
};
use c1222::{
    ApTitle, Apdu, Epsem, Framer, NativeAddress, Oid, ParseError, Request, Response, TableId,
};

use crate::samples::{requests, responses};
use crate::security::KNOWN_ANSWERS;
use crate::support::{ELEMENTS, Random, apdu_of, bytes, context, request_apdu, write_apdu};
use crate::tables::{ST0, ST21, ST23};

/// Calls `check` on mutations of `seeds`. It says whether the input was accepted, and both outcomes
/// must occur, or the mutations are not reaching anything.
fn mutate(seeds: &[Vec<u8>], mut check: impl FnMut(&[u8], &mut Random) -> bool) {
    let rounds = std::env::var("C1222_MUTATIONS").map_or(20_000, |text| text.parse().unwrap());
    let (mut random, mut accepted) = (Random(1222), 0);
    for _ in 0..rounds {
        let mut input = seeds[random.below(seeds.len())].clone();
        for _ in 0..=random.below(3) {
            let at = random.below(input.len() + 1);
            match (random.below(8), input.get_mut(at)) {
                (0, Some(byte)) => *byte ^= 1 << random.below(8),
                (1, Some(byte)) => *byte = byte.wrapping_add([1, 0xFF][random.below(2)]),
                (2, Some(byte)) => *byte = [0, 0x7F, 0x80, 0x81, 0x83, 0xFF][random.below(6)],
                (3, Some(byte)) => *byte = random.byte(),
                (4, Some(_)) => drop(input.remove(at)),
                (5, _) => input.truncate(at),
                (6, _) => input.extend_from_within(at..),
                _ => input.insert(at, random.byte()),
            }
        }
        accepted += usize::from(check(&input, &mut random));
    }
    assert!(
        0 < accepted && accepted < rounds,
        "{accepted} of {rounds} accepted"
    );
}

#[track_caller]
fn accepted<T: Debug>(input: &[u8], result: Result<T, ParseError>) -> Option<T> {
    result
        .inspect_err(|error| assert!(error.offset() <= input.len(), "{error} in {input:02X?}"))
        .ok()
}

fn apdus() -> Vec<Vec<u8>> {
    let mut seeds = vec![apdu_of(&ELEMENTS), write_apdu(1, 200)];
    seeds.extend(KNOWN_ANSWERS.map(bytes));
    seeds.extend(
        requests()
            .into_iter()
            .map(|(_, request)| request_apdu(1, &[request])),
    );
    for value in ["AC0B A209 A007 A005 8003 010203", "AC07 A205 A003 0401 09"] {
        seeds.push(apdu_of(&[ELEMENTS[5], value, ELEMENTS[8]]));
    }
    seeds.extend(segments());
    seeds
}

fn segments() -> Vec<Vec<u8>> {
    split(&write_apdu(1, 30), 48)
        .unwrap()
        .map(Vec::from)
        .collect()
}

#[test]
fn apdus_and_their_services() {
    mutate(&apdus(), |input, _| {
        let Some(apdu) = accepted(input, Apdu::parse(input)) else {
            return false;
        };
        let encoded = apdu.to_vec();
        assert_eq!(
            (Apdu::parse(&encoded), apdu.encoded_len()),
            (Ok(apdu), encoded.len())
        );
        for service in apdu.epsem().iter().flat_map(Epsem::services) {
            accepted(input, service.and_then(|service| service.request()));
        }
        true
    });
}

#[test]
fn request_services() {
    let seeds: Vec<_> = requests().iter().map(|(hex, _)| bytes(hex)).collect();
    mutate(&seeds, |input, _| {
        accepted(input, Request::parse(input)).is_some_and(|request| {
            let mut encoded = Vec::new();
            request.encode(&mut encoded).unwrap();
            assert_eq!(Request::parse(&encoded), Ok(request));
            true
        })
    });
}

#[test]
fn response_services() {
    for (request, hex, _) in responses() {
        mutate(&[bytes(hex)], |input, _| {
            accepted(input, Response::parse(input, &request)).is_some_and(|response| {
                let mut encoded = Vec::new();
                response.encode(&mut encoded).unwrap();
                assert_eq!(Response::parse(&encoded, &request), Ok(response));
                true
            })
        });
    }
}

#[test]
fn answer_lists() {
    let all: Vec<_> = requests().into_iter().map(|(_, request)| request).collect();
    let seeds = ["80 0100 06 0000020102FD 00", "94 41424344 0103 01020304"].map(bytes);
    mutate(&seeds, |input, random| {
        let requests: Vec<_> = (0..random.below(4))
            .map(|_| all[random.below(all.len())].clone())
            .collect();
        let answers = accepted(
            input,
            Epsem::parse(input).and_then(|epsem| pair(&requests, epsem)),
        );
        answers
            .inspect(|answers| assert_eq!(answers.len(), requests.len()))
            .is_some()
    });
}

#[test]
fn streams() {
    mutate(&[segments().concat()], |input, random| {
        let (mut framer, mut framed) = (Framer::with_limit(100), Vec::new());
        for mut read in input.chunks(1 + random.below(80)) {
            while let Ok(Some(apdu)) = framer.next_apdu(&mut read) {
                framed.extend_from_slice(&apdu);
            }
            assert!(framer.pending() < 100);
        }
        assert!(input.starts_with(&framed));
        assert_eq!(framer.finish().is_ok(), framed == input);
        framed == input
    });
}

#[test]
fn sealed_apdus() {
    let (seeds, context) = (KNOWN_ANSWERS.map(bytes), context());
    mutate(&seeds, |input, _| {
        let opens = context
            .open_in_session(input, &mut Session::new(1, 2))
            .is_ok();
        // The MAC does not cover how the outer length is spelt, so compare what was parsed.
        let is_genuine = seeds
            .iter()
            .any(|seed| Apdu::parse(seed) == Apdu::parse(input));
        assert!(is_genuine || !opens, "{input:02X?} opened");
        assert!(opens || !seeds.iter().any(|seed| seed == input));
        opens
    });
}

#[test]
fn segments_to_cut_and_join() {
    let (mut reassembler, mut now) = (Reassembler::default(), Duration::ZERO);
    mutate(&segments(), |input, random| {
        let max_len = random.below(60);
        assert!(
            split(input, max_len)
                .into_iter()
                .flatten()
                .all(|piece| piece.len() <= max_len)
        );
        now += Duration::from_millis(10);
        let stored = Apdu::parse(input).is_ok_and(|apdu| reassembler.push(&apdu, now).is_ok());
        assert!(reassembler.pending() <= 8);
        stored
    });
}

#[test]
fn identifiers_and_addresses() {
    let texts = [".123.8437", "2.16.124.113620.1.22.0", "MT12"].map(Vec::from);
    mutate(&texts, |input, _| {
        let text = String::from_utf8_lossy(input);
        if let Ok(table) = text.parse::<TableId>() {
            assert_eq!(table.to_string().parse(), Ok(table));
        }
        text.parse::<ApTitle>()
            .inspect(|title| assert_eq!(title.to_string(), text))
            .is_ok()
    });
    mutate(
        &[bytes("607C86F754 83FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF7F")],
        |input, _| {
            let oid = Oid::absolute(input);
            oid.inspect(|&oid| assert_eq!(oid.to_string().parse(), Ok(ApTitle::from(oid))))
                .is_ok()
        },
    );
    mutate(&[bytes("C0000207 0481 06"), vec![17; 19]], |input, _| {
        let address = accepted(input, NativeAddress::parse(input));
        address
            .inspect(|&address| assert_eq!(NativeAddress::parse(&address.to_vec()), Ok(address)))
            .is_some()
    });
}

#[test]
fn tables_in_every_format() {
    let (config, layout) = (GeneralConfig::parse(&bytes(ST0)).unwrap(), bytes(ST21));
    let mut seeds = [ST0, ST21, ST23, "1A0102030405 00", "01 0091 00 AA"]
        .map(bytes)
        .to_vec();
    seeds.extend([vec![b'1'; 20], vec![b'1'; 32], b"-1.25E+03   ".to_vec()]);
    mutate(&seeds, |input, random| {
        let format = match random.below(2) {
            0 => config.format,
            _ => Format::from_bytes([random.byte(), random.byte(), random.byte()]),
        };
        let mut layout = layout.clone();
        layout[random.below(10)] = random.byte();
        let layout = RegisterLayout::parse(&layout).unwrap();
        let one_value = RegisterLayout::parse(&[0, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();

        accepted(input, GeneralConfig::parse(input));
        accepted(input, ManufacturerId::parse(input, format));
        accepted(input, DeviceStatus::parse(input, &config));
        accepted(input, DeviceId::parse(input, format));
        accepted(input, ProcedureResponse::parse(input, format));
        accepted(input, RegisterLayout::parse(input));
        accepted(input, Clock::parse(input, format));
        if let Some(call) = accepted(input, ProcedureCall::parse(input, format)) {
            assert_eq!(call.to_vec(format), input);
        }
        if let Some(table) = accepted(input, CurrentRegisters::parse(input, format, &one_value)) {
            assert!(table.total.summations[0].to_string().parse::<f64>().is_ok());
        }
        accepted(input, CurrentRegisters::parse(input, format, &layout)).is_some()
    });
}
