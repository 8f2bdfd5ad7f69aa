-- The highest revision is in force.
CREATE TABLE policies (
    revision    INTEGER PRIMARY KEY AUTOINCREMENT,
    toml        TEXT NOT NULL,
    imported_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

-- On a field gateway: what its hub last pushed, byte for byte.
CREATE TABLE assignment (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body BLOB NOT NULL
) STRICT;
