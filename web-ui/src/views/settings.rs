//! One's own account, users, API tokens, the node's key and backups.

use askama::Template;

use super::devices::Key;
use crate::widgets::icon::Icon;
use crate::widgets::qr::Qr;
use crate::widgets::values::Sentence;
use crate::{Count, Frame, Role, Secret, Time};

/// One's own password and second factor.
#[derive(Debug, Template)]
#[template(path = "settings/account.html")]
pub struct Account {
    pub frame: Frame,
    pub has_totp: bool,
}

/// Pairs an authenticator app.
#[derive(Debug, Template)]
#[template(path = "settings/totp.html")]
pub struct StartTotp {
    pub frame: Frame,
    /// Names this offer to the server.
    pub salt: String,
    /// In Base32.
    pub secret: Secret,
    /// The `otpauth:` address that the QR code holds.
    pub uri: Secret,
}

/// Asks before one's own second factor is turned off.
#[derive(Debug, Template)]
#[template(path = "settings/totp_off.html")]
pub struct StopTotp {
    pub frame: Frame,
}

/// Lists and adds users.
#[derive(Debug, Template)]
#[template(path = "settings/users.html")]
pub struct Users {
    pub frame: Frame,
    pub users: Vec<UserRow>,
}

/// Someone who can log in.
#[derive(Debug)]
pub struct UserRow {
    pub name: String,
    pub role: Role,
    pub has_totp: bool,
    pub last_login: Option<Time>,
}

/// Changes a user's role, or recovers their account.
#[derive(Debug, Template)]
#[template(path = "settings/user.html")]
pub struct EditUser {
    pub frame: Frame,
    pub account: UserRow,
}

/// Asks before removing a user.
#[derive(Debug, Template)]
#[template(path = "settings/user_remove.html")]
pub struct RemoveUser {
    pub frame: Frame,
    pub name: String,
}

/// Lists and creates API tokens.
#[derive(Debug, Template)]
#[template(path = "settings/tokens.html")]
pub struct Tokens {
    pub frame: Frame,
    pub tokens: Vec<TokenRow>,
    /// The token that was just created. It is never shown again.
    pub created: Option<Secret>,
}

/// An API token, without its secret.
#[derive(Debug)]
pub struct TokenRow {
    pub name: String,
    pub role: Role,
    pub added: Time,
    pub expires: Option<Time>,
}

/// Asks before revoking an API token.
#[derive(Debug, Template)]
#[template(path = "settings/token_revoke.html")]
pub struct RevokeToken {
    pub frame: Frame,
    pub name: String,
}

/// The node's own public key.
#[derive(Debug, Template)]
#[template(path = "settings/key.html")]
pub struct NodeKey {
    pub frame: Frame,
    pub key: Key,
    pub former: Vec<FormerKey>,
    pub next: Option<NextKey>,
}

/// The key that a cluster changes to once every hub has it.
#[derive(Debug)]
pub struct NextKey {
    pub key: Key,
    pub lacked_by: Vec<String>,
}

/// A key that the hub still answers under.
#[derive(Debug)]
pub struct FormerKey {
    pub key: Key,
    /// How many know the hub by no later one.
    pub devices: Count,
}

/// Asks before a former key is destroyed.
#[derive(Debug, Template)]
#[template(path = "settings/key_retire.html")]
pub struct RetireHubKey {
    pub frame: Frame,
    pub fingerprint: String,
}

/// Asks before rotating the hub's key.
#[derive(Debug, Template)]
#[template(path = "settings/key_rotate.html")]
pub struct RotateHubKey {
    pub frame: Frame,
}

/// Shows the recovery key, and downloads a backup.
#[derive(Debug, Template)]
#[template(path = "settings/backup.html")]
pub struct Backup {
    pub frame: Frame,
    /// Its fingerprint.
    pub recovery_key: Option<String>,
}

const TOKEN_ROLES: &[(&str, &str, &str)] = &[
    (
        "backup",
        "Backup",
        "Downloads backups, and can do nothing else. For a nightly job.",
    ),
    ROLES[0],
    ROLES[1],
    ROLES[2],
];

const ROLES: &[(&str, &str, &str)] = &[
    (
        "viewer",
        "Viewer",
        "Sees the fleet and its records, and changes nothing.",
    ),
    (
        "operator",
        "Operator",
        "Also runs devices, meters and the policy.",
    ),
    (
        "admin",
        "Admin",
        "Also runs users, API tokens, the hub's key and backups.",
    ),
];
