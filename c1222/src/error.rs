//! Why bytes could not be read, or a value could not be written.

use crate::OidError;

/// Malformed input, with the element at fault and where it is.
///
/// ```
/// let error = c1222::Apdu::parse(&[0x60, 0x04, 0xA2, 0x05, 0x80, 0x03]).unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     "called ApTitle at byte 3: declares 5 bytes, but 2 are left",
/// );
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{element} at byte {offset}: {kind}")]
pub struct ParseError {
    element: &'static str,
    offset: usize,
    kind: ErrorKind,
}

impl ParseError {
    pub(crate) fn new(element: &'static str, offset: usize, kind: ErrorKind) -> Self {
        Self {
            element,
            offset,
            kind,
        }
    }

    /// The name of the innermost element at fault, for people to read.
    pub fn element(&self) -> &'static str {
        self.element
    }

    /// The position of the fault, counted from the start of the input.
    ///
    /// For a service reached through a parsed [`Apdu`](crate::Apdu), that is the start of the APDU.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// What is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// The kinds of [`ParseError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input stops inside the element.
    #[error("ends too early")]
    Truncated,
    /// A length reaches past whatever contains it.
    #[error("declares {declared} bytes, but {available} are left")]
    Overrun {
        /// The length on the wire.
        declared: usize,
        /// The bytes that follow it.
        available: usize,
    },
    /// The element has bytes after its last field.
    #[error("has {0} byte(s) left over")]
    TrailingBytes(usize),
    /// A length is indefinite, or has more than three value bytes.
    #[error("length form {0:02X} is not allowed")]
    LengthForm(u8),
    /// The APDU is larger than the caller allows.
    #[error("{len} bytes exceed the limit of {limit}")]
    TooLarge {
        /// The size that the APDU declares, with its tag and length.
        len: usize,
        /// The limit in force.
        limit: usize,
    },
    /// A tag is unknown, repeated or out of order.
    #[error("tag {0:02X} does not belong here")]
    UnexpectedTag(u8),
    /// A required element is absent.
    #[error("is missing")]
    Missing,
    /// An object identifier is malformed.
    #[error("{0}")]
    Oid(OidError),
    /// Table data does not match its checksum.
    #[error("checksum is {found:02X} and should be {computed:02X}")]
    Checksum {
        /// The checksum on the wire.
        found: u8,
        /// The checksum of the data.
        computed: u8,
    },
    /// The services are ciphertext, and have to be opened with the key first.
    #[error("is encrypted")]
    Encrypted,
    /// Bytes follow the terminator of a service list. The services before it are complete.
    #[error("has {0} byte(s) after its terminator")]
    Padding(usize),
    /// There is no telling which answer belongs to which request.
    #[error("has {answers} answer(s) to {requests} request(s)")]
    AnswerCount {
        /// The number of requests.
        requests: usize,
        /// The number of answers.
        answers: usize,
    },
    /// A field holds a value that has no meaning. The text says which.
    #[error("{0}")]
    Invalid(&'static str),
}

/// A value that has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// A number or a length does not fit its field.
    #[error("{field} must be between {min} and {max}")]
    OutOfRange {
        /// The name of the field.
        field: &'static str,
        /// The least that fits.
        min: usize,
        /// The most that fits.
        max: usize,
    },
    /// The receiver would take a service with this code for something else.
    #[error("code {0:02X} cannot stand for this service")]
    WrongCode(u8),
    /// Table data is counted in elements, in a write that is not by index.
    #[error("only index access can count elements")]
    ElementCount,
}

impl EncodeError {
    pub(crate) const fn check_range(
        field: &'static str,
        value: usize,
        min: usize,
        max: usize,
    ) -> Result<(), Self> {
        if min <= value && value <= max {
            Ok(())
        } else {
            Err(Self::OutOfRange { field, min, max })
        }
    }
}
