//! `amphikey policy explain` and `amphikey policy rehearse`.

use std::path::PathBuf;

use amphikey_model::config::Listener;
use amphikey_model::name::Name;
use amphikey_model::policy::{Class, Direction, Message, Table};
use amphikey_service::node::Node;
use amphikey_service::policy;
use amphikey_store::files::read_text;
use amphikey_tools::rehearsal::{Kind, Rehearsal};
use anyhow::Result;
use c1222::ApTitle;
use zeroize::Zeroizing;

use super::files::open_input;
use super::output::{Column, Listing, print_json, print_table, say};
use super::policy_report::{LINKS_SHOWN, print_cost};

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
    let setting = args.setting;
    let draft = setting.draft()?;
    let draft = draft.as_deref().map(String::as_str);
    let explanation = match args.class {
        Some(class) => {
            let message = Message {
                device: args.device,
                meter: args.meter,
                calling: args.calling,
                key_id: args.key_id,
                direction: args.direction,
                listener: setting.listener,
                class,
                tables: args.table,
            };
            policy::explain(node, draft, message)?
        }
        None => policy::explain_apdu(
            node,
            draft,
            args.hex.unwrap_or_default().into(),
            &setting.listener(),
        )?,
    };

    let mut text = format!("{}: {}\n", explanation.class, explanation.outcome);
    if let Some(conditions) = &explanation.conditions {
        let reason = &explanation.reason;
        text += &format!("  matches  {conditions}\n  reason   {reason}\n");
    }
    text.extend(explanation.notes.iter().map(|note| format!("{note}\n")));
    setting.listing.print(&explanation, &text)
}

pub fn rehearse(node: &mut Node, Rehearse { capture, setting }: &Rehearse) -> Result<()> {
    let draft = setting.draft()?;
    let draft = draft.as_deref().map(String::as_str);
    let rehearsal = policy::rehearse(node, draft, open_input(capture)?, &setting.listener())?;
    if setting.listing.json {
        return print_json(&rehearsal);
    }

    let compares = draft.is_some() || rehearsal.draft_observes;
    let under_draft: fn(&Kind) -> String = match compares {
        false => |_| "-".into(),
        true => |kind| match kind.draft.is_like(&kind.in_force) {
            true => "the same".into(),
            false => kind.draft.to_string(),
        },
    };
    let columns: &[Column<Kind>] = &[
        ("REQUESTS", |kind| kind.count.to_string()),
        ("DIRECTION", |kind| kind.direction.to_string()),
        ("CLASS", |kind| kind.class.to_string()),
        ("IN FORCE", |kind| kind.in_force.to_string()),
        ("DRAFT", under_draft),
        ("FIRST", |kind| kind.first.clone()),
    ];
    print_table(&rehearsal.kinds, columns)?;
    sum_up(&rehearsal, compares);
    print_cost(&rehearsal.cost, LINKS_SHOWN)
}

fn sum_up(rehearsal: &Rehearsal, has_draft: bool) {
    let (requests, changed) = (rehearsal.requests, rehearsal.changed);
    if has_draft {
        say!("The draft changes what becomes of {changed} of {requests} request(s).");
    } else {
        say!("That is the policy in force. Name another with --draft FILE to compare the two.");
    }
    for remark in rehearsal.remarks() {
        say!("{remark}");
    }
    for fault in &rehearsal.first_faults {
        say!("  {fault}");
    }
}
