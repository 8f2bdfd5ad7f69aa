use amphikey::{Epoch, Fingerprint, LinkKey, Mode, PublicKey};
use amphikey_c1222::{DownReason, Event, HandshakeReport, Refusal};

/// What one end has reported.
#[derive(Debug, Default)]
pub struct Log {
    pub ups: usize,
    pub downs: Vec<DownReason>,
    pub sessions: Vec<Mode>,
    pub handshakes: Vec<HandshakeReport>,
    pub link_keys: Vec<LinkKey>,
    pub server_keys: Vec<PublicKey>,
    pub enrolments: Vec<(Epoch, PublicKey)>,
    pub messages: Vec<(Mode, Vec<u8>)>,
    pub senders: Vec<Fingerprint>,
    pub duplicates: usize,
    pub refusals: Vec<Refusal>,
}

impl Log {
    pub(super) fn record(&mut self, event: Event) {
        match event {
            Event::Up { .. } => self.ups += 1,
            Event::Down { reason, .. } => self.downs.push(reason),
            Event::Session {
                mode, handshake, ..
            } => {
                self.sessions.push(mode);
                self.handshakes.push(handshake);
            }
            Event::LinkKey(key) => self.link_keys.push(key),
            Event::ServerKey(key) => self.server_keys.push(key),
            Event::Enrolling { token, key, .. } => self.enrolments.push((token, key)),
            Event::Message {
                peer,
                mode,
                payload,
                ..
            } => {
                self.senders.push(peer);
                self.messages.push((mode, payload));
            }
            Event::Duplicate { .. } => self.duplicates += 1,
            // Receipts are the application's business.
            Event::Ledger { .. } => {}
            Event::Refused { reason, .. } => self.refusals.push(reason),
            other => panic!("the harness does not know {other:?}"),
        }
    }

    pub fn sessions_of(&self, mode: Mode) -> usize {
        self.sessions.iter().filter(|each| **each == mode).count()
    }

    /// Everything but the messages, which can be long.
    pub(super) fn summary(&self) -> String {
        format!(
            "{} up, down {:?}, {} sessions, {} messages, last refusal {:?}",
            self.ups,
            self.downs,
            self.sessions.len(),
            self.messages.len(),
            self.refusals.last(),
        )
    }
}
