use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};

use amphikey::{Fingerprint, PublicKey, SessionId};
use amphikey_model::device::Trust;
use amphikey_model::name::Name;
use amphikey_service::devices::{self, DeviceFilter};
use amphikey_service::evidence::{EvidenceEntry, EvidenceFilter, Moment};
use amphikey_service::folder::{Folder, read_file};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_store::evidence::{MessageCounts, Session, Signer, VerifiedSession, Withholding};
use amphikey_store::privilege::with_access_to;
use amphikey_store::{evidence, files};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::files::write_file;
use super::output::{Column, Listing, or_dash, print, print_json, say, warn};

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
        /// Leave out every message that may hold a password or key in the clear. This is the default.
        #[arg(long, conflicts_with = "include_passwords")]
        withhold_passwords: bool,
        /// Include such messages, and the values that allow a password guess to be checked
        #[arg(long)]
        include_passwords: bool,
    },
    /// Move old sessions out of the store, each into a sealed file that still verifies
    Archive {
        /// The folder to move them to
        #[arg(long, value_name = "DIR")]
        to: PathBuf,
        /// Move the sessions that had ended by this time: 2026-12-25, or 2026-12-25T14:00 (both UTC)
        #[arg(long, value_name = "TIME")]
        before: Moment,
    },
    /// Check an export with public keys alone, and show who signed what
    Verify {
        /// An export, or an archive folder
        file: PathBuf,
        /// A key that you trust, as a PEM file or a fingerprint. The first is the hub's. Any others are
        /// devices', and then no other device may be in the file.
        #[arg(long, value_name = "PEM", required = true)]
        key: Vec<String>,
        /// Another key that the hub has had, before or after a rotation
        #[arg(long, value_name = "PEM")]
        hub_key: Vec<String>,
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

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Verify { file, key, hub_key } => verify(&file, &Auditor::new(&key, &hub_key)?),
        Command::Archive { to, before } => {
            let moved =
                amphikey_service::evidence::archive(&mut Node::open(folder)?, before, &to, warn)?;
            say!(
                "Moved {} session(s), {} bytes, to {}.",
                moved.sessions,
                moved.bytes,
                to.display()
            );
            Ok(())
        }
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
            include_passwords,
            ..
        } => {
            let withholding = Withholding {
                ids: withhold,
                includes_secrets: include_passwords,
            };
            export(&mut Node::open(folder)?, &filter, &withholding, &out)
        }
    }
}

fn list(node: &mut Node, filter: &EvidenceFilter, last: usize, listing: &Listing) -> Result<()> {
    let mut entries =
        amphikey_service::evidence::newest(node, filter, None, last.saturating_add(1), warn)?;
    if entries.len() > last {
        entries.pop();
        say!("Older messages are not shown; raise --last, or narrow the choice.");
    }
    entries.reverse();

    fn yes_or_no(is_so: bool) -> String {
        if is_so { "yes" } else { "no" }.into()
    }
    let columns: &[Column<EvidenceEntry>] = &[
        ("ID", |entry| entry.id.clone()),
        ("TIME", |entry| entry.time.to_string()),
        ("DEVICE", |entry| entry.device.clone()),
        ("METER", |entry| or_dash(&entry.meter)),
        ("SENDER", |entry| entry.sender.into()),
        ("SIGNED", |entry| yes_or_no(entry.signed)),
        ("ACCEPTED", |entry| yes_or_no(entry.accepted)),
        ("OUTCOME", |entry| or_dash(&entry.outcome)),
        ("SERVICES", |entry| entry.services.clone()),
    ];
    let if_empty = "No evidence matches. Only what travels in Authenticated Mode leaves any.";
    listing.print_list(&entries, columns, if_empty)
}

fn export(
    node: &mut Node,
    filter: &EvidenceFilter,
    withholding: &Withholding,
    path: &Path,
) -> Result<()> {
    // The export flushes the buffer when it is sealed.
    let done = write_file(path, |file| {
        amphikey_service::evidence::export(
            node,
            filter,
            withholding,
            &mut BufWriter::new(file),
            warn,
        )
    })?;

    say!(
        "{} holds {} message(s) of {} session(s); {} withheld.",
        path.display(),
        done.messages,
        done.sessions,
        done.withheld
    );
    match (done.secrets, withholding.includes_secrets) {
        (0, _) => {}
        (count, true) => say!("warning: {count} of them may hold a password or a reading"),
        (count, false) => {
            say!("{count} may hold a password or a reading; --include-passwords exports those too.")
        }
    }
    Ok(())
}

