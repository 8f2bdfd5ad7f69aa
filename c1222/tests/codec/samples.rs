//! One of each request and response, with its encoding.

use c1222::service::{
    ConnectionType, ErrorDetail, Feature, Identification, Indices, NodeType, Password, Registered,
    Registration, TableData, UserName,
};
use c1222::{Oid, Request, Response, ResponseCode, TableId};

pub fn node() -> Oid<'static> {
    Oid::relative(&[5, 9]).unwrap()
}

pub fn security(user_id: Option<u16>) -> Request<'static> {
    let password = Password::new(b"hunter2").unwrap();
    Request::Security { password, user_id }
}

pub fn data() -> TableData<'static> {
    TableData::new(&[1, 2])
}

pub fn requests() -> Vec<(&'static str, Request<'static>)> {
    let table = TableId(0x0801);
    let indices = Indices::new(&[1, 2]).unwrap();
    let registration = Registration {
        node_type: NodeType::END_DEVICE,
        connection_type: ConnectionType::CONNECTION_MODE | ConnectionType::ACCEPTS_CONNECTIONS,
        device_class: *b"ABCD",
        ap_title: None,
        serial_number: Some(node()),
        native_address: &[192, 0, 2, 7],
        period: 3600,
        domain_pattern: None,
    };
    let with_pattern = Registration {
        ap_title: Some(node()),
        domain_pattern: Some(b".5"),
        ..registration
    };
    let user = UserName::new(b"AB").unwrap();
    vec![
        ("20", Request::Identify),
        ("21", Request::Terminate),
        ("22", Request::Disconnect),
        ("24 80020509", Request::Deregister(node())),
        ("25 80020509", Request::Resolve(node())),
        ("26 06012B", Request::Trace(Oid::absolute(&[0x2B]).unwrap())),
        (
            "27 20 C0 41424344 0D00 80020509 04C0000207 000E10",
            Request::Register(registration),
        ),
        (
            "27 A0 C0 41424344 80020509 80020509 04C0000207 000E10 022E35",
            Request::Register(with_pattern),
        ),
        ("30 0801", Request::FullRead { table }),
        (
            "32 0801 0001 0002 0003",
            Request::IndexRead {
                table,
                indices,
                count: 3,
            },
        ),
        ("3E", Request::DefaultRead),
        (
            "3F 0801 010203 0004",
            Request::OffsetRead {
                table,
                offset: 0x01_0203,
                count: 4,
            },
        ),
        (
            "40 0801 0002 0102 FD",
            Request::FullWrite {
                table,
                data: data(),
            },
        ),
        (
            "42 0801 0001 0002 0002 0102 FD",
            Request::IndexWrite {
                table,
                indices,
                data: data(),
            },
        ),
        (
            "42 0801 0001 0002 0001 0102 FD",
            Request::IndexWrite {
                table,
                indices,
                data: TableData::elements(1, &[1, 2]).unwrap(),
            },
        ),
        (
            "4F 0801 FFFFFF 0002 0102 FD",
            Request::OffsetWrite {
                table,
                offset: 0xFF_FFFF,
                data: data(),
            },
        ),
        (
            "50 0002 41422020202020202020 003C",
            Request::Logon {
                user_id: 2,
                user,
                idle_timeout: 60,
            },
        ),
        (
            "51 68756E74657232 20202020202020202020202020",
            security(None),
        ),
        (
            "51 68756E74657232 20202020202020202020202020 0002",
            security(Some(2)),
        ),
        ("52", Request::Logoff),
        ("70 1E", Request::Wait { seconds: 30 }),
        (
            "4E 0102",
            Request::Unknown {
                code: 0x4E,
                parameters: &[1, 2],
            },
        ),
    ]
}

/// Each response comes with the request that it answers.
pub fn responses() -> Vec<(Request<'static>, &'static str, Response<'static>)> {
    let features = vec![
        Feature::Mechanism(Oid::absolute(&[0x2B, 0]).unwrap()),
        Feature::Sessions {
            max: 2,
            sessionless: true,
        },
        Feature::DeviceClass(node()),
        Feature::Identity(&[0, 0]),
        Feature::Unknown {
            code: 9,
            rest: &[0, 1],
        },
    ];
    let identification = Identification {
        features,
        ..Identification::default()
    };
    let registered = Registered {
        ap_title: node(),
        delay: 5,
        period: 3600,
        info: ConnectionType::CONNECTIONLESS,
    };
    let error = |code, detail| Response::Error { code, detail };
    [
        (
            0x20,
            "00 030100 0406022B00 0582 0680020509 07020000 090001 00",
            Response::Identify(identification),
        ),
        (
            0x25,
            "00 04C0000207",
            Response::Resolve {
                native_address: &[192, 0, 2, 7],
            },
        ),
        (
            0x26,
            "00 80020509 80020509",
            Response::Trace(vec![node(), node()]),
        ),
        (
            0x27,
            "00 80020509 0005 000E10 10",
            Response::Register(registered),
        ),
        (0x30, "00 0002 0102 FD", Response::Read(data())),
        (
            0x32,
            "00 0001 0102 FD",
            Response::Read(TableData::elements(1, &[1, 2]).unwrap()),
        ),
        (0x3E, "00 0000 00", Response::Read(TableData::new(&[]))),
        (0x40, "00", Response::Done),
        (0x50, "00 003C", Response::Logon { idle_timeout: 60 }),
        (0x4E, "00 AA", Response::Unknown(&[0xAA])),
        (
            0x26,
            "0F 8003050901",
            error(ResponseCode::RQTL, ErrorDetail::Other(&[0x80, 3, 5, 9, 1])),
        ),
        (0x30, "05", Response::error(ResponseCode::IAR)),
        (
            0x30,
            "10 00000200",
            error(ResponseCode::RSTL, ErrorDetail::MaxSize(512)),
        ),
        (
            0x40,
            "12 000001 000200",
            error(
                ResponseCode::SGERR,
                ErrorDetail::Segment {
                    offset: 1,
                    total: 512,
                },
            ),
        ),
        (
            0x26,
            "0E 80020509",
            error(ResponseCode::NETR, ErrorDetail::Relays(vec![node()])),
        ),
        (
            0x30,
            "01 AA",
            error(ResponseCode::ERR, ErrorDetail::Other(&[0xAA])),
        ),
    ]
    .into_iter()
    .map(|(code, hex, response)| {
        let (_, request) = requests()
            .into_iter()
            .find(|(_, request)| request.code() == code)
            .unwrap();
        (request, hex, response)
    })
    .collect()
}
