//! Captures from mirror ports, carriers' links and routers.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

const ETHERNET: u32 = 1;

fn capture(link: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    pcap(PCAP, u32::to_le_bytes, link, frames)
}

fn found(file: &[u8]) -> Vec<u64> {
    ids(decode(&["--json", "-"], file).success())
}

fn behind(header: &str, rest: &[u8]) -> Vec<u8> {
    [&hex::decode(header.replace(' ', "")).unwrap(), rest].concat()
}

fn ethernet(header: &str, rest: &[u8]) -> Vec<u8> {
    behind(&format!("020202020202 040404040404 {header}"), rest)
}

fn ipv4(protocol: u8, fragment: usize, payload: &[u8]) -> Vec<u8> {
    let len = 20 + payload.len();
    behind(
        &format!("4500 {len:04x} 0007 {fragment:04x} 40{protocol:02x} 0000 0a000001 0a000002"),
        payload,
    )
}

fn udp_to(port: u16, payload: &[u8]) -> Vec<u8> {
    behind(
        &format!("c000 {port:04x} {:04x} 0000", 8 + payload.len()),
        payload,
    )
}

fn fragments(protocol: u8, payload: &[u8]) -> Vec<Vec<u8>> {
    let pieces = payload.chunks(800).enumerate();
    let more = |n| usize::from((n + 1) * 800 < payload.len());
    pieces
        .map(|(n, piece)| ipv4(protocol, more(n) << 13 | (n * 100), piece))
        .collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::new(3));
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

/// Each is a link type and a frame around `ip`.
fn wrappings(ip: &[u8]) -> Vec<(u32, Vec<u8>)> {
    let frame = ethernet("0800", ip);
    let pppoe = format!("1100 0001 {:04x} 0021", ip.len() + 2);
    let gre = |header, inner| (RAW_IP, ipv4(47, 0, &behind(header, inner)));
    let over_udp =
        |port, header: &str, inner| (RAW_IP, ipv4(17, 0, &udp_to(port, &behind(header, inner))));
    let link = |header: &str, inner| (ETHERNET, ethernet(header, inner));
    vec![
        link("88a8 0001 8100 0002 8100 0003 8100 0004 0800", ip),
        link("8847 00010040 00020140", ip),
        link("8847 00020140 00000000", &frame),
        link(&format!("8864 {pppoe}"), ip),
        link(&format!("{:04x} aaaa03 000000 0800", ip.len() + 8), ip),
        link("892f 0000 0001 0800", ip),
        link("8926 0000 0001 0800", ip),
        link("8909 0101 0001 0005 0800", ip),
        link("88e7 00000001", &frame),
        link("88e5 0000 00000001 0800", &[ip, &[0; 16]].concat()),
        (9, behind("ff03 0021", ip)),
        (50, behind("ff03 0021", ip)),
        (51, behind(&pppoe, ip)),
        (104, behind("0f00 0800", ip)),
        (204, behind("01 ff03 0021", ip)),
        (117, behind(&format!("3d02{}", "00".repeat(62)), ip)),
        (
            239,
            behind(
                &format!("02000000 0800 0100 08000100 {:02x}00 0900", ip.len() + 4),
                ip,
            ),
        ),
        (RAW_IP, ipv4(4, 0, ip)),
        (RAW_IP, ipv4(97, 0, &behind("3000", &frame))),
        gre("0000 0800", ip),
        gre("2000 6558 00000001", &frame),
        gre("0000 88be", &frame),
        gre("1000 88be 00000001 1000000100000000", &frame),
        gre("1000 22eb 00000001 200000010000000000000000", &frame),
        gre(
            "1000 22eb 00000001 200000010000000000000001 0000000000000000",
            &frame,
        ),
        over_udp(4789, "08000000 00000100", &frame),
        over_udp(6081, "0100 6558 00000100 01020300", &frame),
        over_udp(2152, &format!("30ff {:04x} 00000001", ip.len()), ip),
        over_udp(
            2152,
            &format!("34ff {:04x} 00000001 00000085 01000900", ip.len() + 8),
            ip,
        ),
        over_udp(1701, "0002 0001 0001 ff03 0021", ip),
        over_udp(37008, "0100 0001 00 0a0105 01", &frame),
    ]
}

#[test]
fn c1222_is_found_in_tags_tunnels_and_mirrors() {
    for ip in [tcp(1153, 0, &read(7)), ipv4(17, 0, &udp_to(1153, &read(7)))] {
        // A pseudowire without a control word, which tshark does not recognise unless told.
        let bare = (ETHERNET, ethernet("8847 00020140", &ethernet("0800", &ip)));
        for (link, frame) in wrappings(&ip).into_iter().chain([bare]) {
            let file = capture(link, std::slice::from_ref(&frame));
            let finished = decode(&["--json", "-"], &file);
            assert_eq!(ids(&finished.stdout), [7], "{link} {}", hex::encode(frame));
            finished.success();
        }
    }
}

