//! The steps, on a machine with systemd and dpkg.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use amphikey::Fingerprint;
use amphikey_model::management::package::MAX_PACKAGE_LEN;
use amphikey_model::management::release::{MAX_SIGNATURE_LEN, Manifest, PackageSignature};
use amphikey_model::management::trial::TrialId;
use amphikey_service::folder::Folder;
use amphikey_service::folder::installation::{Installation, publish};
use amphikey_service::folder::system_service::STATE_FOLDER;
use amphikey_service::upgrade::download::measure;
use amphikey_service::upgrade::{Request, note_of_call, require_pin, room};
use anyhow::{Context, Result, ensure};

use super::program::{command, output, output_within};
use super::steps::{Machine, Record, Step};
use super::{dpkg, handed_over};

const SERVICE: &str = "amphikey.service";
const PROGRAM: &str = "/usr/bin/amphikey";
const GUARD: &str = "amphikey-upgrade-guard.service";
const UNITS: &str = "/etc/systemd/system";
const POLL: Duration = Duration::from_secs(1);
const STATUS_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REQUEST_LEN: u64 = 1024;

// In the folder for one trial.
const NEW: &str = "new.deb";
const FORMER: &str = "former.deb";
/// The former package's files. They stay, as the room that dpkg needs to go back.
const FORMER_TREE: &str = "former";
const FORMER_PROGRAM: &str = "amphikey";
const FORMER_STATE: &str = "state";
const HOLD: &str = "hold";

pub struct System {
    installation: Installation,
    folder: Folder,
    /// The key of the package that was checked.
    signer: Option<Fingerprint>,
    dpkg_lock: Option<dpkg::Lock>,
    start: Instant,
    _lock: File,
}

