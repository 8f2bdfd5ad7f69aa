use std::fmt::Write;
use std::path::{Path, PathBuf};

use amphikey::{Fingerprint, PublicKey};
use amphikey_model::device::Trust;
use amphikey_model::name::Name;
use amphikey_model::status::MAX_DEVICES;
use amphikey_service::devices::usage::DeviceUsage;
use amphikey_service::devices::{
    self, DeviceDetail, DeviceEntry, DeviceFilter, KeyImport, KeyImportOptions, KeyOfDevice,
};
use amphikey_service::folder::read_file;
use amphikey_service::inventory::key_list::KeyList;
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_service::status;
use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::output::{Column, Listing, joined, or_dash, print, print_json, print_table, say, warn};
use super::{put_in_force, remote, usage};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the devices and how far each is trusted
    List {
        #[command(flatten)]
        filter: DeviceFilter,
        #[command(flatten)]
        listing: Listing,
    },
    /// Show one device, with its vitals, its groups, every key that it has had, and its data usage
    Show {
        name: Name,
        #[command(flatten)]
        listing: Listing,
    },
    #[command(flatten)]
    Remote(remote::Command),
    /// List the devices that use the most data
    Usage(usage::RankingArgs),
    /// Set how much data a device may use in a month before an alarm is raised
    Budget(usage::BudgetArgs),
    /// Register a device's public key
    Add {
        name: Name,
        /// The output of `amphikey key show` on the device
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// Trust the key at once: you know that the file came from the device unchanged
        #[arg(long)]
        trust: bool,
    },
    /// Register the public keys of a factory's list, all or none
    Import {
        /// CSV or xlsx with the columns name and key or fingerprint, PEM blocks with a name above
        /// each, or a folder of NAME.pem files; - is standard input
        #[arg(value_name = "LIST")]
        list: PathBuf,
        /// The sheet to read, if a workbook has several with such a list
        #[arg(long, value_name = "NAME")]
        sheet: Option<String>,
        #[command(flatten)]
        options: KeyImportOptions,
        #[command(flatten)]
        listing: Listing,
    },
    /// Confirm a device's new key by its fingerprint
    #[command(visible_alias = "approve")]
    Trust {
        name: Name,
        /// What `amphikey key fingerprint` prints on the device itself
        fingerprint: Fingerprint,
    },
    /// Forget a device's new key, which nobody has confirmed
    Reject { name: Name },
    /// End the devices' sessions, and refuse their keys for good
    Revoke {
        #[arg(value_name = "NAME", required = true)]
        names: Vec<Name>,
    },
    /// Revoke a dead gateway, and give its meters and its place in the policy to a verified spare
    Replace {
        old: Name,
        spare: Name,
        /// Confirm a move that lets through what is denied today
        #[arg(long)]
        allow_denied: bool,
    },
    /// Have a device replace its key or its link key, while traffic flows
    Rotate(super::rotate::Args),
    /// Remove a device that has no meters or tunnels. Its keys are kept, so that its evidence still verifies
    Remove { name: Name },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let outcome = match command {
        Command::List { filter, listing } => return list(node, &filter, &listing),
        Command::Show { name, listing } => return show(node, &name, &listing),
        Command::Remote(command) => return remote::run(node, command),
        Command::Usage(args) => return usage::rank(node, &args),
        Command::Budget(args) => return usage::set_budget(node, &args),
        Command::Rotate(args) => return super::rotate::run(node, args),
        Command::Add { name, key, trust } => standing(&devices::add(
            node,
            &name,
            read_file(&key, PublicKey::from_pem)?,
            trust,
        )?),
        Command::Import {
            list,
            sheet,
            options,
            listing,
        } => {
            return import(node, &list, sheet.as_deref(), options, &listing);
        }
        Command::Trust { name, fingerprint } => {
            standing(&devices::trust(node, &name, fingerprint)?)
        }
        Command::Reject { name } => {
            let trust = devices::reject_key(node, &name, None)?.trust;
            format!("That key is forgotten, and {name:?} is {trust}.")
        }
        Command::Revoke { names } => {
            devices::revoke(node, &names)?;
            let revoked = match names.as_slice() {
                [name] => format!("{name:?} is revoked. To bring it"),
                _ => format!("{} devices are revoked. To bring one", names.len()),
            };
            format!(
                "{revoked} back, enrol it afresh under the same name; see `amphikey token issue`."
            )
        }
        Command::Replace {
            old,
            spare,
            allow_denied,
        } => {
            let done = devices::replace(node, &old, &spare, allow_denied)?;
            done.warnings.iter().for_each(warn);
            let policy = done
                .policy_revision
                .map(|revision| format!(" and its place in the policy (revision {revision})"));
            format!(
                "{old:?} is revoked. {spare:?} has its {} meter(s){}.",
                done.meters,
                policy.unwrap_or_default()
            )
        }
        Command::Remove { name } => {
            devices::remove(node, &name)?;
            format!("{name:?} is removed.")
        }
    };
    put_in_force(node);
    say!("{outcome}");
    Ok(())
}

