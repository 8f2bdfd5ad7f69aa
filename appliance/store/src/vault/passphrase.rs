//! Where a passphrase comes from. Never from an argument, which every user of the machine can see.

use std::env::{self, VarError};
use std::fmt;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use zeroize::Zeroizing;

use crate::files::read_text;

const MIN_CHARACTERS: usize = 12;
const MAX_LEN: usize = 1024;
const CREDENTIAL: &str = "passphrase";
const VARIABLE: &str = "AMPHIKEY_PASSPHRASE";

/// A passphrase, wiped on drop.
#[derive(Clone)]
pub struct Passphrase {
    text: Zeroizing<String>,
    /// For messages: "the passphrase from ...".
    pub source: String,
}

/// What a passphrase is for, which decides where it is looked for and how it is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To open keys that are encrypted.
    Unlock,
    /// To encrypt keys that have no passphrase yet.
    First,
    /// To open an invitation into a cluster.
    Invitation,
    /// To open a release key.
    ReleaseKey,
    /// To take the place of the passphrase in force.
    Replacement,
}

impl Passphrase {
    /// Looks for a systemd credential, then in the environment, and then asks at the terminal.
    pub fn obtain(purpose: Purpose) -> Result<Self> {
        let (credential, variable) = match purpose {
            Purpose::Unlock | Purpose::First | Purpose::Invitation | Purpose::ReleaseKey => {
                (CREDENTIAL, VARIABLE)
            }
            Purpose::Replacement => ("new-passphrase", "AMPHIKEY_NEW_PASSPHRASE"),
        };
        let passphrase = match (credential_file(credential), env::var(variable)) {
            (Some(file), _) => Self::new(
                &read_text(&file)?,
                format!("the systemd credential {credential:?}"),
            ),
            (None, Ok(text)) => Self::new(&Zeroizing::new(text), variable.into()),
            (None, Err(VarError::NotUnicode(_))) => bail!("{variable} is not UTF-8"),
            _ if io::stdin().is_terminal() || io::stderr().is_terminal() => Self::ask(purpose)?,
            _ => bail!(
                "a passphrase is needed, and there is no terminal to ask at; supply the systemd credential {credential:?}, or set {variable}"
            ),
        };
        if matches!(purpose, Purpose::First | Purpose::Replacement) {
            passphrase.check_as_new()?;
        }
        Ok(passphrase)
    }

    /// Whether keys can be unlocked without asking at the terminal.
    pub fn is_supplied() -> bool {
        credential_file(CREDENTIAL).is_some() || env::var_os(VARIABLE).is_some()
    }

    /// The line end that `echo` or an editor adds is no part of it.
    pub fn new(text: &str, source: String) -> Self {
        Self {
            text: text.trim_end_matches(['\r', '\n']).to_owned().into(),
            source,
        }
    }

    fn ask(purpose: Purpose) -> Result<Self> {
        let ask = |prompt| {
            rpassword::prompt_password(prompt)
                .map(|text| Self::new(&Zeroizing::new(text), "the terminal".into()))
                .context("cannot read a passphrase from the terminal")
        };
        match purpose {
            Purpose::Unlock => return ask("Passphrase of this node's keys: "),
            Purpose::Invitation => return ask("Passphrase of the invitation: "),
            Purpose::ReleaseKey => return ask("Passphrase of the release key: "),
            Purpose::First | Purpose::Replacement => {}
        }
        let first = ask("New passphrase: ")?;
        first.check_as_new()?;
        ensure!(
            ask("The same again: ")?.text == first.text,
            "the two passphrases differ"
        );
        Ok(first)
    }

    fn check_as_new(&self) -> Result<()> {
        let fault = if self.text.chars().count() < MIN_CHARACTERS {
            format!("is shorter than {MIN_CHARACTERS} characters")
        } else if self.text.len() > MAX_LEN {
            format!("is longer than {MAX_LEN} bytes")
        } else if self.text.contains(char::is_control) {
            "must be one line of text, which can be typed".into()
        } else {
            return Ok(());
        };
        bail!("the passphrase from {} {fault}", self.source)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

fn credential_file(name: &str) -> Option<PathBuf> {
    let file = PathBuf::from(env::var_os("CREDENTIALS_DIRECTORY")?).join(name);
    file.exists().then_some(file)
}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Passphrase(<from {}>)", self.source)
    }
}
