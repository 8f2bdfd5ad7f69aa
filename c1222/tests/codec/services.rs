//! Requests, responses and their pairing.

use c1222::service::{ErrorDetail, Indices, Password, TableData, UserName, pair};
use c1222::{
    Apdu, EncodeError, Epsem, EpsemBuf, ErrorKind, NativeAddress, Request, Response, ResponseCode,
    TableId, Transport,
};

use crate::samples::{data, node, requests, responses, security};
use crate::support::{bytes, fault, request_apdu};

const READ: Request<'_> = Request::FullRead { table: TableId(1) };

#[test]
fn every_request_round_trips() {
    for (hex, request) in requests() {
        let (wire, mut out) = (bytes(hex), Vec::new());
        request.encode(&mut out).unwrap();
        assert_eq!(out, wire, "{request:?}");
        assert_eq!(Request::parse(&wire), Ok(request));
    }
}

#[test]
fn every_response_round_trips() {
    for (request, hex, response) in responses() {
        let (wire, mut out) = (bytes(hex), Vec::new());
        response.encode(&mut out).unwrap();
        assert_eq!(out, wire, "{response:?}");
        assert_eq!(Response::parse(&wire, &request), Ok(response));
    }
}

#[test]
fn a_request_with_a_byte_too_many_or_too_few_is_refused() {
    for (hex, _) in requests()
        .iter()
        .filter(|(_, request)| request.name() != "unknown")
    {
        let wire = bytes(hex);
        assert!(
            Request::parse(&[&wire[..], &[1]].concat()).is_err(),
            "{hex}"
        );
        assert!(Request::parse(&wire[..wire.len() - 1]).is_err(), "{hex}");
    }
}

#[test]
fn each_first_byte_is_a_response_a_request_or_neither() {
    for code in 0..=u8::MAX {
        let wire = [code];
        assert_eq!(
            Response::parse(&wire, &Request::Logoff).is_ok(),
            code < 0x20
        );
        let refused_code = Request::parse(&wire).is_err_and(|error| error.offset() == 0);
        assert_eq!(refused_code, !(0x20..0x80).contains(&code));
    }
    let names: Vec<_> = (0..=0x13)
        .map(|code| ResponseCode::new(code).unwrap().to_string())
        .collect();
    assert_eq!(
        names.join(" "),
        "ok err sns isc onp iar bsy dnr dlk rno isss sme uat nett netr rqtl rstl sgnp sgerr 0x13"
    );
    assert_eq!(ResponseCode::UAT.meaning(), "the called ApTitle is unknown");
}

/// termineter once took offset 0 for "no offset".
#[test]
fn offset_zero_is_still_an_offset() {
    let table = TableId(1);
    for (hex, request) in [
        (
            "3F 0001 000000 0002",
            Request::OffsetRead {
                table,
                offset: 0,
                count: 2,
            },
        ),
        (
            "4F 0001 000000 0002 0102 FD",
            Request::OffsetWrite {
                table,
                offset: 0,
                data: data(),
            },
        ),
    ] {
        let (wire, mut out) = (bytes(hex), Vec::new());
        request.encode(&mut out).unwrap();
        assert_eq!(out, wire);
        assert_eq!(Request::parse(&wire), Ok(request));
    }
}

/// The Zeek parser once missed the end of this list.
#[test]
fn the_feature_list_ends_at_its_mark_or_with_the_service() {
    let feature_count = |hex| match Response::parse(&bytes(hex), &Request::Identify) {
        Ok(Response::Identify(identification)) => Ok(identification.features.len()),
        other => Err(fault(other).2),
    };
    assert_eq!(feature_count("00 030100 00"), Ok(0));
    assert_eq!(feature_count("00 030100"), Ok(0));
    assert_eq!(feature_count("00 030100 0500 070100 00"), Ok(2));
    assert_eq!(feature_count("00 030100 0500 070100"), Ok(2));
    assert_eq!(
        feature_count("00 030100 00 0501"),
        Err(ErrorKind::TrailingBytes(2))
    );
    assert_eq!(feature_count("00 030100 05"), Err(ErrorKind::Truncated));
}

/// The Zeek parser once stopped after the first block.
#[test]
fn a_count_of_ffff_is_followed_by_another_block() {
    let full_block = [&[0x00, 0xFF, 0xFF][..], &[1; 0xFFFF], &[0x01]].concat();
    assert_eq!(
        fault(Response::parse(&full_block, &READ)).2,
        ErrorKind::Truncated
    );
    for (last_block, len) in [("0000 00", 0xFFFF), ("0002 0101 FE", 0xFFFF + 2)] {
        let wire = [full_block.clone(), bytes(last_block)].concat();
        let (response, mut out) = (Response::Read(TableData::new(vec![1; len])), Vec::new());
        response.encode(&mut out).unwrap();
        assert_eq!(out, wire);
        assert_eq!(Response::parse(&wire, &READ), Ok(response));
    }
}

#[test]
fn a_wrong_checksum_is_refused() {
    let kind = ErrorKind::Checksum {
        found: 0,
        computed: 0xFD,
    };
    assert_eq!(
        fault(Response::parse(&bytes("00 0002 0102 00"), &READ)),
        ("table data", 5, kind)
    );
    assert_eq!(
        fault(Request::parse(&bytes("41 0001 0000 0001 0102 00"))),
        ("table data", 9, kind)
    );
}

