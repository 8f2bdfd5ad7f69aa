//! Finding APDUs in a stream.

use std::borrow::Cow;

use c1222::{ErrorKind, Framer};

use crate::support::{fault, write_apdu};

/// APDUs with a length of each form.
fn apdus() -> Vec<Vec<u8>> {
    [1, 150, 300, 0].map(|len| write_apdu(1, len)).into()
}

fn frame<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<Cow<'a, [u8]>> {
    let (mut framer, mut apdus) = (Framer::new(), Vec::new());
    for mut read in reads {
        while let Some(apdu) = framer.next_apdu(&mut read).unwrap() {
            apdus.push(apdu);
        }
        assert!(read.is_empty());
    }
    assert_eq!(framer.finish(), Ok(()));
    apdus
}

#[test]
fn the_stream_may_be_split_at_any_byte() {
    let stream = apdus().concat();
    for at in 0..=stream.len() {
        assert_eq!(
            frame([&stream[..at], &stream[at..]]),
            apdus(),
            "split at {at}"
        );
    }
    for read_len in 1..=stream.len() {
        assert_eq!(
            frame(stream.chunks(read_len)),
            apdus(),
            "reads of {read_len}"
        );
    }
}

#[test]
fn several_apdus_in_one_read_come_out_without_a_copy() {
    let stream = apdus().concat();
    let framed = frame([&stream[..]]);
    assert_eq!(framed, apdus());
    assert!(framed.iter().all(|apdu| matches!(apdu, Cow::Borrowed(_))));
}

#[test]
fn a_bad_header_is_refused_at_once_and_for_good() {
    let too_large = |len| ErrorKind::TooLarge { len, limit: 65_536 };
    for (header, offset, kind) in [
        (&b"G"[..], 0, ErrorKind::UnexpectedTag(b'G')),
        (&[0x60, 0x80], 1, ErrorKind::LengthForm(0x80)),
        (&[0x60, 0x84], 1, ErrorKind::LengthForm(0x84)),
        (&[0x60, 0x82, 0xFF, 0xFD], 1, too_large(65_537)),
        (&[0x60, 0x83, 0xFF, 0xFF, 0xFF], 1, too_large(0xFF_FFFF + 5)),
    ] {
        let (mut framer, expected) = (Framer::new(), ("APDU", offset, kind));
        assert_eq!(fault(framer.next_apdu(&mut &*header)), expected);
        assert_eq!(
            fault(framer.next_apdu(&mut &write_apdu(1, 1)[..])),
            expected
        );
        assert_eq!(fault(framer.finish()), expected);
        assert_eq!(framer.pending(), header.len());
    }
}

#[test]
fn the_limit_can_be_set() {
    let apdu = write_apdu(1, 70_000);
    let framed = Framer::with_limit(apdu.len()).next_apdu(&mut &apdu[..]);
    assert_eq!(framed.unwrap().unwrap(), apdu);
    assert!(
        Framer::with_limit(apdu.len() - 1)
            .next_apdu(&mut &apdu[..])
            .is_err()
    );
}

#[test]
fn a_stream_that_ends_inside_an_apdu_is_noticed() {
    let apdu = write_apdu(1, 300);
    for len in 1..apdu.len() {
        let mut framer = Framer::new();
        assert_eq!(framer.next_apdu(&mut &apdu[..len]), Ok(None));
        assert_eq!(fault(framer.finish()), ("APDU", len, ErrorKind::Truncated));
    }
}
