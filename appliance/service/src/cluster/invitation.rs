//! All that the hubs of a cluster share, in one sealed file, and making a further hub from it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use amphikey_model::as_text;
use amphikey_model::config::database_url::DatabaseUrl;
use amphikey_model::config::{Config, Hub, Limits, Role};
use amphikey_model::endpoint::Endpoint;
use amphikey_store::backup::Kind;
use amphikey_store::files::read_text;
use amphikey_store::vault::{Passphrase, PortableSecret};
use c1222::{ApTitle, BaseOid};
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

use super::membership::{Membership, as_member};
use super::{membership, require_cluster};
use crate::access::totp;
use crate::folder::{Folder, cannot, fill_empty_folder};
use crate::keys::{KeyMap, NodeKeyState};
use crate::prelude::*;
use crate::setup::NewNode;

const LABEL: &str = "AMPHIKEY CLUSTER INVITATION";

#[derive(Serialize, Deserialize)]
pub struct Invitation {
    #[serde(with = "as_text")]
    ap_title: ApTitle,
    #[serde(with = "as_text")]
    base_oid: BaseOid,
    #[serde(with = "as_text")]
    database: DatabaseUrl,
    head_end: Option<String>,
    /// The lines of `[limits]`.
    limits: String,
    /// The files that all hubs share, by name, unencrypted.
    files: BTreeMap<String, String>,
}

impl Drop for Invitation {
    fn drop(&mut self) {
        self.files.values_mut().for_each(Zeroize::zeroize);
    }
}

impl Invitation {
    /// Checks the file's format before it asks for the passphrase.
    pub fn open(path: &Path, passphrase: impl FnOnce() -> Result<Passphrase>) -> Result<Self> {
        let text = read_text(path)?;
        let unusable = cannot("use", path);
        let secret = PortableSecret::from_pem(LABEL, &text).with_context(unusable)?;
        let content = secret.open(&passphrase()?).with_context(unusable)?;
        let invitation = serde_json::from_slice(&content).ok();
        invitation
            .context("it is from another release of amphikey")
            .with_context(unusable)
    }

    /// Makes a hub in an empty folder, or leaves folder and database as they were. Returns its name.
    pub fn accept(self, folder: &Folder, new: NewNode<Hub>, name: Option<Name>) -> Result<Name> {
        fill_empty_folder(folder, new.passphrase.as_ref(), |stage| {
            for (name, text) in &self.files {
                ensure!(
                    Kind::Text.allows(name),
                    "the invitation holds an unexpected file, {name:?}"
                );
                stage.write_text(&stage.path().join(name), text)?;
            }
            stage.write_config(&self.config_text(&new)?, new.database_password.as_ref())?;
            join(&mut Node::open(stage.clone())?, name)
        })
    }

    /// The new hub may name its own head-end, and its own way to the database.
    fn config_text(&self, new: &NewNode<Hub>) -> Result<String> {
        let own = &new.role;
        let head_end = self.head_end.as_deref().map(str::parse).transpose()?;
        let hub = Hub {
            head_end: own.head_end.clone().or(head_end),
            base_oid: self.base_oid.clone(),
            database: Some(own.database.as_ref().unwrap_or(&self.database).clone()),
            ..own.clone()
        };
        let config = Config {
            ap_title: self.ap_title.clone(),
            role: Role::Hub(hub),
            lan: new.lan.clone(),
            web: new.web.clone(),
            tunnels: Vec::new(),
            limits: Limits::default(),
        };
        // `[limits]` is the last section.
        Ok(config.to_commented_toml() + &self.limits)
    }
}

