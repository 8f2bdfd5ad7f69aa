CREATE TABLE packages (
    sha256    TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    added_at  BIGINT NOT NULL,
    signature TEXT COLLATE "C" NOT NULL
);

CREATE TABLE package_pieces (
    sha256   TEXT COLLATE "C" NOT NULL,
    number   BIGINT NOT NULL,
    added_at BIGINT NOT NULL,
    bytes    BYTEA NOT NULL,
    PRIMARY KEY (sha256, number)
);

CREATE TABLE rollouts (
    id         BIGINT PRIMARY KEY,
    is_open    BOOLEAN NOT NULL,
    revision   BIGINT NOT NULL,
    holder     TEXT COLLATE "C" NOT NULL DEFAULT '',
    held_until BIGINT NOT NULL DEFAULT 0,
    body       TEXT COLLATE "C" NOT NULL
);

CREATE TABLE rollout_members (
    rollout BIGINT NOT NULL REFERENCES rollouts ON DELETE CASCADE,
    device  TEXT COLLATE "C" NOT NULL,
    state   TEXT COLLATE "C" NOT NULL,
    body    TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (rollout, device)
);
CREATE INDEX rollout_members_by_state ON rollout_members (rollout, state, device);
