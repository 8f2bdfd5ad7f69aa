//! Messages cross a channel whole, once and in order, however they are cut and mixed.

use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::{Channel, Sequence};
use crate::wire::{Body, Kind, Packet, Route};

#[derive(Debug, Clone, Copy)]
enum Fate {
    Arrives,
    Repeats,
    IsLost,
}

fn channel(now: Instant, first: u32, lossy: bool, apdu_limit: u16) -> Channel {
    let route = Route {
        to: ".1".parse().unwrap(),
        from: ".2".parse().unwrap(),
        channel: Sequence::new(0).id(0),
    };
    let cookie = (u128::from(first) << 96).to_be_bytes();
    let mut channel = Channel::new(now, route, cookie, lossy, apdu_limit).unwrap();
    channel.set_record_limit(1 << 16);
    channel
}

proptest! {
    #![proptest_config(amphikey_testkit::seeded(256))]

    #[test]
    fn messages_survive_any_fragmentation_and_order(
        messages in vec(vec(any::<u8>(), 1..2000), 1..6),
        apdu_limit in 128..1500_u16,
        lossy in proptest::bool::weighted(0.8),
        // The second makes the sequence numbers wrap.
        first in prop_oneof![any::<u32>(), u32::MAX - 20..],
        fates in vec(
            (any::<Index>(), prop_oneof![8 => Just(Fate::Arrives), 3 => Just(Fate::Repeats), 1 => Just(Fate::IsLost)]),
            0..60,
        ),
    ) {
        let mut now = Instant::now();
        let [mut sender, mut receiver] = [(); 2].map(|()| channel(now, first, lossy, apdu_limit));
        for message in &messages {
            sender.send(now, Kind::Record, message.clone());
        }

        let (mut fates, mut in_flight) = (fates.into_iter().filter(|_| lossy), Vec::new());
        let mut has_lost = false;
        loop {
            in_flight.extend(std::iter::from_fn(|| sender.poll_transmit()));
            if in_flight.is_empty() {
                let Some(due) = sender.poll_timeout() else { break };
                prop_assert!(has_lost, "only a loss should need a second attempt");
                now = due.max(now + Duration::from_millis(1));
                prop_assert!(sender.handle_timeout(now).is_ok());
                continue;
            }
            let apdu = match fates.next() {
                None => in_flight.remove(0),
                Some((which, Fate::Arrives)) => in_flight.remove(which.index(in_flight.len())),
                Some((which, Fate::Repeats)) => which.get(&in_flight).clone(),
                Some((which, Fate::IsLost)) => {
                    in_flight.remove(which.index(in_flight.len()));
                    has_lost = true;
                    continue;
                }
            };
            prop_assert!(apdu.len() <= apdu_limit.into());
            let Body::Fragment(fragment) = Packet::parse(&apdu).unwrap().body else {
                panic!("a sender sends only fragments");
            };
            if receiver.handle_fragment(now, &fragment) {
                sender.handle_acknowledgement(now, fragment.id);
            }
        }

        let received = std::iter::from_fn(|| receiver.poll_message());
        let received: Vec<_> = received.map(|message| message.unwrap().bytes).collect();
        prop_assert_eq!((received, sender.backlog()), (messages, 0));
    }
}
