//! Moving old sessions out of the store, into sealed files that verify by themselves.

use std::fs;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use amphikey::{Fingerprint, Identity, PublicKey};
use amphikey_model::evidence::unix_seconds;
use amphikey_store::evidence;
use amphikey_store::evidence::{
    Export, Selection, Session, Signer, StoredFile, TrustedKeys, Withholding, stored_files,
};
use amphikey_store::files::Output;
use amphikey_store::privilege::with_access_to;

use super::upkeep::{Removal, audit_removals};
use super::{Moment, complete_keys};
use crate::folder::{cannot, make_folder};
use crate::prelude::*;

/// How many sessions share a transaction of the audit log.
const BATCH: usize = 100;

#[derive(Debug, Default)]
pub struct Archived {
    pub sessions: usize,
    pub bytes: u64,
}

/// Trusts every key, to check a file that this node has just exported.
struct AnyKey;

impl TrustedKeys for AnyKey {
    fn accepts(&self, _: Signer, _: Fingerprint) -> bool {
        true
    }

    fn key(&self, _: Fingerprint) -> Option<PublicKey> {
        None
    }
}

/// Moves this node's closed sessions last written `before` then. Each is deleted only after its
/// file in `folder` is verified and fsynced. `warn` is told of those that stay.
pub fn archive(
    node: &mut Node,
    before: Moment,
    folder: &Path,
    mut warn: impl FnMut(String),
) -> Result<Archived> {
    node.require(UserRole::Admin, "evidence.archive", "")?;

    let cannot_use = cannot("use", folder);
    with_access_to(folder, || make_folder(folder)).with_context(cannot_use)?;
    let target = with_access_to(folder, || folder.canonicalize()).with_context(cannot_use)?;
    ensure!(
        node.folder.evidence().canonicalize().ok().as_ref() != Some(&target),
        Refusal::invalid("that is the store itself; name another folder").at("to")
    );

    let (identity, why) = (node.identity()?, format!("moved to {}", target.display()));
    let mut files = stored_files(&node.folder.evidence())?;
    files.retain(|file| unix_seconds(file.written) < before.seconds());
    let mut archived = Archived::default();
    for batch in files.chunks(BATCH) {
        let mut moved = Vec::new();
        for file in batch {
            match seal_for_archive(node, file, &identity) {
                Ok(Some((device, sealed))) => {
                    // Both ends have the same name for a session, and may share a folder.
                    let end = if node.is_hub() { "hub" } else { "field" };
                    write_durably(&target, &format!("{end}-{}", file.name), &sealed)?;
                    moved.push((file, device));
                }
                Ok(None) => {}
                Err(error) => warn(format!("{} stays in the store: {error:#}", file.name)),
            }
        }
        let removals = moved.iter().map(|(file, device)| Removal {
            name: &file.name,
            device: Some(*device),
            len: file.len,
            written: unix_seconds(file.written),
            why: &why,
        });
        let names = Vec::from_iter(moved.iter().map(|(file, _)| file.name.as_str()));
        let has_copies = node.is_in_cluster();
        audit_removals(
            node,
            "evidence.archive",
            &Vec::from_iter(removals),
            |tables| match has_copies {
                true => tables.delete_evidence(&names),
                false => Ok(()),
            },
        )?;
        for (file, _) in &moved {
            fs::remove_file(&file.path).with_context(cannot("delete", &file.path))?;
            (archived.sessions, archived.bytes) =
                (archived.sessions + 1, archived.bytes + file.len);
        }
    }
    Ok(archived)
}

/// `None` for a session that is open, or has nothing to show.
fn seal_for_archive(
    node: &mut Node,
    file: &StoredFile,
    identity: &Identity,
) -> Result<Option<(Fingerprint, Vec<u8>)>> {
    let head = file.head()?;
    if !head.is_closed {
        return Ok(None);
    }
    let mut session = Session::read(BufReader::new(File::open(&file.path)?))?;
    if let Some(fault) = session.contents.fault.take() {
        return Err(fault.context("it is damaged, so an archive would be incomplete"));
    }
    let items = session.contents.items();
    if items.into_iter().all(|item| item.content.is_none()) {
        return Ok(None);
    }
    complete_keys(node, &mut session)?;
    let (selection, mut sealed) = (Selection::everything(Default::default()), Vec::new());
    // An archive withholds nothing.
    let withholding = Withholding {
        ids: Vec::new(),
        includes_secrets: true,
    };
    let mut export = Export::start(&mut sealed, &selection, &withholding)?;
    export.add(session)?;
    export.seal(identity)?;
    evidence::verify(sealed.as_slice(), &AnyKey, |_, _| {})?;
    Ok(Some((head.device, sealed)))
}

fn write_durably(folder: &Path, name: &str, content: &[u8]) -> Result<()> {
    let path = folder.join(name);
    let write = || {
        let mut out = Output::create(&path)?;
        std::io::Write::write_all(&mut out, content)?;
        out.finish()?;
        amphikey_store::files::open(folder)?.sync_all()
    };
    write().with_context(cannot("write", &path))
}
