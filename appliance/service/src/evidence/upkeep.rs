//! A running node's periodic work on its evidence: closing, deleting, copying and indexing.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::BufReader;
use std::time::{Duration, Instant, SystemTime};

use amphikey::Fingerprint;
use amphikey_model::evidence::{Cause, Head, Plan, Stored, Usage, unix_seconds};
use amphikey_store::evidence::{
    AgeClock, OpenSessions, Session, StoredFile, close_session, stored_names, timestamp,
};
use amphikey_store::files::{read_text, write_atomically};

use super::copies::{Copied, copy_files, expire_evidence_copies};
use super::index::{discard_index, evidence_lengths, index_sessions, open_index, stale_in_index};
use crate::folder::cannot;
use crate::node::audit_chain;
use crate::prelude::*;

/// The time limit of each kind of work in one round.
const TIME_PER_ROUND: Duration = Duration::from_secs(1);
/// How often the index and the database are compared with all files, and failed closings tried again.
const REVIEW: Duration = Duration::from_secs(600);
/// How often to index copies that another hub has stored but not indexed.
const CLUSTER_REVIEW: Duration = Duration::from_secs(60);
const AGE_SAVING: Duration = Duration::from_secs(3600);
const DELETION_BATCH: usize = 1000;

#[derive(Debug)]
pub struct Upkeep {
    open: OpenSessions,
    files: HashMap<String, TrackedFile>,
    /// `None` until there is evidence.
    ages: Option<Ages>,
    copied: Copied,
    /// The sessions that the index has yet to catch up with.
    unindexed: HashSet<String>,
    is_index_built: bool,
    review_at: Instant,
    index_review_at: Instant,
    is_expiring_copies: bool,
}

#[derive(Debug)]
struct TrackedFile {
    file: StoredFile,
    /// `None` if it is damaged.
    head: Option<Head>,
    has_ended: bool,
    could_not_close: bool,
    /// On a field gateway: the file holds messages that the hub has not signed for.
    is_only_copy: bool,
}

#[derive(Debug)]
struct Ages {
    clock: AgeClock,
    advanced: Instant,
    saved: Option<Instant>,
}

/// A session that is about to leave the store.
pub(super) struct Removal<'a> {
    pub name: &'a str,
    pub device: Option<Fingerprint>,
    pub len: u64,
    pub written: u64,
    pub why: &'a str,
}

impl Upkeep {
    pub fn new(open: OpenSessions) -> Self {
        Self {
            open,
            files: HashMap::new(),
            ages: None,
            copied: Copied::default(),
            unindexed: HashSet::new(),
            is_index_built: false,
            review_at: Instant::now(),
            index_review_at: Instant::now(),
            is_expiring_copies: false,
        }
    }
}

impl TrackedFile {
    fn needs_closing(&self) -> bool {
        self.has_ended && !self.could_not_close && self.head.is_some_and(|head| !head.is_closed)
    }

    fn close(&mut self) -> Result<()> {
        let closed = close_session(&fs::read(&self.file.path)?)?;
        self.file.replace(&closed)?;
        self.head = self.head.map(|head| Head {
            is_closed: true,
            ..head
        });
        Ok(())
    }

    fn is_signed_by_hub(&self) -> bool {
        let file = fs::File::open(&self.file.path).map(BufReader::new);
        let session = file.ok().and_then(|file| Session::read(file).ok());
        session.is_some_and(|session| session.contents.is_signed_by_hub())
    }
}

/// Looks at the folder, closes the sessions that have ended, and deletes what is due.
pub fn maintain(node: &mut Node, upkeep: &mut Upkeep, is_last: bool) -> Result<()> {
    scan_evidence(node, upkeep)?;
    let deadline = Instant::now() + TIME_PER_ROUND;
    let due = upkeep
        .files
        .values_mut()
        .filter(|known| known.needs_closing());
    for known in due.take_while(|_| Instant::now() < deadline) {
        upkeep.unindexed.insert(known.file.name.clone());
        if let Err(error) = known.close() {
            tracing::warn!(
                "cannot close the session {}: {error:#}",
                known.file.path.display()
            );
            known.could_not_close = true;
        }
    }
    // Delete even if saving the age failed, since a full disk may be the cause.
    let aged = age_evidence(node, upkeep, is_last);
    delete_due_evidence(node, upkeep).and(aged)
}

pub fn usage(node: &Node, upkeep: &Upkeep) -> Usage {
    let running_time = upkeep.ages.as_ref().map(|ages| ages.clock.running_time());
    retention_plan(node, upkeep).usage(running_time.unwrap_or_default())
}

