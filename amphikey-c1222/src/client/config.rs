//! Who a client is, and whom it dials.

use amphikey::{Fingerprint, Identity, LinkKey, PublicKey};
use c1222::ApTitle;

use crate::{Limits, default_ap_title};

/// Who a [`Client`](crate::Client) is, and whom it dials.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClientConfig {
    /// The device's key.
    pub identity: Identity,
    /// The only server key that is accepted.
    pub server: PublicKey,
    /// What events call the server, if not its fingerprint. Give each of a device's
    /// [siblings](crate::Client::note_sibling) random bytes of its own.
    pub peer: Option<Fingerprint>,
    /// The last [`Event::LinkKey`](crate::Event::LinkKey). Without one, the first session is
    /// Authenticated and fetches it.
    pub link_key: Option<LinkKey>,
    /// The device's ApTitle on the link.
    pub ap_title: ApTitle,
    /// The server's ApTitle.
    pub server_ap_title: ApTitle,
    /// Limits and timers.
    pub limits: Limits,
}

impl ClientConfig {
    /// A configuration with no link key, and the default ApTitles and limits.
    pub fn new(identity: Identity, server: PublicKey) -> Self {
        Self {
            ap_title: default_ap_title(&identity.fingerprint()),
            server_ap_title: default_ap_title(&server.fingerprint()),
            identity,
            server,
            peer: None,
            link_key: None,
            limits: Limits::default(),
        }
    }
}

/// What [`Client::enrol`](crate::Client::enrol) needs: a new key, and what a token holds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EnrolConfig {
    /// The key to enrol.
    pub identity: Identity,
    /// The only server key that is accepted.
    pub server: Fingerprint,
    /// From [`LinkSecret::derive_token`](amphikey::LinkSecret::derive_token).
    pub token: LinkKey,
    /// The device's ApTitle on the link.
    pub ap_title: ApTitle,
    /// The server's ApTitle.
    pub server_ap_title: ApTitle,
    /// Limits and timers.
    pub limits: Limits,
}

impl EnrolConfig {
    /// A configuration with the default ApTitles and limits.
    pub fn new(identity: Identity, server: Fingerprint, token: LinkKey) -> Self {
        Self {
            ap_title: default_ap_title(&identity.fingerprint()),
            server_ap_title: default_ap_title(&server),
            identity,
            server,
            token,
            limits: Limits::default(),
        }
    }
}

/// Either configuration, as it stands now.
#[derive(Debug)]
pub(super) struct Settings {
    pub(super) identity: Identity,
    pub(super) server: Fingerprint,
    /// What events call the server.
    pub(super) peer: Fingerprint,
    /// An enrolling client has it only once the server has introduced itself.
    pub(super) server_key: Option<PublicKey>,
    pub(super) link_key: Option<LinkKey>,
    pub(super) is_enrolling: bool,
    pub(super) ap_title: ApTitle,
    pub(super) server_ap_title: ApTitle,
    pub(super) limits: Limits,
}

impl From<ClientConfig> for Settings {
    fn from(config: ClientConfig) -> Self {
        Self {
            identity: config.identity,
            server: config.server.fingerprint(),
            peer: config.peer.unwrap_or(config.server.fingerprint()),
            server_key: Some(config.server),
            link_key: config.link_key,
            is_enrolling: false,
            ap_title: config.ap_title,
            server_ap_title: config.server_ap_title,
            limits: config.limits.clamped(),
        }
    }
}

impl From<EnrolConfig> for Settings {
    fn from(config: EnrolConfig) -> Self {
        Self {
            identity: config.identity,
            server: config.server,
            peer: config.server,
            server_key: None,
            link_key: Some(config.token),
            is_enrolling: true,
            ap_title: config.ap_title,
            server_ap_title: config.server_ap_title,
            limits: config.limits.clamped(),
        }
    }
}
