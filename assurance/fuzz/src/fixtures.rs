//! Keys and sessions that are the same in every run, so that a finding can be repeated.

use std::sync::LazyLock;

use amphikey::{
    Algorithm, AwaitingHello, AwaitingReply, Credentials, Epoch, Identity, LinkSecret, Mode, Open,
    Session,
};
use rand::SeedableRng;
use rand::rngs::StdRng;
use sha2::{Digest, Sha256};

pub const MODES: [Mode; 2] = [Mode::Deniable, Mode::Authenticated];
pub const ALGORITHMS: [Algorithm; 2] = [Algorithm::MlDsa65, Algorithm::Raccoon];

pub fn rng(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

pub fn epoch(number: u8) -> Epoch {
    [number; 16].into()
}

pub fn link_secret() -> LinkSecret {
    LinkSecret::generate(&mut rng(1))
}

/// One of eight identities of each algorithm.
pub fn identity(algorithm: Algorithm, number: usize) -> &'static Identity {
    static ALL: LazyLock<[[Identity; 8]; 2]> = LazyLock::new(|| {
        let mut rng = rng(2);
        ALGORITHMS.map(|algorithm| {
            std::array::from_fn(|_| Identity::generate(algorithm, &mut rng).unwrap())
        })
    });
    &ALL[usize::from(algorithm == Algorithm::Raccoon)][number]
}

/// What identity 0, the server, and identity 1, the client, bring to a handshake.
pub struct Pair {
    pub open: Open,
    pub client: Credentials,
    pub server: Credentials,
}

impl Pair {
    pub fn new(mode: Mode, algorithm: Algorithm, rng: &mut StdRng) -> Self {
        let (server, client) = (identity(algorithm, 0), identity(algorithm, 1));
        let credentials = |own: &Identity, peer: &Identity| match mode {
            Mode::Deniable => {
                Credentials::Deniable(link_secret().derive(&client.fingerprint(), epoch(1)))
            }
            Mode::Authenticated => Credentials::Authenticated {
                identity: own.clone(),
                peer: peer.public_key().clone(),
            },
        };
        Self {
            open: Open::new(
                mode,
                client.fingerprint(),
                server.fingerprint(),
                epoch(1),
                rng,
            ),
            client: credentials(client, server),
            server: credentials(server, client),
        }
    }

    /// The client's session and the server's.
    pub fn connect(self, rng: &mut StdRng) -> [Session; 2] {
        let server = AwaitingReply::new(&self.open, self.server, rng).unwrap();
        let client = AwaitingHello::new(self.open, self.client).unwrap();
        let (session, reply) = client.receive_hello(&server.hello(), rng).unwrap();
        [session, server.receive_reply(&reply).unwrap()]
    }
}

/// The start of a SHA-256, which several formats guard against accidents with.
pub fn checksum<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let digest = Sha256::digest(bytes);
    std::array::from_fn(|index| digest[index])
}