/// Copies what is new to a cluster's database, and indexes it.
pub fn publish(node: &mut Node, upkeep: &mut Upkeep) -> Result<()> {
    if Instant::now() >= upkeep.review_at {
        // The database may have been restored.
        (upkeep.copied, upkeep.is_expiring_copies) = (Copied::default(), true);
        upkeep.review_at = Instant::now() + REVIEW;
        for known in upkeep.files.values_mut() {
            known.could_not_close = false;
        }
    }
    let published = copy_evidence(node, upkeep).and_then(|()| index_evidence(node, upkeep));
    published.inspect_err(|error| {
        (upkeep.review_at, upkeep.index_review_at) = (Instant::now(), Instant::now());
        upkeep.is_index_built = false;
        discard_index(node, error);
    })
}

fn scan_evidence(node: &Node, upkeep: &mut Upkeep) -> Result<()> {
    let folder = node.folder.evidence();
    let names = stored_names(&folder).with_context(cannot("read", &folder))?;
    let mut before = std::mem::take(&mut upkeep.files);
    for name in names {
        let known = match before.remove(&name) {
            Some(known) if known.has_ended => known,
            earlier => {
                // Check this before reading the length, so that an ended session's length is final.
                let has_ended = !upkeep.open.contains(&name);
                let Some(file) = StoredFile::find(&folder, name.clone()) else {
                    continue;
                };
                if earlier
                    .as_ref()
                    .is_none_or(|earlier| earlier.file.len != file.len)
                {
                    upkeep.unindexed.insert(name.clone());
                }
                TrackedFile {
                    head: earlier.and_then(|it| it.head).or_else(|| file.head().ok()),
                    file,
                    has_ended,
                    could_not_close: false,
                    is_only_copy: false,
                }
            }
        };
        upkeep.files.insert(name, known);
    }
    upkeep.unindexed.extend(before.into_keys());
    Ok(())
}

fn age_evidence(node: &Node, upkeep: &mut Upkeep, is_last: bool) -> Result<()> {
    let (path, now) = (node.folder.evidence_age(), unix_seconds(SystemTime::now()));
    let newest = upkeep.files.values().map(|known| known.file.written).max();
    // A hub with no evidence of its own still expires other hubs' copies.
    let newest = newest.or(node.config.role.database().map(|_| SystemTime::now()));
    let ages = match (&mut upkeep.ages, newest) {
        (Some(ages), _) => ages,
        (None, None) => return Ok(()),
        (none, Some(newest)) => {
            let stored = read_text(&path)
                .ok()
                .and_then(|text| serde_json::from_str(&text).ok());
            none.insert(Ages {
                clock: stored
                    .unwrap_or_else(|| AgeClock::starting_at(unix_seconds(newest).min(now))),
                advanced: Instant::now(),
                saved: None,
            })
        }
    };
    let elapsed = std::mem::replace(&mut ages.advanced, Instant::now()).elapsed();
    let has_jumped = ages.clock.advance(elapsed.min(AGE_SAVING), now);
    ages.saved
        .take_if(|saved| has_jumped || is_last || saved.elapsed() >= AGE_SAVING);
    if ages.saved.is_none() {
        write_atomically(&path, &serde_json::to_string(&ages.clock)?)?;
        ages.saved = Some(Instant::now());
    }
    Ok(())
}

fn retention_plan<'a>(node: &Node, upkeep: &'a Upkeep) -> Plan<'a> {
    let age_of = |known: &TrackedFile| {
        let ages = upkeep.ages.as_ref();
        ages.map(|ages| ages.clock.age_of(unix_seconds(known.file.written)))
    };
    let files = upkeep.files.values().map(|known| Stored {
        name: &known.file.name,
        device: known.head.map(|head| head.device),
        len: known.file.len,
        age: age_of(known).unwrap_or_default(),
        has_ended: known.has_ended && !known.needs_closing(),
    });

    Plan {
        retention: node.config.limits.retention(),
        is_hub: node.is_hub(),
        disk: node.folder.disk(),
        files: files.collect(),
        index_bytes: fs::metadata(node.folder.evidence_index()).map_or(0, |it| it.len()),
    }
}

