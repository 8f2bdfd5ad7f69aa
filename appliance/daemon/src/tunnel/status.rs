//! What a node reports of its tunnels.

use std::time::Instant;

use amphikey_model::status::{DeviceLink, OVERVIEW_TUNNELS, TunnelStatus, TunnelTotals};

use super::{Port, Tunnels};

/// A survey is kept for this many times its duration. A few tunnels are then always shown as they
/// are, and thousands take no more than their share of the processor.
const PAUSE_FACTOR: u32 = 50;

/// The managed tunnels in sum.
pub struct Survey {
    first_blocked: Vec<TunnelStatus>,
    totals: TunnelTotals,
    holds_until: Instant,
}

impl Tunnels {
    pub fn status(&self) -> Vec<TunnelStatus> {
        let managed = self.managed.iter().flat_map(|managed| managed.status());
        self.ports.iter().map(Port::status).chain(managed).collect()
    }

    /// Those of the file with the first managed ones that are blocked, and the totals of all.
    pub fn overview(&mut self) -> (Vec<TunnelStatus>, TunnelTotals) {
        let kept = self
            .survey
            .take()
            .filter(|it| Instant::now() < it.holds_until);
        let survey = kept.unwrap_or_else(|| self.survey());
        let mut shown = Vec::from_iter(self.ports.iter().map(Port::status));
        let mut totals = survey.totals;
        shown.iter().for_each(|tunnel| totals.add(tunnel));
        shown.extend_from_slice(&survey.first_blocked);
        self.survey = Some(survey);
        (shown, totals)
    }

    /// Gives each link the tunnels of its device.
    pub fn add_to(&self, mut links: Vec<DeviceLink>) -> Vec<DeviceLink> {
        let direct = Vec::from_iter(self.ports.iter().map(Port::status));
        for DeviceLink { name, tunnels, .. } in &mut links {
            tunnels.extend(
                direct
                    .iter()
                    .filter(|it| it.peer.as_ref() == Some(name))
                    .cloned(),
            );
            tunnels.extend(self.managed.iter().flat_map(|it| it.status_of(name)));
        }
        links
    }

    fn survey(&self) -> Survey {
        let (began, mut totals) = (Instant::now(), TunnelTotals::default());
        let mut all = Vec::new();
        if let Some(managed) = &self.managed {
            (totals.failures, all) = (managed.past_failures(), managed.status());
        }
        all.iter().for_each(|tunnel| totals.add(tunnel));
        let pause = began.elapsed()
            * if all.len() > OVERVIEW_TUNNELS {
                PAUSE_FACTOR
            } else {
                0
            };
        let blocked = all.into_iter().filter(|tunnel| tunnel.problem.is_some());
        Survey {
            first_blocked: blocked.take(OVERVIEW_TUNNELS).collect(),
            totals,
            holds_until: Instant::now() + pause,
        }
    }
}
