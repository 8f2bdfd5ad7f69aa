//! Reading, installing and rebuilding the Debian package.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path};
use std::thread;
use std::time::{Duration, Instant};

use amphikey_model::management::release::{Manifest, PACKAGE_NAME};
use amphikey_service::folder::installation::{Installed, control_field};
use amphikey_service::upgrade::download::measure;
use anyhow::{Context, Result, ensure};
use rustix::fs::{FlockOperation, fcntl_lock};

use super::program::{command, output};

const LOCK_FILE: &str = "/var/lib/dpkg/lock-frontend";
const LOCK_TIMEOUT: Duration = Duration::from_secs(600);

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
        rollback_from: None,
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

/// The lock that apt takes, so that neither it nor a trial cuts into the other.
pub(super) struct Lock {
    _file: File,
}

impl Lock {
    pub fn take() -> Result<Self> {
        let mut options = File::options();
        let file = options.append(true).create(true).open(LOCK_FILE)?;
        let start = Instant::now();
        while fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).is_err() {
            ensure!(
                start.elapsed() < LOCK_TIMEOUT,
                "apt or dpkg has been busy for ten minutes"
            );
            thread::sleep(Duration::from_secs(1));
        }
        Ok(Self { _file: file })
    }
}

/// Keeps every setting that the operator has changed.
pub(super) fn install(deb: &Path, _: &Lock) -> Result<()> {
    let options = ["--force-confold", "--force-confdef", "--install"];
    let mut dpkg = command("dpkg");
    output(dpkg.env("DPKG_FRONTEND_LOCKED", "1").args(options).arg(deb)).map(drop)
}

/// Installs `deb` over a package that may be half unpacked, or have scripts that fail.
pub(super) fn reinstall(deb: &Path, lock: &Lock) -> Result<()> {
    let version = manifest_of(deb)?.version;
    if installed().is_ok_and(|installed| installed.version == version) {
        return Ok(());
    }
    install(deb, lock).or_else(|_| {
        for script in ["prerm", "postrm"] {
            let path = query("--control-path", &[script])?;
            let _ = fs::remove_file(path.trim());
        }
        install(deb, lock)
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
    let (fields, conffiles) = split_status(&query("--status", &[])?);
    fs::write(control.join("control"), fields)?;
    fs::write(control.join("conffiles"), conffiles)?;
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

/// The texts of a package's files `control` and `conffiles`, from its status.
fn split_status(status: &str) -> (String, String) {
    let (mut control, mut conffiles, mut field) = (String::new(), String::new(), "");
    for line in status.lines() {
        if !line.starts_with(' ') {
            field = line.split(':').next().unwrap_or_default();
        }
        match (field, line.split(' ').nth(1)) {
            ("Conffiles", Some(path)) => conffiles.extend([path, "\n"]),
            ("Conffiles" | "Status" | "Config-Version", _) => {}
            _ => control.extend([line, "\n"]),
        }
    }
    (control, conffiles)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rebuilt_package_has_its_settings_as_conffiles_and_none_of_dpkgs_own_fields() {
        let status = "Package: a\nStatus: install ok installed\nConffiles:\n /etc/a 8f9a\n \
                      /etc/b 805b obsolete\nDescription: one\n Status: two\n";
        let (control, conffiles) = split_status(status);
        assert_eq!(control, "Package: a\nDescription: one\n Status: two\n");
        assert_eq!(conffiles, "/etc/a\n/etc/b\n");
    }
}
