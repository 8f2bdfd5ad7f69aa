//! What a user or an API token may do.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};
use utoipa::ToSchema;

/// From `viewer` on, each role may do all that the one before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, Display, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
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

/// Unlike a derived parser, this refuses `backup`.
impl FromStr for UserRole {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        ValueEnum::from_str(text, false).map_err(|_| "a role is viewer, operator or admin")
    }
}

/// The roles of users, and one for a nightly job.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(ValueEnum, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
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
