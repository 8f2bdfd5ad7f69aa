use amphikey_model::name::Name;
use amphikey_service::devices::rotation::{self, Rotation};
use amphikey_service::keys::Signature;
use amphikey_service::node::Node;
use anyhow::Result;

use super::output::say;
use super::put_in_force;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The device
    #[arg(required_unless_present = "all")]
    name: Option<Name>,
    /// Every trusted device
    #[arg(long, conflicts_with = "name")]
    all: bool,
    /// The scheme of the new key [default: that of the old one]
    #[arg(long, value_enum)]
    signature: Option<Signature>,
    /// Only the link key, which serves Deniable Mode
    #[arg(long, conflicts_with = "signature")]
    link: bool,
    /// The link key has leaked: refuse it at once, although that interrupts the link
    #[arg(long, requires = "link")]
    now: bool,
}

pub fn run(node: &mut Node, args: Args) -> Result<()> {
    let rotation = match (args.link, args.now) {
        (true, true) => Rotation::LinkKeyNow,
        (true, false) => Rotation::LinkKey,
        (false, _) => Rotation::Key(args.signature),
    };
    let who = match &args.name {
        Some(name) => rotation::rotate(node, name, rotation).map(|()| format!("{name:?}"))?,
        None => format!("{} device(s)", rotation::rotate_all(node, rotation)?),
    };
    put_in_force(node);
    say!(
        "Ordered for {who}: {rotation}. A device that is offline follows when it returns. \
         `amphikey device show NAME` shows its progress."
    );
    Ok(())
}
