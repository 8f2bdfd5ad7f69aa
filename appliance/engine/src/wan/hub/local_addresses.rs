//! On a wildcard address: which of the hub's addresses each UDP peer writes to.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use amphikey_model::endpoint::Ends;

/// The least number of unlinked peers that are remembered. Their addresses can be forged.
const STRANGERS: usize = 8192;

#[derive(Debug, Default)]
pub struct LocalAddresses {
    at: BTreeMap<SocketAddr, IpAddr>,
    kept: usize,
}

impl LocalAddresses {
    /// `linked` lists the peers that must not be forgotten.
    pub fn note(&mut self, Ends { from, to }: Ends, linked: impl Iterator<Item = SocketAddr>) {
        let Some(to) = to else {
            self.at.remove(&from);
            return;
        };
        if self.at.len() >= 2 * self.kept + STRANGERS {
            let known = linked.filter_map(|peer| Some((peer, *self.at.get(&peer)?)));
            self.at = known.collect();
            self.kept = self.at.len();
        }
        self.at.insert(from, to);
    }

    pub fn ends_of(&self, from: SocketAddr) -> Ends {
        let to = self.at.get(&from).copied();
        Ends { from, to }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forged_senders_do_not_evict_a_linked_peer() {
        let ends = |port| Ends {
            from: ([127, 0, 0, 1], port).into(),
            to: Some([127, 0, 0, 2].into()),
        };
        let mut local_addresses = LocalAddresses::default();
        (1..30_000).for_each(|port| local_addresses.note(ends(port), [ends(1).from].into_iter()));
        assert_eq!(local_addresses.ends_of(ends(1).from), ends(1));
        assert!(local_addresses.at.len() <= STRANGERS + 2);
    }
}
