//! Updating the index of stored evidence, and listing from it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom};
use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use amphikey::Fingerprint;
use amphikey::evidence::Outcome;
use amphikey_model::evidence::Head;
use amphikey_model::subtree::lineage;
use amphikey_store::evidence::{Contents, Reports, Selection, Summary, meter_of, stored_files};
use amphikey_store::registry::{
    IndexEntry, IndexPlace, IndexProgress, IndexQuery, METER_STRIDE, Registry,
};
use c1222::BaseOid;

use super::base_oid_and_name;
use super::copies::{copy_all, evidence_copies};
use crate::prelude::*;

/// Stop waiting for a message's signatures once its session has a message this much newer. It is
/// read once more when the session closes.
const SETTLED_AFTER_SECONDS: u64 = 600;
const MAX_SERVICES_LEN: usize = 400;
/// The limits of one transaction.
const BATCH_SESSIONS: usize = 256;
const BATCH_ENTRIES: usize = 50_000;

/// The part of a session that the index has not settled yet.
struct SessionTail {
    head: Head,
    progress: IndexProgress,
    contents: Contents,
}

/// A cluster's index is in its database. A lone node's has a file of its own.
pub(super) fn open_index(node: &mut Node) -> Result<&mut Registry> {
    if node.is_in_cluster() {
        return node.registry();
    }
    match &mut node.evidence_index {
        Some(index) => Ok(index),
        closed => Ok(closed.insert(Registry::open_evidence_index(
            &node.folder.evidence_index(),
        )?)),
    }
}

/// Closes a lone node's index after an error, and deletes it if it is corrupt.
pub(super) fn discard_index(node: &mut Node, error: &anyhow::Error) {
    node.evidence_index = None;
    if !node.is_in_cluster() && Registry::is_damage(error) {
        tracing::warn!("rebuilding the evidence index: {error:#}");
        for end in ["db", "db-wal", "db-shm"] {
            let _ = fs::remove_file(node.folder.evidence_index().with_extension(end));
        }
    }
}

/// The length of each session that the index should have, by name.
pub(super) fn evidence_lengths(node: &mut Node) -> Result<HashMap<String, u64>> {
    Ok(match node.config.role.database() {
        Some(_) => evidence_copies(node, None)?
            .into_iter()
            .map(|it| (it.name, it.len))
            .collect(),
        None => (stored_files(&node.folder.evidence())?.into_iter())
            .map(|file| (file.name, file.len))
            .collect(),
    })
}

/// Brings the index up to date, unless a running hub keeps it so.
pub(super) fn refresh_index(node: &mut Node, warn: &mut dyn FnMut(String)) -> Result<()> {
    let is_served = node.live.is_running();
    let mut refresh = |node: &mut Node| {
        let is_built = open_index(node)?.read(|tables| tables.is_evidence_index_built())?;
        if is_built && is_served && node.is_hub() {
            return Ok(());
        }
        if !is_served && node.is_in_cluster() {
            // A hub that has stopped may not have copied its last sessions.
            let (folder, age) = (node.folder.evidence(), node.config.limits.retention().age);
            copy_all(&folder, age, node.registry()?)?;
        }
        let stored = evidence_lengths(node)?;
        let stale = stale_in_index(node, &stored)?;
        // The end of a file that is being written may be torn for a moment.
        index_sessions(node, &stale, None, &mut |it| {
            if !is_served {
                warn(it)
            }
        })?;
        open_index(node)?.write_unlocked(|tables| tables.mark_evidence_index_built())
    };
    refresh(node).or_else(|error| {
        if node.is_in_cluster() {
            return Err(error);
        }
        discard_index(node, &error);
        // A full or read-only disk must not hide the evidence that is on it.
        node.evidence_index = Some(Registry::open_evidence_index(Path::new(":memory:"))?);
        refresh(node)
    })
}

/// The sessions whose indexed length is out of date, or that no longer exist.
pub(super) fn stale_in_index(
    node: &mut Node,
    stored: &HashMap<String, u64>,
) -> Result<Vec<String>> {
    let indexed = open_index(node)?.read(|tables| tables.indexed_lengths())?;
    let changed = stored
        .iter()
        .filter(|(name, len)| indexed.get(*name) != Some(len));
    let gone = indexed.keys().filter(|name| !stored.contains_key(*name));
    Ok(changed.map(|(name, _)| name).chain(gone).cloned().collect())
}

