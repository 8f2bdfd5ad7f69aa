use std::io::{self, IsTerminal};
use std::path::Path;

use amphikey_model::name::Name;
use amphikey_model::role::UserRole;
use amphikey_service::access::logins;
use amphikey_service::access::users::{self, User, UserChange};
use amphikey_service::node::Node;
use amphikey_service::paging::Paging;
use amphikey_store::files::read_text;
use anyhow::{Context, Result, ensure};
use zeroize::Zeroizing;

use super::output::{Column, Listing, or_never, print, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add a user. The password is asked for, or read from standard input
    Add {
        /// The name to log in with
        name: Name,
        /// What they may do [default: admin for the first admin, then viewer]
        #[arg(long, value_enum)]
        role: Option<UserRole>,
    },
    /// List the users
    List(Listing),
    /// Give a user another role
    Role {
        /// The user
        name: Name,
        /// What they may do from now on
        #[arg(value_enum)]
        role: UserRole,
    },
    /// Give a user a new password, and end their logins
    Reset {
        /// The user
        name: Name,
        /// Also remove their second factor, if they have lost their phone
        #[arg(long)]
        remove_totp: bool,
    },
    /// Remove a user, and end their logins
    Remove {
        /// The user
        name: Name,
    },
    /// Print a one-time link that creates the first admin in a browser
    Link,
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Add { name, role } => {
            let usual = if logins::has_admin(node)? {
                UserRole::Viewer
            } else {
                UserRole::Admin
            };
            let user = users::add(node, &name, role.unwrap_or(usual), &new_password()?)?;
            say!("{name:?} can log in, as {}.", user.role);
        }
        Command::List(listing) => {
            let users: Vec<_> =
                Paging::all(|paging| users::list(node, paging)).collect::<Result<_>>()?;
            let if_empty =
                "There is no user yet. Add the first admin with `amphikey user add NAME`.";
            listing.print_list(&users, COLUMNS, if_empty)?;
        }
        Command::Role { name, role } => {
            let change = UserChange {
                role: Some(role),
                ..UserChange::default()
            };
            users::update(node, &name, &change)?;
            say!("{name:?} now has the {role} role.");
        }
        Command::Reset { name, remove_totp } => {
            users::show(node, &name)?;
            let change = UserChange {
                role: None,
                password: Some(new_password()?.to_string()),
                remove_totp,
            };
            match users::update(node, &name, &change)?.totp {
                true => say!("{name:?} has the new password, and still needs their second factor."),
                false => say!("{name:?} has the new password."),
            }
        }
        Command::Remove { name } => {
            users::remove(node, &name)?;
            say!(
                "{name:?} is removed. API tokens that they made stay; see `amphikey api-token list`."
            );
        }
        Command::Link => link(node)?,
    }
    Ok(())
}

fn link(node: &mut Node) -> Result<()> {
    let report = node.live.report()?
        .context("the node is not running; start it with `amphikey serve`, or add the admin with `amphikey user add NAME`")?;
    let url = report
        .web
        .context("the web interface is not being served; see `amphikey status`")?;
    let secret = logins::issue_setup_link(node)?
        .context("there is an admin already; `amphikey user reset NAME` sets a new password")?;
    print(&format!("{}\n", amphikey_web_ui::setup_url(&url, &secret)))?;
    say!("It works once, within an hour.");
    Ok(())
}

fn new_password() -> Result<Zeroizing<String>> {
    if !io::stdin().is_terminal() {
        let text = read_text(Path::new("-"))?;
        let line = text.lines().next();
        let line =
            line.context("standard input is empty; pipe the password in, or use a terminal")?;
        return Ok(line.to_owned().into());
    }
    let password = Zeroizing::new(rpassword::prompt_password("New password: ")?);
    let again = Zeroizing::new(rpassword::prompt_password("Again: ")?);
    ensure!(password == again, "the two differ; nothing was changed");
    Ok(password)
}

const COLUMNS: &[Column<User>] = &[
    ("NAME", |user| user.name.to_string()),
    ("ROLE", |user| user.role.to_string()),
    ("TOTP", |user| if user.totp { "on" } else { "off" }.into()),
    ("LAST LOGIN", |user| or_never(user.last_login_at)),
];
