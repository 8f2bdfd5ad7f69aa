use std::io::{self, IsTerminal};
use std::path::Path;

use amphikey_model::brake::Job;
use amphikey_model::name::Name;
use amphikey_model::policy::meters_in_minutes;
use amphikey_model::refusal::Refusal;
use amphikey_service::brakes::{self, BrakeStatus, Lift};
use amphikey_service::node::Node;
use amphikey_store::files::read_text;
use anyhow::{Context, Result};

use super::output::{Listing, say, warn};
use super::put_in_force;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show each brake's count, and whether it is on
    List(Listing),
    /// Approve lifting a brake. It is lifted once two different operators have
    Lift(Approver),
    /// Approve a planned mass job. It may pass once two different operators have
    Allow {
        #[command(flatten)]
        approver: Approver,
        /// How many different meters the job may command
        #[arg(long, required_unless_present = "any_number")]
        meters: Option<u32>,
        /// Let it command any number, as a broadcast to a subtree needs
        #[arg(long, conflicts_with = "meters")]
        any_number: bool,
        /// How long it lasts, from the second approval
        #[arg(long)]
        minutes: u32,
    },
    /// End a planned job early, so that the brake's own limit holds again
    EndJob {
        /// The brake
        brake: Name,
    },
}

#[derive(Debug, clap::Args)]
pub struct Approver {
    /// The brake
    brake: Name,
    /// Your user name. Your password and any code are asked for, or read from standard input, a
    /// line each
    #[arg(long)]
    user: String,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let message = match command {
        Command::List(listing) => return list(node, &listing),
        Command::Lift(approver) => approve(node, &approver, None)?,
        Command::Allow {
            approver,
            meters,
            minutes,
            ..
        } => approve(node, &approver, Some(Job { meters, minutes }))?,
        Command::EndJob { brake } => {
            brakes::end_job(node, &brake)?;
            "The job is over, and the brake's count starts afresh.".into()
        }
    };
    put_in_force(node);
    say!("{message}");
    Ok(())
}

fn approve(
    node: &mut Node,
    Approver { brake, user }: &Approver,
    job: Option<Job>,
) -> Result<String> {
    let seen = brakes::list(node)?.into_iter().find(|it| it.name == *brake);
    let mut lift = Lift {
        user: user.clone(),
        password: String::new(),
        code: String::new(),
        job,
        trips: seen.as_ref().map(|it| it.trips),
    };
    if !io::stdin().is_terminal() {
        let text = read_text(Path::new("-"))?;
        let mut lines = text.lines().map(String::from);
        let empty = "standard input is empty; pipe the password in, or use a terminal";
        lift.password = lines.next().context(empty)?;
        lift.code = lines.next().unwrap_or_default();
        return Ok(brakes::lift(node, brake, &lift)?.outcome_of_lift());
    }
    say!("{}", seen.as_ref().map(describe).unwrap_or_default());
    lift.password = rpassword::prompt_password(format!("Password of {user}: "))?;
    let lifted = match brakes::lift(node, brake, &lift) {
        Err(error) if Refusal::within(&error).is_some_and(|it| it.field == Some("code")) => {
            lift.code = rpassword::prompt_password("Code from your authenticator app: ")?;
            brakes::lift(node, brake, &lift)
        }
        other => other,
    };
    Ok(lifted?.outcome_of_lift())
}

fn list(node: &mut Node, listing: &Listing) -> Result<()> {
    let all = brakes::list(node)?;
    if all.is_empty() && !listing.json {
        say!("There is no brake. Add a rule with action = \"brake\" to the policy.");
    }
    brakes::warning(node)?.into_iter().for_each(warn);
    listing.print(&all, &all.iter().map(describe).collect::<String>())
}

fn describe(brake: &BrakeStatus) -> String {
    let state = match (&brake.trip, brake.observed) {
        (Some(trip), _) => format!("ON since {}: {}", trip.since, trip.cause),
        (None, true) => "only observed".into(),
        (None, false) => "off".into(),
    };
    let mut text = format!(
        "{:?} (rule {}) is {state}\n  counts    {}\n  limit     {}\n  count     {} now, {} at the most\n",
        brake.name,
        brake.rule,
        brake.counts,
        meters_in_minutes(brake.max_meters, brake.minutes),
        brake.counted,
        brake.peak
    );
    if let Some(trip) = &brake.observed_trip {
        text += &format!(
            "  observed  it would have come on at {}: {}\n",
            trip.since, trip.cause
        );
    }
    if let Some(running) = &brake.job {
        text += &format!("  job       {}, until {}\n", running.job, running.until);
    }
    if let Some(first) = &brake.approval {
        let what = first
            .job
            .map_or("a lift".into(), |job| format!("a job of {job}"));
        text += &format!(
            "  approved  {what}, by {:?}, until {}\n",
            first.user, first.until
        );
    }
    text
}