/// What the person at the command line trusts.
struct Auditor {
    hubs: Vec<Fingerprint>,
    /// With none, a device is whichever key the hub has signed a receipt for, or has in its own export.
    devices: Vec<Fingerprint>,
    keys: Vec<PublicKey>,
}

impl Auditor {
    fn new(keys: &[String], more_hub_keys: &[String]) -> Result<Self> {
        let mut from_files = Vec::new();
        let mut read = |given: &[String]| {
            let read_one = |given: &String| match given.parse() {
                Ok(fingerprint) => Ok(fingerprint),
                Err(_) => read_file(Path::new(given), PublicKey::from_pem).map(|key| {
                    from_files.push(key.clone());
                    key.fingerprint()
                }),
            };
            given.iter().map(read_one).collect::<Result<Vec<_>>>()
        };
        let (mut hubs, mut devices) = (read(more_hub_keys)?, read(keys)?);
        hubs.push(devices.remove(0));
        Ok(Self {
            hubs,
            devices,
            keys: from_files,
        })
    }
}

impl evidence::TrustedKeys for Auditor {
    fn accepts(&self, signer: Signer, key: Fingerprint) -> bool {
        let (is_hub, is_device) = (self.hubs.contains(&key), self.devices.contains(&key));
        match signer {
            Signer::Hub => is_hub,
            Signer::Device => !is_hub && (is_device || self.devices.is_empty()),
            Signer::Exporter => is_hub || is_device,
        }
    }

    fn key(&self, wanted: Fingerprint) -> Option<PublicKey> {
        let mut keys = self.keys.iter();
        keys.find(|key| key.fingerprint() == wanted).cloned()
    }
}

fn verify(path: &Path, auditor: &Auditor) -> Result<()> {
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    let mut paths = vec![path.to_owned()];
    let metadata = files::open(path).and_then(|file| file.metadata());
    if metadata.with_context(|| cannot_read(path))?.is_dir() {
        let files = with_access_to(path, || evidence::stored_names(path))
            .with_context(|| cannot_read(path))?;
        paths = files.into_iter().map(|name| path.join(name)).collect();
        paths.sort();
        ensure!(
            !paths.is_empty(),
            "{} holds no .evidence file",
            path.display()
        );
    }
    let check = |path: &Path, report: &mut dyn FnMut(SessionId, &Session)| {
        let input = files::open(path).with_context(|| cannot_read(path))?;
        let path = path.display();
        evidence::verify(BufReader::new(input), auditor, report)
            .with_context(|| format!("{path} does not verify, with the first --key as the hub's"))
    };

    // Two passes: nothing is printed unless everything verifies, and only one session is in memory.
    paths
        .iter()
        .try_for_each(|path| check(path, &mut |_, _| {}).map(drop))?;
    for path in &paths {
        let mut counts = MessageCounts::default();
        let exporter = check(path, &mut |id, session| {
            let session = VerifiedSession::of(id, session);
            counts.add(&session);
            let _ = print(&format!("{session}\n"));
        })?;
        print(&format!(
            "Verified, and sealed by {exporter}: {} message(s), and {} withheld.\n",
            counts.message_count, counts.withheld_count
        ))?;
        if counts.unsigned_count > 0 {
            print(&format!(
                "{} more are NOT signed by their sender, and rest on the receiver's word alone.\n",
                counts.unsigned_count
            ))?;
        }
    }
    if auditor.devices.is_empty() {
        print(
            "The devices' keys rest on the hub's word. To check one, give it as a further --key.\n",
        )?;
    }
    Ok(())
}

fn simulate(node: &mut Node, device: Option<Name>, message: &str, listing: &Listing) -> Result<()> {
    let device = match device {
        Some(device) => device,
        None => {
            let filter = DeviceFilter {
                search: None,
                trust: Some(Trust::Verified),
            };
            let page = devices::list(node, &filter, &Paging::default())?;
            let verified = page.items.into_iter().next();
            verified
                .context("there is no verified device; add one with `amphikey device add`")?
                .name
        }
    };
    let made = amphikey_service::evidence::simulate_session(node, &device, message.as_bytes())?;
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
        return print_json(&report);
    }
    let mut text = format!(
        "This hub has just made a Deniable session in the name of {device:?}, which took no part:\n"
    );
    for (name, bytes) in &parts {
        let (len, start) = (bytes.len(), hex::encode(&bytes[..16]));
        text += &format!("  {name:<7}{len:>5} bytes  {start}...\n");
    }
    text += &format!("The code that checks real sessions accepted it, and read: {message:?}\n");
    text +=
        "A recording of real telemetry looks the same, so it proves nothing about the device.\n";
    print(&text)
}