fn standing(device: &DeviceEntry) -> String {
    let name = &device.name;
    let confirm = format!(
        "Run `amphikey key fingerprint` on the device, then here:\n  amphikey device trust {name:?} FINGERPRINT"
    );
    match device.trust {
        Trust::Verified => format!(
            "{name:?} is verified, with the fingerprint {}.",
            or_dash(&device.fingerprint)
        ),
        Trust::KeyChanged => format!(
            "{name:?} has another key, which stays in force until you confirm the new one. {confirm}"
        ),
        Trust::Unverified | Trust::Revoked => {
            format!("{name:?} is unverified, and gets no session yet. {confirm}")
        }
    }
}

fn age(since: Timestamp) -> String {
    let days = Timestamp::now().duration_since(since).as_hours().max(0) / 24;
    format!("{days} d")
}

/// A device, with the hubs that hold it if this is a running hub of a cluster.
#[derive(Serialize)]
struct Held<T> {
    #[serde(flatten)]
    device: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_by: Option<Vec<Name>>,
}

/// The hubs that hold each device, in order. Empty unless this is a running hub of a cluster.
fn holders(node: &mut Node, names: &[Name]) -> impl Iterator<Item = Vec<Name>> + use<> {
    let pages = if node.is_in_cluster() { names } else { &[] }.chunks(MAX_DEVICES);
    let links: Result<Vec<_>> = pages.map(|page| status::device_links(node, page)).collect();
    let links = links.unwrap_or_default().into_iter().flatten();
    links.map(|link| link.held_by)
}

fn joined_or_dash(names: &[Name]) -> String {
    or_dash(&(!names.is_empty()).then(|| joined(names)))
}

fn list(node: &mut Node, filter: &DeviceFilter, listing: &Listing) -> Result<()> {
    devices::vitals::freshen(node);
    let devices: Vec<_> =
        Paging::all(|paging| devices::list(node, filter, paging)).collect::<Result<_>>()?;
    let names: Vec<_> = devices.iter().map(|device| device.name.clone()).collect();
    let mut holders = holders(node, &names);
    let held = |device| Held {
        device,
        held_by: holders.next(),
    };
    let devices: Vec<_> = devices.into_iter().map(held).collect();
    if listing.json {
        return print_json(&devices);
    }
    let totals = devices::totals(node)?;
    if totals.all == 0 {
        say!("There is no device yet. Add one with `amphikey device add`.");
        return Ok(());
    }
    let mut columns: Vec<Column<Held<DeviceEntry>>> = vec![
        ("NAME", |it| it.device.name.to_string()),
        ("TRUST", |it| it.device.trust.to_string()),
        ("METERS", |it| it.device.meters.to_string()),
        ("RELEASE", |it| or_dash(&it.device.release)),
        ("KEY", |it| or_dash(&it.device.algorithm)),
        ("AGE", |it| or_dash(&it.device.key_since.map(age))),
        ("FINGERPRINT", |it| or_dash(&it.device.fingerprint)),
    ];
    if devices.iter().any(|it| it.held_by.is_some()) {
        let hubs =
            |it: &Held<DeviceEntry>| joined_or_dash(it.held_by.as_deref().unwrap_or_default());
        columns.insert(2, ("HUBS", hubs));
    }
    print_table(&devices, &columns)?;
    say!(
        "{} of {} device(s). In all, {} verified, {} unverified, {} key-changed and {} revoked.",
        devices.len(),
        totals.all,
        totals.verified,
        totals.unverified,
        totals.key_changed,
        totals.revoked
    );
    Ok(())
}

