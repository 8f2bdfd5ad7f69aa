//! `amphikey simulate`: run a simulated meter, to try a gateway without hardware.

use std::io::{self, Write};
use std::net::SocketAddr;

use amphikey_model::config::parse_address;
use amphikey_tools::simulator::{DEFAULT_MAX_ANSWER_LEN, SERIAL_LEN, Settings, Simulator};
use anyhow::Context;
use c1222::{ApTitle, BaseOid};

use super::credentials::{Credentials, NoStrayWords};

#[derive(clap::Args)]
pub struct Args {
    /// Where to serve TCP and UDP, as HOST:PORT; port 0 takes any free one
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,

    /// The meter's name, such as .123.8437
    #[arg(long, value_name = "APTITLE")]
    ap_title: ApTitle,

    #[command(flatten)]
    credentials: Credentials,

    /// The serial number in ST1
    #[arg(long, value_name = "TEXT", default_value = "SIM-0001", value_parser = parse_serial)]
    serial: String,

    /// What an ApTitle with a leading dot is relative to
    #[arg(long, value_name = "OID", default_value_t)]
    base_oid: BaseOid,

    /// Refuse reads and writes outside a session, as some meters do
    #[arg(long)]
    sessions_only: bool,

    /// Answer rstl to a read that would take a larger APDU than this
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_MAX_ANSWER_LEN)]
    #[arg(value_parser = clap::value_parser!(u16).range(64..))]
    max_answer: u16,

    #[command(flatten)]
    _stray: NoStrayWords,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let settings = Settings {
        base_oid: args.base_oid,
        password: args.credentials.password()?,
        key: args.credentials.key,
        sessions_only: args.sessions_only,
        max_answer_len: args.max_answer,
        ..Settings::new(args.ap_title, &args.serial)
    };
    super::block_on(async {
        let meter = Simulator::start(args.listen, settings)
            .await
            .with_context(|| format!("cannot listen on {}; try another --listen", args.listen))?;
        writeln!(io::stdout(), "listening on {}", meter.address())?;
        // There is nothing to save, so a signal may simply end the process.
        std::future::pending().await
    })
}

fn parse_serial(text: &str) -> Result<String, String> {
    if text.len() > SERIAL_LEN || !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Err(format!("expected up to {SERIAL_LEN} ASCII characters"));
    }
    Ok(text.into())
}
