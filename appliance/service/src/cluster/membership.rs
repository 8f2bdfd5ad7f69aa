//! The hubs of a cluster. The database lists them, and a MAC under the link secret authenticates
//! each row.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use amphikey::{Fingerprint, LinkSecret, PublicKey};
use amphikey_model::endpoint::{Endpoint, Scheme};
use amphikey_store::registry::HubRow;

use crate::folder::hex_list;
use crate::node::{Actor, audit_chain};
use crate::prelude::*;

/// Limited because each hub has a link to every other.
const MAX_HUBS: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub name: Name,
    /// Its member key, which no other hub has.
    pub key: PublicKey,
    /// Where other hubs dial it.
    pub address: Option<Endpoint>,
    /// Where devices dial it.
    pub urls: Vec<Endpoint>,
    /// Whether `urls` are its `public_urls`, and not a guess from its `wan`.
    pub is_public: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Membership {
    /// By name.
    pub members: Vec<Member>,
    /// The keys of removed hubs. A hub never forgets one, so restoring its row does not readmit it.
    pub removed: BTreeSet<Fingerprint>,
    /// Removed hubs that the database lists as members, because it has lost their removal.
    pub put_back: Vec<Member>,
}

impl Member {
    fn of_row(row: &HubRow) -> Option<Self> {
        let address = (!row.address.is_empty()).then(|| row.address.parse());
        let urls: Result<_, _> = row.urls.split_whitespace().map(str::parse).collect();
        Some(Self {
            name: row.name.parse().ok()?,
            key: PublicKey::from_der(&row.spki).ok()?,
            address: address.transpose().ok()?,
            urls: urls.ok()?,
            is_public: row.is_public,
        })
    }

    /// For the audit log.
    pub(super) fn describe(&self) -> String {
        let key = self.key.fingerprint();
        match &self.address {
            Some(url) => format!("member key {key} at {url}"),
            None => format!("member key {key}"),
        }
    }

    pub(super) fn to_row(&self, secret: &LinkSecret, is_removed: bool) -> HubRow {
        let urls: Vec<_> = self.urls.iter().map(Endpoint::to_string).collect();
        let address = self.address.as_ref().map(Endpoint::to_string);
        let mut row = HubRow {
            spki: self.key.to_der(),
            name: self.name.to_string(),
            address: address.unwrap_or_default(),
            urls: urls.join(" "),
            is_public: self.is_public,
            mac: Vec::new(),
            is_removed,
        };
        row.mac = secret.vouch(&record(&row)).into();
        row
    }
}

/// What a row's MAC covers.
fn record(row: &HubRow) -> Vec<u8> {
    let texts = [&row.name, &row.address, &row.urls].map(String::as_bytes);
    let fields = [row.spki.as_slice()].into_iter().chain(texts);
    let counted = fields.map(|field| [&(field.len() as u32).to_be_bytes(), field].concat());
    counted
        .flatten()
        .chain([row.is_removed.into(), row.is_public.into()])
        .collect()
}

impl Membership {
    /// `removed` are the keys that this hub knows to be out, whatever the database says.
    pub(crate) fn read(
        tables: &Tables<'_>,
        secret: &LinkSecret,
        mut removed: BTreeSet<Fingerprint>,
    ) -> Result<Self> {
        let mut members = Vec::new();
        for row in tables.hubs()? {
            let member = Member::of_row(&row);
            match member.filter(|_| secret.has_vouched(&record(&row), &row.mac)) {
                Some(member) if row.is_removed => drop(removed.insert(member.key.fingerprint())),
                member => members.extend(member),
            }
        }
        let is_out = |member: &Member| removed.contains(&member.key.fingerprint());
        let (put_back, members) = members.into_iter().partition(is_out);
        Ok(Self {
            members,
            removed,
            put_back,
        })
    }

    /// The addresses that gateways are told of. It is the same list on every hub.
    pub fn public_urls(&self) -> Vec<Endpoint> {
        let public = self.members.iter().filter(|member| member.is_public);
        let mut urls: Vec<_> = public.flat_map(|member| member.urls.clone()).collect();
        urls.sort_by_cached_key(Endpoint::to_string);
        urls.dedup();
        urls.truncate(amphikey_model::endpoint::MAX_HUBS);
        urls
    }

    pub fn member_with(&self, key: &PublicKey) -> Option<&Member> {
        self.members.iter().find(|member| member.key == *key)
    }

    pub(super) fn member_named(&self, name: &Name) -> Option<&Member> {
        self.members.iter().find(|member| member.name == *name)
    }

