-- The index of a lone node's evidence. It has a file of its own, and is built anew if that is lost.
-- postgres/0002/evidence.sql has the same tables.
CREATE TABLE IF NOT EXISTS evidence_words (
    id   INTEGER PRIMARY KEY,
    word TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE IF NOT EXISTS evidence_indexed (
    id              INTEGER PRIMARY KEY,
    name            TEXT NOT NULL UNIQUE,
    device          INTEGER NOT NULL,
    bytes           INTEGER NOT NULL,
    is_closed       INTEGER NOT NULL,
    resume_at       INTEGER NOT NULL,
    resume_position INTEGER NOT NULL,
    first_at        INTEGER NOT NULL,
    last_at         INTEGER NOT NULL
) STRICT;

CREATE TABLE IF NOT EXISTS evidence_entries (
    at       INTEGER NOT NULL,
    session  INTEGER NOT NULL,
    place    INTEGER NOT NULL,
    device   INTEGER NOT NULL,
    meter    INTEGER NOT NULL,
    services INTEGER NOT NULL,
    id       INTEGER NOT NULL,
    flags    INTEGER NOT NULL,
    PRIMARY KEY (at, session, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS evidence_entries_by_device ON evidence_entries (device, at, session, place);
CREATE INDEX IF NOT EXISTS evidence_entries_by_meter ON evidence_entries (meter, at, session, place);

CREATE TABLE IF NOT EXISTS evidence_index_built (id INTEGER PRIMARY KEY) STRICT;
