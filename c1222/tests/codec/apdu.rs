//! The ACSE envelope and the EPSEM in it.

use c1222::{
    Apdu, Authentication, Epsem, EpsemBuf, ErrorKind, InvocationId, OidError, Request,
    ResponseCode, ResponseControl, SecurityMode,
};

use crate::support::{ELEMENTS, apdu_of, bytes, fault, write_apdu};

const ID: &str = "A8 03 02 01 01";
const READ: &str = ELEMENTS[8];

#[test]
fn every_element_decodes_and_encodes_again() {
    let wire = apdu_of(&ELEMENTS);
    let apdu = Apdu::parse(&wire).unwrap();
    assert_eq!(apdu.context.unwrap().to_string(), "2.16.124.113620.1.22");
    assert_eq!(apdu.called_ap_title.unwrap().to_string(), ".5.9");
    assert_eq!(apdu.called_invocation_id.unwrap().value(), 200);
    assert_eq!(apdu.calling_ap_title.unwrap().to_string(), "1.3.6.1");
    let qualifier = apdu.calling_ae_qualifier.unwrap();
    assert!(qualifier.is_urgent() && qualifier.is_notification() && !qualifier.is_test());
    assert_eq!(apdu.calling_invocation_id, InvocationId::new(200));
    assert_eq!(
        apdu.mechanism.unwrap().to_string(),
        "2.16.124.113620.1.22.2.1"
    );
    assert_eq!(
        apdu.authentication,
        Some(Authentication::C1222 {
            key_id: Some(3),
            iv: Some(0x0102_0304)
        })
    );
    assert!(std::ptr::eq(
        apdu.epsem().unwrap().body(),
        &wire[wire.len() - 4..]
    ));

    let mut out = vec![0xEE];
    apdu.encode(&mut out);
    assert_eq!(out, [&[0xEE], &wire[..]].concat());
}

#[test]
fn every_form_of_authentication_value_round_trips() {
    for (element, expected) in [
        (
            "AC06 A204 A002 A100",
            Authentication::C1222 {
                key_id: None,
                iv: None,
            },
        ),
        (
            "AC0B A209 A007 A005 8003 010203",
            Authentication::C1221Identification(&[1, 2, 3]),
        ),
        (
            "AC09 A207 A005 A003 8101 07",
            Authentication::C1221Request(&[7]),
        ),
        (
            "AC08 A206 A004 A002 8200",
            Authentication::C1221Response(&[]),
        ),
        ("AC07 A205 A003 0401 09", Authentication::Asn1(&[4, 1, 9])),
        ("AC06 A204 8102 0809", Authentication::Octets(&[8, 9])),
    ] {
        let wire = apdu_of(&[ID, element, READ]);
        let apdu = Apdu::parse(&wire).unwrap();
        assert_eq!(apdu.authentication, Some(expected));
        assert_eq!(apdu.to_vec(), wire);
    }
}

#[test]
fn longer_spellings_parse_to_the_same_apdu() {
    let plain = apdu_of(&[ID, "AC05 A203 8101 08", READ]);
    let long = apdu_of(&[
        "A8 820004 02 8101 01",
        "AC08 A206 020100 8101 08",
        "BE0C 280A 020100 8105 80 03 300001",
    ]);
    assert_eq!(Apdu::parse(&long).unwrap().to_vec(), plain);
}

#[test]
fn misplaced_repeated_and_unknown_elements_are_refused() {
    for (at, element) in ELEMENTS.into_iter().enumerate() {
        let mut repeated = ELEMENTS.to_vec();
        repeated.insert(at, element);
        assert!(Apdu::parse(&apdu_of(&repeated)).is_err(), "{repeated:?}");

        let mut unknown = ELEMENTS.to_vec();
        unknown.insert(at, "A5 00");
        assert_eq!(
            fault(Apdu::parse(&apdu_of(&unknown))).2,
            ErrorKind::UnexpectedTag(0xA5)
        );

        for other in 0..at {
            let mut swapped = ELEMENTS;
            swapped.swap(at, other);
            assert!(Apdu::parse(&apdu_of(&swapped)).is_err(), "{swapped:?}");
        }
    }
}

