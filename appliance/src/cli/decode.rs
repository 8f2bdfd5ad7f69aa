//! `amphikey decode`: print the C12.22 messages in a capture, a file or some hex.

use std::fmt::Display;
use std::io::{self, Cursor, Write};
use std::path::PathBuf;

use amphikey_model::meter_key::MeterKey;
use amphikey_tools::capture::{Capture, Captured};
use amphikey_tools::describe;
use amphikey_tools::describe::{Decoder, MacCheck};
use anyhow::{Context, ensure};
use c1222::BaseOid;
use c1222::security::SecurityError;

use super::credentials::{KEY_PARSER, NoStrayWords};
use super::files::open_input;
use super::output::say;

#[derive(clap::Args)]
pub struct Args {
    /// A pcap or pcapng capture, raw APDUs, hex text or a hex dump; - for standard input
    #[arg(required_unless_present = "hex", conflicts_with = "hex")]
    file: Option<PathBuf>,

    /// Decode these hex digits
    #[arg(long)]
    hex: Option<String>,

    /// An EAX' key: its number, a colon and 32 hex digits. May be repeated
    #[arg(long, value_name = "ID:HEX", value_parser = KEY_PARSER)]
    key: Vec<MeterKey>,

    /// What an ApTitle with a leading dot is relative to. The MAC depends on it
    #[arg(long, value_name = "OID", default_value_t)]
    base_oid: BaseOid,

    /// Print one JSON object for each APDU and line. Unlike the text, it includes passwords
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    _stray: NoStrayWords,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let input = match &args.file {
        Some(path) => open_input(path)?,
        None => Box::new(Cursor::new(args.hex.unwrap_or_default())),
    };
    let mut capture = Capture::open(input, args.base_oid.clone())?;
    let mut printer = Printer {
        decoder: Decoder::new(&args.key, args.base_oid),
        json: args.json,
        printed: 0,
        faults: 0,
    };

    for item in &mut capture {
        match item.map(|captured| printer.print(&captured)) {
            Ok(Ok(())) => {}
            // The reader, such as `head`, has closed the pipe.
            Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            Ok(Err(error)) => return Err(error).context("cannot write the output"),
            Err(fault) => printer.fault(fault),
        }
    }

    let (printed, faults) = (printer.printed, printer.faults);
    if let skipped @ 1.. = capture.skipped_frames() {
        say!("skipped {skipped} frame(s) of other traffic");
    }
    ensure!(
        faults == 0,
        "{faults} fault(s), listed above; {printed} APDU(s) decoded"
    );
    ensure!(
        printed > 0,
        "the input holds no C12.22 message; give a pcap or pcapng capture of meter traffic, raw \
         APDUs or hex text"
    );
    Ok(())
}

struct Printer {
    decoder: Decoder,
    json: bool,
    printed: u64,
    faults: u64,
}

impl Printer {
    fn print(&mut self, Captured { origin, bytes }: &Captured) -> io::Result<()> {
        let decoded = match self.decoder.decode(bytes) {
            Ok(decoded) => decoded,
            Err(error) => {
                self.fault(format_args!("{origin}: {error}"));
                return Ok(());
            }
        };
        // One write for each APDU, which keeps it in step with what goes to standard error.
        let mut out = io::BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(out, "{}", describe::json::apdu(*origin, &decoded))?;
        } else {
            describe::text::apdu(&mut out, *origin, &decoded)?;
        }
        out.flush()?;
        self.printed += 1;

        for warning in &decoded.warnings {
            say!("warning: {origin}: {warning}");
        }
        for error in &decoded.errors {
            self.fault(format_args!("{origin}: {error}"));
        }
        if matches!(decoded.mac_check, MacCheck::Bad) {
            self.fault(format_args!("{origin}: {}", SecurityError::BadMac));
        }
        Ok(())
    }

    fn fault(&mut self, fault: impl Display) {
        self.faults += 1;
        say!("error: {fault}");
    }
}
