//! `amphikey decode`, on the public vectors and on captures built here.

mod networks;

use amphikey_testkit::{vector_json, vector_path};
use c1222::security::{Key, SecurityContext};
use c1222::service::{Password, TableData};
use c1222::{ApTitle, Apdu, EpsemBuf, Request, Response, SecurityMode, TableId};
use etherparse::PacketBuilder;
use serde_json::Value;

use crate::support::tools::{Finished, amphikey};

const RAW_IP: u32 = 101;
const PCAP: u32 = 0xA1B2_C3D4;

fn decode(args: &[&str], input: &[u8]) -> Finished {
    Finished::run(amphikey().arg("decode").args(args), input)
}

fn objects(stdout: &str) -> Vec<Value> {
    stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn ids(stdout: &str) -> Vec<u64> {
    let id = |object: &Value| object["calling_ap_invocation_id"].as_u64().unwrap();
    objects(stdout).iter().map(id).collect()
}

fn request(id: u32, requests: &[Request<'_>]) -> Vec<u8> {
    let [meter, head_end] = [".123.1", ".4"].map(|it| it.parse::<ApTitle>().unwrap());
    let epsem = EpsemBuf::from_requests(requests).unwrap();
    Apdu::request(&meter, &head_end, id.into(), epsem.as_epsem()).to_vec()
}

fn read(id: u32) -> Vec<u8> {
    request(id, &[Request::FullRead { table: TableId(5) }])
}

fn write(id: u32, table: u16, data: &[u8]) -> Vec<u8> {
    let (table, data) = (TableId(table), TableData::new(data));
    request(id, &[Request::FullWrite { table, data }])
}

fn udp(payload: &[u8]) -> Vec<u8> {
    let mut packet = Vec::new();
    let headers = PacketBuilder::ipv6([1; 16], [2; 16], 9).udp(4000, 4001);
    headers.write(&mut packet, payload).unwrap();
    packet
}

fn tcp(port: u16, sequence: usize, payload: &[u8]) -> Vec<u8> {
    let mut packet = Vec::new();
    let ip = PacketBuilder::ipv4([192, 0, 2, 1], [192, 0, 2, 2], 9);
    let headers = ip.tcp(4000, port, sequence as u32, 1000);
    headers.write(&mut packet, payload).unwrap();
    packet
}

fn pcap(magic: u32, word: fn(u32) -> [u8; 4], link: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let version = if word(1)[0] == 1 {
        0x0004_0002
    } else {
        0x0002_0004
    };
    let mut file = [magic, version, 0, 0, 0x4_0000, link].map(word).concat();
    for frame in frames {
        let len = frame.len() as u32;
        file.extend([0, 0, len, len].map(word).concat());
        file.extend(frame);
    }
    file
}

fn pcapng(frames: &[Vec<u8>]) -> Vec<u8> {
    let words = |words: &[u32]| {
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let mut file = words(&[0x0A0D_0D0A, 28, 0x1A2B_3C4D, 1, u32::MAX, u32::MAX, 28]);
    // The frames are on the second of two interfaces.
    file.extend(words(&[1, 20, 1, 0, 20, 1, 20, RAW_IP, 0, 20]));
    for frame in frames {
        let len = frame.len() as u32;
        let block_len = 32 + len.next_multiple_of(4);
        file.extend(words(&[6, block_len, 1, 0, 0, len, len]));
        file.extend(frame);
        file.resize(file.len().next_multiple_of(4), 0);
        file.extend(words(&[block_len]));
    }
    file
}

#[test]
fn every_public_capture_and_apdu_decodes_as_expected() {
    let Some(vectors) = vector_json("c1222/apdus.json") else {
        return;
    };
    for vector in vectors["apdus"].as_array().unwrap() {
        let (expected, hex) = (&vector["expected"], vector["hex"].as_str().unwrap());
        let key = vector["key"].as_str();
        let key = key.map(|key| format!("--key={}:{key}", expected["key_id"]));
        let run = |input: &[&str]| {
            let args = [&["--json"], input, key.as_deref().as_slice()].concat();
            objects(decode(&args, b"").success())
        };
        assert_eq!(run(&["--hex", hex]), std::slice::from_ref(expected));

        let path = vector_path(&format!("c1222/{}", vector["capture"].as_str().unwrap())).unwrap();
        let all = run(&[path.to_str().unwrap()]);
        assert_eq!(all.len(), 2);
        let found = all
            .iter()
            .find(|it| it["frame"] == vector["frame"])
            .unwrap();
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(found.get(name), Some(value), "{name} in {path:?}");
        }
    }
}

#[test]
fn sessions_open_under_both_iv_rules() {
    for name in ["annex_examples", "session_sender_iv"] {
        let Some(vectors) = vector_json(&format!("c1222/{name}.json")) else {
            return;
        };
        let apdus = vectors["apdus"].as_array().unwrap();
        let text: Vec<_> = apdus.iter().map(|it| it["hex"].as_str().unwrap()).collect();
        let key = format!("--key=2:{}", vectors["key"].as_str().unwrap());
        let decoded = objects(decode(&["--json", &key, "-"], text.join("\n").as_bytes()).success());

        assert_eq!(decoded.len(), apdus.len());
        for (object, vector) in decoded.iter().zip(apdus) {
            assert_eq!(
                object["mac_good"] == true,
                object["security_mode"] != 0,
                "{object}"
            );
            let last = object["services"].as_array().unwrap().last().unwrap();
            let plaintext = vector["plaintext"].as_str().unwrap();
            assert!(
                plaintext.ends_with(last["hex"].as_str().unwrap()),
                "{object}"
            );
        }
    }
}

#[test]
fn every_file_format_and_link_type_is_read() {
    let packet = udp(&read(7));
    let ipv6 = [0x86, 0xDD];
    let mut files = vec![
        read(7),
        hex::encode(read(7)).into(),
        pcapng(std::slice::from_ref(&packet)),
    ];
    for (link, header) in [
        (1, [&[2; 12][..], &ipv6].concat()),
        (1, [&[2; 12][..], &[0x81, 0, 0, 5], &ipv6].concat()),
        (113, [&[0; 14][..], &ipv6].concat()),
        (276, [&ipv6[..], &[0; 18]].concat()),
        (0, vec![30, 0, 0, 0]),
        (RAW_IP, vec![]),
    ] {
        let frames = [[header, packet.clone()].concat()];
        files.push(pcap(PCAP, u32::to_le_bytes, link, &frames));
        files.push(pcap(0xA1B2_3C4D, u32::to_be_bytes, link, &frames));
    }
    for file in files {
        assert_eq!(ids(decode(&["--json", "-"], &file).success()), [7]);
    }
}

#[test]
fn streams_and_segments_are_put_together_among_other_traffic() {
    let stream = [read(1), read(2), read(3)].concat();
    let mut frames: Vec<_> = [0..10, 40..stream.len(), 0..10, 5..45]
        .map(|range| tcp(9000, range.start, &stream[range]))
        .into();
    frames.extend([tcp(80, 0, b"GET / HTTP/1.1\r\n"), udp(b"`noise")]);
    let large = write(4, 2050, &[0; 2000]);
    let segments: Vec<_> = c1222::segment::split(&large, 548).unwrap().collect();
    frames.extend(segments.iter().rev().map(|segment| udp(segment)));

    let finished = decode(&["--json", "-"], &pcapng(&frames));
    assert_eq!(ids(finished.success()), [1, 2, 3, 4]);
    assert!(
        finished.stderr.contains("skipped 2 frame(s)"),
        "{finished:?}"
    );

    frames.pop();
    decode(&["-"], &pcapng(&frames)).assert_fails(1, "1 segmented APDU(s) still lack segments");
}

#[test]
fn a_capture_larger_than_the_buffer_is_read_to_its_end() {
    let frames: Vec<_> = (0..60)
        .map(|id| udp(&write(id, 2050, &[0; 50_000])))
        .collect();
    for file in [
        pcapng(&frames),
        pcap(PCAP, u32::to_le_bytes, RAW_IP, &frames),
    ] {
        assert_eq!(ids(decode(&["--json", "-"], &file).success()).len(), 60);
    }
}

#[test]
fn text_pairs_answers_hides_passwords_and_escapes_the_wire() {
    let security = Request::Security {
        password: Password::new(b"hunter2").unwrap(),
        user_id: Some(2),
    };
    let asked = request(1, &[security, Request::FullRead { table: TableId(5) }]);
    let mut answers = EpsemBuf::new();
    let table = TableData::new(&b"\x1b[2JKITCHEN         "[..]);
    answers.push_response(&Response::Read(table)).unwrap();
    let answer = Apdu::parse(&asked)
        .unwrap()
        .reply(9.into(), answers.as_epsem())
        .to_vec();

    let finished = decode(&["-"], &[asked, answer, write(2, 42, b"hunter2")].concat());
    let text = finished.success();
    assert!(text.contains("full read ST5: ok, 20 bytes"), "{text}");
    assert!(text.contains(r"device id: \u{1b}[2JKITCHEN"), "{text}");
    assert!(
        !text.contains("hunter2") && !text.contains('\x1b'),
        "{text}"
    );
}

#[test]
fn a_wrong_key_shows_no_plaintext() {
    let [right, wrong] = ["07", "08"].map(|byte| format!("--key=2:{}", byte.repeat(16)));
    let context = SecurityContext::new(2, Key::new(&[7; 16]));
    for mode in [SecurityMode::Authenticated, SecurityMode::Encrypted] {
        let sealed = context
            .seal(&Apdu::parse(&read(1)).unwrap(), mode, 1)
            .unwrap();
        let finished = decode(&["--json", &wrong, "-"], &sealed);
        finished.assert_fails(1, "the MAC is wrong");
        let object = &objects(&finished.stdout)[0];
        assert_eq!(object["mac_good"], false);
        assert_eq!(object["services"], Value::Array(vec![]));

        let finished = decode(&["--json", &wrong, &right, "-"], &sealed);
        assert_eq!(
            objects(finished.success())[0]["services"][0]["hex"],
            "300005"
        );
    }
}

#[test]
fn faults_are_placed_after_what_did_decode() {
    let good = read(1);
    let after = |bad: &[u8]| [&good, bad].concat();
    let capture = |bad: &[u8]| pcapng(&[udp(&good), tcp(1153, 0, bad)]);
    let whole = capture(&good);
    for (input, message) in [
        (
            after(&good[..9]),
            "APDU 2 (from input byte 29): APDU at byte 9: ends too early",
        ),
        (after(b"\x60\x83\x01\x00\x00"), "exceed the limit of 65536"),
        (
            after(b"\x60\x04\xA2\x05\x80\x03"),
            "called ApTitle at byte 3",
        ),
        (
            format!("{}\n60 zz", hex::encode(&good)).into(),
            "line 2, column 4",
        ),
        (
            capture(&good[..9]),
            "frame 2 (192.0.2.1:4000 -> 192.0.2.2:1153): APDU at byte 9",
        ),
        (whole[..whole.len() - 9].to_vec(), "frame 2, at byte"),
    ] {
        let finished = decode(&["--json", "-"], &input);
        finished.assert_fails(1, message);
        assert_eq!(ids(&finished.stdout), [1]);
    }
    decode(&["-"], b"").assert_fails(1, "no C12.22 message");
    decode(&[], b"").assert_fails(2, "required");
}

#[test]
fn no_damaged_byte_crashes_the_reader() {
    let file = pcapng(&[tcp(1153, 0, &read(1))]);
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0xFF;
        let finished = decode(&["-"], &damaged);
        assert!(
            matches!(finished.code, Some(0 | 1)),
            "byte {at}: {finished:?}"
        );
    }
}
