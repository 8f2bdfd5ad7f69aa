use std::net::SocketAddr;
use std::path::PathBuf;

use amphikey_model::config::database_url::{DatabaseUrl, Password};
use amphikey_model::config::{Hub, Listener, Network, Role, Web, check_cluster, parse_address};
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_service::cluster::{self, Invitation};
use amphikey_service::folder::Folder;
use amphikey_service::keys::Signature;
use amphikey_service::node::Node;
use amphikey_service::setup::{self, NewNode, NewRole};
use amphikey_store::vault::{Passphrase, Purpose};
use anyhow::Result;
use c1222::{ApTitle, BaseOid};

use super::exit_with_usage_error;
use super::output::say;
use super::proxy::ProxyOptions;
use super::release_pin::PinOptions;
use super::status::describe_reach;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// The node beside the head-end, which field gateways dial
    Hub(HubOptions),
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
        proxy: ProxyOptions,
        #[command(flatten)]
        pin: PinOptions,
        #[command(flatten)]
        reach: Reach,
        #[command(flatten)]
        node: NodeOptions,
    },
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("shared").multiple(true))]
pub struct HubOptions {
    /// Where devices dial in, on TCP and UDP
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:1154", value_parser = parse_address)]
    wan: SocketAddr,
    /// Where enrolment tokens tell gateways to dial, if not at --wan: tcp://ADDR or udp://ADDR
    #[arg(long, value_name = "URL")]
    public_url: Vec<Endpoint>,
    /// Where meters' own messages go: tcp://ADDR or udp://ADDR
    #[arg(long, value_name = "URL")]
    head_end: Option<Endpoint>,
    /// Take UDP at --lan too, although its source can be forged to get past --allow. A listener on
    /// loopback takes it anyway
    #[arg(long)]
    lan_udp: bool,
    /// What an ApTitle with a leading dot is relative to
    #[arg(long, value_name = "OID", default_value_t)]
    base_oid: BaseOid,
    /// Keep the registry in PostgreSQL, which more hubs can share: postgres://USER@HOST/DATABASE.
    /// The password is taken from PGPASSWORD, or from the URL
    #[arg(long, value_name = "URL", group = "shared")]
    database: Option<String>,
    /// Join the cluster whose `amphikey cluster invite` wrote this file. Its passphrase comes from
    /// the systemd credential "passphrase", AMPHIKEY_PASSPHRASE or a prompt
    #[arg(long, value_name = "FILE", group = "shared", conflicts_with_all = ["base_oid", "ap_title", "signature"])]
    join: Option<PathBuf>,
    /// This hub's name in its cluster [default: this machine's]
    #[arg(long, requires = "shared")]
    name: Option<Name>,
    /// Where the other hubs dial in, on TCP
    #[arg(long, value_name = "ADDR", requires = "shared", value_parser = parse_address)]
    cluster: Option<SocketAddr>,
    /// What they dial, if not --cluster itself: tcp://ADDR
    #[arg(long, value_name = "URL", requires = "cluster")]
    cluster_url: Option<Endpoint>,
    #[command(flatten)]
    node: NodeOptions,
}

#[derive(Debug, clap::Args)]
pub struct NodeOptions {
    /// Where plain C12.22 is taken. Repeat it as NAME=ADDR for more listeners
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:1153", value_parser = parse_lan)]
    lan: Vec<(Name, SocketAddr)>,
    /// A network that may send C12.22 to --lan, and so command meters or, on a gateway, speak
    /// for them; any address but loopback needs one.
    /// As NAME=CIDR, it is for that listener alone
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = parse_allow)]
    allow: Vec<(Option<Name>, Network)>,
    /// Where the web interface and the REST API are served; HTTPS on any address but loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8153", value_parser = parse_address)]
    web: SocketAddr,
    /// A network that may reach --web, besides this machine; any address but loopback needs one
    #[arg(long, value_name = "CIDR", value_delimiter = ',')]
    web_allow: Vec<Network>,
    /// This node's ApTitle [default: a short one, from its fingerprint]
    #[arg(long, value_name = "APTITLE")]
    ap_title: Option<ApTitle>,
    /// The signature scheme of this node's key
    #[arg(long, value_enum, default_value = "raccoon")]
    signature: Signature,
    #[command(flatten)]
    encrypt: super::passphrase::Encrypt,
}

#[derive(Debug, clap::Args)]
pub struct Reach {
    /// A network that the hub's tunnels may use here, or `none`. The hub cannot widen this
    /// [default: those of --allow, or else loopback]
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = parse_reach)]
    reach: Vec<Option<Network>>,
}

impl Reach {
    /// `None` is the default.
    pub fn networks(self) -> Option<Vec<Network>> {
        match self.reach.as_slice() {
            [] => None,
            [None] => Some(Vec::new()),
            _ if self.reach.contains(&None) => exit_with_usage_error("`--reach none` stands alone"),
            _ => self.reach.into_iter().collect(),
        }
    }
}

fn parse_reach(text: &str) -> Result<Option<Network>, &'static str> {
    (text != "none").then(|| text.parse()).transpose()
}

