use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use amphikey_model::assignment::Meter;
use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_service::meters::{
    self, DEFAULT_SILENT_HOURS, MeterBase, MeterDetail, MeterEntry, MeterFilter, MeterUpdate,
    UnregisteredMeter,
};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;
use c1222::ApTitle;
use serde::Serialize;

use super::files::write_file;
use super::output::{Column, Listing, or_dash, or_never, say};
use super::{meter_import, put_in_force};

/// A table's columns are as wide as its widest cell, so it cannot be streamed.
const MAX_TABLE_ROWS: usize = 1000;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Route a meter, or a whole subtree of meters, through a device
    Add {
        /// Absolute, or with a leading dot relative to the hub's base OID
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        /// Route all the meters below this ApTitle, and adopt those that register
        #[arg(long)]
        subtree: bool,
        /// The field gateway that reaches the meter
        #[arg(long, value_name = "NAME")]
        device: Name,
        /// Where that gateway finds it: tcp://ADDR or udp://ADDR
        #[arg(long, value_name = "URL")]
        address: Endpoint,
        /// Its serial number, for your records
        #[arg(long, value_name = "TEXT")]
        serial: Option<Name>,
        /// Confirm that deny rules for the meter's former device will no longer apply to it
        #[arg(long)]
        allow_denied: bool,
    },
    /// Add and change meters from a CSV file or an xlsx workbook: all of them, or none
    Import(meter_import::Args),
    /// Write the meters as CSV, in the form that `import` takes
    Export {
        #[command(flatten)]
        filter: Filter,
        /// Write to this file, not to standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List or search the meters
    List {
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        listing: Listing,
    },
    /// Show a meter, and when it was last heard
    Show {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        #[command(flatten)]
        listing: Listing,
    },
    /// Change a meter's address or serial, or move it to another device
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
    Update {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        /// The field gateway that reaches it now
        #[arg(long, value_name = "NAME", group = "change")]
        device: Option<Name>,
        /// Where that gateway finds it
        #[arg(long, value_name = "URL", group = "change")]
        address: Option<Endpoint>,
        /// Its serial number
        #[arg(long, value_name = "TEXT", group = "change")]
        serial: Option<Name>,
        /// Remove its serial number
        #[arg(long, group = "change", conflicts_with = "serial")]
        no_serial: bool,
        /// Make it a subtree
        #[arg(long, group = "change")]
        subtree: bool,
        /// Make it a single meter, and remove the meters that were adopted below it
        #[arg(long, group = "change", conflicts_with = "subtree")]
        no_subtree: bool,
        /// Refuse if it is no longer behind this device, since someone else has moved it
        #[arg(long, value_name = "NAME")]
        from: Option<Name>,
        /// Confirm a move that lets through what is denied today
        #[arg(long)]
        allow_denied: bool,
    },
    /// Remove a meter, or a subtree with the meters that were adopted in it
    Remove {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        /// Confirm that it falls to another device's subtree, and out from under a deny rule
        #[arg(long)]
        allow_denied: bool,
    },
    /// List the registered meters that have not been heard lately
    Silent {
        /// For how long a meter must have been silent
        #[arg(long, default_value_t = DEFAULT_SILENT_HOURS)]
        hours: u32,
        #[command(flatten)]
        listing: Listing,
    },
    /// List the meters that were seen or asked for, but are not registered
    Unregistered(Listing),
}

#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Only meters whose ApTitle or serial starts with this
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only the meters behind this device
    #[arg(long, value_name = "NAME")]
    device: Option<Name>,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let outcome = match command {
        Command::Import(args) => return meter_import::run(node, &args),
        Command::Export { filter, output } => return export(node, &filter.into(), output),
        Command::List { filter, listing } => return list(node, &filter.into(), &listing),
        Command::Show { ap_title, listing } => {
            return show(&meters::show(node, &ap_title)?, &listing);
        }
        Command::Silent { hours, listing } => return list_silent(node, hours, &listing),
        Command::Unregistered(listing) => return list_unregistered(node, &listing),
        Command::Add {
            ap_title,
            subtree,
            device,
            address,
            serial,
            allow_denied,
        } => {
            let meter = Meter {
                ap_title,
                address,
                serial,
                subtree,
            };
            let meter = meters::add(node, &device, meter, allow_denied)?;
            let kind = if subtree { "Subtree" } else { "Meter" };
            format!("{kind} {} is routed through {device:?}.", meter.ap_title)
        }
        Command::Update {
            ap_title,
            device,
            address,
            serial,
            no_serial,
            subtree,
            no_subtree,
            from,
            allow_denied,
        } => {
            let serial = (no_serial || serial.is_some()).then_some(serial);
            let update = MeterUpdate {
                device,
                address,
                serial,
                subtree: (subtree || no_subtree).then_some(subtree),
                base: MeterBase {
                    device: from,
                    ..MeterBase::default()
                },
                allow_denied,
            };
            let meter = meters::update(node, &ap_title, update)?;
            format!("Meter {} is {}.", meter.ap_title, meter.describe())
        }
        Command::Remove {
            ap_title,
            allow_denied,
        } => match meters::remove(node, &ap_title, allow_denied)? {
            Some(heir) => format!(
                "Meter {ap_title} is removed. It is still routed through {:?}, as part of {}.",
                heir.device, heir.ap_title
            ),
            None => format!("Meter {ap_title} is removed."),
        },
    };
    put_in_force(node);
    say!("{outcome}");
    Ok(())
}

