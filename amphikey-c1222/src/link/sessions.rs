//! The sessions of one link, and how a new one takes an old one's place.

use std::time::{Duration, Instant};

use amphikey::{Mode, Session, SessionHint, SessionId};

use crate::{Refusal, SessionKeys};

/// How long records are still accepted on a replaced session: the peer switches a moment later,
/// and may have a queue.
const GRACE: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub(crate) struct Live {
    pub(super) session: Session,
    pub(crate) since: Instant,
    /// The age limit at its start. A lower one, set later, must not find it long expired.
    pub(crate) rekey_after: Duration,
    /// Records sealed and opened.
    pub(crate) records: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Sessions {
    /// Indexed by the MODE byte, as is `replaced`.
    live: [Option<Live>; 2],
    replaced: [Option<Session>; 2],
    /// What the live session was made under, and then the replaced one.
    keys: [[Option<SessionKeys>; 2]; 2],
    /// Its handshake is done, but no valid record has arrived on it yet.
    pub(super) unconfirmed: Option<Session>,
}

pub(super) struct Opened {
    pub(super) mode: Mode,
    pub(super) plaintext: Vec<u8>,
    /// The record was the first of a new session, which is live from now on.
    pub(super) confirmed: bool,
}

impl Sessions {
    pub(crate) fn live(&self, mode: Mode) -> Option<&Live> {
        self.live[index(mode)].as_ref()
    }

    pub(super) fn live_mut(&mut self, mode: Mode) -> Option<&mut Live> {
        self.live[index(mode)].as_mut()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Mode, &Live)> {
        self.live
            .iter()
            .flatten()
            .map(|live| (live.session.mode(), live))
    }

    pub(crate) fn keys(&self, mode: Mode) -> Option<SessionKeys> {
        self.keys[index(mode)][0]
    }

    /// Notes the keys of the session that has just gone live.
    pub(crate) fn note_keys(&mut self, mode: Mode, keys: SessionKeys) {
        self.keys[index(mode)] = [Some(keys), self.keys(mode)];
    }

    /// Wipes the replaced sessions whose keys no longer hold. Returns whether those of all live
    /// ones do.
    pub(crate) fn retain_replaced(&mut self, holds: impl Fn(Mode, &SessionKeys) -> bool) -> bool {
        let mut all_hold = true;
        for mode in [Mode::Deniable, Mode::Authenticated] {
            let [live, replaced] =
                self.keys[index(mode)].map(|keys| keys.is_none_or(|keys| holds(mode, &keys)));
            self.replaced[index(mode)].take_if(|_| !replaced);
            all_hold &= live;
        }
        all_hold
    }

    /// Of those that open records, the live ones first.
    pub(crate) fn ids(&self) -> impl Iterator<Item = SessionId> {
        let live = self.live.iter().flatten().map(|live| &live.session);
        live.chain(self.replaced.iter().flatten()).map(Session::id)
    }

    pub(super) fn knows(&self, record: &[u8]) -> bool {
        let hint = SessionHint::of_record(record);
        self.ids().any(|id| hint == Some(id.hint()))
    }

    pub(super) fn open(
        &mut self,
        now: Instant,
        record: &[u8],
        rekey_after: Duration,
    ) -> Result<Opened, Refusal> {
        let open = |session: &mut Session, confirmed| {
            let plaintext = session.open(record).map_err(Refusal::Record)?;
            Ok::<_, Refusal>(Opened {
                mode: session.mode(),
                plaintext,
                confirmed,
            })
        };

        if let Some(live) = self
            .live
            .iter_mut()
            .flatten()
            .find(|live| names(record, &live.session))
        {
            let opened = open(&mut live.session, false)?;
            live.records += 1;
            return Ok(opened);
        }
        if let Some(session) = self
            .replaced
            .iter_mut()
            .flatten()
            .find(|session| names(record, session))
        {
            return open(session, false);
        }

        let session = self
            .unconfirmed
            .as_mut()
            .filter(|session| names(record, session));
        let opened = open(session.ok_or(Refusal::UnknownSession)?, true)?;
        let new = self.unconfirmed.take().map(|session| Live {
            session,
            since: now,
            rekey_after,
            records: 1,
        });
        let old = std::mem::replace(&mut self.live[index(opened.mode)], new);
        self.replaced[index(opened.mode)] = old.map(|live| live.session);
        Ok(opened)
    }

    /// When the keys of a replaced session are next to be wiped.
    pub(super) fn next_wipe(&self) -> Option<Instant> {
        self.iter()
            .filter(|(mode, _)| self.replaced[index(*mode)].is_some())
            .map(|(_, live)| live.since + GRACE)
            .min()
    }

    pub(super) fn wipe_replaced(&mut self, now: Instant) {
        for (live, replaced) in self.live.iter().zip(&mut self.replaced) {
            replaced.take_if(|_| live.as_ref().is_some_and(|live| now >= live.since + GRACE));
        }
    }
}

pub(crate) fn index(mode: Mode) -> usize {
    u8::from(mode).into()
}

fn names(record: &[u8], session: &Session) -> bool {
    SessionHint::of_record(record) == Some(session.id().hint())
}
