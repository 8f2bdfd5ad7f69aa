use std::path::{Path, PathBuf};

use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::policy::{self, Applied, PolicyDiff, PolicyEdit, PolicyRevision, RuleReview};
use amphikey_store::files::read_text;
use anyhow::{Context, Result, ensure};

use super::output::{Column, Listing, print, print_json, say, warn};
use super::{policy_report, policy_trial, put_in_force};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Print the policy as TOML
    #[command(visible_alias = "show")]
    Export {
        /// [default: the one in force]
        revision: Option<i64>,
    },
    /// Replace the whole policy. A file with a mistake, or a test that fails, changes nothing
    Import {
        /// An edited export; - is standard input
        file: PathBuf,
        #[command(flatten)]
        edit: PolicyEdit,
        /// Only check the file, as `amphikey policy check` does
        #[arg(long)]
        dry_run: bool,
    },
    /// Run a draft's tests, and show what importing it would change
    Check {
        /// - is standard input
        file: PathBuf,
        #[command(flatten)]
        listing: Listing,
    },
    /// Name the rule that a message would meet
    Explain(policy_trial::Explain),
    /// Show what a draft would do to recorded traffic, beside what the policy in force does
    Rehearse(policy_trial::Rehearse),
    /// Only report what the policy would refuse, or what some rules would do
    Observe {
        /// [default: the policy as a whole]
        #[arg(value_name = "RULE")]
        rules: Vec<usize>,
        #[command(flatten)]
        edit: PolicyEdit,
    },
    /// Show what the observed rules would have done, and what the links would cost
    Report(policy_report::Args),
    /// Enforce what is only observed
    Enforce {
        /// [default: all of it]
        #[arg(value_name = "RULE")]
        rules: Vec<usize>,
        #[command(flatten)]
        edit: PolicyEdit,
    },
    /// List the revisions: when, who and why
    History(Listing),
    /// Show what a revision changed
    Diff {
        /// [default: the one in force]
        revision: Option<i64>,
        /// Compare with this revision [default: the one before]
        #[arg(long, value_name = "REVISION")]
        from: Option<i64>,
        /// Compare the text line by line, comments included
        #[arg(long, conflicts_with = "json")]
        text: bool,
        #[command(flatten)]
        listing: Listing,
    },
    /// Put an earlier revision in force again, as a new one
    Rollback {
        revision: i64,
        #[command(flatten)]
        edit: PolicyEdit,
    },
    /// List the deny rules that an upgrade has migrated, or decide on them
    #[command(group = clap::ArgGroup::new("decision"))]
    Review {
        /// [default: all that await review]
        #[arg(value_name = "RULE", requires = "decision")]
        rules: Vec<usize>,
        /// Keep them as they are: they let through messages that they cannot inspect
        #[arg(long, group = "decision")]
        keep: bool,
        /// Make them deny such messages too, including encrypted reads
        #[arg(long, group = "decision")]
        tighten: bool,
        #[command(flatten)]
        edit: PolicyEdit,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Export { revision: None } => print(&policy::export(node)?),
        Command::Export { revision } => print(&policy::show(node, revision)?.toml),
        Command::Import {
            file,
            dry_run: true,
            ..
        } => check(node, &file, &Listing { json: false }),
        Command::Import { file, edit, .. } => {
            let applied = policy::apply(node, &read_text(&file)?, &edit)
                .with_context(|| format!("{} was not imported", file.display()))?;
            report(node, &applied);
            Ok(())
        }
        Command::Check { file, listing } => check(node, &file, &listing),
        Command::Explain(args) => policy_trial::explain(node, args),
        Command::Rehearse(args) => policy_trial::rehearse(node, &args),
        Command::Observe { rules, edit } => {
            policy::observe(node, &rules, &edit).map(|applied| report(node, &applied))
        }
        Command::Report(args) => policy_report::run(node, &args),
        Command::Enforce { rules, edit } => {
            policy::enforce(node, &rules, &edit).map(|applied| report(node, &applied))
        }
        Command::History(listing) => history(node, &listing),
        Command::Diff {
            revision,
            from,
            text,
            listing,
        } => {
            let diff = policy::diff(node, from, revision)?;
            match (listing.json, text) {
                (true, _) => print_json(&diff),
                (_, true) => print(&diff.text),
                _ => print_changes(&diff),
            }
        }
        Command::Rollback { revision, edit } => {
            let applied = policy::roll_back(node, revision, &edit)?;
            report(node, &applied);
            Ok(())
        }
        Command::Review {
            rules,
            keep,
            tighten,
            edit,
        } => {
            let review = match (keep, tighten) {
                (true, _) => RuleReview::Keep,
                (_, true) => RuleReview::Tighten,
                _ => return list_unreviewed(node),
            };
            let applied = policy::review(node, review, &rules, &edit)?;
            report(node, &applied);
            Ok(())
        }
    }
}

