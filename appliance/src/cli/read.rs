//! `amphikey read`: act as a head-end, and print one table of a meter.

use std::io::{self, Write};
use std::time::Duration;

use amphikey_model::endpoint::Endpoint;
use amphikey_tools::describe::{tables, text};
use amphikey_tools::head_end::{HeadEnd, Options};
use anyhow::Context;
use c1222::{ApTitle, BaseOid, SecurityMode, TableId};
use serde_json::{Value, json};

use super::credentials::{Credentials, NoStrayWords};
use super::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// The meter, such as .123.8437
    #[arg(value_name = "APTITLE")]
    ap_title: ApTitle,

    /// The table: a number, STn or MTn
    table: TableId,

    /// A gateway's LAN address, or the meter's own: tcp://HOST:PORT or udp://HOST:PORT
    #[arg(long, value_name = "URL")]
    via: Endpoint,

    #[command(flatten)]
    credentials: Credentials,

    /// With a key: 1 to authenticate, 2 to encrypt as well [default: 2]
    #[arg(long, value_name = "MODE", requires = "key")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=2))]
    security_mode: Option<u8>,

    /// The user that the password belongs to
    #[arg(long, value_name = "N", default_value_t = 0)]
    user_id: u16,

    /// How long to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,

    /// The ApTitle to send from
    #[arg(long, value_name = "APTITLE", default_value = ".1153.1")]
    calling: ApTitle,

    /// What an ApTitle with a leading dot is relative to. The MAC depends on it
    #[arg(long, value_name = "OID", default_value_t)]
    base_oid: BaseOid,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    _stray: NoStrayWords,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args { table, via, .. } = &args;
    let options = Options {
        base_oid: args.base_oid.clone(),
        key: args.credentials.key.clone(),
        security_mode: match args.security_mode {
            Some(1) => SecurityMode::Authenticated,
            _ => SecurityMode::Encrypted,
        },
        password: args.credentials.password()?,
        user_id: args.user_id,
        timeout: Duration::from_secs(args.timeout),
        ..Options::new(args.ap_title.clone(), args.calling.clone())
    };
    let (layout, bytes) = super::block_on(async {
        let mut head_end = HeadEnd::connect(via, options).await?;
        Ok(head_end.read_with_layout(*table).await?)
    })
    .with_context(|| format!("cannot read {table} of {} via {via}", args.ap_title))?;

    let fields = layout.describe(*table, &bytes).unwrap_or_else(|reason| {
        say!("warning: {table} is not decoded: {reason}");
        None
    });
    match print(&args, &bytes, fields) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}

fn print(args: &Args, bytes: &[u8], fields: Option<Value>) -> io::Result<()> {
    let out = &mut io::stdout().lock();
    let name = tables::name(args.table);
    if args.json {
        let object = json!({
            "ap_title": args.ap_title.to_string(),
            "table": args.table.0,
            "name": name,
            "hex": hex::encode(bytes),
            "fields": fields,
        });
        return writeln!(out, "{object}");
    }
    let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
    let (table, ap_title) = (args.table, &args.ap_title);
    writeln!(out, "{table}{name} of {ap_title}, {} bytes", bytes.len())?;
    match fields {
        Some(fields) => text::fields(out, 2, &fields),
        None => text::dump(out, 2, bytes),
    }
}
