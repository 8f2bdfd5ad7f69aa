//! The index of stored evidence: a row for each message, by time, device and meter.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use amphikey::Fingerprint;
use amphikey::evidence::{Outcome, Party};
use anyhow::Result;

use super::{Param, Row, Tables, damaged, from_row, params};

const WORD: &str = "(SELECT id FROM evidence_words WHERE word = ?)";

const FROM_HUB: i64 = 1;
const ANSWER: i64 = 2;
const SIGNED: i64 = 4;
const ACCEPTED: i64 = 8;
const OUTCOME_SHIFT: u32 = 4;
const LEFT_OUT: i64 = 1 << 12;

/// A broadcast has a further row for each of its meters, each this much further on.
pub const METER_STRIDE: u64 = 1 << 32;

/// How far a session has been indexed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct IndexProgress {
    /// The length that its file or copy had.
    pub len: u64,
    pub is_closed: bool,
    /// Where the first message starts that a receipt may yet say more about, and its position.
    pub resume_at: u64,
    pub resume_position: u64,
}

from_row!(IndexProgress: len, is_closed, resume_at, resume_position);

/// One indexed message.
#[derive(Debug, Clone, PartialEq)]
pub struct IndexEntry {
    pub time: u64,
    /// Among its session's messages.
    pub position: u64,
    /// Empty if it names none.
    pub meter: String,
    pub services: String,
    pub id: [u8; 6],
    pub sender: Party,
    pub is_answer: bool,
    pub is_signed: bool,
    pub is_accepted: bool,
    pub outcome: Option<Outcome>,
    /// It is for a meter that a broadcast left out, and only hides the row of a subtree above that.
    pub is_left_out: bool,
}

/// Time, session and position, by which a list is sorted.
pub type IndexPlace = [i64; 3];

/// Which indexed messages to select. Times are seconds since 1970.
#[derive(Debug)]
pub struct IndexQuery<'a> {
    pub device: Option<&'a Fingerprint>,
    pub meter: Option<&'a str>,
    /// With any, `meter` is a title above the one that is sought, and these lie closer to that. The
    /// query is then for broadcasts that name `meter` and none of these.
    pub closer: &'a [String],
    pub time: Range<u64>,
}

