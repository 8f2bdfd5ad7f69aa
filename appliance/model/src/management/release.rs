//! A package's signature, which an offline release key makes and every gateway checks.
//!
//! `docs/specification/upgrades.md` has the format.

use std::fmt;

use amphikey::{Algorithm, Fingerprint, PublicKey};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{
    KeyPair, ML_DSA_65, ML_DSA_65_SIGNING, PqdsaKeyPair, UnparsedPublicKey,
};
use data_encoding::BASE64;
use rand::Rng;
use zeroize::Zeroizing;

use super::package::MAX_PACKAGE_LEN;
use super::version::Version;
use crate::random;

/// The only package that a gateway installs.
pub const PACKAGE_NAME: &str = "amphikey";
/// The most bytes of a signature file.
pub const MAX_SIGNATURE_LEN: usize = 256 << 10;
/// How often a release key can be replaced, and still be followed from the first.
pub const MAX_HANDOVERS: usize = 16;

const HEADING: &str = "AmphiKey package signature ";
const FORMAT: &str = "1";
const PACKAGE_CONTEXT: &[u8] = b"AmphiKey1 package\0";
const HANDOVER_CONTEXT: &[u8] = b"AmphiKey1 release key\0";
const SEED_LEN: usize = 32;
const RAW_KEY_LEN: usize = 1952;
const DER_KEY_LEN: usize = 1974;
const SIGNATURE_LEN: usize = 3309;

/// What a signature says of a package.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifest {
    pub package: String,
    pub version: Version,
    /// As Debian names it.
    pub architecture: String,
    pub size: u64,
    /// In lower-case hex.
    pub sha256: String,
    /// For a rollback, the latest version that it may replace. So its signature is of no use
    /// against the releases that follow.
    pub rollback_from: Option<Version>,
}

/// Why a signature or its package is refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ReleaseError {
    #[error("that is not a package's signature; `amphikey release sign` makes one")]
    NotASignature,
    #[error("the signature is in a format that needs a later release of amphikey")]
    LaterFormat,
    #[error("the signature file is damaged: its {0} line cannot be read")]
    Damaged(&'static str),
    #[error("the package is signed by the key {signer}, and not by the release key {pinned}")]
    OtherKey {
        signer: Fingerprint,
        pinned: Fingerprint,
    },
    #[error("the signature does not verify: its file was changed after signing")]
    BadSignature,
    #[error("the package is not {PACKAGE_NAME}, but {0}")]
    OtherPackage(String),
    #[error("the package has {0} bytes, and the limit is {limit} MiB", limit = MAX_PACKAGE_LEN >> 20)]
    TooLarge(u64),
    #[error("the package is damaged, or is not the one that was signed")]
    OtherContent,
    #[error("the package is for {package}, and the gateway is {gateway}")]
    OtherArchitecture { package: String, gateway: String },
    #[error(
        "{offered} is older than the gateway's {installed}, and is not signed as a rollback from it"
    )]
    Older {
        offered: Version,
        installed: Version,
    },
    #[error("that is not a release key; `amphikey release keygen` makes one")]
    NotAReleaseKey,
    #[error("a release key can be replaced only {MAX_HANDOVERS} times")]
    TooManyHandovers,
    #[error("ML-DSA has failed")]
    Signing,
}

impl Manifest {
    /// Refuses what no gateway would install.
    pub fn check(&self) -> Result<(), ReleaseError> {
        if self.package != PACKAGE_NAME {
            Err(ReleaseError::OtherPackage(self.package.clone()))
        } else if self.size > MAX_PACKAGE_LEN {
            Err(ReleaseError::TooLarge(self.size))
        } else {
            Ok(())
        }
    }

    /// Words that follow "signed". None unless it is a rollback.
    pub fn rollback_in_words(&self) -> String {
        let words = |version| format!(" as a rollback from {version}");
        self.rollback_from.as_ref().map(words).unwrap_or_default()
    }

    /// Refuses a file of another size or hash.
    pub fn check_content(&self, size: u64, sha256: &[u8]) -> Result<(), ReleaseError> {
        let is_same = size == self.size && hex::encode(sha256) == self.sha256;
        is_same.then_some(()).ok_or(ReleaseError::OtherContent)
    }

