//! Group ApTitles, and whom each stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use c1222::{ApTitle, BaseOid};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{Action, Groups, Policy, Rule};
use crate::as_text;
use crate::name::Name;
use crate::toml_file::{LineError, checked};

/// A broadcast carries those that concern its device, and must fit in one message.
const MAX_LISTED: usize = 10_000;

/// A group ApTitle. It says only who is addressed: the rules still decide for each meter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Multicast {
    #[serde(with = "as_text")]
    pub ap_title: ApTitle,
    /// Each with all that lies below it.
    #[serde(default, with = "as_text::List", skip_serializing_if = "Vec::is_empty")]
    pub meters: Vec<ApTitle>,
    /// Groups of devices, with all of their meters.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub groups: BTreeSet<Name>,
}

impl Multicast {
    /// Each member in words.
    pub fn members(&self) -> impl Iterator<Item = String> {
        let groups = self.groups.iter().map(|name| format!("group {name:?}"));
        self.meters.iter().map(ApTitle::to_string).chain(groups)
    }

    /// Makes its titles absolute and sorted, and drops each that lies within another.
    fn settle(&mut self, groups: &Groups, base_oid: &BaseOid) -> Result<(), String> {
        if let Some(group) = self.groups.iter().find(|it| !groups.contains_key(*it)) {
            return Err(format!("there is no group {group:?} in the policy"));
        }
        if self.meters.len() > MAX_LISTED {
            return Err(format!(
                "a multicast lists at most {MAX_LISTED} titles; name subtrees or groups of devices"
            ));
        }
        for title in self.meters.iter_mut().chain([&mut self.ap_title]) {
            *title = title.to_absolute(base_oid).map_err(|it| it.to_string())?;
        }
        // A collector would pass it to all below, while evidence and brakes count only the members.
        let relative = self
            .ap_title
            .as_bytes()
            .strip_prefix(base_oid.as_oid().as_bytes());
        let known = relative.map_or(1, |_| base_oid.as_oid().arcs().count());
        let mut from_zero = self
            .ap_title
            .as_oid()
            .arcs()
            .skip(known)
            .skip_while(|arc| *arc != 0);
        if from_zero.next().is_some() && from_zero.next().is_none() {
            return Err(format!(
                "{} ends in 0, so it is a broadcast to all below it, unless a meter has that title",
                self.ap_title
            ));
        }
        self.meters.sort();
        self.meters.dedup_by(|title, root| title.is_within(root));
        Ok(())
    }
}

impl fmt::Display for Multicast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "multicast {}", self.ap_title)
    }
}

/// By absolute ApTitle.
pub(super) fn parse_all(
    text: &str,
    written: Vec<Spanned<Multicast>>,
    groups: &Groups,
    base_oid: &BaseOid,
) -> Result<BTreeMap<ApTitle, Multicast>, LineError> {
    let mut all = BTreeMap::new();
    for multicast in written {
        let multicast = checked(text, multicast, |it| {
            it.settle(groups, base_oid)?;
            match all.contains_key(&it.ap_title) {
                true => Err(format!("the {it} is declared twice")),
                false => Ok(()),
            }
        })?;
        all.insert(multicast.ap_title.clone(), multicast);
    }
    Ok(all)
}

impl Policy {
    /// `title` is absolute.
    pub fn multicast(&self, title: &ApTitle) -> Option<&Multicast> {
        self.multicasts.get(title)
    }

    pub fn is_in_any(&self, groups: &BTreeSet<Name>, device: &Name) -> bool {
        let mut groups = groups.iter().filter_map(|name| self.groups.get(name));
        groups.any(|members| members.contains(device))
    }

    /// The roots of the subtrees that enforced rules name.
    pub fn named_meters(&self) -> impl Iterator<Item = &ApTitle> {
        self.naming_rules().flat_map(|rule| &rule.meter)
    }

    /// The same for the rules that deny.
    pub fn denied_meters(&self) -> impl Iterator<Item = &ApTitle> {
        let denials = self.naming_rules().filter(|it| it.action == Action::Deny);
        denials.flat_map(|rule| &rule.meter)
    }

    fn naming_rules(&self) -> impl Iterator<Item = &Rule> {
        (self.rules.iter()).filter(|rule| rule.meter.is_some() && !self.sets_aside(rule))
    }

    /// The same for the rules that concern one device.
    pub fn named_meters_of(&self, device: &Name) -> impl Iterator<Item = &ApTitle> {
        let concerns = move |rule: &&Rule| self.concerns(rule, Some(device));
        self.naming_rules()
            .filter(concerns)
            .flat_map(|rule| &rule.meter)
    }
}
