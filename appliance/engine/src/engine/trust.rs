//! Cuts devices off without waiting for the registry: on a revocation, or after a recovery.

use std::time::Instant;

use amphikey::Fingerprint;
use amphikey_model::changes::{Hold, RecoveryCause};
use amphikey_model::name::Name;

use super::Engine;
use crate::alarms::Alarm;
use crate::relay::Relay;
use crate::setup::ControlError;
use crate::wan::Wan;

impl Engine {
    /// Treats these keys as revoked from now on, whatever the registry says.
    pub(super) fn revoke(&mut self, now: Instant, keys: Vec<Fingerprint>) {
        if let Wan::Hub(hub) = &mut self.wan {
            let names = hub.revoke(keys);
            self.cut_off(now, &names);
        }
    }

    /// The keys that revoking these devices must pass to [Revoke](crate::Input::Revoke).
    pub fn keys_to_revoke(&self, names: &[Name]) -> Result<Vec<Fingerprint>, ControlError> {
        let Wan::Hub(hub) = &self.wan else {
            return Err(ControlError::NotAHub);
        };
        let mut revoked = Vec::new();
        for name in names {
            let unknown = || ControlError::UnknownDevice(name.clone());
            revoked.extend(hub.live_keys(name).ok_or_else(unknown)?);
        }
        Ok(revoked)
    }

    /// A hold cuts off every device. When it ends, the registry sends them all again.
    pub(super) fn apply_hold(&mut self, now: Instant, hold: Option<Hold>) {
        for (alarm, cause) in [
            (Alarm::Restored, RecoveryCause::Restore),
            (Alarm::Rewind, RecoveryCause::Rewind),
        ] {
            let hold = hold.as_ref().filter(|hold| hold.cause == cause);
            self.alarms
                .set(now, alarm, hold.map(|hold| hold.message.clone()));
        }
        if let Wan::Hub(hub) = &mut self.wan {
            hub.is_held = hold.is_some();
            if hub.is_held {
                self.cut_off(now, &self.directory.trusted_devices());
            }
        }
    }

    fn cut_off(&mut self, now: Instant, names: &[Name]) {
        let Wan::Hub(hub) = &mut self.wan else { return };
        for name in names {
            hub.cut_off(now, name, &mut self.directory);
            self.stats.fleet.follow(name, false, &self.directory);
        }
        self.with_relay(Relay::retry_all);
    }
}