#[test]
fn other_implementations_spellings_are_understood() {
    assert_eq!(
        Request::parse(&bytes("25 0D020509")),
        Ok(Request::Resolve(node()))
    );
    for (hex, code, detail) in [
        ("0F 0200", ResponseCode::RQTL, ErrorDetail::MaxSize(512)),
        (
            "12 01 02",
            ResponseCode::SGERR,
            ErrorDetail::Segment {
                offset: 1,
                total: 2,
            },
        ),
    ] {
        assert_eq!(
            Response::parse(&bytes(hex), &READ),
            Ok(Response::Error { code, detail })
        );
    }
}

#[test]
fn values_without_an_encoding_are_refused_and_leave_nothing_behind() {
    let table = TableId(1);
    let mut epsem = EpsemBuf::new();
    let far = Request::OffsetRead {
        table,
        offset: 1 << 24,
        count: 1,
    };
    assert_eq!(
        epsem.push_request(&far).unwrap_err().to_string(),
        "a table offset must be between 0 and 16777215"
    );
    for code in [0x00, 0x40, 0x80] {
        let disguised = Request::Unknown {
            code,
            parameters: &[],
        };
        assert_eq!(
            epsem.push_request(&disguised),
            Err(EncodeError::WrongCode(code))
        );
    }
    let data = TableData::elements(1, &[1, 2]).unwrap();
    assert_eq!(
        epsem.push_request(&Request::FullWrite { table, data }),
        Err(EncodeError::ElementCount)
    );
    assert_eq!(
        epsem.push_response(&Response::error(ResponseCode::OK)),
        Err(EncodeError::WrongCode(0))
    );
    assert_eq!(epsem, EpsemBuf::new());
    assert!(Indices::new(&[]).is_err() && Indices::new(&[0; 10]).is_err());
    assert!(Password::new(&[0; 21]).is_err() && UserName::new(&[0; 11]).is_err());
}

#[test]
fn answers_are_paired_with_their_requests() {
    let requests = [security(Some(1)), READ];
    let (read, denied) = (Response::Read(data()), Response::error(ResponseCode::ISC));
    for (hex, expected) in [
        ("80 0100 06 0000020102FD", [Response::Done, read.clone()]),
        ("80 06 0000020102FD", [Response::Done, read.clone()]),
        ("80 06 0000020102FD 00 0000", [Response::Done, read]),
        ("80 0100 0103", [Response::Done, denied.clone()]),
        ("80 0103", [denied.clone(), denied]),
    ] {
        let wire = bytes(hex);
        assert_eq!(
            pair(&requests, Epsem::parse(&wire).unwrap()).unwrap(),
            expected,
            "{hex}"
        );
    }
    for (requests, hex, answers) in [
        (&requests, "80 0100", 1),
        (&requests, "80 0100 0100 0100", 3),
        (&[READ, READ], "80 06 0000020102FD", 1),
    ] {
        let (_, _, kind) = fault(pair(requests, Epsem::parse(&bytes(hex)).unwrap()));
        assert_eq!(
            kind,
            ErrorKind::AnswerCount {
                requests: 2,
                answers
            }
        );
    }
}

#[test]
fn debug_output_never_shows_a_password() {
    let wire = request_apdu(1, &[security(None)]);
    let apdu = Apdu::parse(&wire).unwrap();
    let services = apdu.epsem().unwrap().services();
    let shown = format!("{apdu:?} {services:?} {:?}", security(None));
    assert!(shown.contains("Password(..)"));
    assert!(
        !shown.contains("hunter2") && !shown.contains("104, 117"),
        "{shown}"
    );
}

#[test]
fn table_ids_read_and_print_as_engineers_write_them() {
    for (text, id) in [
        ("ST0", 0),
        ("ST2047", 2047),
        ("MT0", 2048),
        ("MT2047", 4095),
        ("4097", 4097),
    ] {
        assert_eq!(text.parse(), Ok(TableId(id)));
        assert_eq!(TableId(id).to_string(), text);
    }
    assert_eq!("mt5".parse(), Ok(TableId(2053)));
    for text in ["", "ST", "ST2048", "ST+1", "65536", "€1"] {
        assert!(text.parse::<TableId>().is_err(), "{text}");
    }
}

#[test]
fn native_addresses_round_trip_with_and_without_padding() {
    for (hex, socket, transport) in [
        ("C0000200", "192.0.2.0:1153", None),
        ("C0000207 1F00", "192.0.2.7:7936", None),
        ("C0000207 0481 06", "192.0.2.7:1153", Some(Transport::Tcp)),
        (
            "20010DB8000000000000000000000100",
            "[2001:db8::100]:1153",
            None,
        ),
        (
            "20010DB8000000000000000000000001 0050",
            "[2001:db8::1]:80",
            None,
        ),
        (
            "20010DB8000000000000000000000001 0050 11",
            "[2001:db8::1]:80",
            Some(Transport::Udp),
        ),
    ] {
        let mut wire = bytes(hex);
        let address = NativeAddress::parse(&wire).unwrap();
        assert_eq!(
            (address.socket_addr(), address.transport()),
            (socket.parse().unwrap(), transport)
        );
        assert_eq!(address.to_vec(), wire);
        wire.resize(20, 0);
        assert_eq!(NativeAddress::parse(&wire), Ok(address));
    }
    for wire in [&[][..], &[1; 3], &[1; 5], &[1; 7], &[1; 12], &[1; 20]] {
        assert_eq!(fault(NativeAddress::parse(wire)).0, "native address");
    }
}
