//! Users' passwords, hashed with Argon2id.

use std::sync::{Mutex, PoisonError};

use amphikey_model::refusal::Refusal;
use anyhow::{Result, anyhow, ensure};
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use argon2::{Argon2, Params};

const MIN_CHARACTERS: usize = 12;
const MAX_LEN: usize = 1024;
const MIN_DISTINCT: usize = 5;
/// Above 32 MiB glibc always gives memory back, which keeps an idle gateway small.
const MEMORY_KIB: u32 = 46 * 1024;
const PASSES: u32 = 2;

/// One hash runs at a time, which bounds that memory.
static LOCK: Mutex<()> = Mutex::new(());

/// Checks a new password, and returns what to store.
pub(super) fn hash_new(password: &str, user: &str) -> Result<String> {
    let refuse = |message: String| Refusal::invalid(message).at("password");
    ensure!(
        password.chars().count() >= MIN_CHARACTERS,
        refuse(format!(
            "a password needs at least {MIN_CHARACTERS} characters; a few words will do"
        ))
    );
    ensure!(
        password.len() <= MAX_LEN,
        refuse(format!("a password has at most {MAX_LEN} bytes"))
    );
    let distinct: std::collections::BTreeSet<_> = password.chars().collect();
    ensure!(
        distinct.len() >= MIN_DISTINCT && !password.eq_ignore_ascii_case(user),
        refuse("that password is too easy to guess".into())
    );
    hash(password)
}

/// Hashes even with no stored hash, so that timing does not reveal who has an account.
pub fn matches(password: &str, stored: Option<&str>) -> Result<bool> {
    match stored {
        _ if password.len() > MAX_LEN => Ok(false),
        Some(stored) => {
            let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(Argon2::default()
                .verify_password(password.as_bytes(), stored)
                .is_ok())
        }
        None => hash(password).map(|_| false),
    }
}

fn hash(password: &str) -> Result<String> {
    let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let params = Params::new(MEMORY_KIB, PASSES, 1, None).map_err(|error| anyhow!("{error}"))?;
    let hash = Argon2::from(params).hash_password(password.as_bytes());
    Ok(hash
        .map_err(|error| anyhow!("cannot hash the password: {error}"))?
        .to_string())
}
