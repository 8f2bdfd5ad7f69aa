use std::fmt;

use amphikey::{Fingerprint, Mode, PublicKey};
use rustls::{CommonState, HandshakeKind};

use crate::{certificates, code_points, link};

/// Who is at the other end of a connection, and how that was proved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Peer {
    fingerprint: Fingerprint,
    mode: Mode,
}

impl Peer {
    /// The peer of a client or server connection whose config came from an
    /// [`Endpoint`](crate::Endpoint). With tokio-rustls, pass `stream.get_ref().1`.
    ///
    /// It is `None` until the handshake is complete, and for standard TLS.
    pub fn of(connection: &CommonState) -> Option<Self> {
        if connection.is_handshaking() || connection.handshake_kind()? == HandshakeKind::Resumed {
            return None;
        }
        let mode = code_points::mode_of(connection.negotiated_key_exchange_group()?.name())?;
        let presented = connection.peer_certificates()?.first()?;
        let fingerprint = match mode {
            Mode::Deniable => link::presented_name(presented).ok()?,
            Mode::Authenticated => PublicKey::from_der(presented)
                .or_else(|_| certificates::subject_key(presented))
                .ok()?
                .fingerprint(),
        };
        Some(Self { fingerprint, mode })
    }

    /// The fingerprint of the peer's key. It is the same in both modes, and with a certificate.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The connection's mode.
    pub fn mode(&self) -> Mode {
        self.mode
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.fingerprint, self.mode)
    }
}
