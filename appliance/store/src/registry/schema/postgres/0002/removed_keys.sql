CREATE TABLE removed_keys (
    fingerprint BYTEA NOT NULL,
    name        TEXT COLLATE "C" NOT NULL,
    removal     BIGINT NOT NULL,
    spki        BYTEA NOT NULL,
    PRIMARY KEY (fingerprint, name)
);
CREATE INDEX removed_keys_by_name ON removed_keys (name);
