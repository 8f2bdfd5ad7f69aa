//! Listing, exporting and verifying the evidence that this node, or its cluster, holds.

mod archive;
mod copies;
mod index;
mod simulate;
mod upkeep;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{BufReader, Read, Write};

use amphikey::evidence::Outcome;
use amphikey::{Fingerprint, PublicKey, SessionId};
use amphikey_model::as_text;
use amphikey_model::config::Role;
use amphikey_model::device::KeyState;
use amphikey_store::evidence;
use amphikey_store::evidence::{
    Export, Exported, MessageCounts, Selection, Session, Signer, Store, TrustedKeys,
    VerifiedSession, Withholding, role, timestamp,
};
use amphikey_store::registry::IndexPlace;
use c1222::{ApTitle, BaseOid};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use self::archive::{Archived, archive};
pub use self::copies::Copied;
use self::copies::read_evidence;
pub(crate) use self::copies::{copy_all, evidence_sources, open_evidence};
use self::index::{index_page, refresh_index, sessions_without};
pub use self::simulate::{SimulatedSession, simulate_session};
pub use self::upkeep::{Upkeep, maintain, publish, usage};
use crate::lookup::require_device;
use crate::prelude::*;

/// A verification lists this many messages, but checks and counts all.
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
    #[serde(default, with = "as_text::Optional")]
    #[param(value_type = Option<String>, nullable = false)]
    pub meter: Option<ApTitle>,
    /// From this time on: 2026-12-25, 2026-12-25T14:00 (both UTC), or with an offset
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "as_text::Optional")]
    #[param(value_type = Option<String>, format = DateTime, nullable = false)]
    pub since: Option<Moment>,
    /// Up to, but not at, this time
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "as_text::Optional")]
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
    /// Its name, or else its key's fingerprint.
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
    /// What its receiver has signed became of it: `delivered`, `unreachable`, `expired`,
    /// `superseded` or `refused`. Null if it has signed nothing, or only a plain receipt.
    #[serde(serialize_with = "as_text::Optional::serialize")]
    #[schema(value_type = Option<String>)]
    pub outcome: Option<Outcome>,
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
    #[serde(flatten)]
    pub counts: MessageCounts,
    /// As far as the first 1,000 messages.
    pub sessions: Vec<VerifiedSession>,
}

pub fn store(node: &Node) -> Store {
    Store::new(node.folder.evidence())
}

/// The newest first.
pub fn list(
    node: &mut Node,
    filter: &EvidenceFilter,
    paging: &Paging,
) -> Result<Page<EvidenceEntry>> {
    let warn = |warning| tracing::warn!("{warning}");
    let entries = newest(node, filter, paging.after.as_deref(), paging.rows()?, warn)?;
    Ok(paging.page(entries, |entry: &EvidenceEntry| entry.place.clone()))
}

/// Up to `count` messages, the newest first. `warn` is told of each damaged file.
pub fn newest(
    node: &mut Node,
    filter: &EvidenceFilter,
    before: Option<&str>,
    count: usize,
    mut warn: impl FnMut(String),
) -> Result<Vec<EvidenceEntry>> {
    node.require(UserRole::Viewer, "evidence.list", "")?;
    let (selection, own_name) = select(node, filter)?;
    let before = before.map_or(Ok([i64::MAX; 3]), parse_place)?;
    refresh_index(node, &mut warn)?;
    let page = index_page(node, &selection, before, count)?;

    let mut names = HashMap::new();
    node.read(|tables| {
        let entries = page.into_iter().map(|([at, session, place], key, entry)| {
            let device = match names.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let name = tables.name_of_key(&key)?.or(own_name.clone());
                    unknown.insert(name.map_or_else(|| key.to_string(), |name| name.to_string()))
                }
            };
            Ok(EvidenceEntry {
                id: hex::encode(entry.id),
                time: timestamp(entry.time),
                device: device.clone(),
                meter: Some(entry.meter).filter(|meter| !meter.is_empty()),
                sender: role(entry.sender),
                kind: if entry.is_answer { "answer" } else { "request" },
                services: entry.services,
                signed: entry.is_signed,
                accepted: entry.is_accepted,
                outcome: entry.outcome,
                place: format!("{at}-{session}-{place}"),
            })
        });
        entries.collect()
    })
}

/// Writes one sealed file. After an error, what was written must be thrown away.
pub fn export(
    node: &mut Node,
    filter: &EvidenceFilter,
    withholding: &Withholding,
    out: &mut impl Write,
    mut warn: impl FnMut(String),
) -> Result<Exported> {
    let subject = filter.device.as_ref().map_or("", Name::as_str);
    let audited = AuditedAction::operator("evidence.export", subject);
    node.perform(audited, |node, audited| {
        let (selection, _) = select(node, filter)?;
        let identity = node.identity()?;
        let mut sources = evidence_sources(node, selection.device.as_deref())?;
        if !selection.is_everything() && !sources.is_empty() {
            // The index is only an optimisation, so go on if it fails.
            let needless = sessions_without(node, &selection).unwrap_or_default();
            sources.retain(|source| needless.get(&source.name) != Some(&source.len));
        }
        let mut export = Export::start(out, &selection, withholding)?;
        for source in &sources {
            if let Some(mut session) = read_evidence(node, source, &mut warn)? {
                complete_keys(node, &mut session)?;
                export.add(session)?;
            }
        }
        let done = export.seal(&identity)?;
        audited.detail = format!(
            "{} message(s) of {} session(s), {} withheld, {} that may hold a password{}",
            done.messages,
            done.sessions,
            done.withheld,
            done.secrets,
            filter.limits()
        );
        Ok(done)
    })
}

