//! The signed packages that a hub keeps for its [rollouts](crate::rollouts).

use std::io::{Read, Seek, SeekFrom};
use std::thread;
use std::time::Instant;

use amphikey_model::management::package::{MAX_PACKAGE_LEN, PIECE_LEN};
use amphikey_model::management::release::{Manifest, PackageSignature, ReleaseError};
use amphikey_model::management::version::Version;
use amphikey_model::rollout::Change;
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use crate::prelude::*;
use crate::release_key;

/// Every backup holds them all.
const MAX_PACKAGES: usize = 64;
const MAX_TOTAL_LEN: u64 = 1 << 30;
/// How many pieces one transaction writes or deletes.
const BATCH: usize = 8;
/// Pieces without a package are deleted after this many seconds. Until then they may be arriving.
const ABANDONED: i64 = 3600;
const ADD: &str = "release.add";

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Package {
    pub version: String,
    /// As Debian names it.
    pub architecture: String,
    pub bytes: u64,
    pub sha256: String,
    /// For a rollback, the latest version that it may replace.
    pub rollback_from: Option<String>,
    /// The fingerprint of the release key that has signed it.
    pub signer: String,
    #[schema(value_type = String, format = DateTime)]
    pub added_at: Timestamp,
}

/// The latest version first.
pub fn list(node: &mut Node) -> Result<Vec<Package>> {
    node.hub()?;
    let mut stored = node.view(UserRole::Viewer, "release.list", |it| it.packages())?;
    stored.sort_by(|(a, _), (b, _)| {
        let (a, b) = (a.unverified(), b.unverified());
        (&b.version, &a.architecture).cmp(&(&a.version, &b.architecture))
    });
    Ok(stored.iter().map(|(it, at)| Package::of(it, *at)).collect())
}

/// Checks a package against its signature file and the release key, and only then stores it. Adding
/// it again replaces its signature, as with one for a rollback.
pub fn add(
    node: &mut Node,
    signature: Option<&str>,
    file: &mut (impl Read + Seek),
) -> Result<Package> {
    node.hub()?;
    let mut audited = AuditedAction::operator(ADD, "");
    node.authorise(&audited)?;
    let checked = check(node, signature, file, &mut audited);
    let signature = node.audit_if_refused(&audited, checked)?;
    let manifest = signature.unverified();

    let strays = node.read(|tables| tables.strays(tables.now()?.as_second() - ABANDONED))?;
    strays.iter().try_for_each(|it| delete_pieces(node, it))?;
    let stored = node.read(|tables| tables.packages())?;
    if !stored
        .iter()
        .any(|(it, _)| it.unverified().sha256 == manifest.sha256)
        && let Err(error) = store_pieces(node, manifest, file)
    {
        // A later call deletes what this cannot.
        let _ = delete_pieces(node, &manifest.sha256);
        return Err(error);
    }
    node.change(audited, |tables, _| {
        require_room(tables, manifest)?;
        ensure!(
            tables.count_pieces(&manifest.sha256)? == manifest.size.div_ceil(PIECE_LEN as u64),
            Refusal::unavailable("that package was being removed meanwhile; add it again")
        );
        tables.put_package(&signature)?;
        Ok(Package::of(&signature, tables.now()?))
    })
}

/// Removes the packages of a version, or only that for one architecture.
pub fn remove(node: &mut Node, version: &str, architecture: Option<&str>) -> Result<()> {
    node.hub()?;
    let removed = node.change(
        AuditedAction::operator("release.remove", version),
        |tables, audited| {
            let mut manifests = Vec::from_iter(
                require_version(tables, version)?
                    .iter()
                    .map(|it| it.unverified().clone()),
            );
            manifests.retain(|it| architecture.is_none_or(|meant| it.architecture == meant));
            let Some(first) = manifests.first() else {
                bail!(
                    Refusal::not_found(format!("{version} has no package for that architecture"))
                        .at("architecture")
                );
            };
            for row in tables.open_rollouts()? {
                ensure!(
                    !matches!(&row.rollout.change, Change::Release(it) if is_version(first, it)),
                    Refusal::conflict(format!(
                        "rollout {} needs {version}; let it finish, or cancel it",
                        row.id
                    ))
                );
            }
            audited.detail =
                Vec::from_iter(manifests.iter().map(|it| &*it.architecture)).join(", ");
            manifests
                .iter()
                .try_for_each(|it| tables.delete_package(&it.sha256))?;
            Ok(manifests)
        },
    )?;
    removed
        .iter()
        .try_for_each(|it| delete_pieces(node, &it.sha256))
}

/// The signatures of a version's packages, for the running hub.
pub fn signatures(node: &mut Node, version: &str) -> Result<Vec<PackageSignature>> {
    node.read(|tables| of_version(tables, version))
}

/// A package's bytes from `offset` to the end of their piece, for the running hub.
pub fn read_piece(node: &mut Node, sha256: &str, offset: u64) -> Result<Vec<u8>> {
    let (number, start) = (
        offset / PIECE_LEN as u64,
        (offset % PIECE_LEN as u64) as usize,
    );
    let piece = node.read(|tables| tables.piece(sha256, number))?;
    let mut piece = piece
        .filter(|it| it.len() > start)
        .context("the package is no longer stored")?;
    Ok(piece.split_off(start))
}

/// Refuses a version that the hub lacks, or whose signatures its release key no longer covers.
pub(crate) fn require_usable(tables: &Tables<'_>, version: &str) -> Result<()> {
    for signature in require_version(tables, version)? {
        let verified = signature.verify(release_key::require(tables)?);
        verified.map_err(|error| Refusal::conflict(error.to_string()).at("version"))?;
    }
    Ok(())
}

