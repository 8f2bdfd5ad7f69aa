//! Group ApTitles. They are part of the policy, so each change is a revision.

use std::collections::BTreeSet;

use amphikey_model::as_text;
use amphikey_model::policy::{Draft, Multicast};
use c1222::{ApTitle, BaseOid};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::editor::{Applied, PolicyEdit};
use super::{draft, draft_in_force, edit_policy};
use crate::prelude::*;

/// A group ApTitle and its members.
#[derive(Debug, Serialize, ToSchema)]
pub struct MulticastEntry {
    pub ap_title: String,
    #[serde(flatten)]
    pub members: Members,
}

#[derive(Debug, Default, Serialize, Deserialize, clap::Args, ToSchema)]
#[command(about = None, long_about = None)]
#[serde(deny_unknown_fields)]
#[schema(as = MulticastMembers)]
pub struct Members {
    /// Meters, or roots of subtrees. Each stands for all that lies below it
    #[arg(value_name = "MEMBER")]
    #[serde(default, with = "as_text::List")]
    #[schema(value_type = Vec<String>, example = json!([".123.1", ".124"]))]
    pub meters: Vec<ApTitle>,
    /// A group of devices, with all of their meters. It may be given several times
    #[arg(long = "group", value_name = "GROUP")]
    #[serde(default)]
    pub groups: Vec<Name>,
}

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MulticastChange {
    pub add: Members,
    pub remove: Members,
    /// Drop all present members first.
    pub replace: bool,
}

pub fn list(node: &mut Node) -> Result<Vec<MulticastEntry>> {
    let draft = draft(node)?;
    let entries = draft.multicasts().iter().map(|it| MulticastEntry {
        ap_title: it.ap_title.to_string(),
        members: Members {
            meters: it.meters.clone(),
            groups: it.groups.iter().cloned().collect(),
        },
    });
    Ok(entries.collect())
}

pub fn is_declared(node: &mut Node, title: &ApTitle) -> Result<bool> {
    Ok(index_of(&draft(node)?, title, &node.hub()?.base_oid).is_some())
}

/// Declares the multicast if there is none.
pub fn change(
    node: &mut Node,
    title: &ApTitle,
    change: &MulticastChange,
    edit: &PolicyEdit,
) -> Result<Applied> {
    let base_oid = node.hub()?.base_oid.clone();
    let absolute = |title: &ApTitle| absolute(title, &base_oid);
    edit_policy(node, "policy.multicast", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        let index = index_of(&draft, title, &base_oid).unwrap_or(usize::MAX);
        let mut multicast = match draft.multicasts().get(index) {
            Some(known) => known.clone(),
            None => {
                ensure!(
                    tables.find_meter(&absolute(title))?.is_none(),
                    Refusal::conflict(format!("{title} is a registered meter")).at("ap_title")
                );
                Multicast {
                    ap_title: title.clone(),
                    meters: Vec::new(),
                    groups: BTreeSet::new(),
                }
            }
        };
        if change.replace {
            multicast.meters.clear();
            multicast.groups.clear();
        }
        let absent = |member: String| {
            Refusal::not_found(format!("{member} is not in the multicast {title}")).at("remove")
        };
        let mut listed = BTreeSet::from_iter(multicast.meters.iter().map(absolute));
        for meter in &change.remove.meters {
            ensure!(listed.remove(&absolute(meter)), absent(meter.to_string()));
        }
        multicast.meters.retain(|it| listed.contains(&absolute(it)));
        let new = (change.add.meters.iter()).filter(|it| listed.insert(absolute(it)));
        multicast.meters.extend(new.cloned());
        for group in &change.remove.groups {
            ensure!(multicast.groups.remove(group), absent(format!("{group:?}")));
        }
        for group in &change.add.groups {
            ensure!(
                draft.groups().contains_key(group),
                Refusal::not_found(format!("there is no group {group:?}"))
                    .at("groups")
                    .hint("see `amphikey group list`")
            );
            multicast.groups.insert(group.clone());
        }
        draft.set_multicast(index, multicast);
        Ok((draft, Some(format!("members of the multicast {title}"))))
    })
}

pub fn delete(node: &mut Node, title: &ApTitle, edit: &PolicyEdit) -> Result<Applied> {
    let base_oid = node.hub()?.base_oid.clone();
    edit_policy(node, "policy.multicast", edit, |tables| {
        let mut draft = draft_in_force(tables)?;
        let missing = || Refusal::not_found(format!("there is no multicast {title}"));
        draft.remove_multicast(index_of(&draft, title, &base_oid).ok_or_else(missing)?);
        Ok((draft, Some(format!("deleted the multicast {title}"))))
    })
}

fn index_of(draft: &Draft, title: &ApTitle, base_oid: &BaseOid) -> Option<usize> {
    let mut multicasts = draft.multicasts().iter();
    multicasts.position(|it| absolute(&it.ap_title, base_oid) == absolute(title, base_oid))
}

/// One that is too long stays relative, and the policy's own check then refuses it.
fn absolute(title: &ApTitle, base_oid: &BaseOid) -> ApTitle {
    (title.to_absolute(base_oid)).unwrap_or_else(|_| title.clone())
}
