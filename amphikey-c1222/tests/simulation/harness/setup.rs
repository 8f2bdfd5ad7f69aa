use std::ops::RangeInclusive;
use std::time::Duration;

use amphikey::Algorithm;
use amphikey_c1222::{Limits, Path, Transport};

use super::{Network, millis};

#[derive(Debug, Clone)]
pub struct Setup {
    pub seed: u64,
    pub transport: Transport,
    pub network: Network,
    pub hub_algorithm: Algorithm,
    pub device_algorithm: Algorithm,
    pub hub_limits: Limits,
    pub device_limits: Limits,
    /// Whether devices start with their link key.
    pub provisioned: bool,
    /// The one path of all devices, if they sit behind a relay.
    pub relay: Option<Path>,
    pub job_time: RangeInclusive<Duration>,
}

impl Setup {
    pub fn new(seed: u64, transport: Transport) -> Self {
        Self {
            seed,
            transport,
            network: Network::default(),
            hub_algorithm: Algorithm::MlDsa65,
            device_algorithm: Algorithm::MlDsa65,
            hub_limits: Limits::default(),
            device_limits: Limits::default(),
            provisioned: true,
            relay: None,
            job_time: millis(0)..=millis(50),
        }
    }

    pub fn with_raccoon(mut self) -> Self {
        (self.hub_algorithm, self.device_algorithm) = (Algorithm::Raccoon, Algorithm::Raccoon);
        self
    }
}