impl NodeOptions {
    /// Ends the process with a usage error if the addresses are unsafe, or clash.
    pub fn into_new_node(self, wan: Option<SocketAddr>) -> Result<NewNode<()>> {
        let mut named = self.allow.iter().filter_map(|(name, _)| name.as_ref());
        if let Some(name) = named.find(|name| self.lan.iter().all(|(lan, _)| lan != *name)) {
            exit_with_usage_error(format!(
                "--allow names the listener {name:?}, but no --lan has that name"
            ));
        }
        let listener = |(name, listen): &(Name, SocketAddr)| Listener {
            name: name.clone(),
            listen: *listen,
            allow: (self.allow.iter())
                .filter(|(only, _)| only.as_ref().is_none_or(|only| only == name))
                .map(|(_, network)| *network)
                .collect(),
            udp: None,
        };
        let new = NewNode {
            role: (),
            database_password: None,
            algorithm: self.signature.into(),
            passphrase: self.encrypt.passphrase()?,
            lan: self.lan.iter().map(listener).collect(),
            web: Some(Web::at(self.web, self.web_allow)),
            ap_title: self.ap_title,
        };
        if let Err(mistake) = new.check(wan) {
            exit_with_usage_error(mistake);
        }
        Ok(new)
    }
}

fn parse_lan(text: &str) -> Result<(Name, SocketAddr), String> {
    let (name, address) = split_name(text)?;
    let name = name.unwrap_or_else(Listener::default_name);
    Ok((name, parse_address(address)?))
}

fn parse_allow(text: &str) -> Result<(Option<Name>, Network), String> {
    let (name, network) = split_name(text)?;
    Ok((name, network.parse()?))
}

/// Splits `NAME=VALUE`. The name is optional.
fn split_name(text: &str) -> Result<(Option<Name>, &str), String> {
    let Some((name, value)) = text.rsplit_once('=') else {
        return Ok((None, text));
    };
    let name = name.parse().map_err(|error| format!("the name {error}"))?;
    Ok((Some(name), value))
}

/// Exits with a usage error for an invalid URL. Clap's own error would print the password.
pub fn parse_database(text: &str) -> (DatabaseUrl, Option<Password>) {
    let (url, password) =
        DatabaseUrl::split(text).unwrap_or_else(|mistake| exit_with_usage_error(mistake));
    if url.is_exposed() {
        say!(
            "warning: without TLS, anyone on the way to the database can change which keys are trusted"
        );
    }
    let from_environment = || std::env::var("PGPASSWORD").ok().map(Password::new);
    (url, password.or_else(from_environment))
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Hub(options) => init_hub(folder, options),
        Command::Field {
            hub,
            hub_key,
            hub_ap_title,
            proxy,
            pin,
            reach,
            node,
        } => {
            let pin = pin.read(&folder)?;
            let role =
                NewRole::field(hub, proxy.read()?, &hub_key, hub_ap_title, reach.networks())?;
            let node = setup::init(folder, node.into_new_node(None)?.with_role(role))?;
            describe(&node)?;
            say!("  Its hub's    {}", node.hub_key()?.fingerprint());
            pin.store(None);
            say_how_it_starts(&node);
            say!("Next: `amphikey key show > field.pem`. On the hub, run");
            say!("`amphikey device add NAME --key field.pem`.");
            Ok(())
        }
    }
}

fn init_hub(folder: Folder, options: HubOptions) -> Result<()> {
    let (database, password) = options.database.as_deref().map(parse_database).unzip();
    let lan = options.node.lan.iter().map(|(_, address)| *address);
    let others = lan.chain([options.wan, options.node.web]);
    if let Err(mistake) = check_cluster(options.cluster, options.cluster_url.as_ref(), others) {
        exit_with_usage_error(mistake);
    }
    let mut new = options.node.into_new_node(Some(options.wan))?;
    new.database_password = password.flatten();
    for listener in &mut new.lan {
        listener.udp = options.lan_udp.then_some(true);
    }
    let hub = Hub {
        wan: options.wan,
        public_urls: options.public_url,
        head_end: options.head_end,
        head_end_ap_titles: Vec::new(),
        base_oid: options.base_oid,
        database,
        cluster: options.cluster,
        cluster_url: options.cluster_url,
    };

    let (node, name) = match &options.join {
        Some(path) => {
            let invitation = Invitation::open(path, || Passphrase::obtain(Purpose::Invitation))?;
            let name = invitation.accept(&folder, new.with_role(hub), options.name)?;
            (Node::open(folder)?, Some(name))
        }
        None => {
            let mut node = setup::init(folder, new.with_role(NewRole::Hub(hub)))?;
            let name = node
                .is_in_cluster()
                .then(|| cluster::create(&mut node, options.name));
            (node, name.transpose()?)
        }
    };
    describe(&node)?;
    if let Some(name) = name {
        say!("  Name         {name}");
    }
    say_how_it_starts(&node);
    match (options.join, options.cluster) {
        (None, _) => say!("Next: `amphikey token issue NAME` for each field gateway."),
        (Some(_), Some(_)) => say!("Next: `amphikey cluster status`."),
        (Some(_), None) => super::cluster::warn_of_no_port(),
    }
    Ok(())
}

pub fn say_how_it_starts(node: &Node) {
    if amphikey_service::folder::system_service::serves(&node.folder) {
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
    for listener in &node.config.lan {
        let transports = match listener.takes_udp(&node.config.role) {
            true => "TCP and UDP",
            false => "TCP only; `udp = true` in amphikey.toml adds UDP",
        };
        say!("  LAN          {}, on {transports}", listener.listen);
    }
    if let Role::Field(_) = node.config.role {
        say!("  Reach        {}", describe_reach(&node.config.reach()));
    }
    if let Some(proxy) = node.config.role.proxy() {
        say!("  Proxy        {proxy}");
    }
    if let Some(url) = node.config.role.database() {
        say!("  Database     {url}");
    }
    Ok(())
}
