//! Shows that whoever offers a key in place of another holds the new one.
//!
//! Without it a device could offer another's public key as its own, and so take that device's
//! sessions under its own name.

use rand_core::CryptoRng;

use crate::{Error, Fingerprint, Identity, PublicKey, labels};

impl Identity {
    /// Signs that this key is to follow `predecessor`.
    pub fn claim_succession<R: CryptoRng + ?Sized>(
        &self,
        predecessor: &Fingerprint,
        rng: &mut R,
    ) -> Result<Vec<u8>, Error> {
        let own = self.fingerprint();
        self.sign(
            &[labels::SUCCESSION, predecessor.as_bytes(), own.as_bytes()],
            rng,
        )
    }
}

impl PublicKey {
    /// Checks what [`Identity::claim_succession`] made.
    pub fn verify_succession(&self, predecessor: &Fingerprint, claim: &[u8]) -> Result<(), Error> {
        let own = self.fingerprint();
        self.verify(
            &[labels::SUCCESSION, predecessor.as_bytes(), own.as_bytes()],
            claim,
        )
        .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Algorithm;

    #[test]
    fn a_claim_holds_for_one_key_and_one_predecessor() {
        let rng = &mut rand::rng();
        for algorithm in [Algorithm::Raccoon, Algorithm::MlDsa65] {
            let [old, new, other] = [(); 3].map(|()| Identity::generate(algorithm, rng).unwrap());
            let claim = new.claim_succession(&old.fingerprint(), rng).unwrap();
            let holds = |key: &Identity, predecessor: &Identity| {
                key.public_key()
                    .verify_succession(&predecessor.fingerprint(), &claim)
                    .is_ok()
            };
            assert!(holds(&new, &old));
            assert!(!holds(&other, &old) && !holds(&new, &other));
        }
    }
}
