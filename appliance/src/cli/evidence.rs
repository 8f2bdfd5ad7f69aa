use std::fmt::Write;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use amphikey::evidence::Party;
use amphikey::{PublicKey, SessionId};
use anyhow::{Context, Result, ensure};
use c1222::ApTitle;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde_json::json;

use super::output::{Listing, print, print_json, print_table, say};
use crate::evidence::{self, Item, Selection, Session, Summary, Withholding};
use crate::files;
use crate::name::Name;
use crate::service::{Folder, Node, read_key};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the stored messages, without their data
    List {
        #[command(flatten)]
        filter: Filter,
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
        filter: Filter,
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

#[derive(Debug, clap::Args)]
pub struct Filter {
    #[arg(long, value_name = "NAME")]
    device: Option<Name>,
    #[arg(long, value_name = "APTITLE")]
    meter: Option<ApTitle>,
    /// From this time on: 2026-12-25, 2026-12-25T14:00 (both UTC), or with an offset
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<u64>,
    /// Up to, but not at, this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<u64>,
}

impl Filter {
    fn select(&self, node: &mut Node) -> Result<Selection> {
        node.select_evidence(
            self.device.as_ref(),
            self.meter.as_ref(),
            self.since.unwrap_or(0)..self.until.unwrap_or(u64::MAX),
        )
    }
}

fn parse_time(text: &str) -> Result<u64, &'static str> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    let time = text.parse::<Timestamp>().or_else(|_| in_utc());
    time.map(|time| time.as_second().try_into().unwrap_or(0))
        .map_err(|_| "expected a time such as 2026-12-25 or 2026-12-25T14:00+01:00")
}

fn show_time(seconds: u64) -> String {
    let time = i64::try_from(seconds)
        .ok()
        .and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.map_or("an impossible time".into(), |time| time.to_string())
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
            let mut node = Node::open(folder)?;
            let withholding = Withholding {
                ids: withhold,
                secrets: withhold_passwords,
            };
            let selection = filter.select(&mut node)?;
            let done = node.export_evidence(&selection, &withholding, &out, warn)?;
            say!(
                "{} holds {} message(s) of {} session(s); {} withheld.",
                out.display(),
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
    }
}

fn role(party: Party) -> &'static str {
    match party {
        Party::Server => "hub",
        Party::Client => "device",
    }
}

fn list(node: &mut Node, filter: &Filter, last: usize, listing: &Listing) -> Result<()> {
    let (selection, (names, _)) = (filter.select(node)?, node.evidence_names()?);
    let (mut rows, mut left_out) = (Vec::new(), 0);
    for session in node.evidence(warn)? {
        let key = session.transcript.open.client();
        let device = names
            .get(&key)
            .map_or_else(|| key.to_string(), Name::to_string);
        for (item, message, summary) in selection.of(&session) {
            rows.push(json!({
                "id": item.id,
                "time": show_time(message.time),
                "device": device,
                "meter": selection.meter_of(message, &summary).map(|meter| meter.to_string()),
                "sender": role(message.sender),
                "kind": if summary.is_answer { "answer" } else { "request" },
                "services": summary.services.join(", "),
                "signed": item.is_signed_by_sender,
                "accepted": item.is_accepted,
            }));
        }
        if rows.len() / 2 > last {
            left_out += keep_newest(&mut rows, last);
        }
    }
    left_out += keep_newest(&mut rows, last);
    if left_out > 0 {
        say!("{left_out} older message(s) are not shown; raise --last, or narrow the choice.");
    }

    if listing.json {
        print_json(&rows)?;
    } else if rows.is_empty() {
        say!("No evidence matches. Only what travels in Authenticated Mode leaves any.");
    } else {
        let cell = |value: &serde_json::Value| match value.as_bool() {
            Some(is_so) => if is_so { "yes" } else { "no" }.into(),
            None => value.as_str().unwrap_or("-").into(),
        };
        let columns = [
            "id", "time", "device", "meter", "sender", "signed", "accepted", "services",
        ];
        let heading = [
            "ID", "TIME", "DEVICE", "METER", "SENDER", "SIGNED", "ACCEPTED", "SERVICES",
        ];
        print_table(
            heading,
            rows.iter()
                .map(|row| columns.map(|column| cell(&row[column]))),
        )?;
    }
    Ok(())
}