#[test]
fn errors_name_the_element_and_the_byte() {
    let id = "calling AP invocation id";
    let invalid = ErrorKind::Invalid;
    for (elements, expected) in [
        (&[READ][..], (id, 2, ErrorKind::UnexpectedTag(0xBE))),
        (&[ID], ("user information", 7, ErrorKind::Missing)),
        (&[ID, READ, "00"], ("APDU", 18, ErrorKind::TrailingBytes(1))),
        (&["A8 80", READ], (id, 3, ErrorKind::LengthForm(0x80))),
        (
            &["A8 02 0200", READ],
            (id, 6, invalid("the integer is empty")),
        ),
        (
            &["A8 07 0205 0100000000", READ],
            (id, 6, invalid("the integer is wider than 32 bits")),
        ),
        (
            &["A2 04 8002 8005", ID, READ],
            ("called ApTitle", 6, ErrorKind::Oid(OidError::PaddedArc)),
        ),
        (
            &["A6 03 0D01 05", ID, READ],
            ("calling ApTitle", 4, ErrorKind::UnexpectedTag(0x0D)),
        ),
        (
            &[ID, "AC0A A208 A006 A104 8102 0102", READ],
            ("IV", 17, ErrorKind::Truncated),
        ),
        (
            &[ID, "BE05 2803 8101 8C"],
            ("EPSEM control", 13, invalid("security mode 3 is undefined")),
        ),
        (
            &[ID, "BE05 2803 8101 83"],
            (
                "EPSEM control",
                13,
                invalid("response control 3 is undefined"),
            ),
        ),
        (
            &[ID, "BE08 2806 8104 84 010203"],
            ("EPSEM", 17, ErrorKind::Truncated),
        ),
        (
            &["A3 03 020140", ID, READ],
            ("segment offset", 16, ErrorKind::UnexpectedTag(0x81)),
        ),
        (
            &["A3 03 020140", "A4 03 020101", ID],
            (
                "called AP invocation id",
                7,
                invalid("is not allowed in a segment"),
            ),
        ),
    ] {
        assert_eq!(
            fault(Apdu::parse(&apdu_of(elements))),
            expected,
            "{elements:?}"
        );
    }
}

#[test]
fn an_error_in_a_service_is_placed_within_the_apdu() {
    let wire = apdu_of(&[ID, "BE0C 280A 8108 80 0120 04 300001FF"]);
    let second = Apdu::parse(&wire)
        .unwrap()
        .epsem()
        .unwrap()
        .services()
        .nth(1);
    assert_eq!(
        fault(second.unwrap().unwrap().request()),
        ("full read", 20, ErrorKind::TrailingBytes(1))
    );
}

/// Wireshark once read past the end of an element that was longer than its buffer.
#[test]
fn every_length_field_too_long_too_short_or_cut_off_is_refused() {
    fn length_fields(wire: &[u8], mut at: usize, end: usize, found: &mut Vec<usize>) {
        while at < end {
            let next = at + 2 + usize::from(wire[at + 1]);
            found.push(at + 1);
            if wire[at] & 0x20 != 0 {
                length_fields(wire, at + 2, next, found);
            }
            at = next;
        }
    }
    fn is_valid(wire: &[u8]) -> bool {
        let Some(epsem) = Apdu::parse(wire).ok().and_then(|apdu| apdu.epsem()) else {
            return false;
        };
        epsem
            .services()
            .all(|service| service.and_then(|service| service.request()).is_ok())
    }

    let wire = apdu_of(&ELEMENTS);
    let service_length = wire.len() - 4;
    let mut fields = vec![service_length];
    length_fields(&wire, 0, wire.len(), &mut fields);
    assert_eq!(fields.len(), 24);
    assert!(is_valid(&wire));

    for at in fields {
        for wrong in (0..=u8::MAX).filter(|&wrong| wrong != wire[at]) {
            let mut altered = wire.clone();
            altered[at] = wrong;
            assert!(!is_valid(&altered), "length {wrong} at byte {at}");
        }
    }
    for len in 0..wire.len() {
        assert!(Apdu::parse(&wire[..len]).is_err());
        // Again with an outer length that agrees, so that the cut is met further in.
        if let [tag, _, content @ ..] = &wire[..len] {
            assert!(Apdu::parse(&[&[*tag, content.len() as u8], content].concat()).is_err());
        }
    }
}

