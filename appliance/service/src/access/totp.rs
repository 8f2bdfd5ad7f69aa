//! One-time codes from an authenticator app (RFC 6238), as a second factor.

use std::sync::{Mutex, PoisonError};

use amphikey_model::name::Name;
use amphikey_model::random;
use amphikey_store::armor;
use anyhow::{Context, Result, ensure};
use aws_lc_rs::hmac;
use data_encoding::BASE32_NOPAD;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rand::RngExt;
use zeroize::Zeroizing;

use crate::clock::now;
use crate::folder::{Folder, cannot};

const KEY_LABEL: &str = "AMPHIKEY TOTP KEY";
const SECRET_LEN: usize = 20;

pub type Salt = [u8; 16];

/// A secret for a user's app. It comes into force once a code has proved that the app has it.
#[derive(Debug)]
pub struct TotpOffer {
    /// Identifies the offer. It is not secret.
    pub salt: String,
    /// In base 32, for typing in.
    pub secret: Zeroizing<String>,
    /// For a QR code.
    pub uri: Zeroizing<String>,
}

/// Derived from a key file, so that the registry alone yields no codes.
pub struct Secret(Zeroizing<[u8; SECRET_LEN]>);

impl Secret {
    pub fn derive(folder: &Folder, user: &Name, salt: &Salt) -> Result<Self> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &load_key(folder)?);
        let tag = hmac::sign(
            &key,
            &[b"AmphiKey1 totp", &salt[..], user.as_str().as_bytes()].concat(),
        );
        Ok(Self(Zeroizing::new(tag.as_ref()[..SECRET_LEN].try_into()?)))
    }

    pub fn offer(&self, salt: &Salt, account: &str) -> TotpOffer {
        let secret = Zeroizing::new(BASE32_NOPAD.encode(&*self.0));
        let account = utf8_percent_encode(account, NON_ALPHANUMERIC);
        TotpOffer {
            salt: hex::encode(salt),
            uri: format!(
                "otpauth://totp/AmphiKey:{account}?secret={}&issuer=AmphiKey",
                *secret
            )
            .into(),
            secret,
        }
    }

    /// The 30-second step of a code that is good now, give or take one step.
    pub fn check(&self, code: &str) -> Option<i64> {
        let totp = totp_rs::Builder::new()
            .with_secret(*self.0)
            .with_skew(1)
            .build()
            .ok()?;
        let digits: String = code.split_whitespace().collect();
        let step = totp.check(&digits, now().as_second().try_into().ok()?)?;
        step.try_into().ok()
    }
}

/// Makes the key file, unless there is one.
pub fn prepare(folder: &Folder) -> Result<()> {
    static LOCK: Mutex<()> = Mutex::new(());
    let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    if folder.totp_key().try_exists()? {
        return Ok(());
    }
    let key = Zeroizing::new(random::system().random::<[u8; 32]>());
    folder.write_secret(&folder.totp_key(), &armor::encode(KEY_LABEL, &*key))
}

fn load_key(folder: &Folder) -> Result<Zeroizing<Vec<u8>>> {
    let path = folder.totp_key();
    let key = armor::decode(KEY_LABEL, &folder.read_secret(&path)?);
    let key = key.with_context(cannot("use", &path))?;
    ensure!(key.len() == 32, "{} is damaged", path.display());
    Ok(key)
}
