//! Reading, installing and rebuilding the Debian package.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path};

use amphikey_model::management::release::{Manifest, PACKAGE_NAME};
use amphikey_service::folder::installation::{Installed, control_field};
use amphikey_service::upgrade::download::measure;
use anyhow::{Context, Result};

use super::program::{command, output};

/// Describes a package's file, as not being a rollback.
pub fn manifest_of(deb: &Path) -> Result<Manifest> {
    let measured = File::open(deb).and_then(measure);
    let (size, sha256) = measured.with_context(|| format!("cannot read {}", deb.display()))?;
    // With the caller's PATH: a machine for signing may not be Debian.
    let mut read = std::process::Command::new("dpkg-deb");
    let control = output(read.arg("--field").arg(path::absolute(deb)?))
        .with_context(|| format!("cannot read {} as a Debian package", deb.display()))?;
    let field = |name| control_field(&control, name).context(format!("the package has no {name}"));
    Ok(Manifest {
        package: field("Package")?.into(),
        version: field("Version")?.parse()?,
        architecture: field("Architecture")?.into(),
        size,
        sha256: hex::encode(sha256),
        is_rollback: false,
    })
}

fn query(action: &str, more: &[&str]) -> Result<String> {
    output(
        command("dpkg-query")
            .args([action, PACKAGE_NAME])
            .args(more),
    )
}

/// Unlike dpkg's status file, this knows of a run that was interrupted.
pub(super) fn installed() -> Result<Installed> {
    Installed::parse(&query("--status", &[])?)
}

/// Keeps every setting that the operator has changed.
pub(super) fn install(deb: &Path) -> Result<()> {
    let options = ["--force-confold", "--force-confdef", "--install"];
    output(command("dpkg").args(options).arg(deb)).map(drop)
}

/// Installs `deb` over a package that may be half unpacked, or have scripts that fail.
pub(super) fn reinstall(deb: &Path) -> Result<()> {
    let version = manifest_of(deb)?.version;
    if installed().is_ok_and(|installed| installed.version == version) {
        return Ok(());
    }
    install(deb).or_else(|_| {
        for script in ["prerm", "postrm"] {
            let path = query("--control-path", &[script])?;
            let _ = fs::remove_file(path.trim());
        }
        install(deb)
    })
}

/// Packs what dpkg has installed into `deb`, by way of the new folder `tree`.
pub(super) fn repack(tree: &Path, deb: &Path) -> Result<()> {
    let listing = query("--listfiles", &[])?;
    let paths = listing.lines().filter(|line| line.starts_with('/'));
    let paths = Vec::from_iter(paths.map(Path::new));
    let folders = HashSet::<_>::from_iter(paths.iter().filter_map(|path| path.parent()));
    for path in &paths {
        let copy = tree.join(path.strip_prefix("/")?);
        // Such a folder as /lib may be a link here.
        if folders.contains(path) || path.is_dir() && !path.is_symlink() {
            fs::create_dir_all(copy.components().as_path())?;
        } else if path.is_symlink() {
            symlink(fs::read_link(path)?, copy)?;
        } else if path.exists() {
            fs::copy(path, copy).with_context(|| format!("cannot copy {}", path.display()))?;
        }
    }
    // If a changed setting were packed, dpkg would take it for a default, and later replace it.
    let changed = output(command("dpkg").args(["--verify", PACKAGE_NAME]))?;
    for (_, path) in changed.lines().filter_map(|line| line.split_once(" c /")) {
        fs::write(tree.join(path), "")?;
    }

    let control = tree.join("DEBIAN");
    fs::create_dir(&control)?;
    fs::write(
        control.join("control"),
        as_control(&query("--status", &[])?),
    )?;
    for name in query("--control-list", &[])?.lines() {
        let (path, text) = (control.join(name), query("--control-show", &[name])?);
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        fs::write(&path, text)?;
        fs::set_permissions(path, Permissions::from_mode(mode))?;
    }
    let options = ["-Znone", "--root-owner-group", "--build"];
    let mut build = command("dpkg-deb");
    // Its temporary file is as large as the package, and /tmp may be small.
    build.env("TMPDIR", tree.parent().unwrap_or(tree));
    output(build.args(options).args([tree, deb])).map(drop)
}

/// Leaves out the fields that dpkg adds to an installed package.
fn as_control(status: &str) -> String {
    let mut is_kept = true;
    let lines = status.split_inclusive('\n').filter(|line| {
        if let Some((name, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
            is_kept = !["Status", "Conffiles", "Config-Version"].contains(&name);
        }
        is_kept
    });
    lines.collect()
}
