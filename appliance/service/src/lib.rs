//! The one way to a node's state. Every front end, and the gateway itself, goes through here.
//!
//! Each operation is one method of [`Node`], which checks the role of its [`Actor`] and writes the
//! audit log. Whoever can open the state folder is its administrator.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used)]
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "a layer of the appliance, and no library for others"
)]

mod access;
mod account;
mod api_tokens;
mod audit;
mod backup;
mod bars;
mod bearer;
mod cluster;
pub mod control;
mod database;
mod devices;
mod doctor;
mod encryption;
mod enrolment;
mod evidence;
mod fabrication;
mod field_keys;
mod following;
mod handovers;
mod hex_list;
mod init;
pub mod inventory;
mod key_files;
mod keys;
mod link_export;
mod live;
mod logins;
mod meter_files;
mod meters;
mod migration;
mod node_keys;
mod paging;
mod password;
mod policy;
mod recovery;
mod replaced_link_keys;
mod restore;
mod revocation;
mod rewind;
mod rotation;
mod runtime;
mod secrets;
mod sightings;
pub mod system_service;
mod throttle;
mod totp;
mod tunnel;
mod usage;
mod users;
pub mod watchdog;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};

use amphikey::{Identity, KeyError};
use amphikey_model::config::{Config, Hub, Role};
use amphikey_model::refusal::Refusal;
use amphikey_store::files::read_text;
use amphikey_store::registry::{Postgres, Registry};
use anyhow::{Context, Result, bail};
use jiff::Timestamp;

pub use self::access::Actor;
use self::access::{AuditedAction, Urgency};
pub use self::api_tokens::{ApiToken, IssuedApiToken, TokenLife};
pub use self::audit::{AuditEntry, AuditQuery, AuditVerdict};
pub use self::backup::{BackupOptions, BackupSummary, RecoveryKeyInfo};
pub use self::bars::{Bar, Barred};
pub use self::bearer::Bearer;
pub use self::cluster::{Custody, Invitation, KeyChore, LackedKey, Member, Roster};
pub use self::devices::{
    Device, DeviceDetail, DeviceFilter, DeviceTotals, KeyImport, KeyImportOptions, KeyOfDevice,
    Replacement,
};
pub use self::doctor::{Diagnosis, Finding, Hop, Place, Probe, Subject, TestRead, Verdict};
pub use self::enrolment::{EnrolmentToken, IssuedToken, NewToken, TokenPurpose, TokenState};
pub use self::evidence::{EvidenceEntry, EvidenceFilter, Moment, Upkeep, Verification};
pub use self::following::Revisions;
pub use self::init::{NewNode, NewRole};
pub use self::key_files::KeyStamp;
pub use self::logins::LOGIN_LIFE;
pub use self::meter_files::{ImportStep, MeterImport, MeterPreview};
pub use self::meters::{MeterBase, MeterDetail, MeterEntry, MeterFilter, MeterUpdate};
pub use self::node_keys::{NodeKey, NodeKeyState, NodeKeys};
pub use self::paging::{Page, Paging};
pub use self::policy::{
    ALLOW_DENIED, Applied, Group, PolicyDiff, PolicyEdit, PolicyRevision, Preview, RuleReview,
    StoredDraft, StoredPolicy,
};
pub use self::recovery::Review;
pub use self::restore::Backup;
pub use self::rotation::{KeyStatus, Rotation, Signature};
pub use self::sightings::{DEFAULT_SILENT_HOURS, UnregisteredMeter};
pub use self::throttle::Throttle;
pub use self::totp::TotpOffer;
pub use self::tunnel::{Progress, Update};
pub use self::usage::{DeviceUsage, MonthlyUsage, RankedUsage};
pub use self::users::{User, UserChange};
use crate::watchdog::Watchdog;

/// A state folder, and the names in it. Its clones share the key that a passphrase has unlocked,
/// the connections to a database, and what is [`Shared`].
#[derive(Debug, Clone)]
pub struct Folder(
    PathBuf,
    Arc<secrets::Unlocked>,
    Arc<OnceLock<Postgres>>,
    Arc<Shared>,
);

