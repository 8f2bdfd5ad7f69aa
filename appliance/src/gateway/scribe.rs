//! Where the relay leaves its sightings of meters for the [`ActivityWriter`](super::activity::ActivityWriter).

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::inventory::Sightings;

/// What the relay has noted and the writer has not yet taken.
#[derive(Debug, Clone, Default)]
pub struct Notebook(Arc<Mutex<Sightings>>);

impl Notebook {
    pub fn lock(&self) -> MutexGuard<'_, Sightings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
