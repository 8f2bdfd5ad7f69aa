//! The service layer's values, as several pages show them.

use amphikey_web_ui::pages::diagnosis::{Check, Place, Stop, Verdict};
use amphikey_web_ui::pages::{meters, records};
use amphikey_web_ui::{Badge, Role, Time};

use crate::service::{self, AuditEntry, Finding, MeterEntry, UserRole};

pub fn role(role: UserRole) -> Role {
    match role {
        UserRole::Backup => Role::Backup,
        UserRole::Viewer => Role::Viewer,
        UserRole::Operator => Role::Operator,
        UserRole::Admin => Role::Admin,
    }
}

/// From a mode or a rule's action, as the command line spells them.
pub fn mode(spelling: &str) -> Badge {
    match spelling {
        "authenticated" => Badge::Authenticated,
        "deniable" => Badge::Deniable,
        "both" => Badge::BothModes,
        _ => Badge::Denied,
    }
}

pub fn actor(actor: &str) -> String {
    actor
        .strip_prefix("user:")
        .filter(|name| !name.contains(':') && !["node", "stranger"].contains(name))
        .unwrap_or(actor)
        .into()
}

pub fn audit_entry(entry: AuditEntry) -> records::AuditEntry {
    records::AuditEntry {
        time: Time(entry.at),
        actor: actor(&entry.actor),
        origin: entry.origin,
        action: entry.action,
        subject: entry.subject,
        detail: entry.detail,
        outcome: if entry.refused {
            Badge::Refused
        } else {
            Badge::Done
        },
    }
}

pub fn meter(meter: MeterEntry) -> meters::MeterRow {
    meters::MeterRow {
        ap_title: meter.ap_title,
        serial: meter.serial.map(|serial| serial.to_string()),
        device: meter.device.to_string(),
        address: meter.address,
        heard: None,
    }
}

pub fn check(finding: &Finding) -> Check {
    Check {
        verdict: verdict(finding),
        finding: finding.text.clone(),
        remedy: finding.remedy.clone(),
    }
}

pub fn stop(hop: &service::Hop) -> Stop {
    let place = match hop.place {
        service::Place::HeadEnd => Place::HeadEnd,
        service::Place::Hub => Place::Hub,
        service::Place::Link => Place::Link,
        service::Place::FieldGateway => Place::Gateway,
        service::Place::Meter => Place::Meter,
    };
    Stop {
        place,
        verdict: verdict(&hop.finding),
    }
}

pub fn verdict(finding: &Finding) -> Verdict {
    match finding.verdict {
        service::Verdict::Ok => Verdict::Fine,
        service::Verdict::Warning => Verdict::Doubtful,
        service::Verdict::Failed => Verdict::Failed,
        service::Verdict::Untested => Verdict::Untested,
    }
}
