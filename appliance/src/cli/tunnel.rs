use std::net::SocketAddr;
use std::num::NonZeroU16;

use amphikey_daemon::gateway::start_tunnel;
use amphikey_daemon::log;
use amphikey_daemon::streams::Obstacle;
use amphikey_model::config::tunnel::{DEFAULT_MAX_CONNECTIONS, Destination, ModeName, Section};
use amphikey_model::config::{Network, parse_address};
use amphikey_model::name::Name;
use amphikey_service::folder::Folder;
use anyhow::Result;
use tokio::task::spawn_blocking;

use super::proxy::ProxyOptions;
use super::serve::raise_file_limit;
use super::{managed_tunnel, serve};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Managed(managed_tunnel::Command),
    /// Run a direct tunnel's end beside the server: take TLS from this node's peers, and pass it on
    /// plain
    Serve {
        /// The plain server, as host:port
        #[arg(long, value_name = "ADDR")]
        target: Destination,
        /// On a hub, a device that may use this tunnel; give one for each. A field gateway's peer
        /// is its hub
        #[arg(long, value_name = "NAME")]
        peer: Vec<Name>,
        /// On a hub, the most connections of one device [default: 64, and with several devices at
        /// most half of --max-connections]
        #[arg(long, value_name = "N")]
        max_connections_per_device: Option<NonZeroU16>,
        #[command(flatten)]
        options: Options,
    },
    /// Run a direct tunnel's end beside the clients: take plain TCP, and pass it on in TLS
    Connect {
        /// Where the other end's `tunnel serve` listens, as host:port
        #[arg(long, value_name = "ADDR")]
        to: Destination,
        /// On a hub, the device at the other end. A field gateway's peer is its hub
        #[arg(long, value_name = "NAME")]
        peer: Option<Name>,
        /// A network that may reach --listen; any address but loopback needs one
        #[arg(long, value_name = "CIDR", value_delimiter = ',')]
        allow: Vec<Network>,
        #[command(flatten)]
        proxy: ProxyOptions,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Where this end takes connections
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,
    /// What the tunnel is called, the same at both ends [default: the serving end's port]
    #[arg(long, value_name = "NAME")]
    name: Option<Name>,
    /// The same at both ends
    #[arg(long, value_enum)]
    mode: ModeName,
    /// The most connections that are open at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_CONNECTIONS)]
    max_connections: NonZeroU16,
    #[command(flatten)]
    process: serve::Args,
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    let mut given_proxy = None;
    let (target, to, peer, allow, per_device, options) = match command {
        Command::Managed(command) => {
            return managed_tunnel::run(&mut super::open(folder)?, command);
        }
        Command::Serve {
            target,
            peer,
            max_connections_per_device: per_device,
            options,
        } => (Some(target), None, peer, Vec::new(), per_device, options),
        Command::Connect {
            to,
            peer,
            allow,
            proxy,
            options,
        } => {
            given_proxy = proxy.read()?;
            (None, Some(to), Vec::from_iter(peer), allow, None, options)
        }
    };
    let section = Section {
        name: options.name,
        listen: options.listen,
        target,
        to,
        mode: options.mode,
        peer,
        allow,
        max_connections: Some(options.max_connections),
        max_connections_per_device: per_device,
    };
    let mut config = folder.load_config()?;
    folder.add_proxy_login(&mut config)?;
    let checked = section
        .check(&config.role)
        .and_then(|tunnel| match tunnel.end.guests() {
            Some(guests) if guests.devices.is_empty() => Err(Obstacle::NoGuests.to_string()),
            _ => Ok(tunnel),
        });
    let mut tunnel = checked.unwrap_or_else(|mistake| super::exit_with_usage_error(mistake));
    if let Some(mut given) = given_proxy {
        // The node's login goes to no other proxy than its own.
        let own = tunnel.proxy.filter(|own| own.address == given.address);
        given.login = given.login.or(own.and_then(|own| own.login));
        tunnel.proxy = Some(given);
    }

    let _log = log::start(options.process.log)?;
    raise_file_limit();
    super::block_on(async {
        let stop = super::stop_signal()?;
        let _running = spawn_blocking(|| start_tunnel(folder, tunnel)).await??;
        stop.await;
        Ok(())
    })
}
