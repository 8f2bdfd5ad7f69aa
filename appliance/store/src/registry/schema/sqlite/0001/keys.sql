-- A revoked or retired key outlives its device, so that it can never come back.
CREATE TABLE device_keys (
    fingerprint BLOB NOT NULL PRIMARY KEY,
    device      INTEGER REFERENCES devices ON DELETE SET NULL,
    state       TEXT NOT NULL CHECK (state IN ('pending', 'verified', 'next', 'retired', 'revoked')),
    added_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    epoch       BLOB NOT NULL,
    epoch_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    -- Orders that the device has yet to carry out.
    next_epoch  BLOB,
    rotate_to   TEXT CHECK (rotate_to IN ('raccoon', 'ml-dsa')),
    -- The fingerprint that the device knows the hub by, once that has been seen.
    hub_key     BLOB,
    spki        BLOB NOT NULL
) STRICT;
CREATE INDEX device_keys_by_device ON device_keys (device);
CREATE INDEX device_keys_by_hub_key ON device_keys (hub_key) WHERE state IN ('pending', 'verified');
CREATE UNIQUE INDEX one_key_in_each_state ON device_keys (device, state) WHERE state IN ('pending', 'verified', 'next');

-- A successor is trusted only on the word of the key before it, and shares its fate.
CREATE TRIGGER revoke_successor AFTER UPDATE OF state ON device_keys
WHEN old.state = 'verified' AND new.state = 'revoked' BEGIN
    UPDATE device_keys SET state = 'revoked' WHERE device = old.device AND state = 'next';
END;
CREATE TRIGGER delete_successor AFTER DELETE ON device_keys WHEN old.state = 'verified' BEGIN
    DELETE FROM device_keys WHERE device = old.device AND state = 'next';
END;

-- This node's public keys, and on a field gateway its hub's. Which are in use, the files say.
CREATE TABLE node_keys (
    fingerprint BLOB NOT NULL PRIMARY KEY,
    own         INTEGER NOT NULL,
    added_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    retired_at  INTEGER,
    spki        BLOB NOT NULL
) STRICT;

CREATE TABLE enrolment_tokens (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    id         BLOB NOT NULL UNIQUE,
    device     TEXT NOT NULL,
    purpose    TEXT NOT NULL CHECK (purpose IN ('enrol', 'approve', 'replace')),
    hub_key    BLOB NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0,
    used_by    BLOB
) STRICT;
CREATE INDEX open_tokens ON enrolment_tokens (hub_key, expires_at) WHERE used_by IS NULL AND NOT revoked;
