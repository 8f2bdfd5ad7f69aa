//! The user name of a logon and the password of a security service.

use core::fmt;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::EncodeError;

/// The 10-byte user name of a logon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UserName(pub(super) [u8; 10]);

impl UserName {
    /// A name of up to 10 bytes, filled up with spaces.
    pub fn new(name: &[u8]) -> Result<Self, EncodeError> {
        padded("the length of a user name", name).map(Self)
    }

    /// The bytes on the wire, with their padding.
    pub fn as_bytes(&self) -> &[u8; 10] {
        &self.0
    }
}

impl fmt::Debug for UserName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "UserName(\"{}\")", self.0.escape_ascii())
    }
}

/// The 20-byte password of a security service.
///
/// It is compared in constant time, wiped on drop and never printed.
#[derive(Clone)]
pub struct Password(Zeroizing<[u8; 20]>);

impl Password {
    /// A password of up to 20 bytes, filled up with spaces. Pass all 20 for another padding.
    pub fn new(password: &[u8]) -> Result<Self, EncodeError> {
        padded("the length of a password", password).map(Self::from_wire)
    }

    /// The bytes on the wire, with their padding.
    pub fn as_bytes(&self) -> &[u8; 20] {
        &self.0
    }

    pub(super) fn from_wire(bytes: [u8; 20]) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl PartialEq for Password {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes().ct_eq(other.as_bytes()).into()
    }
}

impl Eq for Password {}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

fn padded<const N: usize>(field: &'static str, text: &[u8]) -> Result<[u8; N], EncodeError> {
    EncodeError::check_range(field, text.len(), 0, N)?;
    let mut bytes = [b' '; N];
    bytes[..text.len()].copy_from_slice(text);
    Ok(bytes)
}
