//! What a running node knows and the registry does not.

use amphikey_model::status::{
    DeviceLink, LinkState, MAX_DEVICES, Overview, RaisedAlarm, RecentRefusal,
};

use crate::control::{DevicesIn, LiveNode};
use crate::prelude::*;

/// Cheap enough to ask every second, whatever the size of the fleet.
pub fn overview(node: &mut Node) -> Result<Overview> {
    inquire(node, "status.show", |live| live.overview())
}

pub fn alarms(node: &mut Node) -> Result<Vec<RaisedAlarm>> {
    inquire(node, "alarm.list", |live| live.alarms())
}

/// The last ten of each reason, newest first.
pub fn recent_refusals(node: &mut Node) -> Result<Vec<RecentRefusal>> {
    inquire(node, "refusal.list", |live| live.refusals())
}

/// One for each name, in their order. A name that the hub does not know is down.
pub fn device_links(node: &mut Node, names: &[Name]) -> Result<Vec<DeviceLink>> {
    node.hub()?;
    ensure!(
        names.len() <= MAX_DEVICES,
        Refusal::too_large(format!("ask about {MAX_DEVICES} devices at most"))
    );
    inquire(node, "link.list", |live| live.links(names.to_vec()))
}

pub fn device_link(node: &mut Node, name: &Name) -> Result<DeviceLink> {
    let link = device_links(node, std::slice::from_ref(name))?.pop();
    let is_known = node.read(|tables| tables.has_device(name))?;
    link.filter(|_| is_known)
        .ok_or_else(|| Refusal::not_found(format!("there is no device {name:?}")).into())
}

/// By name, the devices in one state whose names start with `prefix`.
pub fn devices_in_state(
    node: &mut Node,
    state: LinkState,
    prefix: Option<&Name>,
    paging: &Paging,
) -> Result<Page<DeviceLink>> {
    node.hub()?;
    let page = DevicesIn {
        state,
        prefix: prefix.cloned(),
        after: paging.after()?,
        limit: paging.rows()?,
    };
    let links = inquire(node, "link.list", |live| live.devices_in(page))?;
    Ok(paging.page(links, |link: &DeviceLink| link.name.to_string()))
}

fn inquire<T>(
    node: &mut Node,
    action: &'static str,
    question: impl FnOnce(&dyn LiveNode) -> Result<Option<T>>,
) -> Result<T> {
    node.require(UserRole::Viewer, action, "")?;
    node.ask(question)
}
