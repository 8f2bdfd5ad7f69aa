//! What is signed, tagged and hashed. Client, server and simulator all take it from here.

use super::{Mode, Open, Party};
use crate::kdf::{Secret, TAG_LEN, Verified, sha256};
use crate::kem::{self, SharedSecrets};
use crate::{Error, PublicKey, Session, labels};

pub(super) const R_S_LEN: usize = 16;

/// The length of `SH`.
pub(super) fn server_hello_len(mode: Mode) -> usize {
    match mode {
        Mode::Authenticated => kem::KEY_LEN + 1,
        Mode::Deniable => kem::KEY_LEN + R_S_LEN + 1,
    }
}

/// An Open and the `SH` that answers it.
#[derive(Debug)]
pub(super) struct Transcript {
    mode: Mode,
    context: [u8; 32],
    sh: Vec<u8>,
}

impl Transcript {
    /// `sh` has the [`server_hello_len`] of the Open's mode.
    pub(super) fn new(open: &Open, sh: Vec<u8>) -> Self {
        debug_assert_eq!(sh.len(), server_hello_len(open.mode()));
        Self {
            mode: open.mode(),
            context: open.context(),
            sh,
        }
    }

    /// As [`new`](Self::new), for a TLS key share, which has no Open.
    pub(super) fn for_tls(mode: Mode, sh: Vec<u8>) -> Self {
        debug_assert_eq!(sh.len(), server_hello_len(mode));
        let context = sha256(&[labels::TLS_CONTEXT]);
        Self { mode, context, sh }
    }

    pub(super) fn sh(&self) -> &[u8] {
        &self.sh
    }

    pub(super) fn pk(&self) -> &[u8] {
        &self.sh[..kem::KEY_LEN]
    }

    fn r_s(&self) -> &[u8] {
        &self.sh[kem::KEY_LEN..self.sh.len() - 1]
    }

    pub(super) fn mode_byte(&self) -> &[u8] {
        &self.sh[self.sh.len() - 1..]
    }

    pub(super) fn signed_by_server(&self) -> [&[u8]; 3] {
        [labels::SERVER_SIGNATURE, &self.context, &self.sh]
    }

    pub(super) fn signed_by_client<'a>(&'a self, c: &'a [u8]) -> [&'a [u8]; 4] {
        [labels::CLIENT_SIGNATURE, &self.context, c, &self.sh]
    }

    /// `k_sh` of Authenticated Mode.
    pub(super) fn authenticated_key(
        &self,
        SharedSecrets { k1, k2 }: &SharedSecrets,
        c: &[u8],
        [sig_s, sig_c]: [&[u8]; 2],
        [pk_s, pk_c]: [&PublicKey; 2],
    ) -> Secret {
        Secret::derive(
            b"",
            &[
                k1.expose(),
                k2.expose(),
                c,
                sig_s,
                sig_c,
                pk_s.raw(),
                pk_c.raw(),
                self.mode_byte(),
            ],
            &[labels::SESSION_KEY, &self.context],
        )
    }

    /// `k_sh` of Authenticated Mode in TLS, which signs later and binds the keys itself.
    pub(super) fn unsigned_key(
        &self,
        SharedSecrets { k1, k2 }: &SharedSecrets,
        c: &[u8],
    ) -> Secret {
        Secret::derive(
            b"",
            &[k1.expose(), k2.expose(), c, self.mode_byte()],
            &[labels::SESSION_KEY, &self.context],
        )
    }

    /// `tag_s`.
    pub(super) fn hello_tag(&self, link: &Secret) -> [u8; TAG_LEN] {
        link.expand(&[labels::HELLO_TAG_KEY])
            .tag(&[&self.context, &self.sh])
    }

    pub(super) fn verify_hello_tag(&self, link: &Secret, tag_s: &[u8]) -> Result<Verified, Error> {
        link.expand(&[labels::HELLO_TAG_KEY])
            .verify_tag(&[&self.context, &self.sh], tag_s)
    }

    /// `k_auth` and `k_sh` of Deniable Mode.
    pub(super) fn deniable_keys(
        &self,
        link: &Secret,
        SharedSecrets { k1, k2 }: &SharedSecrets,
        c: &[u8],
    ) -> (Secret, Secret) {
        let salt = link.expand(&[labels::SALT]);
        let (k1, k2) = (k1.expose(), k2.expose());
        let k_auth = Secret::derive(
            salt.expose(),
            &[k1, k2, self.r_s()],
            &[labels::REPLY_TAG_KEY, &self.context],
        );
        let k_sh = Secret::derive(
            salt.expose(),
            &[k1, k2, c, self.r_s(), self.pk(), self.mode_byte()],
            &[labels::SESSION_KEY, &self.context],
        );
        (k_auth, k_sh)
    }

    /// What the Reply's `tag` covers.
    pub(super) fn tagged_by_client<'a>(&'a self, c: &'a [u8]) -> [&'a [u8]; 3] {
        [c, self.r_s(), self.mode_byte()]
    }

    pub(super) fn session(&self, _: Verified, party: Party, c: &[u8], k_sh: &Secret) -> Session {
        Session::new(party, self.mode, self.sid(c), k_sh)
    }

    pub(super) fn sid(&self, c: &[u8]) -> [u8; 32] {
        sha256(&[labels::SESSION_ID, &self.context, &self.sh, c])
    }
}
