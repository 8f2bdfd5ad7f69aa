CREATE TABLE tunnels (
    name      TEXT COLLATE "C" PRIMARY KEY,
    device    BIGINT NOT NULL REFERENCES devices ON DELETE CASCADE,
    direction TEXT COLLATE "C" NOT NULL,
    listen    TEXT NOT NULL,
    port      BIGINT NOT NULL,
    target    TEXT NOT NULL,
    mode      TEXT NOT NULL,
    allow     TEXT NOT NULL
);
CREATE INDEX tunnels_by_device ON tunnels (device, name);
CREATE INDEX tunnels_by_port ON tunnels (direction, port);

CREATE TABLE tunnel_connections (
    id             BIGINT PRIMARY KEY,
    tunnel         TEXT COLLATE "C" NOT NULL,
    device         TEXT COLLATE "C" NOT NULL,
    source         TEXT NOT NULL,
    started_at     BIGINT NOT NULL,
    counted_at     BIGINT NOT NULL,
    is_open        BOOLEAN NOT NULL,
    client_bytes   BIGINT NOT NULL,
    target_bytes   BIGINT NOT NULL,
    late_datagrams BIGINT NOT NULL,
    failure        TEXT
);
CREATE INDEX tunnel_connections_in_order ON tunnel_connections (started_at, id);
CREATE INDEX tunnel_connections_by_tunnel ON tunnel_connections (tunnel, started_at, id);
