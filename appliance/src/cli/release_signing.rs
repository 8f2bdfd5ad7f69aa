//! The `release` commands that need no node.

use std::path::{Path, PathBuf};

use amphikey::Fingerprint;
use amphikey_model::management::release::{
    Manifest, PackageSignature, ReleaseError, ReleaseKey, public_key_from_pem,
};
use amphikey_model::management::version::Version;
use amphikey_service::folder::installation::Installation;
use amphikey_service::folder::read_file;
use amphikey_service::upgrade::download::measure;
use amphikey_store::armor;
use amphikey_store::files::read_text;
use amphikey_store::vault::{Passphrase, PortableSecret, Purpose};
use anyhow::{Context, Result, ensure};

use super::files::{open_input, write_file};
use super::output::{print, say};
use crate::installer::dpkg;

const PLAIN: &str = "AMPHIKEY RELEASE PRIVATE KEY";
const ENCRYPTED: &str = "AMPHIKEY ENCRYPTED RELEASE KEY";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a release key, as FILE and FILE.pub. Do it on an offline machine
    Keygen {
        file: PathBuf,
        /// Encrypt it under a passphrase, from AMPHIKEY_PASSPHRASE or a prompt
        #[arg(long)]
        encrypt: bool,
        /// The release key in use until now. Gateways that have pinned it accept the new key too,
        /// and pin that with their next upgrade
        #[arg(long, value_name = "FILE")]
        replaces: Option<PathBuf>,
    },
    /// Sign a Debian package, into DEB.sig
    Sign {
        deb: PathBuf,
        /// The release key
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// Let it replace later versions, up to this one
        #[arg(long, value_name = "VERSION")]
        rollback_from: Option<Version>,
    },
    /// Check a package against its signature, and show what that says
    Verify {
        deb: PathBuf,
        /// The public half of the release key
        #[arg(long, value_name = "FILE.pub")]
        key: PathBuf,
        /// [default: DEB.sig]
        #[arg(long, value_name = "FILE")]
        signature: Option<PathBuf>,
    },
    /// On a gateway, as root: from now on, install the packages that this release key has signed
    Pin {
        #[arg(value_name = "FILE.pub")]
        file: PathBuf,
    },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen {
            file,
            encrypt,
            replaces,
        } => keygen(&file, encrypt, replaces.as_deref()),
        Command::Sign {
            deb,
            key,
            rollback_from,
        } => sign(&deb, &key, rollback_from),
        Command::Verify {
            deb,
            key,
            signature,
        } => {
            let path = signature.unwrap_or_else(|| deb.with_added_extension("sig"));
            let signature = read_file(&path, PackageSignature::parse)?;
            let manifest = signature.verify(read_public_key(&key)?)?;
            let (size, sha256) = measure(open_input(&deb)?)?;
            manifest.check_content(size, &sha256)?;
            print(&describe(&signature))
        }
        Command::Pin { file } => {
            let key = read_public_key(&file)?;
            (Installation::of_this_machine().pin(key))
                .context("only root can pin a key, on a machine with the Debian package")?;
            say!("Pinned the release key {key}.");
            Ok(())
        }
    }
}

pub fn read_public_key(path: &Path) -> Result<Fingerprint> {
    let key = public_key_from_pem(&read_text(path)?)
        .ok()
        .with_context(|| {
            let path = path.display();
            format!("{path} is not the public half of a release key, whose file ends in .pub")
        })?;
    Ok(key.fingerprint())
}

fn read_private_key(path: &Path) -> Result<ReleaseKey> {
    let read = |text: &str| {
        let bytes = if armor::holds(ENCRYPTED, text) {
            let secret = PortableSecret::from_pem(ENCRYPTED, text)?;
            secret.open(&Passphrase::obtain(Purpose::ReleaseKey)?)?
        } else {
            ensure!(
                !armor::holds("PUBLIC KEY", text),
                "that is a public key, and signing takes the private one"
            );
            ensure!(armor::holds(PLAIN, text), ReleaseError::NotAReleaseKey);
            armor::decode(PLAIN, text)?
        };
        Ok(ReleaseKey::from_bytes(&bytes)?)
    };
    read(&read_text(path)?).with_context(|| format!("cannot use {}", path.display()))
}

fn keygen(private: &Path, encrypt: bool, replaces: Option<&Path>) -> Result<()> {
    let public = private.with_added_extension("pub");
    for path in [private, &public] {
        ensure!(
            !path.exists(),
            "{} exists, and gateways may have pinned it; choose another name",
            path.display()
        );
    }
    let key = match replaces {
        Some(former) => read_private_key(former)?.successor()?,
        None => ReleaseKey::generate()?,
    };
    let text = if encrypt {
        let passphrase = Passphrase::obtain(Purpose::First)?;
        PortableSecret::new(&passphrase, &key.to_bytes())?.to_pem(ENCRYPTED)
    } else {
        armor::encode(PLAIN, &key.to_bytes())
    };
    for (path, text) in [(private, &*text), (&public, &key.public_key().to_pem())] {
        write_file(path, |file| Ok(file.write_all(text.as_bytes())?))?;
    }
    say!("Made the release key {}", key.public_key().fingerprint());
    say!(
        "Keep {} offline, in two places: without it, each gateway needs a visit.",
        private.display()
    );
    say!(
        "Next, on the hub: `amphikey release set-key {}`",
        public.display()
    );
    Ok(())
}

fn sign(deb: &Path, key: &Path, rollback_from: Option<Version>) -> Result<()> {
    let manifest = Manifest {
        rollback_from,
        ..dpkg::manifest_of(deb)?
    };
    manifest.check()?;
    let version = &manifest.version;
    ensure!(
        (manifest.rollback_from.as_ref()).is_none_or(|from| from > version),
        "--rollback-from names the version to take back, which must be later than {version}"
    );
    let signature = read_private_key(key)?.sign(manifest)?;
    let path = deb.with_added_extension("sig");
    write_file(&path, |file| Ok(write!(file, "{signature}")?))?;
    say!(
        "{}The signature is in {}.",
        describe(&signature),
        path.display()
    );
    Ok(())
}

fn describe(signature: &PackageSignature) -> String {
    let (manifest, signer) = (signature.unverified(), signature.signer());
    let Manifest {
        package,
        version,
        architecture,
        ..
    } = manifest;
    let kind = manifest.rollback_in_words();
    format!("{package} {version} for {architecture} is signed{kind} by {signer}.\n")
}
