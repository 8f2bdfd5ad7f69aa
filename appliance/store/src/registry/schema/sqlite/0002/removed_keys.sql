-- Every key that a removed device had, but for one that nobody confirmed. Old evidence needs them.
-- This bars no key: one that must never come back stays in device_keys too.
CREATE TABLE removed_keys (
    fingerprint BLOB NOT NULL,
    name        TEXT NOT NULL,
    -- Grows with each removal of a device that had this key, whatever the clock says.
    removal     INTEGER NOT NULL,
    spki        BLOB NOT NULL,
    PRIMARY KEY (fingerprint, name)
) STRICT;
CREATE INDEX removed_keys_by_name ON removed_keys (name);
