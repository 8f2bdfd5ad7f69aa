//! What a finished handshake rests on, so that the peer store can be asked about it again.

use amphikey::{Epoch, Fingerprint};
use rustls::CommonState;

use crate::gate::Gate;
use crate::{Endpoint, Peer, Refusal, certificates};

#[derive(Debug)]
pub(crate) struct Admission {
    pub(crate) peer: Peer,
    gate: Gate,
    basis: Basis,
}

#[derive(Debug)]
enum Basis {
    RawKey,
    /// The keys of the intermediate authorities.
    Chain(Vec<Fingerprint>),
    Link(Epoch),
}

impl Admission {
    /// `link` is the epoch that a Deniable client was held to.
    pub(crate) fn of(
        connection: &CommonState,
        endpoint: &Endpoint,
        link: Option<Epoch>,
    ) -> Option<Self> {
        let basis = match link {
            Some(epoch) => Basis::Link(epoch),
            None if endpoint.has_certificates() => {
                let issuers = connection.peer_certificates()?.iter().skip(1);
                let keys = issuers.map(|issuer| certificates::subject_key(issuer).ok());
                let keys = keys.map(|key| Some(key?.fingerprint()));
                Basis::Chain(keys.collect::<Option<_>>()?)
            }
            None => Basis::RawKey,
        };
        Some(Self {
            peer: Peer::of(connection)?,
            gate: endpoint.gate().clone(),
            basis,
        })
    }

    /// Fails if the peer store would refuse the same handshake now.
    pub(crate) fn check(&self) -> Result<(), Refusal> {
        let (gate, peer) = (&self.gate, self.peer.fingerprint());
        match &self.basis {
            Basis::RawKey => gate.trusted_key(peer).map(drop),
            Basis::Chain(issuers) => {
                gate.screen(peer)?;
                issuers.iter().try_for_each(|key| gate.screen_issuer(*key))
            }
            Basis::Link(epoch) => gate.link_key(peer, *epoch).map(drop),
        }
    }
}
