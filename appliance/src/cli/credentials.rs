//! The arguments for a meter's key and password. No error here quotes them.

use std::env;
use std::ffi::OsStr;
use std::io::{self, BufRead, IsTerminal};

use amphikey_model::meter_key::MeterKey;
use anyhow::{Context, Result, anyhow, ensure};
use c1222::service::Password;
use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use zeroize::Zeroizing;

/// The value parser for `--key ID:HEX`.
pub const KEY_PARSER: SecretParser<MeterKey> = SecretParser(str::parse);

const PASSWORD_VARIABLE: &str = "AMPHIKEY_METER_PASSWORD";
/// The most of standard input that is read as the password's line.
const MAX_PASSWORD_LINE: u64 = 256;

/// A value parser whose errors, unlike clap's own, leave out the value.
#[derive(Clone)]
pub struct SecretParser<T>(fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for SecretParser<T> {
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
    #[arg(hide = true, value_parser = SecretParser::<()>(|_| Err(
        "there is an unexpected argument; it is not shown, in case it is a key or a password"
    )))]
    stray: Vec<()>,
}

#[derive(clap::Args)]
pub struct Credentials {
    /// The meter's EAX' key: its number, a colon and 32 hex digits
    #[arg(long, value_name = "ID:HEX", value_parser = KEY_PARSER)]
    pub key: Option<MeterKey>,

    /// Ask for the meter's password, or read it from standard input if that is not a terminal.
    /// Without this, AMPHIKEY_METER_PASSWORD is used if it is set
    #[arg(long)]
    ask_password: bool,
}

impl Credentials {
    /// The password, if the operator wants one used. This may prompt.
    pub fn password(&self) -> Result<Option<Password>> {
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

fn ask() -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Ok(rpassword::prompt_password("Meter password: ")?.into_bytes());
    }
    first_line(io::stdin().lock())
}

fn first_line(input: impl BufRead) -> Result<Vec<u8>> {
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
    fn a_piped_password_keeps_its_spaces_and_loses_its_line_end() {
        assert_eq!(first_line(&b" a b \r\nmore"[..]).unwrap(), b" a b ");
        assert!(first_line(&b""[..]).is_err());
    }
}
