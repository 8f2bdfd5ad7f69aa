//! The one string that an installer carries from the hub to a new gateway.

use std::str::FromStr;

use amphikey::{Fingerprint, LinkKey};
use c1222::ApTitle;
use data_encoding::BASE32_NOPAD;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::endpoint::Endpoint;

const PREFIX: &str = "amphikey-enrol";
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
    /// For the gateway to pin. A token with one is of version 2.
    pub release_key: Option<Fingerprint>,
}

/// Why a text is not a token.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error(
        "that is not an enrolment token, which starts with {PREFIX}; `amphikey token issue` on the hub makes one"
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
        let (version, release_key) = match &self.release_key {
            Some(key) => (2, &key.as_bytes()[..]),
            None => (1, &[][..]),
        };
        let parts = [
            self.hub.as_bytes(),
            &secret[..],
            release_key,
            addresses.as_bytes(),
        ];
        let body = Zeroizing::new(parts.concat());
        let bytes = Zeroizing::new([&body[..], &checksum(&body)].concat());
        let mut code = Zeroizing::new(BASE32_NOPAD.encode(&bytes));
        code.make_ascii_lowercase();
        format!("{PREFIX}{version}-{}", *code).into()
    }

    fn decode(code: &str, has_release_key: bool) -> Option<Self> {
        let code = Zeroizing::new(code.to_ascii_uppercase());
        let bytes = Zeroizing::new(BASE32_NOPAD.decode(code.as_bytes()).ok()?);
        let (body, sum) = bytes.split_last_chunk::<CHECKSUM_LEN>()?;
        if *sum != checksum(body) {
            return None;
        }
        let (hub, rest) = body.split_first_chunk::<32>()?;
        let (secret, rest) = rest.split_at_checked(SECRET_LEN)?;
        let (release_key, addresses) = rest.split_at_checked(32 * usize::from(has_release_key))?;
        let (title, urls) = str::from_utf8(addresses).ok()?.split_once(' ')?;
        let urls = urls.split(' ').take(MAX_URLS).map(|url| url.parse().ok());
        Some(Self {
            hub: (*hub).into(),
            secret: LinkKey::from_bytes(secret).ok()?,
            hub_ap_title: title.parse().ok()?,
            urls: urls.collect::<Option<_>>()?,
            release_key: <[u8; 32]>::try_from(release_key).ok().map(Into::into),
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
            version @ (1 | 2) => Self::decode(code, version == 2).ok_or(TokenError::Damaged),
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
            release_key: None,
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
    fn a_release_key_makes_it_version_2() {
        let with_key = Token {
            release_key: Some([3; 32].into()),
            ..token()
        };
        let text = with_key.to_text();
        assert!(text.starts_with("amphikey-enrol2-"));
        assert_eq!(text.parse(), Ok(with_key));
        for mislabelled in [
            text.replace("enrol2", "enrol1"),
            token().to_text().replace("enrol1", "enrol2"),
        ] {
            assert_eq!(mislabelled.parse::<Token>(), Err(TokenError::Damaged));
        }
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
        assert_eq!(error("amphikey-enrol3-abc"), TokenError::Version(3));
        assert_eq!(error(&text.repeat(2)), TokenError::Several);
    }
}
