use std::fmt::Write;

use amphikey_model::name::Name;
use amphikey_service::access::logins;
use amphikey_service::backup::recovery::{self, Review};
use amphikey_service::devices;
use amphikey_service::node::Node;
use anyhow::{Context, Result, ensure};

use super::output::{Listing, print, say};
use super::put_in_force;

/// The most devices that are named in the text.
const NAMED: usize = 50;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show what may be out of date, and the gateways that have rotated their keys since
    Review(Listing),
    /// Confirm the review, so that devices, API tokens and users are accepted again
    Confirm {
        /// The code on the last line of `amphikey recovery review`
        code: String,
    },
    /// Trust the keys that gateways have rotated to since the restored state
    Accept {
        #[arg(value_name = "NAME", required_unless_present = "all")]
        names: Vec<Name>,
        /// Every gateway that the review lists as rotated
        #[arg(long, conflicts_with = "names")]
        all: bool,
    },
    /// Print a one-time link that logs a user in, to do all this in a browser
    Link {
        /// An admin who is to remain one
        user: Name,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Review(listing) => {
            let review = recovery::review(node)?;
            listing.print(&review, &describe(&review)?)?;
        }
        Command::Confirm { code } => {
            recovery::confirm(node, &code)?;
            put_in_force(node);
            say!("Confirmed. Devices, API tokens and users are let in again.");
        }
        Command::Accept { names, all } => {
            let mut rotated = recovery::review(node)?.rotated;
            for name in &names {
                ensure!(
                    rotated.iter().any(|key| key.device == *name),
                    "{name:?} has reported no rotation; see `amphikey recovery review`"
                );
            }
            rotated.retain(|key| all || names.contains(&key.device));
            ensure!(!rotated.is_empty(), "no gateway has reported a rotation");
            for key in rotated {
                devices::trust(node, &key.device, key.fingerprint)?;
                say!("{:?} now has the key {}.", key.device, key.fingerprint);
            }
        }
        Command::Link { user } => {
            ensure!(
                node.hold()?.is_some(),
                "nothing waits to be confirmed, so log in as usual"
            );
            let report = node.live.report()?;
            let url = report.and_then(|report| report.web);
            let url = url.context("the pages are not being served; see `amphikey status`")?;
            let secret = logins::issue_login_link(node, &user)?;
            print(&format!("{url}/login/{}\n", secret.expose()))?;
            say!("It works once, within an hour.");
        }
    }
    Ok(())
}

pub fn describe(review: &Review) -> Result<String> {
    let mut text = String::new();
    for recovery in &review.recoveries {
        writeln!(text, "At {}: {}.", recovery.began_at, recovery.detail)?;
    }
    match review.recoveries.iter().map(|it| it.as_of).min() {
        Some(as_of) => {
            writeln!(
                text,
                "\nAll this is as of {as_of}. Make any later change again, before you confirm."
            )?;
            describe_trust(review, &mut text)?;
        }
        None => writeln!(text, "Nothing waits to be confirmed.")?,
    }
    if !review.rotated.is_empty() {
        writeln!(
            text,
            "\nThese gateways have rotated their keys since (`amphikey recovery accept NAME`):"
        )?;
        for key in &review.rotated {
            let (device, origin) = (&key.device, &key.origin);
            writeln!(text, "  {device:?} at {origin}: {}", key.fingerprint)?;
        }
    }
    if let Some(code) = &review.code {
        writeln!(text, "\nThen run: amphikey recovery confirm {code}")?;
    }
    Ok(text)
}

fn describe_trust(review: &Review, text: &mut String) -> Result<()> {
    let mut section = |heading: &str, lines: Vec<String>| match lines.is_empty() {
        true => Ok(()),
        false => writeln!(text, "\n{heading}:\n  {}", lines.join("\n  ")),
    };
    let first_of = |names: &[Name]| {
        let mut lines = Vec::from_iter(names.iter().take(NAMED).map(Name::to_string));
        if let more @ 1.. = names.len() - lines.len() {
            lines.push(format!("and {more} more; --json lists all"));
        }
        lines
    };
    section(
        "Devices that get links (`amphikey device revoke`)",
        first_of(&review.devices),
    )?;
    section(
        "Tunnels that open (`amphikey tunnel remove`)",
        first_of(&review.tunnels),
    )?;
    let tokens = review.api_tokens.iter();
    section(
        "API tokens that work (`amphikey api-token revoke`)",
        Vec::from_iter(tokens.map(|it| format!("{} ({})", it.name, it.role))),
    )?;
    let users = review.users.iter();
    section(
        "Users, with the passwords of that time (`amphikey user remove`, `reset`, `role`)",
        Vec::from_iter(users.map(|it| format!("{} ({})", it.name, it.role))),
    )?;
    let policy = review.policy.iter().map(|policy| {
        let (revision, author) = (policy.revision, policy.author.escape_debug());
        format!("revision {revision}, by {author} at {}", policy.applied_at)
    });
    section(
        "The policy, and the meters that it bears on (`amphikey policy export`, `meter list`)",
        policy.collect(),
    )?;
    Ok(section(
        "The key that backups are sealed to (`amphikey backup set-key`)",
        Vec::from_iter(review.recovery_key.clone()),
    )?)
}
