//! Pinning a release key while a field gateway is set up.

use std::path::PathBuf;

use amphikey::Fingerprint;
use amphikey_service::folder::Folder;
use amphikey_service::folder::installation::Installation;
use anyhow::{Result, ensure};

use super::output::{say, warn};
use super::release_signing::read_public_key;

#[derive(Debug, clap::Args)]
pub struct PinOptions {
    /// Let the hub install the packages that this release key has signed [default: the key that
    /// this machine has pinned, or else the one in an enrolment token]
    #[arg(long, value_name = "FILE.pub")]
    release_key: Option<PathBuf>,
}

/// A key that is yet to be pinned.
pub struct Pin {
    installation: Option<Installation>,
    given: Option<Fingerprint>,
}

impl PinOptions {
    pub fn read(&self, folder: &Folder) -> Result<Pin> {
        let installation = Installation::serving(folder);
        let given = self.release_key.as_deref().map(read_public_key);
        ensure!(
            given.is_none() || installation.is_some(),
            "--release-key is for the gateway that the Debian package runs, since no other can upgrade itself"
        );
        Ok(Pin {
            installation,
            given: given.transpose()?,
        })
    }
}

impl Pin {
    /// A hub's token never replaces a pin. The node is set up by now, so a failure is only reported.
    pub fn store(self, of_hub: Option<Fingerprint>) {
        let Some(installation) = self.installation else {
            if of_hub.is_some() {
                say!(
                    "The hub cannot upgrade this gateway, since the Debian package does not run it."
                );
            }
            return;
        };
        let pinned = installation.pinned().ok().flatten();
        let stored = (self.given.or(pinned).or(of_hub))
            .map(|key| match Some(key) == pinned {
                true => Ok(key),
                false => installation.pin(key).map(|()| key),
            })
            .transpose();
        let remedy = "Run `sudo amphikey release pin FILE.pub` before you leave, or an upgrade will need a visit.";
        match stored {
            Ok(Some(key)) => {
                say!("  Release key  {key}");
                if let Some(other) = of_hub.filter(|other| *other != key) {
                    warn(format!("the hub has another release key, {other}"));
                }
            }
            Ok(None) => warn(format!("no release key is pinned. {remedy}")),
            Err(error) => warn(format!(
                "the release key is not pinned: {error:#}. {remedy}"
            )),
        }
    }
}
