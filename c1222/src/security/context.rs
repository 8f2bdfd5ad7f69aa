//! Sealing and opening whole APDUs.

use alloc::vec::Vec;
use core::fmt;

use zeroize::Zeroizing;

use super::{Key, SecurityError, Session, canonical};
use crate::apdu::decode;
use crate::epsem::MAC_LEN;
use crate::{Apdu, Authentication, BaseOid, DEFAULT_MAX_APDU_LEN, Epsem, Payload, SecurityMode};

/// `2.16.124.113620.1.22.2.1`, which is also what an absent mechanism name means.
const EAX_PRIME: &[u8] = &[0x60, 0x7C, 0x86, 0xF7, 0x54, 0x01, 0x16, 0x02, 0x01];

/// A key, its id and the network's base OID: all that it takes to seal and open APDUs.
///
/// With several keys, choose the context by the key id in [`Apdu::authentication`].
#[derive(Clone, Debug)]
pub struct SecurityContext {
    key_id: u8,
    key: Key,
    base: BaseOid,
    max_len: usize,
}

impl SecurityContext {
    /// A context with the default base OID and size limit.
    pub fn new(key_id: u8, key: Key) -> Self {
        Self {
            key_id,
            key,
            base: BaseOid::default(),
            max_len: DEFAULT_MAX_APDU_LEN,
        }
    }

    /// Sets the base OID. The MAC covers titles in absolute form, so both sides must agree on it.
    #[must_use]
    pub fn with_base(mut self, base: BaseOid) -> Self {
        self.base = base;
        self
    }

    /// Sets the size of the largest APDU to seal or open.
    #[must_use]
    pub fn with_limit(mut self, max_len: usize) -> Self {
        self.max_len = max_len;
        self
    }

    /// Protects a cleartext APDU and encodes it, with the key id and `iv` in its header.
    ///
    /// This suits every APDU, in a session too, and leaves no doubt about the IV. By convention the
    /// IV is the time in seconds since 1970, and a peer may refuse one that is far off.
    pub fn seal(
        &self,
        apdu: &Apdu<'_>,
        mode: SecurityMode,
        iv: u32,
    ) -> Result<Vec<u8>, SecurityError> {
        let authentication = Authentication::C1222 {
            key_id: Some(self.key_id),
            iv: Some(iv),
        };
        self.seal_with(apdu, mode, Some(authentication), iv)
    }

    /// Like [`seal`](Self::seal) for an APDU after the logon pair, but leaves key id and IV out of
    /// the header. The IV stays the same all session, so every APDU needs a new invocation id.
    pub fn seal_in_session(
        &self,
        apdu: &Apdu<'_>,
        mode: SecurityMode,
        session: &Session,
    ) -> Result<Vec<u8>, SecurityError> {
        self.seal_with(apdu, mode, None, session.sending_iv())
    }

