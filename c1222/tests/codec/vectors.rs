//! Public vectors: captures, the standard's worked examples and the EAX' paper.

use amphikey_testkit::{json_bytes, vector_json};
use c1222::security::{IvRule, Key, SecurityContext, SecurityError, Session};
use c1222::service::pair;
use c1222::tables::{
    ByteOrder, CurrentRegisters, Format, GeneralConfig, ManufacturerId, Number, NumberFormat,
    RegisterLayout, TimeFormat,
};
use c1222::{Apdu, Authentication, Epsem, EpsemBuf, ErrorKind, Request, Response, SecurityMode};
use serde_json::{Value, json};

use crate::support::fault;

fn list<'a>(file: &'a Value, name: &str, expected_len: usize) -> &'a [Value] {
    let list = file[name].as_array().unwrap();
    assert_eq!(list.len(), expected_len);
    list
}

fn key(hex: &Value) -> Key {
    Key::new(&json_bytes(hex).try_into().unwrap())
}

fn context(file: &Value, key_id: &Value, hex: &Value) -> SecurityContext {
    let base = file["base_oid"].as_str().unwrap().parse().unwrap();
    SecurityContext::new(key_id.as_u64().unwrap() as u8, key(hex)).with_base(base)
}

fn key_id_and_iv(apdu: &Apdu<'_>) -> (Option<u8>, Option<u32>) {
    match apdu.authentication {
        Some(Authentication::C1222 { key_id, iv }) => (key_id, iv),
        _ => (None, None),
    }
}

/// Parses an APDU, and checks that it encodes to the same bytes.
fn round_trip(wire: &[u8]) -> Apdu<'_> {
    let apdu = Apdu::parse(wire).unwrap();
    assert_eq!((&apdu.to_vec()[..], apdu.encoded_len()), (wire, wire.len()));
    apdu
}

/// The cleartext EPSEM from its control byte on, to be parsed again later.
fn owned(epsem: Epsem<'_>) -> Vec<u8> {
    [&[epsem.control().bits()], epsem.body()].concat()
}

/// Decodes the requests of an EPSEM, and checks that they encode to the same bytes.
fn requests(epsem: &[u8]) -> Vec<Request<'_>> {
    let epsem = Epsem::parse(epsem).unwrap();
    let requests: Vec<_> = epsem
        .services()
        .map(|service| service.unwrap().request().unwrap())
        .collect();
    let mut rebuilt = EpsemBuf::from_requests(&requests).unwrap();
    if let Some(ed_class) = epsem.ed_class() {
        rebuilt = rebuilt.with_ed_class(ed_class);
    }
    assert_eq!(rebuilt.as_epsem().body(), epsem.body());
    requests
}

