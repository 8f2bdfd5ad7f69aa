//! Tells a broadcast's or a group's ApTitle from a meter's.
//!
//! A last arc of 0 is a broadcast to all below the rest of the title, and an inner one marks a
//! group. But the base OID ends in 0, and so may a real meter's title.

use amphikey_c1222::Members;
use c1222::{ApTitle, BaseOid, Oid};

use super::{Listed, Roster};
use crate::assignment::{Meter, Meters};
use crate::name::Name;
use crate::policy::{Multicast, Policy};
use crate::subtree::lineage;

/// What a called ApTitle names.
#[derive(Debug, PartialEq)]
pub enum Called<'a> {
    /// One node, which may be unknown.
    Meter,
    /// All at or below this root.
    Broadcast(ApTitle),
    Multicast(&'a Multicast),
    /// A collector might pass it to many meters, and we cannot tell to which.
    Undeclared,
}

/// Those of one device's meters that a broadcast is addressed to.
#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    Below(ApTitle),
    WholeDevice,
    /// Sorted.
    Listed(Vec<ApTitle>),
}

impl<'a> Called<'a> {
    /// `title` is absolute. `meters_of` gives all meters of the device that a title is routed to,
    /// and is asked only if the title has a 0 arc.
    pub fn of<'m>(
        title: &ApTitle,
        base_oid: &BaseOid,
        policy: &'a Policy,
        meters_of: impl FnOnce(&ApTitle) -> Option<&'m Meters>,
    ) -> Self {
        if let Some(multicast) = policy.multicast(title) {
            return Self::Multicast(multicast);
        }
        if !may_be_wide(title, base_oid, policy) {
            return Self::Meter;
        }
        let (meters, len) = (meters_of(title), title.as_bytes().len());
        let own = meters.and_then(|meters| entry_of(meters, title));
        if let Some((own, meters)) = own.zip(meters)
            && is_single(own, title, meters, policy)
        {
            return match own.ap_title == *title && may_reach_denied(own, meters, policy) {
                true => Self::Undeclared,
                false => Self::Meter,
            };
        }
        // The operator has vouched for each 0 in a registered title.
        let named = own.map_or(0, |own| own.ap_title.as_bytes().len());
        let is_group = zeros(title, base_oid).any(|at| at >= named && at + 1 < len);
        match root_of(title) {
            _ if title.as_oid() == base_oid.as_oid() => {
                own.map_or(Self::Meter, |_| Self::Undeclared)
            }
            Some(root) if own.is_none() || !is_group => Self::Broadcast(root),
            _ if is_group => Self::Undeclared,
            _ => Self::Meter,
        }
    }

    /// `None` if it is for none of this device's `meters`. `is_routed_here` says whether a
    /// title that lies within one of them is this device's, and not a closer match of another's.
    pub fn scope(
        &self,
        (device, meters): (&Name, &Meters),
        policy: &Policy,
        is_routed_here: impl Fn(&ApTitle) -> bool,
    ) -> Option<Scope> {
        let concerns = |root: &ApTitle| {
            below(meters, root).next().is_some()
                || (entry_of(meters, root).is_some() && is_routed_here(root))
        };
        match self {
            _ if meters.is_empty() => None,
            Self::Meter | Self::Undeclared => None,
            Self::Broadcast(root) => concerns(root).then(|| Scope::Below(root.clone())),
            Self::Multicast(it) if policy.is_in_any(&it.groups, device) => Some(Scope::WholeDevice),
            Self::Multicast(it) => {
                let roots = related(&it.meters, meters).into_iter();
                let roots = Vec::from_iter(roots.filter(|root| concerns(root)).cloned());
                (!roots.is_empty()).then_some(Scope::Listed(roots))
            }
        }
    }
}

impl Scope {
    /// The packed form of a list, for [`Members::Listed`].
    pub fn list(&self) -> Roster {
        let listed = |title: &ApTitle| Listed {
            title: title.clone(),
            is_subtree: false,
            is_left_out: false,
            is_readdressed: false,
        };
        self.roots().iter().map(listed).collect()
    }

