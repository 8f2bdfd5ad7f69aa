//! Wireshark's dissector as an independent check of what we write.

use std::io::Write;
use std::process::{Command, Stdio};

use c1222::{Apdu, PORT, SecurityMode};

use crate::security::KNOWN_ANSWERS;
use crate::support::{KEY, KEY_ID, bytes, context, write_apdu};

/// A capture of raw IPv4 with each APDU in a UDP datagram. Checksums are left at zero.
fn capture(apdus: &[Vec<u8>]) -> Vec<u8> {
    let mut file = bytes("A1B2C3D4 0002 0004 00000000 00000000 0000FFFF 00000065");
    for apdu in apdus {
        let len = 28 + apdu.len() as u16;
        file.extend(
            [0, 0, len, len]
                .map(|field| u32::from(field).to_be_bytes())
                .concat(),
        );
        let ip = [0x4500, len, 0, 0, 0x4011, 0, 0xC000, 0x0201, 0xC000, 0x0202];
        file.extend(ip.map(u16::to_be_bytes).concat());
        file.extend([PORT, PORT, len - 20, 0].map(u16::to_be_bytes).concat());
        file.extend(apdu);
    }
    file
}

#[test]
fn tshark_verifies_and_decrypts_what_we_seal() {
    let Some(tshark) = amphikey_testkit::program("tshark") else {
        return;
    };
    let mut apdus = KNOWN_ANSWERS.map(bytes).to_vec();
    // tshark miscomputes the MAC where the three nested lengths of `BE` differ in width, so these
    // sizes keep clear of 128 and 256.
    for len in (0..40).chain([150, 1000, 9000]) {
        let plain = write_apdu(0x0100_0000 + len as u32, len);
        for mode in [SecurityMode::Authenticated, SecurityMode::Encrypted] {
            apdus.push(
                context()
                    .seal(&Apdu::parse(&plain).unwrap(), mode, 7)
                    .unwrap(),
            );
        }
    }

    let keys = format!(
        "uat:c1222_decryption_table:\"{KEY_ID}\",{}",
        hex::encode(KEY)
    );
    let mut child = Command::new(tshark)
        .args([
            "-n",
            "-r",
            "-",
            "-o",
            &keys,
            "-o",
            "c1222.baseoid:2.16.124.113620.1.22.0",
        ])
        .args([
            "-T",
            "fields",
            "-e",
            "c1222.crypto_good",
            "-e",
            "c1222.write.table",
            "-e",
            "_ws.expert",
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(&capture(&apdus))
        .unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    // Later versions print a boolean as a word.
    assert_eq!(
        output.replace("True", "1"),
        "1\t0x0802\t\n".repeat(apdus.len())
    );
}
