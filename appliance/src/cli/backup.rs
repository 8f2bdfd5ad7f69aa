use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use amphikey::Fingerprint;
use amphikey_service::backup::{self, Backup, BackupOptions, BackupSummary, recovery};
use amphikey_service::folder::Folder;
use amphikey_service::node::Node;
use amphikey_store::backup::{MAGIC, NodeRole, RecoveryKey};
use amphikey_store::files;
use amphikey_store::files::read_text;
use amphikey_store::privilege::with_access_to;
use amphikey_store::vault::{Passphrase, Purpose};
use anyhow::{Context, Result, ensure};

use super::files::{open_input, write_file};
use super::output::{Listing, say};
use super::passphrase::Encrypt;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Make a recovery key pair. It needs no node, and is best done on an offline machine
    Keygen {
        /// Where the private half goes. The public half goes to FILE.pub
        file: PathBuf,
    },
    /// Seal this node's backups to a recovery key
    SetKey {
        /// The public half, from `amphikey backup keygen`
        file: PathBuf,
    },
    /// Print the fingerprint of the recovery key that backups are sealed to
    ShowKey(Listing),
    /// Back up this node, running or not, into one file
    Create {
        /// The backup, or - for standard output
        file: PathBuf,
        /// Leave out the evidence of commands, which can be large
        #[arg(long)]
        no_evidence: bool,
    },
    /// Check that a backup is whole and signed, and show what it holds. It needs no node
    #[command(visible_alias = "inspect")]
    Verify {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        listing: Listing,
    },
}

#[derive(Debug, clap::Args)]
pub struct RestoreArgs {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    encrypt: Encrypt,
}

#[derive(Debug, clap::Args)]
pub struct Source {
    /// The backup, or - for standard input
    file: PathBuf,
    /// The private half of the recovery key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Accept only a backup signed by the node with this fingerprint
    #[arg(long)]
    fingerprint: Option<Fingerprint>,
}

impl Source {
    fn open(&self) -> Result<Backup<Box<dyn Read + Send>>> {
        let key = RecoveryKey::from_pem(&read_text(&self.key)?)
            .with_context(|| format!("cannot use {}", self.key.display()))?;
        let input = open_input(&self.file)?;
        Backup::open(input, &key, self.fingerprint).with_context(|| self.cannot("use"))
    }

    fn cannot(&self, verb: &str) -> String {
        format!("cannot {verb} {}", self.file.display())
    }

    fn warn_unless_pinned(&self) {
        if self.fingerprint.is_none() {
            say!(
                "Compare the fingerprint with your records, or give it with --fingerprint: anyone who has\n\
                 the public recovery key can make a backup of a node of their own."
            );
        }
    }
}

pub fn run(folder: Folder, command: Command) -> Result<()> {
    match command {
        Command::Keygen { file } => keygen(&file),
        Command::SetKey { file } => {
            let key = backup::set_recovery_key(&mut Node::open(folder)?, &read_text(&file)?)?;
            say!(
                "Backups are now sealed to the recovery key {}",
                key.fingerprint
            );
            Ok(())
        }
        Command::ShowKey(listing) => {
            let key = backup::recovery_key(&Node::open(folder)?)?;
            let key =
                key.context("this node has no recovery key; run `amphikey backup set-key`")?;
            listing.print(&key, &format!("{}\n", key.fingerprint))
        }
        Command::Create { file, no_evidence } => {
            let options = BackupOptions {
                evidence: !no_evidence,
            };
            let summary = create(&mut Node::open(folder)?, options, &file)?;
            say!("Backed up to {}\n{}", file.display(), describe(&summary));
            Ok(())
        }
        Command::Verify { source, listing } => {
            let summary = source.open()?.verify();
            let summary = summary.with_context(|| source.cannot("use"))?;
            let text = format!("The backup is whole and signed.\n{}\n", describe(&summary));
            listing.print(&summary, &text)?;
            source.warn_unless_pinned();
            Ok(())
        }
    }
}

