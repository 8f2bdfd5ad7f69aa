//! Cutting and reassembly.

use std::borrow::Cow;
use std::time::Duration;

use c1222::segment::{Limits, Reassembler, SegmentError, split};
use c1222::{Apdu, Payload, Segment};

use crate::support::{ELEMENTS, Random, apdu_of, title, write_apdu};

type Outcome = Result<Option<Vec<u8>>, SegmentError>;

fn cut(apdu: &[u8], max_len: usize) -> Vec<Vec<u8>> {
    split(apdu, max_len).unwrap().map(Cow::into_owned).collect()
}

fn push_at(reassembler: &mut Reassembler, wire: &[u8], seconds: u64) -> Outcome {
    reassembler.push(&Apdu::parse(wire).unwrap(), Duration::from_secs(seconds))
}

/// Pushes a segment from `.5.1`, with whatever contents.
fn push_raw(
    reassembler: &mut Reassembler,
    called: &str,
    total: usize,
    offset: u32,
    bytes: &[u8],
) -> Outcome {
    let (called, calling) = (title(called), title(".5.1"));
    let segment = Segment {
        total: total as u32,
        offset,
        bytes,
    };
    let mut apdu = Apdu::new(1.into(), Payload::Segment(segment));
    apdu.called_ap_title = Some(called.as_oid());
    apdu.calling_ap_title = Some(calling.as_oid());
    push_at(reassembler, &apdu.to_vec(), 0)
}

#[test]
fn a_segment_copies_the_addressing_and_nothing_else() {
    let whole = apdu_of(&ELEMENTS);
    let [context, called, _, calling, qualifier, id, ..] = ELEMENTS;
    let total = format!("A3 03 0201 {:02X}", whole.len());
    let slice = format!("BE0B 2809 020104 8104 {}", hex::encode(&whole[4..8]));
    let expected = apdu_of(&[context, called, &total, calling, qualifier, id, &slice]);
    assert_eq!(cut(&whole, expected.len())[1], expected);
}

#[test]
fn segments_fill_the_limit_and_join_in_any_order() {
    let (whole, mut random) = (write_apdu(1, 700), Random(1));
    for max_len in 40..whole.len() {
        let mut segments = cut(&whole, max_len);
        let (last, full) = segments.split_last().unwrap();
        assert!(last.len() <= max_len);
        // One more byte of data can add a byte to each length field as well.
        assert!(
            full.iter()
                .all(|segment| (max_len - 2..=max_len).contains(&segment.len()))
        );

        let mut reassembler = Reassembler::default();
        while segments.len() > 1 {
            let segment = segments.swap_remove(random.below(segments.len()));
            assert_eq!(push_at(&mut reassembler, &segment, 0), Ok(None));
            assert_eq!(push_at(&mut reassembler, &segment, 0), Ok(None));
        }
        assert_eq!(
            push_at(&mut reassembler, &segments[0], 0),
            Ok(Some(whole.clone()))
        );
        assert_eq!(reassembler.pending(), 0);
    }
}

#[test]
fn splitting_passes_what_fits_and_refuses_what_cannot() {
    let whole = write_apdu(1, 700);
    assert_eq!(cut(&whole, whole.len()), std::slice::from_ref(&whole));
    assert_eq!(
        split(&whole, 35).unwrap_err(),
        SegmentError::NoRoom { needed: 36 }
    );
    assert!(cut(&whole, 36).iter().all(|segment| segment.len() <= 36));
    assert!(matches!(
        split(&whole[1..], 100),
        Err(SegmentError::Parse(_))
    ));
}

#[test]
fn a_segment_can_be_cut_again() {
    let (whole, mut reassembler) = (write_apdu(1, 700), Reassembler::default());
    let smaller = cut(&whole, 300)
        .into_iter()
        .flat_map(|segment| cut(&segment, 100));
    let joined: Vec<_> = smaller
        .filter_map(|segment| push_at(&mut reassembler, &segment, 0).unwrap())
        .collect();
    assert_eq!(joined, [whole]);
}

