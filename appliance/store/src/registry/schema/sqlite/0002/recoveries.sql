-- A row for each change that running nodes must follow. A hub keeps the last mark that it has seen
-- in a file, and so knows if the registry has gone back. Marks are microseconds.
CREATE TABLE history (mark INTEGER PRIMARY KEY) STRICT;

-- Each time that the registry was found to be an earlier one. While any is not confirmed, the node
-- trusts nobody on the registry's word.
CREATE TABLE recoveries (
    id           INTEGER PRIMARY KEY,
    cause        TEXT NOT NULL CHECK (cause IN ('restore', 'rewind')),
    -- What was changed after this is lost.
    as_of        INTEGER NOT NULL,
    began_at     INTEGER NOT NULL,
    -- The loss of any mark up to this one is accounted for.
    covers       INTEGER NOT NULL,
    detail       TEXT NOT NULL,
    confirmed_at INTEGER
) STRICT;

-- The keys that gateways have reported rotating to in what was lost, and from which address.
CREATE TABLE rotated_keys (fingerprint BLOB NOT NULL PRIMARY KEY, origin TEXT NOT NULL) STRICT;