/// Checks an export against the keys that this node has trusted, even if since revoked. Each key
/// counts only in its own role, so that a device cannot sign as the hub.
pub fn verify(node: &mut Node, file: impl Read) -> Result<Verification> {
    let own_keys = node.current_keys()?;
    let is_hub = node.is_hub();
    node.view(UserRole::Viewer, "evidence.verify", |tables| {
        let trust = KnownKeys::new(tables, own_keys, is_hub)?;
        let mut verdict = Verification::default();
        let note = |id, session: &Session| verdict.note(id, session);
        Ok(match evidence::verify(BufReader::new(file), &trust, note) {
            Ok(exporter) => Verification {
                exporter: Some(exporter.to_string()),
                ..verdict
            },
            Err(fault) => Verification {
                fault: Some(format!("{fault:#}")),
                ..Verification::default()
            },
        })
    })
}

/// A file of format 1 has no public keys, so they come from the registry, if it has them.
fn complete_keys(node: &mut Node, session: &mut Session) -> Result<()> {
    if !session.contents.keys.is_empty() {
        return Ok(());
    }
    let (own_keys, is_hub) = (node.current_keys()?, node.is_hub());
    let open = &session.transcript.open;
    session.contents.keys = node.read(|tables| {
        let known = KnownKeys::new(tables, own_keys, is_hub)?;
        let keys = [open.client(), open.server()].map(|it| known.key(it));
        Ok(keys.into_iter().flatten().collect())
    })?;
    Ok(())
}

/// The base OID, and on a field gateway its device name, as its hub has sent them.
fn base_oid_and_name(node: &mut Node) -> Result<(BaseOid, Option<Name>)> {
    if let Role::Hub(hub) = &node.config.role {
        return Ok((hub.base_oid.clone(), None));
    }
    Ok(match node.assignment_head()? {
        Some(own) => (own.base_oid, Some(own.device)),
        None => (BaseOid::default(), None),
    })
}

/// On a field gateway, also the name that its hub has given it.
fn select(node: &mut Node, filter: &EvidenceFilter) -> Result<(Selection, Option<Name>)> {
    let (base_oid, own_name) = base_oid_and_name(node)?;
    // All of a field gateway's evidence is its own.
    let named = filter.device.as_ref();
    let other = named.filter(|name| Some(*name) != own_name.as_ref());
    let keys_of = |name| {
        node.read(|tables| {
            let keys = tables.keys_ever_of(name)?;
            if keys.is_empty() {
                require_device(tables, name)?;
            }
            Ok(keys)
        })
    };
    let absolute = |meter: &ApTitle| meter.to_absolute(&base_oid);
    let meter = filter.meter.as_ref().map(absolute).transpose();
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

/// The keys that a node has trusted, revoked and retired ones included.
struct KnownKeys<'a> {
    tables: &'a Tables<'a>,
    /// Its own, and on a field gateway its hub's. Each says whether it is its own.
    node_keys: Vec<(PublicKey, bool)>,
    is_hub: bool,
}

impl<'a> KnownKeys<'a> {
    fn new(
        tables: &'a Tables<'a>,
        mut node_keys: Vec<(PublicKey, bool)>,
        is_hub: bool,
    ) -> Result<Self> {
        let rows = tables.node_keys()?.into_iter();
        node_keys.extend(rows.map(|row| (row.key, row.is_own)));
        Ok(Self {
            tables,
            node_keys,
            is_hub,
        })
    }
}

impl TrustedKeys for KnownKeys<'_> {
    fn accepts(&self, signer: Signer, wanted: Fingerprint) -> bool {
        let is_node_key =
            |own| (self.node_keys.iter()).any(|it| (it.0.fingerprint(), it.1) == (wanted, own));
        match signer {
            Signer::Hub => is_node_key(self.is_hub),
            Signer::Device if !self.is_hub => is_node_key(true),
            Signer::Device => {
                matches!(self.tables.find_key(&wanted), Ok(Some((state, _))) if state != KeyState::Pending)
            }
            Signer::Exporter => {
                self.accepts(Signer::Hub, wanted) || self.accepts(Signer::Device, wanted)
            }
        }
    }

    fn key(&self, wanted: Fingerprint) -> Option<PublicKey> {
        let mut keys = self.node_keys.iter().map(|(key, _)| key);
        let found = keys.find(|key| key.fingerprint() == wanted).cloned();
        found.or_else(|| self.tables.public_key(&wanted).ok()?)
    }
}

fn parse_place(text: &str) -> Result<IndexPlace, Refusal> {
    let numbers: Option<Vec<i64>> = text.split('-').map(|it| it.parse().ok()).collect();
    let place = numbers.and_then(|numbers| numbers.try_into().ok());
    place.ok_or_else(|| Refusal::invalid("that is not the `next` of a page").at("after"))
}

impl Verification {
    fn note(&mut self, id: SessionId, session: &Session) {
        let mut verified = VerifiedSession::of(id, session);
        let room = MAX_SHOWN_MESSAGES.saturating_sub(self.counts.total());
        self.session_count += 1;
        self.counts.add(&verified);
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
