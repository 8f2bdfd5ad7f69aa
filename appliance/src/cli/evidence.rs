use std::fmt::Write;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use amphikey::{PublicKey, SessionId};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::output::{Listing, print, print_json, print_table, say};
use crate::evidence::{self, Session, VerifiedSession, Withholding};
use crate::files::{self, Output};
use crate::name::Name;
use crate::service::{
    DeviceFilter, EvidenceEntry, EvidenceFilter, Folder, Node, Paging, Trust, read_key,
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the stored messages, without their data
    List {
        #[command(flatten)]
        filter: EvidenceFilter,
        /// Show no more than the newest N
        #[arg(long, value_name = "N", default_value_t = 10_000)]
        last: usize,
        #[command(flatten)]
        listing: Listing,
    },
    /// Write evidence into one sealed file, for an auditor
    Export {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        filter: EvidenceFilter,
        /// Leave out the content of this message, by its id in the list
        #[arg(long, value_name = "ID", value_delimiter = ',')]
        withhold: Vec<String>,
        /// Leave out every message that may hold a password or key in the clear
        #[arg(long)]
        withhold_passwords: bool,
    },
    /// Check an export with public keys alone, and show who signed what
    Verify {
        file: PathBuf,
        /// The hub's public key, and that of each device in the file
        #[arg(long, value_name = "PEM", required = true)]
        key: Vec<PathBuf>,
    },
    /// Fabricate a Deniable session in a device's name, to show that a recording proves nothing
    Simulate {
        /// [default: the first verified device]
        #[arg(long, value_name = "NAME")]
        device: Option<Name>,
        /// What the device is made to say
        #[arg(
            long,
            value_name = "TEXT",
            default_value = "this meter has used 1,000,000 kWh"
        )]
        message: String,
        #[command(flatten)]
        listing: Listing,
    },
}

fn warn(warning: String) {
    say!("warning: {warning}");
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Verify { file, key } => verify(&file, &key),
        Command::List {
            filter,
            last,
            listing,
        } => list(&mut Node::open(folder)?, &filter, last, &listing),
        Command::Simulate {
            device,
            message,
            listing,
        } => simulate(&mut Node::open(folder)?, device, &message, &listing),
        Command::Export {
            out,
            filter,
            withhold,
            withhold_passwords,
        } => {
            let withholding = Withholding {
                ids: withhold,
                secrets: withhold_passwords,
            };
            export(&mut Node::open(folder)?, &filter, &withholding, &out)
        }
    }
}

fn list(node: &mut Node, filter: &EvidenceFilter, last: usize, listing: &Listing) -> Result<()> {
    let (mut entries, left_out) = node.newest_evidence(filter, None, last, warn)?;
    entries.reverse();
    if left_out > 0 {
        say!("{left_out} older message(s) are not shown; raise --last, or narrow the choice.");
    }

    if listing.json {
        print_json(&entries)?;
    } else if entries.is_empty() {
        say!("No evidence matches. Only what travels in Authenticated Mode leaves any.");
    } else {
        let yes_or_no = |is_so| if is_so { "yes" } else { "no" }.into();
        let row = |entry: EvidenceEntry| {
            [
                entry.id,
                entry.time.to_string(),
                entry.device,
                entry.meter.unwrap_or("-".into()),
                entry.sender.into(),
                yes_or_no(entry.signed),
                yes_or_no(entry.accepted),
                entry.services,
            ]
        };
        let heading = [
            "ID", "TIME", "DEVICE", "METER", "SENDER", "SIGNED", "ACCEPTED", "SERVICES",
        ];
        print_table(heading, entries.into_iter().map(row))?;
    }
    Ok(())
}

fn export(
    node: &mut Node,
    filter: &EvidenceFilter,
    withholding: &Withholding,
    path: &Path,
) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    let mut out = BufWriter::new(Output::create(path).with_context(cannot_write)?);
    let done = node.export_evidence(filter, withholding, &mut out, warn)?;
    out.into_inner()
        .with_context(cannot_write)?
        .finish()
        .with_context(cannot_write)?;

    say!(
        "{} holds {} message(s) of {} session(s); {} withheld.",
        path.display(),
        done.messages,
        done.sessions,
        done.withheld
    );
    if done.secrets > 0 {
        say!(
            "warning: {} of them may hold a password; --withhold-passwords leaves those out",
            done.secrets
        );
    }
    Ok(())
}

fn verify(file: &Path, keys: &[PathBuf]) -> Result<()> {
    let keys = keys
        .iter()
        .map(|path| read_key(path, PublicKey::from_pem))
        .collect::<Result<Vec<_>>>()?;
    let find = |_, wanted| keys.iter().find(|key| key.fingerprint() == wanted).cloned();
    let check = |report: &mut dyn FnMut(SessionId, &Session)| {
        let input = files::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        evidence::verify(BufReader::new(input), &find, report)
            .with_context(|| format!("{} does not verify", file.display()))
    };

    // Twice, so that nothing is shown unless all of it holds, and no more than a session is in memory.
    check(&mut |_, _| {})?;
    let exporter = check(&mut |id, session| {
        let _ = print(&format!("{}\n", VerifiedSession::of(id, session)));
    })?;
    Ok(print(&format!(
        "Verified, and sealed by {exporter}. Times are that node's word alone.\n"
    ))?)
}

fn simulate(node: &mut Node, device: Option<Name>, message: &str, listing: &Listing) -> Result<()> {
    let device = match device {
        Some(device) => device,
        None => {
            let filter = DeviceFilter {
                search: None,
                trust: Some(Trust::Verified),
            };
            let verified = node
                .devices(&filter, &Paging::default())?
                .items
                .into_iter()
                .next();
            verified
                .context("there is no verified device; add one with `amphikey device add`")?
                .name
        }
    };
    let made = node.fabricate_session(&device, message.as_bytes())?;
    ensure!(
        made.accepted == message.as_bytes(),
        "the fabricated record did not open to its message"
    );

    let parts = [
        ("open", made.open.to_bytes()),
        ("hello", made.hello),
        ("reply", made.reply),
        ("record", made.record),
    ];
    if listing.json {
        let mut report = json!({ "device": device, "message": message, "accepted": true });
        parts
            .iter()
            .for_each(|(name, bytes)| report[name] = hex::encode(bytes).into());
        return Ok(print_json(&report)?);
    }
    let mut text = format!(
        "This hub has just made a Deniable session in the name of {device:?}, which took no part:\n"
    );
    for (name, bytes) in &parts {
        writeln!(
            text,
            "  {name:<7}{:>5} bytes  {}...",
            bytes.len(),
            hex::encode(&bytes[..16])
        )?;
    }
    writeln!(
        text,
        "The code that checks real sessions accepted it, and read: {message:?}"
    )?;
    writeln!(
        text,
        "A recording of real telemetry looks the same, so it proves nothing about the device."
    )?;
    Ok(print(&text)?)
}
