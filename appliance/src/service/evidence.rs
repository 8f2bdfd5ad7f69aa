//! Listing, exporting and verifying the evidence that this node, or its cluster, holds.

use std::collections::BTreeMap;
use std::io::{BufReader, Read, Write};

use amphikey::{Fingerprint, SessionId};
use anyhow::{Result, ensure};
use c1222::{ApTitle, BaseOid};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::devices::require_device;
use super::{Deed, Node, Page, Paging, UserRole};
use crate::as_text;
use crate::assignment::Assignment;
use crate::config::Role;
use crate::evidence::{
    self, Exported, Selection, Session, Signer, Store, VerifiedSession, Withholding, role,
};
use crate::name::Name;
use crate::refusal::Refusal;
use crate::registry::KeyState;

/// A verdict shows this many. It checks and counts all.
const MAX_SHOWN_MESSAGES: usize = 1000;

/// A time is a date such as `2026-12-25`, or a date and time. It is UTC unless it has an offset.
#[derive(Debug, Clone, Default, Deserialize, clap::Args, IntoParams)]
#[command(about = None, long_about = None)]
#[into_params(parameter_in = Query)]
pub struct EvidenceFilter {
    #[arg(long, value_name = "NAME")]
    #[param(value_type = Option<String>, nullable = false)]
    pub device: Option<Name>,
    #[arg(long, value_name = "APTITLE")]
    #[serde(default, with = "as_text::optional")]
    #[param(value_type = Option<String>, nullable = false)]
    pub meter: Option<ApTitle>,
    /// From this time on: 2026-12-25, 2026-12-25T14:00 (both UTC), or with an offset
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "as_text::optional")]
    #[param(value_type = Option<String>, format = DateTime, nullable = false)]
    pub since: Option<Moment>,
    /// Up to, but not at, this time
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "as_text::optional")]
    #[param(value_type = Option<String>, format = DateTime, nullable = false)]
    pub until: Option<Moment>,
}

/// A time as people type it.
#[derive(Debug, Clone, Copy)]
pub struct Moment(Timestamp);

/// A stored message, without its data.
#[derive(Debug, Serialize, ToSchema)]
pub struct EvidenceEntry {
    pub id: String,
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// Its name or, once it is removed, its fingerprint.
    pub device: String,
    pub meter: Option<String>,
    /// `hub` or `device`.
    pub sender: &'static str,
    /// `request` or `answer`.
    pub kind: &'static str,
    pub services: String,
    /// Its sender has signed that it sent it.
    pub signed: bool,
    /// Its receiver has signed that it accepted it.
    pub accepted: bool,
    /// Sorts by time, and within a session as the messages passed.
    #[serde(skip)]
    place: String,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Verification {
    /// Why nothing in the file may be relied on. Null means that all of it verifies.
    pub fault: Option<String>,
    /// The fingerprint of the node that sealed it.
    pub exporter: Option<String>,
    pub session_count: usize,
    pub message_count: usize,
    /// As far as the first 1,000 messages.
    pub sessions: Vec<VerifiedSession>,
}

impl Node {
    pub fn evidence_store(&self) -> Store {
        Store::new(self.folder.evidence())
    }

    /// The newest first.
    pub fn evidence_page(
        &mut self,
        filter: &EvidenceFilter,
        paging: &Paging,
    ) -> Result<Page<EvidenceEntry>> {
        let warn = |warning| tracing::warn!("{warning}");
        let (entries, _) =
            self.newest_evidence(filter, paging.after.as_deref(), paging.rows()?, warn)?;
        Ok(paging.page(entries, |entry| entry.place.clone()))
    }

