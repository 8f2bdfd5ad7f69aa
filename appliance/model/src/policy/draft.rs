//! Editing a policy's text as data, so that its comments survive.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use toml::Spanned;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::file::File;
use super::{Groups, Multicast, Rule, Test};
use crate::name::Name;
use crate::refusal::Refusal;
use crate::toml_file::LineError;

const GROUPS: &str = "groups";
const OBSERVE: &str = "observe";
const MULTICAST: &str = "multicast";
const RULE: &str = "rule";
const TEST: &str = "test";
/// A group with more devices gets a line for each.
const MEMBERS_ON_A_LINE: usize = 4;

/// A policy's text, open for editing. It has no state beyond that text: `parse` it, edit it, and
/// pass `to_string()` on. Rules are indexed from 0, and appear as they were written.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    document: DocumentMut,
    observe: bool,
    groups: Groups,
    multicasts: Vec<Multicast>,
    rules: Vec<Rule>,
    tests: Vec<Test>,
}

/// Why an edit was not made. The draft is as it was.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("there is no {0} in the policy")]
    Missing(String),
    #[error("rule {rule} names the group {group:?}, so change or remove that rule first")]
    GroupInUse { group: Name, rule: usize },
    #[error("{0}")]
    Flawed(String),
}

impl From<EditError> for Refusal {
    fn from(error: EditError) -> Self {
        match error {
            EditError::Missing(_) => Self::not_found(error.to_string()),
            EditError::GroupInUse { .. } => Self::conflict(error.to_string()),
            EditError::Flawed(flaw) => Self::invalid(flaw),
        }
    }
}

impl FromStr for Draft {
    type Err = LineError;

    /// Takes any line ends, since a browser's form sends its own.
    fn from_str(text: &str) -> Result<Self, LineError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let file = File::parse(&text)?;
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            LineError::at(&text, error.span().unwrap_or(0..0), error.message())
        })?;
        Ok(Self {
            document,
            observe: file.observe,
            groups: file.groups,
            multicasts: file
                .multicast
                .into_iter()
                .map(Spanned::into_inner)
                .collect(),
            rules: file.rule.into_iter().map(Spanned::into_inner).collect(),
            tests: file.test.into_iter().map(Spanned::into_inner).collect(),
        })
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document.fmt(f)
    }
}

impl Draft {
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// As they were written.
    pub fn multicasts(&self) -> &[Multicast] {
        &self.multicasts
    }

    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// Whether the policy as a whole is observed.
    pub fn is_observed(&self) -> bool {
        self.observe
    }

    pub fn set_observed(&mut self, observe: bool) {
        match observe {
            true => set(self.document.as_table_mut(), OBSERVE, true.into()),
            false => drop(self.document.remove(OBSERVE)),
        }
        self.observe = observe;
    }

    /// Each device that a rule, group or test names, with that place in words.
    pub fn named_devices(&self) -> impl Iterator<Item = (&Name, String)> {
        let rules =
            self.rules.iter().zip(1..).filter_map(|(rule, number)| {
                Some((rule.device.as_ref()?, format!("rule {number}")))
            });
        let groups = self.groups.iter().flat_map(|(group, members)| {
            members
                .iter()
                .map(move |name| (name, format!("the group {group:?}")))
        });
        let tests = self
            .tests
            .iter()
            .filter_map(|test| Some((test.device.as_ref()?, format!("the test {:?}", test.name))));
        rules.chain(groups).chain(tests)
    }

    /// An index past the end puts the rule last.
    pub fn insert_rule(&mut self, index: usize, rule: Rule) -> Result<(), EditError> {
        rule.check(&self.groups).map_err(EditError::Flawed)?;
        let (index, table) = (index.min(self.rules.len()), table_of(&rule)?);
        self.edit_list(RULE, |tables| tables.insert(index, table));
        self.rules.insert(index, rule);
        Ok(())
    }

    pub fn set_rule(&mut self, index: usize, rule: Rule) -> Result<(), EditError> {
        self.require_rule(index)?;
        rule.check(&self.groups).map_err(EditError::Flawed)?;
        self.change_rules(|at, _| (at == index).then(|| rule.clone()))
            .map(drop)
    }

    /// Replaces each rule for which `change`, given its index, has another. Returns whether any was.
    pub fn change_rules(
        &mut self,
        change: impl Fn(usize, &Rule) -> Option<Rule>,
    ) -> Result<bool, EditError> {
        let mut changes = Vec::new();
        for (index, old) in self.rules.iter().enumerate() {
            if let Some(new) = change(index, old) {
                changes.push((index, table_of(old)?, table_of(&new)?, new));
            }
        }
        if changes.is_empty() {
            return Ok(false);
        }
        self.edit_list(RULE, |tables| {
            for (index, old, new, _) in &changes {
                let table = &mut tables[*index];
                table.retain(|key, _| new.contains_key(key));
                for (key, value) in new
                    .iter()
                    .filter_map(|(key, item)| Some((key, item.as_value()?)))
                {
                    if old.get(key).map(Item::to_string) != Some(value.to_string()) {
                        set(table, key, value.clone());
                    }
                }
            }
        });
        for (index, .., rule) in changes {
            self.rules[index] = rule;
        }
        Ok(true)
    }

