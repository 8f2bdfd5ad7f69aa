//! A packed list of ApTitles. Sorted ones take four or five bytes each.

use std::fmt;

use c1222::{ApTitle, Oid};
use data_encoding::BASE64;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

const SUBTREE: u8 = 1;
const LEFT_OUT: u8 = 2;
const READDRESSED: u8 = 4;

/// For each title: its flags, how many bytes it shares with the one before, and the rest, counted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Roster(pub Vec<u8>);

/// One title of a [`Roster`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// Absolute.
    pub title: ApTitle,
    /// It stands for meters below it that are not registered one by one.
    pub is_subtree: bool,
    pub is_left_out: bool,
    /// It gets a copy under its own title, since its address must not get the broadcast.
    pub is_readdressed: bool,
}

impl Roster {
    /// What a broadcast carries in place of the list.
    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(&self.0).into()
    }

    /// It ends early if the list is malformed.
    pub fn iter(&self) -> impl Iterator<Item = Listed> {
        let (mut rest, mut title) = (self.0.as_slice(), Vec::new());
        std::iter::from_fn(move || {
            let &[flags, shared, len] = rest.split_off(..3)? else {
                return None;
            };
            title.truncate(shared.into());
            title.extend(rest.split_off(..usize::from(len))?);
            Some(Listed {
                title: Oid::absolute(&title).ok()?.into(),
                is_subtree: flags & SUBTREE != 0,
                is_left_out: flags & LEFT_OUT != 0,
                is_readdressed: flags & READDRESSED != 0,
            })
        })
        .fuse()
    }

    /// Those that the broadcast is meant to reach. A report has an outcome for each, in this order.
    pub fn recipients(&self) -> impl Iterator<Item = Listed> {
        self.iter().filter(|it| !it.is_left_out)
    }

    /// Whether the broadcast is meant to reach this meter, or one below it. Of the titles that cover
    /// it, the longest decides.
    pub fn is_for(&self, meter: &ApTitle) -> bool {
        let covering = self.iter().filter(|it| meter.is_within(&it.title));
        covering.last().is_some_and(|it| !it.is_left_out)
            || self.recipients().any(|it| it.title.is_within(meter))
    }
}

impl FromIterator<Listed> for Roster {
    fn from_iter<I: IntoIterator<Item = Listed>>(titles: I) -> Self {
        let (mut bytes, mut last) = (Vec::new(), None::<ApTitle>);
        for it in titles {
            let (title, before) = (it.title.as_bytes(), last.as_ref().map(ApTitle::as_bytes));
            let pairs = title.iter().zip(before.unwrap_or_default());
            let shared = pairs.take_while(|(new, old)| new == old).count();
            let flags = (u8::from(it.is_subtree) * SUBTREE)
                | (u8::from(it.is_left_out) * LEFT_OUT)
                | (u8::from(it.is_readdressed) * READDRESSED);
            bytes.extend([flags, shared as u8, (title.len() - shared) as u8]);
            bytes.extend(&title[shared..]);
            last = Some(it.title);
        }
        Self(bytes)
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let below = if self.is_subtree { " and below" } else { "" };
        write!(f, "{}{below}", self.title)
    }
}

impl Serialize for Roster {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Roster {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = BASE64.decode(text.as_bytes());
        bytes.map(Self).map_err(D::Error::custom)
    }
}