    pub fn members<'a>(&self, list: &'a Roster) -> Members<'a> {
        match self {
            Self::Below(_) => Members::BelowTitle,
            Self::WholeDevice => Members::WholeDevice,
            Self::Listed(_) => Members::Listed(&list.0),
        }
    }

    /// What a hub has sent with a broadcast to `title`, unless the two do not fit.
    pub fn of(members: Members<'_>, title: &ApTitle) -> Option<Self> {
        match members {
            Members::BelowTitle => root_of(title).map(Self::Below),
            Members::WholeDevice => Some(Self::WholeDevice),
            Members::Listed(list) => {
                let roots = Vec::from_iter(Roster(list.to_vec()).iter().map(|it| it.title));
                roots.is_sorted().then_some(Self::Listed(roots))
            }
            _ => None,
        }
    }

    pub(super) fn roots(&self) -> &[ApTitle] {
        match self {
            Self::Below(root) => std::slice::from_ref(root),
            Self::WholeDevice => &[],
            Self::Listed(roots) => roots,
        }
    }
}

/// If not, it is one node's title whatever is registered.
pub fn may_be_wide(title: &ApTitle, base_oid: &BaseOid, policy: &Policy) -> bool {
    zeros(title, base_oid).next().is_some()
        || title.as_oid() == base_oid.as_oid()
        || policy.multicast(title).is_some()
}

/// Whether a message to `title` can reach no other node than the registered meter `own`.
fn is_single(own: &Meter, title: &ApTitle, meters: &Meters, policy: &Policy) -> bool {
    if own.subtree {
        return false;
    }
    if own.ap_title != *title {
        // A branch follows its meter, unless something below that is told apart.
        let is_below = |root: &ApTitle| root.is_within(&own.ap_title) && *root != own.ap_title;
        return below(meters, &own.ap_title).nth(1).is_none()
            && !policy.named_meters().any(is_below);
    }
    // A collector reads a last 0 as a broadcast, whatever we have on record.
    let above = root_of(title).and_then(|root| entry_of(meters, &root));
    !above.is_some_and(|it| it.subtree && it.address.has_address_of(&own.address))
}

/// Whether `own` ends in 0, and shares its address with a denied meter that this would stand for.
/// It may be a real meter all the same, so its messages must not go to the others either.
fn may_reach_denied(own: &Meter, meters: &Meters, policy: &Policy) -> bool {
    root_of(&own.ap_title).is_some_and(|root| {
        let denied = policy
            .denied_meters()
            .filter(|it| it.is_within(&root) && **it != root);
        let mut entries =
            denied.flat_map(|it| entry_of(meters, it).into_iter().chain(below(meters, it)));
        entries.any(|it| it.ap_title != own.ap_title && it.address.has_address_of(&own.address))
    })
}

/// Where in its bytes the title has an arc of 0, other than as part of the base OID.
fn zeros(title: &ApTitle, base_oid: &BaseOid) -> impl Iterator<Item = usize> {
    let (bytes, base) = (title.as_bytes(), base_oid.as_oid().as_bytes());
    let first = if bytes.starts_with(base) {
        base.len()
    } else {
        1
    };
    (first..bytes.len()).filter(move |at| bytes[*at] == 0 && bytes[at - 1] < 0x80)
}

/// The title without its last arc, if that is 0.
pub fn root_of(title: &ApTitle) -> Option<ApTitle> {
    let root = title.as_bytes().strip_suffix(&[0])?;
    Oid::absolute(root).ok().map(ApTitle::from)
}

/// Of the `meters`, the one with the longest title that covers this one.
pub fn entry_of<'a>(meters: &'a Meters, title: &ApTitle) -> Option<&'a Meter> {
    lineage(title).find_map(|root| meters.get(&root))
}

/// Whether a broadcast to all below `root` is for any of the `meters`.
pub fn is_within_reach(meters: &Meters, root: &ApTitle) -> bool {
    below(meters, root).next().is_some() || entry_of(meters, root).is_some()
}

/// Those of the `meters` that are at or below `root`.
pub(super) fn below<'a>(meters: &'a Meters, root: &ApTitle) -> impl Iterator<Item = &'a Meter> {
    let rest = meters.iter_from(meters.count_before(root));
    rest.take_while(|it| it.ap_title.is_within(root))
}

/// The `roots` that lie above or below one of the `meters`, and perhaps others. It walks the shorter
/// list. Both are sorted, and no root lies within another.
fn related<'a>(roots: &'a [ApTitle], meters: &Meters) -> Vec<&'a ApTitle> {
    if roots.len() <= meters.len() {
        return roots.iter().collect();
    }
    let mut found = Vec::new();
    for title in meters.iter().map(|it| &it.ap_title) {
        let (before, after) = roots.split_at(roots.partition_point(|root| root <= title));
        found.extend(before.last().filter(|root| title.is_within(root)));
        found.extend(after.iter().take_while(|root| root.is_within(title)));
    }
    found.sort();
    found.dedup();
    found
}
