//! Writing the fields of a service that not every value fits.

use alloc::vec::Vec;

use crate::EncodeError;

const U24_MAX: usize = 0xFF_FFFF;

/// Runs `write`, and takes back what it appended if it fails.
pub(super) fn all_or_nothing(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), EncodeError>,
) -> Result<(), EncodeError> {
    let start = out.len();
    write(out).inspect_err(|_| out.truncate(start))
}

pub(super) fn write_u24(
    out: &mut Vec<u8>,
    field: &'static str,
    value: u32,
) -> Result<(), EncodeError> {
    EncodeError::check_range(field, value as usize, 0, U24_MAX)?;
    out.extend_from_slice(&value.to_be_bytes()[1..]);
    Ok(())
}

/// Writes `bytes` after a one-byte length.
pub(super) fn write_counted(
    out: &mut Vec<u8>,
    field: &'static str,
    bytes: &[u8],
) -> Result<(), EncodeError> {
    EncodeError::check_range(field, bytes.len(), 0, u8::MAX.into())?;
    out.push(bytes.len() as u8);
    out.extend_from_slice(bytes);
    Ok(())
}
