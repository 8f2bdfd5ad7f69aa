//! Finds the entry that routes an ApTitle. The longest match wins, whichever device has it.
//!
//! All titles here are absolute.

use amphikey_model::assignment::Meter;
use amphikey_model::subtree::{is_head_ends, lineage};
use c1222::ApTitle;

use super::{Device, Directory};

/// A meter or a subtree of the registry, with its device.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub device: &'a Device,
    pub meter: &'a Meter,
}

impl Directory {
    /// The entry with exactly this title.
    pub fn entry_at(&self, title: &ApTitle) -> Option<Entry<'_>> {
        let device = self.by_meter.get(title)?;
        let meter = device.meter(title)?;
        Some(Entry { device, meter })
    }

    /// The entry that routes this title: its own, or the nearest above it.
    pub fn entry_of(&self, title: &ApTitle) -> Option<Entry<'_>> {
        let entry = lineage(title).find_map(|title| self.entry_at(&title));
        entry.filter(|it| !is_head_ends(title, &it.meter.ap_title, &self.head_ends))
    }

    pub fn device_of_meter(&self, title: &ApTitle) -> Option<&Device> {
        Some(self.entry_of(title)?.device)
    }

    /// The meter that a title names. For a branch, that is the meter which it is part of.
    pub fn meter_named(&self, title: ApTitle) -> ApTitle {
        match self.entry_of(&title) {
            Some(entry) => entry.meter_named(&title).clone(),
            None => title,
        }
    }

    /// On a field gateway that has its assignment, the gateway itself.
    pub fn own_device(&self) -> Option<&Device> {
        self.own.as_deref()
    }
}

impl Device {
    /// Its own entries at and above a title, longest first. Another device may have a longer one.
    pub fn entries_above(&self, title: &ApTitle) -> impl Iterator<Item = &Meter> {
        lineage(title).filter_map(|title| self.meter(&title))
    }

    /// Its own entries strictly below a title, in order.
    pub fn entries_below(&self, title: &ApTitle) -> impl Iterator<Item = &Meter> {
        let from = self.meters.iter_from(self.meters.count_before(title));
        from.take_while(|it| it.ap_title.is_within(title))
            .filter(move |it| it.ap_title != *title)
    }

    /// The nearest of its subtrees that a title lies in, or is the root of.
    pub fn subtree_around(&self, title: &ApTitle) -> Option<&Meter> {
        self.first_subtree.as_ref()?;
        self.entries_above(title).find(|it| it.subtree)
    }
}

impl<'a> Entry<'a> {
    /// As [`Directory::meter_named`], for a title that this entry routes.
    pub fn meter_named(self, title: &'a ApTitle) -> &'a ApTitle {
        match self.meter.subtree {
            true => title,
            false => &self.meter.ap_title,
        }
    }

    /// Whether it routes `title` as a subtree, so that nothing is known of what has that title.
    pub fn is_subtree_above(self, title: &ApTitle) -> bool {
        self.meter.subtree && self.meter.ap_title != *title
    }

    pub fn is_of(self, device: &Device) -> bool {
        self.device.name == device.name
    }
}
