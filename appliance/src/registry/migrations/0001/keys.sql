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
