//! The two key-exchange groups.

use amphikey::Mode;
use amphikey::tls::{self, KeyShare};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::{Error, NamedGroup, PeerMisbehaved, ProtocolVersion};

use crate::code_points;
use crate::provider::system_rng;

pub(crate) fn for_mode(mode: Mode) -> &'static dyn SupportedKxGroup {
    match mode {
        Mode::Deniable => &Group(Mode::Deniable),
        Mode::Authenticated => &Group(Mode::Authenticated),
    }
}

#[derive(Debug)]
struct Group(Mode);

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        Ok(Box::new(Offer {
            group: self.name(),
            share: KeyShare::generate(self.0, &mut system_rng()),
        }))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let (answer, secret) = tls::answer(self.0, share, &mut system_rng())
            .map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(CompletedKeyExchange {
            group: self.name(),
            pub_key: answer,
            secret: secret.expose().as_slice().into(),
        })
    }

    fn name(&self) -> NamedGroup {
        code_points::group_of(self.0)
    }

    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3
    }
}

/// A client's share, until the server answers it.
struct Offer {
    group: NamedGroup,
    share: KeyShare,
}

impl ActiveKeyExchange for Offer {
    fn complete(self: Box<Self>, answer: &[u8]) -> Result<SharedSecret, Error> {
        match self.share.finish(answer) {
            Ok(secret) => Ok(secret.expose().as_slice().into()),
            Err(_) => Err(PeerMisbehaved::InvalidKeyShare.into()),
        }
    }

    fn pub_key(&self) -> &[u8] {
        self.share.as_bytes()
    }

    fn group(&self) -> NamedGroup {
        self.group
    }
}
