use amphikey_service::keys::encryption;
use amphikey_service::node::Node;
use amphikey_store::vault::{Passphrase, Purpose};
use anyhow::Result;

use super::output::say;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Encrypt this node's private keys under a passphrase. The node must be stopped
    ///
    /// The passphrase comes from the systemd credential "passphrase", from AMPHIKEY_PASSPHRASE, or
    /// from a prompt.
    Encrypt,
    /// Change the passphrase of the private keys. The node may keep running
    ///
    /// The new one comes from the systemd credential "new-passphrase", from
    /// AMPHIKEY_NEW_PASSPHRASE, or from a prompt.
    Passphrase,
    /// Store the private keys without a passphrase again. The node must be stopped
    Decrypt,
}

/// For the commands that fill an empty state folder.
#[derive(Debug, clap::Args)]
pub struct Encrypt {
    /// Encrypt the private keys under a passphrase, from the systemd credential "passphrase",
    /// AMPHIKEY_PASSPHRASE or a prompt
    #[arg(long)]
    encrypt: bool,
}

impl Encrypt {
    pub fn passphrase(&self) -> Result<Option<Passphrase>> {
        self.encrypt
            .then(|| Passphrase::obtain(Purpose::First))
            .transpose()
    }
}

pub fn run(node: &mut Node, command: Command) -> Result<()> {
    match command {
        Command::Encrypt => {
            let purpose = match node.folder.is_encrypted() {
                true => Purpose::Unlock,
                false => Purpose::First,
            };
            match encryption::encrypt(node, || Passphrase::obtain(purpose))? {
                0 => say!("The keys are encrypted already."),
                count => {
                    say!(
                        "Encrypted {count} private file(s). The node now needs the passphrase at each start."
                    );
                    say!("The disk may keep traces of the plain keys until you rotate them.");
                }
            }
        }
        Command::Passphrase => {
            encryption::change_passphrase(node, || Passphrase::obtain(Purpose::Replacement))?;
            say!(
                "The passphrase is changed. Update the node's systemd credential before its next start."
            );
        }
        Command::Decrypt => {
            let count = encryption::decrypt(node)?;
            say!("Decrypted {count} private file(s). Only their permissions protect them now.");
        }
    }
    Ok(())
}
