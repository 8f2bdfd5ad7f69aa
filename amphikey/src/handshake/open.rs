use rand_core::CryptoRng;

use super::Mode;
use crate::kdf::{Secret, TAG_LEN, sha256};
use crate::{Epoch, Error, Fingerprint, LinkKey, labels};

const VERSION: u8 = 0x01;

/// A client's request for a session. Everything that follows is bound to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Open {
    mode: Mode,
    client: Fingerprint,
    server: Fingerprint,
    epoch: Epoch,
    nonce: [u8; 16],
}

impl Open {
    /// The length of an encoded Open.
    pub const LEN: usize = 98;

    /// A request with a fresh nonce. `epoch` is that of the client's link key, or [`Epoch::NONE`].
    pub fn new<R: CryptoRng + ?Sized>(
        mode: Mode,
        client: Fingerprint,
        server: Fingerprint,
        epoch: Epoch,
        rng: &mut R,
    ) -> Self {
        let mut nonce = [0; 16];
        rng.fill_bytes(&mut nonce);
        Self {
            mode,
            client,
            server,
            epoch,
            nonce,
        }
    }

    /// Decodes an Open. Nothing in it is proved yet.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let wrong_length = || Error::Length {
            message: "Open",
            expected: Self::LEN,
            actual: bytes.len(),
        };
        // The version comes first, since a later one may have another length.
        let (&[version, mode], rest) = bytes.split_first_chunk().ok_or_else(wrong_length)?;
        if version != VERSION {
            return Err(Error::Version(version));
        }
        let (&client, rest) = rest.split_first_chunk().ok_or_else(wrong_length)?;
        let (&server, rest) = rest.split_first_chunk().ok_or_else(wrong_length)?;
        let (&epoch, nonce) = rest.split_first_chunk().ok_or_else(wrong_length)?;
        Ok(Self {
            mode: mode.try_into()?,
            client: client.into(),
            server: server.into(),
            epoch: epoch.into(),
            nonce: nonce.try_into().map_err(|_| wrong_length())?,
        })
    }

    /// The [`LEN`](Self::LEN) bytes to send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let fields: [&[u8]; _] = [
            &[VERSION, self.mode.into()],
            self.client.as_bytes(),
            self.server.as_bytes(),
            self.epoch.as_bytes(),
            &self.nonce,
        ];
        fields.concat()
    }

    /// The mode that the client asks for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Who the client says it is.
    pub fn client(&self) -> Fingerprint {
        self.client
    }

    /// The server that the client wants.
    pub fn server(&self) -> Fingerprint {
        self.server
    }

    /// The epoch of the client's link key.
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// A tag that shows a server, before it does any public-key work, that the sender holds
    /// `link` and has seen `cookie`.
    pub fn tag(&self, link: &LinkKey, cookie: &[u8]) -> [u8; TAG_LEN] {
        tag_key(link).tag(&[&self.to_bytes(), cookie])
    }

    /// Checks a [`tag`](Self::tag) in constant time.
    pub fn verify_tag(&self, link: &LinkKey, cookie: &[u8], tag: &[u8]) -> Result<(), Error> {
        tag_key(link)
            .verify_tag(&[&self.to_bytes(), cookie], tag)
            .map(drop)
    }

    pub(super) fn context(&self) -> [u8; 32] {
        sha256(&[labels::CONTEXT, &self.to_bytes()])
    }
}

fn tag_key(link: &LinkKey) -> Secret {
    link.secret().expand(&[labels::OPEN_TAG_KEY])
}