fn list_unreviewed(node: &mut Node) -> Result<()> {
    let policy = policy::draft(node)?;
    let rules = policy.rules().iter().zip(1..);
    let due = rules.filter(|(rule, _)| rule.awaits_review());
    let lines = String::from_iter(due.map(|(rule, number)| format!("rule {number}: {rule}\n")));
    print(&lines)?;
    if lines.is_empty() {
        say!("No rule awaits review.");
    } else {
        say!(
            "Decide with --tighten or --keep. A tightened rule also stops encrypted reads, unless \
             an earlier rule allows them."
        );
    }
    Ok(())
}

pub fn say_openings(openings: &[String]) {
    for opening in openings {
        say!("lets through: {opening}");
    }
}

/// Waits for a change of the policy to be in force, and says what it was.
pub fn report(node: &Node, applied: &Applied) {
    put_in_force(node);
    applied.changes.iter().for_each(|change| say!("{change}"));
    say_openings(&applied.openings);
    applied.warnings.iter().for_each(warn);
    let already = if applied.is_new { "" } else { " already" };
    say!(
        "The policy is in force{already}, as revision {}.",
        applied.revision
    );
}

fn check(node: &mut Node, file: &Path, listing: &Listing) -> Result<()> {
    let preview = policy::preview(node, &read_text(file)?)?;
    if listing.json {
        print_json(&preview)?;
    } else {
        print_changes(&preview.diff)?;
        say_openings(&preview.openings);
        preview.warnings.iter().for_each(warn);
    }
    for problem in &preview.problems {
        say!("error: {problem}");
    }
    let (file, base, tests) = (file.display(), preview.base, preview.tests.len());
    ensure!(preview.problems.is_empty(), "{file} would not be imported");
    let allows_more = !preview.openings.is_empty();
    let confirmation = if allows_more { " --allow-denied" } else { "" };
    say!(
        "{tests} test(s) pass. To put it in force, unless someone else makes a change first:\n  \
         amphikey policy import {file} --base {base}{confirmation}"
    );
    Ok(())
}

fn print_changes(diff: &PolicyDiff) -> Result<()> {
    if diff.changes.is_empty() && !diff.text.is_empty() {
        say!("Only comments or layout differ.");
    }
    diff.changes
        .iter()
        .try_for_each(|change| print(&format!("{change}\n")))
}

fn history(node: &mut Node, listing: &Listing) -> Result<()> {
    let revisions: Vec<_> =
        Paging::all(|paging| policy::history(node, paging)).collect::<Result<_>>()?;
    let columns: &[Column<PolicyRevision>] = &[
        ("REVISION", |it| it.revision.to_string()),
        ("APPLIED", |it| it.applied_at.to_string()),
        ("BY", |it| it.author.clone()),
        ("NOTE", |it| it.note.clone().unwrap_or_default()),
    ];
    listing.print_list(&revisions, columns, "There is no revision.")
}
