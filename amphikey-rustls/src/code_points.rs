//! The numbers that AmphiKey takes from TLS's private-use ranges.

use amphikey::{Algorithm, Mode};
use rustls::{CipherSuite, NamedGroup, SignatureScheme};

/// The key-exchange group of Deniable Mode.
pub const DENIABLE_GROUP: NamedGroup = NamedGroup::Unknown(0xfea0);

/// The key-exchange group of Authenticated Mode.
pub const AUTHENTICATED_GROUP: NamedGroup = NamedGroup::Unknown(0xfea1);

// rustls takes a scheme whose low byte is 0, 1 or 2 for a legacy one, and drops it.

/// A Raccoon-128 signature. ML-DSA-65 has a registered number, [`SignatureScheme::ML_DSA_65`].
pub const RACCOON_SCHEME: SignatureScheme = SignatureScheme::Unknown(0xfe10);

/// An HMAC under a link key, which Deniable Mode sends in place of a signature.
pub const LINK_SCHEME: SignatureScheme = SignatureScheme::Unknown(0xfe11);

/// Ascon-AEAD128 with SHA-256.
///
/// It derives its nonces in its own way, so it is not the registered `TLS_ASCONAEAD128_SHA256`.
pub const ASCON_SUITE: CipherSuite = CipherSuite::Unknown(0xffa0);

pub(crate) fn group_of(mode: Mode) -> NamedGroup {
    match mode {
        Mode::Deniable => DENIABLE_GROUP,
        Mode::Authenticated => AUTHENTICATED_GROUP,
    }
}

pub(crate) fn mode_of(group: NamedGroup) -> Option<Mode> {
    [Mode::Deniable, Mode::Authenticated]
        .into_iter()
        .find(|&mode| group_of(mode) == group)
}

pub(crate) fn scheme_of(algorithm: Algorithm) -> Option<SignatureScheme> {
    match algorithm {
        Algorithm::Raccoon => Some(RACCOON_SCHEME),
        Algorithm::MlDsa65 => Some(SignatureScheme::ML_DSA_65),
        _ => None,
    }
}
