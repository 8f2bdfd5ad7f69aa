//! Receipts for Authenticated Mode: logs each message, decides when to sign, and checks that the
//! peer signs too.

mod quota;
mod session;
mod task;
#[cfg(test)]
mod tests;
mod timers;
mod verify;
mod writer;

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use amphikey::evidence::{Entry, Ledger, Outcome, Party, Salt};
use amphikey::{Fingerprint, Mode, SessionHint, SessionId};
use amphikey_c1222::{Envelope, Features, SendError, Ticket};
use amphikey_model::broadcast::Roster;
use amphikey_model::evidence::{Content, Message};
use amphikey_model::name::Name;
use amphikey_model::policy::Signing;
use anyhow::{Context, Result};
use rand::CryptoRng;

pub use self::quota::{Need, Quota};
use self::session::{Session, WITHIN_A_MINUTE};
pub use self::task::{EvidenceReport, EvidenceTask, Report};
use self::task::{Filed, Job, Task, Work};
pub use self::verify::Proof;
pub use self::writer::{EvidenceStore, EvidenceWriter};
use crate::hashing::FastMap;

/// With this much evidence waiting for the disk, new requests get `bsy`. At twice that, a peer that
/// sends more loses its link.
const MAX_UNSTORED: usize = 64 << 20;
/// The most replaced sessions of one peer that may still await their final receipts.
const MAX_SESSIONS: usize = 64;

const NO_SESSION: &str = "it names no open session";

pub struct Receipts {
    peers: FastMap<Fingerprint, Peer>,
    timers: BTreeSet<(Instant, Fingerprint)>,
    actions: VecDeque<Action>,
    /// How long a peer may owe a receipt.
    timeout: Duration,
    /// `None` until the store has been measured.
    quota: Option<Quota>,
    /// The store deletes old evidence to fit new, so only a measurement can show that it is full.
    deletes_early: bool,
    unstored: usize,
    is_store_broken: bool,
    next_renewal: Option<Instant>,
    /// For salts, openings and one-time keys.
    pub rng: Box<dyn CryptoRng + Send>,
}

/// The state of one link.
#[derive(Debug, Default)]
struct Peer {
    /// The device whose share of the quota its evidence uses.
    device: Option<Name>,
    takes_chained_receipts: bool,
    /// Oldest first. We send only on the last.
    sessions: Vec<Session>,
    timer: Option<Instant>,
    /// When its last message came.
    heard_at: Option<Instant>,
    is_ending: bool,
}

#[derive(Debug)]
pub enum Action {
    Store(Task),
    /// An encoded envelope for the Authenticated session. If it cannot be sent, the link must end.
    Send(Fingerprint, Vec<u8>),
    RenewSession(Fingerprint),
    /// With the peer's offence, if it is to blame.
    EndLink(Fingerprint, Option<String>),
}

/// A peer's message in a session's ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Logged {
    pub session: SessionId,
    pub entry: Entry,
}

/// When a message is signed, and how it is stored.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    pub signing: Signing,
    /// Otherwise only its digest is stored.
    pub keeps_content: bool,
    /// Seconds since 1970.
    pub time: u64,
}

/// Why a link cannot carry a provable request now.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Its session is being replaced.
    NoSession,
    QuotaFull,
    StoreBroken,
    StoreBehind,
}

impl Receipts {
    pub fn new(timeout: Duration, rng: Box<dyn CryptoRng + Send>) -> Self {
        Self {
            peers: FastMap::default(),
            timers: BTreeSet::new(),
            actions: VecDeque::new(),
            timeout,
            quota: None,
            deletes_early: false,
            unstored: 0,
            is_store_broken: false,
            next_renewal: None,
            rng,
        }
    }

    pub fn poll_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    pub fn set_quota(&mut self, quota: Quota, deletes_early: bool) {
        (self.quota, self.deletes_early) = (Some(quota), deletes_early);
    }

    pub fn set_features(&mut self, peer: Fingerprint, features: Features) {
        let state = self.peers.entry(peer).or_default();
        state.takes_chained_receipts = features.contains(Features::CHAINED_RECEIPTS);
    }

