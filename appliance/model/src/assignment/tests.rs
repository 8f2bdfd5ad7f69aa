use std::collections::BTreeMap;
use std::io::Write;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::*;

fn meter(number: u32, port: u16) -> Meter {
    let json = format!(r#"{{"ap_title":"2.9.{number}","address":"tcp://192.0.2.7:{port}"}}"#);
    serde_json::from_str(&json).unwrap()
}

fn list(ports: &BTreeMap<u32, u16>) -> Vec<Meter> {
    ports.iter().map(|(n, port)| meter(*n, *port)).collect()
}

/// What a gateway has after one search.
fn searched(mut search: Search, mut own: Meters, hubs: &Meters, former: &Meters) -> Meters {
    while !search.is_over() {
        let asked = Comparison::parse(&search.ask(7, &own).to_bytes()).unwrap();
        let Comparison::Meters(number, splits) = asked else {
            panic!("{asked:?}");
        };
        let answer = Update::answering([0; 32], (number, &splits), hubs, former);
        let answer = Update::parse(&answer.to_bytes()).unwrap();
        let Step::Answer(7, rest) = &answer.step else {
            panic!("{answer:?}");
        };
        own = answer.apply_to(&own);
        search.take_answer(rest.as_ref(), &answer.splits, &own);
    }
    own
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn every_way_to_a_list_gives_the_same_list(
        old in btree_map(0..2000u32, 1..3u16, 0..1200),
        changes in prop_oneof![vec((0..2000u32, 0..3u16), 0..9), vec((0..2000u32, 0..3u16), 0..1500)],
    ) {
        let mut new = old.clone();
        new.extend(changes);
        new.retain(|_, port| *port != 0);
        let (old, listed) = (Meters::from(list(&old)), list(&new));
        let (new, none) = (Meters::from(listed.clone()), Meters::default());
        for reached in [
            old.replaced(listed.clone()),
            searched(Search::new(&[], &old), old.clone(), &new, &none),
            searched(Search::new(&[], &old), old.clone(), &new, &old),
            searched(Search::for_all(), old.clone(), &new, &old),
        ] {
            prop_assert_eq!(reached.hash(), new.hash());
            prop_assert_eq!(reached.to_vec(), &listed[..]);
        }
    }
}

#[test]
fn a_head_is_rebuilt_from_the_clauses_that_stay() {
    let of = |head: &str| Replica::from_parts(head.into(), Meters::default(), None);
    let (old, new) = (of("{a}{b}{c}{d}"), of("{a}{b}{x}{d}{c}"));
    let parts = new.head_from(&old.clause_hashes());
    assert_eq!(
        serde_json::to_string(&parts).unwrap(),
        r#"[[0,2],"{x}",[3,1],[2,1]]"#
    );
    let rebuilt = |old: &Replica| rebuild_head(old.head(), &parts, &new.digest());
    assert_eq!(rebuilt(&old).as_ref(), Some(new.head()));
    assert_eq!(rebuilt(&of("{a}{z}{c}{d}")), None);
    assert_eq!(rebuilt(&of("{a}")), None);
}

/// The test vector of the specification.
#[test]
fn a_digest_is_as_specified() {
    let replica = Replica::from_parts("{}".into(), vec![meter(1, 1153)].into(), None);
    assert_eq!(
        hex::encode(replica.digest()),
        "4823426767d7d4faffeb3fd6edbb4a2e44136fa355b3678a1146ad16f7e8649e"
    );
}

#[test]
fn a_message_that_expands_past_its_limit_is_refused() {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), Default::default());
    encoder.write_all(&vec![b' '; MAX_LEN + 1]).unwrap();
    let bomb = encoder.finish().unwrap();
    for error in [Update::parse(&bomb).err(), Comparison::parse(&bomb).err()] {
        assert!(format!("{:#}", error.unwrap()).contains("it expands to over"));
    }
}