    /// Writes a hub's row. It keeps the name that it has, or else takes `name`, or its machine's.
    pub(super) fn enter(
        &mut self,
        tables: &Tables<'_>,
        secret: &LinkSecret,
        mut own: Member,
        name: Option<Name>,
    ) -> Result<Name> {
        ensure!(
            !self.removed.contains(&own.key.fingerprint()),
            Refusal::conflict("this hub was removed from its cluster")
        );
        own.name = match (self.member_with(&own.key), name) {
            (Some(known), _) => known.name.clone(),
            _ if self.members.len() >= MAX_HUBS => bail!(Refusal::conflict(format!(
                "the cluster has {MAX_HUBS} hubs, which is the limit"
            ))),
            (None, Some(name)) if self.member_named(&name).is_some() => bail!(
                Refusal::conflict(format!("the cluster has a hub {name:?} already")).hint(
                    "choose another --name, or run `amphikey cluster remove` on another hub first"
                )
            ),
            (None, Some(name)) => name,
            (None, None) => self.free_name(&own.name)?,
        };
        tables.put_hub(&own.key, &own.to_row(secret, false))?;
        let name = own.name.clone();
        self.members.retain(|member| member.key != own.key);
        self.members.push(own);
        Ok(name)
    }

    fn free_name(&self, stem: &Name) -> Result<Name> {
        let numbered =
            (2..=MAX_HUBS + 1).filter_map(|number| format!("{stem}-{number}").parse().ok());
        let mut names = [stem.clone()].into_iter().chain(numbered);
        let free = names.find(|name| self.member_named(name).is_none());
        free.context("the hub needs a name of its own")
    }
}

/// This hub as its configuration has it. `bound` is its cluster port, if that is open.
pub fn as_member(
    node: &Node,
    key: &PublicKey,
    bound: Option<SocketAddr>,
    membership: &Membership,
) -> Result<Member> {
    let hub = node.hub()?;
    let system = rustix::system::uname();
    let machine = system.nodename().to_str().unwrap_or_default();
    let url = |address: SocketAddr| match address.ip().is_unspecified() {
        _ if address.port() == 0 => None,
        true => format!("tcp://{machine}:{}", address.port()).parse().ok(),
        false => Some(Endpoint::new(Scheme::Tcp, address)),
    };
    let known = membership.member_with(key).map(|known| known.name.clone());
    let name = known.or_else(|| machine.split('.').next()?.parse().ok());
    Ok(Member {
        name: name.unwrap_or_else(|| Name::fixed("hub")),
        key: key.clone(),
        address: (hub.cluster_url.clone()).or_else(|| url(bound.or(hub.cluster)?)),
        is_public: !hub.public_urls.is_empty(),
        urls: match hub.public_urls.is_empty() {
            true => url(hub.wan).into_iter().collect(),
            false => hub.public_urls.clone(),
        },
    })
}

/// Reads the members from the database, without those that `known` has as removed.
pub fn load(node: &mut Node, secret: &LinkSecret, known: &Membership) -> Result<Membership> {
    node.read(|tables| Membership::read(tables, secret, known.removed.clone()))
}

/// Brings this hub's row up to date, or makes it.
pub fn register(node: &mut Node, own: Member, known: &Membership) -> Result<Membership> {
    let secret = node.link_secret()?;
    let audited = AuditedAction::admin("cluster.update", &own.name);
    node.change(audited, |tables, audited| {
        let mut membership = Membership::read(tables, &secret, known.removed.clone())?;
        audited.detail = own.describe();
        audited.subject = membership.enter(tables, &secret, own, None)?.to_string();
        Ok(membership)
    })
}

/// Writes the removals that the database has lost, for the hubs that never saw them.
pub fn remove_hubs_again(node: &mut Node, secret: &LinkSecret, known: &Membership) -> Result<()> {
    node.write(|tables| {
        for hub in Membership::read(tables, secret, known.removed.clone())?.put_back {
            tables.put_hub(&hub.key, &hub.to_row(secret, true))?;
            let audited = AuditedAction::admin("cluster.remove", &hub.name)
                .with_detail("again, since the database had lost the removal");
            audit_chain::append(tables, &Actor::node(), &audited)?;
        }
        Ok(())
    })
}

/// The removals that this hub has saved, with no members.
pub fn remembered(node: &Node) -> Result<Membership> {
    let path = node.folder.removed_hubs();
    let parse = |bytes: &[u8]| <[u8; 32]>::try_from(bytes).ok().map(Fingerprint::from);
    // Treating a damaged file as empty could readmit a stolen hub.
    let removed = hex_list::read(&path, "keys", parse).map_err(|error| {
        Refusal::conflict(format!("cannot use {}: {error:#}", path.display()))
            .hint("copy that file from another hub")
    })?;
    Ok(Membership {
        removed: removed.into_iter().collect(),
        ..Membership::default()
    })
}

pub fn remember_removals(node: &Node, membership: &Membership) -> Result<()> {
    let keys = membership.removed.iter().map(Fingerprint::as_bytes);
    let comment = "Member keys that this hub refuses for good.";
    // Tunnel processes write this file too, through the same temporary file.
    let _lock = node.folder.lock_identities()?;
    hex_list::write(&node.folder.removed_hubs(), comment, "keys", keys)
}