    pub fn set_store_broken(&mut self, now: Instant, is_broken: bool) {
        self.is_store_broken = is_broken;
        for peer in self.peers.keys().copied().collect::<Vec<_>>() {
            self.schedule(now, peer);
        }
    }

    /// A new Authenticated session is live, so the earlier ones begin to close.
    pub fn open_session(
        &mut self,
        now: Instant,
        peer: Fingerprint,
        device: Option<Name>,
        ledger: Ledger,
    ) {
        self.close_sessions(now, &peer);
        let state = self.peers.entry(peer).or_default();
        state.device = device;
        state.sessions.push(Session::new(ledger));
        if state.sessions.len() > MAX_SESSIONS {
            let offence = "has not closed its old sessions";
            self.end(peer, Some(offence.into()));
        }
    }

    /// Tells every peer that we send no more, so that both ends can make their final receipts.
    pub fn close_all(&mut self, now: Instant) {
        for peer in self.peers.keys().copied().collect::<Vec<_>>() {
            self.close_sessions(now, &peer);
        }
    }

    pub fn close_sessions(&mut self, now: Instant, peer: &Fingerprint) {
        let sessions = self.peers.get_mut(peer).map(|it| &mut it.sessions);
        for open in sessions.into_iter().flatten() {
            if open.done_at.is_none() {
                open.done_at = Some(now);
                let session = open.ledger.session().hint();
                let done = Envelope::Done { session }.to_bytes();
                self.actions.push_back(Action::Send(*peer, done));
            }
        }
        self.schedule(now, *peer);
    }

    pub fn is_settled(&self) -> bool {
        self.peers.keys().all(|peer| self.is_settled_with(peer))
    }

    pub fn is_settled_with(&self, peer: &Fingerprint) -> bool {
        let state = self.peers.get(peer);
        state.is_none_or(|state| state.sessions.iter().all(Session::is_empty))
    }

    /// Signs and stores what is left. Returns how many messages the peer has not signed for.
    pub fn link_ended(&mut self, peer: &Fingerprint) -> usize {
        let Some(mut state) = self.peers.remove(peer) else {
            return 0;
        };
        if let Some(at) = state.timer {
            self.timers.remove(&(at, *peer));
        }
        // Queued actions for this peer must not reach its next link.
        self.actions.retain(|action| match action {
            Action::Send(to, _) | Action::RenewSession(to) | Action::EndLink(to, None) => {
                to != peer
            }
            Action::Store(_) | Action::EndLink(_, Some(_)) => true,
        });

        for open in &mut state.sessions {
            while !open.is_empty() && self.sign(*peer, open, true, state.takes_chained_receipts) {}
            self.unstored -= open.unstored.len();
            let close = Task::Close(open.ledger.session());
            self.actions.push_back(Action::Store(close));
        }
        state.sessions.iter().map(Session::owed_count).sum()
    }

    /// What keeps us from sending a request on this link, or from accepting one.
    pub fn obstacle(&self, peer: &Fingerprint, need: Need) -> Option<Obstacle> {
        let Some(state) = self.peers.get(peer).filter(|state| !state.is_ending) else {
            return Some(Obstacle::NoSession);
        };
        if self.is_store_broken || state.sessions.iter().any(|open| open.is_damaged) {
            Some(Obstacle::StoreBroken)
        } else if !self.has_space(peer, need) {
            Some(Obstacle::QuotaFull)
        } else if self.unstored > MAX_UNSTORED {
            Some(Obstacle::StoreBehind)
        } else {
            let current = state.sessions.last();
            current
                .is_none_or(|open| open.done_at.is_some())
                .then_some(Obstacle::NoSession)
        }
    }

    pub fn has_space(&self, peer: &Fingerprint, need: Need) -> bool {
        let known = self.quota.as_ref().zip(self.peers.get(peer));
        known.is_none_or(|(quota, state)| quota.admits(&state.device, need))
    }

    /// Even a digest or a handshake uses space, so a device that adds one past its quota is cut
    /// off.
    fn enforce_quota(&mut self, peer: &Fingerprint) {
        let is_hub = (self.sessions_of(peer)).any(|open| open.ledger.party() == Party::Server);
        if is_hub && !self.has_space(peer, Need::Command) {
            let offence = "adds to its evidence although its quota is full";
            self.end(*peer, Some(offence.into()));
        }
    }

