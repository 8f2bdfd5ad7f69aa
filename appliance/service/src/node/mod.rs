//! A node opened for one actor: its folder, configuration, keys and registry.

pub(crate) mod audit_chain;
mod change;
mod history;
mod revocation;

use std::sync::Arc;

use amphikey::{Algorithm, Fingerprint, Identity, LinkKey, LinkSecret, PublicKey};
use amphikey_model::assignment::Assignment;
use amphikey_model::config::{Config, Hub, Role};
use amphikey_model::management::{Call, CallError, parse_answer};
use amphikey_model::name::Name;
use amphikey_model::random;
use amphikey_model::refusal::Refusal;
use amphikey_model::status::Overview;
use amphikey_store::registry::Registry;
use anyhow::{Result, bail};

pub use self::audit_chain::AuditVerdict;
pub(crate) use self::change::{AuditedAction, Urgency};
pub(crate) use self::history::{read_hold, recent_recovery, require_confirmed};
pub(crate) use self::revocation::is_node_failure;
pub use crate::actor::Actor;
use crate::control::{LiveNode, Socket};
use crate::folder::{Folder, read_file, system_service};

/// An initialised node.
pub struct Node {
    pub folder: Folder,
    pub config: Config,
    /// The way to the running node. By default that is its control socket.
    pub live: Arc<dyn LiveNode>,
    pub(crate) actor: Actor,
    pub(crate) registry: Option<Registry>,
    pub(crate) evidence_index: Option<Registry>,
    has_changed: bool,
    has_changed_keys: bool,
    /// Receives notices, such as of a long wait. By default they are logged.
    pub notify: fn(&str),
}

impl Node {
    /// Opens the node for whoever runs this process.
    pub fn open(folder: Folder) -> Result<Self> {
        let config = folder.load_config()?;
        Ok(Self::acting_for(Actor::local(), folder, config))
    }

    pub fn acting_for(actor: Actor, folder: Folder, config: Config) -> Self {
        Self {
            live: Arc::new(Socket::of(&folder)),
            folder,
            config,
            actor,
            registry: None,
            evidence_index: None,
            has_changed: false,
            has_changed_keys: false,
            notify: |notice| tracing::warn!("{notice}"),
        }
    }

    /// Whether there is something that a running gateway should catch up with.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Whether the key files may have changed, and not only the registry.
    pub fn has_changed_keys(&self) -> bool {
        self.has_changed_keys
    }

    /// Waits until the running node, if there is one, has every change to the registry in force, and
    /// optionally every change to the key files.
    pub fn catch_up(&self, with_keys: bool) -> Result<()> {
        match with_keys {
            true => self.live.catch_up().map(drop),
            false => self.live.follow_registry().map(drop),
        }
    }

    pub fn identity(&self) -> Result<Identity> {
        self.folder.read_identity(&self.folder.identity())
    }

    /// Opened on first use, so that what needs no registry works without one.
    pub(crate) fn registry(&mut self) -> Result<&mut Registry> {
        match &mut self.registry {
            Some(registry) => Ok(registry),
            closed => Ok(closed.insert(self.folder.open_registry(&self.config.role)?)),
        }
    }

    pub(crate) fn hub(&self) -> Result<&Hub> {
        match &self.config.role {
            Role::Hub(hub) => Ok(hub),
            Role::Field(_) => bail!(Refusal::conflict(
                "this is a field gateway; do that on its hub, which pushes the result here"
            )),
        }
    }

    pub(crate) fn is_hub(&self) -> bool {
        matches!(self.config.role, Role::Hub(_))
    }

    pub(crate) fn hub_registry(&mut self) -> Result<&mut Registry> {
        self.hub()?;
        self.registry()
    }

    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn act_for(&mut self, actor: Actor) {
        self.actor = actor;
    }

    /// True for every hub on PostgreSQL, even if it is the only one.
    pub fn is_in_cluster(&self) -> bool {
        self.config.role.database().is_some()
    }

    /// This hub's own key for links to other hubs, created on first use.
    pub fn member_key(&self) -> Result<Identity> {
        let path = self.folder.member_key();
        self.folder.unlock()?;
        let _lock = self.folder.lock_identities()?;
        if !path.exists() {
            let key = Identity::generate(Algorithm::MlDsa65, &mut random::system())?;
            self.folder.write_identity(&path, &key)?;
        }
        self.folder.read_identity(&path)
    }

    /// The public keys in the node's files, each with whether it is its own. The other is its hub's.
    pub(crate) fn current_keys(&self) -> Result<Vec<(PublicKey, bool)>> {
        let mut keys = vec![(self.public_key()?, true)];
        if !self.is_hub() {
            keys.push((self.hub_key()?, false));
        }
        Ok(keys)
    }

