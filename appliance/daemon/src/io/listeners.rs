//! The ports that the configuration asks for.

use std::io;
use std::net::SocketAddr;

use amphikey_engine::PortId;
use amphikey_model::config::{Config, Listener};
use amphikey_model::endpoint::Ends;
use amphikey_net::socket::is_absent;
use anyhow::{Context, Result, ensure};
use tokio::sync::mpsc;

use super::event::IoEvent;
use super::port::Port;

#[derive(Debug)]
pub struct Listeners {
    events: mpsc::Sender<IoEvent>,
    open: Vec<Open>,
    opened: PortId,
    has_started: bool,
}

#[derive(Debug)]
struct Open {
    /// As configured, which may be with port 0.
    wanted: SocketAddr,
    /// `None` for the WAN.
    lan: Option<Listener>,
    port: Port,
}

impl Listeners {
    pub fn new(events: mpsc::Sender<IoEvent>) -> Self {
        Self {
            events,
            open: Vec::new(),
            opened: 0,
            has_started: false,
        }
    }

    /// Opens new ports, keeps those whose address stays, and closes the rest. All or nothing.
    pub fn apply(&mut self, config: &Config) -> Result<Vec<amphikey_engine::Port>> {
        let wan = config.role.wan().map(|wan| (wan, None));
        let wanted = wan
            .into_iter()
            .chain(config.lan.iter().map(|lan| (lan.listen, Some(lan.clone()))));

        let (mut kept, mut new) = (Vec::<(PortId, Option<Listener>)>::new(), Vec::new());
        for (wanted, lan) in wanted {
            let is_free = |open: &&Open| kept.iter().all(|(id, _)| *id != open.port.id);
            let is_same =
                |open: &&Open| open.wanted == wanted && open.lan.is_some() == lan.is_some();
            if let Some(open) = self.open.iter().filter(is_free).find(is_same) {
                kept.push((open.port.id, lan));
                continue;
            }
            // At the start its network may not be up yet. Later, a slip must not close a good port.
            ensure!(
                !self.has_started || !is_absent(wanted),
                "cannot listen at {wanted}: this machine does not have that address"
            );
            self.opened += 1;
            let port = Port::open(self.opened, wanted, &self.events).with_context(|| {
                format!(
                    "cannot listen at {wanted}; free that address, or change it in amphikey.toml"
                )
            })?;
            new.push(Open { wanted, lan, port });
        }

        self.open.retain_mut(|open| {
            let kept = kept.iter().find(|(id, _)| *id == open.port.id);
            kept.map(|(_, lan)| open.lan.clone_from(lan)).is_some()
        });
        for Open { lan, port, .. } in &new {
            match lan {
                Some(lan) => tracing::info!(
                    "listener {:?} takes plain C12.22 at {}",
                    lan.name,
                    port.address
                ),
                None => tracing::info!("devices dial in at {}", port.address),
            }
        }
        self.open.extend(new);
        self.has_started = true;
        let describe = |Open { lan, port, .. }: &Open| amphikey_engine::Port {
            id: port.id,
            address: port.address,
            lan: lan.clone(),
        };
        Ok(self.open.iter().map(describe).collect())
    }

    pub fn is_wan(&self, port: PortId) -> bool {
        (self.open.iter()).any(|open| open.port.id == port && open.lan.is_none())
    }

    /// Refuses TCP connections from devices and, if asked, from head-ends too.
    pub fn stop_accepting(&mut self, lan_too: bool) {
        let ports = self
            .open
            .iter_mut()
            .filter(|open| lan_too || open.lan.is_none());
        ports.for_each(|open| open.port.stop_accepting());
    }

    pub fn accept_again(&mut self) -> Result<()> {
        self.open.iter_mut().try_for_each(|Open { port, .. }| {
            let again = port.accept_again(&self.events);
            again.with_context(|| format!("cannot listen at {} again", port.address))
        })
    }

    /// Sends a datagram, unless its port has closed.
    pub fn send(&self, port: PortId, ends: Ends, apdu: &[u8]) -> io::Result<()> {
        let open = self.open.iter().find(|open| open.port.id == port);
        open.map_or(Ok(()), |open| open.port.send(ends, apdu))
    }
}
