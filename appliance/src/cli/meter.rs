use anyhow::Result;
use c1222::ApTitle;
use serde_json::json;

use super::output::{Listing, print_json, print_table, say};
use super::put_in_force;
use crate::assignment::Meter;
use crate::endpoint::Endpoint;
use crate::name::Name;
use crate::service::Node;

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
    },
    /// List the meters
    List(Listing),
    /// Stop routing a meter
    Remove {
        #[arg(value_name = "APTITLE")]
        ap_title: ApTitle,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    let outcome = match command {
        Command::List(listing) => return list(&node.meters()?, &listing),
        Command::Add {
            ap_title,
            device,
            address,
            serial,
        } => {
            let ap_title = node.add_meter(
                &device,
                Meter {
                    ap_title,
                    address,
                    serial,
                },
            )?;
            format!("Meter {ap_title} is routed through {device:?}.")
        }
        Command::Remove { ap_title } => {
            node.remove_meter(&ap_title)?;
            format!("Meter {ap_title} is removed.")
        }
    };
    put_in_force(node);
    say!("{outcome}");
    Ok(())
}

fn list(meters: &[(Name, Meter)], listing: &Listing) -> Result<()> {
    if listing.json {
        let entry = |(device, meter): &(Name, Meter)| {
            json!({
                "ap_title": meter.ap_title.to_string(),
                "device": device,
                "address": meter.address.to_string(),
                "serial": meter.serial,
            })
        };
        print_json(&meters.iter().map(entry).collect::<Vec<_>>())?;
    } else if meters.is_empty() {
        say!("There is no meter yet. Add one on the hub with `amphikey meter add`.");
    } else {
        let row = |(device, meter): &(Name, Meter)| {
            let serial = meter.serial.as_ref().map_or("-", Name::as_str);
            [
                meter.ap_title.to_string(),
                device.to_string(),
                meter.address.to_string(),
                serial.into(),
            ]
        };
        print_table(
            ["APTITLE", "DEVICE", "ADDRESS", "SERIAL"],
            meters.iter().map(row),
        )?;
    }
    Ok(())
}
