//! Meters and head-ends. But for EAX', they share no code with the product.

use std::collections::{HashMap, VecDeque};

use amphikey_testkit::apdu;
use c1222::security::{Key, SecurityContext};
use c1222::{Apdu, SecurityMode};

use super::network::{Host, Network, Packet, Socket};

pub const PORT: u16 = 1153;
/// How a read begins whose answer holds the request, so that it shows whose it is. If its last byte
/// is 1, its answer is overtaken by the next.
pub const ECHO: &[u8] = b"\x3f\x07\x77";

/// A meter, or a head-end. It takes requests at [`PORT`], and can dial out too.
pub struct Station {
    /// The gateway in front of a meter.
    pub gateway: Option<Host>,
    /// Otherwise it answers `ok` to each request that wants an answer.
    pub is_silent: bool,
    /// What has come to its port.
    pub requests: Vec<(Socket, Vec<u8>)>,
    pub channels: HashMap<Socket, Channel>,
}

/// What has come on one socket.
#[derive(Default)]
pub struct Channel {
    pub unread: VecDeque<Vec<u8>>,
    pub is_accepted: bool,
    pub has_ended: bool,
    partial: Vec<u8>,
    /// An answer that goes out only after the next one.
    pub overtaken: Option<Vec<u8>>,
}

impl Station {
    pub fn new(gateway: Option<Host>) -> Self {
        Self {
            gateway,
            is_silent: false,
            requests: Vec::new(),
            channels: HashMap::new(),
        }
    }

    /// Returns the APDUs that the packet completes.
    pub fn receive(
        &mut self,
        socket: Socket,
        packet: Packet,
        network: &mut Network,
    ) -> Vec<Vec<u8>> {
        let channel = self.channels.entry(socket).or_default();
        let is_served = network.local(socket).port() == PORT;
        match packet {
            Packet::Accepted => channel.is_accepted = true,
            Packet::Connected => {}
            Packet::Bytes(bytes) | Packet::Datagram(bytes) => channel.partial.extend(bytes),
            Packet::Refused | Packet::Closed | Packet::Reset => {
                channel.has_ended = true;
                network.close(socket);
            }
        }
        let apdus = take_apdus(&mut channel.partial);
        channel.unread.extend(apdus.iter().cloned());
        if is_served {
            let requests = apdus.iter().map(|apdu| (socket, apdu.clone()));
            self.requests.extend(requests);
        }
        apdus
    }

    /// What it answers by itself.
    pub fn answer_to(&self, request: &[u8]) -> Option<Vec<u8>> {
        let answers = !self.is_silent && is_request(request) && apdu::epsem_of(request)[0] & 3 == 0;
        let result = || echo_of(request).map_or(apdu::OK.to_vec(), apdu::read_result);
        answers.then(|| apdu::reply(request, &result()))
    }

    pub fn open_connections(&self) -> usize {
        let channels = self.channels.values();
        channels
            .filter(|it| it.is_accepted && !it.has_ended)
            .count()
    }
}

/// Takes the whole APDUs from the front of a stream.
pub fn take_apdus(bytes: &mut Vec<u8>) -> Vec<Vec<u8>> {
    let next = || {
        let len = apdu::sizes(bytes).map(|(header, content)| header + content)?;
        let rest = (len <= bytes.len()).then(|| bytes.split_off(len))?;
        Some(std::mem::replace(bytes, rest))
    };
    std::iter::from_fn(next).collect()
}

/// Whether an APDU is neither a segment nor an answer.
pub fn is_request(apdu: &[u8]) -> bool {
    [0xa3, 0xa4].map(|tag| apdu::element(apdu, tag)) == [None; 2]
}

/// The service of an [`ECHO`] read.
pub fn echo_of(apdu: &[u8]) -> Option<&[u8]> {
    let is_plain = is_request(apdu) && apdu::epsem_of(apdu)[0] == 0x80;
    (is_plain.then(|| apdu::service(apdu))).filter(|it| it.starts_with(ECHO))
}

/// The calling (`0xa8`) or the called (`0xa4`) invocation id.
pub fn id_of(apdu: &[u8], tag: u8) -> Option<u32> {
    let digits = apdu::content(apdu::element(apdu, tag)?).iter();
    Some(digits.fold(0, |id, digit| id << 8 | u32::from(*digit)))
}

/// The APDU under EAX'. The same cleartext always gives the same bytes.
pub fn encrypted(cleartext: &[u8]) -> Vec<u8> {
    let context = SecurityContext::new(2, Key::new(&[7; 16]));
    let apdu = Apdu::parse(cleartext).unwrap();
    let sealed = context.seal(&apdu, SecurityMode::Encrypted, 0);
    sealed.unwrap()
}
