//! PEM that forgives what editors and mail programs do to a file, but never guesses.

use pem_rfc7468::{Decoder, LineEnding};
use zeroize::Zeroizing;

use crate::KeyError;

pub(crate) fn encode(label: &'static str, der: &[u8]) -> String {
    pem_rfc7468::encode_string(label, LineEnding::LF, der).expect("our labels and sizes are valid")
}

/// Decodes the one block in `text`, whatever its line ends, indentation and surroundings.
pub(crate) fn decode(label: &'static str, text: &str) -> Result<Zeroizing<Vec<u8>>, KeyError> {
    const BEGIN: &str = "-----BEGIN ";
    const DASHES: &str = "-----";

    let (_, block) = text.split_once(BEGIN).ok_or(KeyError::NoPem(label))?;
    if block.contains(BEGIN) {
        return Err(KeyError::SeveralPem);
    }
    let (found, rest) = block.split_once(DASHES).ok_or(KeyError::DamagedPem)?;
    if found != label {
        // The label goes into a message, so a damaged one must not take key material with it.
        let is_label =
            found.len() <= 32 && found.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b' '));
        return Err(match is_label {
            true => KeyError::WrongLabel {
                expected: label,
                found: found.into(),
            },
            false => KeyError::DamagedPem,
        });
    }
    let end = format!("-----END {label}{DASHES}");
    let (body, _) = rest.split_once(&end).ok_or(KeyError::DamagedPem)?;

    // Sized once: growing would leave copies of a secret in freed memory.
    let mut tidy = Zeroizing::new(String::with_capacity(text.len() + 2));
    tidy.extend([BEGIN, label, DASHES, "\n"]);
    tidy.extend(body.split_whitespace());
    tidy.extend(["\n", &end]);

    let mut decoder =
        Decoder::new_detect_wrap(tidy.as_bytes()).map_err(|_| KeyError::DamagedPem)?;
    let mut der = Zeroizing::new(vec![0; decoder.remaining_len()]);
    decoder.decode(&mut der).map_err(|_| KeyError::DamagedPem)?;
    Ok(der)
}
