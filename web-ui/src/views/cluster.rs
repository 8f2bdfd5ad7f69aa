//! The hubs of a cluster.

use askama::Template;

use crate::widgets::icon::Icon;
use crate::widgets::values::Sentence;
use crate::{Count, Frame, Time};

/// The list of hubs.
#[derive(Debug, Template)]
#[template(path = "cluster/list.html")]
pub struct Cluster {
    pub frame: Frame,
    pub hubs: Vec<HubRow>,
}

impl Cluster {
    /// During an upgrade, or after one that has missed a hub.
    fn has_mixed_releases(&self) -> bool {
        let mut releases = self.hubs.iter().filter_map(|hub| hub.release.as_ref());
        releases
            .next()
            .is_some_and(|first| releases.any(|other| other != first))
    }
}

/// A hub, as the one that serves the page sees it.
#[derive(Debug)]
pub struct HubRow {
    pub name: String,
    /// It serves the page.
    pub is_this: bool,
    pub state: State,
    pub since: Time,
    pub release: Option<String>,
    pub devices: Count,
    /// Where other hubs dial it.
    pub address: Option<String>,
    /// Where devices dial it.
    pub urls: Vec<String>,
    pub member_key: String,
    /// The requests that were passed on to it.
    pub passed_on: Count,
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    Draining,
    Drained,
    Unreachable,
}

/// All about one hub.
#[derive(Debug, Template)]
#[template(path = "cluster/hub.html")]
pub struct Hub {
    pub frame: Frame,
    pub hub: HubRow,
    pub drain: Option<Drain>,
}

/// What keeps a draining hub from being stopped.
#[derive(Debug)]
pub struct Drain {
    pub devices: Count,
    /// Those that no other hub holds.
    pub stranded: Count,
    /// The first few.
    pub stranded_names: Vec<String>,
    pub connections: Count,
    pub open_requests: Count,
}

/// Asks before a hub is removed.
#[derive(Debug, Template)]
#[template(path = "cluster/remove.html")]
pub struct Remove {
    pub frame: Frame,
    pub hub: HubRow,
}
