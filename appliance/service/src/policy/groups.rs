//! Groups of devices. They are part of the policy, so each change is a revision.

use serde::Serialize;
use utoipa::ToSchema;

use super::editor::{Applied, PolicyEdit};
use super::{draft, draft_in_force, edit_policy};
use crate::lookup::require_device;
use crate::prelude::*;

#[derive(Debug, Serialize, ToSchema)]
pub struct Group {
    pub name: Name,
    pub devices: Vec<Name>,
    /// The numbers of the rules that name it.
    pub rules: Vec<usize>,
}

pub fn list(node: &mut Node) -> Result<Vec<Group>> {
    let draft = draft(node)?;
    let groups = draft.groups().iter().map(|(name, members)| {
        let rules = draft.rules().iter().zip(1..);
        let rules = rules.filter(|(rule, _)| rule.group.as_ref() == Some(name));
        Group {
            name: name.clone(),
            devices: members.iter().cloned().collect(),
            rules: rules.map(|(_, number)| number).collect(),
        }
    });
    Ok(groups.collect())
}

/// Makes the group if there is none.
pub fn change(
    node: &mut Node,
    group: &Name,
    add: &[Name],
    remove: &[Name],
    edit: &PolicyEdit,
) -> Result<Applied> {
    edit_policy(node, "policy.group", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        let mut members = draft.groups().get(group).cloned().unwrap_or_default();
        for name in remove {
            ensure!(
                members.remove(name),
                Refusal::not_found(format!("{name:?} is not in the group {group:?}")).at("remove")
            );
        }
        for name in add {
            require_device(tables, name)?;
            members.insert(name.clone());
        }
        draft.set_group(group, members);
        Ok((draft, Some(format!("members of {group:?}"))))
    })
}

pub fn delete(node: &mut Node, group: &Name, edit: &PolicyEdit) -> Result<Applied> {
    edit_policy(node, "policy.group", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        draft.remove_group(group).map_err(Refusal::from)?;
        Ok((draft, Some(format!("deleted the group {group:?}"))))
    })
}