    /// Refuses what must not replace this installed package.
    pub fn check_replaces(
        &self,
        installed: &Version,
        architecture: &str,
    ) -> Result<(), ReleaseError> {
        if self.architecture != architecture {
            Err(ReleaseError::OtherArchitecture {
                package: self.architecture.clone(),
                gateway: architecture.into(),
            })
        } else if self.version < *installed && self.rollback_from.as_ref() < Some(installed) {
            Err(ReleaseError::Older {
                offered: self.version.clone(),
                installed: installed.clone(),
            })
        } else {
            Ok(())
        }
    }
}

/// The lines that are signed.
impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADING}{FORMAT}")?;
        writeln!(f, "Package: {}", self.package)?;
        writeln!(f, "Version: {}", self.version)?;
        writeln!(f, "Architecture: {}", self.architecture)?;
        writeln!(f, "Size: {}", self.size)?;
        writeln!(f, "SHA-256: {}", self.sha256)?;
        match &self.rollback_from {
            Some(version) => writeln!(f, "Rollback: {version}"),
            None => writeln!(f, "Rollback: no"),
        }
    }
}

/// A signature file. It prints as its text.
#[derive(Debug, Clone, PartialEq)]
pub struct PackageSignature {
    manifest: Manifest,
    seal: Seal,
    /// Each is by the key that the one before replaced.
    handovers: Vec<Seal>,
}

impl PackageSignature {
    /// Checks only the form. Line ends, indentation and empty lines do not matter.
    pub fn parse(text: &str) -> Result<Self, ReleaseError> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let mut lines = lines.filter(|line| !line.is_empty());
        match lines.next().and_then(|line| line.strip_prefix(HEADING)) {
            Some(FORMAT) if text.len() <= MAX_SIGNATURE_LEN => {}
            Some(FORMAT) | None => return Err(ReleaseError::NotASignature),
            Some(format) if format.parse::<u32>().is_ok() => return Err(ReleaseError::LaterFormat),
            Some(_) => return Err(ReleaseError::Damaged("first")),
        }
        let manifest = Manifest {
            package: field(lines.next(), "Package", word)?,
            version: field(lines.next(), "Version", |it| it.parse().ok())?,
            architecture: field(lines.next(), "Architecture", word)?,
            size: field(lines.next(), "Size", |it| it.parse().ok())?,
            sha256: field(lines.next(), "SHA-256", |it| {
                let hash = hex::decode(it).ok();
                hash.filter(|hash| hash.len() == 32).map(hex::encode)
            })?,
            rollback_from: field(lines.next(), "Rollback", |it| match it {
                "no" => Some(None),
                _ => it.parse().ok().map(Some),
            })?,
        };
        let seal = field(lines.next(), "Signature", Seal::from_text)?;
        let handovers = lines.map(|line| field(Some(line), "Handover", Seal::from_text));
        let handovers: Vec<_> = handovers.collect::<Result<_, _>>()?;
        if handovers.len() > MAX_HANDOVERS {
            return Err(ReleaseError::TooManyHandovers);
        }
        Ok(Self {
            manifest,
            seal,
            handovers,
        })
    }

    /// The manifest, if it is signed by the `pinned` key or by one that has replaced it, and passes
    /// [`Manifest::check`].
    pub fn verify(&self, pinned: Fingerprint) -> Result<&Manifest, ReleaseError> {
        let mut signer = self.signer();
        let mut handovers = self.handovers.iter();
        while signer != pinned {
            let handover = handovers.next().ok_or(ReleaseError::OtherKey {
                signer: self.signer(),
                pinned,
            })?;
            handover.verify(HANDOVER_CONTEXT, signer.as_bytes())?;
            signer = handover.key.fingerprint();
        }
        let signed = self.manifest.to_string();
        self.seal.verify(PACKAGE_CONTEXT, signed.as_bytes())?;
        self.manifest.check().map(|()| &self.manifest)
    }

    /// What the file claims. Only [`verify`](Self::verify) shows that it is true.
    pub fn unverified(&self) -> &Manifest {
        &self.manifest
    }

    pub fn signer(&self) -> Fingerprint {
        self.seal.key.fingerprint()
    }
}

impl fmt::Display for PackageSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}Signature: {}", self.manifest, self.seal)?;
        (self.handovers.iter()).try_for_each(|handover| writeln!(f, "Handover: {handover}"))
    }
}

