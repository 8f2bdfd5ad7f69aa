//! The operations that the daemon calls as methods.

use std::net::SocketAddr;

use amphikey::{Algorithm, Epoch, Fingerprint, LinkSecret, PublicKey};
use amphikey_model::changes::Changes;
use amphikey_model::enrolment::Notice;
use amphikey_model::evidence::Usage;
use amphikey_model::keys::{Keys, Observation, Proved, Successor};
use amphikey_model::name::Name;
use amphikey_model::sightings::Sightings;
use amphikey_model::usage::{Month, Tally};
use amphikey_store::evidence::Store;
use amphikey_store::registry::Subscription;
use anyhow::Result;
use zeroize::Zeroizing;

use crate::cluster::membership::{Member, Roster};
use crate::devices::enrolment::Admission;
use crate::devices::usage::RankedUsage;
use crate::evidence::Upkeep;
use crate::folder::KeyStamp;
use crate::keys::hub_sync::{Custody, KeyChore, LackedKey};
use crate::node::Node;
use crate::runtime::Revisions;
use crate::runtime::tunnels::{Progress, Update};

impl Node {
    pub fn custody(&self) -> Result<Custody> {
        crate::keys::hub_sync::identify(self)
    }

    pub fn tend_keys(&mut self, custody: &Custody, keys: &Keys) -> Result<KeyChore> {
        crate::keys::hub_sync::step(self, custody, keys)
    }

    pub fn lend_hub_key(&self, key: &Fingerprint) -> Result<Zeroizing<String>> {
        crate::keys::hub_sync::lend_hub_key(self, key)
    }

    pub fn store_hub_key(&mut self, lacked: &LackedKey, from: &Name, pem: &str) -> Result<()> {
        crate::keys::hub_sync::store_hub_key(self, lacked, from, pem)
    }

    pub fn as_member(
        &self,
        key: &PublicKey,
        bound: Option<SocketAddr>,
        roster: &Roster,
    ) -> Result<Member> {
        crate::cluster::membership::as_member(self, key, bound, roster)
    }

    pub fn roster(&mut self, secret: &LinkSecret, known: &Roster) -> Result<Roster> {
        crate::cluster::membership::load(self, secret, known)
    }

    pub fn enter_hub(&mut self, own: Member, known: &Roster) -> Result<Roster> {
        crate::cluster::membership::register(self, own, known)
    }

    pub fn remove_hubs_again(&mut self, secret: &LinkSecret, known: &Roster) -> Result<()> {
        crate::cluster::membership::remove_hubs_again(self, secret, known)
    }

    pub fn remembered_roster(&self) -> Result<Roster> {
        crate::cluster::membership::remembered(self)
    }

    pub fn remember_removals(&self, roster: &Roster) -> Result<()> {
        crate::cluster::membership::remember_removals(self, roster)
    }

    pub fn subscribe(
        &self,
        hear: impl Fn() + Send + Sync + 'static,
    ) -> Result<Option<Subscription>> {
        crate::runtime::subscribe(self, hear)
    }

    pub fn redeem_token(&mut self, id: Epoch, key: PublicKey) -> Result<Admission> {
        crate::devices::enrolment::redeem(self, id, key)
    }

    pub fn evidence_store(&self) -> Store {
        crate::evidence::store(self)
    }

    pub fn tend_evidence(&mut self, upkeep: &mut Upkeep, is_last: bool) -> Result<()> {
        crate::evidence::maintain(self, upkeep, is_last)
    }

    pub fn evidence_usage(&self, upkeep: &Upkeep) -> Usage {
        crate::evidence::usage(self, upkeep)
    }

    pub fn publish_evidence(&mut self, upkeep: &mut Upkeep) -> Result<()> {
        crate::evidence::publish(self, upkeep)
    }

    pub fn prepare_successor(&mut self, algorithm: Algorithm) -> Result<Successor> {
        crate::keys::field::prepare_successor(self, algorithm)
    }

    pub fn note_hub_key(&mut self, key: &PublicKey) -> Result<()> {
        crate::keys::field::note_hub_key(self, key)
    }

    pub fn adopt_keys(&mut self, proved: &Proved) -> Result<()> {
        crate::keys::field::adopt_keys(self, proved)
    }

    pub fn changes(&mut self, seen: &mut Revisions) -> Result<Changes> {
        crate::runtime::changes(self, seen)
    }

    pub fn some_changes(&mut self, seen: &mut Revisions, budget: usize) -> Result<Changes> {
        crate::runtime::some_changes(self, seen, budget)
    }

    pub fn keys_to_serve(&self) -> Result<(Keys, KeyStamp)> {
        crate::keys::load_to_serve(self)
    }

    pub fn changed_keys(&self, seen: &mut KeyStamp) -> Result<Option<Keys>> {
        crate::keys::load_if_changed(self, seen)
    }

    pub fn file_notice(&mut self, notice: &Notice) -> Result<Option<Name>> {
        crate::backup::recovery::file_notice(self, notice)
    }

    pub fn store_bars(&mut self) -> Result<()> {
        crate::runtime::store_revocations(self)
    }

    pub fn accept_successor(&mut self, name: &Name, key: PublicKey, claim: &[u8]) -> Result<()> {
        crate::devices::rotation::accept_successor(self, name, key, claim)
    }

    pub fn record_observations(&mut self, observations: &[Observation]) -> Result<()> {
        crate::devices::rotation::record_observations(self, observations)
    }

    pub fn store_assignment(&mut self, encoded: &[u8]) -> Result<()> {
        crate::runtime::store_assignment(self, encoded)
    }

    pub fn store_sightings(&mut self, sightings: &mut Sightings) -> Result<()> {
        crate::meters::store_activity(self, sightings)
    }

    pub fn first_updates(&mut self, keys: KeyStamp) -> Result<(Vec<Update>, Progress)> {
        crate::runtime::tunnels::first_updates(self, keys)
    }

    pub fn updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        crate::runtime::tunnels::updates(self, progress)
    }

    pub fn key_updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        crate::runtime::tunnels::key_updates(self, progress)
    }

    pub fn bar_updates(&mut self, progress: &mut Progress) -> Result<Vec<Update>> {
        crate::runtime::tunnels::revocation_updates(self, progress)
    }

    pub fn devices_over_budget(&mut self, month: Month) -> Result<Vec<RankedUsage>> {
        crate::devices::usage::devices_over_budget(self, month)
    }

    pub fn store_usage(&mut self, tally: &mut Tally, current: Month) -> Result<()> {
        crate::devices::usage::store(self, tally, current)
    }
}
