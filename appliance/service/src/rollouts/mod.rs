//! Starting, showing and steering the rollouts of releases and of configuration.

pub mod running;
mod summary;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use amphikey_model::config::patch::Patch;
use amphikey_model::rollout::{
    Change, MemberState, Planner, Rollout, Settings, Share, Window, Zone,
};
use amphikey_store::registry::RolloutRow;
use jiff::Timestamp;
use rand::seq::SliceRandom;
use serde::Deserialize;
use utoipa::ToSchema;

pub use self::summary::{RolloutGateway, RolloutSummary};
use crate::lookup::require_device;
use crate::packages;
use crate::policy::draft_in_force;
use crate::prelude::*;

const MAX_OPEN: usize = 32;
/// How many rollouts that have ended stay listed.
const KEPT: usize = 100;
const ZONES: &str = "/usr/share/zoneinfo";

/// The gateways of a rollout. Give exactly one of the three.
#[derive(Debug, Default, Deserialize, ToSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[schema(as = RolloutAudience)]
#[group(required = true, multiple = false)]
pub struct Audience {
    /// A device. Several take their turns in the order given
    #[arg(long = "device", value_name = "DEVICE")]
    pub devices: Vec<Name>,
    /// The trusted devices of one of the policy's groups, in a random order
    #[arg(long)]
    pub group: Option<Name>,
    /// Every trusted device, in a random order
    #[arg(long)]
    pub all: bool,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRollout {
    pub change: Change,
    pub to: Audience,
    #[serde(default)]
    pub settings: Settings,
}

#[derive(Debug, Deserialize, utoipa::IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct Resumption {
    /// Give the gateways that have failed, refused or been skipped another turn
    #[arg(long)]
    #[serde(default)]
    pub retry: bool,
    /// How many gateways may fail from now on, or what percentage of those tried
    #[arg(long)]
    #[param(value_type = Option<String>)]
    pub tolerate: Option<Share>,
}

/// It works while the hub is stopped, which then begins when it starts.
pub fn start(node: &mut Node, new: NewRollout) -> Result<RolloutSummary> {
    node.hub()?;
    let actor = node.actor.name.clone();
    node.change(
        AuditedAction::operator("rollout.start", ""),
        |tables, audited| {
            let NewRollout {
                change,
                to,
                settings,
            } = new;
            check_change(tables, &change)?;
            let zone_rules = zone_rules(settings.window.as_ref())?;
            let mut rollout = Rollout::new(change, settings, &zone_rules, tables.now()?)?;
            let (devices, audience) = to.resolve(tables)?;
            let id = tables.next_rollout_id()?;
            require_room(tables, id, &devices)?;
            (rollout.audience, rollout.started_by) = (audience, actor);

            audited.subject = id.to_string();
            audited.detail = format!(
                "{} to {} ({} gateway(s)), with {}",
                serde_json::to_string(&rollout.change)?,
                rollout.audience,
                devices.len(),
                serde_json::to_string(&rollout.settings)?
            );
            let planner = Planner::start(rollout, devices, rand::random())?;
            tables.put_rollout(id, planner.rollout(), planner.members())?;
            tables.trim_rollouts(KEPT)?;
            Ok(RolloutSummary::of(id, planner.rollout()))
        },
    )
}

/// The newest first.
pub fn list(node: &mut Node, paging: &Paging) -> Result<Page<RolloutSummary>> {
    node.hub()?;
    let rows = node.view(UserRole::Viewer, "rollout.list", |tables| {
        tables.rollouts_before(paging.after()?.unwrap_or(i64::MAX), paging.rows()?)
    })?;
    Ok(paging.page(rows, |it: &RolloutSummary| it.id.to_string()))
}

pub fn show(node: &mut Node, id: i64) -> Result<RolloutSummary> {
    node.hub()?;
    node.view(UserRole::Viewer, "rollout.show", |tables| {
        Ok(find(tables, id)?.into())
    })
}

/// By name, optionally only those in one state.
pub fn gateways(
    node: &mut Node,
    id: i64,
    state: Option<MemberState>,
    paging: &Paging,
) -> Result<Page<RolloutGateway>> {
    node.hub()?;
    let rows = node.view(UserRole::Viewer, "rollout.show", |tables| {
        find(tables, id)?;
        tables.members_after(
            id,
            state,
            paging.after.as_deref().unwrap_or(""),
            paging.rows()?,
        )
    })?;
    Ok(paging.page(rows, |it: &RolloutGateway| it.device.to_string()))
}

/// Once this has returned, no hub begins another of its gateways.
pub fn pause(node: &mut Node, id: i64) -> Result<RolloutSummary> {
    steer(node, "rollout.pause", id, |_, planner, now| {
        planner.pause(now).map(|()| String::new())
    })
}

/// The failures so far no longer stop it.
pub fn resume(node: &mut Node, id: i64, how: &Resumption) -> Result<RolloutSummary> {
    steer(node, "rollout.resume", id, |tables, planner, now| {
        let excused = planner.rollout().cause.clone();
        let retried = planner.resume(how.retry, now)?;
        let tolerated = how.tolerate.unwrap_or(planner.rollout().settings.tolerate);
        planner.tolerate(tolerated);
        check_change(tables, &planner.rollout().change)?;
        let members = planner.members().iter();
        let held = members.filter(|it| MemberState::HELD.contains(&it.state));
        require_room(tables, id, held.map(|it| &it.device))?;
        let despite = excused.map(|cause| format!(", although {cause}"));
        Ok(format!(
            "retries {} gateway(s), and tolerates {tolerated}{}",
            retried.len(),
            despite.unwrap_or_default()
        ))
    })
}