/// All that `device show` prints.
#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    held: Held<DeviceDetail>,
    usage: DeviceUsage,
}

fn show(node: &mut Node, name: &Name, listing: &Listing) -> Result<()> {
    devices::vitals::freshen(node);
    let held = Held {
        device: devices::show(node, name)?,
        held_by: holders(node, std::slice::from_ref(name)).next(),
    };
    let usage = amphikey_service::devices::usage::show(node, name)?;
    if listing.json {
        return print_json(&Shown { held, usage });
    }
    let DeviceDetail {
        device,
        keys,
        rotation,
        groups,
        vitals,
    } = &held.device;
    let mut text = format!(
        "name    {}\ntrust   {}\nmeters  {}\n",
        device.name, device.trust, device.meters
    );
    writeln!(text, "release {}", or_dash(&device.release))?;
    if let Some(hubs) = &held.held_by {
        writeln!(text, "hubs    {}", joined_or_dash(hubs))?;
    }
    if let Some(status) = rotation {
        writeln!(text, "link    its key is from {}", status.link_key_since)?;
        for change in status.under_way() {
            writeln!(text, "awaits  {change}")?;
        }
    }
    writeln!(text, "budget  {}", usage::describe_budget(&usage))?;
    writeln!(text, "groups  {}", joined_or_dash(groups))?;
    text.extend(vitals.as_ref().map(remote::describe_vitals));
    print(&(text + "\n"))?;
    let columns: &[Column<KeyOfDevice>] = &[
        ("STATE", |key| key.state.into()),
        ("KEY", |key| key.algorithm.clone()),
        ("SINCE", |key| key.since.to_string()),
        ("AGE", |key| age(key.since)),
        ("FINGERPRINT", |key| key.fingerprint.clone()),
    ];
    print_table(keys, columns)?;
    usage::print_months(&usage)
}

fn import(
    node: &mut Node,
    path: &Path,
    sheet: Option<&str>,
    options: KeyImportOptions,
    listing: &Listing,
) -> Result<()> {
    let not_imported = || format!("{} was not imported", path.display());
    let list = KeyList::load(path, sheet).with_context(not_imported)?;
    let report = devices::import_keys(node, list, options)?;
    if report.is_applied {
        put_in_force(node);
    }
    if listing.json {
        print_json(&report)?;
    }

    let KeyImport {
        added,
        trusted,
        unchanged,
        waiting,
        mistake_count,
        ..
    } = &report;
    for heading in &report.dropped_columns {
        say!("warning: the column {heading:?} may hold secrets, and was not read");
    }
    for mistake in &report.mistakes {
        say!("{}: {}", mistake.place, mistake.message);
    }
    ensure!(
        *mistake_count == 0,
        "{}: it has {mistake_count} mistake(s)",
        not_imported()
    );
    for name in waiting {
        say!(
            "warning: the key for {name:?} is not its first, so it waits for `amphikey device trust`"
        );
    }
    let summary = format!(
        "{added} added, {trusted} trusted, {} waiting, {unchanged} unchanged.",
        waiting.len()
    );
    if options.dry_run {
        say!("Nothing was changed. An import would give: {summary}");
    } else {
        say!("{summary}");
    }
    if *added > 0 && !options.trust {
        say!(
            "New devices get no session yet. If the list came from the factory unchanged, import it again with --trust."
        );
    }
    Ok(())
}
