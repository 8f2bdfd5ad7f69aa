//! Putting a spare gateway in a dead one's place.

use std::slice;

use amphikey_model::device::Trust;
use amphikey_model::policy::{Draft, NewlyAllowed};
use serde::Serialize;
use utoipa::ToSchema;

use super::directory::{DeviceEntry, describe};
use super::revoke_keys;
use crate::meters::MAX_METERS_PER_DEVICE;
use crate::node::audit_chain;
use crate::policy::{draft_in_force, last_valid_policy, policy_editor, require_consent};
use crate::prelude::*;
use crate::tunnels;

#[derive(Debug, Serialize, ToSchema)]
pub struct Replacement {
    /// How many have moved to the spare.
    pub meters: usize,
    /// How many managed tunnels have.
    pub tunnels: usize,
    /// The policy's new revision, if it named the old device.
    pub policy_revision: Option<i64>,
    /// What is left for a person to see to.
    pub warnings: Vec<String>,
}

/// Revokes `old`, and gives `spare` its meters, its tunnels and its place in the policy, all in one step.
/// `old` stays listed, so that its evidence keeps its name.
pub fn replace(
    node: &mut Node,
    old: &Name,
    spare: &Name,
    allow_denied: bool,
) -> Result<Replacement> {
    let base_oid = node.hub()?.base_oid.clone();
    let (editor, actor) = (policy_editor(node)?, node.actor.clone());
    let audited = AuditedAction::operator("device.replace", old).revoking();
    let mut replacement = node.change(audited, |tables, audited| {
        let meters = describe(tables, old)?.meters;
        let about_spare = describe(tables, spare)?;
        check_spare(old, meters, &about_spare)?;
        let before = last_valid_policy(tables, &base_oid)?.unwrap_or_default();

        let mut draft = draft_in_force(tables)?;
        let tunnels = tunnels::hand_over(tables, old, spare)?;
        let mut replacement = Replacement {
            meters,
            tunnels,
            policy_revision: None,
            warnings: places_of(spare, &draft),
        };
        if draft.named_devices().any(|(name, _)| name == old) {
            draft.replace_device(old, spare);
            let applied = editor
                .apply(tables, &draft, Some(&format!("{spare:?} replaces {old:?}")))
                .context("the spare cannot take that place in the policy")?;
            replacement.policy_revision = Some(applied.revision);
        }
        // The old device is left with nothing, so only the spare's traffic can change.
        let after = last_valid_policy(tables, &base_oid)?.unwrap_or_default();
        let mut openings = NewlyAllowed::between(&before, &after);
        openings.add_device(Some(old), Some(spare));
        if about_spare.meters > 0 {
            openings.add_device(Some(spare), Some(spare));
        }
        let consent = require_consent(&openings.in_words(), allow_denied)?;
        tables.move_meters(old, spare)?;
        tables.revoke_tokens_of(slice::from_ref(old), None)?;

        let moved = match tunnels {
            0 => format!("{meters} meter(s)"),
            _ => format!("{meters} meter(s) and {tunnels} tunnel(s)"),
        };
        let taking_over = AuditedAction::operator("device.take-over", spare)
            .with_detail(format!("{moved} from {old:?}"));
        audit_chain::append(tables, &actor, &taking_over)?;
        audited.detail = format!(
            "{moved} to {spare:?}; {}{consent}",
            revoke_keys(tables, old)?
        );
        Ok(replacement)
    })?;

    if let moved @ 1.. = replacement.tunnels {
        replacement.warnings.push(format!(
            "{moved} tunnel(s) have moved too, and work only within the reach of {spare:?}"
        ));
    }
    for tunnel in &node.config.tunnels {
        if tunnel.end.names(old) {
            replacement.warnings.push(format!(
                "the tunnel on {} in amphikey.toml still names {old:?}",
                tunnel.listen
            ));
        }
    }
    Ok(replacement)
}

fn check_spare(old: &Name, meters: usize, spare: &DeviceEntry) -> Result<(), Refusal> {
    let DeviceEntry { name, trust, .. } = spare;
    let refusal = if name == old {
        Refusal::invalid("a device cannot be its own spare")
    } else if *trust != Trust::Verified {
        Refusal::conflict(format!(
            "the spare must be verified, and {name:?} is {trust}"
        ))
    } else if meters + spare.meters > MAX_METERS_PER_DEVICE {
        Refusal::conflict(format!(
            "{name:?} would pass the limit of {MAX_METERS_PER_DEVICE} meters for one device"
        ))
    } else {
        return Ok(());
    };
    Err(refusal.at("spare"))
}

/// A warning for each place where the policy names the spare already.
fn places_of(spare: &Name, policy: &Draft) -> Vec<String> {
    let places = policy.named_devices().filter(|(name, _)| *name == spare);
    let warn = |(_, place)| format!("{place} names {spare:?}, and now applies to these meters too");
    places.map(warn).collect()
}
