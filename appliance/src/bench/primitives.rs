//! The parts of a handshake and of a record, each on its own.

use anyhow::{Result, anyhow, ensure};
use ascon_aead::AsconAead128;
use ascon_aead::aead::{AeadInOut, KeyInit};
use aws_lc_rs::agreement::{PrivateKey, PublicKey, UnparsedPublicKey, X25519, agree};
use hkdf::Hkdf;
use hmac::{Hmac, Mac};
use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, KeyExport};
use sha2::Sha256;

use super::{Case, Stopwatch, random_bytes};

/// The paper's packet of 12,000 bits.
pub const PACKET_LEN: usize = 1500;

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
    let key = PrivateKey::from_private_key(&X25519, &random_bytes::<32>())?;
    let point = key.compute_public_key()?;
    Ok((key, point))
}

fn shared_secret(own: &PrivateKey, peer: &PublicKey) -> Result<[u8; 32]> {
    let peer = UnparsedPublicKey::new(&X25519, peer);
    agree(own, peer, (), |shared| derive(shared).map_err(drop))
        .map_err(|()| anyhow!("X25519 failed"))
}

fn ml_kem(watch: &mut Stopwatch) -> Result<()> {
    let (key, public) = watch.time("ml_kem_keygen", || {
        let key = DecapsulationKey768::from_seed(random_bytes::<64>().into());
        let public = key.encapsulation_key().to_bytes();
        (key, public)
    });
    let (ciphertext, sent) = watch.time("ml_kem_encapsulate", || {
        let message = random_bytes::<32>().into();
        EncapsulationKey768::new(&public).map(|key| key.encapsulate_deterministic(&message))
    })?;
    let received = watch.time("ml_kem_decapsulate", || key.decapsulate(&ciphertext));
    ensure!(sent == received, "ML-KEM gave two different secrets");
    Ok(())
}

fn symmetric(watch: &mut Stopwatch) -> Result<()> {
    // As long as the inputs of a Deniable session key and of a Reply's tag.
    let (key_material, tagged) = ([1; 2417], [2; 1137]);
    let key = watch.time("hkdf", || derive(&key_material))?;
    watch.time("hmac", || {
        Hmac::<Sha256>::new_from_slice(&key).map(|mac| mac.chain_update(tagged).finalize())
    })?;

    let cipher = AsconAead128::new_from_slice(&key[..16])?;
    let (nonce, mut packet) = (Default::default(), [3; PACKET_LEN]);
    let tag = watch.time("ascon_encrypt", || {
        cipher.encrypt_inout_detached(&nonce, &[], packet.as_mut_slice().into())
    })?;
    watch.time("ascon_decrypt", || {
        cipher.decrypt_inout_detached(&nonce, &[], packet.as_mut_slice().into(), &tag)
    })?;
    Ok(())
}

fn derive(key_material: &[u8]) -> Result<[u8; 32]> {
    let mut key = [0; 32];
    Hkdf::<Sha256>::new(None, key_material).expand(b"bench", &mut key)?;
    Ok(key)
}
