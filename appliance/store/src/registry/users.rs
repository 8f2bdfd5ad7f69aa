//! Users, their logins, and API tokens.

use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use anyhow::Result;
use jiff::Timestamp;

use super::{Tables, from_row, params};

const SELECT_USER: &str =
    "SELECT name, role, password_hash, totp_salt, totp_step, created_at, last_login_at FROM users";
const SELECT_TOKEN: &str = "SELECT name, role, created_by, created_at, expires_at FROM api_tokens";

type Digest = [u8; 32];

/// A user of the web interface.
#[derive(Debug, Clone)]
pub struct UserRow {
    pub name: Name,
    pub role: UserRole,
    pub password_hash: String,
    pub totp_salt: Option<[u8; 16]>,
    pub totp_step: i64,
    pub created_at: Timestamp,
    pub last_login_at: Option<Timestamp>,
}

/// An API token, without its secret.
#[derive(Debug, Clone)]
pub struct ApiTokenRow {
    pub name: Name,
    pub role: TokenRole,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

from_row!(UserRow: name, role, password_hash, totp_salt, totp_step, created_at, last_login_at);
from_row!(ApiTokenRow: name, role, created_by, created_at, expires_at);

impl Tables<'_> {
    pub fn users_after(&self, name: &str, limit: usize) -> Result<Vec<UserRow>> {
        let sql = format!("{SELECT_USER} WHERE name > ? ORDER BY name LIMIT ?");
        self.all(&sql, params![name, limit])
    }

    pub fn find_user(&self, name: &str) -> Result<Option<UserRow>> {
        let sql = format!("{SELECT_USER} WHERE name = ?");
        self.one(&sql, [name])
    }

    pub fn count_admins(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM users WHERE role = 'admin'";
        self.number(sql, [])
    }

    /// Admins count too.
    pub fn count_operators(&self) -> Result<u32> {
        self.number("SELECT count(*) FROM users WHERE role != 'viewer'", [])
    }

    pub fn store_user(&self, user: &UserRow) -> Result<()> {
        self.run(
            "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name) DO UPDATE
             SET role = ?2, password_hash = ?3, totp_salt = ?4, totp_step = ?5, last_login_at = ?7",
            params![
                user.name,
                user.role,
                user.password_hash,
                user.totp_salt,
                user.totp_step,
                user.created_at,
                user.last_login_at
            ],
        )
    }

    pub fn delete_user(&self, name: &Name) -> Result<()> {
        self.run("DELETE FROM users WHERE name = ?", [name])
    }

    /// Keeps only the user's `keep` newest logins.
    pub fn insert_login(
        &self,
        digest: &Digest,
        user: &Name,
        expires: Timestamp,
        keep: u32,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO logins VALUES (?, ?, ?)",
            params![digest, user, expires],
        )?;
        let sql = format!(
            r#"DELETE FROM logins WHERE digest IN
               (SELECT digest FROM logins WHERE "user" = ? ORDER BY rowid DESC LIMIT {} OFFSET ?)"#,
            self.no_limit()
        );
        self.run(&sql, params![user, keep])
    }

    pub fn user_of_login(&self, digest: &Digest, now: Timestamp) -> Result<Option<UserRow>> {
        let sql = format!(
            r#"{SELECT_USER} JOIN logins ON "user" = name WHERE digest = ? AND expires_at > ?"#
        );
        self.one(&sql, params![digest, now])
    }

    pub fn delete_login(&self, digest: &Digest) -> Result<()> {
        self.run("DELETE FROM logins WHERE digest = ?", [digest])
    }

    pub fn delete_logins_of(&self, user: &Name, except: Option<&Digest>) -> Result<()> {
        let sql = r#"DELETE FROM logins WHERE "user" = ? AND digest IS DISTINCT FROM ?"#;
        self.run(sql, params![user, except])
    }

    pub fn delete_all_logins(&self) -> Result<()> {
        self.execute("DELETE FROM logins", [])?;
        self.run("DELETE FROM login_links", [])
    }

    /// Replaces the link for that user, or for the first admin.
    pub fn store_login_link(
        &self,
        digest: &Digest,
        user: Option<&Name>,
        expires: Timestamp,
    ) -> Result<()> {
        self.execute(
            r#"DELETE FROM login_links WHERE "user" IS NOT DISTINCT FROM ?"#,
            [user],
        )?;
        self.run(
            "INSERT INTO login_links VALUES (?, ?, ?)",
            params![digest, user, expires],
        )
    }

    /// The user of a valid link. The inner `None` is the link that creates the first admin.
    pub fn find_login_link(&self, digest: &Digest, now: Timestamp) -> Result<Option<Option<Name>>> {
        let sql = r#"SELECT "user" FROM login_links WHERE digest = ? AND expires_at > ?"#;
        self.one(sql, params![digest, now])
    }

    pub fn delete_login_link(&self, digest: &Digest) -> Result<()> {
        self.run("DELETE FROM login_links WHERE digest = ?", [digest])
    }

    pub fn api_tokens_after(&self, name: &str, limit: usize) -> Result<Vec<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE name > ? ORDER BY name LIMIT ?");
        self.all(&sql, params![name, limit])
    }

    pub fn api_tokens_ending(&self, from: Timestamp, until: Timestamp) -> Result<Vec<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE expires_at BETWEEN ? AND ? ORDER BY name");
        self.all(&sql, [from, until])
    }

    pub fn find_api_token(&self, digest: &Digest) -> Result<Option<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE digest = ?");
        self.one(&sql, [digest])
    }

    /// Whether its name was free.
    pub fn insert_api_token(&self, digest: &Digest, token: &ApiTokenRow) -> Result<bool> {
        let inserted = self.execute(
            "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING",
            params![
                token.name,
                digest,
                token.role,
                token.created_by,
                token.created_at,
                token.expires_at
            ],
        )?;
        Ok(inserted > 0)
    }

    /// Whether there was one.
    pub fn delete_api_token(&self, name: &Name) -> Result<bool> {
        Ok(self.execute("DELETE FROM api_tokens WHERE name = ?", [name])? > 0)
    }
}
