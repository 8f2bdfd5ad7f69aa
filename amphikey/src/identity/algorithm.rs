//! The two signature schemes, and how their keys are wrapped in DER.
//!
//! DER gives each key exactly one encoding, so these are templates and need no parser. The usual
//! ASN.1 crates could not serve anyway: they keep OID arcs in 32 or 64 bits, and Raccoon's has 128.

use std::fmt;

use zeroize::Zeroizing;

const SEQUENCE: u8 = 0x30;
const BIT_STRING: u8 = 0x03;
const OCTET_STRING: u8 = 0x04;
const HEADER_LEN: usize = 4;
const PKCS8_VERSION: &[u8] = &[0x02, 0x01, 0x00];

/// A signature scheme for Authenticated Mode. The two ends of a handshake may differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Raccoon-128: masked against side channels, but not a NIST standard.
    Raccoon,
    /// ML-DSA-65 of FIPS 204: standard and smaller, but not masked.
    MlDsa65,
}

impl Algorithm {
    pub(super) const ALL: [Self; 2] = [Self::Raccoon, Self::MlDsa65];

    pub(crate) fn signature_len(self) -> usize {
        match self {
            Self::Raccoon => amphikey_raccoon::SIGNATURE_LEN,
            Self::MlDsa65 => 3309,
        }
    }

    fn public_key_len(self) -> usize {
        match self {
            Self::Raccoon => amphikey_raccoon::VERIFYING_KEY_LEN,
            Self::MlDsa65 => 1952,
        }
    }

    /// The AlgorithmIdentifier: an OID, and no parameters.
    fn identifier(self) -> &'static [u8] {
        match self {
            // 2.25.294186015662736841727163349992984703903
            Self::Raccoon => {
                b"\x30\x16\x06\x14\x69\x83\xba\xd2\x95\x9a\xbc\xfb\xaa\x84\xd5\x9c\
                               \xef\xa6\x87\x94\xd4\x99\xe7\x1f"
            }
            // 2.16.840.1.101.3.4.3.18
            Self::MlDsa65 => b"\x30\x0b\x06\x09\x60\x86\x48\x01\x65\x03\x04\x03\x12",
        }
    }

    pub(super) fn wrap_spki(self, key: &[u8]) -> Vec<u8> {
        let unused_bits = [0];
        let bits = header(BIT_STRING, unused_bits.len() + key.len());
        sequence(&[self.identifier(), &bits, &unused_bits, key])
    }

    pub(super) fn unwrap_spki(self, der: &[u8]) -> Option<&[u8]> {
        let key = &der[der.len().checked_sub(self.public_key_len())?..];
        (self.wrap_spki(key) == der).then_some(key)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Raccoon => "Raccoon-128",
            Self::MlDsa65 => "ML-DSA-65",
        })
    }
}

pub(super) fn wrap_raccoon_pkcs8(key: &[u8]) -> Zeroizing<Vec<u8>> {
    let octets = header(OCTET_STRING, key.len());
    Zeroizing::new(sequence(&[
        PKCS8_VERSION,
        Algorithm::Raccoon.identifier(),
        &octets,
        key,
    ]))
}

pub(super) fn unwrap_raccoon_pkcs8(der: &[u8]) -> Option<&[u8]> {
    let fields = content(SEQUENCE, der)?.strip_prefix(PKCS8_VERSION)?;
    content(
        OCTET_STRING,
        fields.strip_prefix(Algorithm::Raccoon.identifier())?,
    )
}

/// Every key has from 256 to 65,535 bytes, so DER writes its length in two.
fn header(tag: u8, len: usize) -> [u8; HEADER_LEN] {
    [tag, 0x82, (len >> 8) as u8, len as u8]
}

fn sequence(fields: &[&[u8]]) -> Vec<u8> {
    let header = header(SEQUENCE, fields.iter().map(|field| field.len()).sum());
    [&[header.as_slice()], fields].concat().concat()
}

fn content(tag: u8, der: &[u8]) -> Option<&[u8]> {
    let (found, content) = der.split_first_chunk::<HEADER_LEN>()?;
    (content.len() <= usize::from(u16::MAX) && *found == header(tag, content.len()))
        .then_some(content)
}