impl System {
    /// Waits until the other unit has ended.
    pub fn lock() -> Result<Self> {
        let installation = Installation::of_this_machine();
        // Others can open the folder, and so could hold a lock on that.
        let path = installation.upgrades().join("lock");
        let lock = File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(&path);
        let lock = lock.and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            _lock: lock.with_context(|| format!("cannot lock {}", path.display()))?,
            installation,
            folder: Folder::new(STATE_FOLDER),
            signer: None,
            dpkg_lock: None,
            start: Instant::now(),
        })
    }

    /// Leaves an unfinished trial to its guard, since this program may be the one on trial.
    pub fn without_guard() -> Result<Self> {
        if guard_unit().exists() {
            start_guard()?;
        }
        while guard_unit().exists() {
            thread::sleep(POLL);
        }
        Self::lock()
    }

    fn work(&self) -> PathBuf {
        self.installation.upgrades().join("trial")
    }

    fn at(&self, name: &str) -> PathBuf {
        self.work().join(name)
    }

    /// It is kept until this process ends.
    fn lock_dpkg(&mut self) -> Result<&dpkg::Lock> {
        match &mut self.dpkg_lock {
            Some(lock) => Ok(lock),
            none => Ok(none.insert(dpkg::Lock::take()?)),
        }
    }

    fn check_package(&mut self) -> Result<()> {
        let pinned = require_pin(&self.installation)?;
        let text = handed_over::read(&self.folder.upgrade_signature(), MAX_SIGNATURE_LEN as u64);
        let text = text.and_then(io::read_to_string);
        let signature = PackageSignature::parse(&text.context("cannot read the signature")?)?;
        let signed = signature.verify(pinned)?;
        self.lock_dpkg()?;
        let installed = dpkg::installed()?;
        signed.check_replaces(&installed.version, &installed.architecture)?;
        ensure!(
            signed.version != installed.version,
            "it has that version already"
        );
        room::require(&self.folder, &self.installation, &installed, signed.size, 0)?;

        fs::create_dir(self.work())?;
        let copy = || {
            let limit = signed.size.min(MAX_PACKAGE_LEN);
            let mut package = handed_over::read(&self.folder.upgrade_package(), limit)?;
            let mut options = File::options();
            options.write(true).create_new(true).mode(0o600);
            io::copy(&mut package, &mut options.open(self.at(NEW))?)?;
            measure(File::open(self.at(NEW))?)
        };
        let (size, sha256) = copy().context("cannot copy the package")?;
        // Before dpkg-deb reads any of it.
        signed.check_content(size, &sha256)?;
        let found = Manifest {
            rollback_from: signed.rollback_from.clone(),
            ..dpkg::manifest_of(&self.at(NEW))?
        };
        ensure!(
            found == *signed,
            "the package is not what its signature says"
        );
        self.signer = Some(signature.signer());
        Ok(())
    }

    fn post_guard(&self) -> Result<()> {
        fs::copy(PROGRAM, self.at(FORMER_PROGRAM))?;
        sync(&self.work())?;
        let (program, hold) = (self.at(FORMER_PROGRAM), self.at(HOLD));
        let unit = format!(
            "[Unit]\nDescription=Undo an unfinished upgrade of AmphiKey\nStartLimitIntervalSec=0\n\n\
             [Service]\nExecStart={} installer guard\nRestart=on-failure\nRestartSec=10\n",
            program.display()
        );
        let condition = format!("[Unit]\nConditionPathExists=!{}\n", hold.display());
        for path in [guard_link(), hold_condition()] {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
        }
        symlink(guard_unit(), guard_link())?;
        publish(&hold_condition(), &condition)?;
        sync(UNITS.as_ref())?;
        publish(&guard_unit(), &unit)?;
        start_guard()
    }

    /// Root itself never opens the state, in which the service's user may have planted links.
    fn as_service_user(&self, program: &Path) -> Result<Command> {
        let owner = fs::metadata(self.folder.path())?;
        ensure!(owner.uid() != 0, "{STATE_FOLDER} belongs to root");
        let mut command = command(program);
        command.uid(owner.uid()).gid(owner.gid());
        Ok(command)
    }

    fn move_state(&self, action: &str) -> Result<()> {
        let mut command = self.as_service_user(&self.at(FORMER_PROGRAM))?;
        output(
            command
                .args(["installer", action])
                .arg(self.at(FORMER_STATE)),
        )?;
        sync(&self.work()).and(sync(self.folder.path()))
    }

    fn save_state(&self) -> Result<()> {
        let (owner, saved) = (fs::metadata(self.folder.path())?, self.at(FORMER_STATE));
        // The service's sandbox keeps the new release from writing there.
        DirBuilder::new().mode(0o700).create(&saved)?;
        chown(saved, Some(owner.uid()), Some(owner.gid()))?;
        self.move_state("save-state")
    }

    fn adopt(&self) -> Result<()> {
        if let Some(signer) = self.signer {
            self.installation.pin(signer)?;
        }
        let _ = handed_over::remove(&self.folder.upgrade_package());
        Ok(())
    }

    fn clean_up(&self) -> Result<()> {
        let was_guarded = guard_unit().exists();
        for path in [guard_unit(), guard_link(), hold_condition()] {
            remove(&path)?;
        }
        // This fails if the operator has settings there.
        let _ = hold_condition().parent().map(fs::remove_dir);
        if was_guarded {
            sync(UNITS.as_ref())?;
        }
        remove(&self.work())?;
        if was_guarded {
            // If this failed, systemd would restart a guard whose program is gone.
            let _ = systemctl(&["daemon-reload"]);
        }
        Ok(())
    }

    fn try_step(&mut self, step: Step) -> Result<()> {
        match step {
            Step::RemoveRequest => Ok(handed_over::remove(&self.folder.upgrade_request())?),
            Step::CheckPackage => self.check_package(),
            Step::SaveFormerPackage => dpkg::repack(&self.at(FORMER_TREE), &self.at(FORMER)),
            Step::PostGuard => self.post_guard(),
            Step::Hold => Ok(publish(&self.at(HOLD), "")?),
            Step::Stop => stop_service(),
            Step::SaveState => self.save_state(),
            Step::InstallNew => {
                dpkg::install(&self.at(NEW), self.lock_dpkg()?).and_then(|()| sync_all_disks())
            }
            Step::Start => {
                remove(&self.at(HOLD))?;
                systemctl(&["start", "--no-block", SERVICE]).map(drop)
            }
            Step::Adopt => self.adopt(),
            Step::MakeRoom => remove(&self.at(FORMER_TREE)).and(remove(&self.at(NEW))),
            Step::InstallFormer => {
                dpkg::reinstall(&self.at(FORMER), self.lock_dpkg()?).and_then(|()| sync_all_disks())
            }
            Step::RestoreState => self.move_state("restore-state"),
            Step::CleanUp => self.clean_up(),
        }
    }
}