/// Indexes what is new in these sessions, and forgets those that are gone. Returns how many it got
/// to by the `deadline`.
pub(super) fn index_sessions(
    node: &mut Node,
    names: &[String],
    deadline: Option<Instant>,
    warn: &mut dyn FnMut(String),
) -> Result<usize> {
    let (base_oid, _) = base_oid_and_name(node)?;
    let folder = Some(node.folder.evidence()).filter(|_| !node.is_in_cluster());
    let mut done = 0;
    while done < names.len() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let mut batch = Vec::new();
        open_index(node)?.read(|tables| {
            let mut size = 0;
            for name in names[done..].iter().take(BATCH_SESSIONS) {
                let progress = tables.index_progress(name)?;
                let read = match &folder {
                    Some(folder) => read_own_file(&folder.join(name), progress),
                    None => read_copy(tables, name, progress)?.transpose(),
                };
                let read = read.unwrap_or_else(|error| {
                    warn(format!("{name} cannot be read: {error:#}"));
                    None
                });
                if let Some(fault) = read.as_ref().and_then(|it| it.contents.fault.as_ref()) {
                    warn(format!(
                        "{name} is used only as far as it is whole: {fault:#}"
                    ));
                }
                let update = read.map(|read| read.into_update(&base_oid));
                size += update.as_ref().map_or(0, |(_, _, entries)| entries.len());
                batch.push((name, update));
                if size >= BATCH_ENTRIES {
                    break;
                }
            }
            Ok(())
        })?;
        done += batch.len();
        batch.sort_by_key(|(name, _)| *name);
        open_index(node)?.write_unlocked(|tables| {
            batch.iter().try_for_each(|(name, update)| match update {
                Some((device, progress, entries)) => {
                    tables.index_session(name, device, *progress, entries)
                }
                None => tables.unindex_session(name),
            })
        })?;
    }
    Ok(done)
}

/// Up to `count` entries ahead of `before`, the newest first.
pub(super) fn index_page(
    node: &mut Node,
    selection: &Selection,
    before: IndexPlace,
    count: usize,
) -> Result<Vec<(IndexPlace, Fingerprint, IndexEntry)>> {
    let mut page = Vec::new();
    query_index(node, selection, |tables, query| {
        page.extend(tables.index_page(query, before, count)?);
        Ok(())
    })?;
    page.sort_by_key(|(place, ..)| std::cmp::Reverse(*place));
    page.truncate(count);
    Ok(page)
}

/// The sessions with no selected message, each with its indexed length.
pub(super) fn sessions_without(
    node: &mut Node,
    selection: &Selection,
) -> Result<HashMap<String, u64>> {
    let mut lengths = open_index(node)?.read(|tables| tables.indexed_lengths())?;
    let mut chosen = HashSet::new();
    query_index(node, selection, |tables, query| {
        chosen.extend(tables.indexed_sessions_with(query)?);
        Ok(())
    })?;
    lengths.retain(|name, _| !chosen.contains(name));
    Ok(lengths)
}

/// Asks once for each key of the chosen device, since an index is in order only within one. For a
/// meter, it also asks for the broadcasts to each subtree above it.
fn query_index(
    node: &mut Node,
    selection: &Selection,
    mut ask: impl FnMut(&Tables<'_>, &IndexQuery<'_>) -> Result<()>,
) -> Result<()> {
    let titles = selection.meter.iter().flat_map(lineage);
    let titles = Vec::from_iter(titles.map(|title| title.to_string()));
    let devices = match &selection.device {
        Some(keys) => keys.iter().map(Some).collect(),
        None => vec![None],
    };
    open_index(node)?.read(|tables| {
        devices.into_iter().try_for_each(|device| {
            (0..titles.len().max(1)).try_for_each(|at| {
                let query = IndexQuery {
                    device,
                    meter: titles.get(at).map(String::as_str),
                    closer: &titles[..at],
                    time: selection.time.clone(),
                };
                ask(tables, &query)
            })
        })
    })
}