fn export(node: &mut Node, filter: &MeterFilter, output: Option<PathBuf>) -> Result<()> {
    let mut write_to = |out: &mut dyn Write| -> Result<()> {
        let mut after = None;
        loop {
            let (piece, next) = meters::export(node, filter, after)?;
            out.write_all(&piece)?;
            after = next;
            if after.is_none() {
                return Ok(());
            }
        }
    };
    match output {
        Some(path) => write_file(&path, write_to),
        None => write_to(&mut io::stdout().lock()),
    }
}

fn list(node: &mut Node, filter: &MeterFilter, listing: &Listing) -> Result<()> {
    let if_none = match (&filter.search, &filter.device) {
        (None, None) => {
            "There is no meter yet. Add some on the hub with `amphikey meter add` or `amphikey meter import`."
        }
        _ => "No meter matches.",
    };
    let columns: &[Column<MeterEntry>] = &[
        ("APTITLE", |meter| meter.ap_title.clone()),
        ("DEVICE", |meter| meter.device.to_string()),
        ("ADDRESS", |meter| meter.address.clone()),
        ("SERIAL", |meter| or_dash(&meter.serial)),
        ("KIND", |meter| meter.kind().into()),
    ];
    let meters = Paging::all(|paging| meters::list(node, filter, paging));
    print_long_list(listing, meters, columns, if_none)
}

fn show(detail: &MeterDetail, listing: &Listing) -> Result<()> {
    let meter = &detail.meter;
    let lines = [
        format!("ApTitle     {}\n", meter.ap_title),
        format!("Kind        {}\n", meter.kind()),
        format!("Device      {}\n", meter.device),
        match &detail.registered_at {
            Some(other) => format!(
                "Address     {}, but it has registered at {other}\n",
                meter.address
            ),
            None => format!("Address     {}\n", meter.address),
        },
        format!("Serial      {}\n", or_dash(&meter.serial)),
        format!("Last heard  {}\n", or_dash(&detail.last_heard)),
    ];
    listing.print(detail, &lines.concat())
}

fn list_silent(node: &mut Node, hours: u32, listing: &Listing) -> Result<()> {
    let columns: &[Column<MeterDetail>] = &[
        ("APTITLE", |it| it.meter.ap_title.clone()),
        ("DEVICE", |it| it.meter.device.to_string()),
        ("SERIAL", |it| or_dash(&it.meter.serial)),
        ("LAST HEARD", |it| or_never(it.last_heard)),
    ];
    let meters = Paging::all(|paging| meters::list_silent(node, hours, paging));
    let if_none = format!("No meter has been silent for {hours} h.");
    print_long_list(listing, meters, columns, &if_none)
}

fn list_unregistered(node: &mut Node, listing: &Listing) -> Result<()> {
    let what_happened = |it: &UnregisteredMeter| match (&it.device, &it.registered_to) {
        (Some(device), Some(owner)) => {
            format!("spoke to {device:?}, but is registered behind {owner:?}")
        }
        (Some(device), None) if it.registered_at.is_some() => {
            format!("registered anew at {device:?}, but is in no subtree and keeps its old address")
        }
        (Some(device), None) => format!("spoke to {device:?}"),
        (None, _) => format!("was asked for on listener {:?}", or_dash(&it.listener)),
    };
    let columns: &[Column<UnregisteredMeter>] = &[
        ("APTITLE", |meter| meter.ap_title.clone()),
        ("LAST SEEN", |meter| meter.last_seen.to_string()),
        ("FROM", |meter| or_dash(&meter.from)),
        ("WHAT HAPPENED", what_happened),
    ];
    let meters = Paging::all(|paging| meters::list_unregistered(node, paging));
    let if_none = "No unregistered meter has been seen.";
    print_long_list(listing, meters, columns, if_none)
}

/// Like [`Listing::print_list`], but with bounded memory: JSON is streamed, and a table is cut off.
fn print_long_list<T: Serialize>(
    listing: &Listing,
    mut items: impl Iterator<Item = Result<T>>,
    columns: &[Column<T>],
    if_none: &str,
) -> Result<()> {
    if listing.json {
        return stream_json(items);
    }
    let first: Result<Vec<_>> = items.by_ref().take(MAX_TABLE_ROWS).collect();
    listing.print_list(&first?, columns, if_none)?;
    if items.next().is_some() {
        say!("These are the first {MAX_TABLE_ROWS}. With --json, all are listed.");
    }
    Ok(())
}

/// An array, with an item on each line.
fn stream_json(items: impl Iterator<Item = Result<impl Serialize>>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut is_empty = true;
    for item in items {
        let item = serde_json::to_string(&item?)?;
        write!(out, "{}\n  {item}", if is_empty { '[' } else { ',' })?;
        is_empty = false;
    }
    writeln!(out, "{}]", if is_empty { '[' } else { '\n' })?;
    Ok(out.flush()?)
}

impl From<Filter> for MeterFilter {
    fn from(Filter { search, device }: Filter) -> Self {
        Self { search, device }
    }
}