    /// Wraps a request or an answer, gives it to `transmit`, and logs it if that succeeds.
    pub fn send(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        (envelope, roster): (&Envelope<'_>, &Roster),
        terms: Terms,
        transmit: impl FnOnce(&Envelope<'_>) -> Result<(), SendError>,
    ) -> Result<(), SendError> {
        let state = self.peers.get_mut(peer);
        let open = state
            .and_then(|state| state.sessions.last_mut())
            .filter(|open| open.done_at.is_none())
            .ok_or(SendError::NoSession(Mode::Authenticated))?;
        let (inner, mut salt) = (envelope.to_bytes(), Salt::default());
        self.rng.fill_bytes(&mut salt);
        transmit(&Envelope::Provable {
            session: open.ledger.session().hint(),
            counter: open.ledger.next_counter(),
            salt,
            inner: &inner,
        })?;

        let signed = envelope.without_secrets().unwrap_or(inner);
        let entry = open.ledger.sent(&salt, &signed);
        let (ticket, stamp) = match *envelope {
            Envelope::Stamped { ticket, stamp, .. } | Envelope::Broadcast { ticket, stamp, .. } => {
                (Some(ticket), Some(stamp))
            }
            Envelope::Request { ticket, .. } => (Some(ticket), None),
            _ => (None, None),
        };
        if ticket.is_some() {
            // The peer knows the outcome only once it has written the request, or that has expired.
            let lifetime = Duration::from_millis(stamp.map_or(0, |it| it.lifetime.into()));
            open.expect(now + lifetime + delay_of(terms.signing), entry, ticket);
        }
        // A gateway's disk may be stolen, so only the hub stores the opening of a commitment.
        let secrets = stamp.and_then(|stamp| stamp.secrets);
        let secrets = secrets.filter(|_| entry.sender == Party::Server);
        let content = terms.keeps_content.then_some(Content {
            salt,
            envelope: signed,
            roster: roster.clone(),
            opening: secrets.map(|secrets| secrets.seal),
        });
        let added = open.append(Some(Message::new(entry, terms.time, content)));
        open.note_unsigned(now, terms.signing);
        self.count_unstored(peer, added);
        self.schedule(now, *peer);
        Ok(())
    }

    /// Logs a peer's message, for which it now owes a receipt. [`set_outcome`](Self::set_outcome)
    /// must follow.
    pub fn receive(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        (session, counter): (SessionHint, u64),
        content: Content,
        terms: Terms,
    ) -> Result<Logged> {
        if self.unstored > 2 * MAX_UNSTORED {
            self.end(*peer, None);
        } else if !terms.keeps_content {
            self.enforce_quota(peer);
        }
        let open = self.find(peer, session).filter(|it| !it.peer_is_done);
        let open = open.context(NO_SESSION)?;
        let Ok(entry) = (open.ledger).received(counter, &content.salt, &content.envelope) else {
            let offence = format!("sent message {counter} out of sequence");
            self.end(*peer, Some(offence.clone()));
            anyhow::bail!("it {offence}");
        };
        open.expect(now + delay_of(terms.signing), entry, None);
        open.undecided += 1;
        let session = open.ledger.session();
        let content = terms.keeps_content.then_some(content);
        let added = open.append(Some(Message::new(entry, terms.time, content)));
        self.count_unstored(peer, added);
        self.schedule(now, *peer);
        Ok(Logged { session, entry })
    }

    /// Delays the proof for this message until its receipt has been through an fsync.
    pub fn flush_before_proof(&mut self, peer: &Fingerprint, logged: Logged) {
        if let Some(open) = self.find(peer, logged.session.hint()) {
            open.awaiting_flush.insert(logged.entry.counter);
        }
    }

    /// Records a message's outcome for our next receipt. `terms` are those of the message itself.
    pub fn set_outcome(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        logged: Logged,
        outcome: Outcome,
        terms: Terms,
    ) {
        // Unlike `find`, this includes a link that is ending, whose last receipt is still to come.
        let mut sessions = self.sessions_of(peer);
        if let Some(open) = sessions.find(|open| open.ledger.session() == logged.session) {
            open.undecided -= 1;
            open.ledger.dispose(logged.entry, outcome, terms.time);
            open.note_unsigned(now, terms.signing.min(Signing::WithinASecond));
        }
        drop(sessions);
        self.schedule(now, *peer);
    }

    pub fn note_traffic(&mut self, now: Instant, peer: &Fingerprint) {
        if let Some(state) = self.peers.get_mut(peer) {
            state.heard_at = Some(now);
        }
    }

    /// The peer has refused a request. With plain receipts, it then owes none for it.
    pub fn note_refusal(&mut self, peer: &Fingerprint, ticket: Ticket) {
        self.sessions_of(peer)
            .for_each(|open| open.note_refusal(ticket));
    }

    /// The peer has answered a request, and so can no longer say that it refused it.
    pub fn note_answer(&mut self, peer: &Fingerprint, ticket: Ticket) {
        self.sessions_of(peer).any(|open| open.note_answer(ticket));
    }

    pub fn handle_done(
        &mut self,
        now: Instant,
        peer: &Fingerprint,
        session: SessionHint,
    ) -> Result<()> {
        let open = self.find(peer, session).context(NO_SESSION)?;
        open.peer_is_done = true;
        // We have not replaced this session, so the peer is stopping.
        if open.done_at.is_none() {
            self.close_sessions(now, peer);
        }
        self.schedule(now, *peer);
        Ok(())
    }

    /// Asks for the link to be closed. `offence` is what its peer has done wrong.
    pub fn end(&mut self, peer: Fingerprint, offence: Option<String>) {
        let state = self.peers.get_mut(&peer);
        if state.is_some_and(|state| !std::mem::replace(&mut state.is_ending, true)) {
            self.actions.push_back(Action::EndLink(peer, offence));
        }
    }

    /// Returns whether there was anything to sign.
    fn sign(
        &mut self,
        peer: Fingerprint,
        open: &mut Session,
        closing: bool,
        may_chain: bool,
    ) -> bool {
        let Some(work) = open.draft(closing, may_chain, &mut *self.rng) else {
            return false;
        };
        // A gateway may delete what its hub has signed for, so a hub always does an fsync first.
        let flush_first = open.signing == Some(true) || open.ledger.party() == Party::Server;
        let task = file(peer, open, work, None, flush_first);
        self.actions.push_back(task);
        true
    }

    fn count_unstored(&mut self, peer: &Fingerprint, bytes: usize) {
        self.unstored += bytes;
        self.charge(peer, bytes);
    }

    fn charge(&mut self, peer: &Fingerprint, bytes: usize) {
        if let (Some(quota), Some(state)) = (&mut self.quota, self.peers.get(peer))
            && !self.deletes_early
        {
            quota.charge(&state.device, bytes as u64);
        }
    }

    fn sessions_of(&mut self, peer: &Fingerprint) -> impl Iterator<Item = &mut Session> + use<'_> {
        let state = self.peers.get_mut(peer);
        state.into_iter().flat_map(|state| &mut state.sessions)
    }

    fn find(&mut self, peer: &Fingerprint, session: SessionHint) -> Option<&mut Session> {
        let state = self.peers.get_mut(peer).filter(|it| !it.is_ending)?;
        let mut sessions = state.sessions.iter_mut();
        sessions.find(|open| open.ledger.session().hint() == session)
    }
}

impl std::fmt::Debug for Receipts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(&self.peers).finish()
    }
}

/// How much longer than usual a peer may take to sign.
fn delay_of(signing: Signing) -> Duration {
    match signing {
        Signing::WithinAMinute => WITHIN_A_MINUTE,
        Signing::WithinASecond | Signing::BeforeDelivery => Duration::ZERO,
    }
}

fn file(
    peer: Fingerprint,
    open: &mut Session,
    work: Work,
    covers: Option<Vec<Entry>>,
    flush_first: bool,
) -> Action {
    open.tasks_out += 1;
    Action::Store(Task::File {
        job: Job {
            peer,
            session: open.ledger.session(),
            records_len: open.unstored.len(),
            covers,
        },
        records: std::mem::take(&mut open.unstored),
        work: Box::new(work),
        flush_first,
    })
}
