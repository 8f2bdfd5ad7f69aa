//! The names of nodes, in owned form.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::str::FromStr;

use crate::oid::MORE;
use crate::{Oid, OidError};

/// The name of a C12.22 node. It owns its bytes and never allocates.
///
/// A relative title and its absolute form name the same node but are not equal, so call
/// [`to_absolute`](Self::to_absolute) before using a title as a key.
///
/// ```
/// use c1222::{ApTitle, BaseOid};
///
/// let meter: ApTitle = ".123.8437".parse()?;
/// assert!(meter.is_within(&".123".parse()?));
/// assert!(!meter.is_within(&".123.84".parse()?));
/// assert_eq!(
///     meter.to_absolute(&BaseOid::default())?.to_string(),
///     "2.16.124.113620.1.22.0.123.8437",
/// );
/// # Ok::<(), c1222::OidError>(())
/// ```
#[derive(Clone)]
pub struct ApTitle {
    relative: bool,
    len: u8,
    bytes: [u8; Self::MAX_LEN],
}

impl ApTitle {
    /// The most content bytes that a title may have. Each arc may have up to 128 bits.
    pub const MAX_LEN: usize = Oid::MAX_LEN;

    /// The borrowed form, as an [`Apdu`](crate::Apdu) holds it.
    pub fn as_oid(&self) -> Oid<'_> {
        Oid {
            relative: self.relative,
            content: self.as_bytes(),
        }
    }

    /// The content bytes, without tag and length. They do not tell relative from absolute.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    /// Whether the title needs a [`BaseOid`] in front to be complete.
    pub fn is_relative(&self) -> bool {
        self.relative
    }

    /// The title with `base` in front if it is relative, and unchanged if not.
    ///
    /// Fails if the two together are longer than [`MAX_LEN`](Self::MAX_LEN).
    pub fn to_absolute(&self, base: &BaseOid) -> Result<Self, OidError> {
        if !self.relative {
            return Ok(self.clone());
        }
        let mut absolute = base.0.clone();
        absolute.append(self.as_bytes())?;
        Ok(absolute)
    }

    /// Whether this title is `root` or lies below it. Only whole arcs match, and a relative title
    /// never matches an absolute one.
    pub fn is_within(&self, root: &Self) -> bool {
        // The last byte of `root` ends an arc, so a prefix of bytes is a prefix of arcs.
        self.relative == root.relative && self.as_bytes().starts_with(root.as_bytes())
    }

    fn empty(relative: bool) -> Self {
        Self {
            relative,
            len: 0,
            bytes: [0; Self::MAX_LEN],
        }
    }

    fn append(&mut self, content: &[u8]) -> Result<(), OidError> {
        let free = &mut self.bytes[usize::from(self.len)..];
        let target = free.get_mut(..content.len()).ok_or(OidError::TooLong)?;
        target.copy_from_slice(content);
        self.len += content.len() as u8;
        Ok(())
    }

    fn append_arc(&mut self, arc: u128) -> Result<(), OidError> {
        for group in (0..=(arc | 1).ilog2() / 7).rev() {
            let more = if group == 0 { 0 } else { MORE };
            self.append(&[(arc >> (7 * group)) as u8 & !MORE | more])?;
        }
        Ok(())
    }
}

impl From<Oid<'_>> for ApTitle {
    fn from(oid: Oid<'_>) -> Self {
        let mut title = Self::empty(oid.relative);
        title.bytes[..oid.content.len()].copy_from_slice(oid.content);
        title.len = oid.content.len() as u8;
        title
    }
}

impl<'a> From<&'a ApTitle> for Oid<'a> {
    fn from(title: &'a ApTitle) -> Self {
        title.as_oid()
    }
}

impl FromStr for ApTitle {
    type Err = OidError;

    fn from_str(text: &str) -> Result<Self, OidError> {
        let relative = text.strip_prefix('.');
        let dotted = relative.unwrap_or(text);
        if dotted.is_empty() {
            return Err(OidError::Empty);
        }
        let mut title = Self::empty(relative.is_some());
        let mut arcs = dotted.split('.').map(parse_arc);
        if !title.relative {
            let packed = match (arcs.next().transpose()?, arcs.next().transpose()?) {
                (Some(first @ 0..=1), Some(second @ 0..40)) => 40 * first + second,
                (Some(2), Some(second)) => second.checked_add(80).ok_or(OidError::ArcTooLarge)?,
                _ => return Err(OidError::Root),
            };
            title.append_arc(packed)?;
        }
        arcs.try_for_each(|arc| title.append_arc(arc?))?;
        Ok(title)
    }
}

fn parse_arc(digits: &str) -> Result<u128, OidError> {
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        Err(OidError::Syntax)
    } else if digits.len() > 1 && digits.starts_with('0') {
        Err(OidError::PaddedArc)
    } else {
        digits.parse().map_err(|_| OidError::ArcTooLarge)
    }
}

impl PartialEq for ApTitle {
    fn eq(&self, other: &Self) -> bool {
        self.as_oid() == other.as_oid()
    }
}

impl Eq for ApTitle {}

impl Hash for ApTitle {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_oid().hash(state);
    }
}

impl Ord for ApTitle {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_oid().cmp(&other.as_oid())
    }
}

impl PartialOrd for ApTitle {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ApTitle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_oid().fmt(f)
    }
}

impl fmt::Debug for ApTitle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ApTitle({self})")
    }
}

/// The absolute identifier that a network's relative ApTitles hang from.
///
/// The default is the standard's `2.16.124.113620.1.22.0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BaseOid(ApTitle);

impl BaseOid {
    /// The borrowed form.
    pub fn as_oid(&self) -> Oid<'_> {
        self.0.as_oid()
    }
}

impl Default for BaseOid {
    fn default() -> Self {
        Self(ApTitle::from(Oid {
            relative: false,
            content: &[0x60, 0x7C, 0x86, 0xF7, 0x54, 0x01, 0x16, 0x00],
        }))
    }
}

impl TryFrom<Oid<'_>> for BaseOid {
    type Error = OidError;

    fn try_from(oid: Oid<'_>) -> Result<Self, OidError> {
        if oid.relative {
            return Err(OidError::NotAbsolute);
        }
        Ok(Self(oid.into()))
    }
}

impl FromStr for BaseOid {
    type Err = OidError;

    fn from_str(text: &str) -> Result<Self, OidError> {
        text.parse::<ApTitle>()?.as_oid().try_into()
    }
}

impl fmt::Display for BaseOid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
