//! Simulated meters with real C12.19 tables, sessions, procedures and EAX', alone or behind a
//! collector, and a head-end that hears them. They speak only plain C12.22 over a socket.
//!
//! `collector`, `meter` and `device` take bytes and the time since 1970, and do no I/O; `site`
//! supplies both.

mod collector;
mod device;
mod meter;
mod notification_host;
mod server;
mod sessions;
mod site;

use amphikey_model::meter_key::MeterKey;
use c1222::service::Password;
use c1222::{ApTitle, BaseOid};
pub use collector::News;
pub use device::{OPEN_SWITCH, SERIAL_LEN, SERVICE_SWITCH};
pub use notification_host::{Heard, NotificationHost, What};
pub use site::{Sent, Served, Simulator};

/// What fits in a datagram on any IPv4 path.
pub const DEFAULT_MAX_ANSWER_LEN: u16 = 548;
pub const DEFAULT_SLOTS: usize = 64;
/// The most meters behind one collector.
pub const MAX_METERS: u32 = 100_000;

/// The identity and behaviour of a simulated meter, or of all behind a collector.
#[derive(Clone, Debug)]
pub struct Settings {
    pub ap_title: ApTitle,
    /// Makes it a collector, with so many meters at `ap_title.1` and on.
    pub meters: Option<u32>,
    /// How many TCP connections may be open, whichever side has dialled.
    pub slots: usize,
    pub base_oid: BaseOid,
    /// Cut to [`SERIAL_LEN`] bytes. The load and the first reading follow from it.
    pub serial: String,
    /// If there is one, every request must be protected with it.
    pub key: Option<MeterKey>,
    /// If there is one, every read and write needs it.
    pub password: Option<Password>,
    /// Whether reads and writes need a session.
    pub sessions_only: bool,
    /// The size of APDU past which a read is answered with `rstl`.
    pub max_answer_len: u16,
}

impl Settings {
    /// A meter that wants neither key, password nor session.
    pub fn new(ap_title: ApTitle, serial: &str) -> Self {
        Self {
            ap_title,
            meters: None,
            slots: DEFAULT_SLOTS,
            base_oid: BaseOid::default(),
            serial: serial.into(),
            key: None,
            password: None,
            sessions_only: false,
            max_answer_len: DEFAULT_MAX_ANSWER_LEN,
        }
    }
}

/// The meter's real state, to check readings and commands against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// The first summation of ST23, in watt-hours. It stands still while the switch is open.
    pub summation: u64,
    /// Whether the customer is cut off.
    pub switch_open: bool,
}
