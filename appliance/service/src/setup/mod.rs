//! Setting up a new node.

mod migration;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use amphikey::{Algorithm, Identity, LinkSecret, PublicKey};
use amphikey_c1222::default_ap_title;
use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_model::config::{Config, Field, Hub, Limits, Listener, Network, Proxy, Role, Web};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::policy::DEFAULT_POLICY;
use amphikey_model::random;
use amphikey_store::files::{read_text, write_atomically};
use amphikey_store::registry::Registry;
use amphikey_store::vault::Passphrase;
use c1222::{ApTitle, BaseOid};

pub use self::migration::{Migration, migrate};
use crate::folder::{Folder, cannot, make_folder};
use crate::node::Actor;
use crate::prelude::*;

/// Labels the hub's ApTitle, on the line above its public key.
const AP_TITLE_LABEL: &str = "ApTitle:";

#[derive(Debug)]
pub struct NewNode<R = NewRole> {
    /// `()` until an enrolment has found the hub.
    pub role: R,
    pub algorithm: Algorithm,
    /// Encrypts the private keys.
    pub passphrase: Option<Passphrase>,
    pub database_password: Option<Password>,
    pub ap_title: Option<ApTitle>,
    pub lan: Vec<Listener>,
    pub web: Option<Web>,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a node has only one")]
pub enum NewRole {
    Hub(Hub),
    Field {
        hubs: Vec<Endpoint>,
        proxy: Option<Proxy>,
        hub_key: PublicKey,
        hub_ap_title: Option<ApTitle>,
        /// See [`Config::reach`].
        reach: Option<Vec<Network>>,
    },
}

impl NewNode {
    /// A node that only this machine can reach. Port 0 takes any free one.
    pub fn on_loopback(role: NewRole, algorithm: Algorithm, lan_port: u16) -> Self {
        Self {
            role,
            algorithm,
            passphrase: None,
            database_password: None,
            ap_title: None,
            lan: vec![Listener::on_loopback(lan_port)],
            web: None,
        }
    }
}

impl<R> NewNode<R> {
    pub fn with_role<T>(self, role: T) -> NewNode<T> {
        NewNode {
            role,
            algorithm: self.algorithm,
            passphrase: self.passphrase,
            database_password: self.database_password,
            ap_title: self.ap_title,
            lan: self.lan,
            web: self.web,
        }
    }

    /// Whether the addresses are safe, and fit together and with a hub's `wan`.
    pub fn check(&self, wan: Option<SocketAddr>) -> Result<(), String> {
        for (index, listener) in self.lan.iter().enumerate() {
            listener.check_among(&self.lan[..index], wan)?;
        }
        self.web.iter().try_for_each(Web::check)
    }
}

impl NewRole {
    /// A field gateway of the hub whose [`public_key_file`] is at `path`.
    pub fn field(
        hubs: Vec<Endpoint>,
        proxy: Option<Proxy>,
        path: &Path,
        hub_ap_title: Option<ApTitle>,
        reach: Option<Vec<Network>>,
    ) -> Result<Self> {
        let text = read_text(path)?;
        let unusable = cannot("use", path);
        let hub_key = PublicKey::from_pem(&text).with_context(unusable)?;
        let mut lines = text.lines();
        let named = lines.find_map(|line| line.trim().strip_prefix(AP_TITLE_LABEL));
        let hub_ap_title = match (hub_ap_title, named) {
            (None, Some(named)) => Some(named.trim().parse::<ApTitle>().with_context(unusable)?),
            (given, _) => given,
        };
        Ok(Self::Field {
            hubs,
            proxy,
            hub_key,
            hub_ap_title,
            reach,
        })
    }

    pub fn wan(&self) -> Option<SocketAddr> {
        match self {
            Self::Hub(hub) => Some(hub.wan),
            Self::Field { .. } => None,
        }
    }

