//! A meter's key and password. No error here quotes them.

use std::str::FromStr;

use c1222::BaseOid;
use c1222::security::{Key, SecurityContext};
use c1222::service::Password;
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

/// An EAX' key, and the number by which APDUs name it.
#[derive(Clone, Debug)]
pub struct MeterKey {
    pub id: u8,
    pub key: Key,
}

impl MeterKey {
    pub fn context(&self, base: &BaseOid) -> SecurityContext {
        SecurityContext::new(self.id, self.key.clone()).with_base(base.clone())
    }
}

/// Parses `ID:HEX`.
impl FromStr for MeterKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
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
        typed.map(str::parse).transpose()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_needs_its_number_and_all_its_digits() {
        let digits = "0f".repeat(16);
        assert_eq!(MeterKey::from_str(&format!("2:{digits}")).unwrap().id, 2);
        for wrong in [&digits, &format!("256:{digits}"), &format!("2:{digits}0")] {
            assert!(MeterKey::from_str(wrong).is_err(), "{wrong}");
        }
    }
}
