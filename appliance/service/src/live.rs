//! What a running node knows and the registry does not.

use amphikey::Fingerprint;
use amphikey_model::live::{
    DeviceLink, LinkState, MAX_DEVICES, Overview, RaisedAlarm, RecentRefusal,
};
use amphikey_model::name::Name;
use amphikey_model::refusal::Refusal;
use amphikey_model::role::UserRole;
use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;

use super::{Node, Page, Paging};
use crate::control;
use crate::control::Question;

impl Node {
    /// Cheap enough to ask every second, whatever the size of the fleet.
    pub fn overview(&mut self) -> Result<Overview> {
        self.inquire("status.show", Question::Overview)
    }

    pub fn alarms(&mut self) -> Result<Vec<RaisedAlarm>> {
        self.inquire("alarm.list", Question::Alarms)
    }

    /// The last ten of each reason, newest first.
    pub fn recent_refusals(&mut self) -> Result<Vec<RecentRefusal>> {
        self.inquire("refusal.list", Question::Refusals)
    }

    /// One for each name, in their order. A name that the hub does not know is down.
    pub fn device_links(&mut self, names: &[Name]) -> Result<Vec<DeviceLink>> {
        self.hub()?;
        ensure!(
            names.len() <= MAX_DEVICES,
            Refusal::too_large(format!("ask about {MAX_DEVICES} devices at most"))
        );
        self.inquire("link.list", Question::Links(names.to_vec()))
    }

    pub fn device_link(&mut self, name: &Name) -> Result<DeviceLink> {
        let link = self.device_links(std::slice::from_ref(name))?.pop();
        let is_known = self.registry()?.read(|tables| tables.has_device(name))?;
        link.filter(|_| is_known)
            .ok_or_else(|| Refusal::not_found(format!("there is no device {name:?}")).into())
    }

    /// By name, the devices in one state whose names start with `prefix`.
    pub fn devices_in_state(
        &mut self,
        state: LinkState,
        prefix: Option<&Name>,
        paging: &Paging,
    ) -> Result<Page<DeviceLink>> {
        self.hub()?;
        let question = Question::DevicesIn {
            state,
            prefix: prefix.cloned(),
            after: paging.after()?,
            limit: paging.rows()?,
        };
        let links: Vec<DeviceLink> = self.inquire("link.list", question)?;
        Ok(paging.page(links, |link| link.name.to_string()))
    }

    /// A web request asks its node, since the way to revoking a device must not lead over a key file
    /// whose disk may hang.
    pub(super) fn fingerprint_in_use(&self) -> Result<Fingerprint> {
        let asked = (!self.actor.is_local()).then(|| self.ask_running(Question::Overview));
        match asked {
            Some(Ok(Overview { fingerprint, .. })) => Ok(fingerprint.parse()?),
            _ => Ok(self.public_key()?.fingerprint()),
        }
    }

    fn inquire<T: DeserializeOwned>(
        &mut self,
        action: &'static str,
        question: Question,
    ) -> Result<T> {
        self.require(UserRole::Viewer, action, "")?;
        self.ask_running(question)
    }

    pub(super) fn ask_running<T: DeserializeOwned>(&self, question: Question) -> Result<T> {
        control::ask(&self.folder, question)?.ok_or_else(|| {
            let refusal = Refusal::unavailable("the node is not running, or cannot be asked");
            let start = crate::system_service::start_command(&self.folder);
            refusal.hint(format!("start it with `{start}`")).into()
        })
    }
}
