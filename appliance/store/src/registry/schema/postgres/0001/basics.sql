-- Tables and columns are those of the SQLite schema, which says what they mean. Here:
--   * text is COLLATE "C", which is SQLite's byte order;
--   * `rowid` is the order of insertion, which SQLite keeps by itself;
--   * totals are views, since a row that one transaction updates many times gets ever slower.

-- Two functions of SQLite's that the queries use.
CREATE FUNCTION unixepoch() RETURNS BIGINT LANGUAGE sql STABLE
    AS 'SELECT floor(extract(epoch FROM statement_timestamp()))::BIGINT';
CREATE FUNCTION instr(TEXT, TEXT) RETURNS INTEGER LANGUAGE sql IMMUTABLE AS 'SELECT strpos($1, $2)';

-- How many migrations this schema has had, and how many of them a release must know to use it. A
-- migration raises the latter only if it must, since hubs are upgraded one at a time.
CREATE TABLE amphikey_format (version BIGINT NOT NULL, oldest_usable BIGINT NOT NULL);
INSERT INTO amphikey_format VALUES (0, 1);

-- A row for each transaction that hubs must follow. A hub that no longer finds the last one that
-- it saw knows that the database has gone back. Marks are microseconds, so none is given out twice.
CREATE TABLE history (mark BIGINT PRIMARY KEY);

CREATE TABLE policies (
    revision   BIGINT PRIMARY KEY,
    applied_at BIGINT NOT NULL DEFAULT unixepoch(),
    author     TEXT COLLATE "C" NOT NULL DEFAULT 'unknown',
    note       TEXT COLLATE "C",
    toml       TEXT COLLATE "C" NOT NULL
);
