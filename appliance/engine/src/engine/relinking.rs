//! Lets a field gateway try new settings on new links.

use amphikey_model::endpoint::Endpoint;

use super::Engine;
use crate::time::Now;
use crate::wan::Wan;

impl Engine {
    /// Has a field gateway end its links in order, and dial again.
    pub fn relink(&mut self, now: Now) {
        self.step(now, |engine, now| {
            if let Wan::Field(field) = &mut engine.wan {
                field.relink(now);
            }
        });
    }

    /// The address of a working link that was made after the last [`relink`](Self::relink).
    pub fn new_link(&self) -> Option<Endpoint> {
        match &self.wan {
            Wan::Field(field) => field.new_link_address().cloned(),
            Wan::Hub(_) => None,
        }
    }
}