#[test]
fn tshark_agrees_that_those_frames_hold_c1222() {
    let Some(tshark) = amphikey_testkit::program("tshark") else {
        return;
    };
    let frames = wrappings(&tcp(1153, 0, &read(7)));
    let mut file = Vec::new();
    for (link, frame) in &frames {
        let mut section = pcapng(std::slice::from_ref(frame));
        section[56..60].copy_from_slice(&link.to_le_bytes());
        file.extend(section);
    }
    let mut command = std::process::Command::new(tshark);
    command.args([
        "-r",
        "-",
        "-o",
        "tcp.analyze_sequence_numbers:false",
        "-Tfields",
        "-e",
        "c1222.calling_AP_invocation_id",
    ]);
    let finished = Finished::run(&mut command, &file);
    assert_eq!(finished.success(), "7\n".repeat(frames.len()));
}

#[test]
fn no_frame_cut_short_crashes_the_reader() {
    for (link, frame) in wrappings(&tcp(1153, 0, &read(7))) {
        let cut = Vec::from_iter((0..frame.len()).map(|len| frame[..len].to_vec()));
        decode(&["-"], &capture(link, &cut)).assert_fails(1, "error");
    }
}

#[test]
fn ip_fragments_are_put_together_in_any_order_and_though_mirrored_twice() {
    let datagram = |id| udp_to(1153, &write(id, 2050, &[id as u8; 2000]));
    let mut frames = fragments(17, &datagram(1));
    // The same id again, backwards, and each fragment twice.
    let again = fragments(17, &datagram(2)).into_iter().rev();
    frames.extend(again.flat_map(|fragment| [fragment.clone(), fragment]));
    // A mirrored frame is often too large for the path to the probe.
    let mirrored = ethernet("0800", &tcp(1153, 0, &write(3, 2050, &[0; 1400])));
    frames.extend(fragments(47, &behind("0000 88be", &mirrored)));
    for (n, piece) in datagram(4).chunks(1232).enumerate() {
        let (len, place, addresses) = (piece.len() + 8, n * 1232 + 1 - n, "01".repeat(32));
        frames.push(behind(
            &format!("60000000 {len:04x} 2c40 {addresses} 1100 {place:04x} 00000009"),
            piece,
        ));
    }
    let segmented = write(5, 2050, &[0; 2000]);
    let segments = c1222::segment::split(&segmented, 548).unwrap();
    frames.extend(segments.flat_map(|segment| [udp(&segment), udp(&segment)]));
    assert_eq!(found(&capture(RAW_IP, &frames)), [1, 2, 3, 4, 5]);

    decode(&["-"], &capture(RAW_IP, &frames[..2])).assert_fails(1, "some IP fragments");
}

#[test]
fn gzip_is_unpacked_within_a_limit() {
    let file = pcapng(&[udp(&read(7))]);
    assert_eq!(found(&gzip(&file)), [7]);
    assert_eq!(found(&[gzip(&file), gzip(&file)].concat()), [7, 7]);

    let zeros = gzip(&capture(RAW_IP, &[vec![0; 1 << 19]])[24..]);
    let swollen = [gzip(&capture(RAW_IP, &[])), zeros.repeat(2000)].concat();
    decode(&["-"], &swollen).assert_fails(1, "limit of 200 times its size");
}

#[test]
fn hex_dumps_of_frames_and_of_apdus_are_read() {
    let dump = |bytes: &[u8], group: usize, offset: fn(usize) -> String| {
        let lines = bytes.chunks(16).enumerate().map(|(n, line)| {
            let groups = Vec::from_iter(line.chunks(group).map(hex::encode)).join(" ");
            // The text may look like hex too.
            format!("{} {groups:47}  cafe\r\n", offset(16 * n))
        });
        String::from_iter(lines)
    };
    let packets = [tcp(1153, 0, &read(1)), udp(&read(2))];
    let summary = "12:00:00.000001 IP 192.0.2.1.4000 > 192.0.2.2.1153: Flags [P.]\n";
    let tcpdump = packets
        .each_ref()
        .map(|ip| summary.to_owned() + &dump(ip, 2, |at| format!("\t0x{at:04x}: ")));
    let frames = [ethernet("0800", &packets[0]), ethernet("86dd", &packets[1])];
    let wireshark = frames.map(|frame| dump(&frame, 1, |at| format!("{at:04x} ")));
    let xxd = dump(&[read(1), read(2)].concat(), 2, |at| format!("{at:08x}:"));
    for text in [&tcpdump.concat(), &wireshark.join("\n"), &xxd] {
        assert_eq!(found(text.as_bytes()), [1, 2], "{text}");
    }
    let torn = xxd.replace("00000010", "00000020");
    decode(&["-"], torn.as_bytes()).assert_fails(1, "line 2: the offset does not follow");
}

#[test]
fn what_cannot_be_read_is_named() {
    let packet = tcp(1153, 0, &read(7));
    for (file, message) in [
        (
            capture(127, &[vec![0; 80]]),
            "1 frame(s) have the link type 127",
        ),
        (capture(RAW_IP, &[packet[..50].to_vec()]), "tcpdump -s 0"),
        (capture(RAW_IP, &[packet[..30].to_vec()]), "tcpdump -s 0"),
        (b"snoop\0\0\0\0\0\0\x02".to_vec(), "editcap"),
        (b"\x28\xb5\x2f\xfd\0\0".to_vec(), "unpack it first"),
    ] {
        decode(&["-"], &file).assert_fails(1, message);
    }
}
