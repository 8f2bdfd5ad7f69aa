//! Raccoon beside aws-lc's ML-DSA-65. Both sign new 32-byte messages, and verify from bytes.

use amphikey_raccoon::{Shares, Signature, SigningKey, VerifyingKey};
use anyhow::Result;
use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use rand::rng;
use signature::{RandomizedSignerMut, Verifier};

use super::Case;

pub(super) fn cases() -> Result<Vec<Case>> {
    let keygen = Case::new(2, |watch| {
        watch.time("raccoon_keygen", || {
            SigningKey::generate(Shares::Two, &mut rng())
        })?;
        Ok(())
    });
    Ok(vec![keygen, raccoon()?, ml_dsa()?, raccoon_at_32_shares()?])
}

fn raccoon() -> Result<Case> {
    let mut key = SigningKey::generate(Shares::Two, &mut rng())?;
    let expanded = key.verifying_key().expand();
    Ok(Case::new(8, move |watch| {
        let message: [u8; 32] = rand::random();
        let signature = watch.time("raccoon_sign", || {
            key.try_sign_with_rng(&mut rng(), &message)
        })?;
        let decode = || Signature::try_from(signature.as_ref());
        watch.time("raccoon_verify", || expanded.verify(&message, &decode()?))?;
        watch.time("raccoon_verify_cold", || {
            VerifyingKey::try_from(key.verifying_key().as_ref())?.verify(&message, &decode()?)
        })?;
        Ok(())
    }))
}

fn raccoon_at_32_shares() -> Result<Case> {
    let mut key = SigningKey::generate(Shares::ThirtyTwo, &mut rng())?;
    Ok(Case::new(1, move |watch| {
        let message: [u8; 32] = rand::random();
        watch.time("raccoon_sign_32_shares", || {
            key.try_sign_with_rng(&mut rng(), &message)
        })?;
        Ok(())
    }))
}

/// Signing restarts a random number of times, so a sample must be the mean of many.
fn ml_dsa() -> Result<Case> {
    let key = PqdsaKeyPair::generate(&ML_DSA_65_SIGNING)?;
    let mut signature = vec![0; ML_DSA_65_SIGNING.signature_len()];
    Ok(Case::new(32, move |watch| {
        let message: [u8; 32] = rand::random();
        watch.time("ml_dsa_sign", || key.sign(&message, &mut signature))?;
        watch.time("ml_dsa_verify", || {
            UnparsedPublicKey::new(&ML_DSA_65, key.public_key()).verify(&message, &signature)
        })?;
        Ok(())
    }))
}
