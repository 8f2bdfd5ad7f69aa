-- Signed packages. A row is added once all of its pieces are there.
CREATE TABLE packages (
    sha256    TEXT NOT NULL PRIMARY KEY,
    added_at  INTEGER NOT NULL,
    signature TEXT NOT NULL
) STRICT;

CREATE TABLE package_pieces (
    sha256   TEXT NOT NULL,
    number   INTEGER NOT NULL,
    added_at INTEGER NOT NULL,
    bytes    BLOB NOT NULL,
    PRIMARY KEY (sha256, number)
) STRICT;

-- `revision` grows with each change to a rollout or its gateways. `body` is JSON. In a cluster, only
-- the hub that is its `holder` acts on it, until `held_until`.
CREATE TABLE rollouts (
    id         INTEGER PRIMARY KEY,
    is_open    INTEGER NOT NULL,
    revision   INTEGER NOT NULL,
    holder     TEXT NOT NULL DEFAULT '',
    held_until INTEGER NOT NULL DEFAULT 0,
    body       TEXT NOT NULL
) STRICT;

-- By name, since a rollout goes on showing a device that was removed.
CREATE TABLE rollout_members (
    rollout INTEGER NOT NULL REFERENCES rollouts ON DELETE CASCADE,
    device  TEXT NOT NULL,
    state   TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (rollout, device)
) STRICT, WITHOUT ROWID;
CREATE INDEX rollout_members_by_state ON rollout_members (rollout, state, device);
