//! What a request shows of itself that decides which others may share a connection with it.

use std::hash::{BuildHasher, Hash};
use std::time::Duration;

use amphikey_model::policy::{Class, Content, Direction, Inspected};
use c1222::{ApTitle, Request};

use crate::directory::Directory;

/// How long a session is taken to last whose logon names no time.
const USUAL_SESSION: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Heading {
    /// Both titles are absolute, and mean the same whichever of the two sends the request.
    pub meter: ApTitle,
    pub head_end: Option<ApTitle>,
    pub id: u32,
    /// The hash of its listener's name.
    pub listener: u64,
    pub credential: Option<Credential>,
    pub session: Option<SessionStep>,
    /// The hash of a cleartext read that neither begins nor ends a session. Two such reads with the
    /// same bytes have the same answer.
    pub plain_read: Option<u64>,
}

/// What a request proves to its meter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credential {
    /// Ciphertext or a MAC. Without an id, the key is that of an earlier logon.
    Key(Option<u8>),
    Password,
}

/// What a cleartext request does to its session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionStep {
    /// With the idle time that it asks for.
    Begin(Duration),
    End,
}

impl Heading {
    pub fn of(
        message: &Inspected<'_>,
        (meter, listener): (&ApTitle, &str),
        direction: Direction,
        directory: &Directory,
    ) -> Self {
        let head_end = match direction {
            Direction::ToMeter => message.apdu.calling_ap_title,
            Direction::FromMeter => message.apdu.called_ap_title,
        };
        let mut heading = Self {
            meter: meter.clone(),
            head_end: head_end.map(|title| directory.absolute(title)),
            id: message.apdu.calling_invocation_id.value(),
            listener: hash_of(listener),
            credential: None,
            session: None,
            plain_read: None,
        };
        if direction == Direction::ToMeter {
            heading.read_services(message);
            let is_plain =
                message.classes(direction) == [Class::Telemetry] && heading.session.is_none();
            heading.plain_read = is_plain.then(|| hash_of(message.bytes));
        }
        heading
    }

    fn read_services(&mut self, message: &Inspected<'_>) {
        if message.key_id().is_some() || message.hides_key() {
            self.credential = Some(Credential::Key(message.key_id()));
        }
        let epsem = message.apdu.epsem();
        let Some(epsem) = epsem.filter(|_| message.content == Content::Requests) else {
            return;
        };
        for request in epsem.services().filter_map(|it| it.ok()?.request().ok()) {
            match request {
                Request::Logon { idle_timeout, .. } => {
                    let asked = Duration::from_secs(idle_timeout.into());
                    self.session = Some(SessionStep::Begin(asked.max(USUAL_SESSION)));
                }
                // With a user's number, a password counts for its own APDU only.
                Request::Security { user_id, .. } => {
                    self.credential.get_or_insert(Credential::Password);
                    if user_id.is_none() {
                        self.session
                            .get_or_insert(SessionStep::Begin(USUAL_SESSION));
                    }
                }
                Request::Logoff | Request::Terminate | Request::Disconnect => {
                    self.session = Some(SessionStep::End);
                }
                _ => {}
            }
        }
    }

    /// Names the two ApTitles, to which C12.22 ties a session.
    pub fn pair(&self) -> u64 {
        hash_of((&self.meter, &self.head_end))
    }
}

/// Whether one is the other, or a branch of it.
pub fn are_related(one: &ApTitle, other: &ApTitle) -> bool {
    one.is_within(other) || other.is_within(one)
}

pub fn hash_of(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