    /// Verifies an APDU that carries its IV, and decrypts it if it is in mode 2.
    ///
    /// This takes the bytes as they were received, because those are what the MAC covers.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<Opened<'a>, SecurityError> {
        let sealed = self.inspect(bytes)?;
        self.verify(&sealed, sealed.iv.ok_or(SecurityError::NoIv)?)
    }

    /// Like [`open`](Self::open), but takes the IV from `session` if the APDU has none.
    ///
    /// Pass only APDUs that are called to this side. One of its own, reflected, verifies under the
    /// other [`IvRule`](super::IvRule), and a session that has no rule yet would keep to that.
    pub fn open_in_session<'a>(
        &self,
        bytes: &'a [u8],
        session: &mut Session,
    ) -> Result<Opened<'a>, SecurityError> {
        let sealed = self.inspect(bytes)?;
        match sealed.iv {
            Some(iv) => self.verify(&sealed, iv),
            None => session.receive(|iv| self.verify(&sealed, iv)),
        }
    }

    /// Encodes the APDU with a blank MAC and reads it back, so that the sender builds its
    /// canonified cleartext with the very code that the receiver uses.
    fn seal_with(
        &self,
        apdu: &Apdu<'_>,
        mode: SecurityMode,
        authentication: Option<Authentication<'_>>,
        iv: u32,
    ) -> Result<Vec<u8>, SecurityError> {
        let epsem = apdu.epsem().ok_or(SecurityError::Segment)?;
        if epsem.control().security_mode() != SecurityMode::Cleartext {
            return Err(SecurityError::AlreadySealed);
        }
        let body = Zeroizing::new([epsem.body(), &[0; MAC_LEN]].concat());
        let control = epsem.control().with_security_mode(mode);
        let blank = Apdu {
            authentication,
            payload: Payload::Epsem(Epsem::from_parts(control, &body)),
            ..*apdu
        };
        let mut bytes = Zeroizing::new(blank.to_vec());
        let cleartext = self.cleartext(&self.inspect(&bytes)?, iv);

        let body_start = bytes.len() - body.len();
        let (text, mac) = bytes[body_start..].split_at_mut(epsem.body().len());
        mac.copy_from_slice(&self.key.encrypt(&cleartext, secret_part(mode, text))?);
        Ok(core::mem::take(&mut bytes))
    }

    /// Parses a protected APDU, and checks that it is one for this context.
    fn inspect<'a>(&self, bytes: &'a [u8]) -> Result<Sealed<'a>, SecurityError> {
        let (apdu, wire) = decode(bytes, self.max_len)?;
        let epsem = apdu.epsem().ok_or(SecurityError::Segment)?;
        let mac = epsem.mac().ok_or(SecurityError::Cleartext)?;
        if apdu
            .mechanism
            .is_some_and(|name| name.as_bytes() != EAX_PRIME)
        {
            return Err(SecurityError::OtherMechanism);
        }
        if apdu.called_ap_title.is_none() {
            return Err(SecurityError::NoCalledTitle);
        }
        let (key_id, iv) = match apdu.authentication {
            Some(Authentication::C1222 { key_id, iv }) => (key_id.unwrap_or(0), iv),
            Some(_) => return Err(SecurityError::OtherMechanism),
            None => (self.key_id, None),
        };
        if key_id != self.key_id {
            return Err(SecurityError::OtherKey(key_id));
        }
        Ok(Sealed {
            header: canonical::header(&apdu, &epsem, &wire, &self.base),
            apdu,
            epsem,
            mac,
            iv,
        })
    }

    fn verify<'a>(&self, sealed: &Sealed<'a>, iv: u32) -> Result<Opened<'a>, SecurityError> {
        let mode = sealed.epsem.control().security_mode();
        let mut text = Zeroizing::new(sealed.epsem.protected().to_vec());
        let cleartext = self.cleartext(sealed, iv);
        self.key
            .decrypt(&cleartext, secret_part(mode, &mut text), sealed.mac)?;
        Ok(Opened {
            apdu: sealed.apdu,
            sealed: sealed.epsem,
            plaintext: text,
            iv,
        })
    }

    /// What EAX' authenticates without encrypting: the header, and in mode 1 the services too.
    fn cleartext(&self, sealed: &Sealed<'_>, iv: u32) -> Zeroizing<Vec<u8>> {
        let readable = match sealed.epsem.control().security_mode() {
            SecurityMode::Encrypted => &[],
            _ => sealed.epsem.protected(),
        };
        Zeroizing::new(
            [
                &sealed.header[..],
                &[self.key_id],
                &iv.to_be_bytes(),
                readable,
            ]
            .concat(),
        )
    }
}

/// What EAX' encrypts: all of the text in mode 2, and none of it in mode 1.
fn secret_part(mode: SecurityMode, text: &mut [u8]) -> &mut [u8] {
    match mode {
        SecurityMode::Encrypted => text,
        _ => &mut [],
    }
}

/// A protected APDU whose MAC has not been checked.
struct Sealed<'a> {
    apdu: Apdu<'a>,
    epsem: Epsem<'a>,
    header: Vec<u8>,
    mac: [u8; MAC_LEN],
    iv: Option<u32>,
}

/// An APDU whose MAC was right. Its plaintext is wiped on drop.
pub struct Opened<'a> {
    apdu: Apdu<'a>,
    sealed: Epsem<'a>,
    plaintext: Zeroizing<Vec<u8>>,
    iv: u32,
}

impl Opened<'_> {
    /// The APDU with [`epsem`](Self::epsem) as its payload.
    pub fn apdu(&self) -> Apdu<'_> {
        Apdu {
            payload: Payload::Epsem(self.epsem()),
            ..self.apdu
        }
    }

    /// The EPSEM as it was before it was sealed: in security mode 0, with no MAC.
    pub fn epsem(&self) -> Epsem<'_> {
        self.sealed.with_plaintext(&self.plaintext)
    }

    /// The mode that the APDU came in.
    pub fn security_mode(&self) -> SecurityMode {
        self.sealed.control().security_mode()
    }

    /// The IV that protected the APDU, whether it came from the header or from the session.
    pub fn iv(&self) -> u32 {
        self.iv
    }
}

impl fmt::Debug for Opened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Opened").field(&self.apdu).finish()
    }
}