/// Makes an invitation. It is audited before it is returned, since it holds the hub's keys.
pub fn invite(
    node: &mut Node,
    passphrase: impl FnOnce() -> Result<Passphrase>,
) -> Result<Zeroizing<String>> {
    let audited = AuditedAction::admin("cluster.invite", "");
    node.perform(audited, |node, audited| {
        require_cluster(node)?;
        let (key, known) = (node.member_key()?, membership::remembered(node)?);
        let membership = membership::load(node, &node.link_secret()?, &known)?;
        // A joining hub checks its link secret against this hub's row, so the row must exist.
        if membership.member_with(key.public_key()).is_none() {
            membership::register(
                node,
                as_member(node, key.public_key(), None, &known)?,
                &known,
            )?;
        }
        let passphrase = passphrase()?;
        let invitation = gather_invitation(node)?;
        audited.detail = format!("with the hub key {}", node.public_key()?.fingerprint());
        let content = Zeroizing::new(serde_json::to_vec(&invitation)?);
        Ok(PortableSecret::new(&passphrase, &content)?.to_pem(LABEL))
    })
}

fn gather_invitation(node: &Node) -> Result<Invitation> {
    let (folder, hub) = (&node.folder, node.hub()?);
    // Create the TOTP key now, or each hub would make its own.
    totp::prepare(folder)?;
    let _lock = folder.lock_identities()?;
    let settings: toml::Table = read_text(&folder.config())?.parse()?;
    let limits = settings.get("limits").and_then(toml::Value::as_table);
    let mut invitation = Invitation {
        ap_title: node.config.ap_title.clone(),
        base_oid: hub.base_oid.clone(),
        database: hub.database.clone().context("this hub has no database")?,
        head_end: hub.head_end.as_ref().map(Endpoint::to_string),
        limits: limits.map(ToString::to_string).unwrap_or_default(),
        files: BTreeMap::new(),
    };

    let optional = [
        folder.database_secret(),
        folder.lost_link_secret(),
        folder.recovery_key(),
        folder.removed_hubs(),
    ];
    let paths = [folder.identity(), folder.link_secret(), folder.totp_key()]
        .into_iter()
        .chain(folder.former_identities()?)
        .chain(optional.into_iter().filter(|path| path.exists()));
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        invitation
            .files
            .insert(name.into(), folder.read_secret(&path)?.to_string());
    }
    Ok(invitation)
}

fn join(node: &mut Node, name: Option<Name>) -> Result<Name> {
    let (folder, secret, hub_key) = (node.folder.clone(), node.link_secret()?, node.public_key()?);
    let own = as_member(
        node,
        node.member_key()?.public_key(),
        None,
        &Membership::default(),
    )?;
    let removed = membership::remembered(node)?.removed;
    let stale = |cause: &str| {
        Refusal::conflict(format!("the invitation is out of date: {cause}"))
            .hint("run `amphikey cluster invite` again")
    };
    let audited = AuditedAction::admin("cluster.join", name.as_ref().unwrap_or(&own.name));
    node.change(audited, |tables, audited| {
        let map = KeyMap::read(tables, &hub_key.fingerprint())?;
        let mut membership = Membership::read(tables, &secret, removed)?;
        match map.knows(&hub_key.fingerprint()) {
            false => bail!(Refusal::conflict("that database is another cluster's")),
            _ if map.current() != Some(&hub_key) => {
                bail!(stale("the hub key has been rotated"))
            }
            _ if map.in_state(NodeKeyState::Next).next().is_some() => bail!(
                Refusal::conflict("the hubs are changing to a new key")
                    .hint("make a new invitation once `amphikey key list` shows it as current")
            ),
            _ if membership.members.is_empty() => bail!(stale("the link secret has changed")),
            _ => {}
        }
        for retired in map.keys.iter().filter(|row| row.retired_at.is_some()) {
            // The file exists only if the key was retired after the invitation was made.
            let _ = fs::remove_file(folder.former_identity(&retired.key.fingerprint()));
        }
        audited.detail = own.describe();
        let name = membership.enter(tables, &secret, own, name)?;
        audited.subject = name.to_string();
        Ok(name)
    })
}
