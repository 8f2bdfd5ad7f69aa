//! Whole AmphiKey handshakes, from the Open to a session at each end, and a session's records.
//! Ephemeral key generation is included.

use amphikey::{
    Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Identity, LinkKey, LinkSecret,
    Mode, Open, Session,
};
use anyhow::{Result, ensure};
use rand::rng;

use super::{Case, Stopwatch};

/// The paper's packet of 12,000 bits.
pub const PACKET_LEN: usize = 1500;

/// Bytes in the client's flight.
pub struct ReplyLengths {
    pub deniable: usize,
    pub raccoon: usize,
    pub ml_dsa: usize,
}

pub(super) fn cases() -> Result<(Vec<Case>, ReplyLengths)> {
    let (deniable_case, deniable) =
        Pair::new(Mode::Deniable, Algorithm::Raccoon)?.case(DENIABLE)?;
    let (raccoon_case, raccoon) = Pair::new(Mode::Authenticated, Algorithm::Raccoon)?.case([
        "authenticated_handshake",
        "authenticated_client",
        "authenticated_server",
    ])?;
    let (ml_dsa_case, ml_dsa) = Pair::new(Mode::Authenticated, Algorithm::MlDsa65)?.case([
        "ml_dsa_handshake",
        "ml_dsa_client",
        "ml_dsa_server",
    ])?;
    let lengths = ReplyLengths {
        deniable,
        raccoon,
        ml_dsa,
    };
    Ok((
        vec![deniable_case, raccoon_case, ml_dsa_case, records()?],
        lengths,
    ))
}

fn records() -> Result<Case> {
    let pair = Pair::new(Mode::Deniable, Algorithm::Raccoon)?;
    let ([mut client, mut server], _) = pair.shake_hands(&mut Stopwatch::default(), DENIABLE)?;
    Ok(Case::new(32, move |watch| {
        let record = watch.time("ascon_encrypt", || client.seal(&[3; PACKET_LEN]))?;
        watch.time("ascon_decrypt", || server.open(&record))?;
        Ok(())
    }))
}

/// The figures for both ends together, for the client and for the server.
type Names = [&'static str; 3];

const DENIABLE: Names = ["deniable_handshake", "deniable_client", "deniable_server"];

struct Pair {
    mode: Mode,
    client: Identity,
    server: Identity,
    secret: LinkSecret,
    link: LinkKey,
}

impl Pair {
    fn new(mode: Mode, algorithm: Algorithm) -> Result<Self> {
        let rng = &mut rng();
        let client = Identity::generate(algorithm, rng)?;
        let secret = LinkSecret::generate(rng);
        Ok(Self {
            mode,
            link: secret.derive(&client.fingerprint(), Epoch::generate(rng)),
            secret,
            client,
            server: Identity::generate(algorithm, rng)?,
        })
    }

    fn case(self, names: Names) -> Result<(Case, usize)> {
        let (_, reply_len) = self.shake_hands(&mut Stopwatch::default(), names)?;
        let case = Case::new(8, move |watch| self.shake_hands(watch, names).map(drop));
        Ok((case, reply_len))
    }

    /// Returns the client's session and the server's, and the length of the Reply.
    fn shake_hands(
        &self,
        watch: &mut Stopwatch,
        [both, client, server]: Names,
    ) -> Result<([Session; 2], usize)> {
        let (at_client, at_server, rng) = (&[both, client], &[both, server], &mut rng());
        let (client, open) = watch.time_as(at_client, || {
            let (client, server) = (self.client.fingerprint(), self.server.fingerprint());
            let open = Open::new(self.mode, client, server, self.link.epoch(), rng);
            let bytes = open.to_bytes();
            let credentials = self.credentials(&self.client, &self.server, || self.link.clone());
            anyhow::Ok((AwaitingHello::new(open, credentials)?, bytes))
        })?;
        let (hello, server) = watch.time_as(at_server, || {
            let open = Open::from_bytes(&open)?;
            // A hub stores no link keys.
            let link = || self.secret.derive(&open.client(), open.epoch());
            let credentials = self.credentials(&self.server, &self.client, link);
            let server = AwaitingReply::new(&open, credentials, rng)?;
            anyhow::Ok((server.hello(), server))
        })?;
        let (client, reply) = watch.time_as(at_client, || client.receive_hello(&hello, rng))?;
        let server = watch.time_as(at_server, || server.receive_reply(&reply))?;
        ensure!(
            client.id() == server.id(),
            "the two ends made different sessions"
        );
        Ok(([client, server], reply.len()))
    }

    fn credentials(
        &self,
        own: &Identity,
        peer: &Identity,
        link: impl FnOnce() -> LinkKey,
    ) -> Credentials {
        match self.mode {
            Mode::Deniable => Credentials::Deniable(link()),
            Mode::Authenticated => Credentials::Authenticated {
                identity: own.clone(),
                peer: peer.public_key().clone(),
            },
        }
    }
}
