-- The highest revision is in force.
CREATE TABLE policies (
    revision   INTEGER PRIMARY KEY AUTOINCREMENT,
    applied_at INTEGER NOT NULL DEFAULT (unixepoch()),
    author     TEXT NOT NULL DEFAULT 'unknown',
    note       TEXT,
    -- Last, so that listing the history reads none of it.
    toml       TEXT NOT NULL
) STRICT;

-- On a field gateway: what its hub last pushed, byte for byte.
CREATE TABLE assignment (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body BLOB NOT NULL
) STRICT;
