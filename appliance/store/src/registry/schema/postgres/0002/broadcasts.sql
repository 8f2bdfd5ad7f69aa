CREATE TABLE broadcasts (
    id       TEXT COLLATE "C" PRIMARY KEY,
    at       BIGINT NOT NULL,
    bytes    BIGINT NOT NULL,
    summary  TEXT NOT NULL,
    findings TEXT NOT NULL
);