    pub fn link_secret(&self) -> Result<LinkSecret> {
        self.folder
            .read_secret_key(&self.folder.link_secret(), LinkSecret::from_pem)
    }

    pub fn hub_key(&self) -> Result<PublicKey> {
        read_file(&self.folder.hub_key(), PublicKey::from_pem)
    }

    pub(crate) fn link_key(&self) -> Result<Option<LinkKey>> {
        let path = self.folder.link_key();
        path.exists()
            .then(|| self.folder.read_secret_key(&path, LinkKey::from_pem))
            .transpose()
    }

    /// The web interface asks the running node, so that a key file on a hung disk cannot block the
    /// page that revokes a device.
    pub(crate) fn fingerprint_in_use(&self) -> Result<Fingerprint> {
        let asked = (!self.actor.is_local()).then(|| self.ask(|live| live.overview()));
        match asked {
            Some(Ok(Overview { fingerprint, .. })) => Ok(fingerprint.parse()?),
            _ => Ok(self.public_key()?.fingerprint()),
        }
    }

    /// Asks the running node, and fails if there is none.
    pub(crate) fn ask<T>(
        &self,
        question: impl FnOnce(&dyn LiveNode) -> Result<Option<T>>,
    ) -> Result<T> {
        question(&*self.live)?.ok_or_else(|| {
            let refusal = Refusal::unavailable("the node is not running, or cannot be asked");
            let start = system_service::start_command(&self.folder);
            refusal.hint(format!("start it with `{start}`")).into()
        })
    }

    /// Has the running hub call a gateway. It checks no role, and writes no audit entry.
    pub fn call<C: Call>(&self, device: &Name, call: &C) -> Result<Result<C::Answer, CallError>> {
        let json = serde_json::to_string(call)?;
        let answer = self.ask(|live| live.call(device.clone(), C::NAME.into(), json))?;
        Ok(answer.and_then(|json| parse_answer::<C>(&json)))
    }

    /// Switches to PostgreSQL if the registry was migrated while this process ran.
    pub fn follow_migration(&mut self) {
        if self.is_lone_hub()
            && let Some(config) = self.folder.config_with_database()
        {
            tracing::info!("the registry has moved to PostgreSQL; reading it from there");
            (self.config, self.registry) = (config, None);
        }
    }

    fn is_lone_hub(&self) -> bool {
        self.hub().is_ok_and(|hub| hub.database.is_none())
    }

    /// On a field gateway, the meters and rules that its hub has sent.
    pub(crate) fn assignment(&mut self) -> Result<Option<Assignment>> {
        let mut own = self.assignment_head()?;
        if let Some(own) = &mut own {
            (own.meters).extend(self.read(|it| it.assigned_meters_from("", i32::MAX as usize))?);
        }
        Ok(own)
    }

    /// The same, without the meters that are stored apart.
    pub(crate) fn assignment_head(&mut self) -> Result<Option<Assignment>> {
        let stored = self.stored_assignment()?;
        stored.as_deref().map(Assignment::parse).transpose()
    }

    pub fn stored_assignment(&mut self) -> Result<Option<Vec<u8>>> {
        self.read(|tables| tables.assignment())
    }

    /// Runs `load`, on a scratch copy of the registry if a full or read-only disk keeps SQLite from
    /// opening the original. A gateway must come up after a power cut even then.
    pub fn load_despite_disk<T>(
        &mut self,
        mut load: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.is_in_cluster() {
            return load(self);
        }
        load(self).or_else(|error| {
            let copied = tempfile::tempdir()
                .map_err(anyhow::Error::from)
                .and_then(|scratch| {
                    self.registry = Some(Registry::open_copy(
                        &self.folder.registry(),
                        scratch.path(),
                    )?);
                    load(self)
                });
            self.registry = None;
            copied.map_err(|_| error)
        })
    }

    /// Says so if the disk is full or read-only.
    pub fn disk_problem(&self) -> Option<&'static str> {
        const LOW: u64 = 1 << 20;
        let disk = rustix::fs::statvfs(self.folder.path()).ok()?;
        if disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY) {
            Some("the state folder's disk is read-only")
        } else if self.folder.disk().is_some_and(|disk| disk.free < LOW) {
            Some("the state folder's disk is full")
        } else {
            None
        }
    }

    /// The public half of this node's key. It needs no passphrase.
    pub fn public_key(&self) -> Result<PublicKey> {
        self.folder.public_key_of(&self.folder.identity())
    }
}

impl Folder {
    fn config_with_database(&self) -> Option<Config> {
        let config = self.load_config().ok();
        config.filter(|config| config.role.database().is_some())
    }
}
