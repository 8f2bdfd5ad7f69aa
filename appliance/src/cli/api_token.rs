use amphikey_model::name::Name;
use amphikey_model::role::TokenRole;
use amphikey_service::access::api_tokens::{self, ApiToken, TokenLife};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use anyhow::Result;

use super::output::{Column, Listing, or_never, print, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a token, and print it this once
    Create {
        /// What it is for, such as "prometheus"
        name: Name,
        /// What it may do
        #[arg(long, value_enum, default_value = "viewer")]
        role: TokenRole,
        /// How long it lasts
        #[arg(long, default_value_t = TokenLife::USUAL_DAYS)]
        days: u32,
        /// Make it last until it is revoked
        #[arg(long, conflicts_with = "days")]
        never_expires: bool,
    },
    /// List the tokens
    List(Listing),
    /// Refuse a token from now on
    Revoke {
        /// The name that it was created with
        name: Name,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Create {
            name,
            role,
            days,
            never_expires,
        } => {
            let life = match never_expires {
                true => TokenLife::UntilRevoked,
                false => TokenLife::Days(days),
            };
            let token = api_tokens::create(node, &name, role, life)?;
            print(&format!("{}\n", token.secret.expose()))?;
            say!("Keep it now: it is not shown again. Send it as `Authorization: Bearer TOKEN`.");
            if let Some(end) = token.about.expires_at {
                say!("It expires at {end}.");
            }
        }
        Command::List(listing) => {
            let tokens: Vec<_> =
                Paging::all(|paging| api_tokens::list(node, paging)).collect::<Result<_>>()?;
            let if_empty = "There is no API token. Make one with `amphikey api-token create`.";
            listing.print_list(&tokens, COLUMNS, if_empty)?;
        }
        Command::Revoke { name } => {
            api_tokens::revoke(node, &name)?;
            say!("The API token {name:?} is revoked.");
        }
    }
    Ok(())
}

const COLUMNS: &[Column<ApiToken>] = &[
    ("NAME", |token| token.name.to_string()),
    ("ROLE", |token| token.role.to_string()),
    ("CREATED", |token| token.created_at.to_string()),
    ("BY", |token| token.created_by.clone()),
    ("EXPIRES", |token| or_never(token.expires_at)),
];