fn field<T>(
    line: Option<&str>,
    name: &'static str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, ReleaseError> {
    let value = line.and_then(|line| line.strip_prefix(name)?.strip_prefix(':'));
    (value.and_then(|value| parse(value.trim()))).ok_or(ReleaseError::Damaged(name))
}

/// The name of a package or an architecture.
fn word(text: &str) -> Option<String> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "+-.".contains(c);
    ((1..=64).contains(&text.len()) && text.chars().all(is_allowed)).then(|| text.into())
}

/// Reads the public half of a release key.
pub fn public_key_from_pem(text: &str) -> Result<PublicKey, ReleaseError> {
    let key = PublicKey::from_pem(text).ok();
    (key.filter(|key| key.algorithm() == Algorithm::MlDsa65)).ok_or(ReleaseError::NotAReleaseKey)
}

/// A public key, and a signature by it.
#[derive(Debug, Clone, PartialEq)]
struct Seal {
    key: PublicKey,
    signature: Vec<u8>,
}

impl Seal {
    const LEN: usize = DER_KEY_LEN + SIGNATURE_LEN;

    fn from_text(text: &str) -> Option<Self> {
        Self::from_bytes(&BASE64.decode(text.as_bytes()).ok()?)
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (key, signature) = bytes.split_at_checked(DER_KEY_LEN)?;
        (signature.len() == SIGNATURE_LEN).then_some(Self {
            key: PublicKey::from_der(key).ok()?,
            signature: signature.into(),
        })
    }

    fn to_bytes(&self) -> Vec<u8> {
        [&self.key.to_der()[..], &self.signature].concat()
    }

    fn verify(&self, context: &[u8], message: &[u8]) -> Result<(), ReleaseError> {
        UnparsedPublicKey::new(&ML_DSA_65, &self.key.to_der()[DER_KEY_LEN - RAW_KEY_LEN..])
            .verify(&[context, message].concat(), &self.signature)
            .map_err(|_| ReleaseError::BadSignature)
    }
}

impl fmt::Display for Seal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64.encode(&self.to_bytes()))
    }
}

/// The private key that signs packages, with the handovers from the keys that it has replaced.
pub struct ReleaseKey {
    seed: Zeroizing<[u8; SEED_LEN]>,
    pair: PqdsaKeyPair,
    public: PublicKey,
    handovers: Vec<Seal>,
}

impl ReleaseKey {
    pub fn generate() -> Result<Self, ReleaseError> {
        let mut seed = Zeroizing::new([0; SEED_LEN]);
        random::system().fill_bytes(&mut *seed);
        Self::from_bytes(&*seed)
    }

    /// A new key, which whoever has pinned this one accepts too.
    pub fn successor(&self) -> Result<Self, ReleaseError> {
        if self.handovers.len() >= MAX_HANDOVERS {
            return Err(ReleaseError::TooManyHandovers);
        }
        let mut next = Self::generate()?;
        let handover = self.seal(HANDOVER_CONTEXT, next.public.fingerprint().as_bytes())?;
        next.handovers = [&[handover], &self.handovers[..]].concat();
        Ok(next)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReleaseError> {
        let read = || {
            let (seed, handovers) = bytes.split_first_chunk::<SEED_LEN>()?;
            let pair = PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, seed).ok()?;
            let handovers = handovers.chunks(Seal::LEN).map(Seal::from_bytes);
            Some(Self {
                seed: Zeroizing::new(*seed),
                public: PublicKey::from_der(pair.public_key().as_der().ok()?.as_ref()).ok()?,
                pair,
                handovers: handovers.collect::<Option<_>>()?,
            })
        };
        read().ok_or(ReleaseError::NotAReleaseKey)
    }

    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let handovers = Vec::from_iter(self.handovers.iter().flat_map(Seal::to_bytes));
        Zeroizing::new([&self.seed[..], &handovers].concat())
    }

    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Signs any manifest, so call [`Manifest::check`] first.
    pub fn sign(&self, manifest: Manifest) -> Result<PackageSignature, ReleaseError> {
        Ok(PackageSignature {
            seal: self.seal(PACKAGE_CONTEXT, manifest.to_string().as_bytes())?,
            manifest,
            handovers: self.handovers.clone(),
        })
    }

    fn seal(&self, context: &[u8], message: &[u8]) -> Result<Seal, ReleaseError> {
        let mut signature = vec![0; SIGNATURE_LEN];
        let signed = self.pair.sign(&[context, message].concat(), &mut signature);
        signed.map_err(|_| ReleaseError::Signing)?;
        Ok(Seal {
            key: self.public.clone(),
            signature,
        })
    }
}