/// Gateways that have the change keep it.
pub fn cancel(node: &mut Node, id: i64) -> Result<RolloutSummary> {
    steer(node, "rollout.cancel", id, |_, planner, now| {
        planner.cancel(now).map(|()| String::new())
    })
}

/// `work` returns the audit entry's detail.
fn steer(
    node: &mut Node,
    action: &'static str,
    id: i64,
    work: impl FnOnce(&Tables<'_>, &mut Planner, Timestamp) -> Result<String>,
) -> Result<RolloutSummary> {
    node.hub()?;
    node.change(AuditedAction::operator(action, id), |tables, audited| {
        let (row, now) = (find(tables, id)?, tables.now()?);
        let mut planner = Planner::load(row.rollout, tables.members_of(id)?, now)?;
        audited.detail = work(tables, &mut planner, now)?;
        let changed = planner.take_changes();
        tables.put_rollout(id, planner.rollout(), &changed)?;
        Ok(RolloutSummary::of(id, planner.rollout()))
    })
}

fn find(tables: &Tables<'_>, id: i64) -> Result<RolloutRow> {
    let missing = || {
        Refusal::not_found(format!("there is no rollout {id}")).hint("see `amphikey rollout list`")
    };
    Ok(tables.rollout(id)?.ok_or_else(missing)?)
}

fn check_change(tables: &Tables<'_>, change: &Change) -> Result<()> {
    match change {
        Change::Release(version) => packages::require_usable(tables, version),
        Change::Config(patch) => match Patch::parse(patch) {
            Ok(_) => Ok(()),
            Err(error) => bail!(Refusal::invalid(error.to_string()).at("config")),
        },
    }
}

/// Refuses to open the rollout `id` if too many are open, or if another has one of these devices.
fn require_room<'a>(
    tables: &Tables<'_>,
    id: i64,
    devices: impl IntoIterator<Item = &'a Name>,
) -> Result<()> {
    let others = tables.open_rollouts()?.into_iter().filter(|it| it.id != id);
    ensure!(
        others.count() < MAX_OPEN,
        Refusal::conflict(format!(
            "{MAX_OPEN} rollouts are open already; let one finish, or cancel it"
        ))
    );
    let (devices, mut held) = (HashSet::<_>::from_iter(devices), tables.held_devices()?);
    held.retain(|(device, rollout)| *rollout != id && devices.contains(device));
    if let Some((device, other)) = held.first() {
        let more = match held.len() - 1 {
            0 => String::new(),
            more => format!(", and {more} more of these gateways are in a rollout"),
        };
        bail!(Refusal::conflict(format!(
            "{device:?} is still in rollout {other}{more}; let that finish, or cancel it"
        )));
    }
    Ok(())
}

/// The TZif file of the place that a window names.
fn zone_rules(window: Option<&Window>) -> Result<Vec<u8>, Refusal> {
    let Some(Zone::Place(name)) = window.map(|it| &it.zone) else {
        return Ok(Vec::new());
    };
    fs::read(Path::new(ZONES).join(name)).map_err(|_| {
        let message = format!(
            "{ZONES} has no zone {name}; check its spelling, install tzdata, or give an offset"
        );
        Refusal::invalid(message).at("window")
    })
}

impl Audience {
    /// The devices in the order of their turns, and words for them.
    fn resolve(self, tables: &Tables<'_>) -> Result<(Vec<Name>, String)> {
        let (mut devices, words) = match (&self.devices[..], self.group, self.all) {
            ([_, ..], None, false) => return named(tables, self.devices),
            ([], Some(group), false) => {
                let policy = draft_in_force(tables)?;
                let missing =
                    || Refusal::not_found(format!("there is no group {group:?}")).at("group");
                let members = Vec::from_iter(
                    policy
                        .groups()
                        .get(&group)
                        .ok_or_else(missing)?
                        .iter()
                        .cloned(),
                );
                (
                    tables.trusted_among(&members)?,
                    format!("the group {group:?}"),
                )
            }
            ([], None, true) => (tables.trusted_devices()?, "all gateways".into()),
            _ => bail!(Refusal::invalid("name either devices, or a group, or all").at("to")),
        };
        ensure!(
            !devices.is_empty(),
            Refusal::conflict(format!("there is no trusted device among {words}"))
        );
        // Neighbours have similar names, and should not all restart at one time.
        devices.shuffle(&mut rand::rng());
        Ok((devices, words))
    }
}

fn named(tables: &Tables<'_>, mut devices: Vec<Name>) -> Result<(Vec<Name>, String)> {
    const NAMED: usize = 3;
    let mut seen = HashSet::new();
    devices.retain(|name| seen.insert(name.clone()));
    let trusted = HashSet::<_>::from_iter(tables.trusted_among(&devices)?);
    if let Some(name) = devices.iter().find(|name| !trusted.contains(name)) {
        require_device(tables, name)?;
        bail!(Refusal::conflict(format!("{name:?} has no verified key")).at("device"));
    }
    let mut words = Vec::from_iter(devices.iter().take(NAMED).map(Name::as_str)).join(", ");
    if devices.len() > NAMED {
        words += &format!(" and {} more", devices.len() - NAMED);
    }
    Ok((devices, words))
}