/// Closing a session moves its records, so it is then read from its start.
fn resumed(progress: IndexProgress, head: Head, len: u64) -> IndexProgress {
    let is_same = progress.is_closed == head.is_closed && progress.len <= len;
    let from = if is_same {
        progress
    } else {
        IndexProgress::default()
    };
    IndexProgress {
        len,
        is_closed: head.is_closed,
        ..from
    }
}

/// `None` if it is gone.
fn read_own_file(path: &Path, progress: IndexProgress) -> Result<Option<SessionTail>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let head = Head::read(&mut file)?;
    let progress = resumed(progress, head, file.metadata()?.len());
    file.seek(SeekFrom::Start(progress.resume_at))?;
    let contents = Contents::read(BufReader::new(file), progress.resume_at)?;
    Ok(Some(SessionTail {
        head,
        progress,
        contents,
    }))
}

/// The outer error is the database's, and the inner one the copy's.
fn read_copy(
    tables: &Tables<'_>,
    name: &str,
    progress: IndexProgress,
) -> Result<Option<Result<SessionTail>>> {
    let Some(row) = tables.evidence_named(&[name])?.pop() else {
        return Ok(None);
    };
    let head = Head {
        device: row.device,
        is_closed: row.is_closed,
    };
    let progress = resumed(progress, head, row.len);
    let bytes = tables.evidence_content(name, progress.resume_at)?;
    let contents = Contents::read(bytes.as_slice(), progress.resume_at);
    Ok(Some(contents.map(|contents| SessionTail {
        head,
        progress,
        contents,
    })))
}

impl SessionTail {
    fn into_update(self, base_oid: &BaseOid) -> (Fingerprint, IndexProgress, Vec<IndexEntry>) {
        let (mut progress, contents) = (self.progress, self.contents);
        let (mut entries, mut is_settled) = (Vec::new(), vec![false; contents.messages.len()]);
        let items = contents.items();
        let reports = Reports::of(&items);
        for item in &items {
            let Some((position, (time, content))) = item.position.zip(item.content) else {
                continue;
            };
            let meters = reports.meters_of(item);
            let mut outcomes = meters.iter();
            let is_reported = outcomes.all(|(it, outcome)| it.is_left_out || outcome.is_some());
            is_settled[position] =
                item.is_signed_by_sender && item.is_answered_for() && is_reported;
            let summary = Summary::of(&content.envelope);
            let meter = meter_of(item.entry.sender, &summary, base_oid);
            let mut services = summary.services.join(", ");
            if let Some(called) = summary.called.as_ref().filter(|_| !meters.is_empty()) {
                services = format!("broadcast to {called}: {services}");
            }
            services.truncate(services.floor_char_boundary(MAX_SERVICES_LEN));
            let entry = IndexEntry {
                time,
                position: progress.resume_position + position as u64,
                meter: meter.map(|meter| meter.to_string()).unwrap_or_default(),
                services,
                id: std::array::from_fn(|index| item.entry.digest[index]),
                sender: item.entry.sender,
                is_answer: summary.is_answer,
                is_signed: item.is_signed_by_sender,
                is_accepted: item.is_accepted,
                outcome: item.disposition.map(|it| it.outcome),
                is_left_out: false,
            };
            let of_meters = meters.into_iter().zip(1..);
            entries.extend(of_meters.map(|((listed, outcome), number)| IndexEntry {
                position: entry.position + number * METER_STRIDE,
                meter: listed.title.to_string(),
                is_accepted: outcome == Some(Outcome::Delivered),
                outcome,
                is_left_out: listed.is_left_out,
                ..entry.clone()
            }));
            entries.push(entry);
        }

        let messages = &contents.messages;
        let latest = messages.iter().map(|it| it.time).max().unwrap_or(0);
        let settled = messages
            .iter()
            .zip(is_settled)
            .take_while(|(it, is_settled)| {
                *is_settled || it.content.is_none() || latest - it.time > SETTLED_AFTER_SECONDS
            });
        let settled = settled.count();
        progress.resume_at = *contents.offsets.get(settled).unwrap_or(&contents.end);
        progress.resume_position += settled as u64;
        (self.head.device, progress, entries)
    }
}
