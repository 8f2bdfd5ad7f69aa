//! The parts of a handshake, each on its own.

use amphikey::primitives::{MlKemKey, hkdf, hmac, ml_kem_encapsulate};
use anyhow::{Result, anyhow, ensure};
use aws_lc_rs::agreement::{PrivateKey, PublicKey, UnparsedPublicKey, X25519, agree};

use super::{Case, Stopwatch};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new(8, dhkem),
        Case::new(8, ml_kem),
        Case::new(32, symmetric),
    ]
}

fn dhkem(watch: &mut Stopwatch) -> Result<()> {
    let (server, server_point) = watch.time("x25519_keygen", x25519_key)?;
    let (client_point, sent) = watch.time("dhkem_encapsulate", || {
        let (client, point) = x25519_key()?;
        anyhow::Ok((point, shared_secret(&client, &server_point)?))
    })?;
    let received = watch.time("dhkem_decapsulate", || {
        shared_secret(&server, &client_point)
    })?;
    ensure!(sent == received, "X25519 gave two different secrets");
    Ok(())
}

fn x25519_key() -> Result<(PrivateKey, PublicKey)> {
    let key = PrivateKey::from_private_key(&X25519, &rand::random::<[u8; 32]>())?;
    let point = key.compute_public_key()?;
    Ok((key, point))
}

fn shared_secret(own: &PrivateKey, peer: &PublicKey) -> Result<[u8; 32]> {
    let peer = UnparsedPublicKey::new(&X25519, peer);
    agree(own, peer, (), |shared| Ok(hkdf(shared))).map_err(|()| anyhow!("X25519 failed"))
}

fn ml_kem(watch: &mut Stopwatch) -> Result<()> {
    let (key, public) = watch.time("ml_kem_keygen", || MlKemKey::new(rand::random()));
    let (ciphertext, sent) = watch.time("ml_kem_encapsulate", || {
        ml_kem_encapsulate(&public, &rand::random())
    })?;
    let received = watch.time("ml_kem_decapsulate", || key.decapsulate(&ciphertext));
    ensure!(sent == received, "ML-KEM gave two different secrets");
    Ok(())
}

fn symmetric(watch: &mut Stopwatch) -> Result<()> {
    // As long as the inputs of a Deniable session key and of a Reply's tag.
    let (key_material, tagged) = ([1; 2417], [2; 1137]);
    let key = watch.time("hkdf", || hkdf(&key_material));
    watch.time("hmac", || hmac(&key, &tagged));
    Ok(())
}
