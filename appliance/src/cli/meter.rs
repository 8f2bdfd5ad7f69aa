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
use amphikey_service::paging::{Page, Paging};
use amphikey_store::files::Output;
use anyhow::{Context, Result};
use c1222::ApTitle;
use jiff::Timestamp;
use serde::Serialize;

use super::output::{Listing, print, print_json, print_table, say};
use super::{meter_import, put_in_force};

/// A table's columns are as wide as its widest cell, so it cannot be streamed.
const MAX_TABLE_ROWS: usize = 1000;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Route a meter through a device
    Add {
        /// Absolute, or with a leading dot relative to the hub's base OID
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
        /// The field gateway that reaches the meter
        #[arg(long, value_name = "NAME")]
        device: Name,
        /// Where that gateway finds it: tcp://ADDR or udp://ADDR
        #[arg(long, value_name = "URL")]
        address: Endpoint,
        /// Its serial number, for your records
        #[arg(long, value_name = "TEXT")]
        serial: Option<Name>,
        /// Confirm that a meter which was removed from another device loses the denials it had there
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
        /// Refuse if it is no longer behind this device, since someone else has moved it
        #[arg(long, value_name = "NAME")]
        from: Option<Name>,
        /// Confirm a move that lets through what is denied today
        #[arg(long)]
        allow_denied: bool,
    },
    /// Stop routing a meter
    Remove {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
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
            device,
            address,
            serial,
            allow_denied,
        } => {
            let meter = meters::add(
                node,
                &device,
                Meter {
                    ap_title,
                    address,
                    serial,
                },
                allow_denied,
            )?;
            format!("Meter {} is routed through {device:?}.", meter.ap_title)
        }
        Command::Update {
            ap_title,
            device,
            address,
            serial,
            no_serial,
            from,
            allow_denied,
        } => {
            let serial = (no_serial || serial.is_some()).then_some(serial);
            let meter = meters::update(
                node,
                &ap_title,
                MeterUpdate {
                    device,
                    address,
                    serial,
                    base: MeterBase {
                        device: from,
                        ..MeterBase::default()
                    },
                    allow_denied,
                },
            )?;
            format!("Meter {} is {}.", meter.ap_title, meter.whereabouts())
        }
        Command::Remove { ap_title } => {
            meters::remove(node, &ap_title)?;
            format!("Meter {ap_title} is removed.")
        }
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
    let Some(path) = output else {
        return write_to(&mut io::stdout().lock());
    };
    let mut write_file = || -> Result<()> {
        let mut file = Output::create(&path)?;
        write_to(&mut file)?;
        Ok(file.finish()?)
    };
    write_file().with_context(|| format!("cannot write {}", path.display()))
}

fn list(node: &mut Node, filter: &MeterFilter, listing: &Listing) -> Result<()> {
    let if_none = match (&filter.search, &filter.device) {
        (None, None) => {
            "There is no meter yet. Add some on the hub with `amphikey meter add` or `amphikey meter import`."
        }
        _ => "No meter matches.",
    };
    let row = |meter: MeterEntry| {
        [
            meter.ap_title,
            meter.device.to_string(),
            meter.address,
            or_dash(meter.serial),
        ]
    };
    let heading = ["APTITLE", "DEVICE", "ADDRESS", "SERIAL"];
    print_list(
        listing,
        |paging| meters::list(node, filter, paging),
        heading,
        row,
        if_none,
    )
}

fn show(detail: &MeterDetail, listing: &Listing) -> Result<()> {
    if listing.json {
        return Ok(print_json(detail)?);
    }
    let MeterEntry {
        ap_title,
        device,
        address,
        serial,
    } = &detail.meter;
    let (serial, heard) = (or_dash(serial.as_ref()), or_dash(detail.last_heard));
    Ok(print(&format!(
        "ApTitle     {ap_title}\nDevice      {device}\nAddress     {address}\nSerial      {serial}\nLast heard  {heard}\n"
    ))?)
}

fn list_silent(node: &mut Node, hours: u32, listing: &Listing) -> Result<()> {
    let row = |MeterDetail { meter, last_heard }| {
        let heard = last_heard
            .as_ref()
            .map_or("never".into(), Timestamp::to_string);
        [
            meter.ap_title,
            meter.device.to_string(),
            or_dash(meter.serial),
            heard,
        ]
    };
    let heading = ["APTITLE", "DEVICE", "SERIAL", "LAST HEARD"];
    let if_none = format!("No meter has been silent for {hours} h.");
    print_list(
        listing,
        |paging| meters::list_silent(node, hours, paging),
        heading,
        row,
        &if_none,
    )
}

fn list_unregistered(node: &mut Node, listing: &Listing) -> Result<()> {
    let row = |meter: UnregisteredMeter| {
        let what = match (meter.device, meter.registered_to) {
            (Some(device), Some(owner)) => {
                format!("spoke to {device:?}, but is registered behind {owner:?}")
            }
            (Some(device), None) => format!("spoke to {device:?}"),
            (None, _) => format!("was asked for on listener {:?}", or_dash(meter.listener)),
        };
        [
            meter.ap_title,
            meter.last_seen.to_string(),
            or_dash(meter.from),
            what,
        ]
    };
    let heading = ["APTITLE", "LAST SEEN", "FROM", "WHAT HAPPENED"];
    let if_none = "No unregistered meter has been seen.";
    print_list(
        listing,
        |paging| meters::list_unregistered(node, paging),
        heading,
        row,
        if_none,
    )
}

fn print_list<T: Serialize, const N: usize>(
    listing: &Listing,
    fetch: impl FnMut(&Paging) -> Result<Page<T>>,
    heading: [&str; N],
    row: impl Fn(T) -> [String; N],
    if_none: &str,
) -> Result<()> {
    let mut items = Paging::all(fetch);
    if listing.json {
        return stream_json(items);
    }
    let rows: Vec<_> = items
        .by_ref()
        .take(MAX_TABLE_ROWS)
        .map(|item| item.map(&row))
        .collect::<Result<_>>()?;
    if rows.is_empty() {
        say!("{if_none}");
        return Ok(());
    }
    print_table(heading, rows)?;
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

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

impl From<Filter> for MeterFilter {
    fn from(Filter { search, device }: Filter) -> Self {
        Self { search, device }
    }
}
