//! What an engine starts from.

use std::fmt;

use amphikey::{Fingerprint, LinkSecret};
use amphikey_model::assignment::Replica;
use amphikey_model::changes::Changes;
use amphikey_model::config::Config;
use amphikey_model::keys::Keys;
use amphikey_model::name::Name;
use rand::CryptoRng;

use crate::cluster::Member;
use crate::outbox::OutboxPage;
use crate::ports::Port;

/// All that a node loads from its disk at the start, and the ports that it has opened.
pub struct Setup {
    /// The content of `amphikey.toml`.
    pub config: Config,
    /// The content of the key files. Their role must be that of `config`.
    pub keys: Keys,
    /// The stored state of that role.
    pub role: RoleSetup,
    /// One for each `[[lan]]` entry of `config`, and on a hub one for the WAN.
    pub ports: Vec<Port>,
    /// What was stored for [`Action::Outbox`](crate::Action::Outbox).
    pub outbox: Vec<OutboxPage>,
    /// The source of cookies, salts and one-time signing keys. Outside tests it must be the
    /// operating system's, whose past output cannot be recovered from this process's memory.
    pub rng: Box<dyn CryptoRng + Send>,
}

/// The part of a [`Setup`] that differs between roles.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is only one")]
pub enum RoleSetup {
    /// A hub.
    Hub {
        /// The secret from which it derives each device's link key.
        link_secret: LinkSecret,
        /// Every device, and the policy.
        registry: Changes,
        /// Keys that are revoked, although the registry may not say so yet.
        revoked: Vec<Fingerprint>,
        /// This hub, if it is in a cluster. The others follow as
        /// [`Input::Membership`](crate::Input::Membership).
        member: Option<Member>,
    },
    /// A field gateway.
    Field {
        /// What it last stored for [`KeyTask::StoreAssignment`](crate::KeyTask::StoreAssignment).
        assignment: Option<Replica>,
    },
}

impl fmt::Debug for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup")
            .field("config", &self.config)
            .finish_non_exhaustive()
    }
}

/// Why the engine refuses to start, or refuses an operator's order.
#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    /// The parts of a [`Setup`] disagree about the role.
    #[error("the keys are those of another role")]
    WrongRole,
    /// A reload changes a setting that is fixed while the node runs.
    #[error(
        "a change of role, ap_title, hub_ap_title, base_oid or database needs a restart, as does one of a cluster address"
    )]
    NeedsRestart,
    /// The order is for a hub.
    #[error("this is a field gateway")]
    NotAHub,
    /// The registry has no such device.
    #[error("there is no device {0:?}")]
    UnknownDevice(Name),
    /// The order is for a member of a cluster.
    #[error("this hub was removed from its cluster")]
    Removed,
}
