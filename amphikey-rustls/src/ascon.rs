//! Ascon-AEAD128 (NIST SP 800-232) as a TLS 1.3 cipher suite.
//!
//! Ascon takes a 16-byte nonce, and rustls derives 12-byte IVs only. So the suite asks for a
//! 32-byte key, takes its second half as the nonce base, and leaves the IV unused.

use std::sync::LazyLock;

use ascon_aead::aead::{AeadInOut, KeyInit};
use ascon_aead::{AsconAead128, AsconAead128Nonce};
use rustls::crypto::CipherSuiteCommon;
use rustls::crypto::aws_lc_rs::cipher_suite::TLS13_AES_128_GCM_SHA256;
use rustls::crypto::cipher::{
    AeadKey, InboundOpaqueMessage, InboundPlainMessage, Iv, MessageDecrypter, MessageEncrypter,
    OutboundOpaqueMessage, OutboundPlainMessage, PrefixedPayload, Tls13AeadAlgorithm,
    UnsupportedOperationError, make_tls13_aad,
};
use rustls::{
    ConnectionTrafficSecrets, ContentType, Error, ProtocolVersion, SupportedCipherSuite,
    Tls13CipherSuite,
};
use zeroize::Zeroizing;

use crate::code_points::ASCON_SUITE;

const KEY_LEN: usize = 16;
const NONCE_LEN: usize = 16;
const TAG_LEN: usize = 16;

/// rustls updates the key after this many records. They hold at most 2^46 bytes, and Ascon allows
/// 2^54 under one key.
const RECORDS_PER_KEY: u64 = 1 << 32;

pub(crate) fn suite() -> SupportedCipherSuite {
    static SUITE: LazyLock<Tls13CipherSuite> = LazyLock::new(|| {
        let sha256 = TLS13_AES_128_GCM_SHA256.tls13();
        let sha256 = sha256.expect("this is a TLS 1.3 suite");
        Tls13CipherSuite {
            common: CipherSuiteCommon {
                suite: ASCON_SUITE,
                hash_provider: sha256.common.hash_provider,
                confidentiality_limit: RECORDS_PER_KEY,
            },
            hkdf_provider: sha256.hkdf_provider,
            aead_alg: &Ascon,
            quic: None,
        }
    });
    SupportedCipherSuite::Tls13(&SUITE)
}

struct Ascon;

impl Tls13AeadAlgorithm for Ascon {
    fn encrypter(&self, key: AeadKey, _: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(RecordKey::new(&key))
    }

    fn decrypter(&self, key: AeadKey, _: Iv) -> Box<dyn MessageDecrypter> {
        Box::new(RecordKey::new(&key))
    }

    fn key_len(&self) -> usize {
        KEY_LEN + NONCE_LEN
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

/// Protects one direction of a connection.
struct RecordKey {
    cipher: AsconAead128,
    nonce_base: Zeroizing<u128>,
}

impl RecordKey {
    fn new(material: &AeadKey) -> Self {
        let ([key, nonce_base], []) = material.as_ref().as_chunks::<KEY_LEN>() else {
            unreachable!("rustls derives `key_len` bytes");
        };
        Self {
            cipher: AsconAead128::new(key.into()),
            nonce_base: Zeroizing::new(u128::from_be_bytes(*nonce_base)),
        }
    }

    fn nonce(&self, sequence: u64) -> AsconAead128Nonce {
        (*self.nonce_base ^ u128::from(sequence))
            .to_be_bytes()
            .into()
    }
}

impl MessageEncrypter for RecordKey {
    fn encrypt(
        &mut self,
        message: OutboundPlainMessage<'_>,
        sequence: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        let sealed_len = self.encrypted_payload_len(message.payload.len());
        let mut body = PrefixedPayload::with_capacity(sealed_len);
        body.extend_from_chunks(&message.payload);
        body.extend_from_slice(&[message.typ.into()]);

        let header = make_tls13_aad(sealed_len);
        let tag = self
            .cipher
            .encrypt_inout_detached(&self.nonce(sequence), &header, body.as_mut().into())
            .map_err(|_| Error::EncryptError)?;
        body.extend_from_slice(&tag);

        // Every TLS 1.3 record poses as TLS 1.2 application data.
        let (outer_type, version) = (ContentType::ApplicationData, ProtocolVersion::TLSv1_2);
        Ok(OutboundOpaqueMessage::new(outer_type, version, body))
    }

    fn encrypted_payload_len(&self, payload_len: usize) -> usize {
        payload_len + size_of::<u8>() + TAG_LEN
    }
}

impl MessageDecrypter for RecordKey {
    fn decrypt<'a>(
        &mut self,
        mut record: InboundOpaqueMessage<'a>,
        sequence: u64,
    ) -> Result<InboundPlainMessage<'a>, Error> {
        let header = make_tls13_aad(record.payload.len());
        let (body, &mut tag) = record
            .payload
            .split_last_chunk_mut::<TAG_LEN>()
            .ok_or(Error::DecryptError)?;
        let body_len = body.len();
        self.cipher
            .decrypt_inout_detached(&self.nonce(sequence), &header, body.into(), &tag.into())
            .map_err(|_| Error::DecryptError)?;
        record.payload.truncate(body_len);
        record.into_tls13_unpadded_message()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_the_documented_construction_and_refuses_any_change() {
        let material: [u8; 32] = std::array::from_fn(|i| i as u8);
        let mut key = RecordKey::new(&material.into());
        let message = OutboundPlainMessage {
            typ: ContentType::Handshake,
            version: ProtocolVersion::TLSv1_3,
            payload: b"read".as_slice().into(),
        };
        let record = key.encrypt(message, 0x0102).unwrap().encode();

        let header = [23, 3, 3, 0, 21];
        let mut nonce: [u8; 16] = material[16..].try_into().unwrap();
        nonce[14] ^= 0x01;
        nonce[15] ^= 0x02;
        let mut body = b"read\x16".to_vec();
        let cipher = AsconAead128::new_from_slice(&material[..16]).unwrap();
        cipher
            .encrypt_in_place(&nonce.into(), &header, &mut body)
            .unwrap();
        assert_eq!(record, [header.as_slice(), &body].concat());

        let mut open = |mut body: Vec<u8>, sequence| {
            let (typ, version) = (ContentType::ApplicationData, ProtocolVersion::TLSv1_2);
            let record = InboundOpaqueMessage::new(typ, version, &mut body);
            key.decrypt(record, sequence)
                .map(|plain| plain.payload.to_vec())
        };
        assert_eq!(open(body.clone(), 0x0102), Ok(b"read".to_vec()));
        assert_eq!(open(body.clone(), 0x0103), Err(Error::DecryptError));
        for i in 0..body.len() {
            let mut altered = body.clone();
            altered[i] ^= 1;
            assert_eq!(open(altered, 0x0102), Err(Error::DecryptError));
            assert_eq!(open(body[..i].to_vec(), 0x0102), Err(Error::DecryptError));
        }
    }
}
