//! Users, their logins, and API tokens.

use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use anyhow::Result;
use jiff::Timestamp;

use super::{Row, Tables, optional, optional_timestamp, params, parsed, timestamp};

const SELECT_USER: &str =
    "SELECT name, role, password_hash, totp_salt, totp_step, created_at, last_login_at FROM users";
const SELECT_TOKEN: &str = "SELECT name, role, created_by, created_at, expires_at FROM api_tokens";

type Digest = [u8; 32];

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

#[derive(Debug, Clone)]
pub struct ApiTokenRow {
    pub name: Name,
    pub role: TokenRole,
    pub created_by: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

fn read_user(row: &Row<'_>) -> rusqlite::Result<UserRow> {
    Ok(UserRow {
        name: parsed(row, 0)?,
        role: parsed(row, 1)?,
        password_hash: row.get(2)?,
        totp_salt: row.get(3)?,
        totp_step: row.get(4)?,
        created_at: timestamp(row, 5)?,
        last_login_at: optional_timestamp(row, 6)?,
    })
}

fn read_token(row: &Row<'_>) -> rusqlite::Result<ApiTokenRow> {
    Ok(ApiTokenRow {
        name: parsed(row, 0)?,
        role: parsed(row, 1)?,
        created_by: row.get(2)?,
        created_at: timestamp(row, 3)?,
        expires_at: optional_timestamp(row, 4)?,
    })
}

impl Tables<'_> {
    pub fn users_after(&self, name: &str, limit: usize) -> Result<Vec<UserRow>> {
        let sql = format!("{SELECT_USER} WHERE name > ? ORDER BY name LIMIT ?");
        self.rows(&sql, params![name, limit as i64], read_user)
    }

    pub fn find_user(&self, name: &str) -> Result<Option<UserRow>> {
        let sql = format!("{SELECT_USER} WHERE name = ?");
        Ok(self.rows(&sql, [name], read_user)?.pop())
    }

    pub fn count_admins(&self) -> Result<u32> {
        let sql = "SELECT count(*) FROM users WHERE role = 'admin'";
        self.number(sql, [])
    }

    pub fn store_user(&self, user: &UserRow) -> Result<()> {
        self.execute(
            "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (name) DO UPDATE
             SET role = ?2, password_hash = ?3, totp_salt = ?4, totp_step = ?5, last_login_at = ?7",
            params![
                user.name.as_str(),
                user.role.as_str(),
                user.password_hash,
                user.totp_salt,
                user.totp_step,
                user.created_at.as_second(),
                user.last_login_at.map(Timestamp::as_second)
            ],
        )
        .map(drop)
    }

    pub fn delete_user(&self, name: &Name) -> Result<()> {
        self.execute("DELETE FROM users WHERE name = ?", [name.as_str()])
            .map(drop)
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
            params![digest, user.as_str(), expires.as_second()],
        )?;
        let sql = format!(
            r#"DELETE FROM logins WHERE digest IN
               (SELECT digest FROM logins WHERE "user" = ? ORDER BY rowid DESC LIMIT {} OFFSET ?)"#,
            self.no_limit()
        );
        self.execute(&sql, params![user.as_str(), keep]).map(drop)
    }

    pub fn user_of_login(&self, digest: &Digest, now: Timestamp) -> Result<Option<UserRow>> {
        let sql = format!(
            r#"{SELECT_USER} JOIN logins ON "user" = name WHERE digest = ? AND expires_at > ?"#
        );
        Ok(self
            .rows(&sql, params![digest, now.as_second()], read_user)?
            .pop())
    }

    pub fn delete_login(&self, digest: &Digest) -> Result<()> {
        self.execute("DELETE FROM logins WHERE digest = ?", [digest])
            .map(drop)
    }

    pub fn delete_logins_of(&self, user: &Name, except: Option<&Digest>) -> Result<()> {
        let sql = r#"DELETE FROM logins WHERE "user" = ? AND digest IS DISTINCT FROM ?"#;
        self.execute(sql, params![user.as_str(), except]).map(drop)
    }

    pub fn delete_all_logins(&self) -> Result<()> {
        self.execute("DELETE FROM logins", [])?;
        self.execute("DELETE FROM login_links", []).map(drop)
    }

    /// Replaces the link for that user, or for the first admin.
    pub fn store_login_link(
        &self,
        digest: &Digest,
        user: Option<&Name>,
        expires: Timestamp,
    ) -> Result<()> {
        let user = user.map(Name::as_str);
        self.execute(
            r#"DELETE FROM login_links WHERE "user" IS NOT DISTINCT FROM ?"#,
            [user],
        )?;
        self.execute(
            "INSERT INTO login_links VALUES (?, ?, ?)",
            params![digest, user, expires.as_second()],
        )
        .map(drop)
    }

    /// Whom a link is for, if it is good.
    pub fn find_login_link(&self, digest: &Digest, now: Timestamp) -> Result<Option<Option<Name>>> {
        let sql = r#"SELECT "user" FROM login_links WHERE digest = ? AND expires_at > ?"#;
        let params = params![digest, now.as_second()];
        Ok(self.rows(sql, params, |row| optional(row, 0))?.pop())
    }

    pub fn delete_login_link(&self, digest: &Digest) -> Result<()> {
        self.execute("DELETE FROM login_links WHERE digest = ?", [digest])
            .map(drop)
    }

    pub fn api_tokens_after(&self, name: &str, limit: usize) -> Result<Vec<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE name > ? ORDER BY name LIMIT ?");
        self.rows(&sql, params![name, limit as i64], read_token)
    }

    pub fn api_tokens_ending(&self, from: Timestamp, until: Timestamp) -> Result<Vec<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE expires_at BETWEEN ? AND ? ORDER BY name");
        let params = params![from.as_second(), until.as_second()];
        self.rows(&sql, params, read_token)
    }

    pub fn find_api_token(&self, digest: &Digest) -> Result<Option<ApiTokenRow>> {
        let sql = format!("{SELECT_TOKEN} WHERE digest = ?");
        Ok(self.rows(&sql, [digest], read_token)?.pop())
    }

    /// Whether its name was free.
    pub fn insert_api_token(&self, digest: &Digest, token: &ApiTokenRow) -> Result<bool> {
        let inserted = self.execute(
            "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING",
            params![
                token.name.as_str(),
                digest,
                token.role.as_str(),
                token.created_by,
                token.created_at.as_second(),
                token.expires_at.map(Timestamp::as_second)
            ],
        )?;
        Ok(inserted > 0)
    }

    /// Whether there was one.
    pub fn delete_api_token(&self, name: &Name) -> Result<bool> {
        Ok(self.execute("DELETE FROM api_tokens WHERE name = ?", [name.as_str()])? > 0)
    }
}
