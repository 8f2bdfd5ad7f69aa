//! This machine's figures, as tables beside those of the AmphiKey paper.

use amphikey_raccoon::Backend;

use super::Measurements;
use super::handshakes::PACKET_LEN;

/// The heading, and then the rows.
pub type Table = Vec<[String; 4]>;

fn table(heading: [&str; 4], rows: impl IntoIterator<Item = [String; 4]>) -> Table {
    let heading = heading.map(String::from);
    [heading].into_iter().chain(rows).collect()
}

/// A label, our figure's name, and the paper's microseconds on a Ryzen 5 8640HS and a Pi 500.
const OPERATIONS: [(&str, &str, &str, &str); 20] = [
    ("X25519 key generation", "x25519_keygen", "16", "104"),
    ("DHKEM encapsulate", "dhkem_encapsulate", "39", "-"),
    ("DHKEM decapsulate", "dhkem_decapsulate", "33", "39"),
    ("ML-KEM-768 key generation", "ml_kem_keygen", "42", "133"),
    ("ML-KEM-768 encapsulate", "ml_kem_encapsulate", "56", "-"),
    ("ML-KEM-768 decapsulate", "ml_kem_decapsulate", "59", "74"),
    ("Raccoon key generation", "raccoon_keygen", "737", "2489"),
    ("Raccoon sign", "raccoon_sign", "1225", "4556"),
    (
        "Raccoon verify, cold key",
        "raccoon_verify_cold",
        "409",
        "727",
    ),
    ("Raccoon verify, cached key", "raccoon_verify", "-", "-"),
    ("ML-DSA-65 sign", "ml_dsa_sign", "490", "-"),
    ("ML-DSA-65 verify", "ml_dsa_verify", "122", "258"),
    ("HKDF", "hkdf", "55", "167"),
    ("HMAC tag", "hmac", "4.0", "4.6"),
    (
        "Ascon: seal a 1500-byte record",
        "ascon_encrypt",
        "2.7",
        "-",
    ),
    ("Ascon: open it", "ascon_decrypt", "6.0", "1.7"),
    ("Deniable sender (client)", "deniable_client", "154", "-"),
    ("Deniable receiver (server)", "deniable_server", "87", "409"),
    (
        "Authenticated sender (client)",
        "authenticated_client",
        "-",
        "4800",
    ),
    (
        "Authenticated receiver (server)",
        "authenticated_server",
        "840",
        "-",
    ),
];

/// A figure, its comparator, and the most that their ratio should be with AVX-512 and with AVX2.
const TARGETS: [(&str, &str, f64, f64); 7] = [
    ("raccoon_sign", "ml_dsa_sign", 1.5, 3.0),
    ("raccoon_verify", "ml_dsa_verify", 1.0, 1.0),
    ("raccoon_verify_cold", "ml_dsa_verify", 2.0, 4.0),
    ("raccoon_sign_32_shares", "raccoon_sign", 25.0, 25.0),
    ("deniable_handshake", "tls_baseline", 0.45, 0.45),
    ("tls_deniable_handshake", "tls_baseline", 0.7, 0.7),
    ("authenticated_handshake", "tls_ml_dsa_baseline", 1.0, 1.6),
];

pub fn tables(measured: &Measurements) -> [Table; 5] {
    let operations = OPERATIONS.map(|(label, name, ryzen, pi)| {
        let micros = format!("{:.1}", measured.figures[name]);
        [label.into(), micros, ryzen.into(), pi.into()]
    });
    let heading = ["MICROSECONDS", "HERE", "PAPER: RYZEN 5", "PAPER: PI 500"];
    [
        table(heading, operations),
        payloads(measured),
        sessions(measured),
        throughput(measured),
        ratios(measured),
    ]
}

fn payloads(measured: &Measurements) -> Table {
    let lengths = &measured.reply_lengths;
    let rows = [
        ("Deniable", lengths.deniable, "1152", ""),
        ("Authenticated, Raccoon", lengths.raccoon, "12644", ""),
        (
            "Authenticated, ML-DSA-65",
            lengths.ml_dsa,
            "4413",
            "(before FIPS 204)",
        ),
    ];
    let rows = rows.map(|(label, here, paper, note)| {
        [label, &here.to_string(), paper, note].map(String::from)
    });
    table(["BYTES IN THE CLIENT'S FLIGHT", "HERE", "PAPER", ""], rows)
}

fn sessions(measured: &Measurements) -> Table {
    let rows = [
        ("Deniable, server", "deniable_server", "2439"),
        ("Authenticated, client", "authenticated_client", "208"),
    ];
    let heading = ["SESSIONS A SECOND ON ONE CORE", "HERE", "PAPER: PI 500", ""];
    table(heading, rates(measured, 1e6, &rows))
}

/// The paper's "throughput" is one packet for each handshake.
fn throughput(measured: &Measurements) -> Table {
    let rows = [
        ("Deniable, server", "deniable_server", "138"),
        ("Raccoon, server", "authenticated_server", "23.7"),
        ("ML-DSA-65, server", "ml_dsa_server", "52.2"),
    ];
    let title = "MBIT/S AT A HANDSHAKE FOR EACH PACKET";
    let rows = rates(measured, 8.0 * PACKET_LEN as f64, &rows);
    table([title, "HERE", "PAPER: RYZEN 5", ""], rows)
}

fn rates(measured: &Measurements, amount: f64, rows: &[(&str, &str, &str)]) -> Vec<[String; 4]> {
    let row = |&(label, name, paper): &(&str, &str, &str)| {
        let rate = format!("{:.1}", amount / measured.figures[name]);
        [label.into(), rate, paper.into(), String::new()]
    };
    rows.iter().map(row).collect()
}

fn ratios(measured: &Measurements) -> Table {
    let rows = TARGETS.map(|(name, comparator, with_avx512, with_avx2)| {
        let (ours, theirs) = (measured.figures[name], measured.figures[comparator]);
        let target = match Backend::in_use() {
            Backend::Avx512 => with_avx512.to_string(),
            Backend::Avx2 => with_avx2.to_string(),
            _ => "-".into(),
        };
        [
            format!("{name} / {comparator}"),
            format!("{ours:.1} / {theirs:.1}"),
            format!("{:.2}", ours / theirs),
            target,
        ]
    });
    table(["COMPARISON", "MICROSECONDS", "RATIO", "TARGET"], rows)
}
