//! Several clients of one device, each dialling another address of servers that share a key.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use amphikey::Voucher;

use super::{Client, Shared, State};
use crate::Finished;
use crate::link::{Frame, Link};

/// A challenge follows its Reply within a round trip, so only the latest few can be named.
const REMEMBERED: usize = 8;

/// A handshake of another client of this device.
pub(super) struct Sibling {
    /// What a challenge would call it.
    token: u64,
    voucher: Voucher,
    is_claimed: Arc<AtomicBool>,
}

impl Shared {
    /// The proof names a session of `link`, so a false server cannot pass it on to the real one.
    pub(super) fn answer_challenge(&self, token: u64, link: &Link) -> Frame {
        let sibling = self.siblings.iter().find(|sibling| sibling.token == token);
        let Some((sibling, session)) = sibling.zip(link.sessions.ids().next()) else {
            return Frame::Pong(Some(token));
        };
        sibling.is_claimed.store(true, Ordering::Relaxed);
        Frame::Claim(token, sibling.voucher.vouch(session))
    }
}

impl Client {
    /// Whether the [`Job`](crate::Job) behind this result was this client's latest.
    pub fn awaits(&self, finished: &Finished) -> bool {
        finished.owner.serial == self.shared.handshakes
    }

    /// Tells this client of a handshake that another client of the same device is about to finish.
    /// Call it after the other's [`handle_finished`](Self::handle_finished), and before its Reply
    /// is sent.
    ///
    /// Should both have reached one server, the later then goes down with
    /// [`AlreadyLinked`](crate::DownReason::AlreadyLinked), and is not taken for a copy of the key.
    pub fn note_sibling(&mut self, sibling: &Self) {
        if let State::Connected(connection) = &sibling.state
            && let Some(token) = connection.link.challenge_token()
            && let Some(voucher) = connection.link.voucher()
        {
            self.shared.siblings.truncate(REMEMBERED - 1);
            self.shared.siblings.push_front(Sibling {
                token,
                voucher: voucher.clone(),
                is_claimed: Arc::clone(&connection.is_claimed),
            });
        }
    }

    /// Cuts short the wait that follows a failure, so that [`Event::Dial`](crate::Event::Dial)
    /// comes at once. A client that is not driven stays down, so the caller chooses which to dial.
    pub fn redial(&mut self, now: Instant) {
        if let State::Waiting { until } = &mut self.state {
            *until = now;
            self.handle_timeout(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use amphikey::{Algorithm, Epoch, Identity, LinkSecret};
    use rand::rngs::StdRng;

    use super::*;
    use crate::{ClientConfig, DownReason, Event, Path, Server, ServerConfig, Transport};

    /// A server, a client that has the device's link, and a newcomer whose Reply is yet to leave.
    struct Contest {
        now: Instant,
        server: Server,
        clients: Vec<Client>,
    }

    impl Contest {
        fn new() -> Self {
            let (now, rng) = (Instant::now(), &mut rand::rng());
            let [hub, device] =
                [(); 2].map(|()| Identity::generate(Algorithm::MlDsa65, rng).unwrap());
            let config = ClientConfig::new(device.clone(), hub.public_key().clone());
            let mut server =
                Server::new(ServerConfig::new(hub, LinkSecret::generate(rng)), now, rng);
            server.trust(now, device.public_key().clone(), Epoch::generate(rng));
            let mut contest = Self {
                now,
                server,
                clients: Vec::new(),
            };
            for _ in 0..2 {
                contest.run();
                let mut client = Client::new(config.clone(), rand::make_rng::<StdRng>());
                client.handle_connected(now, Transport::Tcp);
                contest.clients.push(client);
            }
            contest.deliver();
            let [incumbent, newcomer] = &mut contest.clients[..] else {
                unreachable!()
            };
            let job = newcomer.poll_job().unwrap();
            newcomer.handle_finished(now, job.run(rng));
            incumbent.note_sibling(newcomer);
            contest
        }

        /// Until nothing moves without a client's job.
        fn deliver(&mut self) {
            let (now, mut is_moving) = (self.now, true);
            while std::mem::take(&mut is_moving) {
                for (stream, client) in (0..).zip(&mut self.clients) {
                    while let Some(apdu) = client.poll_transmit() {
                        self.server.handle_apdu(now, Path::Stream(stream), &apdu);
                    }
                }
                while let Some(job) = self.server.poll_job() {
                    self.server.handle_finished(now, job.run(&mut rand::rng()));
                }
                while let Some(transmit) = self.server.poll_transmit() {
                    let index = usize::from(transmit.path != Path::Stream(0));
                    self.clients[index].handle_apdu(now, &transmit.apdu);
                    is_moving = true;
                }
            }
        }

        fn run(&mut self) {
            self.deliver();
            while let Some(job) = self.clients.first_mut().and_then(Client::poll_job) {
                self.clients[0].handle_finished(self.now, job.run(&mut rand::rng()));
                self.deliver();
            }
        }

        fn link(&mut self, client: usize) -> &mut Link {
            match &mut self.clients[client].state {
                State::Connected(connection) => &mut connection.link,
                _ => panic!("not connected"),
            }
        }

        /// Whether the server reports a duplicate, and why the newcomer goes down.
        fn outcome(mut self) -> (bool, DownReason) {
            self.run();
            let is_reported = std::iter::from_fn(|| self.server.poll_event())
                .any(|event| matches!(event, Event::Duplicate { .. }));
            let reason =
                std::iter::from_fn(|| self.clients[1].poll_event()).find_map(|event| match event {
                    Event::Down { reason, .. } => Some(reason),
                    _ => None,
                });
            (is_reported, reason.unwrap())
        }
    }

    #[test]
    fn a_sibling_proves_its_claim() {
        assert_eq!(Contest::new().outcome(), (false, DownReason::AlreadyLinked));
    }

    #[test]
    fn a_claim_that_knows_only_the_token_is_a_duplicate() {
        let mut contest = Contest::new();
        contest.clients[0].shared.siblings[0].voucher =
            Contest::new().link(1).voucher().unwrap().clone();
        assert_eq!(contest.outcome(), (true, DownReason::Duplicate));
    }

    #[test]
    fn a_claim_that_was_made_on_another_link_is_a_duplicate() {
        let mut contest = Contest::new();
        let (now, token) = (contest.now, contest.link(1).challenge_token().unwrap());
        let claim = contest.clients[0]
            .shared
            .answer_challenge(token, Contest::new().link(0));
        contest.clients[0].shared.siblings.clear();
        // The Reply arrives first, and then the claim in answer to its challenge.
        while let Some(apdu) = contest.clients[1].poll_transmit() {
            contest.server.handle_apdu(now, Path::Stream(1), &apdu);
        }
        let job = contest.server.poll_job().unwrap();
        contest
            .server
            .handle_finished(now, job.run(&mut rand::rng()));
        contest.link(0).send_frame(now, &claim);
        assert_eq!(contest.outcome(), (true, DownReason::Duplicate));
    }

    #[test]
    fn a_server_is_not_believed_about_a_claim_that_no_sibling_made() {
        let mut contest = Contest::new();
        contest.clients[0].shared.siblings[0].is_claimed = Arc::default();
        assert_eq!(contest.outcome(), (false, DownReason::Duplicate));
    }
}
