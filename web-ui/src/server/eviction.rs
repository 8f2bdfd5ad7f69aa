//! Chooses the connection to close when too many are open, so that no client can lock others out.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::IpAddr;

const MAX_CONNECTIONS: usize = 512;
const MAX_PER_SOURCE: usize = 128;
/// More than a browser opens. A source with no more than this keeps its authenticated connections.
const FAIR_SHARE: usize = 16;

#[derive(Debug, Clone, Copy)]
pub struct Connection {
    /// An address, or an IPv6 /64.
    pub source: IpAddr,
    pub is_authenticated: bool,
}

#[derive(Debug, PartialEq)]
pub enum Admission {
    Accept,
    /// Accept it, and close the connection with this index.
    Evict(usize),
    Refuse,
}

/// `open` has the oldest first.
pub fn decide(open: &[Connection], newcomer: IpAddr) -> Admission {
    let mut counts = HashMap::from([(newcomer, 0)]);
    for it in open {
        *counts.entry(it.source).or_default() += 1;
    }
    let evicted = if counts[&newcomer] >= MAX_PER_SOURCE {
        // Evict and do not just refuse: behind a proxy, all users share one address.
        open.iter()
            .position(|it| it.source == newcomer && !it.is_authenticated)
    } else if open.len() >= MAX_CONNECTIONS {
        // The newcomer is still anonymous, so it evicts an authenticated connection only from a
        // source that has more than its share.
        let is_evictable = |it: &Connection| {
            !it.is_authenticated || counts[&it.source] > FAIR_SHARE.max(counts[&newcomer] + 1)
        };
        let candidates = open.iter().enumerate().filter(|(_, it)| is_evictable(it));
        let chosen = candidates.max_by_key(|(index, it)| {
            let count = counts[&it.source];
            (
                count > FAIR_SHARE,
                !it.is_authenticated,
                count,
                Reverse(*index),
            )
        });
        chosen.map(|(index, _)| index)
    } else {
        return Admission::Accept;
    };
    evicted.map_or(Admission::Refuse, Admission::Evict)
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;
    use std::ops::Range;

    use super::*;

    fn address(number: u32) -> IpAddr {
        Ipv4Addr::from_bits(number).into()
    }

    fn connections(sources: Range<u32>, each: usize, is_authenticated: bool) -> Vec<Connection> {
        let connection = |source| Connection {
            source: address(source),
            is_authenticated,
        };
        sources
            .flat_map(|source| vec![connection(source); each])
            .collect()
    }

    #[test]
    fn the_source_with_the_most_connections_loses_one() {
        for is_authenticated in [false, true] {
            let open = [
                connections(0..1, 6, false),
                connections(1..2, 122, is_authenticated),
                connections(2..5, 128, is_authenticated),
            ]
            .concat();
            assert_eq!(decide(&open, address(0)), Admission::Evict(128));
            assert_eq!(decide(&open[1..], address(0)), Admission::Accept);
        }
    }

    #[test]
    fn anonymous_connections_are_evicted_before_authenticated_ones() {
        let open = [
            connections(0..1, FAIR_SHARE, true),
            connections(1..497, 1, false),
        ]
        .concat();
        assert_eq!(decide(&open, address(999)), Admission::Evict(FAIR_SHARE));
        assert_eq!(
            decide(&connections(0..32, FAIR_SHARE, true), address(999)),
            Admission::Refuse
        );
    }

    #[test]
    fn a_source_at_its_limit_evicts_only_its_own_anonymous_connections() {
        let open = [connections(0..1, 9, false), connections(1..2, 127, true)].concat();
        let with_last =
            |is_authenticated| [open.clone(), connections(1..2, 1, is_authenticated)].concat();
        assert_eq!(decide(&with_last(false), address(1)), Admission::Evict(136));
        assert_eq!(decide(&with_last(true), address(1)), Admission::Refuse);
    }
}