    pub fn hub_on_loopback(wan_port: u16) -> Self {
        let wan = (Ipv4Addr::LOCALHOST, wan_port).into();
        Self::Hub(Hub {
            wan,
            public_urls: Vec::new(),
            head_end: None,
            head_end_ap_titles: Vec::new(),
            base_oid: BaseOid::default(),
            database: None,
            cluster: None,
            cluster_url: None,
        })
    }
}

/// Sets up a node. The configuration is written last, so an interrupted run can be repeated,
/// and a key or registry that is in the folder already is kept.
pub fn init(folder: Folder, new: NewNode) -> Result<Node> {
    new.check(new.role.wan()).map_err(anyhow::Error::msg)?;
    // Run every check before the first file is written.
    require_no_node(&folder)?;
    let database = match &new.role {
        NewRole::Hub(hub) => hub.database.as_ref(),
        NewRole::Field { hubs, proxy, .. } => {
            (proxy.iter().try_for_each(|_| Proxy::check_hubs(hubs))).map_err(anyhow::Error::msg)?;
            Field::check_hubs(hubs).map_err(anyhow::Error::msg)?;
            None
        }
    };
    let shared = database
        .map(|url| open_unclaimed(&folder, url, new.database_password.clone()))
        .transpose()?;

    let identity = make_identity(&folder, &new)?;
    let (role, hub_key) = match new.role {
        NewRole::Hub(hub) => (Role::Hub(hub), None),
        NewRole::Field {
            hubs,
            proxy,
            hub_key,
            hub_ap_title,
            reach,
        } => {
            let field = Field {
                hubs,
                learn_hubs: true,
                proxy,
                hub_ap_title: hub_ap_title
                    .unwrap_or_else(|| default_ap_title(&hub_key.fingerprint())),
                deniable_classes: Field::default_floor(),
                reach,
            };
            (Role::Field(field), Some(hub_key))
        }
    };

    let mut registry = shared.map_or_else(|| Registry::create(&folder.registry()), Ok)?;
    registry.write(|tables| {
        if role.database().is_some() {
            require_no_other_hub(tables, Some(identity.public_key()))?;
        }
        tables.note_node_key(identity.public_key(), true)?;
        hub_key
            .iter()
            .try_for_each(|key| tables.note_node_key(key, false))
    })?;
    match hub_key {
        Some(hub_key) => write_atomically(&folder.hub_key(), &hub_key.to_pem())?,
        None => prepare_hub(&folder, &mut registry)?,
    }

    let config = Config {
        ap_title: new
            .ap_title
            .unwrap_or_else(|| default_ap_title(&identity.fingerprint())),
        role,
        lan: new.lan,
        web: new.web,
        tunnels: Vec::new(),
        limits: Limits::default(),
    };
    folder.store_proxy_login(config.role.proxy())?;
    folder.write_config(&config.to_commented_toml(), new.database_password.as_ref())?;
    let mut node = Node::acting_for(Actor::local(), folder, config);
    node.registry = Some(registry);
    let audited = AuditedAction::admin("node.init", node.config.role.name())
        .with_detail(format!("{:?}", identity.public_key()));
    node.record(audited)?;
    Ok(node)
}

/// The public key as PEM. A hub's ApTitle stands above it, unless it follows from the key.
pub fn public_key_file(node: &Node) -> Result<String> {
    let (key, ap_title) = (node.public_key()?, &node.config.ap_title);
    Ok(match node.config.role {
        Role::Hub(_) if *ap_title != default_ap_title(&key.fingerprint()) => {
            format!("{AP_TITLE_LABEL} {ap_title}\n{}", key.to_pem())
        }
        _ => key.to_pem(),
    })
}

/// The first step of [`init`]. An enrolment needs the key before it dials.
pub fn make_identity<R>(folder: &Folder, new: &NewNode<R>) -> Result<Identity> {
    let path = folder.path().display();
    require_no_node(folder)?;
    make_folder(folder.path())
        .with_context(|| format!("cannot create {path}; name a folder of your own with --dir"))?;
    folder.discard_stage()?;

    if let Some(passphrase) = &new.passphrase {
        folder.encrypt(passphrase)?;
    }
    keep_or_make_identity(folder, new.algorithm)
}

fn require_no_node(folder: &Folder) -> Result<()> {
    ensure!(
        !folder.config().exists(),
        "{} holds a node already; edit its amphikey.toml, or name an empty folder with --dir",
        folder.path().display()
    );
    Ok(())
}

fn open_unclaimed(
    folder: &Folder,
    url: &DatabaseUrl,
    password: Option<Password>,
) -> Result<Registry> {
    let path = folder.identity();
    let own = path.exists().then(|| folder.public_key_of(&path));
    let own = own.transpose()?;
    let mut registry = folder.create_registry_in(url, password)?;
    registry.read(|tables| require_no_other_hub(tables, own.as_ref()))?;
    Ok(registry)
}

fn keep_or_make_identity(folder: &Folder, algorithm: Algorithm) -> Result<Identity> {
    let path = folder.identity();
    if path.exists() {
        let identity = folder.read_identity(&path)?;
        let found = identity.public_key().algorithm();
        ensure!(
            found == algorithm,
            "{} holds a {found} key; move it away, or ask for that with --signature",
            path.display()
        );
        return Ok(identity);
    }
    let identity = Identity::generate(algorithm, &mut random::system())?;
    folder.write_identity(&path, &identity)?;
    Ok(identity)
}

fn require_no_other_hub(tables: &Tables<'_>, own: Option<&PublicKey>) -> Result<()> {
    let keys = tables.node_keys()?;
    // An interrupted run leaves this key, and no entry in the audit log.
    if keys.iter().any(|row| Some(&row.key) != own) || tables.last_audit_sequence()? > 0 {
        bail!(Refusal::conflict("that database holds another hub's data").hint(
            "to add a hub to it, run `amphikey cluster invite --out FILE` on that one, and add `--join FILE` here"
        ));
    }
    Ok(())
}

fn prepare_hub(folder: &Folder, registry: &mut Registry) -> Result<()> {
    if !folder.link_secret().exists() {
        let secret = LinkSecret::generate(&mut random::system());
        folder.write_secret(&folder.link_secret(), &secret.to_pem())?;
    }
    registry.write(|tables| match tables.policy_since(0)? {
        Some(_) => Ok(()),
        None => tables
            .insert_policy(DEFAULT_POLICY, "node", Some("the default"))
            .map(drop),
    })
}
