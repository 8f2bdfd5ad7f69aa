//! What a broadcast says beside its APDU, and what its device reports of it.

use amphikey::evidence::Outcome;

use crate::fields::Reader;

const BELOW_TITLE: u8 = 0;
const WHOLE_DEVICE: u8 = 1;
const LISTED: u8 = 2;

/// Whom a [`Broadcast`](crate::Envelope::Broadcast) is for, and in what form.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Audience<'a> {
    /// Its meters get it in segments of at most this many bytes. With 0 they get it whole.
    pub segment_len: u32,
    /// The SHA-256 of the list of its meters, which each end works out from the assignment.
    pub roster: [u8; 32],
    /// Which of the device's meters it is addressed to.
    pub members: Members<'a>,
}

/// The meters that a called ApTitle stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Members<'a> {
    /// Its last arc is 0, and they are those below the rest of it.
    BelowTitle,
    /// It is a group's, and all of the device's meters are in that.
    WholeDevice,
    /// It is a group's, and they are those at or below a title of this packed list.
    Listed(&'a [u8]),
}

/// Meters that follow each other in a broadcast's list, and have the same outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run([u8; 5]);

impl<'a> Audience<'a> {
    pub(crate) fn to_bytes(self) -> Vec<u8> {
        let members = match self.members {
            Members::BelowTitle => vec![BELOW_TITLE],
            Members::WholeDevice => vec![WHOLE_DEVICE],
            Members::Listed(list) => {
                [&[LISTED], &(list.len() as u32).to_be_bytes()[..], list].concat()
            }
        };
        [&self.segment_len.to_be_bytes()[..], &self.roster, &members].concat()
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some(Self {
            segment_len: reader.u32()?,
            roster: reader.array()?,
            members: match reader.byte()? {
                BELOW_TITLE => Members::BelowTitle,
                WHOLE_DEVICE => Members::WholeDevice,
                LISTED => {
                    let len = reader.u32()? as usize;
                    Members::Listed(reader.0.split_off(..len)?)
                }
                _ => return None,
            },
        })
    }
}

impl Run {
    /// Encodes the outcomes of some meters, for a [`Report`](crate::Envelope::Report).
    pub fn encode(outcomes: &[Outcome]) -> Vec<u8> {
        let runs = outcomes.chunk_by(PartialEq::eq).flat_map(|run| {
            let [a, b, c, d] = (run.len() as u32).to_be_bytes();
            [a, b, c, d, run[0] as u8]
        });
        runs.collect()
    }

    /// Decodes them again. The counts are the sender's word, so take no more than you expect.
    pub fn decode(runs: &[u8]) -> impl Iterator<Item = Self> {
        runs.as_chunks().0.iter().copied().map(Self)
    }

    /// How many meters it stands for.
    pub fn count(self) -> u32 {
        let [a, b, c, d, _] = self.0;
        u32::from_be_bytes([a, b, c, d])
    }

    /// What became of each. One that this release does not know counts as refused.
    pub fn outcome(self) -> Outcome {
        self.0[4].try_into().unwrap_or(Outcome::Refused)
    }
}