/// What the threads of one process tell each other without the disk.
#[derive(Debug, Default)]
struct Shared {
    bars: bars::Bars,
    /// The registry's latest, as far as it has been followed.
    mark: AtomicI64,
    watchdog: Watchdog,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into(), Arc::default(), Arc::default(), Arc::default())
    }

    pub fn watchdog(&self) -> &Watchdog {
        &self.3.watchdog
    }

    pub fn seen_mark(&self) -> i64 {
        self.3.mark.load(Ordering::Relaxed)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("amphikey.toml")
    }

    pub fn control_socket(&self) -> PathBuf {
        self.0.join("control.sock")
    }

    pub fn web_certificate(&self) -> PathBuf {
        self.0.join("web-certificate.pem")
    }

    pub fn web_key(&self) -> PathBuf {
        self.0.join("web-key.pem")
    }

    fn totp_key(&self) -> PathBuf {
        self.path().join("totp-key.pem")
    }

    fn registry(&self) -> PathBuf {
        self.0.join("registry.db")
    }

    fn evidence(&self) -> PathBuf {
        self.0.join("evidence")
    }

    fn evidence_index(&self) -> PathBuf {
        self.0.join("evidence-index.db")
    }

    fn evidence_age(&self) -> PathBuf {
        self.0.join("evidence-age.json")
    }

    fn identity(&self) -> PathBuf {
        self.0.join("identity.pem")
    }

    fn link_secret(&self) -> PathBuf {
        self.0.join("link-secret.pem")
    }

    fn hub_key(&self) -> PathBuf {
        self.0.join("hub.pem")
    }

    fn link_key(&self) -> PathBuf {
        self.0.join("link-key.pem")
    }

    /// Fails, and says what to do, unless a node has been set up here.
    pub fn check(&self) -> Result<()> {
        let config = self.config();
        if !config
            .try_exists()
            .with_context(|| format!("cannot look into {}", self.0.display()))?
        {
            bail!(
                "{} holds no node; run `amphikey init hub` or `amphikey init field`, or name another folder with --dir",
                self.0.display()
            );
        }
        Ok(())
    }

    pub fn load_config(&self) -> Result<Config> {
        self.check()?;
        read_config(&self.config())
    }
}

pub fn read_config(path: &Path) -> Result<Config> {
    Config::parse(&read_text(path)?).with_context(|| path.display().to_string())
}

pub fn read_key<T>(path: &Path, parse: fn(&str) -> Result<T, KeyError>) -> Result<T> {
    parse(&read_text(path)?).with_context(|| format!("cannot use {}", path.display()))
}

/// An initialised node.
#[derive(Debug)]
pub struct Node {
    pub folder: Folder,
    pub config: Config,
    actor: Actor,
    registry: Option<Registry>,
    evidence_index: Option<Registry>,
    has_changed: bool,
    has_changed_keys: bool,
    /// Takes word of a long wait to whoever should know. By default that is the log.
    pub tell: fn(&str),
}

impl Node {
    /// Opens the node for whoever runs this process.
    pub fn open(folder: Folder) -> Result<Self> {
        let config = folder.load_config()?;
        Ok(Self::acting_for(Actor::local(), folder, config))
    }

    pub fn acting_for(actor: Actor, folder: Folder, config: Config) -> Self {
        Self {
            folder,
            config,
            actor,
            registry: None,
            evidence_index: None,
            has_changed: false,
            has_changed_keys: false,
            tell: |notice| tracing::warn!("{notice}"),
        }
    }

    /// Whether there is something that a running gateway should catch up with.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Whether that may be in the key files, and not only in the registry.
    pub fn has_changed_keys(&self) -> bool {
        self.has_changed_keys
    }

    pub fn identity(&self) -> Result<Identity> {
        self.folder
            .read_secret_key(&self.folder.identity(), Identity::from_pem)
    }

    /// Opened on first use, so that what needs no registry works without one.
    fn registry(&mut self) -> Result<&mut Registry> {
        match &mut self.registry {
            Some(registry) => Ok(registry),
            closed => Ok(closed.insert(self.folder.open_registry(&self.config.role)?)),
        }
    }

    fn hub(&self) -> Result<&Hub> {
        match &self.config.role {
            Role::Hub(hub) => Ok(hub),
            Role::Field(_) => bail!(Refusal::conflict(
                "this is a field gateway; do that on its hub, which pushes the result here"
            )),
        }
    }

    fn hub_registry(&mut self) -> Result<&mut Registry> {
        self.hub()?;
        self.registry()
    }
}

/// The time in whole seconds, which is how the registry keeps it.
fn now() -> Timestamp {
    Timestamp::constant(Timestamp::now().as_second(), 0)
}
