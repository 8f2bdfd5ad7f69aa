//! Who is acting, and in which role.

use std::net::IpAddr;

use amphikey_model::role::UserRole;

#[derive(Debug, Clone)]
pub struct Actor {
    /// As the audit log has it: `user:NAME`, `token:NAME`, `local:ACCOUNT`, `node` or `stranger`.
    pub name: String,
    /// `None` until credentials have been checked.
    pub role: Option<UserRole>,
    /// An address, or the part of this machine that acts.
    pub origin: String,
}

impl Actor {
    /// The user who runs this process. The name comes from the environment, and is not checked.
    pub fn local() -> Self {
        let account = ["SUDO_USER", "USER", "LOGNAME"]
            .into_iter()
            .find_map(|variable| std::env::var(variable).ok().filter(|name| !name.is_empty()))
            .unwrap_or_else(|| rustix::process::getuid().as_raw().to_string());
        Self {
            name: format!("local:{account}"),
            role: Some(UserRole::Admin),
            origin: "command line".into(),
        }
    }

    /// The running node itself, for its background work.
    pub fn node() -> Self {
        Self {
            name: "node".into(),
            role: Some(UserRole::Admin),
            origin: "this node".into(),
        }
    }

    /// A caller without a role, such as a gateway that enrols. Its refusals are rate-limited.
    pub fn anonymous(origin: String) -> Self {
        Self {
            name: "stranger".into(),
            role: None,
            origin,
        }
    }

    pub fn stranger(address: IpAddr) -> Self {
        Self::anonymous(address.to_canonical().to_string())
    }

    pub(crate) fn is_local(&self) -> bool {
        self.name.starts_with("local:")
    }

    pub fn may(&self, needed: UserRole) -> bool {
        match needed {
            UserRole::Backup => matches!(self.role, Some(UserRole::Backup | UserRole::Admin)),
            _ => self.role >= Some(needed),
        }
    }
}