/// Decodes the answers to `requests`, and checks that those sent encode to the same bytes.
fn check_answers(requests: &[Request<'_>], reply: Epsem<'_>) {
    let answers = pair(requests, reply).unwrap();
    let (left_out, sent) = answers.split_at(answers.len() - reply.services().count());
    assert!(left_out.iter().all(|answer| *answer == Response::Done));
    let mut rebuilt = EpsemBuf::new();
    sent.iter()
        .try_for_each(|answer| rebuilt.push_response(answer))
        .unwrap();
    assert_eq!(rebuilt.as_epsem().body(), reply.body());
}

/// The fields of a request, under the names that tshark gives them.
fn tshark_fields(request: &Request<'_>) -> Value {
    match request {
        Request::FullRead { table } => json!({ "c1222.read.table": table.0 }),
        Request::OffsetRead {
            table,
            offset,
            count,
        } => json!({
            "c1222.read.table": table.0,
            "c1222.read.offset": offset,
            "c1222.read.count": count,
        }),
        Request::Logon { user_id, user, .. } => json!({
            "c1222.logon.id": user_id,
            "c1222.logon.user": hex::encode(user.as_bytes()),
        }),
        Request::Security { password, user_id } => {
            let mut fields = json!({ "c1222.security.password": hex::encode(password.as_bytes()) });
            if let Some(user_id) = user_id {
                fields["c1222.logon.id"] = json!(user_id);
            }
            fields
        }
        Request::Wait { seconds } => json!({ "c1222.wait.seconds": seconds }),
        _ => Value::Null,
    }
}

#[test]
fn captured_apdus_decode_as_in_tshark_and_encode_again() {
    let Some(file) = vector_json("c1222/apdus.json") else {
        return;
    };
    let mut last_request = Vec::new();
    for case in list(&file, "apdus", 24) {
        let (wire, mut expected) = (json_bytes(&case["hex"]), case["expected"].clone());
        let apdu = round_trip(&wire);
        let (epsem, (key_id, iv)) = (apdu.epsem().unwrap(), key_id_and_iv(&apdu));
        let control = epsem.control();

        let opened = iv.map(|iv| {
            let context = context(&file, &expected["key_id"], &case["key"]);
            let opened = context.open(&wire).unwrap();
            assert_eq!(opened.epsem().body(), json_bytes(&case["plaintext"]));
            assert_eq!(
                context
                    .seal(&opened.apdu(), control.security_mode(), iv)
                    .unwrap(),
                wire
            );
            opened
        });
        let plain = opened.as_ref().map_or(epsem, |opened| opened.epsem());

        let services = expected
            .as_object_mut()
            .unwrap()
            .remove("services")
            .unwrap();
        let decoded = json!({
            "called_ap_title": apdu.called_ap_title.map(|title| title.to_string()),
            "called_ap_invocation_id": apdu.called_invocation_id.map(|id| id.value()),
            "calling_ap_title": apdu.calling_ap_title.map(|title| title.to_string()),
            "calling_ae_qualifier": apdu.calling_ae_qualifier.map(|bits| bits.value()),
            "calling_ap_invocation_id": apdu.calling_invocation_id.value(),
            "key_id": key_id,
            "iv": iv.map(|iv| format!("{iv:08x}")),
            "epsem_control": control.bits(),
            "recovery": control.is_recovery(),
            "proxy": control.is_proxied(),
            "security_mode": control.security_mode() as u8,
            "response_control": control.response_control() as u8,
            "ed_class": plain.ed_class().map(hex::encode),
            "mac": epsem.mac().map(hex::encode),
            "mac_good": opened.is_some().then_some(true),
        });
        assert_eq!(decoded, expected);

        let services = services.as_array().unwrap();
        assert_eq!(plain.services().count(), services.len());
        for (service, expected) in plain.services().map(Result::unwrap).zip(services) {
            assert_eq!(service.code(), expected["code"]);
            assert_eq!(service.as_bytes(), json_bytes(&expected["hex"]));
            let fields = service
                .request()
                .map_or(Value::Null, |request| tshark_fields(&request));
            assert_eq!(fields, expected["fields"]);
        }

        if case["direction"] == "request" {
            last_request = owned(plain);
        } else if case["capture"] == "c1222_rw_service_tcp.pcap" {
            // The script that made this capture wrote a wrong checksum.
            let kind = ErrorKind::Checksum {
                found: 0,
                computed: 0xA6,
            };
            assert_eq!(
                fault(pair(&requests(&last_request), plain)),
                ("table data", wire.len() - 1, kind)
            );
        } else {
            check_answers(&requests(&last_request), plain);
        }
    }
}

/// Opens each APDU as its receiver and seals it again as its sender, keeping a [`Session`] for each
/// side. Returns how many had no IV of their own, and how many faulty forms were refused.
fn replay(file: &Value, cases: &[Value], rule: IvRule) -> (usize, usize) {
    let context = context(file, &file["key_id"], &file["key"]);
    let (mut logon_ivs, mut sessions) = ([0; 2], [Session::new(0, 0), Session::new(0, 0)]);
    let (mut last_request, mut in_session, mut refused) = (Vec::new(), 0, 0);
    for case in cases {
        let wire = json_bytes(&case["hex"]);
        let apdu = round_trip(&wire);
        let mode = apdu.epsem().unwrap().control().security_mode();
        let sender = usize::from(apdu.called_invocation_id.is_some());

        let mut plain = owned(apdu.epsem().unwrap());
        if mode != SecurityMode::Cleartext {
            let receiver = &mut sessions[1 - sender];
            if let Some(faulty) = case.get("hex_as_first_printed").map(json_bytes) {
                let outcome = context.open_in_session(&faulty, receiver);
                assert_eq!(outcome.unwrap_err(), SecurityError::BadMac);
                refused += 1;
            }
            let opened = context.open_in_session(&wire, receiver).unwrap();
            assert_eq!(format!("{:08x}", opened.iv()), case["iv"]);
            plain = owned(opened.epsem());

            let sealed = if let (_, Some(iv)) = key_id_and_iv(&apdu) {
                logon_ivs[sender] = iv;
                sessions = [0, 1].map(|side| Session::new(logon_ivs[side], logon_ivs[1 - side]));
                context.seal(&opened.apdu(), mode, iv)
            } else {
                in_session += 1;
                assert_eq!(receiver.rule(), Some(rule));
                let session = sessions[sender].clone().with_rule(rule);
                context.seal_in_session(&opened.apdu(), mode, &session)
            };
            assert_eq!(sealed.unwrap(), wire);
        }
        assert_eq!(plain[1..], json_bytes(&case["plaintext"]));

        if sender == 0 {
            assert!(!requests(&plain).is_empty());
            last_request = plain;
        } else if case["message"] != "Security response" {
            // The request for that one is missing from the examples.
            check_answers(&requests(&last_request), Epsem::parse(&plain).unwrap());
        }
    }
    (in_session, refused)
}

#[test]
fn the_standards_examples_open_and_their_faulty_first_printing_does_not() {
    if let Some(file) = vector_json("c1222/annex_examples.json") {
        assert_eq!(
            replay(&file, list(&file, "apdus", 28), IvRule::Receiver),
            (9, 19)
        );
    }
}

#[test]
fn sessions_of_the_metering_sdk_open_under_the_other_iv_rule() {
    if let Some(file) = vector_json("c1222/session_sender_iv.json") {
        assert_eq!(
            replay(&file, list(&file, "apdus", 8), IvRule::Sender),
            (4, 0)
        );
    }
}

#[test]
fn the_bare_cipher_matches_the_paper() {
    let Some(file) = vector_json("c1222/eax_prime.json") else {
        return;
    };
    for case in list(&file, "vectors", 5) {
        let (key, cleartext) = (key(&case["key"]), json_bytes(&case["cleartext"]));
        let mut buffer = json_bytes(&case["plaintext"]);
        let mac = key.encrypt(&cleartext, &mut buffer).unwrap();
        assert_eq!(hex::encode(mac), case["mac"]);
        assert_eq!(hex::encode(&buffer), case["ciphertext"]);
        key.decrypt(&cleartext, &mut buffer, mac).unwrap();
        assert_eq!(hex::encode(&buffer), case["plaintext"]);
    }
}

#[test]
fn tables_of_real_meters_decode() {
    let Some(file) = vector_json("c1222/c1219_tables.json") else {
        return;
    };
    let [st0, st21, st23, st1s @ ..] = list(&file, "tables", 5) else {
        unreachable!()
    };

    let config = GeneralConfig::parse(&json_bytes(&st0["hex"])).unwrap();
    let format = config.format;
    let sets = [
        &config.standard_tables,
        &config.manufacturer_tables,
        &config.standard_procedures,
        &config.manufacturer_procedures,
    ];
    let number_code = |kind| (kind == Some(NumberFormat::Integer(4))).then_some(8);
    let decoded = json!({
        "big_endian": format.byte_order() == ByteOrder::Big,
        "time_format": (format.time_format() == Some(TimeFormat::Binary)).then_some(2),
        "ni1": number_code(format.ni1()),
        "ni2": number_code(format.ni2()),
        "device_class": str::from_utf8(&config.device_class).unwrap(),
        "set_sizes": sets.map(|set| set.as_bytes().len()),
    });
    assert_eq!(decoded, st0["expected"]);

    let layout = RegisterLayout::parse(&json_bytes(&st21["hex"])).unwrap();
    let decoded = json!({
        "summations": layout.summations,
        "demands": layout.demands,
        "coincident_values": layout.coincident_values,
        "occurrences": layout.occurrences,
        "tiers": layout.tiers,
    });
    assert_eq!(decoded, st21["expected"]);

    let registers = CurrentRegisters::parse(&json_bytes(&st23["hex"]), format, &layout).unwrap();
    let integer = |number: &Number| number.to_string().parse::<i64>().unwrap();
    let demand = &registers.total.demands[0];
    let time = demand.peaks[0].time.unwrap();
    let decoded = json!({
        "demand_resets": registers.demand_resets,
        "total_summations": registers.total.summations.iter().map(integer).collect::<Vec<_>>(),
        "first_demand": {
            "time": [time.year - 2000, time.month, time.day, time.hour, time.minute],
            "cumulative": demand.cumulative.as_ref().map(integer),
            "demand": integer(&demand.peaks[0].value),
        },
    });
    assert_eq!(decoded, st23["expected"]);

    for st1 in st1s {
        // The captures have no ST0. All that ST1 needs from it is that ids are ASCII.
        let table =
            ManufacturerId::parse(&json_bytes(&st1["hex"]), Format::from_bytes([2, 0, 0])).unwrap();
        let decoded = json!({
            "maker": table.manufacturer.as_str(),
            "model": table.model.as_str(),
            "serial": table.serial_number.as_str(),
        });
        assert_eq!(decoded, st1["expected"]);
    }
}
