//! `amphikey policy explain` and `amphikey policy rehearse`.

use std::fmt::Write;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use amphikey_model::config::Listener;
use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Direction, Message, Table};
use amphikey_service::node::Node;
use amphikey_service::policy;
use amphikey_store::files;
use amphikey_store::files::read_text;
use amphikey_tools::rehearsal::{Kind, Rehearsal};
use anyhow::{Context, Result};
use c1222::ApTitle;
use zeroize::Zeroizing;

use super::output::{Listing, print, print_json, print_table, say};

#[derive(Debug, clap::Args)]
pub struct Explain {
    /// The message itself, in place of a description
    #[arg(long, conflicts_with_all = ["class", "device", "meter", "calling", "key_id", "direction", "table"])]
    hex: Option<String>,
    /// What kind of message it is
    #[arg(long, required_unless_present = "hex")]
    class: Option<Class>,
    /// [default: that of --meter, or else one that the policy does not name]
    #[arg(long, value_name = "NAME")]
    device: Option<Name>,
    /// [default: one that the policy does not name]
    #[arg(long, value_name = "APTITLE")]
    meter: Option<ApTitle>,
    /// The sender's ApTitle [default: one that the policy does not name]
    #[arg(long, value_name = "APTITLE")]
    calling: Option<ApTitle>,
    /// The EAX' key that protects it, from 0 to 255 [default: none]
    #[arg(long, value_name = "ID")]
    key_id: Option<u8>,
    /// [default: to-meter]
    #[arg(long)]
    direction: Option<Direction>,
    /// A table that it touches, such as ST23. May be repeated
    #[arg(long, value_delimiter = ',')]
    table: Vec<Table>,
    #[command(flatten)]
    setting: Setting,
}

#[derive(Debug, clap::Args)]
pub struct Rehearse {
    /// A pcap or pcapng capture of plain C12.22, raw APDUs or hex text; - is standard input
    capture: PathBuf,
    #[command(flatten)]
    setting: Setting,
}

#[derive(Debug, clap::Args)]
struct Setting {
    /// Try this policy, which need not be imported
    #[arg(long, value_name = "FILE")]
    draft: Option<PathBuf>,
    /// The LAN listener that the traffic comes in on [default: default]
    #[arg(long, value_name = "NAME")]
    listener: Option<Name>,
    #[command(flatten)]
    listing: Listing,
}

impl Setting {
    fn draft(&self) -> Result<Option<Zeroizing<String>>> {
        self.draft.as_deref().map(read_text).transpose()
    }

    fn listener(&self) -> Name {
        self.listener.clone().unwrap_or_else(Listener::default_name)
    }
}

pub fn explain(node: &mut Node, args: Explain) -> Result<()> {
    let Explain {
        hex,
        class,
        device,
        meter,
        calling,
        key_id,
        direction,
        table: tables,
        setting,
    } = args;
    let draft = setting.draft()?;
    let draft = draft.as_deref().map(String::as_str);
    let explanation = match class {
        Some(class) => {
            let listener = setting.listener;
            policy::explain(
                node,
                draft,
                Message {
                    device,
                    meter,
                    calling,
                    key_id,
                    direction,
                    listener,
                    class,
                    tables,
                },
            )?
        }
        None => policy::explain_apdu(
            node,
            draft,
            hex.unwrap_or_default().into(),
            &setting.listener(),
        )?,
    };
    if setting.listing.json {
        return Ok(print_json(&explanation)?);
    }

    let mut text = format!("{}: {}\n", explanation.class, explanation.outcome);
    if let Some(conditions) = &explanation.conditions {
        writeln!(
            text,
            "  matches  {conditions}\n  reason   {}",
            explanation.reason
        )?;
    }
    explanation
        .notes
        .iter()
        .try_for_each(|note| writeln!(text, "{note}"))?;
    Ok(print(&text)?)
}

pub fn rehearse(node: &mut Node, Rehearse { capture, setting }: &Rehearse) -> Result<()> {
    let draft = setting.draft()?;
    let input: Box<dyn Read + Send> = if capture == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(
            files::open(capture).with_context(|| format!("cannot open {}", capture.display()))?,
        )
    };
    let rehearsal = policy::rehearse(
        node,
        draft.as_deref().map(String::as_str),
        input,
        &setting.listener(),
    )?;
    if setting.listing.json {
        return Ok(print_json(&rehearsal)?);
    }

    let row = |kind: &Kind| {
        let draft = match (draft.is_some(), kind.draft.is_like(&kind.in_force)) {
            (false, _) => "-".into(),
            (true, true) => "the same".into(),
            (true, false) => kind.draft.to_string(),
        };
        [
            kind.count.to_string(),
            kind.direction.to_string(),
            kind.class.to_string(),
            kind.in_force.to_string(),
            draft,
            kind.first.clone(),
        ]
    };
    print_table(
        [
            "REQUESTS",
            "DIRECTION",
            "CLASS",
            "IN FORCE",
            "DRAFT",
            "FIRST",
        ],
        rehearsal.kinds.iter().map(row),
    )?;
    sum_up(&rehearsal, draft.is_some());
    Ok(())
}

fn sum_up(rehearsal: &Rehearsal, has_draft: bool) {
    let Rehearsal {
        requests, changed, ..
    } = rehearsal;
    if has_draft {
        say!("The draft changes what becomes of {changed} of {requests} request(s).");
    } else {
        say!("That is the policy in force. Name another with --draft FILE to compare the two.");
    }
    for (count, remark) in [
        (
            rehearsal.answers,
            "answer(s) travel in the mode of their requests.",
        ),
        (
            rehearsal.resolves,
            "resolve(s) are answered by the gateway itself.",
        ),
        (
            rehearsal.unregistered,
            "request(s) concern no registered meter. A gateway refuses those; they are judged here as if it did not.",
        ),
        (
            rehearsal.below_floor,
            "command(s) would go deniable, which a field gateway refuses unless its own deniable_classes allow it.",
        ),
        (
            rehearsal.faults,
            "part(s) of the capture are malformed or incomplete, and were left out:",
        ),
    ] {
        if count > 0 {
            say!("{count} {remark}");
        }
    }
    rehearsal
        .first_faults
        .iter()
        .for_each(|fault| say!("  {fault}"));
}
