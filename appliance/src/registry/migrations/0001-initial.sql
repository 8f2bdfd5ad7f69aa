CREATE TABLE devices (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

-- A revoked key outlives its device, so that it can never come back.
CREATE TABLE device_keys (
    fingerprint BLOB NOT NULL PRIMARY KEY,
    device      INTEGER REFERENCES devices ON DELETE SET NULL,
    spki        BLOB NOT NULL,
    epoch       BLOB NOT NULL,
    state       TEXT NOT NULL CHECK (state IN ('pending', 'verified', 'revoked')),
    added_at    INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX device_keys_by_device ON device_keys (device);
CREATE UNIQUE INDEX one_key_in_each_state ON device_keys (device, state) WHERE state != 'revoked';

CREATE TABLE meters (
    ap_title TEXT PRIMARY KEY,
    device   INTEGER NOT NULL REFERENCES devices,
    address  TEXT NOT NULL,
    serial   TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX meters_by_device ON meters (device);

-- The highest revision is in force.
CREATE TABLE policies (
    revision    INTEGER PRIMARY KEY AUTOINCREMENT,
    toml        TEXT NOT NULL,
    imported_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

-- The last change of each device, removed ones too. A running hub reads only what is new here.
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    device   TEXT NOT NULL UNIQUE
) STRICT;

-- On a field gateway: what its hub last pushed, byte for byte.
CREATE TABLE assignment (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body BLOB NOT NULL
) STRICT;
