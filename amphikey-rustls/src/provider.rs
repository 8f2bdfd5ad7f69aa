//! The algorithms that a config may negotiate.

use std::slice;
use std::sync::Arc;

use amphikey::Mode;
use rand::CryptoRng;
use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;
use rustls::SignatureScheme;
use rustls::crypto::aws_lc_rs::{self, cipher_suite};
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};

use crate::{ascon, group};

/// A provider with one group. A verifier cannot see which group was negotiated, so this is what
/// ties a mode's group to that mode's authentication.
pub(crate) fn for_mode(mode: Mode, with_ascon: bool) -> Arc<CryptoProvider> {
    let standard = [
        cipher_suite::TLS13_AES_256_GCM_SHA384,
        cipher_suite::TLS13_AES_128_GCM_SHA256,
        cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
    ];
    let preferred = with_ascon.then(ascon::suite);
    let base = aws_lc_rs::default_provider();
    Arc::new(CryptoProvider {
        cipher_suites: preferred.into_iter().chain(standard).collect(),
        kx_groups: vec![group::for_mode(mode)],
        signature_verification_algorithms: only_ml_dsa_65(base.signature_verification_algorithms),
        ..base
    })
}

/// A chain is as weak as its weakest signature, so no classical one may be part of it.
fn only_ml_dsa_65(algorithms: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    let mut mapping = algorithms.mapping.iter();
    let entry = mapping.find(|(scheme, _)| *scheme == SignatureScheme::ML_DSA_65);
    WebPkiSupportedAlgorithms {
        all: entry.map_or(&[], |(_, verifiers)| verifiers),
        mapping: entry.map_or(&[], slice::from_ref),
    }
}

/// The operating system's generator: it leaves no state in this process from which erased
/// ephemeral keys could be made again.
pub(crate) fn system_rng() -> impl CryptoRng {
    UnwrapErr(SysRng)
}
