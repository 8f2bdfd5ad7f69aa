//! What a stamped request says beside its APDU.

use std::fmt;
use std::ops::Range;

use amphikey::evidence::commit;

use crate::fields::{MAX_TEXT_LEN, Reader, clip};

const SIGNS_ANSWER: u8 = 0x01;
const RANGE_LEN: usize = 8;

/// When a request was sent, by whom, and on what terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp<'a> {
    /// Whether the answer travels as a [`Provable`](crate::Envelope::Provable). If not, it is
    /// neither signed nor stored.
    pub signs_answer: bool,
    /// Seconds since 1970, by the sender's clock. It is for evidence alone.
    pub time: u64,
    /// When the request reached its sender, on the clock of that end's [`Profile`](crate::Profile).
    pub uptime: u64,
    /// For how many milliseconds after `uptime` it may be written to its meter. It is 0 for a
    /// request that is no command, and so has no limit.
    pub lifetime: u32,
    /// The address or the user that it came from. Text past 255 bytes is cut.
    pub origin: &'a str,
    /// The parts of the APDU that evidence must not hold.
    pub secrets: Option<Secrets<'a>>,
}

/// Where an APDU has passwords or keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secrets<'a> {
    /// Each is an offset and a length. They are in order, and none is empty or overlaps another.
    ranges: &'a [[u8; RANGE_LEN]],
    /// On the link, the random opening. In [what is signed](crate::Envelope::without_secrets), the
    /// [commitment](commit) to the secrets under that opening.
    pub seal: [u8; 32],
}

impl<'a> Stamp<'a> {
    pub(crate) const MAX_LEN: usize =
        1 + 8 + 8 + 4 + (1 + MAX_TEXT_LEN) + (1 + Secrets::MAX_RANGES * RANGE_LEN + 32);

    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let origin = clip(self.origin);
        let (ranges, seal) = match &self.secrets {
            Some(secrets) => (secrets.ranges, &secrets.seal[..]),
            None => (&[][..], &[][..]),
        };
        [
            &[if self.signs_answer { SIGNS_ANSWER } else { 0 }],
            &self.time.to_be_bytes()[..],
            &self.uptime.to_be_bytes(),
            &self.lifetime.to_be_bytes(),
            &[origin.len() as u8],
            origin,
            &[ranges.len() as u8],
            ranges.as_flattened(),
            seal,
        ]
        .concat()
    }

    /// Leaves the reader at the APDU.
    pub(crate) fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            // Only one encoding is valid, since what is signed is encoded anew.
            signs_answer: reader.byte().filter(|flags| flags & !SIGNS_ANSWER == 0)? != 0,
            time: reader.u64()?,
            uptime: reader.u64()?,
            lifetime: reader.u32()?,
            origin: reader.text()?,
            secrets: match usize::from(reader.byte()?) {
                0 => None,
                count => {
                    let ranges = reader.0.split_off(..count * RANGE_LEN)?.as_chunks().0;
                    let secrets = Secrets::new(ranges, reader.array()?)?;
                    let is_within_apdu = secrets.ranges().all(|it| it.end <= reader.0.len());
                    Some(is_within_apdu.then_some(secrets)?)
                }
            },
        })
    }
}

impl<'a> Secrets<'a> {
    /// The most that one APDU may have.
    pub const MAX_RANGES: usize = 32;

    /// A range of an APDU as [`new`](Self::new) takes it.
    pub fn encode_range(range: &Range<usize>) -> [u8; 8] {
        (u64::from(range.start as u32) << 32 | u64::from(range.len() as u32)).to_be_bytes()
    }

    /// `None` unless there are 1 to [`MAX_RANGES`](Self::MAX_RANGES) ranges, in order, none empty
    /// and none overlapping. `opening` must be fresh and random.
    pub fn new(ranges: &'a [[u8; 8]], opening: [u8; 32]) -> Option<Self> {
        let secrets = Self {
            ranges,
            seal: opening,
        };
        let follow = |end, range: Range<usize>| {
            (range.start >= end && !range.is_empty()).then_some(range.end)
        };
        secrets.ranges().try_fold(0, follow)?;
        (1..=Self::MAX_RANGES)
            .contains(&ranges.len())
            .then_some(secrets)
    }

    /// The secret parts of the APDU, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        self.ranges.iter().map(|range| {
            let range = u64::from_be_bytes(*range);
            let (start, len) = ((range >> 32) as usize, range as u32 as usize);
            start..start.saturating_add(len)
        })
    }

    /// These with their commitment, and the APDU with zeros in their place.
    pub(crate) fn take_out_of(self, apdu: &[u8]) -> Option<(Self, Vec<u8>)> {
        let (mut blanked, mut parts) = (apdu.to_vec(), Vec::new());
        for range in self.ranges() {
            parts.push(apdu.get(range.clone())?);
            blanked[range].fill(0);
        }
        let seal = commit(&self.seal, parts);
        Some((Self { seal, ..self }, blanked))
    }
}

/// Leaves out the opening, with which a password could be guessed.
impl fmt::Debug for Secrets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ranges()).finish()
    }
}
