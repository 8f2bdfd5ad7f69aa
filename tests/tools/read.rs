//! `amphikey read`, against `amphikey simulate` and against peers with other habits.

use std::net::UdpSocket;
use std::thread;
use std::time::Duration;

use c1222::service::{ErrorDetail, TableData};
use c1222::{Apdu, EpsemBuf, Request, Response, ResponseCode, TableId};
use serde_json::Value;

use crate::support::tools::{Finished, PASSWORD_VARIABLE, SimulatedMeter, amphikey};

const METER: &str = ".123.8437";
const KEY: &str = "--key=2:000102030405060708090a0b0c0d0e0f";

fn read_with_input(url: &str, args: &[&str], input: &str) -> Finished {
    let mut command = amphikey();
    Finished::run(
        command.args(["read", METER, "--via", url]).args(args),
        input.as_bytes(),
    )
}

fn read(url: &str, args: &[&str]) -> Finished {
    read_with_input(url, args, "")
}

fn json(finished: &Finished) -> Value {
    serde_json::from_str(finished.success()).unwrap()
}

/// Reads from a UDP peer that gives, in the clear, whatever `answer` makes of each APDU's last
/// request, and stays silent for `None`.
fn read_from_peer(
    args: &[&str],
    mut answer: impl FnMut(Request<'_>) -> Option<Response<'static>>,
) -> Finished {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .set_read_timeout(Some(Duration::from_millis(20)))
        .unwrap();
    let url = format!("udp://{}", socket.local_addr().unwrap());
    thread::scope(|scope| {
        let reader = scope.spawn(|| read_with_input(&url, args, "secret\n"));
        let mut buffer = [0; 1024];
        while !reader.is_finished() {
            let Ok((len, from)) = socket.recv_from(&mut buffer) else {
                continue;
            };
            let apdu = Apdu::parse(&buffer[..len]).unwrap();
            let last = apdu.epsem().unwrap().services().last().unwrap();
            if let Some(response) = answer(last.unwrap().request().unwrap()) {
                let mut epsem = EpsemBuf::new();
                epsem.push_response(&response).unwrap();
                let reply = apdu.reply(1.into(), epsem.as_epsem());
                socket.send_to(&reply.to_vec(), from).unwrap();
            }
        }
        reader.join().unwrap()
    })
}

fn data(bytes: &[u8]) -> Response<'static> {
    Response::Read(TableData::new(bytes.to_vec()))
}

#[test]
fn every_table_of_the_simulator_decodes_over_tcp_and_udp() {
    let meter = SimulatedMeter::start(METER, &["--serial", "SN 42"], None);
    let config = json(&read(&meter.url(), &["0", "--json"]));
    let tables = config["fields"]["standard_tables"].as_array().unwrap();
    assert_eq!(tables.len(), 9);
    for table in tables {
        let object = json(&read(&meter.udp_url(), &[&format!("ST{table}"), "--json"]));
        assert!(object["fields"].is_object(), "{object}");
    }
    assert!(
        read(&meter.url(), &["st1"])
            .success()
            .contains("serial number: SN 42")
    );
    read(&meter.url(), &["MT5"]).assert_fails(1, "iar");
}

#[test]
fn a_password_comes_from_standard_input_or_the_environment() {
    let meter = SimulatedMeter::start(METER, &[], Some("open sesame"));
    let (url, args) = (meter.url(), ["1", "--ask-password"]);
    read(&url, &["1"]).assert_fails(1, "--ask-password");
    read_with_input(&url, &args, "open sesame\r\n").success();

    let wrong = read_with_input(&url, &args, "open barley\n");
    wrong.assert_fails(1, "refused the password with isc");
    assert!(!wrong.stderr.contains("barley"));

    let mut command = amphikey();
    command
        .args(["read", METER, "1", "--via", &url])
        .env(PASSWORD_VARIABLE, "open sesame");
    Finished::run(&mut command, b"").success();
}

#[test]
fn a_keyed_meter_is_read_in_both_modes_and_only_with_its_key() {
    let meter = SimulatedMeter::start(METER, &[KEY], None);
    for mode in ["--security-mode=1", "--security-mode=2"] {
        assert!(
            read(&meter.url(), &["1", KEY, mode])
                .success()
                .contains("SIM-0001")
        );
    }
    read(&meter.url(), &["1"]).assert_fails(1, "sme");
    read(&meter.url(), &["1", &KEY.replace("0f", "ff")]).assert_fails(1, "sme");
}

#[test]
fn a_session_is_opened_on_demand_and_a_large_table_read_in_pieces() {
    let plain = SimulatedMeter::start(METER, &[], None);
    let args = [KEY, "--sessions-only", "--max-answer=80"];
    let demanding = SimulatedMeter::start(METER, &args, Some("secret"));
    let expected = json(&read(&plain.url(), &["0", "--json"]));
    let args = ["0", "--json", KEY, "--ask-password"];
    // A session left open by the wrong password would make the second logon fail.
    read_with_input(&demanding.url(), &args, "guess").assert_fails(1, "refused the password");
    assert_eq!(
        json(&read_with_input(&demanding.url(), &args, "secret")),
        expected
    );
}