    /// Up to `count` messages, the newest first, and how many older ones there are. `warn` hears of
    /// each file that is not whole.
    pub fn newest_evidence(
        &mut self,
        filter: &EvidenceFilter,
        before: Option<&str>,
        count: usize,
        mut warn: impl FnMut(String),
    ) -> Result<(Vec<EvidenceEntry>, usize)> {
        self.require(UserRole::Viewer, "evidence.list", "")?;
        let (selection, own_name) = self.select(filter)?;
        let (mut newest, mut older) = (BTreeMap::new(), 0);
        for source in self.evidence_sources(selection.device.as_deref())? {
            let Some(session) = self.read_evidence(&source, &mut warn)? else {
                continue;
            };
            let device = self.name_of(session.transcript.open.client(), own_name.as_ref())?;
            for entry in entries_of(&session, &selection, &device) {
                if before.is_none_or(|before| entry.place.as_str() < before) {
                    newest.insert(entry.place.clone(), entry);
                }
                if newest.len() > count {
                    newest.pop_first();
                    older += 1;
                }
            }
        }
        Ok((newest.into_values().rev().collect(), older))
    }

    /// Writes one sealed file. After an error, what was written must be thrown away.
    pub fn export_evidence(
        &mut self,
        filter: &EvidenceFilter,
        withholding: &Withholding,
        out: &mut impl Write,
        mut warn: impl FnMut(String),
    ) -> Result<Exported> {
        let subject = filter.device.as_ref().map_or("", Name::as_str);
        self.perform(
            Deed::new(UserRole::Operator, "evidence.export", subject),
            |node, deed| {
                let (selection, _) = node.select(filter)?;
                let (identity, sources) = (
                    node.identity()?,
                    node.evidence_sources(selection.device.as_deref())?,
                );
                let sessions = sources
                    .iter()
                    .filter_map(|source| node.read_evidence(source, &mut warn).transpose());
                let done = evidence::export(sessions, &selection, withholding, &identity, out)?;
                out.flush()?;
                deed.detail = format!(
                    "{} message(s) of {} session(s), {} withheld, {} that may hold a password{}",
                    done.messages,
                    done.sessions,
                    done.withheld,
                    done.secrets,
                    filter.limits()
                );
                Ok(done)
            },
        )
    }

    /// Checks an export against the keys that this node has trusted, revoked ones included. Each
    /// counts only in its own part, or else a device could play the hub.
    pub fn verify_evidence(&mut self, file: impl Read) -> Result<Verification> {
        let is_hub = matches!(self.config.role, Role::Hub(_));
        // Each with whether it is this node's own.
        let mut keys = vec![(self.public_key()?, true)];
        if !is_hub {
            keys.push((self.hub_key()?, false));
        }
        self.view(UserRole::Viewer, "evidence.verify", |tables| {
            keys.extend(
                tables
                    .node_keys()?
                    .into_iter()
                    .map(|row| (row.key, row.is_own)),
            );
            let node_key = |wanted: Fingerprint, own: bool| {
                let found = keys
                    .iter()
                    .find(|(key, is_own)| key.fingerprint() == wanted && *is_own == own);
                found.map(|(key, _)| key.clone())
            };
            let hub_key = |wanted| node_key(wanted, is_hub);
            let device_key = |wanted: Fingerprint| match is_hub {
                true => match tables.find_key(&wanted).ok()?? {
                    (KeyState::Pending, _) => None,
                    _ => tables.public_key(&wanted).ok()?,
                },
                false => node_key(wanted, true),
            };
            let find = |signer, wanted: Fingerprint| match signer {
                Signer::Device => device_key(wanted),
                Signer::Hub => hub_key(wanted),
                Signer::Exporter => hub_key(wanted).or_else(|| device_key(wanted)),
            };
            let mut verdict = Verification::default();
            Ok(
                match evidence::verify(BufReader::new(file), &find, |id, session| {
                    verdict.note(id, session)
                }) {
                    Ok(exporter) => Verification {
                        exporter: Some(exporter.to_string()),
                        ..verdict
                    },
                    Err(fault) => Verification {
                        fault: Some(format!("{fault:#}")),
                        ..Verification::default()
                    },
                },
            )
        })
    }