#[test]
fn overlaps_must_agree() {
    let (whole, reassembler) = (write_apdu(1, 10), &mut Reassembler::default());
    let total = whole.len();
    assert_eq!(
        push_raw(reassembler, ".5.9", total, 0, &whole[..20]),
        Ok(None)
    );
    assert_eq!(
        push_raw(reassembler, ".5.9", total, 19, &[!whole[19]]),
        Err(SegmentError::Conflict { offset: 19 })
    );
    assert_eq!(reassembler.pending(), 0);

    assert_eq!(
        push_raw(reassembler, ".5.9", total, 10, &whole[10..]),
        Ok(None)
    );
    let absolute = "2.16.124.113620.1.22.0.5.9";
    assert_eq!(
        push_raw(reassembler, absolute, total, 0, &whole[..20]),
        Ok(Some(whole))
    );
}

#[test]
fn impossible_segments_are_refused_before_anything_is_stored() {
    let reassembler = &mut Reassembler::default();
    for (total, offset, len) in [
        (10, 8, 3),
        (10, 0, 10),
        (10, 0, 0),
        (0, 0, 1),
        (10, u32::MAX, 2),
    ] {
        let error = SegmentError::Range { offset, len, total };
        assert_eq!(
            push_raw(reassembler, ".5.9", total as usize, offset, &vec![0; len]),
            Err(error)
        );
    }
    let error = SegmentError::TooLarge {
        total: 65_537,
        limit: 65_536,
    };
    assert_eq!(push_raw(reassembler, ".5.9", 65_537, 0, &[0]), Err(error));
    assert_eq!(
        push_at(reassembler, &write_apdu(1, 1), 0),
        Err(SegmentError::NotASegment)
    );
    assert_eq!(reassembler.pending(), 0);
}

#[test]
fn segments_cannot_smuggle_another_message() {
    let join = |called, inner: &[u8]| {
        let reassembler = &mut Reassembler::default();
        assert_eq!(
            push_raw(reassembler, called, inner.len(), 0, &inner[..1]),
            Ok(None)
        );
        push_raw(reassembler, called, inner.len(), 1, &inner[1..])
    };
    let whole = write_apdu(1, 100);
    let other_sender = apdu_of(&[ELEMENTS[1], ELEMENTS[3], ELEMENTS[5], ELEMENTS[8]]);
    assert_eq!(join(".5.8", &whole), Err(SegmentError::Mismatch));
    assert_eq!(join(".5.9", &other_sender), Err(SegmentError::Mismatch));
    assert_eq!(
        join(".5.9", &cut(&whole, 60)[0]),
        Err(SegmentError::Mismatch)
    );
    assert!(matches!(
        join(".5.9", b"not an APDU"),
        Err(SegmentError::Parse(_))
    ));
}

#[test]
fn the_oldest_message_makes_way_when_count_or_bytes_run_out() {
    let (mut by_count, mut by_bytes) = (Limits::default(), Limits::default());
    by_count.max_messages = 2.try_into().unwrap();
    by_bytes.max_bytes = 2 * write_apdu(1, 100).len();
    for limits in [by_count, by_bytes] {
        let reassembler = &mut Reassembler::new(limits);
        let messages = [1, 2, 3].map(|id| cut(&write_apdu(id, 100), 110));
        for segments in &messages {
            assert_eq!(push_at(reassembler, &segments[0], 0), Ok(None));
        }
        assert_eq!(reassembler.pending(), 2);
        let completed =
            [2, 1, 0].map(|n| push_at(reassembler, &messages[n][1], 0).unwrap().is_some());
        assert_eq!(completed, [true, true, false]);
    }
}

#[test]
fn repeats_do_not_keep_a_message_alive() {
    let (segments, reassembler) = (cut(&write_apdu(1, 100), 110), &mut Reassembler::default());
    assert_eq!(push_at(reassembler, &segments[0], 100), Ok(None));
    assert_eq!(push_at(reassembler, &segments[0], 159), Ok(None));
    assert_eq!(reassembler.next_deadline(), Some(Duration::from_secs(160)));
    assert_eq!(push_at(reassembler, &segments[1], 160), Ok(None));
    reassembler.expire(Duration::MAX);
    assert_eq!(
        (reassembler.pending(), reassembler.next_deadline()),
        (0, None)
    );
}
