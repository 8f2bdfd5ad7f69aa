//! The service layer's values, as several pages show them.

use amphikey_model::role::UserRole;
use amphikey_service::audit::AuditEntry;
use amphikey_service::doctor::Finding;
use amphikey_service::meters::MeterEntry;

use crate::views::diagnosis::{Check, Place, Stop, Verdict};
use crate::views::{meters, records};
use crate::{Badge, Role, Time};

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

pub fn stop(hop: &amphikey_service::doctor::Hop) -> Stop {
    let place = match hop.place {
        amphikey_service::doctor::Place::HeadEnd => Place::HeadEnd,
        amphikey_service::doctor::Place::Hub => Place::Hub,
        amphikey_service::doctor::Place::Link => Place::Link,
        amphikey_service::doctor::Place::FieldGateway => Place::Gateway,
        amphikey_service::doctor::Place::Meter => Place::Meter,
    };
    Stop {
        place,
        verdict: verdict(&hop.finding),
    }
}

pub fn verdict(finding: &Finding) -> Verdict {
    match finding.verdict {
        amphikey_service::doctor::Verdict::Ok => Verdict::Fine,
        amphikey_service::doctor::Verdict::Warning => Verdict::Doubtful,
        amphikey_service::doctor::Verdict::Failed => Verdict::Failed,
        amphikey_service::doctor::Verdict::Untested => Verdict::Untested,
    }
}
