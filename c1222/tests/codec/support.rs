//! Sample messages and small helpers.

use std::fmt::Debug;

use c1222::security::{Key, SecurityContext};
use c1222::service::TableData;
use c1222::{ApTitle, Apdu, EpsemBuf, ErrorKind, ParseError, Request, TableId};

pub const KEY: [u8; 16] = *b"sixteen byte key";
pub const KEY_ID: u8 = 3;

/// The elements of an APDU that has them all, with a cleartext read of ST1.
pub const ELEMENTS: [&str; 9] = [
    "A1 09 06 07 607C86F7540116",
    "A2 04 80 02 0509",
    "A4 04 02 02 00C8",
    "A6 05 06 03 2B0601",
    "A7 03 02 01 06",
    "A8 03 02 01 C8",
    "8B 09 607C86F75401160201",
    "AC 0F A2 0D A0 0B A1 09 80 01 03 81 04 01020304",
    "BE 09 28 07 81 05 80 03 300001",
];

/// Hex, with spaces wherever they help.
pub fn bytes(hex: &str) -> Vec<u8> {
    hex::decode(hex.replace(' ', "")).expect("the text is hex")
}

/// A short APDU with these elements.
pub fn apdu_of(elements: &[&str]) -> Vec<u8> {
    let content = bytes(&elements.concat());
    assert!(content.len() < 0x80);
    [&[0x60, content.len() as u8], &content[..]].concat()
}

pub fn title(text: &str) -> ApTitle {
    text.parse().expect("the title is valid")
}

/// A cleartext APDU to `.5.9` from `.5.1`.
pub fn request_apdu(id: u32, requests: &[Request<'_>]) -> Vec<u8> {
    let epsem = EpsemBuf::from_requests(requests).expect("the requests can be encoded");
    Apdu::request(&title(".5.9"), &title(".5.1"), id.into(), epsem.as_epsem()).to_vec()
}

/// A cleartext APDU that writes `len` bytes.
pub fn write_apdu(id: u32, len: usize) -> Vec<u8> {
    let data = TableData::new((0..len).map(|n| (n % 251) as u8).collect::<Vec<_>>());
    request_apdu(
        id,
        &[Request::FullWrite {
            table: TableId(2050),
            data,
        }],
    )
}

pub fn context() -> SecurityContext {
    SecurityContext::new(KEY_ID, Key::new(&KEY))
}

/// The element, offset and kind of the error that `result` must be.
#[track_caller]
pub fn fault<T: Debug>(result: Result<T, ParseError>) -> (&'static str, usize, ErrorKind) {
    let error = result.expect_err("the input is refused");
    (error.element(), error.offset(), error.kind())
}

/// SplitMix64, so that a failure can be repeated.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn byte(&mut self) -> u8 {
        self.below(256) as u8
    }
}
