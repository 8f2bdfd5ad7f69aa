//! A hub's and a gateway's receipts, joined by a queue, on a virtual clock and disk.

use amphikey_model::evidence::AnyReceipt;
use amphikey_model::evidence::testing::handshake;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::*;

const HUB: usize = 0;
const GATEWAY: usize = 1;
const TIMEOUT: Duration = Duration::from_secs(60);

struct World {
    now: Instant,
    rng: StdRng,
    ends: [Receipts; 2],
    /// What each end has signed, and whether that was flushed before it was sent.
    signed: [Vec<(AnyReceipt, bool)>; 2],
    proved: [Vec<Entry>; 2],
    ended: [Option<Option<String>>; 2],
    is_disk_full: bool,
    drops_receipts: bool,
}

fn peer() -> Fingerprint {
    [0; 32].into()
}

fn terms(signing: Signing) -> Terms {
    Terms {
        signing,
        keeps_content: true,
        time: 1,
    }
}

impl World {
    fn new(features: Features) -> Self {
        let (mut rng, now) = (StdRng::seed_from_u64(1), crate::time::test_start());
        let ends = handshake(&mut rng).1.map(|ledger| {
            let mut end = Receipts::new(TIMEOUT, Box::new(StdRng::from_rng(&mut rng)));
            end.set_features(peer(), features);
            end.open_session(now, peer(), None, ledger);
            end
        });
        Self {
            now,
            rng,
            ends,
            signed: Default::default(),
            proved: Default::default(),
            ended: Default::default(),
            is_disk_full: false,
            drops_receipts: false,
        }
    }

    fn request(&mut self, signing: Signing) -> Logged {
        let request = Envelope::Request {
            ticket: Ticket {
                flow: 1,
                request: 1,
            },
            policy: 0,
            listener: "",
            apdu: b"apdu",
        };
        let ([hub, gateway], now, mut logged) = (&mut self.ends, self.now, None);
        let transmit = |provable: &Envelope<'_>| {
            if let Envelope::Provable {
                session,
                counter,
                salt,
                inner,
            } = *provable
            {
                let content = Content {
                    roster: Default::default(),
                    salt,
                    envelope: inner.to_vec(),
                    opening: None,
                };
                logged = gateway
                    .receive(now, &peer(), (session, counter), content, terms(signing))
                    .ok();
            }
            Ok(())
        };
        hub.send(
            now,
            &peer(),
            (&request, &Default::default()),
            terms(signing),
            transmit,
        )
        .unwrap();
        logged.unwrap()
    }

    fn set_outcome(&mut self, logged: Logged, signing: Signing) {
        self.ends[GATEWAY].set_outcome(
            self.now,
            &peer(),
            logged,
            Outcome::Delivered,
            terms(signing),
        );
    }

    fn run_for(&mut self, millis: u64) {
        let until = self.now + Duration::from_millis(millis);
        loop {
            while self.act(HUB) || self.act(GATEWAY) {}
            let due = self.ends.iter().filter_map(Receipts::poll_timeout).min();
            let Some(due) = due.filter(|due| *due <= until) else {
                return self.now = until;
            };
            self.now = self.now.max(due);
            self.ends
                .iter_mut()
                .for_each(|end| end.handle_timeout(self.now, |_| false));
        }
    }

    fn act(&mut self, end: usize) -> bool {
        match self.ends[end].poll_action() {
            None => return false,
            Some(Action::Store(Task::File {
                job,
                work,
                flush_first,
                ..
            })) => {
                let (receipt, is_stored) = (work.run(&mut self.rng), !self.is_disk_full);
                if job.covers.is_none() {
                    self.signed[end].push((receipt.clone().unwrap(), flush_first));
                }
                let proof = self.ends[end].handle_filed(
                    self.now,
                    Filed {
                        job,
                        receipt,
                        is_stored,
                    },
                );
                self.proved[end].extend(proof.into_iter().flat_map(|proof| proof.entries));
            }
            Some(Action::Send(_, bytes)) => {
                let other = &mut self.ends[1 - end];
                match Envelope::parse(&bytes).unwrap() {
                    Envelope::Done { session } => {
                        other.handle_done(self.now, &peer(), session).unwrap()
                    }
                    _ if self.drops_receipts => {}
                    Envelope::Receipt { bytes } => other.handle_receipt(&peer(), bytes, false),
                    Envelope::ChainedReceipt { bytes } => {
                        other.handle_receipt(&peer(), bytes, true)
                    }
                    other => panic!("{other:?}"),
                }
            }
            Some(Action::EndLink(_, offence)) => self.ended[end] = Some(offence),
            Some(Action::Store(Task::Close(_)) | Action::RenewSession(_)) => {}
        }
        true
    }
}

