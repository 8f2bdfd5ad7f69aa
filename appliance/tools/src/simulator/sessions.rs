//! The meter's sessions. Each belongs to a calling ApTitle, not to a connection.

use std::collections::HashMap;
use std::time::Duration;

use c1222::{ApTitle, ResponseCode, security};

pub const MAX_SESSIONS: u8 = 8;
const MAX_IDLE_SECONDS: u16 = 300;

/// A client, by its absolute title if it names itself.
pub type Caller = Option<ApTitle>;

#[derive(Debug, Default)]
pub struct Sessions(HashMap<Caller, Session>);

#[derive(Debug)]
pub struct Session {
    /// Whether the password has been presented.
    pub cleared: bool,
    /// The IVs of the logon, for requests that carry none.
    pub ivs: security::Session,
    idle_timeout: Duration,
    ends: Duration,
}

impl Sessions {
    /// Returns the idle timeout granted, in seconds.
    pub fn open(
        &mut self,
        caller: &Caller,
        idle_seconds: u16,
        ivs: security::Session,
        now: Duration,
    ) -> Result<u16, ResponseCode> {
        if self.0.contains_key(caller) {
            return Err(ResponseCode::ISSS);
        }
        if self.0.len() >= MAX_SESSIONS.into() {
            return Err(ResponseCode::BSY);
        }
        let granted = match idle_seconds {
            0 => MAX_IDLE_SECONDS,
            asked => asked.min(MAX_IDLE_SECONDS),
        };
        let idle_timeout = Duration::from_secs(granted.into());
        let session = Session {
            cleared: false,
            ivs,
            idle_timeout,
            ends: now + idle_timeout,
        };
        self.0.insert(caller.clone(), session);
        Ok(granted)
    }

    pub fn get(&mut self, caller: &Caller) -> Option<&mut Session> {
        self.0.get_mut(caller)
    }

    /// Returns whether there was one.
    pub fn close(&mut self, caller: &Caller) -> bool {
        self.0.remove(caller).is_some()
    }

    pub fn expire(&mut self, now: Duration) {
        self.0.retain(|_, session| now < session.ends);
    }
}

impl Session {
    /// Restarts the idle timer. This one period lasts `at_least` as long.
    pub fn keep_alive(&mut self, now: Duration, at_least: Duration) {
        self.ends = now + self.idle_timeout.max(at_least);
    }
}