    /// On a field gateway, also the name that its hub has given it.
    fn select(&mut self, filter: &EvidenceFilter) -> Result<(Selection, Option<Name>)> {
        let (base_oid, own_name) = match &self.config.role {
            Role::Hub(hub) => (hub.base_oid.clone(), None),
            Role::Field(_) => match self
                .stored_assignment()?
                .as_deref()
                .map(Assignment::parse)
                .transpose()?
            {
                Some(own) => (own.base_oid, Some(own.device)),
                None => (BaseOid::default(), None),
            },
        };
        // All of a field gateway's evidence is its own.
        let other = filter
            .device
            .as_ref()
            .filter(|name| Some(*name) != own_name.as_ref());
        let keys_of = |name| {
            self.registry()?.read(|tables| {
                require_device(tables, name)?;
                Ok(tables
                    .key_rows(name)?
                    .iter()
                    .map(|key| key.fingerprint)
                    .collect())
            })
        };
        let meter = filter
            .meter
            .as_ref()
            .map(|meter| meter.to_absolute(&base_oid))
            .transpose();
        let time =
            filter.since.map_or(0, Moment::seconds)..filter.until.map_or(u64::MAX, Moment::seconds);
        ensure!(
            time.start <= time.end,
            Refusal::invalid("the time span ends before it starts").at("until")
        );
        let selection = Selection {
            device: other.map(keys_of).transpose()?,
            meter: meter.map_err(|error| Refusal::invalid(error.to_string()).at("meter"))?,
            time,
            base_oid,
        };
        Ok((selection, own_name))
    }

    fn name_of(&mut self, key: Fingerprint, own_name: Option<&Name>) -> Result<String> {
        let owner = self
            .registry()?
            .read(|tables| tables.find_key(&key))?
            .and_then(|(_, owner)| owner);
        Ok(owner
            .as_ref()
            .or(own_name)
            .map_or_else(|| key.to_string(), Name::to_string))
    }
}

fn entries_of(session: &Session, selection: &Selection, device: &str) -> Vec<EvidenceEntry> {
    let id = session
        .receipts
        .first()
        .map(|receipt| hex::encode(&receipt.session.as_bytes()[..8]));
    let chosen = selection.of(session).into_iter().enumerate();
    let entries = chosen.map(|(index, (item, message, summary))| EvidenceEntry {
        place: format!(
            "{:020}-{}-{index:010}",
            message.time,
            id.as_deref().unwrap_or_default()
        ),
        id: item.id,
        time: message.timestamp(),
        device: device.into(),
        meter: selection
            .meter_of(message, &summary)
            .map(|meter| meter.to_string()),
        sender: role(message.sender),
        kind: summary.kind(),
        services: summary.services.join(", "),
        signed: item.is_signed_by_sender,
        accepted: item.is_accepted,
    });
    entries.collect()
}

impl Verification {
    fn note(&mut self, id: SessionId, session: &Session) {
        let mut verified = VerifiedSession::of(id, session);
        let room = MAX_SHOWN_MESSAGES.saturating_sub(self.message_count);
        self.session_count += 1;
        self.message_count += verified.messages.len();
        if room > 0 {
            verified.messages.truncate(room);
            self.sessions.push(verified);
        }
    }
}

impl EvidenceFilter {
    /// For the audit log.
    fn limits(&self) -> String {
        let limits = [
            self.meter.as_ref().map(|meter| format!("; meter {meter}")),
            self.since.map(|Moment(time)| format!("; since {time}")),
            self.until.map(|Moment(time)| format!("; until {time}")),
        ];
        limits.into_iter().flatten().collect()
    }
}

impl Moment {
    fn seconds(self) -> u64 {
        self.0.as_second().try_into().unwrap_or(0)
    }
}

impl std::str::FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
        let time = text.parse::<Timestamp>().or_else(|_| in_utc());
        time.map(Self)
            .map_err(|_| "expected a time such as 2026-12-25 or 2026-12-25T14:00+01:00")
    }
}
