-- The hubs of a cluster, by member key. A row counts only if its MAC holds.
CREATE TABLE hubs (
    fingerprint BYTEA PRIMARY KEY,
    name        TEXT COLLATE "C" NOT NULL,
    address     TEXT COLLATE "C" NOT NULL,
    urls        TEXT COLLATE "C" NOT NULL,
    public      BOOLEAN NOT NULL,
    mac         BYTEA NOT NULL,
    removed     BOOLEAN NOT NULL,
    spki        BYTEA NOT NULL
);

-- Which hub has which of node_keys' private halves, as each reports it. `hub` is its member key.
CREATE TABLE hub_keys (
    hub          BYTEA NOT NULL,
    key          BYTEA NOT NULL,
    was_in_force BOOLEAN NOT NULL,
    PRIMARY KEY (hub, key)
);
