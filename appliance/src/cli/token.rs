use amphikey_model::endpoint::Endpoint;
use amphikey_model::name::Name;
use amphikey_service::devices::enrolment::{self, EnrolmentToken, NewToken, TokenPurpose};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;
use jiff::{Span, SpanRelativeTo};

use super::output::{Column, Listing, print, print_json, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a token that enrols one gateway, and print it this once
    #[command(visible_alias = "create")]
    Issue {
        /// What the gateway is to be called
        name: Name,
        /// How long the token lasts, such as 30m, 8h or 7d [default: 1d]
        #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
        expires: Option<u32>,
        /// For a spare: it takes over that gateway's meters, whose key is then revoked
        #[arg(long)]
        replace: bool,
        /// Trust the key only once a person has approved its fingerprint
        #[arg(long, conflicts_with = "replace")]
        needs_approval: bool,
        /// Where the gateway reaches this hub; repeat it for more [default: public_urls, or else
        /// the WAN address]
        #[arg(long, value_name = "URL")]
        url: Vec<Endpoint>,
        #[command(flatten)]
        listing: Listing,
    },
    /// List the tokens, the newest first
    List(Listing),
    /// Make a token useless before it is used
    Revoke {
        /// Its number in `amphikey token list`
        id: i64,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Issue {
            name,
            expires,
            replace,
            needs_approval,
            url,
            listing,
        } => {
            let purpose = match (replace, needs_approval) {
                (true, _) => TokenPurpose::Replace,
                (_, true) => TokenPurpose::Approve,
                _ => TokenPurpose::Enrol,
            };
            let new = NewToken {
                device: name,
                purpose,
                seconds: expires,
                urls: url,
            };
            issue(node, new, &listing)?;
        }
        Command::List(listing) => {
            let tokens: Vec<_> =
                Paging::all(|paging| enrolment::list(node, paging)).collect::<Result<_>>()?;
            let if_empty = "There is no token. Make one with `amphikey token issue NAME`.";
            listing.print_list(&tokens, COLUMNS, if_empty)?;
        }
        Command::Revoke { id } => {
            enrolment::revoke(node, id)?;
            say!("Token {id} is revoked.");
        }
    }
    Ok(())
}

fn issue(node: &mut Node, new: NewToken, listing: &Listing) -> Result<()> {
    let issued = enrolment::issue(node, new)?;
    if listing.json {
        return print_json(&issued);
    }
    print(&format!("{}\n", issued.token.expose()))?;
    let about = &issued.about;
    say!(
        "Token {} enrols one gateway as {:?} until {}, at {}. Keep it secret, and on the gateway \
         run `amphikey enrol TOKEN`.",
        about.id,
        about.device,
        about.expires_at,
        issued.urls.join(" or ")
    );
    if issued.needs_approval && about.purpose == TokenPurpose::Enrol {
        say!(
            "warning: {:?} has a key in force, so the new one will wait for `amphikey device \
             trust`. For a spare, issue a token with --replace.",
            about.device
        );
    }
    Ok(())
}

fn parse_seconds(text: &str) -> Result<u32, &'static str> {
    let span = text.parse::<Span>().ok();
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let seconds = duration.and_then(|duration| duration.as_secs().try_into().ok());
    seconds.ok_or("expected a time with its unit, such as 30m, 8h or 7d")
}

const COLUMNS: &[Column<EnrolmentToken>] = &[
    ("ID", |token| token.id.to_string()),
    ("DEVICE", |token| token.device.to_string()),
    ("PURPOSE", |token| token.purpose.to_string()),
    ("STATE", |token| token.state.to_string()),
    ("EXPIRES", |token| token.expires_at.to_string()),
    ("BY", |token| token.created_by.clone()),
];