fn keygen(private: &Path) -> Result<()> {
    let (key, public) = (RecoveryKey::generate(), private.with_added_extension("pub"));
    let halves = [
        (private, key.to_pem()),
        (&public, key.public_key().to_pem().into()),
    ];
    for (path, _) in &halves {
        ensure!(
            !path.exists(),
            "{} exists, and backups may depend on it; choose another name",
            path.display()
        );
    }
    for (path, text) in &halves {
        write_file(path, |file| Ok(file.write_all(text.as_bytes())?))?;
    }
    say!("Made the recovery key {}", key.public_key().fingerprint());
    say!(
        "Keep {} offline, in two places: it opens every backup, and nothing else does.",
        private.display()
    );
    say!(
        "Next, on each node: `amphikey backup set-key {}`",
        public.display()
    );
    Ok(())
}

fn create(node: &mut Node, options: BackupOptions, path: &Path) -> Result<BackupSummary> {
    if path == Path::new("-") {
        ensure!(
            !io::stdout().is_terminal(),
            "a backup is not text; name a file, or pipe it somewhere"
        );
        // The context makes a closed pipe a failure; see `is_closed_output`.
        let written = backup::create(node, options)?.write_to(io::stdout().lock());
        return written.context("cannot finish the backup");
    }
    let is_backup = || {
        let mut start = [0; MAGIC.len()];
        let read = files::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == *MAGIC
    };
    let found = with_access_to(path, || path.metadata()).ok();
    ensure!(
        found.is_none_or(|found| found.is_file() && is_backup()),
        "{} exists and is not a backup; name a new file",
        path.display()
    );
    write_file(path, |file| {
        let written = backup::create(node, options)?.write_to(file);
        written.with_context(|| format!("cannot finish {}", path.display()))
    })
}

pub fn restore(folder: Folder, args: RestoreArgs) -> Result<()> {
    let RestoreArgs { source, encrypt } = args;
    let backup = source.open()?;
    let passphrase = match backup.has_encrypted_keys() {
        true => Some(Passphrase::obtain(Purpose::First).context(
            "the keys in this backup were encrypted and stay so, under the old passphrase or a new one",
        )?),
        false => encrypt.passphrase()?,
    };
    let summary = backup
        .restore(&folder, passphrase.as_ref())
        .with_context(|| source.cannot("restore"))?;

    say!(
        "Restored into {}\n{}",
        folder.path().display(),
        describe(&summary)
    );
    source.warn_unless_pinned();
    match passphrase {
        Some(_) => say!("The private keys are encrypted under the passphrase that you gave."),
        None => say!("The private keys are not encrypted, as on the old machine."),
    }
    if summary.manifest.role == NodeRole::Hub {
        say!("The link secret is new, and devices fetch their new link keys by themselves.");
        say!("Exported link keys and open enrolment tokens no longer work.");
        say!("The registry is in SQLite; `amphikey migrate` moves it to PostgreSQL.");
    }
    say!("Keep the old machine off, and check the addresses in amphikey.toml.");
    let review = recovery::review(&mut Node::open(folder)?)?;
    if review.code.is_some() {
        say!("\nUntil you confirm, no token or password works, and a hub links with nobody.");
        say!("{}", super::recovery::describe(&review)?.trim_end());
    }
    Ok(())
}

fn describe(summary: &BackupSummary) -> String {
    let manifest = &summary.manifest;
    let (role, ap_title) = (manifest.role, manifest.ap_title.escape_debug());
    let (made_at, release) = (manifest.made_at, manifest.release.escape_debug());
    let evidence = match manifest.includes_evidence {
        true => format!(
            "{} session(s), {} bytes",
            summary.evidence_sessions, summary.evidence_bytes
        ),
        false => "left out".into(),
    };
    [
        format!("  Node          {role} {ap_title}"),
        format!("  Fingerprint   {}", summary.fingerprint),
        format!("  Made          {made_at}, by release {release}"),
        format!("  Recovery key  {}", summary.recovery_key),
        format!("  Files         {}", summary.files.join(", ")),
        format!("  Registry      {} bytes", summary.registry_bytes),
        format!("  Evidence      {evidence}"),
    ]
    .join("\n")
}
