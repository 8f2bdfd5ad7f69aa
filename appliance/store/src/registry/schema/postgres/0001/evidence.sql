-- Copies of the files in the hubs' evidence folders, in pieces that end where a record ends.
CREATE TABLE evidence_sessions (
    name       TEXT COLLATE "C" PRIMARY KEY,
    -- The fingerprint of the device's key.
    device     BYTEA NOT NULL,
    bytes      BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX evidence_by_device ON evidence_sessions (device);
CREATE INDEX evidence_by_expiry ON evidence_sessions (expires_at);

CREATE TABLE evidence_pieces (
    session TEXT COLLATE "C" NOT NULL REFERENCES evidence_sessions ON DELETE CASCADE,
    start   BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (session, start)
);
