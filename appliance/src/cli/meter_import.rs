use std::path::PathBuf;

use amphikey_model::name::Name;
use amphikey_service::inventory::ListOptions;
use amphikey_service::inventory::sheet::Contents;
use amphikey_service::meters::{self, ImportStep, MeterImport};
use amphikey_service::node::Node;
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::{print_json, say};

const BAR_STEPS: u64 = 100;

#[derive(Debug, clap::Args)]
#[group(id = "import")]
pub struct Args {
    /// With the columns ap_title, device, address and, if you like, serial; - is standard input
    file: PathBuf,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The sheet to read, where a workbook has several that list meters
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Confirm moves that let through what is denied today
    #[arg(long)]
    allow_denied: bool,
    /// The device that the meters are behind, for a file that names none
    #[arg(long, value_name = "NAME")]
    device: Option<Name>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(node: &mut Node, args: &Args) -> Result<()> {
    let options = ListOptions {
        sheet: args.sheet.clone(),
        device: args.device.clone(),
    };
    let contents = Contents::load(&args.file)?;
    let preview = meters::preview_import(node, &contents, &options, &mut progress_bar()?)?;
    drop(contents);
    let report = preview.report();
    say_findings(report);
    let outcome = match args.dry_run {
        true => Ok(()),
        false => meters::import(node, &preview, args.allow_denied, &mut progress_bar()?),
    };
    if args.json && (outcome.is_ok() || report.problem_count > 0) {
        print_json(report)?;
    }
    outcome?;
    ensure!(
        report.problem_count == 0,
        "nothing would be imported; lines to correct: {}",
        report.problem_count
    );

    let (added, changed, unchanged) = (report.added, report.changed, report.unchanged);
    if args.dry_run {
        say_sample(report);
        super::policy::say_openings(&report.openings);
        say!(
            "Dry run: {added} to add, {changed} to change, {unchanged} unchanged. Nothing was imported."
        );
    } else {
        if node.live.follow_registry().is_err() {
            say!("The meters are stored, and the running hub has yet to take all of them in.");
        }
        say!("Meters imported: {added} added, {changed} changed, {unchanged} unchanged.");
    }
    Ok(())
}

/// It is drawn only on a terminal, and goes when it is dropped.
fn progress_bar() -> Result<impl FnMut(ImportStep, f32)> {
    let bar = ProgressBar::new(BAR_STEPS)
        .with_style(ProgressStyle::with_template(
            "{msg:9} {bar:40} {percent:>3}%",
        )?)
        .with_finish(ProgressFinish::AndClear);
    let mut shown = None;
    Ok(move |step, done: f32| {
        let position = (done * BAR_STEPS as f32) as u64;
        if shown.replace((step, position)) != Some((step, position)) {
            bar.set_position(position);
            bar.set_message(match step {
                ImportStep::Reading => "Reading",
                ImportStep::Comparing => "Comparing",
                ImportStep::Writing => "Writing",
            });
        }
    })
}

fn say_findings(report: &MeterImport) {
    for heading in &report.dropped_columns {
        say!(
            "Dropped the column {heading:?}: gateways need no key or password of a meter, and none is stored."
        );
    }
    if !report.ignored_columns.is_empty() {
        say!("Ignored the columns {:?}.", report.ignored_columns);
    }
    for note in &report.notes {
        say!("{note}");
    }
    if report.merged > 0 {
        say!("Identical rows merged: {}.", report.merged);
    }
    for problem in &report.problems {
        say!("{problem}");
    }
    say_rest(report.problem_count - report.problems.len());
}

fn say_sample(report: &MeterImport) {
    for change in &report.sample {
        let (ap_title, after) = (&change.after.ap_title, change.after.describe());
        match &change.before {
            Some(before) => say!("change {ap_title} {after}; was {}", before.describe()),
            None => say!("add    {ap_title} {after}"),
        }
    }
    say_rest(report.added + report.changed - report.sample.len());
}

fn say_rest(count: usize) {
    if count > 0 {
        say!("... and {count} more");
    }
}
