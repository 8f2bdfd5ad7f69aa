//! Commands that wait for their receipt, and whatever of their flows has come behind them.

use std::collections::HashSet;

use amphikey::evidence::{Entry, Receipt};
use amphikey::{Fingerprint, Mode, SessionId};

use super::Notary;

/// The most bytes that may wait on one link.
const MAX_HELD: usize = 16 << 20;

/// An envelope from a peer, on its way to the relay.
#[derive(Debug)]
pub struct Arrival {
    pub mode: Mode,
    pub envelope: Vec<u8>,
    /// The flow of a request, which no later one of that flow may pass.
    pub flow: Option<u64>,
    /// What to sign if the relay accepts it.
    pub booking: Option<(SessionId, Entry)>,
    pub awaits_receipt: bool,
}

impl Arrival {
    pub fn unsigned(mode: Mode, flow: Option<u64>, envelope: Vec<u8>) -> Self {
        Self {
            mode,
            envelope,
            flow,
            booking: None,
            awaits_receipt: false,
        }
    }
}

impl Notary {
    pub fn is_holding(&self, peer: &Fingerprint) -> bool {
        self.accounts
            .get(peer)
            .is_some_and(|account| !account.held.is_empty())
    }

    /// Returns the arrival unless it has to wait.
    pub fn pass(&mut self, peer: &Fingerprint, arrival: Arrival) -> Option<Arrival> {
        let Some(account) = self.accounts.get_mut(peer) else {
            return Some(arrival);
        };
        if !arrival.awaits_receipt
            && !arrival
                .flow
                .is_some_and(|flow| account.held_flows.contains(&flow))
        {
            return Some(arrival);
        }
        if account.held_bytes > MAX_HELD {
            self.end(
                *peer,
                Some("sends more commands than can wait for their receipt".into()),
            );
        } else {
            account.held_bytes += arrival.envelope.len() + size_of::<Arrival>();
            account.held_flows.extend(arrival.flow);
            account.held.push_back(arrival);
        }
        None
    }

    /// Returns the arrivals that no longer wait, in order.
    pub(super) fn release(&mut self, peer: &Fingerprint, receipt: &Receipt) -> Vec<Arrival> {
        let Some(account) = self.accounts.get_mut(peer) else {
            return Vec::new();
        };
        let signed: HashSet<_> = receipt
            .entries
            .iter()
            .map(|entry| (receipt.session, *entry))
            .collect();
        let held = std::mem::take(&mut account.held);
        (account.held_bytes, account.held_flows) = (0, HashSet::new());

        let released = held.into_iter().filter_map(|mut arrival| {
            arrival.awaits_receipt &= !arrival
                .booking
                .is_some_and(|booking| signed.contains(&booking));
            self.pass(peer, arrival)
        });
        released.collect()
    }
}
