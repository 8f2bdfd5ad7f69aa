//! The PEM blocks of the appliance's own key formats. Each starts with a version byte.

use anyhow::{Context, Result, bail};
use data_encoding::BASE64;
use zeroize::Zeroizing;

const VERSION: u8 = 1;
const BEGIN: &str = "-----BEGIN ";
const DASHES: &str = "-----";

/// One block. `label` must be valid under RFC 7468.
pub fn encode(label: &str, body: &[u8]) -> Zeroizing<String> {
    let content = Zeroizing::new([&[VERSION], body].concat());
    let text = pem_rfc7468::encode_string(label, pem_rfc7468::LineEnding::LF, &content);
    text.expect("labels are constants").into()
}

/// The label of each block in `text`.
pub fn labels(text: &str) -> impl Iterator<Item = &str> {
    let blocks = text.split(BEGIN).skip(1);
    blocks.map(|block| block.split_once(DASHES).map_or("", |(label, _)| label))
}

/// Whether `text` has a block with this label.
pub fn holds(label: &str, text: &str) -> bool {
    labels(text).any(|found| found == label)
}

/// Decodes the one block with this label. `pem_rfc7468` would refuse one that has been indented,
/// rewrapped or followed by other text, as mail and editors do.
pub fn decode(label: &str, text: &str) -> Result<Zeroizing<Vec<u8>>> {
    const DAMAGED: &str = "the PEM block is cut short or damaged";

    let begin = format!("{BEGIN}{label}{DASHES}");
    let Some((_, rest)) = text.split_once(&begin) else {
        bail!("there is no {begin:?} line");
    };
    if rest.contains(&begin) {
        bail!("there are several PEM blocks, but only one is expected");
    }
    let (body, _) = rest
        .split_once(&format!("-----END {label}{DASHES}"))
        .context(DAMAGED)?;
    let mut digits = Zeroizing::new(String::with_capacity(body.len()));
    digits.extend(body.split_whitespace());
    let content = Zeroizing::new(BASE64.decode(digits.as_bytes()).ok().context(DAMAGED)?);
    match content.split_first().context(DAMAGED)? {
        (&VERSION, body) => Ok(Zeroizing::new(body.to_vec())),
        (version, _) => bail!("format version {version} needs a later release of amphikey"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_loads_as_editors_and_mail_leave_it() {
        let text = encode("A KEY", &[7; 200]);
        for text in [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            format!("Here it is:\n\n{}\nRegards\n", *text),
            text.replace('\n', " \n    "),
            text.replace('\n', ""),
        ] {
            assert_eq!(*decode("A KEY", &text).unwrap(), [7; 200]);
        }
    }

    #[test]
    fn what_is_wrong_with_a_block_is_named() {
        let text = encode("A KEY", &[0; 2]);
        for (text, cause) in [
            (String::new(), "there is no"),
            (text.repeat(2), "several"),
            (text[..30].into(), "cut short"),
            (text.replace("AQAA", "A!AA"), "damaged"),
            (text.replace("AQAA", "AgAA"), "version 2 needs a later"),
        ] {
            let error = decode("A KEY", &text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