fn require_version(tables: &Tables<'_>, version: &str) -> Result<Vec<PackageSignature>> {
    let signatures = of_version(tables, version)?;
    ensure!(
        !signatures.is_empty(),
        Refusal::not_found(format!("this hub has no package of version {version:?}"))
            .at("version")
            .hint("see `amphikey release list`")
    );
    Ok(signatures)
}

fn of_version(tables: &Tables<'_>, version: &str) -> Result<Vec<PackageSignature>> {
    let all = tables
        .packages()?
        .into_iter()
        .map(|(signature, _)| signature);
    Ok(all
        .filter(|it| is_version(it.unverified(), version))
        .collect())
}

fn is_version(manifest: &Manifest, version: &str) -> bool {
    (version.parse::<Version>()).is_ok_and(|it| it == manifest.version)
}

/// The cheap checks come first.
fn check(
    node: &mut Node,
    signature: Option<&str>,
    file: &mut (impl Read + Seek),
    audited: &mut AuditedAction,
) -> Result<PackageSignature> {
    let size = file
        .seek(SeekFrom::End(0))
        .context("cannot read the package")?;
    ensure!(
        size <= MAX_PACKAGE_LEN,
        refusal(ReleaseError::TooLarge(size))
    );
    let Some(signature) = signature.filter(|text| !text.trim().is_empty()) else {
        let refusal =
            Refusal::invalid("the package is unsigned: no signature file has come with it");
        bail!(
            refusal
                .at("signature")
                .hint("make one with `amphikey release sign`")
        );
    };
    let signature = PackageSignature::parse(signature).map_err(refusal)?;
    let manifest = signature.unverified();
    audited.subject = format!("{} for {}", manifest.version, manifest.architecture);
    let kind = manifest.rollback_in_words();
    audited.detail = format!(
        "SHA-256 {}, signed{kind} by {}",
        manifest.sha256,
        signature.signer()
    );
    node.read(|tables| {
        signature
            .verify(release_key::require(tables)?)
            .map_err(refusal)?;
        require_room(tables, manifest)
    })?;
    ensure!(size == manifest.size, refusal(ReleaseError::OtherContent));
    read_checked(manifest, file, |_, _| Ok(()))?;
    Ok(signature)
}

fn require_room(tables: &Tables<'_>, new: &Manifest) -> Result<()> {
    let stored = tables.packages()?;
    let all = stored.iter().map(|(it, _)| it.unverified());
    let others = Vec::from_iter(all.filter(|it| it.sha256 != new.sha256));
    let (version, architecture) = (&new.version, &new.architecture);
    ensure!(
        !others
            .iter()
            .any(|it| it.version == *version && it.architecture == *architecture),
        Refusal::conflict(format!(
            "this hub has another package of {version} for {architecture}; give this one a new version, or remove that"
        ))
    );
    let total = others.iter().map(|it| it.size).sum::<u64>() + new.size;
    ensure!(
        others.len() < MAX_PACKAGES && total <= MAX_TOTAL_LEN,
        Refusal::conflict(format!(
            "a hub keeps at most {MAX_PACKAGES} packages, of {} MiB together; remove an old one",
            MAX_TOTAL_LEN >> 20
        ))
    );
    Ok(())
}

/// Passes the file on in batches, each with the number of its first piece. Fails at the end unless
/// it is the one that was signed.
fn read_checked(
    manifest: &Manifest,
    file: &mut (impl Read + Seek),
    mut take: impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<()> {
    file.rewind()?;
    let (mut hash, mut size, mut batch) = (Sha256::new(), 0, Vec::new());
    while size < manifest.size {
        batch.clear();
        let mut part = file
            .by_ref()
            .take((manifest.size - size).min((BATCH * PIECE_LEN) as u64));
        if part
            .read_to_end(&mut batch)
            .context("cannot read the package")?
            == 0
        {
            break;
        }
        hash.update(&batch);
        take(size / PIECE_LEN as u64, &batch)?;
        size += batch.len() as u64;
    }
    Ok(manifest
        .check_content(size, &hash.finalize())
        .map_err(refusal)?)
}

fn store_pieces(node: &mut Node, manifest: &Manifest, file: &mut (impl Read + Seek)) -> Result<()> {
    read_checked(manifest, file, |first, batch| {
        write_in_turn(node, |tables| {
            let mut pieces = (first..).zip(batch.chunks(PIECE_LEN));
            pieces.try_for_each(|(number, piece)| tables.put_piece(&manifest.sha256, number, piece))
        })
    })
}

fn delete_pieces(node: &mut Node, sha256: &str) -> Result<()> {
    while write_in_turn(node, |tables| tables.delete_stray_pieces(sha256, BATCH))? {}
    Ok(())
}

/// Then leaves the lock to others for as long, since SQLite keeps no queue of those who wait.
fn write_in_turn<T>(node: &mut Node, change: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let outcome = node.write(change)?;
    thread::sleep(start.elapsed());
    Ok(outcome)
}

fn refusal(error: ReleaseError) -> Refusal {
    match error {
        ReleaseError::TooLarge(_) => Refusal::too_large(error.to_string()).at("file"),
        ReleaseError::OtherContent => Refusal::invalid(error.to_string()).at("file"),
        _ => Refusal::invalid(error.to_string()).at("signature"),
    }
}

impl Package {
    fn of(signature: &PackageSignature, added_at: Timestamp) -> Self {
        let manifest = signature.unverified();
        Self {
            version: manifest.version.to_string(),
            architecture: manifest.architecture.clone(),
            bytes: manifest.size,
            sha256: manifest.sha256.clone(),
            rollback_from: manifest.rollback_from.as_ref().map(Version::to_string),
            signer: signature.signer().to_string(),
            added_at,
        }
    }
}
