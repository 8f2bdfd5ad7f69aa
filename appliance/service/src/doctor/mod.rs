//! Finding out what is wrong with a node, or with the path to one meter.

mod access;
mod checks;
mod explain;
mod path;
mod release_key;
mod report;
mod test_read;

use std::time::Duration;

use amphikey_model::config::{Listener, Role};
use amphikey_model::probe::{MAX_TIMEOUT, Order};
use c1222::tables::ManufacturerId;
use c1222::{ApTitle, TableId};

use self::checks::{bad_configuration, check_node};
use self::path::walk;
pub use self::report::{Check, Diagnosis, Finding, Hop, Obstacle, Place, Subject, Verdict};
pub use self::test_read::{TestRead, test_read};
use crate::prelude::*;

/// Longer than a gateway's connect timeout, so that a dead address is reported as unreachable.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

/// A read of one meter, as a head-end might ask for it.
#[derive(Debug, Clone)]
pub struct Probe {
    pub meter: ApTitle,
    /// By default ST1, the manufacturer's identification.
    pub table: Option<TableId>,
    /// The hub's listener whose policy rules apply. By default its first.
    pub listener: Option<Name>,
    pub timeout_seconds: Option<u64>,
}

impl Probe {
    pub fn of(meter: ApTitle) -> Self {
        Self {
            meter,
            table: None,
            listener: None,
            timeout_seconds: None,
        }
    }
}

impl Diagnosis {
    /// For a node whose configuration cannot be loaded, so that nothing else can be checked.
    pub fn of_bad_configuration(error: &anyhow::Error) -> Self {
        let check = Check {
            subject: Subject::Configuration,
            finding: bad_configuration(error),
        };
        Self::new(vec![check], None)
    }
}

/// Checks the node, running or not, and with a probe the path to its meter. The probe is a
/// read whose answer is thrown away.
pub fn diagnose(node: &mut Node, probe: Option<&Probe>) -> Result<Diagnosis> {
    node.require(UserRole::Viewer, "doctor", "")?;
    let order = probe.map(|probe| probe_order(node, probe)).transpose()?;
    let running = node.live.overview();
    let checks = check_node(node, &running)?;

    let overview = running.ok().flatten();
    let path = order.map(|order| walk(node, order, overview.as_ref(), &checks));
    let path = path.transpose()?;
    Ok(Diagnosis::new(checks, path))
}

fn probe_order(node: &Node, probe: &Probe) -> Result<Order> {
    let timeout = probe
        .timeout_seconds
        .map_or(DEFAULT_TIMEOUT, Duration::from_secs);
    ensure!(
        !timeout.is_zero() && timeout <= MAX_TIMEOUT,
        Refusal::invalid(format!(
            "the timeout must be from 1 to {} seconds",
            MAX_TIMEOUT.as_secs()
        ))
        .at("timeout_seconds")
    );
    let mut listeners = node.config.lan.iter().map(|listener| &listener.name);
    let listener = match (&node.config.role, &probe.listener) {
        (Role::Hub(_), Some(name)) if !listeners.any(|known| known == name) => {
            bail!(Refusal::not_found(format!("this hub has no listener {name:?}")).at("listener"))
        }
        (Role::Hub(_), None) => listeners.next(),
        // A field gateway does not know its hub's listeners, and so cannot check the name.
        (_, name) => name.as_ref(),
    };
    Ok(Order {
        meter: probe.meter.clone(),
        table: probe.table.unwrap_or(ManufacturerId::TABLE),
        listener: listener.cloned().unwrap_or_else(Listener::default_name),
        timeout,
        user: node.actor.name.clone(),
    })
}