impl Machine for System {
    fn request(&mut self) -> Result<Option<Request>> {
        match handed_over::read(&self.folder.upgrade_request(), MAX_REQUEST_LEN) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => serde_json::from_reader(file?)
                .map(Some)
                .context("the request cannot be read"),
        }
    }

    fn record(&mut self) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.installation.trial_file()).ok()?).ok()
    }

    fn write(&mut self, record: &Record) -> Result<()> {
        let (path, text) = (
            self.installation.trial_file(),
            serde_json::to_string(record)?,
        );
        log(&format!("trial {}: {:?}", record.id, record.state));
        publish(&path, &text).with_context(|| format!("cannot write {}", path.display()))
    }

    fn perform(&mut self, step: Step) -> Result<()> {
        if step != Step::CleanUp {
            log(&format!("step {step:?}"));
        }
        (self.try_step(step)).inspect_err(|error| log(&format!("{step:?} has failed: {error:#}")))
    }

    fn is_guarded(&self) -> bool {
        guard_unit().exists()
    }

    /// Asks the new program, whose JSON is stable from release to release.
    fn linked_process(&mut self) -> Option<u32> {
        let mut command = self.as_service_user(PROGRAM.as_ref()).ok()?;
        let status = output_within(command.args(["status", "--json"]), STATUS_TIMEOUT).ok()?;
        let status: serde_json::Value = serde_json::from_str(&status).ok()?;
        let process = systemctl(&["show", "--value", "--property=MainPID", SERVICE]).ok()?;
        (process.trim().parse().ok()).filter(|_| status["healthy"] == true)
    }

    fn was_called(&mut self, trial: TrialId, process: u32) -> bool {
        let note = handed_over::read(&self.folder.upgrade_called(), MAX_REQUEST_LEN);
        (note.and_then(io::read_to_string)).is_ok_and(|note| note == note_of_call(trial, process))
    }

    fn pause(&mut self) -> Duration {
        thread::sleep(POLL);
        self.start.elapsed()
    }
}

fn log(line: &str) {
    use io::Write;
    let _ = writeln!(io::stderr(), "{line}");
}

fn guard_unit() -> PathBuf {
    Path::new(UNITS).join(GUARD)
}

fn guard_link() -> PathBuf {
    Path::new(UNITS).join("multi-user.target.wants").join(GUARD)
}

fn hold_condition() -> PathBuf {
    Path::new(UNITS).join("amphikey.service.d/upgrade.conf")
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    output(command("systemctl").args(arguments))
}

fn start_guard() -> Result<()> {
    systemctl(&["daemon-reload"])?;
    systemctl(&["start", "--no-block", GUARD]).map(drop)
}

/// systemd may still have a broken unit of the new package loaded.
fn stop_service() -> Result<()> {
    systemctl(&["daemon-reload"])?;
    systemctl(&["stop", SERVICE]).map(drop)
}

/// Writes out the whole file system that holds `path`.
fn sync(path: &Path) -> Result<()> {
    Ok(rustix::fs::syncfs(File::open(path)?)?)
}

/// dpkg may be set not to sync, and its scripts never do.
fn sync_all_disks() -> Result<()> {
    (["/usr", "/etc", "/var/lib/dpkg"].iter()).try_for_each(|path| sync(path.as_ref()))
}

/// Removes a file or a folder, if it exists. It follows no link.
fn remove(path: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}
