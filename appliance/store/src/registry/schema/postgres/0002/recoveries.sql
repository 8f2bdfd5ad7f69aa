CREATE TABLE recoveries (
    id           BIGINT PRIMARY KEY,
    cause        TEXT COLLATE "C" NOT NULL CHECK (cause IN ('restore', 'rewind')),
    as_of        BIGINT NOT NULL,
    began_at     BIGINT NOT NULL,
    covers       BIGINT NOT NULL,
    detail       TEXT COLLATE "C" NOT NULL,
    confirmed_at BIGINT
);

CREATE TABLE rotated_keys (fingerprint BYTEA PRIMARY KEY, origin TEXT COLLATE "C" NOT NULL);
