-- The hubs of a cluster, by member key. A row counts only if its MAC holds.
CREATE TABLE hubs (
    fingerprint BYTEA PRIMARY KEY,
    name        TEXT COLLATE "C" NOT NULL,
    address     TEXT COLLATE "C" NOT NULL,
    urls        TEXT COLLATE "C" NOT NULL,
    mac         BYTEA NOT NULL,
    removed     BOOLEAN NOT NULL,
    spki        BYTEA NOT NULL
);
