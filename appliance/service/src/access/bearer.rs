//! Bearer secrets.

use std::fmt;

use amphikey_model::random;
use data_encoding::BASE64URL_NOPAD;
use rand::RngExt;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

/// An API token, login or one-time link. Only its digest is stored, so look-ups leak nothing
/// through timing.
#[derive(Clone)]
pub struct Bearer(Zeroizing<String>);

impl Bearer {
    pub(super) fn generate(prefix: &str) -> Self {
        let bytes = Zeroizing::new(random::system().random::<[u8; 32]>());
        Self(format!("{prefix}{}", BASE64URL_NOPAD.encode(&*bytes)).into())
    }

    pub fn from_text(text: &str) -> Self {
        Self(text.trim().to_owned().into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn digest(&self) -> [u8; 32] {
        Sha256::digest(self.0.as_bytes()).into()
    }
}

impl fmt::Debug for Bearer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Bearer(..)")
    }
}

impl serde::Serialize for Bearer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use amphikey_model::meter_key::TypedCredentials;
    use amphikey_store::backup::RecoveryKey;
    use amphikey_store::vault::{Passphrase, VaultKey};

    use super::*;
    use crate::access::TotpOffer;

    /// Two values that differ only in their secret must print alike.
    #[test]
    fn no_secret_of_the_appliance_shows_in_debug_output() {
        let print = || {
            let bearer = Bearer::generate("");
            let text = || bearer.expose().to_owned();
            let typed = TypedCredentials {
                key: text(),
                password: text(),
                user_id: 0,
            };
            let offer = TotpOffer {
                salt: String::new(),
                secret: text().into(),
                uri: text().into(),
            };
            let keys = (VaultKey::generate(), RecoveryKey::generate());
            format!(
                "{:?}",
                (
                    Passphrase::new(&text(), "the test".into()),
                    typed,
                    offer,
                    keys,
                    bearer
                )
            )
        };
        assert_eq!(print(), print());
    }
}
