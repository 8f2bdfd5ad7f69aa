//! What the constant-time check and the timing probe are built from. Run them with `check`.

pub mod dial;
pub mod memcheck;
pub mod welch;

/// The bytes that a TLS 1.3 server's CertificateVerify covers.
pub fn certificate_verify_input() -> Vec<u8> {
    let label = format!("{:64}TLS 1.3, server CertificateVerify\0", "");
    [label.as_bytes(), &[7; 32]].concat()
}

/// A copy of `bytes` that is wrong at one place.
pub fn altered(bytes: &[u8], place: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[place] ^= 1;
    bytes
}

/// The planted leak: a comparison that stops at the first byte that differs.
#[inline(never)]
pub fn leaky_equal(a: &[u8], b: &[u8]) -> bool {
    a.iter().zip(b).all(|(a, b)| std::hint::black_box(a) == b)
}
