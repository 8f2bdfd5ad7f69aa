//! The one string that an installer carries from the hub to a new gateway.

use std::str::FromStr;

use amphikey::{Fingerprint, LinkKey};
use c1222::ApTitle;
use data_encoding::BASE32_NOPAD;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::endpoint::Endpoint;

const PREFIX: &str = "amphikey-enrol";
const VERSION: u32 = 1;
const SECRET_LEN: usize = 16 + 32;
const CHECKSUM_LEN: usize = 4;
pub const MAX_URLS: usize = 8;

/// An enrolment token: how to reach and authenticate a hub, and a one-time secret.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub hub: Fingerprint,
    /// Its epoch is the token's id.
    pub secret: LinkKey,
    pub hub_ap_title: ApTitle,
    /// In the order in which to try them.
    pub urls: Vec<Endpoint>,
}

/// Why a text is not a token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error(
        "that is not an enrolment token, which starts with {PREFIX}{VERSION}-; `amphikey token issue` on the hub makes one"
    )]
    Prefix,
    #[error("the token is of version {0}, which needs another release of amphikey")]
    Version(u32),
    #[error("that is more than one token; each gateway takes its own")]
    Several,
    #[error("the token has a typing error, or a part of it is missing; copy all of it again")]
    Damaged,
}

impl Token {
    pub fn to_text(&self) -> Zeroizing<String> {
        let urls = self.urls.iter().map(|url| format!(" {url}"));
        let addresses = self.hub_ap_title.to_string() + &urls.collect::<String>();
        let secret = self.secret.to_bytes();
        let parts = [self.hub.as_bytes(), &secret[..], addresses.as_bytes()];
        let body = Zeroizing::new(parts.concat());
        let bytes = Zeroizing::new([&body[..], &checksum(&body)].concat());
        let mut code = Zeroizing::new(BASE32_NOPAD.encode(&bytes));
        code.make_ascii_lowercase();
        format!("{PREFIX}{VERSION}-{}", *code).into()
    }

    fn decode(code: &str) -> Option<Self> {
        let code = Zeroizing::new(code.to_ascii_uppercase());
        let bytes = Zeroizing::new(BASE32_NOPAD.decode(code.as_bytes()).ok()?);
        let (body, sum) = bytes.split_last_chunk::<CHECKSUM_LEN>()?;
        if *sum != checksum(body) {
            return None;
        }
        let (hub, rest) = body.split_first_chunk::<32>()?;
        let (secret, addresses) = rest.split_at_checked(SECRET_LEN)?;
        let (title, urls) = str::from_utf8(addresses).ok()?.split_once(' ')?;
        let urls = urls.split(' ').take(MAX_URLS).map(|url| url.parse().ok());
        Some(Self {
            hub: (*hub).into(),
            secret: LinkKey::from_bytes(secret).ok()?,
            hub_ap_title: title.parse().ok()?,
            urls: urls.collect::<Option<_>>()?,
        })
    }
}

impl FromStr for Token {
    type Err = TokenError;

    /// Skips what mail, chat and terminals add: line breaks, quotes, and whatever comes before.
    fn from_str(text: &str) -> Result<Self, TokenError> {
        let is_noise =
            |c: char| c.is_whitespace() || "\"'`>\\“”‘’\u{ad}\u{200b}\u{feff}".contains(c);
        let mut text = Zeroizing::new(text.replace(is_noise, ""));
        text.make_ascii_lowercase();
        let (_, rest) = text.split_once(PREFIX).ok_or(TokenError::Prefix)?;
        if rest.contains(PREFIX) {
            return Err(TokenError::Several);
        }
        let (version, code) = rest.split_once('-').ok_or(TokenError::Damaged)?;
        match version.parse().map_err(|_| TokenError::Damaged)? {
            VERSION => Self::decode(code).ok_or(TokenError::Damaged),
            other => Err(TokenError::Version(other)),
        }
    }
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM_LEN] {
    let digest = Sha256::digest(body);
    std::array::from_fn(|index| digest[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token() -> Token {
        Token {
            hub: [1; 32].into(),
            secret: LinkKey::from_bytes(&[2; SECRET_LEN]).unwrap(),
            hub_ap_title: ".1.2".parse().unwrap(),
            urls: ["tcp://hub.example:1154", "udp://[2001:db8::1]:1154"]
                .map(|url| url.parse().unwrap())
                .into(),
        }
    }

    /// Worked out from `docs/specification/key-management.md`. A gateway may be of another release than its hub.
    #[test]
    fn the_text_of_version_1_stays_as_it_is() {
        let text = "\
            amphikey-enrol1-aeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqeaqcaibaeaqc\
            aibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcfyys4mraorrxaorp\
            f5uhkyromv4gc3lqnrstumjrgu2ca5leoa5c6l23giydamj2mrrdqor2gfotumjrgu2nkju5iq";
        assert_eq!(*token().to_text(), text);
        assert_eq!(text.parse(), Ok(token()));
    }

    #[test]
    fn a_token_survives_being_passed_around() {
        let text = token().to_text();
        let (start, end) = text.split_at(60);
        for passed in [
            text.to_string(),
            text.to_uppercase(),
            format!("  \"{}\"\r\n", *text),
            format!("> {start}\r\n> {end}"),
            format!("sudo amphikey enrol {start}\\\n\u{a0}{end}"),
        ] {
            assert_eq!(passed.parse(), Ok(token()), "{passed}");
        }
    }

    #[test]
    fn every_typing_error_and_every_cut_is_noticed() {
        let text = token().to_text();
        for index in 0..text.len() {
            let mut mistyped = text.to_string();
            let other = if &text[index..=index] == "a" {
                "b"
            } else {
                "a"
            };
            mistyped.replace_range(index..=index, other);
            assert!(mistyped.parse::<Token>().is_err(), "{index}");
            assert!(text[..index].parse::<Token>().is_err(), "{index}");
        }
        let error = |text: &str| text.parse::<Token>().unwrap_err();
        assert_eq!(error("hello"), TokenError::Prefix);
        assert_eq!(error("amphikey-enrol2-abc"), TokenError::Version(2));
        assert_eq!(error(&text.repeat(2)), TokenError::Several);
    }
}
