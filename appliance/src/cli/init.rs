use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use c1222::{ApTitle, BaseOid};
use clap::CommandFactory;
use clap::error::ErrorKind;

use super::output::say;
use crate::config::{Hub, Listener, Network, Role, parse_address};
use crate::endpoint::Endpoint;
use crate::name::Name;
use crate::registry::{DatabaseUrl, Password};
use crate::service::{Folder, NewNode, NewRole, Node, Signature};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// The node beside the head-end, which field gateways dial
    Hub {
        /// Where devices dial in, on TCP and UDP
        #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:1154", value_parser = parse_address)]
        wan: SocketAddr,
        /// Where enrolment tokens tell gateways to dial, if not at --wan: tcp://ADDR or udp://ADDR
        #[arg(long, value_name = "URL")]
        public_url: Vec<Endpoint>,
        /// Where meters' own messages go: tcp://ADDR or udp://ADDR
        #[arg(long, value_name = "URL")]
        head_end: Option<Endpoint>,
        /// What an ApTitle with a leading dot is relative to
        #[arg(long, value_name = "OID", default_value_t)]
        base_oid: BaseOid,
        /// Keep the registry in PostgreSQL, which more hubs can share: postgres://USER@HOST/DATABASE.
        /// The password is taken from PGPASSWORD, or from the URL
        #[arg(long, value_name = "URL")]
        database: Option<String>,
        #[command(flatten)]
        node: NodeOptions,
    },
    /// The node beside the meters, which dials its hub
    Field {
        /// The hub's WAN address: tcp://ADDR or udp://ADDR. Repeat it for each hub of a cluster
        #[arg(long, value_name = "URL", required = true)]
        hub: Vec<Endpoint>,
        /// The hub's public key, from `amphikey key show` there
        #[arg(long, value_name = "FILE")]
        hub_key: PathBuf,
        /// The hub's ApTitle [default: the one that --hub-key names or implies]
        #[arg(long, value_name = "APTITLE")]
        hub_ap_title: Option<ApTitle>,
        #[command(flatten)]
        node: NodeOptions,
    },
}

#[derive(Debug, clap::Args)]
pub struct NodeOptions {
    /// Where plain C12.22 is taken, on TCP and UDP. Repeat it as NAME=ADDR for more listeners
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:1153", value_parser = parse_lan)]
    lan: Vec<(Name, SocketAddr)>,
    /// Where the web interface and the REST API are served; HTTPS on any address but loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8153", value_parser = parse_address)]
    web: SocketAddr,
    /// A network that may reach --lan and --web; any address but loopback needs one
    #[arg(long, value_name = "CIDR", value_delimiter = ',')]
    allow: Vec<Network>,
    /// This node's ApTitle [default: a short one, from its fingerprint]
    #[arg(long, value_name = "APTITLE")]
    ap_title: Option<ApTitle>,
    /// The signature scheme of this node's key
    #[arg(long, value_enum, default_value = "raccoon")]
    signature: Signature,
    #[command(flatten)]
    encrypt: super::passphrase::Encrypt,
}

impl NodeOptions {
    /// Ends the process with a usage error if the addresses are unsafe, or clash.
    pub fn into_new_node(self, wan: Option<SocketAddr>) -> Result<NewNode<()>> {
        let listener = |name, listen| Listener {
            name,
            listen,
            allow: self.allow.clone(),
        };
        let lan = self.lan.iter();
        let new = NewNode {
            role: (),
            database_password: None,
            algorithm: self.signature.into(),
            passphrase: self.encrypt.passphrase()?,
            lan: lan
                .map(|(name, listen)| listener(name.clone(), *listen))
                .collect(),
            web: Some(listener(Listener::default_name(), self.web)),
            ap_title: self.ap_title,
        };
        if let Err(mistake) = new.check(wan) {
            super::Cli::command()
                .error(ErrorKind::ArgumentConflict, mistake)
                .exit();
        }
        Ok(new)
    }
}

fn parse_lan(text: &str) -> Result<(Name, SocketAddr), String> {
    match text.rsplit_once('=') {
        Some((name, address)) => Ok((
            name.parse().map_err(|error| format!("the name {error}"))?,
            parse_address(address)?,
        )),
        None => Ok((Listener::default_name(), parse_address(text)?)),
    }
}

/// Ends the process with a usage error if it is no URL. Clap's own would repeat the password.
pub fn parse_database(text: &str) -> (DatabaseUrl, Option<Password>) {
    let (url, password) = DatabaseUrl::split(text).unwrap_or_else(|mistake| {
        super::Cli::command()
            .error(ErrorKind::InvalidValue, mistake)
            .exit()
    });
    if url.is_exposed() {
        say!(
            "warning: without TLS, anyone on the way to the database can change which keys are trusted"
        );
    }
    let from_environment = || std::env::var("PGPASSWORD").ok().map(Password::new);
    (url, password.or_else(from_environment))
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    let mut database_password = None;
    let (role, options) = match command {
        Command::Hub {
            wan,
            public_url,
            head_end,
            base_oid,
            database,
            node,
        } => {
            let (database, password) = database.as_deref().map(parse_database).unzip();
            database_password = password.flatten();
            let hub = Hub {
                wan,
                public_urls: public_url,
                head_end,
                base_oid,
                database,
            };
            (NewRole::Hub(hub), node)
        }
        Command::Field {
            hub,
            hub_key,
            hub_ap_title,
            node,
        } => (NewRole::field(hub, &hub_key, hub_ap_title)?, node),
    };
    let mut new = options.into_new_node(role.wan())?.with_role(role);
    new.database_password = database_password;
    let node = Node::init(folder, new)?;
    describe(&node)?;
    match node.config.role {
        Role::Hub(_) => {
            say_how_it_starts(&node);
            say!("Next: `amphikey token issue NAME` for each field gateway.");
        }
        Role::Field(_) => {
            say!("  Its hub's    {}", node.hub_key()?.fingerprint());
            say_how_it_starts(&node);
            say!("Next: `amphikey key show > field.pem`. On the hub, run");
            say!("`amphikey device add NAME --key field.pem`.");
        }
    }
    Ok(())
}

pub fn say_how_it_starts(node: &Node) {
    if crate::systemd::serves(&node.folder) {
        say!("The service starts by itself; see `sudo amphikey status`.");
    } else {
        say!("Start it with `amphikey serve`.");
    }
}

pub fn describe(node: &Node) -> Result<()> {
    let key = node.public_key()?;
    say!("Set up in {}", node.folder.path().display());
    say!("  ApTitle      {}", node.config.ap_title);
    say!("  Key          {}", key.algorithm());
    say!("  Fingerprint  {}", key.fingerprint());
    if let Some(url) = node.config.role.database() {
        say!("  Database     {url}");
    }
    Ok(())
}
