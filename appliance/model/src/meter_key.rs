//! A meter's key and password, taken from the operator without ever being repeated.

use std::env;
use std::ffi::OsStr;
use std::io::{self, BufRead, IsTerminal};

use anyhow::{Context, anyhow, ensure};
use c1222::BaseOid;
use c1222::security::{Key, SecurityContext};
use c1222::service::Password;
use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

const PASSWORD_VARIABLE: &str = "AMPHIKEY_METER_PASSWORD";
/// How much of standard input is read in search of the password's line end.
const MAX_PASSWORD_LINE: u64 = 256;

/// An EAX' key, and the number by which APDUs name it.
#[derive(Clone, Debug)]
pub struct MeterKey {
    pub id: u8,
    pub key: Key,
}

impl MeterKey {
    /// The value parser for `--key ID:HEX`.
    pub const PARSER: Discreet<Self> = Discreet(Self::parse);

    pub fn context(&self, base: &BaseOid) -> SecurityContext {
        SecurityContext::new(self.id, self.key.clone()).with_base(base.clone())
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let (id, digits) = text
            .split_once(':')
            .ok_or("a meter's key is ID:HEX: the key's number, a colon and 32 hex digits")?;
        let id = id
            .trim()
            .parse()
            .map_err(|_| "in ID:HEX, the ID is a number from 0 to 255")?;
        let mut key = Zeroizing::new([0; 16]);
        hex::decode_to_slice(digits.trim().trim_start_matches("0x"), &mut *key)
            .map_err(|_| "in ID:HEX, the key is exactly 32 hex digits")?;
        let key = Key::new(&key);
        Ok(Self { id, key })
    }
}

/// A value parser whose errors, unlike clap's own, leave out the value.
#[derive(Clone)]
pub struct Discreet<T>(fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Discreet<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        _: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        self.0(&value.to_string_lossy())
            .map_err(|reason| command.clone().error(ErrorKind::ValueValidation, reason))
    }
}

// Flattened last, this catches the secret in `--ask-password SECRET` or `--key 2 HEX`, which clap
// would quote as an unexpected argument.
#[derive(clap::Args)]
pub struct NoStrayWords {
    #[arg(hide = true, value_parser = Discreet::<()>(|_| Err(
        "there is an argument too many; it is not shown, in case it is a key or a password"
    )))]
    stray: Vec<()>,
}

#[derive(clap::Args)]
pub struct Credentials {
    /// The meter's EAX' key: its number, a colon and 32 hex digits
    #[arg(long, value_name = "ID:HEX", value_parser = MeterKey::PARSER)]
    pub key: Option<MeterKey>,

    /// Ask for the meter's password, or read it from standard input if that is not a terminal.
    /// Without this, AMPHIKEY_METER_PASSWORD is used if it is set
    #[arg(long)]
    ask_password: bool,
}

impl Credentials {
    /// The password, if the operator wants one used. This may prompt.
    pub fn password(&self) -> anyhow::Result<Option<Password>> {
        let typed = Zeroizing::new(if self.ask_password {
            ask().context("cannot read the password")?
        } else {
            let value = env::var_os(PASSWORD_VARIABLE).unwrap_or_default();
            value.into_encoded_bytes()
        });
        if typed.is_empty() && !self.ask_password {
            return Ok(None);
        }
        Password::new(&typed)
            .map(Some)
            .map_err(|_| anyhow!("a meter's password has 20 bytes at most; check what you gave"))
    }
}

/// A key and a password as they were typed into a form or sent to the API. Empty means none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TypedCredentials {
    pub key: String,
    pub password: String,
    /// The user that the password belongs to.
    pub user_id: u16,
}

impl TypedCredentials {
    pub fn key(&self) -> Result<Option<MeterKey>, &'static str> {
        let typed = Some(self.key.trim()).filter(|typed| !typed.is_empty());
        typed.map(MeterKey::parse).transpose()
    }

    pub fn password(&self) -> Result<Option<Password>, &'static str> {
        let typed = Some(self.password.as_bytes()).filter(|typed| !typed.is_empty());
        let password = typed.map(Password::new).transpose();
        password.map_err(|_| "a meter's password has 20 bytes at most")
    }
}

impl std::fmt::Debug for TypedCredentials {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TypedCredentials").finish_non_exhaustive()
    }
}

impl Drop for TypedCredentials {
    fn drop(&mut self) {
        self.key.zeroize();
        self.password.zeroize();
    }
}

fn ask() -> anyhow::Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Ok(rpassword::prompt_password("Meter password: ")?.into_bytes());
    }
    first_line(io::stdin().lock())
}

fn first_line(input: impl BufRead) -> anyhow::Result<Vec<u8>> {
    let mut line = Zeroizing::new(Vec::with_capacity(MAX_PASSWORD_LINE as usize));
    input.take(MAX_PASSWORD_LINE).read_until(b'\n', &mut line)?;
    ensure!(
        !line.is_empty(),
        "standard input is empty; pipe the password in, or set {PASSWORD_VARIABLE}"
    );
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    let text = text.strip_suffix(b"\n").unwrap_or(text);
    Ok(text.strip_suffix(b"\r").unwrap_or(text).to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_needs_its_number_and_all_its_digits() {
        let digits = "0f".repeat(16);
        assert_eq!(MeterKey::parse(&format!("2:{digits}")).unwrap().id, 2);
        for wrong in [&digits, &format!("256:{digits}"), &format!("2:{digits}0")] {
            assert!(MeterKey::parse(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_piped_password_keeps_its_spaces_and_loses_its_line_end() {
        assert_eq!(first_line(&b" a b \r\nmore"[..]).unwrap(), b" a b ");
        assert!(first_line(&b""[..]).is_err());
    }
}
