use std::time::Duration;

use amphikey::Session;

use crate::Transport;

/// The limits and timers of one end. Start from the default and change what you need.
///
/// Each time counts as at least a second, and at most a year.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The largest APDU to send, at least [`MIN_APDU`](Self::MIN_APDU). Both ends keep to the lower
    /// of their two limits. The default, `None`, means 1,500 bytes on TCP, 548 on UDP over IPv4 and
    /// 1,232 on UDP over IPv6.
    pub apdu: Option<u16>,
    /// The largest payload of a message, in either direction. The default leaves room for a 64 KiB
    /// APDU in an [`Envelope`](crate::Envelope). More than 8 MiB counts as 8 MiB.
    pub payload: usize,
    /// The bytes that may wait on one UDP link for acknowledgement. Default 8 MiB.
    pub backlog: usize,
    /// A session is replaced before it is this old, and never used at twice this age. Default 8 h.
    pub rekey_after: Duration,
    /// A session is replaced once it has carried this many records, from 4 to 2³¹. Default 2²⁴.
    pub rekey_records: u64,
    /// An idle client sends something this often on UDP, to hold its NAT mapping, and a third as
    /// often on TCP. Default 20 s.
    pub keep_alive: Duration,
    /// A link is down once the peer has been silent for this long. A client asks for a sign of life
    /// at half of it. Default 120 s.
    pub dead_after: Duration,
    /// The most handshakes that a server has half open with holders of a link key. Devices without
    /// one share a further quarter of this. Default 1,024.
    pub half_open: usize,
}

impl Limits {
    /// The lowest APDU limit that leaves room for the headers.
    pub const MIN_APDU: u16 = 128;

    /// Keeps timers from spinning or overflowing, and counters within what the wire can say.
    pub(crate) fn clamped(self) -> Self {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let clamp = |time: Duration| time.clamp(Duration::from_secs(1), YEAR);
        Self {
            payload: self.payload.min(8 << 20),
            rekey_after: clamp(self.rekey_after),
            rekey_records: self.rekey_records.clamp(4, Session::MAX_RECORDS / 2),
            keep_alive: clamp(self.keep_alive),
            dead_after: clamp(self.dead_after),
            ..self
        }
    }

    pub(crate) fn apdu_for(&self, transport: Transport) -> u16 {
        let default = match transport {
            Transport::Tcp => 1500,
            Transport::UdpV4 => 548,
            Transport::UdpV6 => 1232,
        };
        self.apdu.unwrap_or(default).max(Self::MIN_APDU)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            apdu: None,
            payload: 64 * 1024 + crate::Envelope::MAX_OVERHEAD,
            backlog: 8 << 20,
            rekey_after: Duration::from_secs(8 * 3600),
            rekey_records: 1 << 24,
            keep_alive: Duration::from_secs(20),
            dead_after: Duration::from_secs(120),
            half_open: 1024,
        }
    }
}
