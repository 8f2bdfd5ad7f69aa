//! Every domain separator of the protocol, so that a clash is easy to see.

pub(crate) const CONTEXT: &[u8] = b"AmphiKey1 context";
pub(crate) const SERVER_SIGNATURE: &[u8] = b"AmphiKey1 server";
pub(crate) const CLIENT_SIGNATURE: &[u8] = b"AmphiKey1 client";
pub(crate) const RECEIPT: &[u8] = b"AmphiKey1 receipt";
pub(crate) const CHAINED_RECEIPT: &[u8] = b"AmphiKey1 chained receipt";
pub(crate) const MESSAGES: &[u8] = b"AmphiKey1 messages";
pub(crate) const DISPOSITIONS: &[u8] = b"AmphiKey1 dispositions";
pub(crate) const ONE_TIME_KEY: &[u8] = b"AmphiKey1 one-time key";
pub(crate) const COMMITMENT: &[u8] = b"AmphiKey1 secret";
pub(crate) const EXPORT: &[u8] = b"AmphiKey1 export";
pub(crate) const SUCCESSION: &[u8] = b"AmphiKey1 succession";
pub(crate) const SESSION_KEY: &[u8] = b"AmphiKey1 session";
pub(crate) const SESSION_ID: &[u8] = b"AmphiKey1 sid";
pub(crate) const REPLY_TAG_KEY: &[u8] = b"auth";
pub(crate) const TLS_CONTEXT: &[u8] = b"AmphiKey1 tls context";

// Keyed with the server's link secret.
pub(crate) const LINK_KEY: &[u8] = b"AmphiKey1 link";
pub(crate) const TOKEN: &[u8] = b"AmphiKey1 token";
pub(crate) const MEMBER_TAG_KEY: &[u8] = b"AmphiKey1 member";

// Expanded from a link key.
pub(crate) const SALT: &[u8] = b"AmphiKey1 salt";
pub(crate) const HELLO_TAG_KEY: &[u8] = b"AmphiKey1 hello";
pub(crate) const OPEN_TAG_KEY: &[u8] = b"AmphiKey1 open";
pub(crate) const TLS_TAG_KEY: &[u8] = b"AmphiKey1 tls";

// Expanded from the session key.
pub(crate) const CLIENT_RECORDS: &[u8] = b"AmphiKey1 client records";
pub(crate) const SERVER_RECORDS: &[u8] = b"AmphiKey1 server records";
pub(crate) const VOUCHER: &[u8] = b"AmphiKey1 voucher";

// RFC 8446, section 4.4.3. What TLS signs starts with spaces, and nothing else that we sign does.
pub(crate) const TLS_VERIFY_PADDING: &[u8] = &[b' '; 64];
pub(crate) const TLS_SERVER_VERIFY: &[u8] = b"TLS 1.3, server CertificateVerify\0";
pub(crate) const TLS_CLIENT_VERIFY: &[u8] = b"TLS 1.3, client CertificateVerify\0";

// RFC 9180, sections 4 and 4.1, for DHKEM(X25519, HKDF-SHA256).
pub(crate) const DHKEM_SUITE: &[u8] = b"HPKE-v1KEM\x00\x20";
pub(crate) const DHKEM_EXTRACT: &[u8] = b"eae_prk";
pub(crate) const DHKEM_EXPAND: &[u8] = b"shared_secret";