impl fmt::Debug for ReleaseKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReleaseKey({})", self.public.fingerprint())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest() -> Manifest {
        Manifest {
            package: PACKAGE_NAME.into(),
            version: "1.2.0".parse().unwrap(),
            architecture: "arm64".into(),
            size: 1000,
            sha256: "ab".repeat(32),
            rollback_from: None,
        }
    }

    fn verify(text: &str, pinned: &ReleaseKey) -> Result<Manifest, ReleaseError> {
        let signature = PackageSignature::parse(text)?;
        signature.verify(pinned.public.fingerprint()).cloned()
    }

    #[test]
    fn a_signature_survives_windows_and_mail_but_no_change_to_a_field() {
        let key = ReleaseKey::generate().unwrap();
        let text = key.sign(manifest()).unwrap().to_string();
        let passed = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n  "));
        assert_eq!(verify(&passed, &key), Ok(manifest()));

        for (from, to) in [
            ("Package: amphikey", "Package: other"),
            ("1.2.0", "1.2.1"),
            ("Architecture: arm64", "Architecture: amd64"),
            ("Size: 1000", "Size: 1001"),
            (": abab", ": abac"),
            ("Rollback: no", "Rollback: 2"),
        ] {
            let verdict = verify(&text.replace(from, to), &key);
            assert_eq!(verdict, Err(ReleaseError::BadSignature), "{to}");
        }
        for (text, error) in [
            ("!<arch>", ReleaseError::NotASignature),
            ("AmphiKey package signature 2", ReleaseError::LaterFormat),
            (
                "AmphiKey package signature 1é",
                ReleaseError::Damaged("first"),
            ),
            (&text[..text.len() - 9], ReleaseError::Damaged("Signature")),
            (&text.repeat(2), ReleaseError::Damaged("Handover")),
        ] {
            assert_eq!(verify(text, &key), Err(error));
        }
    }

    #[test]
    fn a_pin_accepts_the_keys_that_replace_it_and_no_other() {
        let first = ReleaseKey::generate().unwrap();
        let second = first.successor().unwrap();
        let third = ReleaseKey::from_bytes(&second.successor().unwrap().to_bytes()).unwrap();
        let text = third.sign(manifest()).unwrap().to_string();
        for pinned in [&first, &second, &third] {
            assert_eq!(verify(&text, pinned), Ok(manifest()));
        }

        let by_replaced = first.sign(manifest()).unwrap().to_string();
        let verdict = verify(&by_replaced, &second);
        assert!(matches!(verdict, Err(ReleaseError::OtherKey { .. })));

        let mut stranger = ReleaseKey::generate().unwrap();
        stranger.handovers = second.handovers;
        let borrowed = stranger.sign(manifest()).unwrap().to_string();
        assert_eq!(verify(&borrowed, &first), Err(ReleaseError::BadSignature));
    }

    #[test]
    fn an_older_version_needs_to_be_signed_as_a_rollback_from_the_installed_one() {
        let check = |manifest: &Manifest, installed: &str, architecture| {
            manifest.check_replaces(&installed.parse().unwrap(), architecture)
        };
        let mut offered = manifest();
        assert_eq!(check(&offered, "1.2.0~rc.1", "arm64"), Ok(()));
        let verdict = check(&offered, "1.10.0", "arm64");
        assert!(matches!(verdict, Err(ReleaseError::Older { .. })));
        offered.rollback_from = "1.10.0".parse().ok();
        assert_eq!(check(&offered, "1.10.0", "arm64"), Ok(()));
        assert_eq!(check(&offered, "1.3.0", "arm64"), Ok(()));
        let replayed = check(&offered, "1.10.1", "arm64");
        assert!(matches!(replayed, Err(ReleaseError::Older { .. })));
        assert!(check(&offered, "1.0.0", "amd64").is_err());
    }
}
