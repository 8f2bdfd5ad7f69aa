-- Two hash chains: what was done, which is kept for good, and what was refused, which is capped.
CREATE TABLE audit (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    origin   TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL,
    refused  INTEGER NOT NULL CHECK (refused IN (0, 1)),
    link     INTEGER NOT NULL,
    previous BLOB NOT NULL,
    hash     BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX audit_chains ON audit (refused, link);
CREATE INDEX audit_by_outcome ON audit (refused);
CREATE INDEX audit_by_actor ON audit (actor);
CREATE INDEX refusals_by_actor ON audit (actor, refused);
CREATE INDEX audit_by_action ON audit (action);
CREATE INDEX audit_by_subject ON audit (subject);