/// Sorts by time, and returns how many rows it dropped.
fn keep_newest(rows: &mut Vec<serde_json::Value>, count: usize) -> usize {
    rows.sort_by(|a, b| a["time"].as_str().cmp(&b["time"].as_str()));
    rows.drain(..rows.len().saturating_sub(count)).count()
}

fn verify(file: &Path, keys: &[PathBuf]) -> Result<()> {
    let keys = keys
        .iter()
        .map(|path| read_key(path, PublicKey::from_pem))
        .collect::<Result<Vec<_>>>()?;
    let check = |report: &mut dyn FnMut(SessionId, &Session)| {
        let input = files::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        evidence::verify(BufReader::new(input), &keys, report)
            .with_context(|| format!("{} does not verify", file.display()))
    };

    // Twice, so that nothing is shown unless all of it holds, and no more than a session is in memory.
    check(&mut |_, _| {})?;
    let exporter = check(&mut |id, session| {
        let mut text = String::new();
        let _ = describe(&mut text, id, session);
        let _ = print(&text);
    })?;
    Ok(print(&format!(
        "Verified, and sealed by {exporter}. Times are that node's word alone.\n"
    ))?)
}

fn describe(text: &mut String, id: SessionId, session: &Session) -> std::fmt::Result {
    let count = |party| {
        session
            .receipts
            .iter()
            .filter(|receipt| receipt.signer == party)
            .count()
    };
    writeln!(text, "Session {id:?}")?;
    writeln!(
        text,
        "  hub     {}, {} receipt(s)",
        session.transcript.open.server(),
        count(Party::Server)
    )?;
    writeln!(
        text,
        "  device  {}, {} receipt(s)",
        session.transcript.open.client(),
        count(Party::Client)
    )?;
    session
        .items()
        .iter()
        .try_for_each(|item| describe_item(text, item))?;

    let unfinished: Vec<_> = session.unfinished().into_iter().map(role).collect();
    match unfinished.as_slice() {
        [] => writeln!(
            text,
            "  Both ends closed this session with a final receipt.\n"
        ),
        ends => writeln!(
            text,
            "  No final receipt from the {}: this session is still open, or was cut short.\n",
            ends.join(" or the ")
        ),
    }
}

fn describe_item(text: &mut String, item: &Item<'_>) -> std::fmt::Result {
    let (sender, receiver) = (role(item.entry.sender), role(item.entry.sender.other()));
    match item.message {
        None => writeln!(text, "  {}  content withheld", item.id)?,
        Some(message) => {
            let summary = Summary::of(&message.envelope);
            let [from, to] = [&summary.calling, &summary.called]
                .map(|title| title.as_ref().map_or("?".into(), ApTitle::to_string));
            let kind = if summary.is_answer {
                "answer"
            } else {
                "request"
            };
            writeln!(
                text,
                "  {}  {}  {kind} from {from} to {to}: {}",
                item.id,
                show_time(message.time),
                summary.services.join(", ")
            )?;
            summary
                .writes
                .iter()
                .try_for_each(|write| writeln!(text, "{:16}writes {write}", ""))?;
        }
    }
    let verb = |has_signed| {
        if has_signed {
            "signed"
        } else {
            "has NOT signed"
        }
    };
    writeln!(
        text,
        "{:16}the {sender} {} that it sent this; the {receiver} {} that it accepted it",
        "",
        verb(item.is_signed_by_sender),
        verb(item.is_accepted)
    )
}

fn simulate(node: &mut Node, device: Option<Name>, message: &str, listing: &Listing) -> Result<()> {
    let device = match device {
        Some(device) => device,
        None => {
            let verified = node
                .devices()?
                .into_iter()
                .find(|device| device.trust == crate::service::Trust::Verified);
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