#[test]
fn a_command_is_flushed_and_signed_at_once_in_the_kind_that_the_peer_takes() {
    for (features, is_chained) in [
        (Features::CHAINED_RECEIPTS, true),
        (Features::default(), false),
    ] {
        let mut world = World::new(features);
        let command = world.request(Signing::BeforeDelivery);
        world.run_for(1);
        assert_eq!(world.proved[GATEWAY], [command.entry]);
        let [(receipt, true)] = &world.signed[HUB][..] else {
            panic!("{:?}", world.signed[HUB]);
        };
        assert_eq!(matches!(receipt, AnyReceipt::Chained(_)), is_chained);

        world.set_outcome(command, Signing::BeforeDelivery);
        world.run_for(500);
        assert_eq!(world.proved[HUB], [command.entry]);
        assert!(matches!(world.signed[GATEWAY][..], [(_, false)]));
    }
}

#[test]
fn a_stream_of_commands_shares_a_receipt_every_100_ms() {
    let mut world = World::new(Features::CHAINED_RECEIPTS);
    world.request(Signing::BeforeDelivery);
    for _ in 0..200 {
        world.request(Signing::BeforeDelivery);
        world.run_for(5);
    }
    assert_eq!(
        (world.signed[HUB].len(), world.proved[GATEWAY].len()),
        (10, 201)
    );
}

#[test]
fn within_a_minute_costs_each_end_one_receipt_and_raises_no_alarm() {
    let mut world = World::new(Features::CHAINED_RECEIPTS);
    world
        .ends
        .iter_mut()
        .for_each(|end| end.set_timeout(Duration::from_secs(2)));
    for _ in 0..50 {
        let read = world.request(Signing::WithinAMinute);
        world.set_outcome(read, Signing::WithinAMinute);
        world.run_for(1000);
    }
    world.run_for(9000);
    assert_eq!(world.signed.each_ref().map(Vec::len), [1, 1]);
    assert_eq!(world.proved.each_ref().map(Vec::len), [50, 50]);
    world.run_for(600_000);
    assert_eq!(world.ended, [None, None]);
}

#[test]
fn a_receipt_that_the_hub_could_not_store_never_leaves_it() {
    let mut world = World::new(Features::CHAINED_RECEIPTS);
    world.is_disk_full = true;
    world.request(Signing::BeforeDelivery);
    world.run_for(1000);
    assert_eq!(
        (world.proved[GATEWAY].len(), &world.ended[HUB]),
        (0, &Some(None))
    );
}

#[test]
fn a_receipt_that_is_owed_ends_the_link_at_its_timeout() {
    let mut world = World::new(Features::CHAINED_RECEIPTS);
    world.drops_receipts = true;
    world.request(Signing::BeforeDelivery);
    world.run_for(59_999);
    assert_eq!(world.ended, [None, None]);
    world.run_for(1);
    let offence = Some(Some("has not sent a receipt that it owes".into()));
    assert_eq!(world.ended, [offence.clone(), offence]);
}

#[test]
fn the_final_receipt_waits_for_the_last_outcome() {
    let mut world = World::new(Features::CHAINED_RECEIPTS);
    let command = world.request(Signing::BeforeDelivery);
    world.ends[HUB].close_all(world.now);
    world.run_for(10_000);
    assert!(world.signed[GATEWAY].is_empty() && !world.ends[HUB].is_settled());

    world.set_outcome(command, Signing::BeforeDelivery);
    world.run_for(0);
    assert!(
        world
            .signed
            .iter()
            .all(|all| all.last().unwrap().0.is_final())
    );
    assert!(world.ends.iter().all(Receipts::is_settled));
}

#[test]
fn a_device_with_no_room_left_loses_its_link_for_what_it_sends_unasked() {
    for (used, is_ended) in [(950, false), (1000, true)] {
        let mut world = World::new(Features::CHAINED_RECEIPTS);
        let hub = &mut world.ends[HUB];
        hub.set_quota(Quota::new(1000, 0, [(None, used)]), false);
        let session = hub.sessions_of(&peer()).next().unwrap().ledger.session();
        let content = Content {
            roster: Default::default(),
            salt: [0; 16],
            envelope: vec![0; 60_000],
            opening: None,
        };
        let refused = Terms {
            keeps_content: false,
            ..terms(Signing::WithinASecond)
        };
        let logged = hub.receive(world.now, &peer(), (session.hint(), 0), content, refused);
        assert_eq!((logged.is_err(), hub.unstored == 0), (is_ended, is_ended));
        assert!(hub.unstored < 60_000);
        world.run_for(0);
        assert_eq!(world.ended[HUB].is_some(), is_ended);
    }
}
