//! Taking a package from the hub, and handing it to the privileged unit.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use amphikey_model::management::package::{InstallPackage, OfferPackage, Offered, PackagePiece};
use amphikey_model::management::release::{Manifest, PackageSignature};
use amphikey_model::management::trial::TrialState;
use amphikey_store::files::write_atomically;
use sha2::{Digest, Sha256};

use super::{Request, require_pin, room};
use crate::folder::installation::{Installation, Installed};
use crate::folder::{Folder, cannot, create_private, make_folder, read_file};
use crate::prelude::*;
use crate::trials::{self, Change};

/// Two hubs may call at once.
fn lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn offer(folder: &Folder, offer: &OfferPackage) -> Result<Offered> {
    let _lock = lock();
    let signature = PackageSignature::parse(&offer.signature)?;
    let (installation, installed) = check(folder, &signature)?;
    let manifest = signature.unverified();
    if manifest.version == installed.version {
        discard(folder);
        return Ok(Offered::Installed);
    }

    let is_resumed = stored_signature(folder, &manifest.sha256).is_ok()
        && (downloaded(folder) < manifest.size || check_whole(folder, manifest).is_ok());
    if !is_resumed {
        discard(folder);
    }
    let (size, has) = (manifest.size, downloaded(folder));
    room::require(folder, &installation, &installed, size, size - has)?;
    make_folder(&folder.upgrade()).with_context(cannot("make", &folder.upgrade()))?;
    write_atomically(&folder.upgrade_signature(), &signature.to_string())?;
    Ok(Offered::Has(has))
}

/// Returns how many bytes it has now. A piece that does not follow them is ignored.
pub fn take_piece(folder: &Folder, piece: &PackagePiece, bytes: &[u8]) -> Result<u64> {
    let _lock = lock();
    let signature = stored_signature(folder, &piece.sha256)?;
    let (manifest, has) = (signature.unverified(), downloaded(folder));
    if piece.offset != has {
        return Ok(has);
    }
    let has = has + bytes.len() as u64;
    ensure!(
        has <= manifest.size,
        "that piece goes past the package's end"
    );

    let path = folder.upgrade_package();
    let append = || {
        let existing = File::options().append(true).open(&path);
        let mut file = existing.or_else(|_| create_private(&path))?;
        file.write_all(bytes).and_then(|()| file.sync_data())
    };
    // A download must not be what keeps a disk full.
    (append().with_context(cannot("write", &path))).inspect_err(|_| discard(folder))?;
    if has == manifest.size {
        check_whole(folder, manifest)?;
    }
    Ok(has)
}

pub fn install(node: &mut Node, order: &InstallPackage) -> Result<()> {
    let (_lock, folder) = (lock(), &node.folder.clone());
    if trials::state(folder, order.id)? != TrialState::Unknown {
        return Ok(());
    }
    let signature = stored_signature(folder, &order.sha256)?;
    let (installation, installed) = check(folder, &signature)?;
    let manifest = signature.unverified();
    ensure!(
        downloaded(folder) >= manifest.size,
        "it does not have all of the package yet"
    );
    check_whole(folder, manifest)?;
    room::require(folder, &installation, &installed, manifest.size, 0)?;

    let detail = format!("in place of {}, on trial", installed.version);
    tracing::info!("the hub has {} installed {detail}", manifest.version);
    node.record(AuditedAction::admin("release.install", &manifest.version).with_detail(detail))?;
    let request = serde_json::to_string(&Request {
        id: order.id,
        trial_seconds: order.trial_seconds,
    })?;
    let ask = || write_atomically(&folder.upgrade_request(), &request);
    trials::begin(folder, order.id, Change::Package, ask).map(drop)
}

/// The size and SHA-256 of all that `file` holds.
pub fn measure(mut file: impl Read) -> std::io::Result<(u64, [u8; 32])> {
    let (mut size, mut hash, mut buffer) = (0, Sha256::new(), vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok((size, hash.finalize().into())),
            len => {
                hash.update(&buffer[..len]);
                size += len as u64;
            }
        }
    }
}

fn check(folder: &Folder, signature: &PackageSignature) -> Result<(Installation, Installed)> {
    let installation = Installation::serving(folder)
        .context("it was not installed from the Debian package, so it cannot upgrade itself")?;
    let manifest = signature.verify(require_pin(&installation)?)?;
    trials::require_none_running(folder)?;
    let installed = installation.installed()?;
    manifest.check_replaces(&installed.version, &installed.architecture)?;
    Ok((installation, installed))
}

fn stored_signature(folder: &Folder, sha256: &str) -> Result<PackageSignature> {
    let stored = read_file(&folder.upgrade_signature(), PackageSignature::parse).ok();
    (stored.filter(|stored| stored.unverified().sha256 == sha256))
        .context("it has not been offered that package, or has discarded it")
}

fn downloaded(folder: &Folder) -> u64 {
    fs::metadata(folder.upgrade_package()).map_or(0, |file| file.len())
}

fn check_whole(folder: &Folder, manifest: &Manifest) -> Result<()> {
    let check = || {
        let (size, sha256) = measure(File::open(folder.upgrade_package())?)?;
        anyhow::Ok(manifest.check_content(size, &sha256)?)
    };
    (check().context("it has discarded the download")).inspect_err(|_| discard(folder))
}

/// The package goes first, so that none is ever taken for the start of another.
fn discard(folder: &Folder) {
    let _ = fs::remove_file(folder.upgrade_package());
    let _ = fs::remove_file(folder.upgrade_signature());
}
