//! The `release` commands for the packages that a hub keeps.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use amphikey_model::management::release::MAX_SIGNATURE_LEN;
use amphikey_service::node::Node;
use amphikey_service::packages::{self, Package};
use amphikey_store::files::open;
use anyhow::{Context, Result};

use super::files::read_typed_text;
use super::output::{Column, Listing, or_dash, say};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Check a signed package, and keep it on this hub for rollouts
    Add {
        deb: PathBuf,
        /// [default: DEB.sig]
        #[arg(long, value_name = "FILE")]
        signature: Option<PathBuf>,
        #[command(flatten)]
        listing: Listing,
    },
    /// List this hub's packages
    List(Listing),
    /// Remove a version's packages from this hub
    Remove {
        version: String,
        /// Only the package for this one
        #[arg(long)]
        architecture: Option<String>,
    },
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Add {
            deb,
            signature,
            listing,
        } => {
            let mut file = open(&deb).with_context(|| format!("cannot open {}", deb.display()))?;
            let signature = signature.or_else(|| beside(&deb));
            let signature =
                (signature.map(|it| read_typed_text(&it, MAX_SIGNATURE_LEN))).transpose()?;
            let package = packages::add(node, signature.as_deref(), &mut file)?;
            let Package {
                version,
                architecture,
                ..
            } = &package;
            say!(
                "Added {version} for {architecture}. Next: `amphikey rollout start {version} --all`."
            );
            listing.print(&package, "")
        }
        Command::List(listing) => {
            let columns: &[Column<Package>] = &[
                ("VERSION", |it| it.version.clone()),
                ("ARCHITECTURE", |it| it.architecture.clone()),
                ("BYTES", |it| it.bytes.to_string()),
                ("ROLLBACK FROM", |it| or_dash(&it.rollback_from)),
                ("ADDED", |it| it.added_at.to_string()),
                ("SHA-256", |it| it.sha256.clone()),
            ];
            listing.print_list(
                &packages::list(node)?,
                columns,
                "This hub has no package yet.",
            )
        }
        Command::Remove {
            version,
            architecture,
        } => {
            packages::remove(node, &version, architecture.as_deref())?;
            say!("Removed.");
            Ok(())
        }
    }
}

/// The signature file beside a package, unless there is none.
fn beside(deb: &Path) -> Option<PathBuf> {
    let path = deb.with_added_extension("sig");
    let is_missing = open(&path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    (!is_missing).then_some(path)
}