#[test]
fn the_size_limit_is_exact() {
    let overhead = write_apdu(1, 60_000).len() - 60_000;
    assert!(Apdu::parse(&write_apdu(1, 65_536 - overhead)).is_ok());
    let larger = write_apdu(1, 65_537 - overhead);
    let kind = ErrorKind::TooLarge {
        len: 65_537,
        limit: 65_536,
    };
    assert_eq!(fault(Apdu::parse(&larger)), ("APDU", 1, kind));
    assert!(Apdu::parse_with_limit(&larger, 65_537).is_ok());
}

#[test]
fn encoded_len_is_exact_across_every_length_form() {
    for len in (0..300).chain(65_480..65_540) {
        let wire = write_apdu(1, len);
        let apdu = Apdu::parse_with_limit(&wire, usize::MAX).unwrap();
        assert_eq!(apdu.encoded_len(), wire.len());
    }
}

#[test]
fn a_reply_swaps_the_titles_and_echoes_the_id_as_it_came() {
    for (id, value) in [
        ("03 0201 C8", 200),
        ("04 0202 00C8", 200),
        ("07 0205 00FFFFFFFF", u32::MAX),
    ] {
        let wire = apdu_of(&[
            "A2 03 8001 09",
            "A6 03 0601 2B",
            "A8",
            id,
            ELEMENTS[7],
            READ,
        ]);
        let request = Apdu::parse(&wire).unwrap();
        assert_eq!(request.calling_invocation_id.value(), value);
        let reply = request.reply(1.into(), Epsem::answer(ResponseCode::UAT));
        let expected = [
            "A2 03 0601 2B",
            "A4",
            id,
            "A6 03 8001 09",
            ID,
            "BE07 2805 8103 80 010C",
        ];
        assert_eq!(reply.to_vec(), apdu_of(&expected));
    }
}

#[test]
fn nothing_in_a_service_list_goes_unreported() {
    for (epsem, expected) in [
        ("80 0120 0152", &[Ok(0x20), Ok(0x52)][..]),
        ("00 0120", &[Ok(0x20)]),
        ("80 0120 00", &[Ok(0x20)]),
        ("80 0120 00 0122", &[Ok(0x20), Err(ErrorKind::Padding(2))]),
        ("80 0120 00 00", &[Ok(0x20), Err(ErrorKind::Padding(1))]),
        (
            "80 0120 0230",
            &[
                Ok(0x20),
                Err(ErrorKind::Overrun {
                    declared: 2,
                    available: 1,
                }),
            ],
        ),
        ("80", &[Err(ErrorKind::Missing)]),
        ("80 00 0122", &[Err(ErrorKind::Missing)]),
        ("94 41424344 0120 01220122", &[Ok(0x20)]),
        ("88 0120 01020304", &[Err(ErrorKind::Encrypted)]),
    ] {
        let wire = bytes(epsem);
        let services = Epsem::parse(&wire).unwrap().services();
        let seen: Vec<_> = services
            .map(|item| item.map(|s| s.code()).map_err(|e| e.kind()))
            .collect();
        assert_eq!(seen, expected, "{epsem}");
    }
}

#[test]
fn the_control_byte_and_ed_class_round_trip() {
    let built = EpsemBuf::from_requests(&[Request::Identify])
        .unwrap()
        .with_ed_class(*b"OLD!")
        .with_ed_class(*b"ABCD")
        .with_response_control(ResponseControl::OnError)
        .with_recovery()
        .with_proxy();
    let wire = bytes("F1 41424344 0120");
    let epsem = Epsem::parse(&wire).unwrap();
    assert_eq!(epsem, built.as_epsem());
    assert_eq!((epsem.ed_class(), epsem.mac()), (Some(*b"ABCD"), None));
    let control = epsem.control();
    assert!(control.is_recovery() && control.is_proxied());
    assert_eq!(control.response_control(), ResponseControl::OnError);
    assert_eq!(control.security_mode(), SecurityMode::Cleartext);

    let encrypted = bytes("98 41424344 0120 01020304");
    let epsem = Epsem::parse(&encrypted).unwrap();
    assert_eq!((epsem.ed_class(), epsem.mac()), (None, Some([1, 2, 3, 4])));
}
