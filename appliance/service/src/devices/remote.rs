//! Fetching a gateway's log, running its doctor, and restarting it, from its hub.

use amphikey_model::management::Call;
use amphikey_model::name::printable;
use amphikey_store::vault::Passphrase;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::doctor::{Check, Verdict};
use crate::folder::Folder;
use crate::keys::load_keys;
use crate::lookup::require_device;
use crate::prelude::*;

pub const DEFAULT_LOG_LINES: usize = 100;
pub const MAX_LOG_LINES: usize = 1000;
/// The most bytes of a line of the log, and of each text of a check.
pub const MAX_LINE_LEN: usize = 1000;
const MAX_CHECKS: usize = 500;
const MAX_SUBJECT_LEN: usize = 20;

/// Asks for the last lines of a gateway's log.
#[derive(Debug, Serialize, Deserialize)]
pub struct FetchLog {
    pub lines: usize,
}

impl Call for FetchLog {
    const NAME: &str = "log";
    type Answer = Vec<String>;
}

/// Has a gateway check itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunDoctor {}

impl Call for RunDoctor {
    const NAME: &str = "doctor";
    type Answer = Vec<DeviceCheck>;
}

/// Has a gateway stop in order and start again. The answer comes first.
#[derive(Debug, Serialize, Deserialize)]
pub struct Restart {}

impl Call for Restart {
    const NAME: &str = "restart";
    type Answer = ();
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceLog {
    /// The oldest first. None has a control character.
    pub lines: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceDiagnosis {
    /// No check has failed.
    pub ok: bool,
    pub checks: Vec<DeviceCheck>,
}

/// A gateway of a later release may check subjects that its hub does not know.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeviceCheck {
    #[schema(example = "disk")]
    pub subject: String,
    pub verdict: Verdict,
    pub text: String,
    pub remedy: Option<String>,
}

impl From<Check> for DeviceCheck {
    fn from(Check { subject, finding }: Check) -> Self {
        Self {
            subject: subject.name().into(),
            verdict: finding.verdict,
            text: finding.text,
            remedy: finding.remedy,
        }
    }
}

impl DeviceLog {
    fn of(lines: &[String], limit: usize) -> Self {
        let last = &lines[lines.len().saturating_sub(limit)..];
        let lines = last.iter().map(|it| printable(it, MAX_LINE_LEN)).collect();
        Self { lines }
    }
}

impl DeviceDiagnosis {
    fn of(checks: &[DeviceCheck]) -> Self {
        let harmless = |check: &DeviceCheck| DeviceCheck {
            subject: printable(&check.subject, MAX_SUBJECT_LEN),
            verdict: check.verdict,
            text: printable(&check.text, MAX_LINE_LEN),
            remedy: (check.remedy.as_ref()).map(|it| printable(it, MAX_LINE_LEN)),
        };
        Self {
            ok: checks.iter().all(|it| it.verdict != Verdict::Failed),
            checks: checks.iter().take(MAX_CHECKS).map(harmless).collect(),
        }
    }
}

pub fn log(node: &mut Node, device: &Name, lines: Option<usize>) -> Result<DeviceLog> {
    let lines = lines.unwrap_or(DEFAULT_LOG_LINES);
    let audited = AuditedAction::operator("device.log", device);
    let fetched = perform(node, audited, device, |node| {
        ensure!(
            (1..=MAX_LOG_LINES).contains(&lines),
            Refusal::invalid(format!("ask for 1 to {MAX_LOG_LINES} lines")).at("lines")
        );
        call(node, device, &FetchLog { lines })
    })?;
    Ok(DeviceLog::of(&fetched, lines))
}

pub fn diagnose(node: &mut Node, device: &Name) -> Result<DeviceDiagnosis> {
    let audited = AuditedAction::operator("device.doctor", device);
    let checks = perform(node, audited, device, |it| call(it, device, &RunDoctor {}))?;
    Ok(DeviceDiagnosis::of(&checks))
}

pub fn restart(node: &mut Node, device: &Name) -> Result<()> {
    let audited = AuditedAction::operator("device.restart", device);
    perform(node, audited, device, |it| call(it, device, &Restart {}))
}

/// Unlike [`Node::perform`], this audits every failure of `work`: a call that gets no answer may
/// have been carried out.
fn perform<T>(
    node: &mut Node,
    audited: AuditedAction,
    device: &Name,
    work: impl FnOnce(&Node) -> Result<T>,
) -> Result<T> {
    node.hub()?;
    node.perform(audited, |node, audited| {
        node.read(|tables| require_device(tables, device))?;
        work(node).inspect_err(|error| {
            if Refusal::within(error).is_none_or(|it| it.kind == RefusalKind::Unavailable) {
                node.audit_refusal(audited, &format!("{error:#}"));
            }
        })
    })
}

fn call<C: Call>(node: &Node, device: &Name, call: &C) -> Result<C::Answer> {
    Ok(node.call(device, call)?.map_err(Refusal::from)?)
}

/// On a field gateway, reads what a new process would read, with nobody there to type.
pub fn check_start(folder: &Folder) -> Result<()> {
    ensure!(
        !folder.is_encrypted() || Passphrase::is_supplied(),
        "its keys are encrypted, and their passphrase was typed at its terminal"
    );
    // A new `Folder` has not been unlocked.
    let mut node = Node::open(Folder::new(folder.path()))?;
    node.folder.add_proxy_login(&mut node.config)?;
    load_keys(&node).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_a_gateway_sends_is_short_plain_text() {
        let hostile = "a\r\nb\x1b[2J\u{202e}".to_owned() + &"é".repeat(MAX_LINE_LEN);
        let is_plain = |text: &str| text.starts_with("a  b [2J é") && text.len() <= MAX_LINE_LEN;

        let log = DeviceLog::of(&["old".into(), hostile.clone(), hostile.clone()], 2);
        assert!(log.lines.len() == 2 && log.lines.iter().all(|line| is_plain(line)));

        let check = |_| DeviceCheck {
            subject: hostile.clone(),
            verdict: Verdict::Failed,
            text: hostile.clone(),
            remedy: Some(hostile.clone()),
        };
        let diagnosis = DeviceDiagnosis::of(&Vec::from_iter((0..=MAX_CHECKS).map(check)));
        assert_eq!((diagnosis.ok, diagnosis.checks.len()), (false, MAX_CHECKS));
        let first = &diagnosis.checks[0];
        assert!(is_plain(&first.subject) && is_plain(&first.text));
        assert!(is_plain(first.remedy.as_ref().unwrap()));
    }
}
