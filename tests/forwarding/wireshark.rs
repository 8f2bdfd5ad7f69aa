//! An independent decoder finds nothing odd in the traffic between gateways.

use std::process::Command;

use etherparse::PacketBuilder;

use crate::support::foreign::Peer;
use crate::support::proxy::{Proxy, Way};
use crate::support::tools::Finished;
use crate::support::{LOCALHOST, apdu};

/// The recorded APDUs, each in one IP packet, between port 40000 and C12.22's own.
fn pcap(scheme: &str, recording: &[(Way, Vec<u8>)]) -> Vec<u8> {
    const RAW_IP: u32 = 101;
    let words = |words: &[u32]| {
        words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let mut file = words(&[0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, RAW_IP]);
    let (ends, mut sent) = (
        [([192, 0, 2, 1], 40_000), ([192, 0, 2, 2], 1153)],
        [1u32; 2],
    );

    for ((way, apdu), second) in recording.iter().zip(0..) {
        let (from, to) = if *way == Way::ToHub { (0, 1) } else { (1, 0) };
        let (ip, mut packet) = (
            PacketBuilder::ipv4(ends[from].0, ends[to].0, 64),
            Vec::new(),
        );
        match scheme {
            "tcp" => ip
                .tcp(ends[from].1, ends[to].1, sent[from], 65_535)
                .ack(sent[to])
                .write(&mut packet, apdu),
            _ => ip.udp(ends[from].1, ends[to].1).write(&mut packet, apdu),
        }
        .unwrap();
        sent[from] += apdu.len() as u32;
        file.extend(words(&[
            second,
            0,
            packet.len() as u32,
            packet.len() as u32,
        ]));
        file.extend(packet);
    }
    file
}

#[test]
fn tshark_decodes_both_modes_with_no_expert_item() {
    let Some(tshark) = amphikey_testkit::program("tshark") else {
        return;
    };
    for (scheme, limit) in [("tcp", ""), ("udp", ""), ("tcp", "wan_apdu_bytes = 128")] {
        let meter = Peer::obliging();
        let (proxy, pair) = Proxy::with_pair(scheme, LOCALHOST, &[]);
        pair.field.set_limits(limit);
        let pair = pair.start_with(&meter);
        // Sizes on both sides of where a length field grows, and of the limit.
        let mut head_end = pair.hub.connect();
        let lengths = Vec::from_iter((0..300).chain([1400, 16_000]));
        // Commands that are sent together share a receipt.
        for lengths in lengths.chunks(20) {
            let write = |len| apdu::request(apdu::METER, len, &apdu::write(&vec![1; len as usize]));
            let requests = Vec::from_iter(lengths.iter().copied().map(write));
            head_end.send(&requests.concat());
            for request in &requests {
                assert_eq!(head_end.next(), Some(apdu::reply(request, apdu::OK)));
            }
        }
        assert_eq!(head_end.code(&apdu::read(1)), 0);

        let recording = proxy.recording();
        let capture = pair.hub.file("wan.pcap", pcap(scheme, &recording));
        let fields = [
            "-T",
            "fields",
            "-e",
            "c1222.cmd",
            "-e",
            "c1222.err",
            "-e",
            "_ws.expert",
            "-e",
            "_ws.malformed",
        ];
        let decoded = Finished::run(
            Command::new(&tshark).args(["-r", &capture]).args(fields),
            b"",
        );
        assert_eq!(decoded.success().lines().count(), recording.len());
        for line in decoded.stdout.lines() {
            assert!(["0x40", "0x4f", "0x00"].contains(&line.trim()), "{line}");
        }
    }
}