fn delete_due_evidence(node: &mut Node, upkeep: &mut Upkeep) -> Result<()> {
    let (plan, mut only_copies) = (retention_plan(node, upkeep), Vec::new());
    let mut due = plan.deletions(|name| {
        let known = &upkeep.files[name];
        let may_go = !known.is_only_copy && known.is_signed_by_hub();
        only_copies.extend((!may_go).then(|| name.to_owned()));
        may_go
    });
    due.truncate(DELETION_BATCH);
    let removals = due.iter().map(|(file, cause)| Removal {
        name: file.name,
        device: file.device,
        len: file.len,
        written: unix_seconds(upkeep.files[file.name].file.written),
        why: match cause {
            Cause::Age => "it is past evidence_days",
            Cause::Room => "it makes room, before its time",
        },
    });
    let removals: Vec<_> = removals.collect();
    // The entry comes first, so that no crash can leave a deletion without one.
    let audited = audit_removals(node, "evidence.delete", &removals, |_| Ok(()));
    let deleted = Vec::from_iter(removals.iter().map(|it| it.name.to_owned()));

    for name in only_copies {
        upkeep
            .files
            .entry(name)
            .and_modify(|known| known.is_only_copy = true);
    }
    audited.context("no evidence is deleted while the audit log cannot be written")?;
    for name in deleted {
        if let Some(known) = upkeep.files.remove(&name) {
            upkeep.unindexed.insert(name);
            let path = known.file.path;
            fs::remove_file(&path).with_context(cannot("delete", &path))?;
        }
    }
    Ok(())
}

/// Writes an audit entry for each, and does `also` in the same transaction.
pub(super) fn audit_removals(
    node: &mut Node,
    action: &'static str,
    removals: &[Removal<'_>],
    also: impl FnOnce(&Tables<'_>) -> Result<()>,
) -> Result<()> {
    if removals.is_empty() {
        return Ok(());
    }
    let actor = node.actor.clone();
    node.write(|tables| {
        let audited = |it: &Removal<'_>| {
            let owner = match it.device {
                Some(key) => tables.name_of_key(&key)?,
                None => None,
            };
            let subject = owner.map(|name| name.to_string()).unwrap_or_default();
            let mut audited = AuditedAction::admin(action, subject);
            let written = timestamp(it.written);
            audited.detail = format!(
                "{}, {} bytes, last written at {written}: {}",
                it.name, it.len, it.why
            );
            Ok(audited)
        };
        let actions = removals.iter().map(audited).collect::<Result<Vec<_>>>()?;
        audit_chain::append_all(tables, &actor, &actions, None)?;
        also(tables)
    })
}

fn copy_evidence(node: &mut Node, upkeep: &mut Upkeep) -> Result<()> {
    if !node.is_in_cluster() {
        return Ok(());
    }
    let (files, age) = (
        upkeep.files.values().map(|it| &it.file),
        node.config.limits.retention().age,
    );
    let copied = copy_files(files, age, node.registry()?, &mut upkeep.copied)?;
    upkeep.unindexed.extend(copied);

    let deadline = Instant::now() + TIME_PER_ROUND;
    while upkeep.is_expiring_copies && Instant::now() < deadline {
        let Some(ages) = &upkeep.ages else { break };
        let expired = expire_evidence_copies(node, &ages.clock)?;
        upkeep.is_expiring_copies = !expired.is_empty();
        upkeep.unindexed.extend(expired);
    }
    Ok(())
}

fn index_evidence(node: &mut Node, upkeep: &mut Upkeep) -> Result<()> {
    let is_shared = node.is_in_cluster();
    if !is_shared && upkeep.ages.is_none() {
        return Ok(());
    }
    if Instant::now() >= upkeep.index_review_at {
        let own = upkeep.files.values().map(|it| &it.file);
        let stored = match is_shared {
            true => evidence_lengths(node)?,
            false => own.map(|file| (file.name.clone(), file.len)).collect(),
        };
        upkeep.unindexed = stale_in_index(node, &stored)?.into_iter().collect();
        upkeep.index_review_at = Instant::now() + if is_shared { CLUSTER_REVIEW } else { REVIEW };
    }
    // To spare its SD card, a field gateway indexes open sessions only when they are listed.
    let is_hub = node.is_hub();
    let is_due = |name: &&String| is_hub || !upkeep.open.contains(name);
    let mut due: Vec<_> = upkeep.unindexed.iter().filter(is_due).cloned().collect();
    // Behind a backlog, today's evidence comes first.
    due.sort_by_key(|name| std::cmp::Reverse(upkeep.files.get(name).map(|it| it.file.written)));
    if !due.is_empty() {
        let deadline = Some(Instant::now() + TIME_PER_ROUND);
        let done = index_sessions(node, &due, deadline, &mut |it| tracing::debug!("{it}"))?;
        due.drain(..done)
            .for_each(|name| _ = upkeep.unindexed.remove(&name));
    }
    if due.is_empty() && !upkeep.is_index_built {
        open_index(node)?.write_unlocked(|tables| tables.mark_evidence_index_built())?;
        upkeep.is_index_built = true;
    }
    Ok(())
}