    pub fn remove_rule(&mut self, index: usize) -> Result<(), EditError> {
        self.require_rule(index)?;
        self.edit_list(RULE, |tables| drop(tables.remove(index)));
        self.rules.remove(index);
        Ok(())
    }

    /// Afterwards the rule has the index `to`. The comment above it goes along.
    pub fn move_rule(&mut self, from: usize, to: usize) -> Result<(), EditError> {
        self.require_rule(from.max(to))?;
        self.edit_list(RULE, |tables| shift(tables, from, to));
        shift(&mut self.rules, from, to);
        Ok(())
    }

    /// Makes the group if there is none.
    pub fn set_group(&mut self, group: &Name, members: BTreeSet<Name>) {
        if self.groups.get(group) == Some(&members) {
            return;
        }
        let list = list_of(&members);
        let groups = self.document.entry(GROUPS).or_insert_with(toml_edit::table);
        if let Some(groups) = groups.as_table_like_mut() {
            set(groups, group.as_str(), list.into());
        }
        self.groups.insert(group.clone(), members);
        self.put_sections_in_order();
    }

    /// Replaces the multicast with this index. With an index past the end, it adds one.
    pub fn set_multicast(&mut self, index: usize, multicast: Multicast) {
        self.edit_list(MULTICAST, |tables| {
            if index >= tables.len() {
                tables.push(Table::new());
            }
            let last = tables.len() - 1;
            let table = &mut tables[index.min(last)];
            set(table, "ap_title", multicast.ap_title.to_string().into());
            set(table, "meters", list_of(&multicast.meters).into());
            set(table, "groups", list_of(&multicast.groups).into());
        });
        match self.multicasts.get_mut(index) {
            Some(old) => *old = multicast,
            None => self.multicasts.push(multicast),
        }
    }

    pub fn remove_multicast(&mut self, index: usize) {
        if index < self.multicasts.len() {
            self.edit_list(MULTICAST, |tables| drop(tables.remove(index)));
            self.multicasts.remove(index);
        }
    }

    pub fn remove_group(&mut self, group: &Name) -> Result<(), EditError> {
        let names_it = |rule: &Rule| rule.group.as_ref() == Some(group);
        if let Some(index) = self.rules.iter().position(names_it) {
            let (group, rule) = (group.clone(), index + 1);
            return Err(EditError::GroupInUse { group, rule });
        }
        if let Some(user) = self.multicasts.iter().find(|it| it.groups.contains(group)) {
            let flaw = format!("the {user} names the group {group:?}, so change that first");
            return Err(EditError::Flawed(flaw));
        }
        self.groups
            .remove(group)
            .ok_or_else(|| EditError::Missing(format!("group {group:?}")))?;
        if let Some(groups) = self
            .document
            .get_mut(GROUPS)
            .and_then(Item::as_table_like_mut)
        {
            groups.remove(group.as_str());
        }
        Ok(())
    }

    /// Has every rule, group and test that names `old` name `new` instead.
    pub fn replace_device(&mut self, old: &Name, new: &Name) {
        for (group, mut members) in self.groups.clone() {
            if members.remove(old) {
                members.insert(new.clone());
                self.set_group(&group, members);
            }
        }
        let rules = self.rules.iter_mut().map(|rule| &mut rule.device);
        let tests = self.tests.iter_mut().map(|test| &mut test.device);
        let lists = [
            (RULE, rename(rules, old, new)),
            (TEST, rename(tests, old, new)),
        ];
        for (list, renamed) in lists.into_iter().filter(|(_, renamed)| !renamed.is_empty()) {
            self.edit_list(list, |tables| {
                for index in renamed {
                    set(&mut tables[index], "device", new.as_str().into());
                }
            });
        }
    }

    fn require_rule(&self, index: usize) -> Result<(), EditError> {
        let missing = || EditError::Missing(format!("rule {}", index.saturating_add(1)));
        self.rules.get(index).map(drop).ok_or_else(missing)
    }

    /// A list that was written inline comes back as one section for each entry.
    fn edit_list(&mut self, key: &str, edit: impl FnOnce(&mut Vec<Table>)) {
        let list = self
            .document
            .remove(key)
            .and_then(|list| list.into_array_of_tables().ok());
        let mut tables = list.into_iter().flatten().collect();
        edit(&mut tables);
        let list: ArrayOfTables = tables.into_iter().collect();
        self.document.insert(key, list.into());
        self.put_sections_in_order();
    }

    /// Sections are written by the position that they were read at, whatever their list's order.
    fn put_sections_in_order(&mut self) {
        let mut positions = 1..;
        for key in [GROUPS, MULTICAST, RULE, TEST] {
            match self.document.get_mut(key) {
                Some(Item::Table(table)) => table.set_position(positions.next()),
                Some(Item::ArrayOfTables(tables)) => {
                    tables
                        .iter_mut()
                        .for_each(|table| table.set_position(positions.next()));
                }
                _ => {}
            }
        }
    }
}

