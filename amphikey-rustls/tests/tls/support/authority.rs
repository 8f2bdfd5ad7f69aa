//! A certificate authority.

use amphikey::PublicKey;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PKCS_ML_DSA_65,
    PublicKeyData, SignatureAlgorithm, SigningKey,
};
use rustls::pki_types::CertificateDer;

use super::Node;

pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    pub root: CertificateDer<'static>,
    intermediates: Vec<CertificateDer<'static>>,
}

impl Authority {
    pub fn new(algorithm: &'static SignatureAlgorithm) -> Self {
        let (params, key) = (ca_params("root"), KeyPair::generate_for(algorithm).unwrap());
        Self {
            root: params.self_signed(&key).unwrap().into(),
            issuer: Issuer::new(params, key),
            intermediates: Vec::new(),
        }
    }

    pub fn intermediate(&self) -> Self {
        let (params, key) = (ca_params("intermediate"), ml_dsa_key());
        Self {
            root: self.root.clone(),
            intermediates: vec![params.signed_by(&key, &self.issuer).unwrap().into()],
            issuer: Issuer::new(params, key),
        }
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey::from_der(&self.issuer.key().subject_public_key_info()).unwrap()
    }

    /// The chain of `node` as `host`.
    ///
    /// rcgen knows no Raccoon. So it certifies a stand-in, which is then replaced and signed again.
    pub fn chain(&self, node: &Node, host: &str) -> Vec<CertificateDer<'static>> {
        let stand_in = ml_dsa_key();
        let params = CertificateParams::new([host.to_owned()]).unwrap();
        let draft = params.signed_by(&stand_in, &self.issuer).unwrap();
        let (fields, signature) = split_value(split_value(draft.der()).0);

        let old = stand_in.subject_public_key_info();
        let at = fields
            .windows(old.len())
            .position(|bytes| bytes == old)
            .unwrap();
        let new = node.identity.public_key().to_der();
        let body = value(0x30, &[&fields[..at], &new, &fields[at + old.len()..]]);
        let algorithm = &signature[..2 + usize::from(signature[1])];
        let signature = value(0x03, &[&[0], &self.issuer.key().sign(&body).unwrap()]);
        let certificate = value(0x30, &[&body, algorithm, &signature]).into();
        [vec![certificate], self.intermediates.clone()].concat()
    }

    /// Gives `node` a chain for `localhost`, and has it trust this authority's root.
    pub fn enrol(&self, mut node: Node) -> Node {
        let (chain, roots) = (self.chain(&node, "localhost"), vec![self.root.clone()]);
        node.endpoint = node.endpoint.with_certificates(chain, roots).unwrap();
        node
    }
}

fn ml_dsa_key() -> KeyPair {
    KeyPair::generate_for(&PKCS_ML_DSA_65).unwrap()
}

fn ca_params(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

/// The content of a DER value with a two-byte length, and what follows it.
fn split_value(der: &[u8]) -> (&[u8], &[u8]) {
    der[4..].split_at(u16::from_be_bytes([der[2], der[3]]).into())
}

fn value(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let header = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, short @ ..0x80] => vec![tag, short],
        [0, low] => vec![tag, 0x81, low],
        [high, low] => vec![tag, 0x82, high, low],
    };
    [header, content].concat()
}
