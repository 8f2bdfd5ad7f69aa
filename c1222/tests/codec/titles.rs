//! ApTitles and other object identifiers.

use c1222::{ApTitle, BaseOid, Oid, OidError};

use crate::support::{bytes, title};

#[test]
fn text_and_bytes_correspond() {
    for (text, content) in [
        (".0", "00"),
        (".127.128.16384", "7F 8100 818000"),
        ("0.39", "27"),
        ("1.0", "28"),
        ("2.999.3", "8837 03"),
        ("2.16.124.113620.1.22", "607C86F7540116"),
        (
            "2.25.340282366920938463463374607431768211455",
            "69 83 FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF 7F",
        ),
    ] {
        let (title, content) = (title(text), bytes(content));
        assert_eq!(title.as_bytes(), content);
        assert_eq!(title.to_string(), text);
        let oid = if title.is_relative() {
            Oid::relative(&content)
        } else {
            Oid::absolute(&content)
        };
        assert_eq!(oid.map(ApTitle::from), Ok(title));
    }
}

#[test]
fn bad_text_is_explained() {
    for (text, error) in [
        ("", OidError::Empty),
        (".", OidError::Empty),
        (".1.", OidError::Syntax),
        (".1..2", OidError::Syntax),
        (".+1", OidError::Syntax),
        ("meter", OidError::Syntax),
        (".01", OidError::PaddedArc),
        ("2", OidError::Root),
        ("1.40", OidError::Root),
        ("123.4", OidError::Root),
        (
            ".340282366920938463463374607431768211456",
            OidError::ArcTooLarge,
        ),
        (
            "2.340282366920938463463374607431768211455",
            OidError::ArcTooLarge,
        ),
        (&".1".repeat(65), OidError::TooLong),
    ] {
        assert_eq!(text.parse::<ApTitle>(), Err(error), "{text}");
    }
    assert_eq!(".1".parse::<BaseOid>(), Err(OidError::NotAbsolute));
}

#[test]
fn a_title_has_only_one_encoding() {
    assert_eq!(Oid::relative(&[0x80, 0x05]), Err(OidError::PaddedArc));
    assert_eq!(Oid::relative(&[0x05, 0x80, 0x00]), Err(OidError::PaddedArc));
    assert_eq!(Oid::relative(&[0x05, 0x81]), Err(OidError::UnfinishedArc));
    assert_eq!(Oid::relative(&[]), Err(OidError::Empty));
    assert_eq!(Oid::relative(&[1; 65]), Err(OidError::TooLong));
    // This is 2^128 + 5, which must not wrap round to 5.
    let wide = [&[0x84][..], &[0x80; 17], &[0x05]].concat();
    assert_eq!(Oid::relative(&wide), Err(OidError::ArcTooLarge));
}

#[test]
fn a_relative_title_is_completed_by_the_base() {
    let base: BaseOid = "1.3.6".parse().unwrap();
    assert_eq!(title(".4.5").to_absolute(&base), Ok(title("1.3.6.4.5")));
    assert_eq!(title("2.5").to_absolute(&base), Ok(title("2.5")));
    assert_eq!(
        title(&".1".repeat(62))
            .to_absolute(&base)
            .unwrap()
            .as_bytes()
            .len(),
        64
    );
    assert_eq!(
        title(&".1".repeat(63)).to_absolute(&base),
        Err(OidError::TooLong)
    );
    assert_eq!(BaseOid::default().to_string(), "2.16.124.113620.1.22.0");
}

#[test]
fn subtrees_match_whole_arcs_of_the_same_form() {
    assert!(title(".1.2").is_within(&title(".1.2")));
    assert!(title(".1.2.300").is_within(&title(".1.2")));
    assert!(!title(".1").is_within(&title(".1.2")));
    assert!(!title(".1.20").is_within(&title(".1.2")));
    assert!(!title(".1.256").is_within(&title(".1.2")));
    // These two have the same bytes.
    assert!(!title(".43.6").is_within(&title("1.3.6")));
    assert_ne!(title(".43.6"), title("1.3.6"));
}

#[test]
fn titles_sort_by_number() {
    let titles = ["1.3", "2.1", ".2", ".2.0", ".10", ".16383", ".16384"].map(title);
    assert!(titles.is_sorted_by(|a, b| a < b));
}