#[test]
fn another_ap_title_is_unknown() {
    let meter = SimulatedMeter::start(".123.1", &[], None);
    read(&meter.url(), &["1"]).assert_fails(1, "amphikey meter add");
}

#[test]
fn the_end_of_a_table_is_found_when_reads_past_it_are_refused() {
    let table: Vec<u8> = (0..1001).map(|index| (index % 251) as u8).collect();
    let finished = read_from_peer(&["MT1", "--json", "--ask-password"], |request| {
        Some(match request {
            Request::OffsetRead { offset, count, .. } => table
                .get(offset as usize..offset as usize + usize::from(count))
                .map_or(Response::error(ResponseCode::IAR), data),
            _ => Response::Error {
                code: ResponseCode::RSTL,
                detail: ErrorDetail::MaxSize(512),
            },
        })
    });
    assert_eq!(json(&finished)["hex"], hex::encode(table));
}

#[test]
fn a_refused_full_read_goes_on_with_offset_reads() {
    use ResponseCode as Code;
    let table: Vec<u8> = (0..1001).map(|index| (index % 251) as u8).collect();
    for code in [Code::IAR, Code::ONP, Code::SNS, Code::ERR, Code::RSTL] {
        // Past its own limit or the table's end, one meter refuses and another sends what it can.
        for sends_less in [false, true] {
            let finished = read_from_peer(&["MT1", "--json"], |request| {
                let Request::OffsetRead { offset, count, .. } = request else {
                    return Some(Response::error(code));
                };
                let (rest, count) = (&table[offset as usize..], usize::from(count));
                let len = count.min(rest.len()).min(100);
                Some(match len == count || sends_less && len > 0 {
                    true => data(&rest[..len]),
                    false if code == Code::ERR => Response::error(code),
                    false => Response::error(Code::ONP),
                })
            });
            assert_eq!(json(&finished)["hex"], hex::encode(&table), "{code}");
        }
    }
}

#[test]
fn a_missing_table_costs_one_more_read_and_a_denied_one_none() {
    for (code, expected) in [(ResponseCode::IAR, 2), (ResponseCode::ISC, 1)] {
        let mut requests = 0;
        let finished = read_from_peer(&["MT1"], |request| {
            requests += 1;
            Some(Response::error(match request {
                Request::FullRead { .. } => code,
                _ => ResponseCode::SNS,
            }))
        });
        finished.assert_fails(1, &format!("the answer is {code} ("));
        assert_eq!(requests, expected);
    }
}

#[test]
fn without_a_usable_st0_the_table_is_shown_as_hex() {
    for st0 in [Response::error(ResponseCode::ISC), data(&[1, 2])] {
        let finished = read_from_peer(&["5"], |request| match request.table() {
            Some(TableId(0)) => Some(st0.clone()),
            _ => Some(data(b"KITCHEN")),
        });
        assert!(finished.success().contains("4b 49 54 43 48 45 4e"));
        assert!(finished.stderr.contains("ST0"));
    }
}

#[test]
fn with_a_key_only_errors_are_believed_in_the_clear() {
    let args = ["MT1", KEY, "--security-mode=1"];
    let forged = read_from_peer(&args, |_| Some(data(b"forged")));
    forged.assert_fails(1, "without the key's protection");
    assert_eq!(forged.stdout, "");

    for (code, advice) in [
        (ResponseCode::UAT, "amphikey meter add"),
        (ResponseCode::NETR, "amphikey status"),
        (ResponseCode::NETT, "powered"),
        (ResponseCode::ISC, "policy"),
        (ResponseCode::BSY, "try again"),
    ] {
        let finished = read_from_peer(&args, |_| Some(Response::error(code)));
        finished.assert_fails(1, &format!("the answer is {code} ("));
        finished.assert_fails(1, advice);
    }
}

#[test]
fn a_lost_datagram_is_sent_again_and_silence_ends() {
    let mut answers = [None, Some(data(b"\x2a"))].into_iter();
    let finished = read_from_peer(&["MT1", "--json", "--timeout=9"], |_| answers.next()?);
    assert_eq!(json(&finished)["hex"], "2a");
    read_from_peer(&["MT1", "--timeout=1"], |_| None).assert_fails(1, "no answer within 1s");
}

#[test]
fn a_mistyped_secret_is_not_repeated() {
    for args in [
        &["1", "--key", "2:5ec2e7"][..],
        &["1", "--key", "2", "5ec2e7"],
        &["1", "--ask-password", "5ec2e7"],
    ] {
        let finished = read_from_peer(args, |_| None);
        finished.assert_fails(2, "error:");
        assert!(!finished.stderr.contains("5ec2e7"), "{finished:?}");
    }
}