fn list_of(members: impl IntoIterator<Item: ToString>) -> Array {
    let mut list: Array = members.into_iter().map(|it| it.to_string()).collect();
    if list.len() > MEMBERS_ON_A_LINE {
        list.iter_mut()
            .for_each(|name| name.decor_mut().set_prefix("\n    "));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
    list
}

fn shift<T>(list: &mut Vec<T>, from: usize, to: usize) {
    let entry = list.remove(from);
    list.insert(to, entry);
}

/// Returns the indices that it changed.
fn rename<'a>(
    devices: impl Iterator<Item = &'a mut Option<Name>>,
    old: &Name,
    new: &Name,
) -> Vec<usize> {
    let mut renamed = Vec::new();
    for (index, device) in devices.enumerate() {
        if device.as_ref() == Some(old) {
            *device = Some(new.clone());
            renamed.push(index);
        }
    }
    renamed
}

fn table_of(rule: &Rule) -> Result<Table, EditError> {
    let flawed = |error: &dyn fmt::Display| EditError::Flawed(error.to_string());
    let text = toml::to_string(rule).map_err(|error| flawed(&error))?;
    let document: DocumentMut = text.parse().map_err(|error| flawed(&error))?;
    Ok(document
        .iter()
        .filter_map(|(key, item)| Some((key, Item::Value(item.clone().into_value().ok()?))))
        .collect())
}

/// Keeps the comments above and behind a value that is there already.
fn set(table: &mut dyn TableLike, key: &str, mut value: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"# Ours.
version = 1

# Reads.
[[rule]]
class = "telemetry"
tables = [23]
action = "deniable" # see the contract

# Commands.
[[rule]]
device = "old"
action = "deny"
"#;

    fn rule(text: &str) -> Rule {
        toml::from_str(text).unwrap()
    }

    /// The text must say what the data does.
    fn text_of(draft: &Draft) -> String {
        let again: Draft = draft.to_string().parse().unwrap();
        assert_eq!(
            (again.rules(), again.groups(), again.tests()),
            (draft.rules(), draft.groups(), draft.tests())
        );
        draft.to_string()
    }

    #[test]
    fn comments_stay_with_what_they_are_about() {
        let mut draft: Draft = TEXT.replace('\n', "\r\n").parse().unwrap();
        assert_eq!(text_of(&draft), TEXT);

        draft
            .set_rule(0, rule("tables = [23]\naction = 'authenticated'"))
            .unwrap();
        draft.move_rule(0, 1).unwrap();
        draft.set_group(&Name::fixed("far north"), [Name::fixed("old")].into());
        draft
            .insert_rule(1, rule("group = 'far north'\naction = 'deny'"))
            .unwrap();
        draft.replace_device(&Name::fixed("old"), &Name::fixed("new"));
        let expected = r#"# Ours.
version = 1

[groups]
"far north" = ["new"]

# Commands.
[[rule]]
device = "new"
action = "deny"

[[rule]]
group = "far north"
action = "deny"

# Reads.
[[rule]]
tables = [23]
action = "authenticated" # see the contract
"#;
        assert_eq!(text_of(&draft), expected);
    }

    #[test]
    fn every_way_to_write_lists_can_be_edited() {
        for text in [
            "version = 1",
            "version = 1\nrule = []\ntest = []\ngroups = {}",
            "groups.a = []\nrule = [{ action = 'deny' }]\nversion = 1",
            "version = 1\n[[rule]]\naction = 'deny'\n[groups]\n[[rule]]\naction = 'deny'",
        ] {
            let mut draft: Draft = text.parse().unwrap();
            let members = (0..9).map(|number| format!("\"{number}\"").parse().unwrap());
            draft.set_group(&Name::fixed("a.b"), members.collect());
            draft
                .insert_rule(9, rule("group = 'a.b'\naction = 'deniable'"))
                .unwrap();
            draft.move_rule(draft.rules().len() - 1, 0).unwrap();
            text_of(&draft);

            draft.remove_rule(0).unwrap();
            draft.remove_group(&Name::fixed("a.b")).unwrap();
            text_of(&draft);
        }
    }

    #[test]
    fn a_refused_edit_changes_nothing() {
        let mut draft: Draft = TEXT.parse().unwrap();
        let north = Name::fixed("north");
        draft.set_group(&north, BTreeSet::new());
        draft
            .insert_rule(0, rule("group = 'north'\naction = 'deny'"))
            .unwrap();
        let before = draft.to_string();

        for (result, expected) in [
            (draft.move_rule(0, 3), "there is no rule 4"),
            (draft.remove_rule(3), "there is no rule 4"),
            (draft.remove_group(&north), "rule 1 names the group"),
            (
                draft.set_rule(0, rule("action = 'both'")),
                "a message travels in one mode",
            ),
            (
                draft.insert_rule(0, rule("group = 'south'\naction = 'deny'")),
                "there is no group",
            ),
        ] {
            assert!(
                result.unwrap_err().to_string().starts_with(expected),
                "{expected}"
            );
        }
        assert_eq!(text_of(&draft), before);
    }
}