impl Tables<'_> {
    pub fn is_evidence_index_built(&self) -> Result<bool> {
        Ok(self.number::<i64>("SELECT count(*) FROM evidence_index_built", [])? > 0)
    }

    pub fn mark_evidence_index_built(&self) -> Result<()> {
        let sql = "INSERT INTO evidence_index_built VALUES (1) ON CONFLICT DO NOTHING";
        self.run(sql, [])
    }

    /// The length that each indexed session had, by name.
    pub fn indexed_lengths(&self) -> Result<HashMap<String, u64>> {
        let rows: Vec<(String, u64)> = self.all("SELECT name, bytes FROM evidence_indexed", [])?;
        Ok(rows.into_iter().collect())
    }

    pub fn index_progress(&self, name: &str) -> Result<IndexProgress> {
        let sql = "SELECT bytes, is_closed, resume_at, resume_position FROM evidence_indexed WHERE name = ?";
        Ok(self.one(sql, [name])?.unwrap_or_default())
    }

    /// Adds the entries, or replaces those that are there.
    pub fn index_session(
        &self,
        name: &str,
        device: &Fingerprint,
        progress: IndexProgress,
        entries: &[IndexEntry],
    ) -> Result<()> {
        let device = device.to_string();
        // Sorted, so that two hubs cannot deadlock on them.
        let words = entries
            .iter()
            .flat_map(|entry| [&entry.meter, &entry.services]);
        let words: BTreeSet<_> = words.chain([&device]).collect();
        self.execute_bulk(
            "INSERT INTO evidence_words (word) VALUES (?) ON CONFLICT DO NOTHING",
            "INSERT INTO evidence_words (word) SELECT unnest(?::TEXT[]) ON CONFLICT DO NOTHING",
            |put| words.iter().try_for_each(|word| put(params![word])),
        )?;
        let device: i64 = self.number(&format!("SELECT {WORD}"), [&device])?;

        let times = || entries.iter().map(|entry| number(entry.time));
        let (least, greatest) = self.either(("min", "max"), ("least", "greatest"));
        self.execute(
            &format!(
                "INSERT INTO evidence_indexed (name, device, bytes, is_closed, resume_at, resume_position, first_at, last_at)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE SET
                     bytes = excluded.bytes, is_closed = excluded.is_closed,
                     resume_at = excluded.resume_at, resume_position = excluded.resume_position,
                     first_at = {least}(excluded.first_at, evidence_indexed.first_at),
                     last_at = {greatest}(excluded.last_at, evidence_indexed.last_at)"
            ),
            params![
                name,
                device,
                progress.len,
                progress.is_closed,
                progress.resume_at,
                progress.resume_position,
                times().min().unwrap_or(i64::MAX),
                times().max().unwrap_or(0)
            ],
        )?;
        let session: i64 = self.number("SELECT id FROM evidence_indexed WHERE name = ?", [name])?;

        let update = "ON CONFLICT (at, session, place) DO UPDATE SET flags = excluded.flags
                      WHERE evidence_entries.flags <> excluded.flags";
        self.execute_bulk(
            &format!("INSERT INTO evidence_entries VALUES (?, ?, ?, ?, {WORD}, {WORD}, ?, ?) {update}"),
            &format!(
                "INSERT INTO evidence_entries
                 SELECT at, session, place, device, (SELECT id FROM evidence_words WHERE word = meter),
                        (SELECT id FROM evidence_words WHERE word = services), message, flags
                 FROM unnest(?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::BIGINT[], ?::TEXT[], ?::TEXT[], ?::BIGINT[], ?::BIGINT[])
                 AS given (at, session, place, device, meter, services, message, flags) {update}"
            ),
            |put| {
                entries.iter().try_for_each(|entry| {
                    let (at, place) = (number(entry.time), number(entry.position));
                    let [a, b, c, d, e, f] = entry.id;
                    // Signed, since SQLite then stores it in six bytes.
                    let id = i64::from_be_bytes([a, b, c, d, e, f, 0, 0]) >> 16;
                    put(params![at, session, place, device, entry.meter, entry.services, id, entry.flags()])
                })
            },
        )
    }

    pub fn unindex_session(&self, name: &str) -> Result<()> {
        let sql = "SELECT id, device, first_at, last_at FROM evidence_indexed WHERE name = ?";
        let read = |row: &Row<'_>| Ok([row.get::<i64>(0)?, row.get(1)?, row.get(2)?, row.get(3)?]);
        for session in self.rows(sql, [name], read)? {
            let sql = "DELETE FROM evidence_entries WHERE session = ? AND device = ? AND at BETWEEN ? AND ?";
            self.execute(sql, &session[..])?;
        }
        self.run("DELETE FROM evidence_indexed WHERE name = ?", [name])
    }

    /// The newest first, each with its place and its device's key.
    pub fn index_page(
        &self,
        query: &IndexQuery<'_>,
        before: IndexPlace,
        limit: usize,
    ) -> Result<Vec<(IndexPlace, Fingerprint, IndexEntry)>> {
        let word = |column| format!("(SELECT word FROM evidence_words WHERE id = e.{column})");
        let select = format!(
            "SELECT at, session, place, {}, {}, {}, e.id, flags FROM evidence_entries AS e",
            word("device"),
            word("meter"),
            word("services")
        );
        let rest = "AND (at, session, place) < (?, ?, ?) ORDER BY at DESC, session DESC, place DESC LIMIT ?";
        let [at, session, place] = before.min([number(query.time.end), 0, 0]);
        let more = [at, session, place, number(limit as u64)];
        self.query_index(query, (&select, rest), &more, |row| {
            let (place, flags) = ([row.get(0)?, row.get(1)?, row.get(2)?], row.get::<i64>(7)?);
            let [_, _, id @ ..] = row.get::<i64>(6)?.to_be_bytes();
            let entry = IndexEntry {
                time: i64::cast_unsigned(place[0]),
                position: i64::cast_unsigned(place[2]),
                meter: row.get(4)?,
                services: row.get(5)?,
                id,
                sender: if flags & FROM_HUB == 0 {
                    Party::Client
                } else {
                    Party::Server
                },
                is_answer: flags & ANSWER != 0,
                is_signed: flags & SIGNED != 0,
                is_accepted: flags & ACCEPTED != 0,
                outcome: Outcome::try_from((flags >> OUTCOME_SHIFT) as u8).ok(),
                is_left_out: false,
            };
            let device = row.get_ref(3)?.as_str()?.parse();
            Ok((place, device.map_err(|error| damaged(3, error))?, entry))
        })
    }

    /// The names of the sessions that have a matching message.
    pub fn indexed_sessions_with(&self, query: &IndexQuery<'_>) -> Result<HashSet<String>> {
        let select = "SELECT name FROM evidence_indexed WHERE id IN (SELECT session FROM evidence_entries AS e";
        let end = [number(query.time.end)];
        let names = self.query_index(query, (select, "AND at < ?)"), &end, |row| row.get(0))?;
        Ok(names.into_iter().collect())
    }

    /// Puts the query's conditions, but for its end, between two pieces of SQL.
    fn query_index<T>(
        &self,
        query: &IndexQuery<'_>,
        (select, rest): (&str, &str),
        more: &[i64],
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let device = query.device.map(ToString::to_string);
        let mut sql = format!("{select} WHERE at >= ?");
        let mut values = vec![&query.time.start as &dyn Param];
        // A meter has far fewer rows than its device, so the `+ 0` keeps the device's index out of it.
        let of_device = if query.meter.is_some() {
            "device + 0"
        } else {
            "device"
        };
        if device.is_some() {
            sql.push_str(&format!(" AND {of_device} = {WORD}"));
            values.push(&device);
        }
        // A slash sorts right after the dot, and so after all that lies below a title.
        let end = query.meter.map(|meter| format!("{meter}/"));
        if let Some((meter, end)) = query.meter.as_ref().zip(end.as_ref()) {
            let below = "SELECT 1 FROM evidence_words WHERE word > ? AND word < ? LIMIT 1";
            values.push(meter);
            // The index is in order of time only within one title, so `=` is much cheaper.
            if query.closer.is_empty() && self.number(below, [*meter, end])? {
                sql.push_str(
                    " AND meter IN (SELECT id FROM evidence_words WHERE word >= ? AND word < ?)",
                );
                values.push(end);
            } else {
                sql.push_str(&format!(" AND meter = {WORD}"));
            }
        }
        let closer = serde_json::to_string(query.closer)?;
        sql.push_str(&match query.meter {
            Some(_) => format!(" AND (flags & {LEFT_OUT}) = 0"),
            None => format!(" AND place < {METER_STRIDE}"),
        });
        if !query.closer.is_empty() {
            sql.push_str(&format!(
                " AND place >= {METER_STRIDE} AND NOT EXISTS (
                     SELECT 1 FROM evidence_entries AS other
                     WHERE other.meter IN (SELECT id FROM evidence_words WHERE word {})
                     AND other.at = e.at AND other.session = e.session
                     AND other.place % {METER_STRIDE} = e.place % {METER_STRIDE})",
                self.in_list()
            ));
            values.push(&closer);
        }
        values.extend(more.iter().map(|value| value as &dyn Param));
        self.rows(&format!("{sql} {rest}"), values.as_slice(), read)
    }
}

impl IndexEntry {
    fn flags(&self) -> i64 {
        let flags = [
            (self.sender == Party::Server, FROM_HUB),
            (self.is_answer, ANSWER),
            (self.is_signed, SIGNED),
            (self.is_accepted, ACCEPTED),
            (self.is_left_out, LEFT_OUT),
        ];
        let outcome = self.outcome.map_or(0, |outcome| outcome as i64) << OUTCOME_SHIFT;
        let set = flags.iter().filter(|(is_set, _)| *is_set);
        set.fold(outcome, |bits, (_, flag)| bits | flag)
    }
}

fn number(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}
