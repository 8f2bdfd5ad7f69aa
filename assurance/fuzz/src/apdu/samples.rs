//! Well-formed C12.22 messages, made by the encoder.

use c1222::service::{
    ConnectionType, ErrorDetail, Feature, Identification, Indices, NodeType, Password, Registered,
    Registration, TableData, UserName,
};
use c1222::{
    AeQualifier, ApTitle, Apdu, Authentication, EpsemBuf, Oid, Request, Response, ResponseCode,
    TableId,
};

pub const KEY: &[u8; 16] = b"a key to fuzz by";

pub fn title(text: &str) -> ApTitle {
    text.parse().unwrap()
}

pub fn exchanges() -> Vec<(Request<'static>, Response<'static>)> {
    let (node, table) = (Oid::relative(&[5, 9]).unwrap(), TableId(7));
    let (indices, data) = (Indices::new(&[1, 2]).unwrap(), || {
        TableData::new(&[1, 2, 3])
    });
    let features = vec![
        Feature::Mechanism(Oid::absolute(&[0x2B, 0]).unwrap()),
        Feature::Sessions {
            max: 2,
            sessionless: true,
        },
        Feature::DeviceClass(node),
        Feature::Identity(&[0, 0]),
    ];
    let identification = Identification {
        features,
        ..Identification::default()
    };
    let registration = Registration {
        node_type: NodeType::END_DEVICE,
        connection_type: ConnectionType::CONNECTION_MODE,
        device_class: *b"FUZZ",
        ap_title: Some(node),
        serial_number: Some(node),
        native_address: &[192, 0, 2, 7],
        period: 3600,
        domain_pattern: Some(b".5"),
    };
    let registered = Registered {
        ap_title: node,
        delay: 5,
        period: 60,
        info: ConnectionType::CONNECTIONLESS,
    };
    let (user, password) = (
        UserName::new(b"ops").unwrap(),
        Password::new(b"word").unwrap(),
    );
    let error = |code, detail| Response::Error { code, detail };
    let (offset, count, idle_timeout) = (4, 3, 60);
    vec![
        (Request::Identify, Response::Identify(identification)),
        (
            Request::Register(registration),
            Response::Register(registered),
        ),
        (
            Request::Resolve(node),
            Response::Resolve {
                native_address: &[192, 0, 2, 7],
            },
        ),
        (Request::Trace(node), Response::Trace(vec![node, node])),
        (
            Request::Trace(node),
            error(ResponseCode::NETR, ErrorDetail::Relays(vec![node])),
        ),
        (Request::FullRead { table }, Response::Read(data())),
        (
            Request::IndexRead {
                table,
                indices,
                count,
            },
            Response::Read(data()),
        ),
        (
            Request::OffsetRead {
                table,
                offset,
                count,
            },
            error(ResponseCode::RSTL, ErrorDetail::MaxSize(512)),
        ),
        (
            Request::FullWrite {
                table,
                data: data(),
            },
            Response::Done,
        ),
        (
            Request::IndexWrite {
                table,
                indices,
                data: data(),
            },
            Response::Done,
        ),
        (
            Request::OffsetWrite {
                table,
                offset,
                data: data(),
            },
            error(
                ResponseCode::SGERR,
                ErrorDetail::Segment { offset, total: 9 },
            ),
        ),
        (
            Request::Logon {
                user_id: 2,
                user,
                idle_timeout,
            },
            Response::Logon { idle_timeout },
        ),
        (
            Request::Security {
                password,
                user_id: Some(2),
            },
            Response::Done,
        ),
        (
            Request::Wait { seconds: 5 },
            Response::error(ResponseCode::ERR),
        ),
    ]
}

pub fn request_apdu(id: u32, request: Request<'_>) -> Vec<u8> {
    let epsem = EpsemBuf::from_requests(&[request]).unwrap();
    Apdu::request(&title(".5.9"), &title(".5.1"), id.into(), epsem.as_epsem()).to_vec()
}

/// One for each request, and one with every element for each kind of authentication.
pub fn apdus() -> Vec<Vec<u8>> {
    let mut apdus: Vec<_> = exchanges()
        .into_iter()
        .map(|(request, _)| request_apdu(1, request))
        .collect();
    let (plain, oid) = (apdus[0].clone(), title("2.16.124.113620.1.22"));
    for authentication in [
        Authentication::C1222 {
            key_id: Some(1),
            iv: Some(7),
        },
        Authentication::C1221Request(&[1, 2, 3]),
        Authentication::Octets(&[9]),
    ] {
        let mut apdu = Apdu::parse(&plain).unwrap();
        (apdu.context, apdu.mechanism) = (Some(oid.as_oid()), Some(oid.as_oid()));
        apdu.called_invocation_id = Some(200.into());
        apdu.calling_ae_qualifier = Some(AeQualifier::new(6));
        apdu.authentication = Some(authentication);
        apdus.push(apdu.to_vec());
    }
    let segments = c1222::segment::split(&apdus[1], 48).unwrap();
    let segments: Vec<_> = segments.map(Vec::from).collect();
    [apdus, segments].concat()
}
