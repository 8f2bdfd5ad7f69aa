use std::path::PathBuf;

use amphikey_model::config::patch::MAX_PATCH_LEN;
use amphikey_model::rollout::{Change, MemberState, Settings};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::rollouts::{
    self, Audience, NewRollout, Resumption, RolloutGateway, RolloutSummary,
};
use anyhow::Result;
use serde::Serialize;

use super::files::read_typed_text;
use super::output::{
    Column, Listing, joined, or_dash, print, print_aligned, print_json, print_table, say, warn,
};
use super::put_in_force;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Upgrade gateways to a release that this hub has, a stage at a time
    Start {
        /// As `amphikey release list` shows it
        version: String,
        #[command(flatten)]
        options: Options,
    },
    /// List rollouts, the newest first
    List(Listing),
    /// Show how far one is, and what became of each gateway
    Show {
        id: i64,
        /// Only the gateways in this state
        #[arg(long)]
        state: Option<MemberState>,
        #[command(flatten)]
        listing: Listing,
    },
    /// Begin no more gateways for now. Trials that have begun go on
    Pause(Which),
    /// Go on after a pause, or despite the failures that have stopped it
    Resume {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        how: Resumption,
    },
    /// End one for good. Gateways that have the change keep it
    Cancel(Which),
}

#[derive(Debug, clap::Args)]
pub struct Which {
    id: i64,
    #[command(flatten)]
    listing: Listing,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    to: Audience,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Debug, clap::Args)]
pub struct Push {
    /// TOML with only the settings to change, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let (rollout, listing) = match command {
        Command::Start { version, options } => {
            return start(node, Change::Release(version), options);
        }
        Command::List(listing) => return list(node, &listing),
        Command::Show { id, state, listing } => return show(node, id, state, &listing),
        Command::Pause(which) => (rollouts::pause(node, which.id)?, which.listing),
        Command::Resume { which, how } => (rollouts::resume(node, which.id, &how)?, which.listing),
        Command::Cancel(which) => (rollouts::cancel(node, which.id)?, which.listing),
    };
    put_in_force(node);
    say!(
        "Rollout {} is {}: {}.",
        rollout.id,
        rollout.state,
        rollout.progress()
    );
    listing.print(&rollout, "")
}

pub fn push(node: &mut Node, Push { file, options }: Push) -> Result<()> {
    let patch = read_typed_text(&file, MAX_PATCH_LEN)?;
    start(node, Change::Config(patch), options)
}

fn start(node: &mut Node, change: Change, options: Options) -> Result<()> {
    let Options {
        to,
        settings,
        listing,
    } = options;
    let rollout = rollouts::start(
        node,
        NewRollout {
            change,
            to,
            settings,
        },
    )?;
    put_in_force(node);
    let RolloutSummary {
        id, change, total, ..
    } = &rollout;
    say!(
        "Rollout {id} brings the {change} to {total} gateway(s), in stages of {}.",
        joined(&rollout.stages)
    );
    say!("Follow it with `amphikey rollout show {id}`.");
    if !node.live.is_running() {
        warn("this hub is not running, and the rollout waits for one that is");
    }
    listing.print(&rollout, &format!("{id}\n"))
}

fn list(node: &mut Node, listing: &Listing) -> Result<()> {
    let all = Paging::all(|paging| rollouts::list(node, paging)).collect::<Result<Vec<_>>>()?;
    let columns: &[Column<RolloutSummary>] = &[
        ("ID", |it| it.id.to_string()),
        ("STARTED", |it| it.started_at.to_string()),
        ("CHANGE", |it| it.change.to_string()),
        ("TO", |it| it.to.clone()),
        ("STATE", |it| it.state.to_string()),
        ("STAGE", |it| format!("{}/{}", it.stage, it.stages.len())),
        ("GATEWAYS", RolloutSummary::progress),
    ];
    listing.print_list(&all, columns, "There is no rollout yet.")
}

fn show(node: &mut Node, id: i64, state: Option<MemberState>, listing: &Listing) -> Result<()> {
    #[derive(Serialize)]
    struct Detail {
        #[serde(flatten)]
        rollout: RolloutSummary,
        gateways: Vec<RolloutGateway>,
    }

    let rollout = rollouts::show(node, id)?;
    let gateways = Paging::all(|paging| rollouts::gateways(node, id, state, paging));
    let gateways = gateways.collect::<Result<Vec<_>>>()?;
    if listing.json {
        return print_json(&Detail { rollout, gateways });
    }
    let why = match (&rollout.cause, rollout.waits_for, rollout.soak_until) {
        (Some(cause), ..) => format!(": {cause}"),
        (_, Some(wait), Some(until)) => format!(", and waits for {wait}, at {until}"),
        (_, Some(wait), None) => format!(", and waits for {wait}"),
        _ => String::new(),
    };
    let facts = [
        ("Change", format!("{}, to {}", rollout.change, rollout.to)),
        (
            "Started",
            format!("{}, by {}", rollout.started_at, rollout.started_by),
        ),
        (
            "State",
            format!("{} since {}{why}", rollout.state, rollout.since),
        ),
        ("Stage", rollout.stage_in_words()),
        ("Gateways", rollout.progress()),
        ("Pace", rollout.pace()),
    ];
    print_aligned(&facts.map(|(name, value)| [name.into(), value]))?;
    if let Change::Config(patch) = &rollout.change {
        print(&format!("\n{}\n", patch.trim_end()))?;
    }
    let columns: &[Column<RolloutGateway>] = &[
        ("DEVICE", |it| it.device.to_string()),
        ("STATE", |it| it.state.to_string()),
        ("SINCE", |it| it.since.to_string()),
        ("DOWNLOADED", |it| {
            or_dash(&Some(it.downloaded_bytes).filter(|it| *it > 0))
        }),
        ("WHY", |it| or_dash(&it.cause)),
    ];
    print("\n")?;
    print_table(&gateways, columns)
}
