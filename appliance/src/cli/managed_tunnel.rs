use amphikey_model::config::Network;
use amphikey_model::config::tunnel::ModeName;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_model::tunnel::{ConnectionRecord, Direction, ListenUrl, ManagedTunnel};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::tunnels::connections::{self, ConnectionFilter};
use amphikey_service::tunnels::{self, TunnelEntry, TunnelFilter};
use anyhow::Result;

use super::output::{Column, Listing, say, warn};

const TUNNELS: &[Column<TunnelEntry>] = &[
    ("NAME", |it| it.tunnel.name.to_string()),
    ("DEVICE", |it| it.tunnel.device.to_string()),
    ("DIRECTION", |it| it.tunnel.direction.to_string()),
    ("LISTEN", |it| it.tunnel.listen.to_string()),
    ("TARGET", |it| it.tunnel.target.to_string()),
    ("MODE", |it| it.tunnel.mode.to_string()),
    ("OPEN", |it| it.connections.to_string()),
    ("FAILED", |it| it.failures.to_string()),
    ("STATE", |it| match (&it.problem, &it.last_failure) {
        (Some(problem), _) => format!("{}: {problem}", it.state),
        (None, Some(failure)) => format!("{}; last failure: {failure}", it.state),
        (None, None) => it.state.to_string(),
    }),
];

const CONNECTIONS: &[Column<ConnectionRecord>] = &[
    ("STARTED", |it| format!("{:.0}", it.started_at)),
    ("TUNNEL", |it| it.tunnel.to_string()),
    ("DEVICE", |it| it.device.to_string()),
    ("SOURCE", |it| it.source.clone()),
    ("SECONDS", |it| it.seconds().to_string()),
    ("FROM CLIENT", |it| it.client_bytes.to_string()),
    ("FROM TARGET", |it| it.target_bytes.to_string()),
    ("LATE", |it| it.late_datagrams.to_string()),
    ("STATE", |it| match (&it.failure, it.is_open) {
        (Some(failure), _) => format!("failed: {failure}"),
        (None, true) => "open".into(),
        (None, false) => "closed".into(),
    }),
];

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// On a hub, open a port that leads to a server behind a gateway, or the other way
    Add {
        name: Name,
        /// The gateway at the other end
        #[arg(long)]
        device: Name,
        /// Where clients connect: tcp://IP:PORT or udp://IP:PORT
        #[arg(long, value_name = "URL")]
        listen: ListenUrl,
        /// The server that they reach: tcp://ADDR or udp://ADDR
        #[arg(long, value_name = "URL")]
        target: Endpoint,
        /// How the hub and the gateway prove themselves
        #[arg(long, value_enum, default_value_t)]
        mode: ModeName,
        /// A network that may reach --listen. On a hub, any address but loopback needs one; a
        /// gateway takes all of its reach by default
        #[arg(long, value_name = "CIDR", value_delimiter = ',')]
        allow: Vec<Network>,
        /// The gateway listens, and the hub dials the target
        #[arg(long)]
        from_device: bool,
    },
    /// List the tunnels that were added, with their state
    List {
        #[command(flatten)]
        filter: TunnelFilter,
        #[command(flatten)]
        listing: Listing,
    },
    /// Remove a tunnel, and reset its connections
    Remove { name: Name },
    /// List the connections through a tunnel, or through all, the newest first
    Connections {
        name: Option<Name>,
        /// The most to list
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
        #[command(flatten)]
        listing: Listing,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Add {
            name,
            device,
            listen,
            target,
            mode,
            allow,
            from_device,
        } => {
            let (direction, near, far) = match from_device {
                true => (
                    Direction::FromDevice,
                    format!("{device:?}"),
                    "the hub".into(),
                ),
                false => (Direction::ToDevice, "the hub".into(), format!("{device:?}")),
            };
            let route = format!("{name:?} leads from {listen} at {near} to {target} behind {far}");
            let tunnel = ManagedTunnel {
                name,
                device,
                direction,
                listen,
                target,
                mode,
                allow,
            };
            tunnels::add(node, &tunnel)?.warnings.iter().for_each(warn);
            say!("The tunnel {route}.");
        }
        Command::List { filter, listing } => {
            let all = Paging::all(|paging| tunnels::list(node, &filter, paging));
            let all = all.collect::<Result<Vec<_>>>()?;
            listing.print_list(
                &all,
                TUNNELS,
                "No tunnel; see `amphikey tunnel add --help`.",
            )?;
        }
        Command::Remove { name } => {
            tunnels::remove(node, &name)?;
            say!("The tunnel {name:?} is removed.");
        }
        Command::Connections {
            name,
            limit,
            listing,
        } => {
            let filter = ConnectionFilter { tunnel: name };
            let all = Paging::all(|paging| connections::list(node, &filter, paging));
            let mut all = all
                .take(limit.saturating_add(1))
                .collect::<Result<Vec<_>>>()?;
            if all.len() > limit {
                all.truncate(limit);
                say!("These are the newest {limit}; --limit lists more.");
            }
            listing.print_list(&all, CONNECTIONS, "No connection is on record.")?;
        }
    }
    Ok(())
}
