//! What a user or an API token may do.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// From `viewer` on, each role may do all that the one before it may.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    utoipa::ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum UserRole {
    /// Only a token has it, so no input names it here. See [`TokenRole`].
    #[serde(skip)]
    #[value(skip)]
    Backup,
    /// Sees the fleet, and changes nothing
    Viewer,
    /// Also manages devices, meters and policy
    Operator,
    /// Also manages users, API tokens, the hub's key and backups
    Admin,
}

impl UserRole {
    pub const ALL: [Self; 3] = [Self::Viewer, Self::Operator, Self::Admin];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Backup => "backup",
            Self::Viewer => "viewer",
            Self::Operator => "operator",
            Self::Admin => "admin",
        }
    }
}

impl Display for UserRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for UserRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let role = Self::ALL.into_iter().find(|role| role.as_str() == text);
        role.ok_or("a role is viewer, operator or admin")
    }
}

/// The roles of users, and one for a nightly job.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum TokenRole {
    /// Downloads backups, and can do nothing else
    Backup,
    /// Sees the fleet, and changes nothing
    Viewer,
    /// Also manages devices, meters and policy
    Operator,
    /// Also manages users, API tokens, the hub's key and backups
    Admin,
}

impl TokenRole {
    pub fn as_str(self) -> &'static str {
        UserRole::from(self).as_str()
    }
}

impl From<TokenRole> for UserRole {
    fn from(role: TokenRole) -> Self {
        match role {
            TokenRole::Backup => Self::Backup,
            TokenRole::Viewer => Self::Viewer,
            TokenRole::Operator => Self::Operator,
            TokenRole::Admin => Self::Admin,
        }
    }
}

impl Display for TokenRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for TokenRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        clap::ValueEnum::from_str(text, false)
            .map_err(|_| "a token's role is backup, viewer, operator or admin")
    }
}
