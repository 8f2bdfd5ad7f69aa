//! Finds the APDUs in a stream that may also hold a modem's banner or line noise.

use c1222::{Framer, ParseError};

use crate::sockets::SocketEvent;

/// The most bytes in a row that are skipped.
const MAX_NOISE: usize = 4096;

/// Cuts a TCP stream into APDUs.
#[derive(Debug)]
pub struct StreamFramer {
    framer: Framer,
    skips_noise: bool,
    /// Bytes that may begin an APDU, but are too few to tell.
    head: Vec<u8>,
    /// How many bytes have been skipped since the last APDU.
    noise: usize,
    max_apdu_len: usize,
    /// How many bytes of an oversize APDU are still to be skipped.
    excess: usize,
}

impl StreamFramer {
    /// Without `skips_noise`, anything but an APDU is an error.
    pub fn new(max_apdu_len: usize, skips_noise: bool) -> Self {
        Self {
            framer: Framer::with_limit(max_apdu_len),
            skips_noise,
            head: Vec::new(),
            noise: 0,
            max_apdu_len,
            excess: 0,
        }
    }

    /// Reports what the next bytes complete. After an error, close the connection.
    pub fn push(
        &mut self,
        bytes: &[u8],
        report: &mut impl FnMut(SocketEvent),
    ) -> Result<(), ParseError> {
        let joined;
        let mut rest = bytes;
        if !self.head.is_empty() {
            joined = [&std::mem::take(&mut self.head), bytes].concat();
            rest = &joined;
        }
        while let Some((_, after_first)) = rest.split_first() {
            if self.excess > 0 {
                let skipped = self.excess.min(rest.len());
                (self.excess, rest) = (self.excess - skipped, &rest[skipped..]);
                continue;
            }
            let is_between = self.skips_noise && self.framer.pending() == 0;
            match is_between.then(|| begins_apdu(rest, self.noise == 0)) {
                Some(None) => {
                    self.head = rest.to_vec();
                    break;
                }
                Some(Some(false)) if self.noise < MAX_NOISE => {
                    if self.noise == 0 {
                        report(SocketEvent::Noise);
                    }
                    (self.noise, rest) = (self.noise + 1, after_first);
                }
                _ => {
                    let start = rest;
                    match self.framer.next_apdu(&mut rest) {
                        Ok(None) => continue,
                        Ok(Some(apdu)) => report(SocketEvent::Apdu(apdu.into_owned())),
                        Err(error) => {
                            let found = heading_of(start).filter(|it| it.1 > self.max_apdu_len);
                            let Some((heading, len)) = found.filter(|_| is_between) else {
                                return Err(error);
                            };
                            self.framer = Framer::with_limit(self.max_apdu_len);
                            (self.excess, rest) = (len, start);
                            report(SocketEvent::Oversize { heading, error });
                        }
                    }
                    self.noise = 0;
                }
            }
        }
        Ok(())
    }

    /// Checks that the stream may end here, between two APDUs.
    pub fn finish(&self) -> Result<(), ParseError> {
        self.framer.finish()
    }
}

/// The names at the start of a long APDU as an APDU of their own, and the long one's length.
fn heading_of(bytes: &[u8]) -> Option<(Vec<u8>, usize)> {
    const SAYS_OK: &[u8] = b"\xbe\x07\x28\x05\x81\x03\x80\x01\x00";
    let [0x60, long @ 0x81..=0x83, rest @ ..] = bytes else {
        return None;
    };
    let (digits, mut rest) = rest.split_at_checked(usize::from(long & 0x7f))?;
    let len = (digits.iter()).fold(0, |len, digit| len << 8 | usize::from(*digit));
    let mut names = Vec::new();
    while let [tag @ 0xa1..=0xa8, len @ 0..=0x7f, ..] = rest {
        let (element, after) = rest.split_at_checked(2 + usize::from(*len))?;
        if tag % 2 == 0 {
            names.extend(element);
        }
        rest = after;
    }
    let short = u8::try_from(names.len() + SAYS_OK.len()).ok()?;
    let header = [
        &[0x60][..],
        if short < 0x80 { &[] } else { &[0x81] },
        &[short],
    ]
    .concat();
    let heading = [&header, &names, SAYS_OK].concat();
    (!names.is_empty()).then_some((heading, 2 + digits.len() + len))
}

/// Whether the bytes have an APDU's tag and length, and the start of its first element. `None` if
/// they are too few to tell.
fn begins_apdu(bytes: &[u8], follows_apdu: bool) -> Option<bool> {
    let header = match (*bytes.first()?, bytes.get(1)) {
        (0x60, Some(0..=0x7f)) => 2,
        // The framer refuses this one if it is too long, with no wait for its content.
        (0x60, Some(0x83)) if follows_apdu => return Some(true),
        (0x60, Some(long @ 0x81..=0x84)) => 2 + usize::from(long & 0x7f),
        (0x60, None) => return None,
        _ => return Some(false),
    };
    if !(0xa1..=0xa8).contains(bytes.get(header)?) {
        return Some(false);
    }
    let content = match *bytes.get(header + 1)? {
        0..=0x7f => header + 2,
        long @ 0x81..=0x84 => header + 2 + usize::from(long & 0x7f),
        _ => return Some(false),
    };
    Some([0x02, 0x06, 0x80].contains(bytes.get(content)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const APDU: &[u8] = b"\x60\x05\xa8\x03\x02\x01\x01";

    fn apdus(stream: &[u8], read_len: usize) -> Result<Vec<Vec<u8>>, ParseError> {
        let (mut framer, mut apdus) = (StreamFramer::new(1000, true), Vec::new());
        for read in stream.chunks(read_len) {
            framer.push(read, &mut |event| {
                if let SocketEvent::Apdu(apdu) = event {
                    apdus.push(apdu);
                }
            })?;
        }
        framer.finish().map(|()| apdus)
    }

    #[test]
    fn noise_is_skipped_however_the_stream_is_cut() {
        let noise: [&[u8]; 3] = [
            b"CONNECT `9600`\r\n",
            b"\xff\x60\x81\x60\x60",
            b"\r\nNO CARRIER`",
        ];
        let stream = noise.join(APDU);
        for read_len in 1..stream.len() {
            assert_eq!(apdus(&stream, read_len).unwrap(), [APDU; 2], "{read_len}");
        }
    }

    #[test]
    fn endless_noise_and_too_long_an_apdu_are_errors() {
        assert!(apdus(&[b'x'; MAX_NOISE], 100).is_ok());
        assert!(apdus(&[b'x'; MAX_NOISE + 1], 100).is_err());
        assert!(apdus(b"\x60\x83\x10\x00\x00", 1).is_err());
    }
}
