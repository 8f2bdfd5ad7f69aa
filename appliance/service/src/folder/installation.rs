//! Root's side of a gateway that the Debian package runs. The service can read it, but not change it.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use amphikey::Fingerprint;
use amphikey_model::management::release::PACKAGE_NAME;
use amphikey_model::management::trial::{TrialId, TrialState};
use amphikey_model::management::version::Version;
use amphikey_store::privilege::with_access_to;
use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Folder, cannot, system_service};

/// Lets a test lay these files out below another folder. The privileged unit ignores it.
const OTHER_ROOT: &str = "AMPHIKEY_SYSTEM_ROOT";

#[derive(Debug, Clone)]
pub struct Installation {
    root: PathBuf,
}

/// What every release can read of the privileged unit's record.
#[derive(Debug, Deserialize)]
pub struct TrialReport {
    pub id: TrialId,
    pub state: TrialState,
}

/// The package as dpkg has it.
#[derive(Debug, Clone)]
pub struct Installed {
    pub version: Version,
    pub architecture: String,
    pub bytes: u64,
}

impl Installation {
    pub fn of_this_machine() -> Self {
        Self { root: "/".into() }
    }

    /// `None` unless the package's service runs this folder's node, now or once systemd has booted.
    pub fn serving(folder: &Folder) -> Option<Self> {
        match std::env::var_os(OTHER_ROOT) {
            Some(root) => Some(Self { root: root.into() }),
            None => system_service::is_packaged(folder).then(Self::of_this_machine),
        }
    }

    pub fn pin_file(&self) -> PathBuf {
        self.root.join("etc/amphikey/release-key")
    }

    /// The privileged unit's folder.
    pub fn upgrades(&self) -> PathBuf {
        self.root.join("var/lib/amphikey-upgrade")
    }

    pub fn trial_file(&self) -> PathBuf {
        self.upgrades().join("trial.json")
    }

    pub(crate) fn programs(&self) -> PathBuf {
        self.root.join("usr")
    }

    /// The fingerprint of the release key.
    pub fn pinned(&self) -> Result<Option<Fingerprint>> {
        let path = self.pin_file();
        let pinned = path.exists().then(|| super::read_file(&path, str::parse));
        pinned.transpose()
    }

    /// Only root can.
    pub fn pin(&self, key: Fingerprint) -> Result<()> {
        let path = self.pin_file();
        with_access_to(&path, || publish(&path, &format!("{key}\n")))
            .with_context(cannot("write", &path))
    }

    pub fn last_trial(&self) -> Option<TrialReport> {
        serde_json::from_slice(&fs::read(self.trial_file()).ok()?).ok()
    }

    pub fn installed(&self) -> Result<Installed> {
        let path = self.root.join("var/lib/dpkg/status");
        let status = fs::read(&path).with_context(cannot("read", &path))?;
        Installed::parse(&String::from_utf8_lossy(&status))
    }
}

impl Installed {
    /// Finds the package in dpkg's status, and fails unless it is wholly installed.
    pub fn parse(status: &str) -> Result<Self> {
        let read = |paragraph| {
            let field = |name| control_field(paragraph, name);
            let is_installed = field("Status")?.ends_with(" ok installed");
            (field("Package")? == PACKAGE_NAME && is_installed).then_some(Self {
                version: field("Version")?.parse().ok()?,
                architecture: field("Architecture")?.into(),
                bytes: u64::from(field("Installed-Size")?.parse::<u32>().ok()?) << 10,
            })
        };
        let found = status.split("\n\n").find_map(read);
        found.context("dpkg does not have the amphikey package wholly installed")
    }
}

/// A field of one line, from a paragraph of a Debian control file.
pub fn control_field<'a>(paragraph: &'a str, name: &str) -> Option<&'a str> {
    let value = |line: &'a str| line.strip_prefix(name)?.strip_prefix(':');
    paragraph.lines().find_map(value).map(str::trim)
}

/// Replaces a file that everyone may read, in one step that survives a power cut.
pub fn publish(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let mut file = File::create(&draft)?;
    file.set_permissions(Permissions::from_mode(0o644))?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    fs::rename(&draft, path)?;
    File::open(path.parent().unwrap_or(Path::new(".")))?.sync_all()
}
