//! The C12.22 codec: APDUs, EPSEMs, services, EAX', identifiers and C12.19 tables.

pub(crate) mod samples;
mod tables;

use c1222::security::{Key, SecurityContext, Session};
use c1222::service::{TableData, pair};
use c1222::{
    ApTitle, Apdu, BaseOid, Epsem, NativeAddress, Oid, ParseError, Payload, Request, Response,
    SecurityMode, TableId,
};

use crate::Case;
use crate::script::{FLIP, KEEP, Script, field};

pub const CASES: &[Case] = &[
    Case::new(apdu, apdu_seeds),
    Case::new(exchange, exchange_seeds),
    Case::new(sealed, sealed_seeds),
    Case::new(identifiers, identifier_seeds),
    Case::new(tables::check, tables::seeds),
];

/// An error must point into the input.
fn accepted<T>(input: &[u8], result: Result<T, ParseError>) -> Option<T> {
    result
        .inspect_err(|error| assert!(error.offset() <= input.len(), "{error}"))
        .ok()
}

fn apdu(input: &[u8]) {
    let Some(apdu) = accepted(input, Apdu::parse(input)) else {
        return;
    };
    let encoded = apdu.to_vec();
    assert_eq!(Apdu::parse(&encoded), Ok(apdu));
    assert_eq!(apdu.encoded_len(), encoded.len());
    assert!(Apdu::parse_with_limit(input, input.len() - 1).is_err());
    for service in apdu.epsem().iter().flat_map(Epsem::services) {
        let request = accepted(input, service.and_then(|service| service.request()));
        request.inspect(request_round_trip);
    }
}

/// With writes around the sizes at which a length takes another byte.
fn apdu_seeds() -> Vec<Vec<u8>> {
    let write = |len| {
        let (table, data) = (TableId(7), TableData::new(vec![0; len]));
        samples::request_apdu(1, Request::FullWrite { table, data })
    };
    let writes = (80..130).chain(210..260).map(write);
    samples::apdus().into_iter().chain(writes).collect()
}

fn request_round_trip(request: &Request<'_>) {
    let mut encoded = Vec::new();
    request.encode(&mut encoded).unwrap();
    assert_eq!(Request::parse(&encoded).as_ref(), Ok(request));
}

/// Up to three requests, and then their answer: a response can be read only beside its request.
fn exchange(input: &[u8]) {
    let mut script = Script(input);
    let requests: Vec<_> = (0..script.below(4))
        .map(|_| script.bytes())
        .filter_map(|service| accepted(service, Request::parse(service)))
        .inspect(request_round_trip)
        .collect();
    let answer = script.rest();

    let round_trip = |request, response: &Response<'_>| {
        let mut encoded = Vec::new();
        response.encode(&mut encoded).unwrap();
        assert_eq!(Response::parse(&encoded, request).as_ref(), Ok(response));
    };
    for request in &requests {
        accepted(answer, Response::parse(answer, request)).inspect(|it| round_trip(request, it));
    }
    let paired = Epsem::parse(answer).and_then(|epsem| pair(&requests, epsem));
    if let Some(responses) = accepted(answer, paired) {
        assert_eq!(responses.len(), requests.len());
        for (request, response) in requests.iter().zip(&responses) {
            round_trip(request, response);
        }
    }
}

fn exchange_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (request, response) in samples::exchanges() {
        let (mut asked, mut answered) = (Vec::new(), Vec::new());
        request.encode(&mut asked).unwrap();
        response.encode(&mut answered).unwrap();
        let (asked, listed) = (field(&asked), field(&answered));
        seeds.push([&[1], &asked[..], &answered].concat());
        seeds.push([&[2], &asked[..], &asked, &[0x80], &listed, &listed].concat());
    }
    seeds
}

/// Seals any APDU, so that the plaintext behind the MAC is fuzzed too, and then alters it.
fn sealed(input: &[u8]) {
    let mut script = Script(input);
    let context = SecurityContext::new(1, Key::new(samples::KEY));
    let mode = script.pick(&[SecurityMode::Authenticated, SecurityMode::Encrypted]);
    let (in_session, plain) = (script.flag(), script.bytes());
    let opens = |bytes| match in_session {
        true => context.open_in_session(bytes, &mut Session::new(2, 1)),
        false => context.open(bytes),
    };
    drop(opens(plain));

    let Ok(apdu) = Apdu::parse(plain) else { return };
    let sealed = match in_session {
        true => context.seal_in_session(&apdu, mode, &Session::new(1, 2)),
        false => context.seal(&apdu, mode, 7),
    };
    let Ok(sealed) = sealed else { return };
    let services = |apdu: Apdu<'_>| match apdu.payload {
        Payload::Epsem(epsem) => (epsem.services().map_while(Result::ok))
            .map(|service| service.as_bytes().to_vec())
            .collect::<Vec<_>>(),
        Payload::Segment(_) => panic!("a segment was sealed"),
    };
    assert_eq!(services(opens(&sealed).unwrap().apdu()), services(apdu));

    // The MAC has 32 bits, so one forgery in 2³² passes by chance.
    let altered = script.altered(&sealed);
    if let Ok(opened) = opens(&altered) {
        assert_eq!(services(opened.apdu()), services(apdu), "a forgery opened");
    }
}

fn sealed_seeds() -> Vec<Vec<u8>> {
    (0..)
        .zip(samples::apdus())
        .map(|(n, apdu)| {
            [
                &[n, n / 2],
                &field(&apdu)[..],
                [KEEP, FLIP][usize::from(n) / 4 % 2],
            ]
            .concat()
        })
        .collect()
}

fn identifiers(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(table) = text.parse::<TableId>() {
        assert_eq!(table.to_string().parse(), Ok(table));
    }
    if let Ok(title) = text.parse::<ApTitle>() {
        assert_eq!(title.to_string().parse().as_ref(), Ok(&title));
        let absolute = title.to_absolute(&BaseOid::default());
        assert!(!absolute.is_ok_and(|title| title.is_relative()));
    }
    for oid in [Oid::absolute(input), Oid::relative(input)]
        .into_iter()
        .flatten()
    {
        assert_eq!(oid.to_string().parse(), Ok(ApTitle::from(oid)));
    }
    if let Some(address) = accepted(input, NativeAddress::parse(input)) {
        assert_eq!(NativeAddress::parse(&address.to_vec()), Ok(address));
    }
}

fn identifier_seeds() -> Vec<Vec<u8>> {
    let address = NativeAddress::from(std::net::SocketAddr::from(([192, 0, 2, 7], 1153)));
    let texts = [".123.8437", "2.16.124.113620.1.22.0", "MT12", "ST23"];
    texts
        .map(Vec::from)
        .into_iter()
        .chain([address.to_vec()])
        .collect()
}
